"""From the cells of a user's table to checked rows of the KB's tables."""

import json
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.errors import SameasError
from sameas.formats.arrays import floats, from_numpy, string_array, string_scalar, to_numpy
from sameas.formats.storage.files import format_suffix
from sameas.formats.tables.cells import cell_text, is_json
from sameas.formats.tables.formulas import unguarded
from sameas.formats.tables.io import text_column
from sameas.kb.building.workspace import FEATURE, Step
from sameas.kb.sources import Options
from sameas.kb.sources.tables.catalogues import BRAND_COLUMNS, BRAND_SOURCE, CODE_COLUMNS, CODE_SOURCE, branded, is_code
from sameas.runtime.progress import notes
from sameas.text.numbers import parse_numbers

# In the order in which a table is tried against them.
REQUIRED = {
    "aliases": ("alias", "id"),
    "entities": ("id", "name"),
    "relations": ("source", "relation", "target"),
    "links": ("source", "target"),
}
_ENTITY_TEXTS = ("name", "type", "description", "text", "wikidata")
_ENTITY_COLUMNS = ("id", *_ENTITY_TEXTS, "aliases", "popularity")
# What a table that lacks one of these columns may call it.
_STAND_INS = {
    "id": ("sku", "product_id", "item_id", "code"),
    "name": ("title", "product_name", "product", "label"),
    "type": ("category",),
}
_OPTIONAL = {"aliases": ("count", "source"), "relations": (), "links": ("count",)}
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_LARGEST = 1e38
_SPREADSHEETS = (".csv", ".tsv", ".tab", ".xlsx", ".xls", ".ods")
_REMOVE, _KEEP = ("remove", "delete"), ("", "add", "change", "update")


def column_titles(table: pa.Table) -> dict[str, str]:
    """Each column's title, by what it is called here."""
    titles: dict[str, str] = {}
    for title in table.column_names:
        titles.setdefault(title.strip().lower(), title)
    if {"source", "target"} <= titles.keys():
        return titles
    spoken = {key.replace(" ", "_"): key for key in titles}
    for column, others in _STAND_INS.items():
        other = next((spoken[other] for other in others if other in spoken), None)
        if other and column not in titles:
            # A table of entities keeps its sku, which is a name too.
            titles[column] = titles[other] if other == "sku" and "alias" not in titles else titles.pop(other)
    return titles


