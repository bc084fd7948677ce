// The audit: one sampled pair at a time, and the precision and recall that the answers so far show.
import { counted, el, fill } from "../dom.js";
import { rowCells, rowsHead, usedColumns } from "./cluster.js";
import { button, empty } from "../widgets.js";

const share = (value) => `${(100 * value).toFixed(1)}%`;

export class AuditView {
  /** `answer` gets true, false, or null for a skip. */
  constructor({ answer, drawAgain, leave }) {
    Object.assign(this, { answer, drawAgain, leave });
    this.question = el("section.card.cluster", { "aria-label": "The pair" });
    this.results = el("section.card.stack", { "aria-label": "Quality" });
    this.root = el("div.stack.audit", this.question, this.results);
  }

  get keys() {
    return this.audit.pair ? { y: () => this.answer(true), n: () => this.answer(false), j: () => this.answer(null) } : {};
  }

  show(audit) {
    const { pair, answered, questions } = (this.audit = audit);
    const focused = [...this.question.querySelectorAll("button")].indexOf(document.activeElement);
    fill(this.question,
      el("div.row", el("h2", pair ? "Are these two the same?" : "Audit"), el("span.muted.grow", `${answered} of ${counted(questions, "pair")} answered`),
        button("Back to the clusters", this.leave, { kind: "quiet" })),
      pair ? this.#pair(pair) : empty(questions ? "No pair is left to answer" : "There are no similar rows to ask about"));
    this.question.querySelectorAll("button")[focused]?.focus();
    fill(this.results,
      el("h3", "How good the clusters were when the sample was drawn"),
      estimate("Precision", "Of the pairs that were merged, the share that are the same", audit.precision, !audit.merged_pairs && "No rows were merged."),
      estimate("Recall", "Of the pairs that are the same, the share that were merged", audit.recall, answered === questions && "No pair was the same."),
      el("ul.muted.small", audit.limits.map((line) => el("li", line)), el("li", "Your answers are also decisions, and the clusters will obey them.")),
      el("div.row", button("Draw a new sample from the present clusters", this.drawAgain, { once: true })));
  }

  #pair({ columns, rows }) {
    const used = usedColumns(columns, rows);
    const act = (label, value, key) => button(label, () => this.answer(value), { key, once: true, kind: value === null ? "quiet" : "" });
    return [
      el("div.scroll", el("table.grid.rows", rowsHead(columns, used), el("tbody", rows.map((line) => el("tr", el("td.tick"), rowCells(line, columns, used)))))),
      el("div.row.actions", act("The same", true, "Y"), act("Different", false, "N"), act("Cannot tell", null, "J")),
    ];
  }
}

function estimate(name, meaning, figures, never) {
  const [value, low, high] = figures ?? [];
  return el("div.estimate", el("div", el("b", name), el("p.muted.small", meaning)),
    figures
      ? [el("p", el("b", share(value)), el("span.muted", ` very likely between ${share(low)} and ${share(high)} (95% interval)`)),
        el("span.interval", el("span", { style: { left: share(low), right: share(1 - high) } }), el("i", { style: { left: share(value) } }))]
      : el("p.muted", never || "It needs a few more answers."));
}
