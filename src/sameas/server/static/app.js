// Shows the view that the address names. A view has a `root`, and may have onKey(event) and leave().
import { get, setToken, takeTokenFromAddress } from "./api.js";
import { el, fill } from "./dom.js";
import { LinkPage } from "./link/page.js";
import { ReviewHome } from "./review/home.js";
import { ReviewPage } from "./review/page.js";
import { button, empty, problem } from "./widgets.js";

const main = document.getElementById("view");
let about, linkPage, view, hasTyped;

function route() {
  const [name, id] = location.hash.slice(1).split("/");
  const isReview = name === "review";
  view?.leave?.();
  if (isReview) view = /^[0-9a-f]{16}$/.test(id) ? new ReviewPage(id) : new ReviewHome(about);
  else view = linkPage ??= new LinkPage(about);
  document.title = `${isReview ? "Review" : "Link"} · sameas`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = (link.hash === "#review") === isReview ? "page" : null;
  fill(main, view.root);
}

function askForToken() {
  view?.leave?.();
  view = null;
  const input = el("input.grow", { type: "password", "aria-label": "Token", required: true, pattern: "[ -~]+" });
  const onsubmit = (event) => {
    event.preventDefault();
    setToken(input.value.trim());
    hasTyped = true;
    start();
  };
  const form = el("form.row", { onsubmit }, input, el("button.button.primary", "Open"));
  const advice = el("p.muted", "Open the address that sameas serve printed this time, or enter the token that it was started with.");
  fill(main, el("div.card", empty("This server needs its token", advice, form, hasTyped && problem("That is not the token."))));
  input.focus();
}

async function start() {
  try {
    about = await get("page/about");
  } catch (error) {
    if (error.status !== 401) fill(main, el("div.card", empty("Cannot start", problem(error.message), button("Try again", start))));
    return;
  }
  fill(document.getElementById("about"), `${about.kb ?? "Built-in gazetteer"} · ${about.entities.toLocaleString("en")} entities`);
  route();
}

addEventListener("unauthorized", askForToken);
// After a restart, opening the newly printed address in any tab lets the others in too.
addEventListener("storage", () => view || start());
addEventListener("hashchange", () => about && route());
addEventListener("keydown", (event) => view?.onKey?.(event));
takeTokenFromAddress();
start();
