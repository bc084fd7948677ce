"""The input: one table or several as one list of rows, and the ids that name them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.errors import SameasError
from sameas.formats.arrays import Column, from_numpy, single_chunk, string_array, string_scalar, to_numpy
from sameas.formats.tables.cells import object_parts, of_one_type, text_column
from sameas.formats.tables.databases.columns import DECLARED
from sameas.formats.tables.databases.places import chosen_tables, located
from sameas.formats.tables.formulas import guarded, unguarded
from sameas.formats.tables.io import read_table
from sameas.formats.tables.layout import find_column, free_name
from sameas.text.messages import some_of

JOINER = " + "
"""In the name of several columns that are read as one."""

_AMBIGUOUS = -1
_MOST_INDEXED = 200_000


@dataclass(frozen=True)
class Rows:
    table: pa.Table
    """Every input column, with values untouched."""
    files: pa.Array
    """For each row, the name of the file or table that it came from."""
    ids: pa.Array
    """For each row, its id as text; its number in its file if that has no ids."""
    id_column: str | None
    wanted: tuple[str, ...] | None = None
    """The only names that will be looked up, if `knowing` has said so."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def file_names(self) -> list[str]:
        return pc.unique(self.files).to_pylist()

    @property
    def described(self) -> str:
        return ", ".join(filter(None, self.file_names)) or "the table"

    @property
    def file_column(self) -> str | None:
        """The output column that says where a row came from, if there are several places."""
        return self.free_name("file") if len(self.file_names) > 1 else None

    def free_name(self, name: str) -> str:
        return free_name(name, self.table.column_names)

    def column_name(self, wanted: str, purpose: str) -> str:
        names = [*dict.fromkeys([*self.table.column_names, *self.columns]), self.free_name("file")]
        found = find_column(names, wanted)
        if found is None:
            raise SameasError(f"{self.described}: there is no column {wanted!r} {purpose}, only {some_of(names, 20)}.")
        return found

    @cached_property
    def _parts(self) -> dict[str, dict[str, pa.Array]]:
        """For each column of objects, the text of each of their keys, named as "contact.email"."""
        return {name: parts for name in self.table.column_names if (parts := object_parts(name, self.table[name]))}

    @cached_property
    def columns(self) -> list[str]:
        """The columns, with those that hold objects taken apart."""
        return [part for name in self.table.column_names for part in self._parts.get(name, [name])]

    @cached_property
    def earlier_results(self) -> set[str]:
        """The columns that sameas added, if the input is its own output."""
        names = {name: re.sub("^(sameas_)+", "", name) for name in self.columns}
        is_output = {"cluster", "confidence"} <= set(names.values())
        added = ("cluster", "confidence", "alternative", "alternative_probability", "file", "id", "ids") * is_output
        return {name for name, plain in names.items() if plain in (*added, "reviewed")}

    def parts_of(self, column: str) -> list[str]:
        return [column, *self._parts.get(column, [])]

    def _joined_in(self, name: str) -> list[str]:
        return [name] if name in self.columns else name.split(JOINER)

    def read_by(self, fields: Iterable[Iterable[str]]) -> set[str]:
        """The columns behind the names of these fields."""
        return {column for names in fields for name in names for column in self._joined_in(name)}

    def text(self, *columns: str) -> pa.Array:
        """A column as text; of several, the first that is filled in each row. A column that is not here is empty."""
        texts = self._text(columns[0])
        for column in columns[1:]:
            texts = pc.if_else(pc.utf8_length(texts).cast(pa.bool_()), texts, self._text(column))
        return texts

    def _text(self, column: str) -> pa.Array:
        if column in self.table.column_names:
            return text_column(self.table[column])
        if column == self.free_name("file"):
            return self.files
        if len(joined := self._joined_in(column)) > 1:
            return pc.utf8_trim_whitespace(pc.binary_join_element_wise(*map(self._text, joined), string_scalar(" ")))
        found = (parts[column] for parts in self._parts.values() if column in parts)
        return next(found, text_column(pa.nulls(len(self), pa.string())))

    def added_columns(self, chosen: np.ndarray | None = None) -> dict[str, pa.Array]:
        """What the output needs so that each row, or each chosen one, can be named."""
        has_ids = self.id_column and (len(self.file_names) < 2 or is_filled(self.text(self.id_column)).all())
        made_ids = {} if has_ids else {self.free_name("id"): self.ids}
        added = ({self.file_column: self.files} if self.file_column else {}) | made_ids
        return added if chosen is None else {name: cells.take(from_numpy(chosen)) for name, cells in added.items()}

    def named(self, **columns: Any) -> dict[str, Any]:
        """Output columns, under names that overwrite no input column."""
        return {
            self.free_name(name): from_numpy(values) if isinstance(values, np.ndarray) else values
            for name, values in columns.items()
        }

    @property
    def qualified_ids(self) -> pa.Array:
        """Each id with its file's name."""
        return pc.binary_join_element_wise(self.files, unguarded(self.ids), string_scalar("\0"))

    @cached_property
    def ids_repeat_across_files(self) -> bool:
        return len(self.file_names) > 1 and len(pc.unique(self.ids)) < len(self)

    def name_of(self, row: int) -> str:
        row_id = self.ids[int(row)].as_py()
        return f"{self.files[int(row)].as_py()}:{row_id}" if self.ids_repeat_across_files else row_id

    def names_of(self, chosen: np.ndarray) -> pa.Array:
        """`name_of` for many rows; null for a negative one."""
        places = from_numpy(chosen, chosen >= 0)
        ids, files = self.ids.take(places), self.files.take(places)
        return pc.binary_join_element_wise(files, ids, string_scalar(":")) if self.ids_repeat_across_files else ids

    def knowing(self, names: Iterable[str]) -> "Rows":
        """The same rows, for looking up just these names. An index of millions of ids would take gigabytes."""
        return self if len(self) <= _MOST_INDEXED else replace(self, wanted=tuple(name.strip() for name in names))

    def has(self, name: str) -> bool:
        return name.strip() in self._row_by_name

    def find(self, name: str, place: str) -> int:
        """The row with this id, or this FILE:ID. `place` says where the name came from."""
        row = self._row_by_name.get(name.strip())
        if row is None:
            examples = some_of([self.name_of(row) for row in range(min(len(self), 3))])
            raise SameasError(f"{place}: no row of {self.described} has the id {name!r}. Ids look like {examples}.")
        if row == _AMBIGUOUS:
            fix = f"Write it as FILE:ID, such as {self.name_of(0)!r}" if self.ids_repeat_across_files else ""
            raise SameasError(f"{place}: several rows have the id {name!r}. {fix or 'Name unique ids with --id'}.")
        return row

    @cached_property
    def _row_by_name(self) -> dict[str, int]:
        """An id is also known with and without the apostrophe that guards it in a CSV file, unless that is taken."""
        found: dict[str, int] = {}
        for spelt in (guarded, unguarded):
            files, ids = spelt(self.files), spelt(self.ids)
            if not (files.equals(self.files) and ids.equals(self.ids)):
                found |= self._names(files, ids) | self._names(self.files, ids)
        return found | self._names(self.files, self.ids)

    def _names(self, files: Column, row_ids: Column) -> dict[str, int]:
        places = np.arange(len(self))
        if self.wanted is not None:
            bare = [name[len(file) + 1 :] for name in self.wanted if ":" in name for file in self.file_names]
            is_wanted = pc.is_in(row_ids, string_array([*self.wanted, *bare]))
            places, files, row_ids = places[to_numpy(is_wanted)], files.filter(is_wanted), row_ids.filter(is_wanted)
        ids = row_ids.to_pylist()
        qualified = map("{}:{}".format, files.to_pylist(), ids) if len(self.file_names) > 1 else ()
        found: dict[str, int] = {}
        for names in (ids, qualified):
            for row, name in zip(places.tolist(), names, strict=False):
                found[name] = _AMBIGUOUS if name in found else row
        return found

    def take(self, chosen: np.ndarray) -> "Rows":
        places = from_numpy(chosen)
        return Rows(self.table.take(places), self.files.take(places), self.ids.take(places), self.id_column)

    def __add__(self, later: "Rows") -> "Rows":
        ids, files = pa.concat_arrays([self.ids, later.ids]), pa.concat_arrays([self.files, later.files])
        return Rows(_stacked([self.table, later.table]), files, ids, self.id_column or later.id_column)


