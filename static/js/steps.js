// On the Steps tab, text that is selected in a build's output goes into the box beside Require, Forbid and Mask.

function takeSelection() {
  const selection = getSelection();
  const line = selection.anchorNode?.parentElement?.closest("label.line");
  const text = selection.toString().trim();
  if (!line || !text || text.includes("\n")) return;
  line.querySelector("input").checked = true;
  line.closest("[data-output]").querySelector("[name=text]").value = text;
}

document.addEventListener("selectionchange", takeSelection);

// A plain click means the whole line again.
document.addEventListener("click", (event) => {
  const line = event.target.closest("label.line");
  if (!line) return;
  if (getSelection().isCollapsed) line.closest("[data-output]").querySelector("[name=text]").value = "";
  else event.preventDefault();
});
