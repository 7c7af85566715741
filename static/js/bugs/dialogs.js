// The dialogs that ask for a status, a severity or an original.

import { one } from "./dom.js";
import { editList, load, setOnBugPage } from "./requests.js";
import { bugCount, currentRow, focusRow, ticked } from "./selection.js";
import { holdKeys } from "./typeahead.js";

let chosen = []; // The bugs that the open dialog is for.
let findTimer = null;

// The bugs that the open dialog is for, as the server takes them.
function selection() {
  if (one("#bug-state")) return { bug: one("#bug-state").dataset.pk };
  const values = { bug: chosen, as_of: one("#results").dataset.asOf };
  if (one("[name=all]:checked")) Object.assign(values, { all: "on", shown: one("#bulk [name=shown]").value });
  return values;
}

function set(action, value) {
  if (one("#bug-state")) return setOnBugPage(action, value);
  editList({ action, value, ...selection() });
}

function subjectOf(boxes) {
  if (one("#bug-state")) return one("#bug-state").dataset.id;
  const count = one("[name=all]:checked")?.dataset.count ?? bugCount(boxes);
  return count === 1 ? boxes[0].closest("li").querySelector(".bug-meta .mono").textContent : `${count} bugs`;
}

// Opens a dialog for the selection, or else the current row, and says whether there was either.
export function pick(name) {
  const boxes = ticked().length ? ticked() : [...(currentRow()?.querySelectorAll("[name=bug]") ?? [])];
  chosen = boxes.map((box) => box.value);
  const dialog = one(`#pick-${name}`);
  if (!dialog || !one("#bug-state, [name=all]:checked") && !chosen.length) return false;
  dialog.querySelector("[data-subject]").textContent = subjectOf(boxes);
  dialog.showModal();
  return true;
}

export function askOriginal() {
  if (!pick("original")) return;
  one("#pick-original input").value = "";
  one("#pick-original .originals").replaceChildren();
  holdKeys(loadOriginals);
}

function loadOriginals() {
  clearTimeout(findTimer);
  const values = { ...selection(), find: one("#pick-original input").value };
  return load("POST", one("#pick-original").dataset.url + location.search, one("#pick-original .originals"), {
    values,
  });
}

// A whole id is taken at once. After words, the digits pick among what they found.
export function submitFind() {
  one("#pick-original h2").focus();
  holdKeys(async (waiting) => {
    const answered = await loadOriginals();
    if (answered && one("#pick-original [data-named]")) waiting.unshift("1");
    return answered;
  });
}

export function pressInDialog(key) {
  const dialog = one("dialog[open]");
  if (key === "Escape") return dialog.close();
  const numbered = dialog.querySelectorAll(".picker button, [data-numbered]");
  const button = numbered[key - 1] ??
    [...dialog.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  button?.click();
}

document.addEventListener("click", (event) => {
  const choice = event.target.closest(".picker button, #pick-original button");
  if (choice) {
    event.preventDefault();
    choice.closest("dialog").close();
    focusRow(currentRow());
    if (choice.name === "choice") return set(...choice.value.split(/:(.*)/s, 2));
    if (choice.value === "duplicate") return askOriginal();
    return set(choice.name, choice.value);
  }
  if (event.target.closest("[data-ask-original]")) {
    event.preventDefault();
    return askOriginal();
  }
  const opener = event.target.closest("[data-dialog]");
  if (opener) one(`#${opener.dataset.dialog}`).showModal();
});

document.addEventListener("input", ({ target }) => {
  if (!target.matches("#pick-original input")) return;
  clearTimeout(findTimer);
  findTimer = setTimeout(loadOriginals, 250);
});

// Choosing Duplicate in a form asks "of what?" too.
document.addEventListener("htmx:confirm", (event) => {
  const form = event.detail.elt;
  if (!form.matches("#bulk, #part-status .editor")) return;
  const value = form.querySelector("[name=value]").value.trim().toLowerCase();
  const action = form.querySelector("[name=action]")?.value ?? "status";
  const isStatusAlready = one("#bug-state")?.dataset.status === "duplicate";
  if ((action === "status" && value === "duplicate" && !isStatusAlready) || (action === "duplicate-of" && !value)) {
    event.preventDefault();
    askOriginal();
  }
});