def named_tables(tables: Any) -> dict[str, Any]:
    """From a table or the path of one, a list of them, or a dict of them by name."""
    if not isinstance(tables, Mapping | list | tuple):
        tables = {located(tables) if isinstance(tables, str | PathLike) else "table": tables}
    elif not isinstance(tables, Mapping):
        tables = list(map(located, tables))
        are_paths = all(isinstance(one, str | PathLike) for one in tables) and len(set(map(str, tables))) == len(tables)
        tables = {one if are_paths else f"table {number}": one for number, one in enumerate(tables, 1)}
    return {str(name): table_of(given) for name, given in tables.items()}


def with_chosen(tables: Any, table: Any, query: Any) -> Any:
    """`tables`, with this table or query chosen in the databases among them."""
    if not (table or query):
        return tables
    if isinstance(tables, Mapping):
        return dict(zip(tables, chosen_tables(list(tables.values()), table, query), strict=True))
    return chosen_tables(tables if isinstance(tables, list | tuple) else [tables], table, query)


def table_of(given: Any) -> Any:
    return read_table(given) if isinstance(given, str | PathLike) else given


def gather_rows(tables: Mapping[str, pa.Table], id_column: str | None = None) -> Rows:
    """Stack named tables. A column that one lacks is empty in its rows."""
    if not tables:
        raise SameasError("There is nothing to cluster. Give at least one table.")
    table = _stacked(list(tables.values()))
    lengths = [len(part) for part in tables.values()]
    files = string_array(list(tables)).take(from_numpy(np.repeat(np.arange(len(tables)), lengths)))
    found = find_column(table.column_names, id_column or "id")
    if id_column and not found:
        names = some_of(table.column_names, 20)
        raise SameasError(f"{', '.join(tables)}: there is no column {id_column!r} to take ids from, only {names}.")
    ids = [
        _trimmed(text_column(part[own]))
        if (own := find_column(part.column_names, id_column or "id") or find_column(part.column_names, "id"))
        else from_numpy(np.arange(1, len(part) + 1)).cast(pa.string())
        for part in tables.values()
    ]
    return Rows(table, files, single_chunk(pa.chunked_array(ids)), found)


