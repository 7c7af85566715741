// What every page shares: copy buttons, menus, the search key, and word of a request that failed.

function toast(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", textContent: text });
  document.getElementById("toasts").replaceChildren(notice);
}

async function copy(button) {
  const source = button.closest("[data-copy-scope]").querySelector("[data-copy-text]");
  const label = button.querySelector("span");
  try {
    await navigator.clipboard.writeText(source.textContent);
    label.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only to secure pages.
    getSelection().selectAllChildren(source);
    label.textContent = "Press Ctrl+C";
  }
  setTimeout(() => (label.textContent = "Copy"), 2000);
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (menu.contains(except)) continue;
    if (!except && menu.contains(document.activeElement)) menu.querySelector("summary").focus();
    menu.open = false;
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-copy]");
  if (button) copy(button);
  if (target.closest("#toasts") && !target.closest("a, button")) target.closest("#toasts").replaceChildren();
  closeMenus(target);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenus(null);
  const typing = event.target.matches("input:not([type=checkbox], [type=radio]), textarea, select");
  const search = [...document.querySelectorAll("[data-search]")].pop();
  if (event.key === "/" && search && !typing && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});

// A new try makes word of the last one's failure out of date.
document.addEventListener("submit", () => document.getElementById("toasts").replaceChildren(), true);

document.addEventListener(
  "htmx:sendError",
  () => toast("The server did not answer. What you typed is still here: try again."),
);
document.addEventListener(
  "htmx:responseError",
  ({ detail }) => toast(`The server is not available (${detail.xhr.status}). Try again.`),
);
