// The requests that keys and dialogs make.

import { one } from "./dom.js";
import { holdKeys } from "./typeahead.js";

let sending = Promise.resolve(); // The last request made by a key.
export let sentFor = []; // The bugs of the edit that is on its way.

// Requests wait their turn. `options` is asked only then, so that it sees what the one before has left on the page.
// The promise says whether the edit was made.
function send(options) {
  sending = sending.then(async () => {
    const source = one("#key-requests");
    let status = 0;
    source.addEventListener("htmx:afterRequest", ({ detail }) => (status = detail.xhr.status), { once: true });
    const request = { source, target: "#results-frame", swap: "innerHTML", ...options() };
    await htmx.ajax("POST", location.pathname + location.search, request).catch(() => {}); // site.js tells of it.
    return status === 200;
  });
  return sending;
}

export function editList(values) {
  sentFor = values.bug ?? [];
  holdKeys(() => send(() => ({ values })).finally(() => (sentFor = [])));
}

// For a request that changes nothing, and so need not wait its turn. The promise says whether it was answered.
export async function load(verb, url, target, options) {
  let status = 0;
  const note = ({ detail }) => (status = detail.xhr.status);
  target.addEventListener("htmx:afterRequest", note);
  await htmx.ajax(verb, url, { source: target, target, swap: "innerHTML", ...options }).catch(() => {});
  target.removeEventListener("htmx:afterRequest", note);
  return status === 200;
}

export function setOnBugPage(action, value) {
  const field = action.replace("-", "_");
  send(() => {
    // An original has no part of its own, and sets the status.
    const part = one(`#part-${field}`) ?? one("#part-status");
    const values = { field, value, seen: one("#bug-state").dataset[field] };
    return {
      values,
      target: "#key-requests",
      swap: "none",
      selectOOB: `#${part.id},${part.getAttribute("hx-select-oob")}`,
    };
  });
}

export function follow(link) {
  const swap = link.closest(".pager") ? "innerHTML show:window:top" : "innerHTML";
  return load("GET", link.href, one("#results-frame"), { swap, push: "true" });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("#results :is([data-swap], .pager a)");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    follow(link);
  }
});