class TableRows:
    def __init__(self, table: pa.Table, name: str, kind: str, rows_before: int, said: set[str]) -> None:
        """A part of a table. `said` has the topics of the notes on its earlier parts."""
        self.name, self.kind, self.rows, self._rows_before, self._said = name, kind, len(table), rows_before, said
        titles = column_titles(table)
        for title in table.column_names:
            if (first := titles.get(title.strip().lower(), title)) != title and self._is_new(f"twin {title}"):
                notes.warning(f"{name}: the column {title!r} is not used, since {first!r} has the same name.")
        self.columns = {key: table[title] for key, title in titles.items()}
        renamed = [f"{title!r} as {key}" for key, title in titles.items() if title.strip().lower() != key]
        if renamed and self._is_new("stand-ins"):
            notes.info(f"{name}: reading {', '.join(renamed)}.")

    def _is_new(self, topic: str) -> bool:
        is_new = topic not in self._said
        self._said.add(topic)
        return is_new

    def removals(self) -> np.ndarray:
        """Which rows of an update remove something."""
        actions = [cell.lower() for cell in self.cells("action").to_pylist()]
        for row, action in enumerate(actions):
            if action not in (*_REMOVE, *_KEEP):
                raise SameasError(
                    f"{self.place(row)}: the action {action!r} is not known. Write add or remove, or rename the column."
                )
        self.columns.pop("action", None)
        return np.array([action in _REMOVE for action in actions], bool)

    def write(self, step: Step, options: Options, removals: np.ndarray | None) -> None:
        rows, each = np.arange(self.rows), np.zeros(self.rows, int)
        if self.kind != "entities":
            self.note_unused_columns()
        if self.kind == "entities":
            found = {"entities": (rows, self._entities(needs_name=removals is None))}
            if not self.columns.keys().isdisjoint(("aliases", *BRAND_COLUMNS, *CODE_COLUMNS)):
                owners, aliases, labels = self._aliases()
                found["aliases"] = (
                    owners,
                    {"alias": aliases, "source": labels} | _taken({"id": self.cells("id")}, owners),
                )
            if options.types and "type" in self.columns:
                wanted = string_array([name.lower() for name in options.types])
                others = np.flatnonzero(~to_numpy(pc.is_in(pc.utf8_lower(self.cells("type")), wanted)))
                found["dropped"] = others, _taken({"id": self.cells("id")}, others)
        elif self.kind == "aliases":
            owners, aliases = self.names("alias")
            labels, default = self.cells("source"), string_scalar(Path(self.name).name.partition(".")[0] or "aliases")
            labels = pc.if_else(pc.equal(labels, string_scalar("")), default, labels)
            columns = {"id": self.cells("id"), "count": self.amounts("count"), "source": labels}
            found = {"aliases": (owners, {"alias": aliases} | _taken(columns, owners))}
        elif self.kind == "links":
            ends = {"source": self.cells("source"), "target": self.cells("target")}
            found = {"links": (rows, ends | {"count": self.amounts("count")})}
        else:
            ends = {"source": self.cells("source"), "target": self.cells("target")}
            found = {"relations": (rows, ends | {"relation": self.required("relation")})}
        for kind, (owners, columns) in found.items():
            columns["place"] = string_array([self.name]).take(from_numpy(each[owners]))
            columns["data_row"] = from_numpy(owners + self._rows_before + 1)
            table = pa.Table.from_arrays(list(columns.values()), list(columns))
            if removals is not None:
                step.write(f"removed_{kind}", table.filter(from_numpy(removals[owners])))
                table = table.filter(from_numpy(~removals[owners]))
            step.write(kind, table)

    def _aliases(self) -> tuple[np.ndarray, pa.Array, pa.Array]:
        """The rows, names and sources of those in a table of entities."""
        owners, names = np.zeros(0, int), string_array([])
        if "aliases" in self.columns:
            owners, names = self.names("aliases", "|")
        more = sorted(self._product_names())
        return (
            np.append(owners, [row for row, _, _ in more]).astype(int),
            pa.concat_arrays([names.cast(pa.string()), string_array([name for _, name, _ in more]).cast(pa.string())]),
            string_array(["aliases"] * len(names) + [source for _, _, source in more]),
        )

    def _product_names(self) -> Iterator[tuple[int, str, str]]:
        for column in self.columns.keys() & set(BRAND_COLUMNS):
            pairs = enumerate(zip(self.cells("name").to_pylist(), self.cells(column).to_pylist(), strict=True))
            names = (
                (row, branded(title, brand)) for row, (title, brand) in pairs if title and brand.lower() not in _MISSING
            )
            yield from ((row, name, BRAND_SOURCE) for row, name in names if name)
        for column in sorted(self.columns.keys() & set(CODE_COLUMNS)):
            cells = enumerate(self.cells(column).to_pylist())
            yield from (
                (row, cell, CODE_SOURCE) for row, cell in cells if cell.lower() not in _MISSING and is_code(cell)
            )

    def _entities(self, needs_name: bool) -> dict[str, pa.Array]:
        columns = {"id": self.required("id"), "popularity": self.amounts("popularity")}
        columns |= {name: self.cells(name) for name in _ENTITY_TEXTS if name in self.columns}
        if needs_name:
            self.required("name")
        used = (*_ENTITY_COLUMNS, *BRAND_COLUMNS, *CODE_COLUMNS)
        for name in sorted(set(self.columns) - set(used)):
            values, wrong = self.numbers(name)
            if wrong is not None:
                # Only a column that is finite in every table becomes a feature.
                values = np.full(self.rows, np.inf)
                if self._is_new(f"column {name}"):
                    notes.info(
                        f"The column {name!r} is not used: a KB has no such column, "
                        f"and {self.place(wrong)} is no number."
                    )
            columns[FEATURE + name] = from_numpy(values, ~np.isnan(values))
        return columns

    def note_unused_columns(self) -> None:
        """For any kind but entities, whose further columns may be features."""
        known = REQUIRED[self.kind] + _OPTIONAL[self.kind]
        if unused := [repr(name) for name in self.columns if name not in known and self._is_new(f"column {name}")]:
            notes.info(f"{self.name}: not used: {', '.join(unused)}. Columns of {self.kind} are {', '.join(known)}.")

    def cells(self, column: str) -> pa.Array:
        if column not in self.columns:
            return string_array([""]).take(from_numpy(np.zeros(self.rows, int)))
        cells = text_column(self.columns[column])
        if format_suffix(self.name) in _SPREADSHEETS:
            cells = unguarded(cells)
        # A trie cannot hold a zero byte.
        return pc.utf8_trim_whitespace(pc.replace_substring(cells, "\0", ""))

    def required(self, column: str) -> pa.Array:
        cells = self.cells(column)
        if len(empty := np.flatnonzero(to_numpy(pc.binary_length(cells)) == 0)):
            raise SameasError(f"{self.place(empty[0])}: the {column} is empty. Fill it in, or remove the row.")
        return cells

    def place(self, row: int) -> str:
        return f"{self.name}, data row {self._rows_before + row + 1}"

    def numbers(self, column: str) -> tuple[np.ndarray, int | None]:
        """NaN for empty cells, and the first row that is neither empty nor a number."""
        cells = self.columns.get(column)
        if cells is not None and (pa.types.is_integer(cells.type) or pa.types.is_float64(cells.type)):
            values = floats(cells.cast(pa.float64(), safe=False))
            wrong = np.abs(values) >= _LARGEST
        else:
            encoded = self.cells(column).dictionary_encode()
            distinct, which = encoded.dictionary.to_pylist(), to_numpy(encoded.indices)
            given = np.array([cell.lower() not in _MISSING for cell in distinct], bool)
            parsed = np.full(len(distinct), np.nan)
            parsed[given], doubt = parse_numbers(list(compress(distinct, given)))
            values, wrong = parsed[which], (given & ~(np.abs(parsed) < _LARGEST))[which]
            if doubt and not wrong.any() and self._is_new(f"doubt {column}"):
                notes.warning(f"{self.name}, column {column!r}: {doubt}. To be sure, write no thousands separators.")
        return values, int(wrong.argmax()) if wrong.any() else None

    def amounts(self, column: str) -> pa.Array:
        values, wrong = self.numbers(column)
        if wrong is None and not (values < 0).any():
            return from_numpy(values, ~np.isnan(values))
        row = int((values < 0).argmax()) if wrong is None else wrong
        raise SameasError(
            f"{self.place(row)}: the {column} {self.cells(column)[row].as_py()!r} is not a number of 0 or more. "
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
            values = self.cells(column).to_pylist()
        else:
            return np.arange(self.rows), self.cells(column)
        rows = [
            list(map(cell_text, value))
            if isinstance(value, list)
            else (cell_text(value).split(separator) if separator else [cell_text(value)])
            for value in values
        ]
        found = [(row, name) for row, names in enumerate(rows) for name in map(str.strip, names) if name]
        return np.array([row for row, _ in found], int), string_array([name for _, name in found])


def _taken(columns: dict[str, pa.Array], rows: np.ndarray) -> dict[str, pa.Array]:
    return {name: column.take(from_numpy(rows)) for name, column in columns.items()}
