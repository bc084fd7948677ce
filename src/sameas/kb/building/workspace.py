"""Where a build keeps its rows: Parquet files, written in steps that survive a kill."""

import json
import os
import secrets
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from sameas.errors import SameasError
from sameas.runtime.processes import process_map
from sameas.text.words import storable

Job = TypeVar("Job")
Result = TypeVar("Result")

_TEXT, _NUMBER = pa.string(), pa.float64()
SCHEMAS = {
    "entities": pa.schema(
        dict.fromkeys(("id", "name", "type", "description", "text", "wikidata"), _TEXT) | {"popularity": _NUMBER}
    ),
    "aliases": pa.schema({"alias": _TEXT, "id": _TEXT, "count": _NUMBER, "source": _TEXT}),
    "links": pa.schema({"source": _TEXT, "target": _TEXT, "count": _NUMBER}),
    "relations": pa.schema({"source": _TEXT, "relation": _TEXT, "target": _TEXT}),
    "mentions": pa.schema({"source": _TEXT, "target": _TEXT, "count": _NUMBER}),
    "occurrences": pa.schema({"alias": _TEXT, "occurrences": _NUMBER, "linked": _NUMBER}),
    "words": pa.schema({"id": _TEXT, "word": pa.int32(), "count": _NUMBER}),
    "dropped": pa.schema({"id": _TEXT}),
}
"""The KB's tables. Counts of repeated rows add up, and rows that name no entity are left out.

- entities: rows of one id merge, and each column takes the first value given. One that never gets a name is left out.
  Further numeric columns are features.
- aliases: an entity's name is one already. `source` is a label, by default the kind of source.
- mentions: of `target` on the page of `source`. The text of an entity that has none is searched for them.
- occurrences: how often an alias occurs in running text, as a link or not, and how often it is one.
- words: codes from `text.words.content_codes`, counted as if they were in the entity's text.
- dropped: entities to leave out, whichever source gave them.
"""

FEATURE = "number "
"""What a further column's name may start with, so that it cannot clash with another's."""
ALIAS_SOURCE = r"coalesce(nullif(source, ''), nullif(regexp_extract(origin, '.*steps.\d+\.(\w+)', 1), ''), 'aliases')"
"""An alias's label, in SQL."""

_SQL_TYPES = {_TEXT: "VARCHAR", _NUMBER: "DOUBLE", pa.int32(): "INTEGER"}
# DuckDB takes a path for a pattern.
_AS_PATTERN = str.maketrans({"[": "[[]", "*": "[*]", "?": "[?]"})
_REPORT = "report.json"
_ROW_BYTES, _PART_BYTES, _GROUP_BYTES = 200, 16 << 20, 4 << 20
_EXAMPLES = 5
# What a Python process with NumPy and PyArrow takes before it holds anything.
_OWN_BYTES = 200 << 20
# With its jobs and compiled code. The parent takes as much.
_WORKER_BYTES = 450 << 20


