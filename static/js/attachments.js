// Files that are chosen, dropped or pasted anywhere in a form collect in its attachment box. One that the server would
// refuse is turned away here, before it is uploaded.
(() => {
  const MEGABYTE = 1024 * 1024;
  // A file box forgets its files when more are chosen.
  const collected = new WeakMap();
  const boxOf = (target) => target.closest?.("form")?.querySelector("[data-attach]");

  function objection(box, files, file) {
    const { mostFiles, mostBytes, totalBytes } = box.dataset;
    const total = files.reduce((sum, each) => sum + each.size, file.size);
    if (file.size > mostBytes) return `is larger than the limit of ${mostBytes / MEGABYTE} MB`;
    if (files.length >= mostFiles) return `would make more than ${mostFiles} files`;
    if (total > totalBytes) return `would make more than ${totalBytes / MEGABYTE} MB in all`;
    return "";
  }

  function chip(box, file) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "chip" });
    button.textContent = `${file.name} ×`;
    button.ariaLabel = `Do not attach ${file.name}`;
    button.addEventListener("click", () => {
      show(box, collected.get(box).filter((each) => each !== file));
      box.focus();
    });
    const item = document.createElement("li");
    item.append(button);
    return item;
  }

  function show(box, files) {
    const transfer = new DataTransfer();
    for (const file of files) transfer.items.add(file);
    box.files = transfer.files;
    collected.set(box, files);
    box.form.querySelector("[data-attach-list]").replaceChildren(...files.map((file) => chip(box, file)));
  }

  // The server lets newly chosen files replace those that it kept from a refused form, so these join the new ones.
  function takeKept(box) {
    return [...box.form.querySelectorAll(".attach [name=kept_upload]:checked")].map((kept) => {
      const [, name, contents] = JSON.parse(kept.value);
      kept.closest("label").remove();
      return new File([Uint8Array.from(atob(contents), (byte) => byte.charCodeAt(0))], name);
    });
  }

  function add(box, offered) {
    const files = [...takeKept(box), ...collected.get(box) ?? []];
    const refusals = [];
    for (const file of offered) {
      const reason = objection(box, files, file);
      if (reason) refusals.push(`${file.name} ${reason}, so it is not attached.`);
      else files.push(file);
    }
    show(box, files);
    const error = box.form.querySelector("[data-attach-error]");
    error.textContent = refusals.join(" ");
    error.hidden = !refusals.length;
  }

  function receive(event, transfer) {
    const box = boxOf(event.target);
    if (!box || !transfer.files.length) return;
    event.preventDefault();
    add(box, [...transfer.files]);
  }

  document.addEventListener("change", ({ target }) => {
    if (target.matches("[data-attach]")) add(target, [...target.files]);
  });
  document.addEventListener("dragover", (event) => {
    if (boxOf(event.target) && event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
  document.addEventListener("drop", (event) => receive(event, event.dataTransfer));
  document.addEventListener("paste", (event) => {
    // Cells that are copied from a spreadsheet come as text and as a picture of it.
    const { types } = event.clipboardData;
    if (!(types.includes("text/plain") && types.includes("text/html"))) receive(event, event.clipboardData);
  });
})();
