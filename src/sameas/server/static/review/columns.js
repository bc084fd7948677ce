// The Columns panel: what a row was taken for and what each column holds and weighs, with the controls to change that.
import { el } from "../dom.js";
import { button, openDialog } from "../widgets.js";

const IGNORED = "ignored";
const STRICTNESS = [[-2, "Merge more"], [-1, "Merge a little more"], [0, "Balanced"], [1, "Merge a little less"], [2, "Merge less"]];

const inWords = (name) => name.replaceAll("_", " ");

function select(label, value, choices) {
  const node = el("select", { "aria-label": label }, choices.map(([own, title]) => el("option", { value: own }, title)));
  return Object.assign(node, { value });
}

/** `run` gets the options that were chosen. */
export function columnsDialog({ entity, entities, kinds, columns }, { options, trained }, run) {
  const given = new Map(options.kind.map((text) => [text.slice(0, text.lastIndexOf("=")), text.slice(text.lastIndexOf("=") + 1)]));
  const isAbout = (line) => (name) => line.columns.some((own) => own.toLowerCase() === name.toLowerCase());
  const widest = Math.max(1, ...columns.flatMap(({ same = 0, different = 0 }) => [same, -different]));
  const bar = (side, weight) => el(`span.${side}`, { style: { width: `${(50 * Math.max(0, weight)) / widest}%` } });
  const chart = ({ same, different }) => el("span.chart", { role: "img", "aria-label": `The same: ${same.toFixed(1)}. Different: ${different.toFixed(1)}.` },
    el("span.against", `−${Math.abs(different).toFixed(1)}`), el("span.scale", bar("against", -different), bar("for", same)), el("span.for", `+${Math.abs(same).toFixed(1)}`));

  const lines = columns.map((line) => {
    const chosen = options.ignore.some(isAbout(line)) ? IGNORED : (given.get([...given.keys()].find(isAbout(line))) ?? "");
    const automatic = chosen ? "automatic" : line.kind ? `${inWords(line.kind)} (automatic)` : "unused" in line ? "not used (automatic)" : "used";
    const name = line.columns.join(" + ");
    const control = select(`Kind of ${name}`, chosen, [["", automatic], [IGNORED, "ignore it"], ...kinds.map((kind) => [kind, inWords(kind)])]);
    const node = el("div.column", el("div", el("b.clipped", { title: name }, name), el("span.muted.small.clipped", line.example)), control,
      line.kind ? chart(line) : el("span.muted.small", chosen === IGNORED ? "You chose to ignore it" : line.unused?.replace(/^./, (first) => first.toUpperCase())));
    return { line, control, node };
  });
  const automatic = options.entity === "auto" ? `${entity} (automatic)` : "automatic";
  const what = select("Each row is", options.entity, [["auto", automatic], ...entities.map((name) => [name, name])]);
  const steps = STRICTNESS.some(([value]) => value === options.strictness) ? STRICTNESS : [...STRICTNESS, [options.strictness, `Strictness ${options.strictness}`]];
  const strictness = select("When in doubt", options.strictness, steps);
  const sources = new Set([...(options.others.length ? ["file"] : []), ...columns.flatMap((line) => line.columns), options.distinct_within ?? ""]);
  const source = select("Keep apart rows with the same", options.distinct_within ?? "", [...sources].map((name) => [name, name || "(no column)"]));

  const submit = () => {
    const set = lines.filter(({ control }) => control.value);
    dialog.close();
    run({
      entity: what.value,
      ignore: set.flatMap(({ line, control }) => (control.value === IGNORED ? line.columns : [])),
      kind: set.flatMap(({ line, control }) => (control.value === IGNORED ? [] : line.columns.map((name) => `${name}=${control.value}`))),
      strictness: Number(strictness.value),
      distinct_within: source.value || null,
    });
  };
  const labelled = (control) => el("label", el("span.small.muted", control.ariaLabel), control);
  const dialog = openDialog("Columns",
    el("div.options", entities.length ? labelled(what) : el("p", `Each row is ${entity}.`), labelled(strictness), options.rows_are !== "match" && labelled(source)),
    el("div",
      el("div.column.small.muted", el("span", "Column"), el("span", "Holds"), kinds.length > 0 && el("span.chart", el("span.grow", "If it differs"), "If it is the same")),
      lines.map(({ node }) => node)),
    el("div.row.footer", el("span.muted.small.grow", `Your decisions are kept and obeyed.${trained ? " What was learnt from them can then be applied again." : ""}`),
      button("Run with these", submit, { kind: "primary", once: true })));
  dialog.classList.add("wide");
}
