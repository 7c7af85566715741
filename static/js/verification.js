// Stepping through a review's differences with j and k, and small aids on the build pages.

const differences = [...document.querySelectorAll("[data-difference]")];
const stepStatus = document.querySelector("[data-step-status]");
let position = -1;

function step(by) {
  position = (Math.max(position, by < 0 ? 0 : -1) + by + differences.length) % differences.length;
  differences[position].focus({ preventScroll: true });
  differences[position].scrollIntoView({ block: "center" });
  stepStatus.textContent = `${position + 1} of ${differences.length}`;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-step]");
  if (button) step(Number(button.dataset.step));
  if (target.closest("[data-print]")) print();
});

document.addEventListener("keydown", (event) => {
  const by = { j: 1, k: -1 }[event.key];
  const busy = event.target.matches("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey;
  if (by && differences.length && !busy) step(by);
});

// The newest builds are at the right.
for (const box of document.querySelectorAll("[data-scroll-end]")) box.scrollLeft = box.scrollWidth;
