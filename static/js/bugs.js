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
  const send = (options) => htmx.ajax("POST", location.pathname + location.search, { source: "#key-requests", ...options });

  function set(field, value) {
    if (one("#bug-state")) {
      const part = one(`#part-${field}`);
      const values = { field, value, seen: one("#bug-state").dataset[field] };
      return send({ values, target: "#key-requests", swap: "none", selectOOB: `#${part.id},${part.getAttribute("hx-select-oob")}` });
    }
    const values = { action: field, value, bug: chosen, as_of: one("#results").dataset.asOf };
    if (one("[name=all]:checked")) values.all = "on";
    for (const box of ticked()) box.checked = false;
    send({ values, target: "#results-frame", swap: "innerHTML" });
  }

  function pick(field) {
    const boxes = ticked().length ? ticked() : (currentRow()?.querySelectorAll("[name=bug]") ?? []);
    chosen = [...boxes].map((box) => box.value);
    if (one("#bug-state") || chosen.length) one(`#pick-${field}`)?.showModal();
  }

  const keys = {
    j: () => move(1),
    k: () => move(-1),
    x: () => currentRow()?.querySelector("[name=bug]")?.click(),
    s: () => pick("status"),
    v: () => pick("severity"),
    u: () => one("#undo")?.click(),
    c: () => one("#comment-text")?.focus(),
    "?": () => one("#key-help")?.showModal(),
  };

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) return target.closest(".editor, #comment")?.requestSubmit();
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (one("dialog[open]")) return all(".picker[open] button")[key - 1]?.click();
    if (target.matches("input:not([type=checkbox]), textarea, select")) {
      if (target.matches("[data-search]") && ["Escape", "ArrowDown"].includes(key)) {
        event.preventDefault();
        target.blur();
        move(0);
      }
      // Escape drops a form only while that loses nothing long.
      if (key === "Escape" && !(target.matches("textarea") && target.value !== target.defaultValue)) {
        target.closest(".editor")?.querySelector("[data-cancel]").click();
      }
    } else if (Object.hasOwn(keys, key)) {
      event.preventDefault();
      keys[key]();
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
    if (!target.closest("dialog")) cursor = target.closest(".bug-rows > li")?.id ?? null;
  });

  document.addEventListener("change", ({ target }) => {
    if (target.id === "tick-page") for (const box of all("[name=bug]")) box.checked = target.checked;
    if (target.name === "action") one("#bulk [name=value]").setAttribute("list", `words-${target.value}`);
    countTicked();
  });

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const focused = document.activeElement;
    const row = currentRow();
    place = {
      had: detail.target.contains(focused),
      ids: row ? rows().slice(rows().indexOf(row)).map((each) => each.id) : [],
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
    for (const tick of all("[name=bug]")) tick.checked ||= ticks.includes(tick.value);
    countTicked();
    // A bug that left the queue hands the cursor to the next.
    if (ids.length) cursor = ids.find((id) => document.getElementById(id)) ?? rows().at(-1)?.id;
    if (!had || document.activeElement !== document.body) return;
    if (part) return one(`#${part} .edit`)?.focus();
    const facet = all(":is(.facets, .searches) a").find((link) => link.firstChild.textContent === label);
    if (facet) facet.focus({ preventScroll: true });
    else focusRow(currentRow() ?? rows()[0]);
  });

  countTicked();
})();
