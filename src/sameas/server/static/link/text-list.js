// The list of corrected texts, and their export.
import { saveAs } from "../api.js";
import { counted, el } from "../dom.js";
import { button } from "../widgets.js";

const LEAST_TO_TRAIN = 5;

/** `actions` has open(id) and forget(id), where the id may be "all". */
export function textList({ texts, folder }, actions) {
  if (!texts.length) return el("p.muted", "None yet. A text is kept here from its first correction.");
  const labels = texts.reduce((sum, text) => sum + text.labels, 0);
  const lacking = LEAST_TO_TRAIN - texts.filter((text) => text.labels).length;
  const line = ({ id, opening, labels, changed }) => {
    const when = new Date(1000 * changed).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    return el("div.row.corrected",
      el("button.choice.grow", { type: "button", onclick: () => actions.open(id) },
        el("b.clipped", opening), el("span.muted.small", `${labels ? counted(labels, "label") : "No labels"} · ${when}`)),
      button("Forget", () => actions.forget(id), { kind: "quiet" }));
  };
  return [
    el("p", el("b", `${counted(labels, "label")} in ${counted(texts.length, "text")}`),
      lacking > 0 && el("span.muted", `. To train a model, label names in ${counted(lacking, "more text")}.`)),
    el("div.choices.text-list", texts.map(line)),
    el("div.row", el("span.muted.small.grow.folder", `Kept in ${folder}`), button("Forget all", () => actions.forget("all"), { kind: "quiet" })),
  ];
}

export function exportTexts(documents) {
  const line = ({ id, text, mentions }) =>
    `${JSON.stringify({ id: `corrected-${id}`, text, mentions: mentions.map(({ description, ...kept }) => kept) })}\n`;
  saveAs("corrections.jsonl", new Blob(documents.toReversed().map(line), { type: "application/jsonl" }));
}
