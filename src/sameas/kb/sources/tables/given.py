"""The tables that a KB is built from: finding them, telling their kinds, and reading them in parts."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.storage.files import display_name, format_suffix
from sameas.formats.tables.databases.places import DatabaseTable
from sameas.formats.tables.io import ReadOptions, as_arrow
from sameas.formats.tables.json_lines import read_json_lines
from sameas.kb.sources.options import Options
from sameas.kb.sources.tables.cells import Cells, column_titles
from sameas.kb.sources.tables.parts import frame_parts, table_parts
from sameas.kb.sources.tables.rows import REQUIRED, write_rows
from sameas.kb.workspace import Step, Workspace
from sameas.runtime.progress import task

_SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", ".pq", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods")


@dataclass(frozen=True)
class GivenTable:
    source: Any
    """A path, a table in memory, or a list of dicts."""
    name: str
    kind: str | None = None
    """Such as "aliases", if the file's name says so."""

    def parts(self, options: Options) -> Iterator[pa.Table]:
        if isinstance(self.source, str | os.PathLike):
            return table_parts(self.source, options.reading)
        if isinstance(self.source, list) and all(isinstance(row, dict) for row in self.source):
            lines = json.dumps(self.source, default=str).encode()
            return iter([read_json_lines(lines, self.name, ReadOptions())])
        return frame_parts(as_arrow(self.source))


def given_table(source: Any, number: int) -> GivenTable:
    if isinstance(source, dict) and isinstance(source.get("id", source.get("source")), str | int):
        source = [source]
    if not isinstance(source, str | os.PathLike):
        return GivenTable(source, f"table {number}")
    own_name = source.table or "" if isinstance(source, DatabaseTable) else Path(source).name.partition(".")[0]
    stem = own_name.lower()
    return GivenTable(source, display_name(source), stem if stem in REQUIRED else None)


def table_in_folder(path: Path) -> GivenTable | None:
    kind = next((kind for kind in REQUIRED if path.name.lower().startswith(kind)), None)
    return GivenTable(path, str(path), kind) if kind and format_suffix(path) in _SUFFIXES else None


def may_be_table(path: Path) -> bool:
    return format_suffix(path) in _SUFFIXES or path.name.lower().startswith(tuple(REQUIRED))


def extract_tables(tables: Sequence[GivenTable], workspace: Workspace, options: Options, has_entities: bool) -> None:
    """One step for each table. `has_entities` is whether another kind of source gives entities.

    An update's rows may lack a name, and those whose action is to remove go to `removed_entities` and so on.
    """
    undecided = []
    for number, given in enumerate(tables):
        if workspace.is_done(name := f"{number:05}"):
            has_entities |= workspace.facts(name)["kind"] == "entities"
            continue
        parts = given.parts(options)
        first = next(parts)
        kinds = _kinds(first, given, options.updating)
        write = partial(_write, given.name, chain([first], parts), options)
        # The columns id, name and alias fit two kinds. They are aliases only if something else gives entities.
        if kinds[:2] == ["aliases", "entities"] and "name" in column_titles(first):
            undecided.append((name, write))
        else:
            has_entities |= kinds[0] == "entities"
            workspace.run(name, partial(write, kinds[0]))
    for name, write in undecided:
        workspace.run(name, partial(write, "aliases" if has_entities else "entities"))


def _kinds(table: pa.Table, given: GivenTable, updating: bool) -> list[str]:
    """The kinds of table that these columns fit."""
    required = dict(REQUIRED)
    if updating and not {"source", "target"} <= column_titles(table).keys():
        required["entities"] = ("id",)
    wanted = [given.kind] if given.kind else list(required)
    if fitting := [kind for kind in wanted if set(required[kind]) <= column_titles(table).keys()]:
        return fitting
    needs = "; ".join(f"{kind} need {', '.join(required[kind])}" for kind in wanted)
    raise SameasError(
        f"{given.name}: its columns are {', '.join(table.column_names)}, but {needs}. Rename the columns."
    )


def _write(name: str, parts: Iterable[pa.Table], options: Options, kind: str, step: Step) -> None:
    rows_before, reported = 0, set[str]()
    step.facts["kind"] = kind
    with task(f"Reading {Path(name).name}"):
        for part in parts:
            write_rows(Cells(part, name, rows_before, reported), kind, step, options)
            rows_before += len(part)
