"""From a grid of cells to a table with named columns."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest

import pyarrow as pa
import pyarrow.compute as pc

from sameas.formats import limits
from sameas.formats.arrays import Column, string_array, string_scalar
from sameas.formats.tables.headers import no_values
from sameas.runtime.progress import notes
from sameas.text.messages import counted, some_of

_ROWS_AT_ONCE = 20_000
_UNIT = re.compile(r"[(\[].*[)\]]|\D{0,3}")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|summe:?|gesamt:?", re.IGNORECASE)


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


def _without_repeated_header(table: pa.Table, header: Sequence[str], name: str) -> pa.Table:
    """Files that were joined, and reports with pages, repeat their column names."""
    if sum(map(bool, header)) < 2:
        return table
    repeats = None
    for title, column in zip(header, table.columns, strict=True):
        same = pc.equal(pc.utf8_trim(column, "\ufeff "), string_scalar(title.strip(" ")))
        repeats = same if repeats is None else pc.and_(repeats, same)
        if not pc.any(repeats).as_py():
            return table
    notes.warning(f"{name}: left out {counted(pc.sum(repeats).as_py(), 'row')} with the column names over again.")
    return table.filter(pc.invert(repeats))


def assemble(
    header: Sequence[str], columns: Sequence[Column], name: str, metadata: Sequence[dict | None] = ()
) -> pa.Table:
    """The table, without the rows that have no values and the columns that have neither values nor a name."""
    given = [cell.strip() for cell in header] + [""] * (len(columns) - len(header))
    used = [at for at, column in enumerate(columns) if given[at] or pc.any(_has_text(column)).as_py()]
    if not used:
        raise no_values(name)
    names = unique_names([given[at] for at in used])
    if header and (made := [new for at, new in zip(used, names, strict=True) if new != given[at]]):
        notes.warning(f"{name}: columns with no name or a repeated one are called {some_of(made, 6)}.")
    fields = [
        pa.field(new, pa.string(), metadata=metadata[at] if metadata else None)
        for at, new in zip(used, names, strict=True)
    ]
    table = _without_blank_rows(pa.Table.from_arrays([columns[at] for at in used], schema=pa.schema(fields)), name)
    table = _without_repeated_header(table, [header[at] if at < len(header) else "" for at in used], name)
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


def free_name(name: str, taken: Sequence[str]) -> str:
    """A name for an output column that overwrites no input column."""
    while find_column(taken, name):
        name = f"sameas_{name}"
    return name
