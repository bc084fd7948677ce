// One cluster: its rows, the rows nearby, and the evidence about the row under the cursor.
import { get, latestOnly, OVERTAKEN } from "../api.js";
import { counted, el, fill, percent } from "../dom.js";
import { button, problem } from "../widgets.js";

// Log-odds at which a bar is full.
const STRONG = 6;
// More would push the rows nearby out of sight.
const ROWS_AT_FIRST = 4;
// Of the table's height. A taller first row would cover the others if it were pinned.
const PINNED_SHARE = 0.3;

/** The places of the columns that any of these rows fill. */
export const usedColumns = (columns, lines) => [...columns.keys()].filter((column) => lines.some(({ cells }) => cells[column].join("")));

export const rowsHead = (columns, used) =>
  el("thead", el("tr", el("th", el("span.unseen", "Ticked")), ["id", ...used.map((column) => columns[column])].map((name) => el("th", { scope: "col" }, name))));

export function rowCells({ id, file, cells }, columns, used, hasFiles) {
  const cell = (column) => {
    const pieces = cells[column].map((piece, place) => (place % 2 ? el("mark", piece) : piece)).filter(Boolean);
    return pieces.length ? el("td", { "data-column": columns[column] }, el("span", pieces)) : el("td.missing", "–");
  };
  const own = hasFiles && id.startsWith(`${file}:`) ? id.slice(file.length + 1) : id;
  return [el("th", { scope: "row" }, el("span.clipped", { title: id }, own), hasFiles && el("span.clipped.small", { title: file }, file)), used.map(cell)];
}

export class ClusterView {
  /** `onChange` is called when the cursor or the ticks do. */
  constructor(path, onChange) {
    Object.assign(this, { path, onChange, latest: latestOnly() });
    this.table = el("div.scroll");
    this.evidence = el("section.card.stack.evidence", { "aria-label": "Evidence" });
  }

