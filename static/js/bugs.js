// Triage from the keyboard. Everything here is also a plain link or form.
(() => {
  const TEXT_BOXES = "input:not([type=checkbox]), textarea, select";
  const one = (selector) => document.querySelector(selector);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const rows = () => all(".bug-rows > li");
  const ticked = () => all("[name=bug]:checked");
  const currentRow = () => document.getElementById(cursor);
  const focusRow = (row) => row?.querySelector(".bug-title").focus();
  // A group's box holds the keys of all its bugs.
  const bugCount = (boxes) => boxes.flatMap((box) => box.value.split(",")).length;
  let cursor = null; // The id of the current row. It outlives swaps, and a dialog taking the focus.
  let chosen = []; // The bugs that the open dialog is for.
  let place = null; // Where the focus was before a swap.
  let sending = Promise.resolve(); // The last request made by a key.
  let held = null; // Keys pressed while the list is being edited. Only the answer says which bug they are for.
  let sentFor = []; // The bugs of the edit that is on its way.
  let findTimer = null;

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
    one("#ticked-count").textContent = `${one("[name=all]:checked")?.dataset.count ?? bugCount(ticked())} selected`;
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
  async function holdKeys(work) {
    const waiting = [];
    held = waiting;
    const succeeded = await work(waiting);
    if (held !== waiting) return; // A search for the original has taken the place of this request.
    held = null;
    sentFor = [];
    if (!succeeded) return;
    let box = null; // Where a `/` among these keys has put the focus.
    for (const key of waiting) {
      if (held) held.push(key);
      else if (box === document.activeElement) typeInto(box, key);
      else if (document.activeElement.matches(TEXT_BOXES)) break;
      else if (key === "/") box = focusSearch();
      else press(key);
    }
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

  const editList = (values) => holdKeys(() => send(() => ({ values })));

  // For a request that changes nothing, and so need not wait its turn. The promise says whether it was answered.
  async function load(verb, url, target, options) {
    let status = 0;
    const note = ({ detail }) => (status = detail.xhr.status);
    target.addEventListener("htmx:afterRequest", note);
    await htmx.ajax(verb, url, { source: target, target, swap: "innerHTML", ...options }).catch(() => {});
    target.removeEventListener("htmx:afterRequest", note);
    return status === 200;
  }

  function setOnBugPage(action, value) {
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

  // The bugs that the open dialog is for, as the server takes them.
  function selection() {
    if (one("#bug-state")) return { bug: one("#bug-state").dataset.pk };
    const values = { bug: chosen, as_of: one("#results").dataset.asOf };
    if (one("[name=all]:checked")) Object.assign(values, { all: "on", shown: one("#bulk [name=shown]").value });
    return values;
  }

  function set(action, value) {
    if (one("#bug-state")) return setOnBugPage(action, value);
    const values = { action, value, ...selection() };
    sentFor = chosen;
    editList(values);
  }

  function subjectOf(boxes) {
    if (one("#bug-state")) return one("#bug-state").dataset.id;
    const count = one("[name=all]:checked")?.dataset.count ?? bugCount(boxes);
    return count === 1 ? boxes[0].closest("li").querySelector(".bug-meta .mono").textContent : `${count} bugs`;
  }

  // Opens a dialog for the selection, or else the current row, and says whether there was either.
  function pick(name) {
    const boxes = ticked().length ? ticked() : [...(currentRow()?.querySelectorAll("[name=bug]") ?? [])];
    chosen = boxes.map((box) => box.value);
    const dialog = one(`#pick-${name}`);
    if (!dialog || !one("#bug-state, [name=all]:checked") && !chosen.length) return false;
    dialog.querySelector("[data-subject]").textContent = subjectOf(boxes);
    dialog.showModal();
    return true;
  }

  function askOriginal() {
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
  function submitFind() {
    one("#pick-original h2").focus();
    holdKeys(async (waiting) => {
      const answered = await loadOriginals();
      if (answered && one("#pick-original [data-named]")) waiting.unshift("1");
      return answered;
    });
  }

  function pressInDialog(key) {
    const dialog = one("dialog[open]");
    if (key === "Escape") return dialog.close();
    const numbered = dialog.querySelectorAll(".picker button, [data-numbered]");
    const button = numbered[key - 1] ??
      [...dialog.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
    button?.click();
  }

  function follow(link) {
    const swap = link.closest(".pager") ? "innerHTML show:window:top" : "innerHTML";
    return load("GET", link.href, one("#results-frame"), { swap, push: "true" });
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

  function selectEveryMatch() {
    const everyMatch = one("#bulk [name=all]");
    for (const box of all("[name=bug]")) box.checked = true;
    if (everyMatch) everyMatch.checked = true;
    countTicked();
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
    d: askOriginal,
    g: regroup,
    a: () => one("#tick-page")?.click(),
    A: selectEveryMatch,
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
    else pressInDialog(key);
  }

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
    if (opener) return one(`#${opener.dataset.dialog}`).showModal();
    const link = event.target.closest("#results :is([data-swap], .pager a)");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      follow(link);
    }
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
  countTicked();
})();
