"""Clusters as a person reads them."""

import numpy as np
from rich import box
from rich.table import Table
from rich.text import Text

from sameas.cli.clustering.rows_view import Line, show_rows
from sameas.cli.terminal import printable, say, stdout, wants_readable_view
from sameas.clustering.domains.records.found import DOUBTFUL
from sameas.clustering.domains.records.result import Clustering
from sameas.clustering.results.explanation import Explanation
from sameas.clustering.results.found import Found
from sameas.clustering.results.summary import by_doubt
from sameas.clustering.state.ids import Update
from sameas.text.messages import counted

_ROWS_SHOWN = 60
_ROWS_OF_A_CLUSTER = 6
_CHANGES_SHOWN = 10


def say_columns(found: Found) -> None:
    for line in found.described().lines():
        say(printable(line))


def say_totals(clustering: Clustering) -> str | None:
    """Gives back a sentence about what is in doubt, if anything is."""
    sizes = np.unique(clustering.clusters, return_counts=True)[1]
    merged = sizes[sizes > 1]
    found = f"{counted(len(clustering.clusters), 'row')}, {counted(len(sizes), 'cluster')}: "
    if len(merged):
        say(f"{found}{merged.sum():,} rows merged into {len(merged):,}; the largest has {merged.max():,}.", "bold")
    else:
        is_sure = (clustering.confidence >= DOUBTFUL).all()
        say(found + ("this table has no duplicates." if is_sure else "no clear duplicates found."), "bold")

    order, lowest = by_doubt(clustering.clusters, clustering.confidence)
    doubtful = list(dict.fromkeys(clustering.clusters[order[lowest[order] < DOUBTFUL]].tolist()))
    first = ", ".join(map(str, doubtful[:3]))
    return f"{counted(len(doubtful), 'cluster')} in doubt, most of all {first}." if doubtful else None


def say_update(update: Update) -> None:
    say(
        f"Since the last run: {update.added:,} added, {update.changed:,} changed, {update.removed:,} removed; "
        f"{counted(update.resampled, 'row')} resampled."
    )
    for change in update.changes[:_CHANGES_SHOWN]:
        say(f"  {change.kind}: {' + '.join(map(str, change.before))} -> {', '.join(map(str, change.after))}")
    if len(update.changes) > _CHANGES_SHOWN:
        say(f"  and {len(update.changes) - _CHANGES_SHOWN:,} more, which --report FILE lists.")


def confidence_text(confidence: float) -> Text:
    return Text(f"{confidence:.2f}", "yellow" if confidence < DOUBTFUL else "")


def show_clusters(clustering: Clustering) -> None:
    """The merged and the doubtful clusters, the most doubtful first, as far as they fit."""
    order, lowest = by_doubt(clustering.clusters, clustering.confidence)
    clusters = clustering.clusters
    sizes = np.bincount(clusters, minlength=1)[clusters]
    order = order[(sizes[order] > 1) | (lowest[order] < DOUBTFUL)]
    if not len(order):
        return
    starts = np.flatnonzero(np.diff(clusters[order], prepend=-1))
    groups = [order[start : start + min(sizes[order[start]], _ROWS_OF_A_CLUSTER)] for start in starts[:_ROWS_SHOWN]]
    groups = groups[: int((np.cumsum([len(group) for group in groups]) <= _ROWS_SHOWN).sum())]

    def line(row: int, label: object) -> Line:
        name = printable(clustering.found.rows.name_of(row))
        return Line([Text(str(label)), confidence_text(clustering.confidence[row]), Text(name)], row)

    lines = []
    for first, *others in (group.tolist() for group in groups):
        lines.append([line(first, clusters[first]), *(line(row, "") for row in others)])
        if hidden := sizes[first] - len(lines[-1]):
            lines[-1].append(Line([Text()] * 3, f"and {hidden:,} more"))
    show_rows(clustering.found, ["cluster", "conf.", "id"], lines)
    shown = f"Shown: {len(groups):,} of {len(starts):,} merged or doubtful clusters, the most doubtful first."
    stdout.print(f"{shown} -o FILE writes every row.", style="dim")


def show_explanation(explanation: Explanation) -> None:
    if not wants_readable_view():
        print(explanation)
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in ("", explanation.first, explanation.second, "finding"):
        table.add_column(Text(printable(name)), overflow="fold")
    table.add_column("weight", justify="right", no_wrap=True)
    for item in explanation.evidence:
        cells = (Text(printable(text[:300])) for text in (item.about, item.first, item.second, item.finding))
        table.add_row(
            *cells, Text(f"{item.weight:+.2f}", "green" if item.weight > 0 else "red" if item.weight else "dim")
        )
    table.add_row("in all", "", "", "", f"{explanation.score:+.2f}", style="bold")
    if explanation.evidence:
        stdout.print(table)
    stdout.print(printable(explanation.verdict), style="bold")
