// What each key does. Everything here is also a plain link or form.

import { askOriginal, pick, pressInDialog, submitFind } from "./dialogs.js";
import { all, one, TEXT_BOXES } from "./dom.js";
import { editList, follow } from "./requests.js";
import { clearSelection, focusRow, goToBar, move, rows, selectEveryMatch, tickCurrentRow } from "./selection.js";
import { startComment } from "./timeline.js";
import { held, holdKeys, replayWith } from "./typeahead.js";

const keys = {
  j: () => move(1),
  k: () => move(-1),
  x: tickCurrentRow,
  s: () => pick("status"),
  v: () => pick("severity"),
  d: askOriginal,
  g: regroup,
  a: () => one("#tick-page")?.click(),
  A: selectEveryMatch,
  b: goToBar,
  u: undo,
  Escape: clearSelection,
  c: startComment,
  "?": () => one("#key-help")?.showModal(),
};

function press(key) {
  if (held) held.push(key);
  else if (key === "Enter") document.activeElement.click();
  else if (!one("dialog[open]")) keys[key]?.();
  else pressInDialog(key);
}

// The rows are other rows afterwards, so the cursor starts from the top.
function regroup() {
  if (!one("#regroup")) return;
  holdKeys(async () => {
    const answered = await follow(one("#regroup"));
    if (answered) focusRow(rows()[0]);
    return answered;
  });
}

function undo() {
  if (one("#undo")) editList({ undo: one("#undo").value });
}

function focusSearch() {
  const box = one("#pick-original[open] input") ?? all("[data-search]").pop();
  box.focus();
  box.select();
  return box;
}

function typeInto(box, key) {
  if (leaveSearch(box, key)) return;
  if (key === "Enter") return box.form.requestSubmit();
  if (key === "Backspace") box.value = box.value.slice(0, -1);
  else box.setRangeText(key, box.selectionStart, box.selectionEnd, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

// The keys that lead out of a search box. It says whether this was one.
function leaveSearch(box, key) {
  if (box.matches("#pick-original input")) {
    if (key === "Escape") one("#pick-original").close();
    else if (key === "Enter") submitFind();
    else if (key === "ArrowDown") one("#pick-original button")?.focus();
    else return false;
    return true;
  }
  if (!box.matches("[data-search]") || !["Escape", "ArrowDown"].includes(key)) return false;
  box.blur();
  move(0);
  return true;
}

// Keys typed ahead do just what they would have done after the answer.
replayWith((waiting) => {
  let box = null; // Where a `/` among these keys has put the focus.
  for (const key of waiting) {
    if (held) held.push(key);
    else if (box === document.activeElement) typeInto(box, key);
    else if (document.activeElement.matches(TEXT_BOXES)) break;
    else if (key === "/") box = focusSearch();
    else press(key);
  }
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    const form = target.closest(".editor, #comment, #new-bug");
    if (form) event.preventDefault();
    return form?.requestSubmit();
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === "Escape" && target.closest(".editor")) {
    return target.closest(".editor").querySelector("[data-cancel]").click();
  }
  if (key === "Escape" && target.closest(".bulk-bar")) return clearSelection();
  if (key === "Escape" && target.closest(".menu")) return;
  if (target.matches(TEXT_BOXES)) {
    if (leaveSearch(target, key)) event.preventDefault();
  } else if (key === "/" && one("#pick-original[open]")) {
    event.preventDefault();
    focusSearch();
  } else if (Object.hasOwn(keys, key) || /^\d$/.test(key) || (held && key === "Enter")) {
    event.preventDefault();
    press(key);
  }
});

// While keys are held, so are `/` and the text after it: only the answer says which box they are for.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (!held || event.ctrlKey || event.metaKey || event.altKey || target.matches(TEXT_BOXES)) return;
  const isText = key.length === 1 || ["Backspace", "ArrowDown"].includes(key);
  if (key !== "/" && !(isText && held.includes("/"))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  held.push(key);
}, true);