def _trimmed(texts: pa.Array) -> pa.Array:
    """The same array if there is nothing to trim, to save a copy."""
    trimmed = pc.utf8_trim_whitespace(texts)
    return texts if trimmed.equals(texts) else trimmed


def _stacked(tables: Sequence[pa.Table]) -> pa.Table:
    """Headers that differ only in case are one column."""
    if len(tables) == 1:
        return tables[0]
    parts: dict[str, dict[int, pa.ChunkedArray]] = {}
    for position, table in enumerate(tables):
        free = [name for name in parts if name not in table.column_names]
        for name in table.column_names:
            same = name if name in parts else find_column(free, name) or name
            free = [other for other in free if other != same]
            parts.setdefault(same, {})[position] = table[name]
    return formatted_like(tables, {name: _one_column(found, map(len, tables)) for name, found in parts.items()})


def formatted_like(tables: Sequence[pa.Table], columns: Mapping[str, Column]) -> pa.Table:
    """A table of these columns with their namesakes' metadata, by which a workbook's numbers go back as numbers."""
    tables = [table for table in tables if len(table)] or tables
    metadata = {field.name: field.metadata for table in tables for field in table.schema if field.metadata}
    for name in [name for name, own in metadata.items() if DECLARED in own]:
        # A database's type may be too narrow for the values of another table.
        if not all(name in table.column_names and table.field(name).metadata == metadata[name] for table in tables):
            metadata[name] = {DECLARED: b""}
    fields = [pa.field(name, column.type, metadata=metadata.get(name)) for name, column in columns.items()]
    return pa.Table.from_arrays(list(columns.values()), schema=pa.schema(fields))


def _one_column(parts: dict[int, pa.ChunkedArray], lengths: Iterable[int]) -> pa.ChunkedArray:
    alike = dict(zip(parts, of_one_type(list(parts.values())), strict=True))
    kind = next(iter(alike.values())).type
    chunks = [
        alike[place].chunks if place in alike else [pa.nulls(length, kind)] for place, length in enumerate(lengths)
    ]
    return pa.chunked_array(list(chain.from_iterable(chunks)), kind)


def places_of(wanted: pa.Array, among: pa.Array) -> np.ndarray:
    """Where each wanted value first is, or -1."""
    found = pc.index_in(wanted, among)
    places = np.full(len(wanted), -1)
    places[to_numpy(found.is_valid())] = to_numpy(found.drop_null())
    return places


def is_filled(texts: pa.Array) -> np.ndarray:
    return to_numpy(pc.utf8_length(pc.utf8_trim_whitespace(texts))) > 0
