"""Authors as a person reads them."""

from typing import TYPE_CHECKING

import numpy as np
from rich import box
from rich.table import Table
from rich.text import Text

from sameas.cli.terminal import printable, say, stdout
from sameas.formats.arrays import from_numpy, to_numpy
from sameas.text.messages import counted

if TYPE_CHECKING:
    from sameas.clustering.domains.authors.result import AuthorClustering

_PEOPLE_SHOWN = 40


def say_totals(clustering: "AuthorClustering") -> str | None:
    """Gives back a sentence about what is in doubt, if anything is."""
    sizes = np.unique(clustering.clusters, return_counts=True)[1]
    most = f"; the most prolific has {sizes.max():,}" if len(sizes) else ""
    say(f"{counted(len(clustering.clusters), 'mention')}, {counted(len(sizes), 'person', 'people')}{most}.", "bold")
    doubtful = int((clustering.confidence < clustering.found.doubtful_below).sum())
    return f"{counted(doubtful, 'mention')} in doubt." if doubtful else None


def show_clusters(clustering: "AuthorClustering") -> None:
    """The most prolific, with namesakes next to each other."""
    people = clustering.merged()
    if not len(people):
        return
    largest = np.argsort(-to_numpy(people["mentions"]), kind="stable")[:_PEOPLE_SHOWN]
    block = to_numpy(clustering.found.collection.mentions["block"])[
        np.unique(clustering.clusters, return_index=True)[1]
    ]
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
            Text(
                f"{person['confidence']:.2f}",
                "yellow" if person["confidence"] < clustering.found.doubtful_below else "",
            ),
            f"{person['mentions']:,}",
            "-".join(years),
            *(Text(printable(person.get(column, "")[:200]), no_wrap=True) for column in ("spellings", "venues")),
        )
    stdout.print(table)
    shown = f"Shown: {len(chosen):,} of {counted(len(people), 'person', 'people')}."
    stdout.print(f"{shown} -o FILE writes every mention, --merged FILE every person.", style="dim")
