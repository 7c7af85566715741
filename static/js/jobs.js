// A page that follows a job asks the server again and again, so it tells of an outage once, and of its end.
(() => {
  const banner = document.getElementById("server-away");
  const follows = (event) => event.detail.elt.matches("[data-follows]");

  for (const name of ["htmx:sendError", "htmx:responseError"]) {
    document.body.addEventListener(name, (event) => {
      if (!follows(event)) return;
      event.stopPropagation();
      banner.hidden = false;
    });
  }
  document.body.addEventListener("htmx:beforeOnLoad", (event) => {
    if (follows(event) && event.detail.xhr.status < 500) banner.hidden = true;
  });
})();
