"""Which row of a grid of cells names the columns, if any does."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from sameas.errors import SameasError
from sameas.runtime.progress import notes
from sameas.text.cells import fold_cells
from sameas.text.languages import header_kinds, is_all_header_words, missing_values
from sameas.text.messages import some_of

SAMPLE_ROWS = 200

_MOST_TITLE_ROWS = 30
_MOST_COLUMNS = 50
_VALUE = re.compile(r"(?!(19|20)\d\d$)[-+($€£]?\d[\d\s.,/:%)-]*|[^@\s]+@[^@\s]+\.\w+")


class Row(NamedTuple):
    number: int
    """Counted from 1, as the user's editor or spreadsheet does."""
    cells: list[str]

    def filled(self) -> set[int]:
        return {position for position, cell in enumerate(self.cells) if cell.strip()}


def no_values(name: str) -> SameasError:
    return SameasError(f"{name}: there are no values in it. Check that it was saved or exported in full.")


def _looks_like_names(row: Row) -> bool:
    return not any(_VALUE.fullmatch(cell.strip()) for cell in row.cells)


def guess_header(sample: Sequence[Row]) -> Row | None:
    """The first row with a value, unless it and others are clearly titles above a row that names the columns."""
    rows = [(row, filled) for row in sample if (filled := row.filled())]
    data = [filled for _, filled in rows[len(rows) // 2 :]]
    widest_title = 0
    after_gap = False
    for position, (row, filled) in enumerate(rows[:_MOST_TITLE_ROWS]):
        # An index column often has no name.
        names_the_data = sum(cells <= filled | {0} for cells in data) >= len(data) / 2
        if position:
            after_gap |= row.number > rows[position - 1][0].number + 1
        stands_out = len(filled) >= 2 * widest_title or (after_gap and len(filled) > widest_title)
        if names_the_data and stands_out and (not position or _looks_like_names(row)):
            return row
        widest_title = max(widest_title, len(filled))
    return rows[0][0] if rows else None


def choose_header(rows: Sequence[Row], header_row: int | None, name: str) -> Row:
    """The header that the user named, or else a guess. The data are the rows with a higher number than it has."""
    sample = rows[: SAMPLE_ROWS + (header_row or 0)]
    if header_row == 0:
        return Row(0, [])
    if header_row is not None:
        header = next((row for row in sample if row.number == header_row and row.filled()), None)
        if header is None:
            raise SameasError(f"{name}: row {header_row} holds no column names. Give another --header-row.")
        return header
    if (header := guess_header(sample)) is None:
        raise no_values(name)
    below = [row for row in sample if row.number > header.number and row.filled()]
    if titles := [row.cells[min(row.filled())] for row in sample if row.number < header.number and row.filled()]:
        notes.warning(
            f"{name}: the column names were taken from row {header.number}, and the rows above left out as titles "
            f"({some_of(titles)}). --header-row names another row."
        )
    elif (votes := _Votes.of(header, below)).for_data > votes.for_names == 0:
        notes.warning(
            f"{name}: row {header.number} holds data ({some_of(header.cells, 4)}), so the columns were numbered. "
            f"If it does name them, give --header-row {header.number}."
        )
        return Row(0, [])
    elif _may_be_data(header, below, votes):
        notes.warning(
            f"{name}: row {header.number} was taken for the column names, but looks like data "
            f"({some_of(header.cells, 4)}). If the columns have no names, give --header-row 0."
        )
    if len(below) > 2 and _is_second_header(labels := below[0], below[1:], name):
        # Keep the fuller row, since a row that names groups of columns has gaps.
        kept, other = (labels, header) if len(labels.filled()) > len(header.filled()) else (header, labels)
        notes.warning(
            f"{name}: row {other.number} was left out as a second row of column names ({some_of(other.cells, 4)}). "
            f"If row {labels.number} is data, give --header-row {header.number}."
        )
        return Row(labels.number, kept.cells)
    return header


class _Votes(NamedTuple):
    """How many of a row's cells suggest that it is a header, and how many that it is data."""

    for_names: int
    for_data: int

    @classmethod
    def of(cls, row: Row, below: Sequence[Row]) -> "_Votes":
        if row.cells == [str(at) for at in range(len(row.cells))]:  # as pandas names columns
            return cls(len(row.cells), 0)
        for_names = for_data = 0
        for cell, column in _columns(row, below):
            holds_values = _holds_values(column)
            if holds_values and _VALUE.fullmatch(cell):
                for_data += _shape(cell) in map(_shape, column)
            elif fold_cells([cell])[0] in missing_values():
                continue
            elif holds_values or (_is_title(cell) and not any(map(_is_title, set(column[:20]) - {cell}))):
                for_names += 1
            else:
                for_data += cell in column and _shape(cell) in map(_shape, set(column) - {cell})
        return cls(for_names, for_data)


def _columns(row: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each of the row's values, with those below it."""
    rows = [other.cells for other in below if other.cells]
    return [
        (row.cells[at].strip(), [cell for cells in rows if at < len(cells) and (cell := cells[at].strip())])
        for at in sorted(row.filled())[:_MOST_COLUMNS]
    ]


def _holds_values(column: list[str]) -> bool:
    """Numbers, dates or email addresses."""
    return 2 * sum(bool(_VALUE.fullmatch(cell)) for cell in column) > len(column)


def _is_title(cell: str) -> bool:
    return bool(header_kinds(cell)) or is_all_header_words(cell)


def _shape(cell: str) -> str:
    """A cell's pattern of character classes, such as "Aa Aa" for "Ann Lee", and "0-0-0" for a date."""
    marks = (
        "A" if sign.isupper() else "a" if sign.isalpha() else "0" if sign.isdigit() else sign for sign in cell[:60]
    )
    return "@" if "@" in cell else "".join(mark for mark, _ in groupby(marks))


def _may_be_data(row: Row, below: Sequence[Row], votes: _Votes) -> bool:
    """Whether no cell is a usual name of a column, and half of them are shaped like those below."""
    if not _looks_like_names(row):
        return votes.for_data >= votes.for_names
    columns = _columns(row, below)
    if any(is_all_header_words(cell) for cell, _ in columns):
        return False
    return 2 * sum(_shape(cell) in map(_shape, column) for cell, column in columns) >= len(columns)


def _is_second_header(row: Row, below: Sequence[Row], name: str) -> bool:
    """Surveys and statistics packages put a row of labels under the names. One that may be data is only reported."""
    columns, votes = _columns(row, below), _Votes.of(row, below)
    if votes.for_data or votes.for_names < 2 or not all(_is_title(cell) for cell, _ in columns):
        return False
    if all(is_all_header_words(cell) for cell, _ in columns):
        return True
    if any(_holds_values(column) for _, column in columns):
        notes.warning(f"{name}: row {row.number} looks like labels, but is read as data. Remove it if it is not data.")
    return False
