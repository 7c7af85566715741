// Triage from the keyboard. Everything here is also a plain link or form.
(() => {
  const TEXT_BOXES = "input:not([type=checkbox]), textarea, select";
  const one = (selector) => document.querySelector(selector);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const rows = () => all(".bug-rows > li");
  const ticked = () => all("[name=bug]:checked");
  const currentRow = () => document.getElementById(cursor);
  const focusRow = (row) => row?.querySelector(".bug-title").focus();
  let cursor = null; // The id of the current row. It outlives swaps, and a dialog taking the focus.
  let chosen = []; // The bugs that the open dialog is for.
  let place = null; // Where the focus was before a swap.
  let sending = Promise.resolve(); // The last request made by a key.
  let held = null; // Keys pressed while the list is being edited. Only the answer says which bug they are for.
  let sentFor = []; // The bugs of the edit that is on its way.

  // The current row and those after it: a bug that leaves the queue hands the cursor to the next.
  const heirs = () => (currentRow() ? rows().slice(rows().indexOf(currentRow())).map((row) => row.id) : []);

  function resume(ids, ticks) {
    for (const box of all("[name=bug]")) box.checked ||= ticks.includes(box.value);
    countTicked();
    if (ids.length) cursor = ids.find((id) => document.getElementById(id)) ?? rows().at(-1)?.id;
  }

  function move(step) {
    const list = rows();
    const at = list.indexOf(currentRow());
    focusRow(list[at < 0 ? 0 : at + step]);
  }

  function countTicked() {
    if (!one("#ticked-count")) return;
    one("#ticked-count").textContent = `${ticked().length} selected`;
    one("#tick-page").checked = ticked().length === rows().length;
  }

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

  // Keys typed ahead do just what they would have done after the answer. After a failure they would miss their bugs.
  async function editList(values) {
    held = [];
    const succeeded = await send(() => ({ values }));
    const waiting = held;
    held = null;
    sentFor = [];
    if (!succeeded) return;
    for (const key of waiting) {
      if (!held && document.activeElement.matches(TEXT_BOXES)) break;
      press(key);
    }
  }

  function setOnBugPage(field, value) {
    send(() => {
      const part = one(`#part-${field}`);
      const values = { field, value, seen: one("#bug-state").dataset[field] };
      return { values, target: "#key-requests", swap: "none", selectOOB: `#${part.id},${part.getAttribute("hx-select-oob")}` };
    });
  }

  function set(field, value) {
    if (one("#bug-state")) return setOnBugPage(field, value);
    const values = { action: field, value, bug: chosen, as_of: one("#results").dataset.asOf };
    if (one("[name=all]:checked")) Object.assign(values, { all: "on", shown: one("#bulk [name=shown]").value });
    sentFor = chosen;
    editList(values);
  }

  function pick(field) {
    const boxes = ticked().length ? ticked() : (currentRow()?.querySelectorAll("[name=bug]") ?? []);
    chosen = [...boxes].map((box) => box.value);
    const dialog = one(`#pick-${field}`);
    if (!dialog || !(one("#bug-state") || chosen.length)) return;
    const count = one("[name=all]:checked")?.dataset.count ?? chosen.length;
    const subject = count === 1 ? boxes[0].closest("li").querySelector(".bug-meta .mono").textContent : `${count} bugs`;
    dialog.querySelector("[data-subject]").textContent = one("#bug-state")?.dataset.id ?? subject;
    dialog.showModal();
  }

  function undo() {
    if (one("#undo")) editList({ undo: one("#undo").value });
  }

  function goToBar() {
    if (!ticked().length) keys.x();
    one("#bulk [name=action]")?.focus();
  }

  function clearSelection() {
    for (const box of all("#bulk [type=checkbox]")) box.checked = false;
    countTicked();
    focusRow(currentRow());
  }

  const keys = {
    j: () => move(1),
    k: () => move(-1),
    x: () => currentRow()?.querySelector("[name=bug]")?.click(),
    s: () => pick("status"),
    v: () => pick("severity"),
    b: goToBar,
    u: undo,
    Escape: clearSelection,
    c: () => one("#comment-text")?.focus(),
    "?": () => one("#key-help")?.showModal(),
  };

  function press(key) {
    if (held) held.push(key);
    else if (key === "Enter") document.activeElement.click();
    else if (!one("dialog[open]")) keys[key]?.();
    else if (key === "Escape") one("dialog[open]").close();
    else all(".picker[open] button")[key - 1]?.click();
  }

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
      const form = target.closest(".editor, #comment, #new-bug");
      if (form) event.preventDefault();
      return form?.requestSubmit();
    }
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (key === "Escape" && target.closest(".editor")) return target.closest(".editor").querySelector("[data-cancel]").click();
    if (key === "Escape" && target.closest(".bulk-bar")) return clearSelection();
    if (key === "Escape" && target.closest(".menu")) return;
    if (target.matches(TEXT_BOXES)) {
      if (target.matches("[data-search]") && ["Escape", "ArrowDown"].includes(key)) {
        event.preventDefault();
        target.blur();
        move(0);
      }
    } else if (Object.hasOwn(keys, key) || /^\d$/.test(key) || (held && key === "Enter")) {
      event.preventDefault();
      press(key);
    }
  });

  document.addEventListener("click", (event) => {
    const choice = event.target.closest(".picker button");
    if (choice) {
      event.preventDefault();
      choice.closest("dialog").close();
      focusRow(currentRow());
      return set(choice.name, choice.value);
    }
    const opener = event.target.closest("[data-dialog]");
    if (opener) return one(`#${opener.dataset.dialog}`).showModal();
    const link = event.target.closest("#results :is([data-swap], .pager a)");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      const swap = link.closest(".pager") ? "innerHTML show:window:top" : "innerHTML";
      htmx.ajax("GET", link.href, { source: "#results-frame", target: "#results-frame", swap, push: "true" });
    }
  });

  document.addEventListener("focusin", ({ target }) => {
    if (!target.closest("dialog, .bulk-bar, .outcome, #tick-page")) cursor = target.closest(".bug-rows > li")?.id ?? null;
  });

  document.addEventListener("change", ({ target }) => {
    if (target.id === "tick-page") for (const box of all("[name=bug]")) box.checked = target.checked;
    if (target.name === "action") one("#bulk [name=value]").setAttribute("list", `words-${target.value}`);
    countTicked();
  });

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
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
    addEventListener("pagehide", () => sessionStorage.setItem(key(), JSON.stringify([heirs(), ticked().map((box) => box.value)])));
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
    const cameBack = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
    if (cameBack) restoreOutcome();
    else sessionStorage.removeItem(outcomeKey());
    const left = cameBack && sessionStorage.getItem(key());
    if (left) resume(...JSON.parse(left));
    focusRow(currentRow());
  }
  countTicked();
})();
