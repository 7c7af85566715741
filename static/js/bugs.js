// Triage from the keyboard. Everything here is also a plain link or form.
(() => {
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
  let held = null; // Keys pressed during an undo. They wait for its bug to be back under the cursor.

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

  // Requests wait their turn, so keys may be pressed faster than the server answers.
  function send(options) {
    const url = location.pathname + location.search;
    const request = () => htmx.ajax("POST", url, { source: "#key-requests", target: "#results-frame", swap: "innerHTML", ...options });
    sending = sending.then(request).catch(() => {}); // site.js tells of a failure.
    return sending;
  }

  function set(field, value) {
    if (one("#bug-state")) {
      const part = one(`#part-${field}`);
      const values = { field, value, seen: one("#bug-state").dataset[field] };
      return send({ values, target: "#key-requests", swap: "none", selectOOB: `#${part.id},${part.getAttribute("hx-select-oob")}` });
    }
    const values = { action: field, value, bug: chosen, as_of: one("#results").dataset.asOf };
    if (one("[name=all]:checked")) values.all = "on";
    for (const box of ticked()) box.checked = false;
    send({ values });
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

  async function undo() {
    held = [];
    await sending;
    if (one("#undo")) await send({ values: { undo: one("#undo").value } });
    const waiting = held;
    held = null;
    waiting.forEach(press);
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

  function cancel(form) {
    const text = form.querySelector("textarea");
    if (!text || text.value === text.defaultValue || confirm("Discard what you typed?")) form.querySelector("[data-cancel]").click();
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
    if (key === "Escape" && target.closest(".editor")) return cancel(target.closest(".editor"));
    if (key === "Escape" && target.closest(".bulk-bar")) return clearSelection();
    if (key === "Escape" && target.closest(".menu")) return;
    if (target.matches("input:not([type=checkbox]), textarea, select")) {
      if (target.matches("[data-search]") && ["Escape", "ArrowDown"].includes(key)) {
        event.preventDefault();
        target.blur();
        move(0);
      }
    } else if (Object.hasOwn(keys, key) || /^\d$/.test(key)) {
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
      // Rows that were ticked while an edit by key was on its way.
      ticks: detail.requestConfig.elt.id === "key-requests" ? ticked().map((box) => box.value) : [],
    };
  });

  document.addEventListener("htmx:afterSwap", () => {
    if (!place) return;
    const { had, ids, label, part, ticks } = place;
    place = null;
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

  // Back draws the list afresh, and finds the cursor and the selection where they were left.
  if (one("#results")) {
    const key = () => `place:${location.pathname}${location.search}`;
    addEventListener("pagehide", () => sessionStorage.setItem(key(), JSON.stringify([heirs(), ticked().map((box) => box.value)])));
    addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
    const left = performance.getEntriesByType("navigation")[0]?.type !== "navigate" && sessionStorage.getItem(key());
    if (left) resume(...JSON.parse(left));
    focusRow(currentRow());
  }
  countTicked();
})();
