// Walking through a build's differences: j and k move, a accepts and moves on, and p downloads the patch.

const groups = [...document.querySelectorAll(".review-group")];
const boxes = [...document.querySelectorAll(".review-group [type=checkbox]")];
const acceptAll = document.querySelector("[data-accept-all]");
let position = -1;

function mark(place) {
  groups[position]?.classList.remove("current");
  position = place;
  groups[place].classList.add("current");
  document.querySelector("[data-position]").textContent = `${place + 1} of ${groups.length}`;
}

function move(by) {
  if (!groups.length) return;
  mark(Math.min(Math.max(position + by, 0), groups.length - 1));
  groups[position].focus({ preventScroll: true });
  groups[position].scrollIntoView({ block: "nearest" });
}

function countAccepted() {
  if (!boxes.length) return;
  const count = boxes.filter((box) => box.checked).length;
  const elsewhere = document.querySelectorAll("[type=hidden][name=a]").length;
  const others = elsewhere ? `, and ${elsewhere} on other pages` : "";
  document.querySelector("[data-accepted]").textContent = `${count} of ${boxes.length} accepted${others}`;
  acceptAll.textContent = count === boxes.length ? "Accept none" : "Accept all";
}

function toggle() {
  if (position < 0) move(1);
  const box = groups[position]?.querySelector("[type=checkbox]");
  if (!box) return;
  box.click();
  if (box.checked) move(1);
}

for (const [place, group] of groups.entries()) group.addEventListener("focusin", () => mark(place));
for (const button of document.querySelectorAll("[data-move]")) {
  button.addEventListener("click", () => move(Number(button.dataset.move)));
}
acceptAll?.addEventListener("click", () => {
  const wanted = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = wanted;
  countAccepted();
});
document.addEventListener("change", countAccepted);
// By now a browser has put back the ticks of a page that was gone back to.
window.addEventListener("pageshow", countAccepted);

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j") move(1);
  if (event.key === "k") move(-1);
  if (event.key === "a") toggle();
  if (event.key === "p") document.querySelector("[name=patch]")?.click();
});
