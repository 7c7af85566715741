// The cursor and the ticked rows of the list.

import { all, one } from "./dom.js";

let cursor = null; // The id of the current row. It outlives swaps, and a dialog taking the focus.

export const rows = () => all(".bug-rows > li");
export const ticked = () => all("[name=bug]:checked");
export const currentRow = () => document.getElementById(cursor);
export const focusRow = (row) => row?.querySelector(".bug-title").focus();
// A group's box holds the keys of all its bugs.
export const bugCount = (boxes) => boxes.flatMap((box) => box.value.split(",")).length;

// The current row and those after it: a bug that leaves the queue hands the cursor to the next.
export const heirs = () => (currentRow() ? rows().slice(rows().indexOf(currentRow())).map((row) => row.id) : []);

export function resume(ids, ticks) {
  for (const box of all("[name=bug]")) box.checked ||= ticks.includes(box.value);
  countTicked();
  if (ids.length) cursor = ids.find((id) => document.getElementById(id)) ?? rows().at(-1)?.id;
}

export function move(step) {
  const list = rows();
  const at = list.indexOf(currentRow());
  focusRow(list[at < 0 ? 0 : at + step]);
}

export function countTicked() {
  if (!one("#ticked-count")) return;
  one("#ticked-count").textContent = `${one("[name=all]:checked")?.dataset.count ?? bugCount(ticked())} selected`;
  one("#tick-page").checked = ticked().length === rows().length;
}

export function selectEveryMatch() {
  const everyMatch = one("#bulk [name=all]");
  for (const box of all("[name=bug]")) box.checked = true;
  if (everyMatch) everyMatch.checked = true;
  countTicked();
}

export function goToBar() {
  if (!ticked().length) tickCurrentRow();
  one("#bulk [name=action]")?.focus();
}

export function clearSelection() {
  for (const box of all("#bulk [type=checkbox]")) box.checked = false;
  countTicked();
  focusRow(currentRow());
}

export const tickCurrentRow = () => currentRow()?.querySelector("[name=bug]")?.click();

document.addEventListener("focusin", ({ target }) => {
  if (!target.closest("dialog, .bulk-bar, .outcome, #tick-page")) {
    cursor = target.closest(".bug-rows > li")?.id ?? null;
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.id === "tick-page") { for (const box of all("[name=bug]")) box.checked = target.checked; }
  // Taking a row out of the selection must not leave it in by way of "all that match".
  if (target.matches("[name=bug], #tick-page") && !target.checked && one("[name=all]")) {
    one("[name=all]").checked = false;
  }
  if (target.name === "action") one("#bulk [name=value]").setAttribute("list", `words-${target.value}`);
  if (target.name === "action" && target.value === "assignee") htmx.trigger("#words-assignee", "wanted");
  countTicked();
});

countTicked();