  /** `hasFiles` says whether to name each row's file. */
  show(cluster, cursorRow, hasFiles, isWhole = false) {
    const isShort = isWhole || cluster.rows.length <= ROWS_AT_FIRST + 1;
    const ours = isShort ? cluster.rows : cluster.rows.filter(({ row }, place) => place < ROWS_AT_FIRST || row === cursorRow);
    this.hasFiles = hasFiles;
    this.cluster = cluster;
    this.lines = [...ours, ...cluster.nearby.flatMap((other) => other.rows.map((row) => ({ ...row, other })))];
    this.ticked = new Set();
    this.columns = usedColumns(cluster.columns, this.lines);
    this.nodes = new Map(this.lines.map((line) => [line.row, this.#line(line)]));
    const span = this.columns.length + 2;
    const heading = (...content) => el("tr.heading", el("th", { colspan: span, scope: "rowgroup" }, el("span", content)));
    const body = (rows) => rows.map(({ row }) => this.nodes.get(row));
    const more = ({ size, rows }) => size > rows.length && heading(el("span.muted", `and ${counted(size - rows.length, "more row")}`));
    const expand = () => heading(button(`Show ${counted(cluster.rows.length - ours.length, "surer row")}`, () => this.expand(), { kind: "quiet", key: "E" }));
    fill(this.table, el("table.grid.rows",
      rowsHead(cluster.columns, this.columns),
      el("tbody", body(ours), ours === cluster.rows ? more(cluster) : expand()),
      cluster.nearby.map((other) => el("tbody.nearby",
        heading(`Nearby: cluster ${other.cluster}, ${counted(other.size, "row")} `, other.parted
          ? el("span.badge.done", "You kept it apart")
          : el(`span.badge.${other.probability >= 0.1 ? "doubtful" : ""}`, `${percent(other.probability)} likely the same`)),
        body(other.rows), more(other)))));
    this.moveTo(this.lines.find(({ row }) => row === cursorRow) ?? this.#mostDoubtful());
  }

  expand() {
    const ticked = [...this.ticked].map(({ row }) => row);
    this.show(this.cluster, this.cursor.row, this.hasFiles, true);
    const { cursor } = this;
    for (const line of this.lines) if (ticked.includes(line.row)) this.tick(line);
    this.moveTo(cursor);
    this.revealCursor();
  }

  /** Scroll the table alone, so that the row that a key would act on is in it, and is not under the pinned one. */
  revealCursor() {
    const [first, node] = [this.lines[0], this.cursor].map(({ row }) => this.nodes.get(row));
    const isPinned = first.offsetHeight < PINNED_SHARE * this.table.clientHeight;
    const covered = this.table.querySelector("thead").offsetHeight + (isPinned ? first.offsetHeight : 0);
    first.classList.toggle("pinned", isPinned);
    this.table.style.setProperty("--covered", `${covered}px`);
    this.table.scrollTop = node === first ? 0 : Math.min(node.offsetTop - covered, node.offsetTop + node.offsetHeight - this.table.clientHeight);
  }

  /** The rows that are ticked, or else the one under the cursor. */
  get chosen() {
    return this.ticked.size ? [...this.ticked] : [this.cursor];
  }

  step(by) {
    this.moveTo(this.lines[this.lines.indexOf(this.cursor) + by] ?? this.cursor);
    this.nodes.get(this.cursor.row).scrollIntoView({ block: "nearest" });
  }

  tick(line = this.cursor) {
    if (!this.ticked.delete(line)) this.ticked.add(line);
    this.nodes.get(line.row).querySelector("input").checked = this.ticked.has(line);
    this.moveTo(line);
  }

  moveTo(line) {
    this.cursor = line;
    for (const [row, node] of this.nodes) node.ariaCurrent = row === line.row || null;
    if (this.table.contains(document.activeElement)) this.nodes.get(line.row).querySelector("input").focus();
    this.onChange();
    this.#explain(this.lines[0], line === this.lines[0] ? this.lines[1] : line);
  }

  #mostDoubtful() {
    const weakest = this.cluster.rows[1] ?? this.cluster.rows[0];
    const rival = this.lines.find(({ other }) => other && !other.parted);
    return rival && (this.cluster.size === 1 || rival.other.probability >= (1 - weakest.confidence) / 2 + 0.05) ? rival : weakest;
  }

  #line(line) {
    const box = el("input", { type: "checkbox", "aria-label": `Row ${line.id}`, onchange: () => this.tick(line) });
    const cells = rowCells(line, this.cluster.columns, this.columns, this.hasFiles);
    return el("tr", { onclick: () => this.moveTo(line) }, el("td.tick", el("label", box)), cells);
  }

  async #explain(first, second) {
    this.evidence.ariaBusy = true;
    try {
      const asked = second ? get(`${this.path}/evidence`, { first: first.row, second: second.row }) : Promise.resolve(null);
      const explanation = await this.latest(asked);
      fill(this.evidence, explanation ? evidence(explanation) : el("p.muted", "No other row is like this one."));
    } catch (error) {
      if (error === OVERTAKEN) return;
      fill(this.evidence, problem(error.message));
    }
    this.evidence.ariaBusy = false;
  }
}

function evidence({ first, second, joined, reason, score, evidence }) {
  const missing = evidence.filter(({ finding, weight }) => finding === "missing" && !weight);
  const line = (about, finding, exact) => {
    const weight = Math.round(10 * exact) / 10;
    const side = weight > 0 ? "for" : weight < 0 ? "against" : "muted";
    const width = `${50 * Math.min(1, Math.abs(weight) / STRONG)}%`;
    return el("div.weight",
      el("b", about), el("span.muted", finding),
      el("span.scale", el(`span.${side}`, { style: { width } })),
      el(`span.share.${side}`, `${weight > 0 ? "+" : weight < 0 ? "−" : ""}${Math.abs(weight).toFixed(1)}`));
  };
  return [
    el("div", el("h3", "Evidence"), el("p", "The last run ", joined ? "joined " : "did not join ", el("b", first), " and ", el("b", second), `: ${reason}.`)),
    el("div.weights",
      evidence.filter((item) => !missing.includes(item) && (item.first || item.second || Math.abs(item.weight) >= 0.05)).map((item) => line(item.about, item.finding, item.weight)),
      evidence.length > 0 && line("in all", `${percent(1 / (1 + Math.exp(-score)))} likely the same, by this alone`, score)),
    evidence.length > 0 && el("p.muted.small", "Green speaks for one thing, and red for two. ",
      missing.length > 0 && `Missing, and so no evidence: ${missing.map(({ about }) => about).join(", ")}.`),
  ];
}
