"""Reading the cells of a user's table as text, numbers or lists of names, with errors that give the row."""

import json
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.errors import SameasError
from sameas.formats.arrays import floats, from_numpy, string_array, to_numpy
from sameas.formats.storage.files import format_suffix
from sameas.formats.tables.cells import cell_text, is_json
from sameas.formats.tables.formulas import unguarded
from sameas.formats.tables.io import text_column
from sameas.runtime.progress import notes
from sameas.text.figures.numbers import parse_numbers

MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}

# What a table that lacks one of these columns may call it.
_OTHER_TITLES = {
    "id": ("sku", "product_id", "item_id", "code"),
    "name": ("title", "product_name", "product", "label"),
    "type": ("category",),
}
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_LARGEST = 1e38
_SPREADSHEETS = (".csv", ".tsv", ".tab", ".xlsx", ".xls", ".ods")


def column_titles(table: pa.Table) -> dict[str, str]:
    """Each column's title in the table, keyed by the name that the KB uses for it."""
    titles: dict[str, str] = {}
    for title in table.column_names:
        titles.setdefault(title.strip().lower(), title)
    if {"source", "target"} <= titles.keys():
        return titles
    underscored = {key.replace(" ", "_"): key for key in titles}
    for column, others in _OTHER_TITLES.items():
        other = next((underscored[other] for other in others if other in underscored), None)
        if other and column not in titles:
            # A table of entities also keeps its sku column, since a sku is an alias too.
            titles[column] = titles[other] if other == "sku" and "alias" not in titles else titles.pop(other)
    return titles


class Cells:
    def __init__(self, table: pa.Table, name: str, rows_before: int, reported: set[str]) -> None:
        """A part of a table. `reported` has the topics of the notes already given on its earlier parts."""
        self.name, self.rows, self.rows_before, self._reported = name, len(table), rows_before, reported
        titles = column_titles(table)
        for title in table.column_names:
            if (first := titles.get(title.strip().lower(), title)) != title and self.is_unreported(
                f"duplicate {title}"
            ):
                notes.warning(f"{name}: the column {title!r} is not used, since {first!r} has the same name.")
        self.columns = {key: table[title] for key, title in titles.items()}
        renamed = [f"{title!r} as {key}" for key, title in titles.items() if title.strip().lower() != key]
        if renamed and self.is_unreported("renamed"):
            notes.info(f"{name}: reading {', '.join(renamed)}.")

    def is_unreported(self, topic: str) -> bool:
        """True only once for each topic, so that a table that is read in parts gives each note once."""
        is_new = topic not in self._reported
        self._reported.add(topic)
        return is_new

    def texts(self, column: str) -> pa.Array:
        if column not in self.columns:
            return string_array([""]).take(from_numpy(np.zeros(self.rows, int)))
        cells = text_column(self.columns[column])
        if format_suffix(self.name) in _SPREADSHEETS:
            cells = unguarded(cells)
        # A trie cannot hold a zero byte.
        return pc.utf8_trim_whitespace(pc.replace_substring(cells, "\0", ""))

    def required(self, column: str) -> pa.Array:
        cells = self.texts(column)
        if len(empty := np.flatnonzero(to_numpy(pc.binary_length(cells)) == 0)):
            raise SameasError(f"{self.place(empty[0])}: the {column} is empty. Fill it in, or remove the row.")
        return cells

    def place(self, row: int) -> str:
        return f"{self.name}, data row {self.rows_before + row + 1}"

    def numbers(self, column: str) -> tuple[np.ndarray, int | None]:
        """The values, with NaN for empty cells; and the first row, if any, that is neither empty nor a number."""
        cells = self.columns.get(column)
        if cells is not None and (pa.types.is_integer(cells.type) or pa.types.is_float64(cells.type)):
            values = floats(cells.cast(pa.float64(), safe=False))
            wrong = np.abs(values) >= _LARGEST
        else:
            encoded = self.texts(column).dictionary_encode()
            distinct, which = encoded.dictionary.to_pylist(), to_numpy(encoded.indices)
            given = np.array([cell.lower() not in MISSING for cell in distinct], bool)
            parsed = np.full(len(distinct), np.nan)
            parsed[given], ambiguity = parse_numbers(list(compress(distinct, given)))
            values, wrong = parsed[which], (given & ~(np.abs(parsed) < _LARGEST))[which]
            if ambiguity and not wrong.any() and self.is_unreported(f"ambiguous {column}"):
                notes.warning(
                    f"{self.name}, column {column!r}: {ambiguity}. To be sure, write no thousands separators."
                )
        return values, int(wrong.argmax()) if wrong.any() else None

    def amounts(self, column: str) -> pa.Array:
        values, wrong = self.numbers(column)
        if wrong is None and not (values < 0).any():
            return from_numpy(values, ~np.isnan(values))
        row = int((values < 0).argmax()) if wrong is None else wrong
        raise SameasError(
            f"{self.place(row)}: the {column} {self.texts(column)[row].as_py()!r} is not a number of 0 or more. "
            "Write it like 1200 or 0.5, or leave it empty."
        )

    def names(self, column: str, separator: str | None = None) -> tuple[np.ndarray, pa.Array]:
        """The names in the cells, with their rows: the items of a list, or a text split on any `separator`."""
        cells = self.columns[column]
        if isinstance(cells.type, _LISTS):
            values = [row or [] for row in cells.to_pylist()]
        elif is_json(cells):
            values = [json.loads(source or "null") for source in cells.to_pylist()]
        elif separator:
            values = self.texts(column).to_pylist()
        else:
            return np.arange(self.rows), self.texts(column)
        rows = [
            list(map(cell_text, value))
            if isinstance(value, list)
            else (cell_text(value).split(separator) if separator else [cell_text(value)])
            for value in values
        ]
        found = [(row, name) for row, names in enumerate(rows) for name in map(str.strip, names) if name]
        return np.array([row for row, _ in found], int), string_array([name for _, name in found])
