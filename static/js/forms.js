// What every form gets: no second click, a current CSRF token, and a question before typed text is dropped.
// The server sees to repeats and ended sign-ins by itself; this only spares people the detours.
(() => {
  const TEXT_BOXES = "textarea, input:is(:not([type]), [type=text], [type=number])";
  // Longer than any double click.
  const KEY_RENEWAL_MS = 1000;
  const renewals = new WeakMap();
  let clickedSubmit = false;
  let lastSubmit = null;

  const keyInput = (form) => form?.querySelector("[name=form_key]");
  const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

  // A double click's second half would land on whatever the first has brought to that spot.
  document.addEventListener("click", (event) => {
    const onSubmit = Boolean(keyInput(event.target.closest("button:not([type=button])")?.form));
    if (event.detail > 1 && (onSubmit || clickedSubmit)) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      clickedSubmit = onSubmit;
    }
  }, true);

  // A form that htmx leaves on the page, such as Seen again, may be meant again later. If no answer came, it keeps its
  // key, since the server may have done the work.
  document.addEventListener("htmx:afterRequest", ({ detail }) => {
    const input = detail.elt.matches("form") && keyInput(detail.elt);
    const answered = detail.xhr.status > 0 && detail.xhr.status < 500;
    if (!input || !answered || detail.requestConfig.verb === "get") return;
    clearTimeout(renewals.get(input));
    const renew = () => (input.value = input.value.replace(/^[^:]*/, newKey()));
    renewals.set(input, setTimeout(renew, KEY_RENEWAL_MS));
  });

  // Signing in from another tab changes the token, and the cookie has the new one.
  function currentToken() {
    const cookie = document.cookie.split("; ").findLast((each) => each.startsWith("csrftoken="));
    return cookie?.split("=")[1];
  }

  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.verb === "get" || !currentToken()) return;
    detail.headers["X-CSRFToken"] = currentToken();
    delete detail.parameters.csrfmiddlewaretoken;
  });

  document.addEventListener("submit", (event) => {
    const token = event.target.querySelector("[name=csrfmiddlewaretoken]");
    if (token && currentToken()) token.value = currentToken();
    clearTimeout(renewals.get(keyInput(event.target))); // Not between the halves of a double click.
    lastSubmit = event;
  }, true);

  function hasUnsavedText(form) {
    const key = keyInput(form);
    if (!key || form.matches("[data-disposable], :has([type=password])")) return false;
    const boxes = [...form.querySelectorAll(TEXT_BOXES)];
    if (boxes.some((box) => box.value !== box.defaultValue)) return true;
    // A form that came back from the server was drawn with what had been typed, and that is not saved either.
    return "returned" in key.dataset && boxes.some((box) => box.value.trim());
  }

  addEventListener("beforeunload", (event) => {
    const sent = lastSubmit && !lastSubmit.defaultPrevented ? lastSubmit.target : null;
    lastSubmit = null;
    if ([...document.forms].some((form) => form !== sent && hasUnsavedText(form))) event.preventDefault();
  });

  // News from elsewhere, such as Gitea, must not close a field that someone is editing.
  document.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
    if (detail.target.matches("[data-part]:has(form)")) detail.shouldSwap = false;
  });

  // A link that htmx follows, such as Cancel, replaces only a part of the page.
  document.addEventListener("htmx:confirm", (event) => {
    const { elt, target } = event.detail;
    if (!elt.matches("a") || !target) return;
    const atRisk = [...document.forms].some((form) => target.contains(form) && hasUnsavedText(form));
    if (atRisk && !confirm("Discard what you typed?")) event.preventDefault();
  });
})();
