"""Groups of rows, one under another, in as many columns as the terminal has room for."""

from typing import NamedTuple

import numpy as np
from rich import box
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from sameas.cli.terminal import printable, stdout
from sameas.clustering.columns.kinds.kind import Trait
from sameas.clustering.domains.records.found import FoundRecords
from sameas.text.messages import some_of

_WIDEST_LABEL = 18
_NARROWEST, _WIDEST = 12, 30
_GAP = 2
_NAMES_FIRST = 2
_HIDDEN_NAMED = 8


class Line(NamedTuple):
    labels: list[Text]
    row: int | str
    """The row whose values follow the labels, or a remark in their place."""


def show_rows(found: FoundRecords, headers: list[str], groups: list[list[Line]]) -> None:
    lines = [(line, "cyan" if number % 2 else "") for number, group in enumerate(groups) for line in group]
    rows = found.rows.take(np.array([line.row for line, _ in lines if not isinstance(line.row, str)], np.int64))
    cells = [[printable(text.strip()[:200]) for text in rows.text(*names).to_pylist()] for names in found.columns]
    names = [printable(names[0]) for names in found.columns]

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    room = stdout.width
    for place, header in enumerate(headers):
        width = min(max(len(header), *(line.labels[place].cell_len for line, _ in lines)), _WIDEST_LABEL)
        table.add_column(header, width=width, no_wrap=True, justify="left" if header == "id" else "right")
        room -= width + _GAP
    needed = [max(map(cell_len, [name, *column])) for name, column in zip(names, cells, strict=True)]
    widths = _widths(_by_interest(found), needed, room)
    for field in sorted(widths):
        table.add_column(Text(names[field]), width=widths[field], no_wrap=True)
    values = iter(range(len(rows)))
    for line, style in lines:
        if isinstance(line.row, str):
            table.add_row(*line.labels, line.row, style="dim")
        else:
            place = next(values)
            table.add_row(*line.labels, *(Text(cells[field][place]) for field in sorted(widths)), style=style)
    stdout.print(table)
    if hidden := [name for field, name in enumerate(names) if field not in widths]:
        stdout.print(Text(f"Also compared, but with no room here: {some_of(hidden, _HIDDEN_NAMED)}."), style="dim")


def _by_interest(found: FoundRecords) -> list[int]:
    """The most varied names or titles, by which a reader knows a row; then the fields whose agreement weighs most."""
    fields = found.fitted.model.fields
    by_variety = np.argsort(-found.fitted.model.typical_rarity[: len(fields)], kind="stable").tolist()
    names = [place for place in by_variety if Trait.NAMING in fields[place].kind.traits][:_NAMES_FIRST]
    by_weight = np.argsort(-found.fitted.model.weights[: len(fields)].max(axis=1, initial=0), kind="stable")
    return list(dict.fromkeys([*names, *by_weight.tolist()]))


def _widths(by_interest: list[int], needed: list[int], room: int) -> dict[int, int]:
    """The width of each field that is shown. A few whole values say more than the beginnings of many."""
    widths: dict[int, int] = {}
    for field in by_interest:
        if room >= min(needed[field], _NARROWEST) or not widths:
            widths[field] = max(min(needed[field], _WIDEST, room), 1)
            room -= widths[field] + _GAP
    for field in widths:
        extra = max(min(needed[field] - widths[field], room + _GAP), 0)
        widths[field] += extra
        room -= extra
    return widths
