// The ticks of the worker grid: they are counted, and they stay through sorting, searching, paging and Back.
// They are kept in the tab and not in the address, which has no room for hundreds of names.

const storageKey = `ticks:${location.pathname}`;
const rowBoxes = () => [...document.querySelectorAll("input[form=ticks][name=worker]")];
const ticks = new Set(ticksAtFirst());

function ticksAtFirst() {
  const cameBack = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const left = cameBack && sessionStorage.getItem(storageKey);
  return left ? JSON.parse(left) : new URLSearchParams(location.search).getAll("worker");
}

function holdTicksOutOfSight(boxes) {
  const form = document.getElementById("ticks");
  const inSight = new Set(boxes.map((box) => box.value));
  for (const input of form.querySelectorAll("[name=worker]")) input.remove();
  for (const value of ticks) {
    if (inSight.has(value)) continue;
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "worker", value }));
  }
}

function showTicks() {
  sessionStorage.setItem(storageKey, JSON.stringify([...ticks]));
  const everyRow = document.getElementById("tick-all");
  if (!everyRow) return;
  const boxes = rowBoxes();
  for (const box of boxes) box.checked = ticks.has(box.value);
  holdTicksOutOfSight(boxes);
  everyRow.checked = boxes.every((box) => box.checked);
  everyRow.indeterminate = !everyRow.checked && boxes.some((box) => box.checked);

  document.getElementById("tick-count").textContent = ticks.size ? `${ticks.size} ticked` : "";
  document.getElementById("untick").hidden = !ticks.size;
  for (const button of document.querySelectorAll("[data-needs-ticks]")) {
    const { needsTicks, mostTicks = Infinity } = button.dataset;
    button.disabled = ticks.size < Number(needsTicks) || ticks.size > Number(mostTicks);
  }
}

document.addEventListener("change", ({ target }) => {
  if (!target.closest(".worker-grid .tick")) return;
  for (const box of target.id === "tick-all" ? rowBoxes() : [target]) {
    if (target.checked) ticks.add(box.value);
    else ticks.delete(box.value);
  }
  showTicks();
});

document.addEventListener("click", ({ target }) => {
  if (target.id !== "untick") return;
  ticks.clear();
  document.getElementById("tick-all").focus();
  showTicks();
});

document.addEventListener("htmx:afterSwap", showTicks);
document.addEventListener("htmx:historyRestore", showTicks);
addEventListener("pageshow", showTicks);
