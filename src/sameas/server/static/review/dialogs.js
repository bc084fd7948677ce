// The dialogs of an open review.
import { download } from "../api.js";
import { counted, el } from "../dom.js";
import { choice, openDialog, problem, toast } from "../widgets.js";

const KEYS = [
  ["J  K", "Next and previous cluster"],
  ["↓  ↑", "Next and previous row"],
  ["←  →", "Scroll a wide table"],
  ["X", "Tick the row"],
  ["E", "Show the rest of a large cluster"],
  ["C", "Confirm: these rows are one thing, and the rows nearby are not it"],
  ["S", "Split off the ticked rows, or the current one"],
  ["M", "Merge with the ticked or current cluster nearby"],
  ["F", "Find any other row to merge with"],
  ["U  R", "Undo and redo"],
  ["/", "Search the rows"],
  ["Y  N", "In an audit: the same, or different"],
];

const MATCHES = [
  ["matched.csv", "The first table with its matches, as CSV", "Each row with its match, its confidence and whether it was reviewed"],
  ["matched.xlsx", "The first table with its matches, for Excel"],
];

const DOWNLOADS = [
  ["clustered.csv", "Every row, as CSV", "With its cluster, its confidence and whether it was reviewed"],
  ["clustered.xlsx", "Every row, for Excel"],
  ["clustered.parquet", "Every row, as Parquet"],
  ["merged.csv", "Merged records, as CSV", "One for each cluster, with its commonest values"],
  ["merged.xlsx", "Merged records, for Excel"],
  ["summary.html", "Summary", "One page to pass on"],
  ["decisions.json", "Your decisions", "To add to a later version of the table, or to give to the sameas command"],
  ["model.json", "The model", "The weights of this run, to give to the sameas command"],
];

const ROWS_OF_A_GROUP = 3;

export function helpDialog() {
  openDialog("Keys", el("dl.keys", KEYS.map(([keys, meaning]) => [el("dt", keys.split("  ").map((key) => el("kbd", key))), el("dd", meaning)])));
}

/** Shows each outcome as the clusters that it would leave. */
export function outcomesDialog(title, outcomes, act) {
  const line = ({ id, cells }) => el("span.clipped", el("b", id), ` ${cells.map((pieces) => pieces.join("")).filter(Boolean).slice(0, 3).join(" · ")}`);
  const box = ({ rows, size }) => {
    const shown = rows.slice(0, ROWS_OF_A_GROUP);
    return size > 0 && el("span.group", shown.map(line), size > shown.length && `and ${counted(size - shown.length, "more row")}`);
  };
  openDialog(title, el("p.muted.small", "Each box will be one cluster."),
    el("div.choices", outcomes.map((outcome) => choice(outcome.title, [outcome.groups.map(box), outcome.note], () => act(outcome)))));
}

/** Says how many decisions of a file fit, before any is added. */
export function importDialog({ of, fit, new: fresh, by_id_alone }, add) {
  const why = !fit ? "They are about rows that this table lacks." : fit < of ? "The others are about rows that this table lacks, or that have changed too much." : "";
  openDialog(`${fit.toLocaleString("en")} of ${counted(of, "decision")} fit this table`,
    el("p", why, fit > fresh && ` This review already has ${fresh ? (fit - fresh).toLocaleString("en") : "them all"}.`),
    fresh > 0 && by_id_alone && el("p.notice", "This file knows its rows by id alone. Add it only if each id still means the same row."),
    el("div.choices", fresh > 0 && choice(`Add ${counted(fresh, "decision")}`, "They overrule any that they contradict, and the table is clustered again.", add),
      choice("Add nothing", "Nothing changes.", () => {})));
}

export function downloadDialog(path, { options }) {
  const save = (name) => {
    toast("Preparing the file…");
    download(`${path}/downloads/${name}`).then(() => toast("Downloaded."), (error) => openDialog("No download", problem(error.message)));
  };
  openDialog("Download",
    el("div.choices", [...(options.rows_are === "match" ? MATCHES : []), ...DOWNLOADS].map(([name, title, about]) => choice(title, about, () => save(name)))),
    el("p.muted.small", "In CSV, a cell that a spreadsheet would run, such as =A1, gets an apostrophe. Excel and Parquet keep every value."));
}

/** Needs no open review, so it also serves when one cannot be opened. */
export const saveDecisions = (path) => download(`${path}/downloads/decisions.json`).catch((error) => openDialog("No download", problem(error.message)));

export function runDialog({ decisions, trained }, run, load) {
  const picker = el("input", { type: "file", accept: ".json", onchange: () => load(picker.files[0]) });
  const made = counted(decisions, "decision");
  openDialog("Run again", el("div.choices",
    choice("Obey my decisions", `Cluster again, keeping to ${made}${trained ? ", but without what was learnt from them" : ""}.`, () => run(false)),
    choice("Obey them and learn from them", "Apply what they teach to the rows that you have not seen.", () => run(true), !decisions),
    choice("Add decisions from a file…", "Downloaded from another review of these rows, or of an earlier version of the table.", () => picker.click())));
}
