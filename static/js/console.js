// The console's prompt: lines go out in order without leaving the page, and the arrow keys bring back earlier ones.
(() => {
  const form = document.getElementById("prompt");
  const input = document.getElementById("line");
  const NEAR_THE_END_PX = 200;
  let followsTheEnd = true;

  const toTheEnd = () => scrollTo(0, document.documentElement.scrollHeight);
  document.body.addEventListener("htmx:beforeSwap", () => {
    followsTheEnd = innerHeight + scrollY > document.documentElement.scrollHeight - NEAR_THE_END_PX;
  });
  document.body.addEventListener("htmx:afterSettle", () => followsTheEnd && toTheEnd());
  if (!form) return;
  if (!location.hash) toTheEnd();

  const shownLines = () =>
    [...document.querySelectorAll("[data-typed]")].map((each) => each.textContent).filter(Boolean);
  let history = shownLines();
  let place = history.length;
  let draft = "";
  let sending = Promise.resolve();
  let unanswered = null;

  document.body.addEventListener("htmx:afterSettle", () => {
    const asksForAPassword = "is_password" in form.elements;
    input.type = asksForAPassword ? "password" : "text";
    input.placeholder = asksForAPassword ? "Hidden and not kept" : "Type a command";
    // Once a line has turned out to be a password, the arrow keys bring back only what the page shows.
    const lines = shownLines();
    if (!lines.some((line) => line.startsWith("{secret.")) || lines.join("\n") === history.join("\n")) return;
    history = lines;
    place = history.length;
  });

  // The same command twice is two lines, so each has a key of its own. One that got no answer keeps its key.
  async function send(line, program) {
    const key = unanswered?.line === line ? unanswered.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
    let status = 0;
    const note = ({ detail }) => (status = detail.xhr.status);
    form.addEventListener("htmx:afterRequest", note, { once: true });
    const values = { line, program, form_key: key };
    await htmx.ajax("POST", form.action, { source: form, values, swap: "none" }).catch(() => {});
    unanswered = status === 0 || status >= 500 ? { line, key } : null;
    if (status !== 204 && !input.value) input.value = line;
  }

  function type(line, program) {
    for (const each of line.split("\n")) if (each && each !== history.at(-1)) history.push(each);
    place = history.length;
    sending = sending.then(() => send(line, program));
    input.focus({ preventScroll: true });
    toTheEnd();
  }

  document.addEventListener("submit", (event) => {
    if (event.target !== form && !event.target.matches("[data-types]")) return;
    event.preventDefault();
    const fields = new FormData(event.target);
    if (event.target === form) input.value = "";
    type(fields.get("line"), fields.get("program") ?? "");
    if (event.target === form) return;
    // The next step's button will take this one's place, unless the line does not get through.
    event.submitter.disabled = true;
    sending.then(() => (event.submitter.disabled = !unanswered));
  });

  input.addEventListener("paste", (event) => {
    const lines = event.clipboardData.getData("text").split(/\r?\n/);
    if (lines.length < 2) return;
    event.preventDefault();
    const rest = lines.pop();
    type(input.value + lines.join("\n"), new FormData(form).get("program") ?? "");
    input.value = rest;
  });

  input.addEventListener("keydown", (event) => {
    const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!move || place + move < 0 || place + move > history.length) return;
    event.preventDefault();
    if (place === history.length) draft = input.value;
    place += move;
    input.value = history[place] ?? draft;
  });
})();
