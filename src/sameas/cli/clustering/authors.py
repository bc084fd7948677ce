"""`sameas cluster --as authors`."""

from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from rich import box
from rich.table import Table
from rich.text import Text

from sameas.cli.clustering.cluster_view import say_update, show_explanation
from sameas.cli.clustering.outputs import Outputs
from sameas.cli.terminal import printable, say, stdout, wants_readable_view
from sameas.clustering.domains.authors.result import DOUBTFUL, AuthorClustering
from sameas.formats.arrays import from_numpy, to_numpy
from sameas.formats.storage.files import is_stream
from sameas.text.messages import counted, some_of

_PEOPLE_SHOWN = 40


def checkpoint_beside(output: Path | None) -> Path | None:
    is_file = output and str(output) != "-" and not is_stream(output)
    return output.with_name(f"{output.name}.checkpoint") if output and is_file else None


def cluster_authors(
    running: AbstractContextManager[AuthorClustering], outputs: Outputs, explain: tuple[str, str] | None, quiet: bool
) -> None:
    with running as clustering:
        explanation = clustering.explain(*explain) if explain else None
        shown = outputs.rows is None and not explain and wants_readable_view()
        outputs.write(clustering, lambda: _report(clustering), rows_to_stdout=not (explain or shown))
        if explanation:
            show_explanation(explanation)
        elif shown:
            _show_people(clustering)
    if not quiet:
        _say_summary(clustering, outputs)


def _report(clustering: AuthorClustering) -> dict[str, Any]:
    sampler = asdict(clustering.report)
    del sampler["trace"]  # those of different rounds do not add up
    return {
        "mentions": len(clustering.clusters),
        "people": len(np.unique(clustering.clusters)),
        "columns": clustering._collection.columns.used,
        "update": clustering.update and asdict(clustering.update),
        "sampler": sampler,
    }


def _say_summary(clustering: AuthorClustering, outputs: Outputs) -> None:
    rows, used = clustering._collection.rows, clustering._collection.columns.used
    evidence = [column if column.casefold() == role else f"{column} (as {role})" for role, column in used.items()]
    unused = [column for column in rows.table.column_names if column not in (*used.values(), rows.id_column)]
    say(printable(f"Compared {', '.join(evidence)}." + (f" Did not use {some_of(unused, 10)}." if unused else "")))
    sizes = np.unique(clustering.clusters, return_counts=True)[1]
    most = f"; the most prolific has {sizes.max():,}" if len(sizes) else ""
    say(f"{counted(len(clustering.clusters), 'mention')}, {counted(len(sizes), 'person', 'people')}{most}.", "bold")
    if doubtful := int((clustering.confidence < DOUBTFUL).sum()):
        advice = "" if outputs.doubtful else " --doubtful FILE lists them; --explain ID ID gives reasons."
        say(f"{counted(doubtful, 'mention')} in doubt.{advice}")
    if clustering.update:
        say_update(clustering.update)
    if outputs.paths:
        say(f"Wrote {', '.join(map(str, outputs.paths))}.")


def _show_people(clustering: AuthorClustering) -> None:
    """The most prolific, with namesakes next to each other."""
    people = clustering.merged()
    if not len(people):
        return
    largest = np.argsort(-to_numpy(people["mentions"]), kind="stable")[:_PEOPLE_SHOWN]
    block = to_numpy(clustering._collection.mentions["block"])[np.unique(clustering.clusters, return_index=True)[1]]
    _, first, namesakes = np.unique(block[largest], return_index=True, return_inverse=True)
    chosen = people.take(from_numpy(largest[np.argsort(first[namesakes], kind="stable")])).to_pylist()

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for header in ("cluster", "conf.", "mentions"):
        table.add_column(header, no_wrap=True, justify="right")
    table.add_column("years", no_wrap=True)
    for header in ("written as", "venues"):
        table.add_column(header, overflow="ellipsis")
    for person in chosen:
        years = dict.fromkeys(str(person[end]) for end in ("first_year", "last_year") if person.get(end))
        table.add_row(
            str(person["cluster"]),
            Text(f"{person['confidence']:.2f}", "yellow" if person["confidence"] < DOUBTFUL else ""),
            f"{person['mentions']:,}",
            "-".join(years),
            *(Text(printable(person.get(column, "")[:200]), no_wrap=True) for column in ("spellings", "venues")),
        )
    stdout.print(table)
    shown = f"Shown: {len(chosen):,} of {counted(len(people), 'person', 'people')}."
    stdout.print(f"{shown} -o FILE writes every mention, --merged FILE every person.", style="dim")
