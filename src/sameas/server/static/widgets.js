// Small parts that both views use.
import { latestOnly, OVERTAKEN } from "./api.js";
import { el, fill } from "./dom.js";

let toastTimer;

export function toast(...content) {
  const place = fill(document.getElementById("toast"), el("div.toast", content));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(place), 5000);
}

export const clearToast = () => fill(document.getElementById("toast"));

export const problem = (message) => el("p.problem", { role: "alert" }, message);

/** The second click of a double click would land on whatever the first one brought up, which nobody has seen yet. */
const firstClickOnly = (act) => (event) => event.detail > 1 || act(event);

/** With `once`, a double click counts as one click. */
export function button(label, act, { kind = "", key = null, disabled = false, title, once = false } = {}) {
  const hint = key && el("kbd", { "aria-hidden": true }, key);
  const node = el(`button.button.${kind}`, { type: "button", onclick: once ? firstClickOnly(act) : act, disabled, title }, label, hint);
  return Object.assign(node, { ariaKeyShortcuts: key, ariaLabel: label.length === 1 ? title : null });
}

export const empty = (title, ...rest) => el("div.empty", el("h2", title), rest);

/** The key of a shortcut, or null while the user is typing or holds a modifier. */
export function shortcut(event) {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  return isTyping || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]") ? null : event.key;
}

const ECHO_MS = 400;
let lastKey, lastTime, isLastEcho;

/** Whether the key that is being handled is held, or is the second of a double tap. Like a double click's, it is blind. */
export const isEcho = () => isLastEcho;

/** However long a key's outcome took, it must be in sight for a moment before that key counts again. */
export const outcomeShown = () => (lastTime = performance.now());

addEventListener("pointerdown", () => (lastKey = null), true);
addEventListener("keydown", (event) => {
  isLastEcho = event.repeat || (event.key === lastKey && performance.now() - lastTime < ECHO_MS);
  [lastKey, lastTime] = [event.key, performance.now()];
  if (isLastEcho && ["Enter", " "].includes(event.key) && event.target.matches("button")) event.preventDefault();
}, true);

/** Call `act` once typing has paused. */
export function whenPaused(act) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, 150);
  };
}

export function openDialog(title, ...content) {
  const close = button("✕", () => dialog.close(), { kind: "quiet", title: "Close" });
  const dialog = el(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove(), onclick: firstClickOnly((event) => event.target === dialog && dialog.close()) },
    el("div.stack", el("div.row", el("h2.grow", title), close), content),
  );
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Escape") dialog.close(); // a search field would only clear itself
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [...dialog.querySelectorAll("input, .choice")];
    if (!step || !stops.length) return;
    event.preventDefault();
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  });
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input, .choice:enabled")?.focus();
  return dialog;
}

/** One line of a dialog's list. Choosing it closes the dialog. */
export function choice(title, about, act, disabled = false) {
  const onclick = firstClickOnly((event) => {
    event.target.closest("dialog").close();
    act();
  });
  return el("button.choice", { type: "button", onclick, disabled }, el("b.clipped", title), el("span.muted.small", about));
}

/** A dialog that lists the `choice`s that `find` gives for what is typed. Enter takes the first. */
export function searchDialog(title, value, find) {
  const found = el("div.choices");
  const latest = latestOnly();
  let answered;
  const search = async () => {
    const typed = input.value;
    if (typed === answered) return;
    try {
      const choices = await latest(typed.trim() ? find(typed) : Promise.resolve(null));
      fill(found, choices?.length ? choices : el("p.muted", choices ? "Nothing was found." : "Type to search."));
    } catch (error) {
      if (error === OVERTAKEN) return;
      fill(found, problem(error.message));
    }
    answered = typed;
  };
  const onkeydown = async (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    while (input.isConnected && answered !== input.value) await search();
    if (input.isConnected) found.querySelector("button")?.click();
  };
  const input = el("input", { type: "search", value, "aria-label": title, oninput: whenPaused(search), onkeydown });
  openDialog(title, input, found);
  input.select();
  search();
}
