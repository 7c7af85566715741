// The ticks of the worker grid: they are counted, and they stay through sorting, searching and paging.

const rowBoxes = () => [...document.querySelectorAll("input[form=ticks][name=worker]")];
const tickedNames = () => new FormData(document.getElementById("ticks")).getAll("worker");

function showTicks() {
  const everyRow = document.getElementById("tick-all");
  if (!everyRow) return;
  const boxes = rowBoxes();
  everyRow.checked = boxes.every((box) => box.checked);
  everyRow.indeterminate = !everyRow.checked && boxes.some((box) => box.checked);

  const count = tickedNames().length;
  document.getElementById("tick-count").textContent = count ? `${count} ticked` : "";
  document.getElementById("untick").hidden = !count;
  for (const button of document.querySelectorAll("[data-needs-ticks]")) {
    button.disabled = count < Number(button.dataset.needsTicks);
  }
}

function keepTicksInAddress() {
  const address = new URL(location.href);
  address.searchParams.delete("worker");
  for (const name of tickedNames()) address.searchParams.append("worker", name);
  history.replaceState(history.state, "", address);
}

document.addEventListener("change", ({ target }) => {
  if (!target.closest(".worker-grid .tick")) return;
  if (target.id === "tick-all") {
    for (const box of rowBoxes()) box.checked = target.checked;
  }
  showTicks();
  keepTicksInAddress();
});

document.addEventListener("click", ({ target }) => {
  if (target.id !== "untick") return;
  for (const box of rowBoxes()) box.checked = false;
  for (const outOfSight of document.querySelectorAll("#ticks [name=worker]")) outOfSight.remove();
  document.getElementById("tick-all").focus();
  showTicks();
  keepTicksInAddress();
});

// Links and forms were drawn with the ticks of that moment, which the present ones replace.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  const address = new URL(detail.path, location.href);
  address.searchParams.delete("worker");
  detail.path = address.pathname + address.search;
  detail.formData.delete("worker");
  for (const name of tickedNames()) detail.formData.append("worker", name);
});

document.addEventListener("htmx:afterSwap", showTicks);
window.addEventListener("pageshow", showTicks);
