// Opening an entry marks it read. A link alone must not change anything, so a plain click posts a form instead.

document.addEventListener("click", (event) => {
  const link = event.target.closest(".is-unread a[data-opens]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  const form = document.getElementById("open-entry");
  form.elements.open.value = link.dataset.opens;
  form.requestSubmit();
});

// The button that was pressed may have left with its entry. Focus then goes to the next one, or to the top.
document.addEventListener("htmx:afterSettle", () => {
  if (document.activeElement !== document.body) return;
  const next = document.querySelector(".is-unread > button") ?? document.getElementById("show-unread");
  next.focus({ preventScroll: true });
});
