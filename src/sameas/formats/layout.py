"""Where the table is in a grid of cells, and what its columns are called."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.arrays import Column, string_array
from sameas.progress import notes

SAMPLE_ROWS = 200

_MOST_TITLE_ROWS = 30
_ROWS_AT_ONCE = 20_000
_VALUE = re.compile(r"(?!(19|20)\d\d$)[-+($€£]?\d[\d\s.,/:%)-]*|[^@\s]+@[^@\s]+\.\w+")
_UNIT = re.compile(r"[(\[].*[)\]]|\D{0,3}")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|summe:?|gesamt:?", re.IGNORECASE)


class Row(NamedTuple):
    number: int
    """Counted from 1, as the user's editor or spreadsheet does."""
    cells: list[str]

    def filled(self) -> set[int]:
        return {position for position, cell in enumerate(self.cells) if cell.strip()}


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


def choose_header(sample: Sequence[Row], header_row: int | None, name: str) -> Row:
    """The header that the user named, or else a guess. Rows left out above it are reported."""
    if header_row == 0:
        return Row(0, [])
    if header_row is None:
        header = guess_header(sample)
        if header is None:
            raise SameasError(f"{name}: there are no values in it. Check that it was saved or exported in full.")
    else:
        header = next((row for row in sample if row.number == header_row and row.filled()), None)
        if header is None:
            raise SameasError(f"{name}: row {header_row} holds no column names. Give another --header-row.")
        return header
    if titles := [row.cells[min(row.filled())] for row in sample if row.number < header.number and row.filled()]:
        notes.warning(
            f"{name}: the column names were taken from row {header.number}, and the rows above left out as titles "
            f"({some_of(titles)}). --header-row names another row."
        )
    elif not _looks_like_names(header):
        notes.warning(
            f"{name}: row {header.number} was taken for the column names, but looks like data "
            f"({some_of(header.cells, 4)}). If the columns have no names, give --header-row 0."
        )
    return header


def gather_columns(rows: Iterable[list[str]], width: int, name: str, file_size: int) -> list[Column]:
    """At least `width` columns, from rows of any length."""
    cells = limits.padding(name, file_size)
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    remaining, done = iter(rows), 0
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        width = max(width, *map(len, batch))
        limits.check_columns(width, name)
        cells.add(width * (done + len(batch)) - cells.made)
        columns = list(zip_longest(*batch, fillvalue=""))
        chunks += [[string_array([""] * done)] for _ in range(len(columns) - len(chunks))]
        for position, column in enumerate(chunks):
            column.append(string_array(columns[position] if position < len(columns) else [""] * len(batch)))
        done += len(batch)
    return [pa.chunked_array(column, pa.string()) for column in chunks]


def check_cells(table: pa.Table, name: str) -> None:
    for title, column in zip(table.column_names, table.columns, strict=True):
        is_text = column.type in (pa.string(), pa.large_string()) and column.null_count < len(column)
        if is_text and column.nbytes > limits.LARGEST_RECORD:
            lengths = pc.binary_length(column)
            if (longest := pc.max(lengths)).as_py() > limits.LARGEST_RECORD:
                place = f"{name}, record {pc.index(lengths, longest).as_py() + 1:,}"
                raise limits.too_large(place, f"its {title!r}", limits.LARGEST_RECORD, "Shorten or split it.")


def _has_text(column: Column) -> Column:
    return pc.cast(pc.binary_length(pc.utf8_trim_whitespace(column)), pa.bool_())


def _without_blank_rows(table: pa.Table, name: str) -> pa.Table:
    used = None
    for column in table.columns:
        used = _has_text(column) if used is None else pc.or_(used, _has_text(column))
        if pc.all(used).as_py() is not False:
            return table
    kept = table.filter(used)
    notes.info(f"{name}: left out {counted(len(table) - len(kept), 'row')} with no values.")
    return kept


def assemble(header: Row, columns: Sequence[Column], name: str, metadata: Sequence[dict | None] = ()) -> pa.Table:
    """The table, without the rows that have no values and the columns that have neither values nor a name."""
    given = [cell.strip() for cell in header.cells] + [""] * (len(columns) - len(header.cells))
    used = [at for at, column in enumerate(columns) if given[at] or pc.any(_has_text(column)).as_py()]
    if not used:
        raise SameasError(f"{name}: there are no values in it. Check that it was saved or exported in full.")
    names = unique_names([given[at] for at in used])
    if header.cells and (made := [new for at, new in zip(used, names, strict=True) if new != given[at]]):
        notes.warning(f"{name}: columns with no name or a repeated one are called {some_of(made, 6)}.")
    fields = [
        pa.field(new, pa.string(), metadata=metadata[at] if metadata else None)
        for at, new in zip(used, names, strict=True)
    ]
    table = _without_blank_rows(pa.Table.from_arrays([columns[at] for at in used], schema=pa.schema(fields)), name)
    check_cells(table, name)
    if len(table) > 1:
        _report_odd_rows(table, name)
    return table


def _report_odd_rows(table: pa.Table, name: str) -> None:
    first, second, last = ([column[row].as_py().strip() for column in table.columns] for row in (0, 1, -1))
    if second[0] and not first[0] and all(map(_UNIT.fullmatch, first)):
        notes.warning(f"{name}: the first row looks like units, but is read as data. Remove it if it is not data.")
    if any(map(_TOTAL.fullmatch, last[:2])):
        notes.warning(f"{name}: the last row looks like totals, but is read as data. Remove it if it is not data.")


def unique_names(header: Sequence[str]) -> list[str]:
    """Column names with the blank ones filled in (`column_3`) and the repeated ones numbered (`phone_2`)."""
    reserved = set(header)
    names: dict[str, None] = {}
    copies: dict[str, int] = {}
    for position, given in enumerate(header, 1):
        stem = name = given if given.strip() else f"column_{position}"
        while name in names or (name != given and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        names[name] = None
    return list(names)


def find_column(names: Sequence[str], wanted: str) -> str | None:
    """The column called `wanted`, or failing that one that differs only in case and surrounding spaces."""
    if wanted in names:
        return wanted
    return next((name for name in names if name.strip().casefold() == wanted.strip().casefold()), None)


def some_of(values: Sequence[object], limit: int = 3) -> str:
    """The first few values, for a message."""
    shown = ", ".join(repr(value)[:80] for value in values[:limit]) or "none"
    return f"{shown} and {len(values) - limit:,} more" if len(values) > limit else shown


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
