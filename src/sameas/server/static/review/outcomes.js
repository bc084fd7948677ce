// What Confirm, Split and Merge would do with the rows that are ticked. An outcome has the `steps` that the server
// takes, and the `groups` of rows that result. Where a button has several outcomes, the user chooses.
import { counted } from "../dom.js";

const step = (action, { row }, lines) => ({ action, row, rows: lines.map((line) => line.row) });
const firstOf = ({ rows }) => rows[0];
/** Some of a group's rows, and how many it has. */
const group = (rows, size = rows.length) => ({ rows, size });
const joined = (groups) => group(groups.flatMap(({ rows }) => rows), groups.reduce((sum, { size }) => sum + size, 0));
const without = ({ rows, size }, lines) => group(rows.filter(({ row }) => !lines.some((line) => line.row === row)), size - lines.length);
const apart = (others) => others.length > 0 && `It is kept apart from ${counted(others.length, "nearby cluster")}.`;

/** The ticked rows become one cluster. With none of this cluster ticked, all of it takes part. */
function onlyTicked({ cluster, ticked }) {
  const parts = [cluster, ...cluster.nearby]
    .map((whole) => ({ whole, lines: [...ticked].filter(({ other }) => (other ?? cluster) === whole) }))
    .filter(({ whole, lines }) => lines.length || whole === cluster);
  const partial = parts.filter(({ whole, lines }) => lines.length && lines.length < whole.size);
  const [lead, ...others] = parts.map(({ whole, lines }) => lines[0] ?? firstOf(whole));
  const rests = partial.map(({ whole, lines }) => without(whole, lines));
  return {
    lead,
    steps: [...partial.map(({ lines }) => step("split", lines[0], lines)), ...(others.length ? [step("merge", lead, others)] : [])],
    groups: [joined(parts.map(({ whole, lines }) => (lines.length ? group(lines) : whole))), ...rests],
    untouched: cluster.nearby.filter((other) => !parts.some(({ whole }) => whole === other)),
    stayWith: partial[0]?.whole === cluster && rests[0].size > 1 ? rests[0].rows[0]?.row : undefined,
  };
}

export function confirming(view) {
  const { cluster } = view;
  const all = {
    title: "Confirm this cluster as it is",
    steps: [step("confirm", firstOf(cluster), cluster.nearby.map(firstOf))],
    groups: [cluster],
    note: apart(cluster.nearby),
    said: `Confirmed cluster ${cluster.cluster}${cluster.nearby.length ? ", apart from those nearby" : ""}.`,
  };
  const { lead, steps, groups, untouched, stayWith } = onlyTicked(view);
  if (!steps.length) return [all];
  return [{
    title: "Make one cluster of what is ticked",
    steps: [...steps, step("confirm", lead, untouched.map(firstOf))],
    groups,
    note: apart(untouched),
    said: `Confirmed ${counted(groups[0].size, "row")} as one cluster.`,
    stayWith,
  }, all];
}

export function splitting({ cluster, chosen }) {
  if (cluster.size === 1 || chosen.some(({ other }) => other)) return [];
  const rest = without(cluster, chosen);
  const stayWith = rest.size > 1 ? rest.rows[0]?.row : undefined;
  const said = `Split ${counted(chosen.length, "row")} off cluster ${cluster.cluster}`;
  const alone = {
    title: "Each stands alone",
    steps: chosen.slice(rest.size ? 0 : 1).map((line) => step("split", line, [line])),
    groups: [...chosen.map((line) => group([line])), rest],
    said: `${said}${chosen.length > 1 ? ", each alone" : ""}.`,
    stayWith,
  };
  if (chosen.length === 1 || !rest.size) return [alone];
  return [alone, { title: "They are one thing together", steps: [step("split", chosen[0], chosen)], groups: [group(chosen), rest], said: `${said}, together.`, stayWith }];
}

/** The clusters to merge in: those ticked or under the cursor, or else the only one nearby. */
export function toMerge({ cluster, chosen, ticked }) {
  const others = [...new Set(chosen.map(({ other }) => other).filter(Boolean))];
  return others.length || ticked.size || cluster.nearby.length > 1 ? others : cluster.nearby;
}

export function merging(view) {
  const [{ cluster }, others] = [view, toMerge(view)];
  if (!others.length) return [];
  const hasRivals = cluster.nearby.some((other) => !others.includes(other) && !other.parted && other.probability >= 0.1);
  const whole = {
    title: "Merge the whole clusters",
    steps: [step("merge", firstOf(cluster), others.map(firstOf))],
    groups: [joined([cluster, ...others])],
    said: `Merged clusters ${[cluster, ...others].map((one) => one.cluster).join(" and ")}.`,
    stayWith: hasRivals ? firstOf(cluster).row : undefined,
  };
  const some = onlyTicked(view);
  return some.groups.length > 1 ? [{ ...some, title: "Merge only what is ticked", said: `Merged ${counted(some.groups[0].size, "row")}.` }, whole] : [whole];
}
