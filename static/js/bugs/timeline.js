// A bug's timeline is drawn late, and may be many screens long. This keeps people where they were when it arrives.

import { all, one } from "./dom.js";

const PLACE = `timeline:${location.pathname}${location.search}`;
const undrawn = () => one("#timeline[hx-get]");
const topOf = (element) => element.getBoundingClientRect().top;
const showCommentForm = () => one("#comment").scrollIntoView({ block: "nearest" });

export function startComment() {
  if (!one("#comment")) return;
  one("#comment-text").focus({ preventScroll: true });
  showCommentForm();
}

// Back and reload draw the page without its timeline, so the browser cannot return to a place in it or below it.
// The place is kept by a comment, since those above it may have another height next time.
function rememberPlace() {
  const reached = !undrawn() && all("#timeline, #timeline > [id]").findLast((each) => topOf(each) < innerHeight / 2);
  if (reached) sessionStorage.setItem(PLACE, JSON.stringify({ id: reached.id, top: topOf(reached) }));
  else sessionStorage.removeItem(PLACE);
  history.scrollRestoration = reached ? "manual" : "auto"; // Its own attempt would end at the foot of the page.
}

function returnTo({ id, top }) {
  scrollBy(0, topOf(document.getElementById(id) ?? one("#timeline")) - top);
}

if (undrawn()) {
  const cameBack = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  let left = cameBack && sessionStorage.getItem(PLACE);
  if (left) addEventListener("load", () => undrawn() && htmx.trigger(undrawn(), "intersect"));
  addEventListener("pagehide", rememberPlace);

  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (!target.matches("#timeline, #comment")) return;
    if (one("#comment")?.contains(document.activeElement)) showCommentForm();
    else if (left) returnTo(JSON.parse(left));
    left = null;
  });
}
