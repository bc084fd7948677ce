// The page of a saved file: one link view, and a choice of its documents.
import { el } from "./dom.js";
import { LinkView } from "./link-view.js";

const documents = JSON.parse(document.getElementById("documents").textContent);
const view = new LinkView();
const titles = documents.map(({ id, text }, place) => el("option", `${id || place + 1}: ${text.slice(0, 60)}`));
const onchange = (event) => view.show(documents[event.target.selectedIndex]);

if (documents.length > 1) view.above.append(el("select", { "aria-label": "Document", onchange }, titles));
view.above.append(el("p.muted.small", "Choose a name to see its candidates, and the reasons for its answer."));
document.querySelector("main").append(view.root);
view.show(documents[0] ?? { text: "", mentions: [] });
