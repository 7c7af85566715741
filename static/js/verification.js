// Stepping through a review with j, k and n, and small aids on the build pages.

// A stop is a step of the transcript, or a difference in a check.
const stops = [...document.querySelectorAll("[data-stop], [data-difference]")];
const stepStatus = document.querySelector("[data-step-status]");
const isTrouble = (stop) => stop.matches("[data-trouble], [data-difference]");
let position = -1;
let unfolded = null;

function goTo(place) {
  position = place;
  const stop = stops[place];
  // One step at a time is unfolded, so that the next look at a worker comes up where the last one was.
  if (unfolded) unfolded.open = false;
  unfolded = stop.matches("details:not([open])") ? stop : null;
  if (unfolded) unfolded.open = true;
  (stop.querySelector("summary") ?? stop).focus({ preventScroll: true });
  stop.scrollIntoView({ block: stop.offsetHeight > innerHeight * 0.8 ? "start" : "center" });
  stepStatus.textContent = `${place + 1} of ${stops.length}`;
}

function step(by, wanted = () => true) {
  let place = position < 0 && by < 0 ? 0 : position;
  for (let tried = 0; tried < stops.length; tried++) {
    place = (place + by + stops.length) % stops.length;
    if (wanted(stops[place])) return goTo(place);
  }
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-step]");
  if (button) step(Number(button.dataset.step), "onlyTrouble" in button.dataset ? isTrouble : undefined);
  if (target.closest("[data-stop]")) position = stops.indexOf(target.closest("[data-stop]"));
  if (target.closest("[data-print]")) print();
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j") step(1);
  if (event.key === "k") step(-1);
  if (event.key === "n") step(1, isTrouble);
});
