// Keeping a person's place (the cursor, the selection, the focus and Undo) through swaps and through Back.

import { all, one } from "./dom.js";
import { sentFor } from "./requests.js";
import { currentRow, focusRow, heirs, resume, rows, ticked } from "./selection.js";

let place = null; // Where the focus was before a swap.

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target.closest("dialog")) return;
  const focused = document.activeElement;
  place = {
    had: detail.target.contains(focused),
    ids: heirs(),
    label: focused.closest(":is(.facets, .searches) a")?.firstChild.textContent,
    part: detail.target.closest("[data-part]")?.id,
    ticks: [],
  };
  // Rows that were ticked while an edit by key was on its way stay ticked. If it is refused, the server ticks its own.
  if (detail.requestConfig.elt.id === "key-requests") {
    place.ticks = ticked().map((box) => box.value).filter((bug) => !sentFor.includes(bug));
  }
});

document.addEventListener("htmx:afterSwap", () => {
  if (!place) return;
  const { had, ids, label, part, ticks } = place;
  place = null;
  if (one(".outcome:not(.bad)")) rememberOutcome();
  const box = one("#bug-search [name=q]");
  if (box && box !== document.activeElement) box.value = one("#results").dataset.query;
  const restored = one("#results")?.dataset.restored;
  resume(restored ? [restored] : ids, ticks);
  if (restored) return focusRow(currentRow());
  if (one(".question")) return one(".question button").focus();
  if (one(".outcome.bad") && ticked().length) return one("#bulk [name=value]").focus();
  if (!had || document.activeElement !== document.body) return;
  if (part) return one(`#${part} .edit`)?.focus();
  const facet = all(":is(.facets, .searches) a").find((link) => link.firstChild.textContent === label);
  if (facet) facet.focus({ preventScroll: true });
  else focusRow(currentRow() ?? rows()[0]);
});

const outcomeKey = () => `outcome:${location.pathname}${location.search}`;

function rememberOutcome() {
  if (one("#undo")) sessionStorage.setItem(outcomeKey(), one("#undo").form.outerHTML);
  else sessionStorage.removeItem(outcomeKey());
}

function restoreOutcome() {
  const markup = sessionStorage.getItem(outcomeKey());
  if (!markup || one(".outcome") || !one("#key-requests")) return;
  one("#results .card").insertAdjacentHTML("beforebegin", markup);
  htmx.process(one(".outcome"));
}

// Back draws the list afresh, and finds the cursor, the selection and Undo where they were left.
if (one("#results")) {
  const key = () => `place:${location.pathname}${location.search}`;
  addEventListener(
    "pagehide",
    () => sessionStorage.setItem(key(), JSON.stringify([heirs(), ticked().map((box) => box.value)])),
  );
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  const cameBack = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  if (cameBack) restoreOutcome();
  else sessionStorage.removeItem(outcomeKey());
  const left = cameBack && sessionStorage.getItem(key());
  if (left) resume(...JSON.parse(left));
  focusRow(currentRow());
}
