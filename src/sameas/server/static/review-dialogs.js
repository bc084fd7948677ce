// The dialogs of an open review.
import { download } from "./api.js";
import { counted, el } from "./dom.js";
import { choice, openDialog, problem, toast } from "./widgets.js";

const KEYS = [
  ["J  K", "Next and previous cluster"],
  ["↓  ↑", "Next and previous row"],
  ["←  →", "Scroll a wide table"],
  ["X", "Tick the row"],
  ["E", "Show the rest of a large cluster"],
  ["C", "Confirm: these rows are one thing, and the rows nearby are not it"],
  ["S", "Split the ticked rows, or the current one, off as one cluster"],
  ["M", "Merge with the ticked or current cluster nearby"],
  ["F", "Find any other row to merge with"],
  ["U", "Undo"],
  ["/", "Search the rows"],
];

const DOWNLOADS = [
  ["clustered.csv", "Every row, as CSV", "With its cluster, its confidence and whether it was reviewed"],
  ["clustered.xlsx", "Every row, for Excel"],
  ["clustered.parquet", "Every row, as Parquet"],
  ["merged.csv", "Merged records, as CSV", "One for each cluster, with its commonest values"],
  ["merged.xlsx", "Merged records, for Excel"],
  ["summary.html", "Summary", "One page to pass on"],
  ["decisions.json", "Your decisions", "For sameas cluster --decisions, and sameas train cluster --labels"],
  ["model.json", "The model", "For sameas cluster --model"],
];

export function helpDialog({ entity, compared, ignored }) {
  openDialog("Keys",
    el("dl.keys", KEYS.map(([keys, meaning]) => [el("dt", keys.split("  ").map((key) => el("kbd", key))), el("dd", meaning)])),
    el("h3", "Columns"),
    entity && el("p", `Each row is ${entity}.`),
    el("p", `Compared: ${compared.join(", ") || "none"}.`),
    ignored.length > 0 && el("p", `Ignored: ${ignored.join(", ")}.`));
}

export function downloadDialog(path) {
  const save = (name) => {
    toast("Preparing the file…");
    download(`${path}/downloads/${name}`).then(() => toast("Downloaded."), (error) => openDialog("No download", problem(error.message)));
  };
  openDialog("Download",
    el("div.choices", DOWNLOADS.map(([name, title, about]) => choice(title, about, () => save(name)))),
    el("p.muted.small", "In CSV, a cell that a spreadsheet would run, such as =A1, gets an apostrophe. Excel and Parquet keep every value."));
}

/** Needs no open review, so it also serves when one cannot be opened. */
export const saveDecisions = (path) => download(`${path}/downloads/decisions.json`).catch((error) => openDialog("No download", problem(error.message)));

export function runDialog({ decisions, trained }, run, load) {
  const picker = el("input", { type: "file", accept: ".json", onchange: () => load(picker.files[0]) });
  const made = counted(decisions, "decision");
  openDialog("Run again", el("div.choices",
    choice("Obey my decisions", `Cluster again with ${made} as constraints${trained ? ", and without the retrained model" : ""}.`, () => run(false)),
    choice("Obey them and retrain", "Also learn from them, so that they reach rows that you have not seen.", () => run(true), !decisions),
    choice("Add decisions from a file…", "Downloaded from another review of these rows, or of an earlier version of the table.", () => picker.click())));
}