class Step:
    """Rows that join the workspace all together, or not at all."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts: dict[str, Any] = {}
        """Anything that JSON can hold, to be read back with `Workspace.facts`."""
        self._rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._bytes = self._parts = self._skipped = 0
        self._examples: list[str] = []

    def add(self, table: str, **row: Any) -> None:
        """One row. Columns may be left out."""
        self._rows[table].append(row)
        self._bytes += _ROW_BYTES + len(row.get("text") or "")
        if self._bytes > _PART_BYTES:
            self._flush()

    def write(self, table: str, rows: pa.Table | pa.RecordBatch | Iterable[pa.RecordBatch]) -> None:
        """Many rows, as one file. A table that is not in `SCHEMAS` is the source's own, with any columns."""
        writer = None
        try:
            for batch in [rows] if isinstance(rows, pa.Table | pa.RecordBatch) else rows:
                writer = writer or pq.ParquetWriter(self._next_part(table), batch.schema)
                # Small row groups, since a reader holds a whole one.
                writer.write(batch, row_group_size=max(1, len(batch) * _GROUP_BYTES // max(batch.nbytes, _GROUP_BYTES)))
        finally:
            if writer:
                writer.close()

    def declare(self, table: str, *columns: str) -> None:
        """A table of the source's own, with columns of text, that is to exist even if it gets no rows."""
        self.write(table, pa.schema(dict.fromkeys(columns, _TEXT)).empty_table())

    def copy(self, table: str, database: duckdb.DuckDBPyConnection, query: str) -> None:
        """The rows of a query."""
        part = literal(self._next_part(table))
        database.execute(f"COPY ({query}) TO {part} (FORMAT parquet, ROW_GROUP_SIZE_BYTES {4 * _GROUP_BYTES})")

    def skip(self, place: str, cause: str) -> None:
        """Count a bad page or record. The build reports the number, and the first few."""
        self._skipped += 1
        if len(self._examples) < _EXAMPLES:
            self._examples.append(f"{place}: {cause}")

    def _next_part(self, table: str) -> Path:
        self._parts += 1
        return self.folder / f"{table}.{self._parts:06}.parquet"

    def _flush(self) -> None:
        for table, rows in self._rows.items():
            types = {column.name: column.type for column in SCHEMAS.get(table, ())}
            names = dict.fromkeys(name for row in rows for name in row)
            self.write(table, pa.table({n: _column([row.get(n) for row in rows], types.get(n)) for n in names}))
        self._rows.clear()
        self._bytes = 0

    def _finish(self) -> None:
        self._flush()
        report = {"facts": self.facts, "skipped": self._skipped, "examples": self._examples}
        (self.folder / _REPORT).write_text(json.dumps(report), encoding="utf-8")
        for path in self.folder.iterdir():
            if path.is_file():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())


def _column(values: list[Any], kind: pa.DataType | None) -> pa.Array:
    try:
        return pa.array(values, kind)
    except UnicodeEncodeError:
        return pa.array([value and storable(value) for value in values], kind)


def literal(text: str | Path) -> str:
    """As a string in SQL."""
    return "'" + str(text).replace("'", "''") + "'"


@dataclass(frozen=True)
class Workspace:
    """It holds only paths and numbers, so worker processes can be given it and take steps of their own."""

    folder: Path
    memory: int = 4 << 30
    """Bytes, for all the build's processes together."""
    threads: int = 1
    kind: str = "source"
    rank: int = 0
    """Of the source that is being read. Its steps' names are its own, and a lower rank's values come first."""

    def for_source(self, kind: str, rank: int) -> "Workspace":
        return replace(self, kind=kind, rank=rank)

    @property
    def workers(self) -> int:
        """How many processes the cores and the memory allow."""
        return max(1, min(self.threads, self.memory // _WORKER_BYTES - 1))

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """`map` on all cores. `work` is a module's function, or a `partial` of one."""
        return process_map(work, jobs, self.workers)

    def step_folder(self, name: str) -> Path:
        """Where a finished step's files are."""
        return self.folder / "steps" / f"{self.rank:02}.{self.kind}.{quote(name, safe='')}"

    def is_done(self, name: str) -> bool:
        """Whether this build finished the step, perhaps before it was killed."""
        return self.step_folder(name).exists()

    @contextmanager
    def step(self, name: str) -> Iterator[Step]:
        """Use as `if not workspace.is_done(name): with workspace.step(name) as step: ...`."""
        step = Step(self.scratch())
        try:
            yield step
            step._finish()
            self.step_folder(name).parent.mkdir(exist_ok=True)
            step.folder.rename(self.step_folder(name))
        finally:
            shutil.rmtree(step.folder, ignore_errors=True)

    def facts(self, name: str) -> dict[str, Any]:
        return json.loads((self.step_folder(name) / _REPORT).read_bytes())["facts"]

    def skipped(self) -> tuple[int, list[str]]:
        """The number of bad pages and records in all steps, and the first few."""
        reports = [json.loads(path.read_bytes()) for path in sorted(self.folder.glob(f"steps/*/{_REPORT}"))]
        examples = [example for report in reports for example in report["examples"]]
        return sum(report["skipped"] for report in reports), examples[:_EXAMPLES]

    def scratch(self) -> Path:
        """A new, empty folder, which a resumed build does not keep."""
        folder = self.folder / "scratch" / secrets.token_hex(6)
        folder.mkdir(parents=True)
        return folder

    def parts(self, table: str) -> list[Path]:
        """The table's files, from the finished steps of every source."""
        return sorted(self.folder.glob(f"steps/*/{table}.*.parquet"))

    @contextmanager
    def connect(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """DuckDB within its share of the memory, with a view of each table as it stands now. Rows come in any order.

        The views of the KB's tables have all their columns, and `origin`: the row's file, which sorts by rank.
        """
        scratch, share = self.scratch(), max(self.memory - _OWN_BYTES, _OWN_BYTES) * 2 // 5
        settings: dict[str, Any] = {
            "memory_limit": f"{share}B",
            "threads": max(1, min(self.threads, share // (150 << 20))),
            "temp_directory": str(scratch),
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
        }
        try:
            with duckdb.connect(config=settings) as database:
                database.execute("SET enable_progress_bar = false")
                parts: dict[str, list[Path]] = {table: [] for table in SCHEMAS}
                for path in self.parts("*"):
                    parts.setdefault(path.name.partition(".")[0], []).append(path)
                database.execute(";".join(f'CREATE VIEW "{name}" AS {rows_of(name, parts[name])}' for name in parts))
                yield database
        except (duckdb.Error, OSError, RuntimeError) as error:
            # While a result is streamed, Arrow passes DuckDB's errors on as its own.
            if "Query interrupted" in str(error):
                raise KeyboardInterrupt from None
            if not isinstance(error, duckdb.OutOfMemoryException) and "Out of Memory" not in str(error):
                if isinstance(error, duckdb.IOException) or "IO Error: " in str(error):
                    raise OSError(str(error).partition("\n")[0].rpartition(": ")[2]) from error
                raise
            raise SameasError(
                f"This build needs more than {self.memory / (1 << 30):.2g} GB of memory, or more room in {self.folder}."
                " Run it again with a larger --memory: it will go on from here."
            ) from error
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def rows_of(table: str, parts: Sequence[Path]) -> str:
    patterns = (literal(str(part).translate(_AS_PATTERN)) for part in parts)
    files = f"read_parquet([{', '.join(patterns)}], union_by_name = true, hive_partitioning = false"
    if table not in SCHEMAS:
        return f"FROM {files})"
    numbered = ", file_row_number = true" if table == "entities" else ""
    return with_columns(table, f"FROM {files}{numbered}, filename = 'origin')" if parts else None)


def with_columns(table: str, query: str | None) -> str:
    """A query for one of the KB's tables, with the columns that it lacks as nulls."""
    columns = [f'NULL::{_SQL_TYPES[c.type]} AS "{c.name}"' for c in SCHEMAS[table]]
    columns += ["NULL::VARCHAR AS origin", *["NULL::BIGINT AS file_row_number"] * (table == "entities")]
    empty = f"SELECT {', '.join(columns)} WHERE false"
    return f"{empty} UNION ALL BY NAME ({query})" if query else empty
