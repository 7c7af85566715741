// What every page shares: copy buttons, menus, the search key, and word of a request that failed.

function reportOutage(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", textContent: text });
  notice.dataset.outage = "";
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
  () => reportOutage("The server did not answer. What you typed is still here: try again."),
);
// Our own server says why it cannot take a request. A proxy in front of it does not.
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const answer = new DOMParser().parseFromString(xhr.responseText, "text/html");
  const reason = xhr.getResponseHeader("HX-Retarget") && answer.querySelector(".notice")?.textContent;
  reportOutage(reason || `The server is not available (${xhr.status}). Try again.`);
});
document.addEventListener("htmx:beforeOnLoad", () => document.querySelector("#toasts [data-outage]")?.remove());

// A form that is refused comes back to a page drawn anew, so what was typed is carried over.
const TYPED = "xceweb:typed";
const textBoxes = (form) => [...form.elements].filter((box) => ["text", "textarea", "number"].includes(box.type));

// Rows of a list may share an address, and differ in the hidden field that names their subject.
function identityOf(form) {
  const changing = ["csrfmiddlewaretoken", "form_key", "way_back", "shown", "seen", "stamp"];
  const hidden = [...form.elements].filter((field) => field.type === "hidden" && !changing.includes(field.name));
  return JSON.stringify([form.getAttribute("action"), ...hidden.map((field) => [field.name, field.value])]);
}

addEventListener("submit", ({ target: form, defaultPrevented }) => {
  if (defaultPrevented || !form.elements.form_key) return;
  const typed = textBoxes(form).filter((box) => box.value !== box.defaultValue).map((box) => [box.name, box.value]);
  try {
    sessionStorage.setItem(TYPED, JSON.stringify({ identity: identityOf(form), typed }));
  } catch {
    // It is too large to keep, but Back still has it.
  }
});

function restoreTypedText() {
  const sent = JSON.parse(sessionStorage.getItem(TYPED));
  sessionStorage.removeItem(TYPED);
  if (!sent || !document.querySelector("[data-refusal]")) return;
  const form = [...document.forms].find((each) => identityOf(each) === sent.identity);
  for (const [name, text] of form ? sent.typed : []) {
    const box = textBoxes(form).find((each) => each.name === name);
    if (!box) continue;
    box.value = text;
    box.closest("details")?.setAttribute("open", "");
  }
}

restoreTypedText();
