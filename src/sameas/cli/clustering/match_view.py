"""Matches as a person reads them."""

import numpy as np
from rich.text import Text

from sameas.cli.clustering.cluster_view import confidence_text
from sameas.cli.clustering.rows_view import Line, show_rows
from sameas.cli.terminal import printable, stdout
from sameas.clustering.domains.records.matching import NO_MATCH, Matches
from sameas.text.messages import counted

_ROWS_SHOWN = 25
_TIED_SHOWN = 3


def show_matches(matches: Matches) -> None:
    """Each row above its match, the most doubtful first."""
    ids, groups = matches.found.rows.ids, []
    for row in np.argsort(matches.confidence, kind="stable")[:_ROWS_SHOWN].tolist():
        match = int(matches.rows[row])
        own = Line([confidence_text(matches.confidence[row]), Text(printable(ids[row].as_py()))], row)
        if matches.is_tie[row]:
            tied = list(matches.alternatives.get(row, {}))[:_TIED_SHOWN]
            groups.append([own, *(Line([Text("tie"), Text(printable(ids[other].as_py()))], other) for other in tied)])
        elif match == NO_MATCH:
            groups.append([own, Line([Text(), Text()], "no match")])
        else:
            groups.append([own, Line([Text("="), Text(printable(ids[match].as_py()))], match)])
    if groups:
        show_rows(matches.found, ["conf.", "id"], groups)
        shown = f"Shown: {len(groups):,} of {counted(len(matches.rows), 'row')}, the most doubtful first."
        stdout.print(f"{shown} -o FILE writes every row.", style="dim")
