"""Where sources put their rows for indexing: Parquet files, queried with DuckDB.

Files are written in steps. Each step is a checkpoint, so a build that was killed repeats only the unfinished ones.
"""

import json
import os
import secrets
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from sameas.errors import SameasError
from sameas.runtime.processes import process_map
from sameas.runtime.progress import task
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
    "left_out": pa.schema({"alias": _TEXT, "count": _NUMBER}),
}
"""The KB's tables. Counts of repeated rows add up, and rows that name no entity are left out.

- entities: rows of one id merge, and each column takes the first value given. One that never gets a name is left out.
  Further numeric columns are features.
- aliases: an entity's name is one already. `source` is a label, by default the kind of source.
- mentions: of `target` on the page of `source`. The text of an entity that has none is searched for them.
- occurrences: how often an alias occurs in running text, as a link or not, and how often it is one.
- words: codes from `text.words.content_codes`, counted as if they were in the entity's text.
- dropped: entities to leave out, whichever source gave them.
- left_out: how often an alias means something that the KB leaves out.
"""

FEATURE = "number "
"""The prefix of a user's numeric column, which keeps its name from clashing with a built-in column's."""
ALIAS_SOURCE = r"coalesce(nullif(source, ''), nullif(regexp_extract(origin, '.*steps.\d+\.(\w+)', 1), ''), 'aliases')"
"""SQL for the name of an alias's source: its `source` column, or else the kind of source that wrote its file."""

_SQL_TYPES = {_TEXT: "VARCHAR", _NUMBER: "DOUBLE", pa.int32(): "INTEGER"}
# DuckDB reads a path as a glob pattern, so these characters are escaped.
_AS_PATTERN = str.maketrans({"[": "[[]", "*": "[*]", "?": "[?]"})
_BOOKKEEPING = ("origin", "file_row_number", "place", "data_row")
_REPORT = "report.json"
_ROW_BYTES, _PART_BYTES, _GROUP_BYTES = 200, 16 << 20, 4 << 20
_EXAMPLES = 5
# What a Python process with NumPy and PyArrow takes before it holds anything.
_OWN_BYTES = 200 << 20
# What a worker takes with its jobs and compiled code. The parent process takes as much.
_WORKER_BYTES = 450 << 20


class Step:
    """An atomic write: its rows join the workspace all together, or not at all."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts: dict[str, Any] = {}
        """The step's results other than rows. They are stored as JSON, and `Workspace.run` returns them."""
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
                writer = writer or pq.ParquetWriter(
                    self._next_part(table), batch.schema, compression="zstd", write_statistics=batch.schema.names[:1]
                )
                # Small row groups, since a reader holds a whole one.
                writer.write(batch, row_group_size=max(1, len(batch) * _GROUP_BYTES // max(batch.nbytes, _GROUP_BYTES)))
        finally:
            if writer:
                writer.close()

    def declare(self, table: str, *columns: str) -> None:
        """Make a source's own table of text columns exist even if it gets no rows."""
        self.write(table, pa.schema(dict.fromkeys(columns, _TEXT)).empty_table())

    def copy(self, table: str, database: duckdb.DuckDBPyConnection, query: str, level: int = 1) -> None:
        """Write the rows of a query, at this `level` of compression. In large row groups, repeated values pack well."""
        packed = f"FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL {level}, WRITE_BLOOM_FILTER false"
        groups = f"ROW_GROUP_SIZE {1 << 20}, ROW_GROUP_SIZE_BYTES {8 * _GROUP_BYTES}"
        database.execute(f"COPY ({query}) TO {literal(self._next_part(table))} ({packed}, {groups})")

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

    def finish(self) -> None:
        """Write what is buffered, and sync every file to disk."""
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
    """The text as an SQL string literal."""
    return "'" + str(text).replace("'", "''") + "'"


@dataclass(frozen=True)
class Workspace:
    """It holds only paths and numbers, so it can be sent to worker processes, which run steps of their own."""

    folder: Path
    memory: int = 4 << 30
    """Bytes, for all the build's processes together."""
    threads: int = 1
    kind: str = "source"
    rank: int = 0
    """`kind` and `rank` identify the source being read. Where sources disagree, the lower rank wins."""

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

    def run(self, name: str, work: Callable[[Step], object]) -> dict[str, Any]:
        """Do a step, unless it was finished before, and return its facts."""
        if not self.is_done(name):
            step = Step(self.scratch())
            try:
                work(step)
                step.finish()
                self.step_folder(name).parent.mkdir(exist_ok=True)
                step.folder.rename(self.step_folder(name))
            finally:
                shutil.rmtree(step.folder, ignore_errors=True)
        return self.facts(name)

    def run_sql(self, name: str, work: Callable[[duckdb.DuckDBPyConnection, Step], object]) -> dict[str, Any]:
        """`run`, for a step that queries the earlier steps' tables."""

        def connected(step: Step) -> None:
            with self.connect() as database:
                work(database, step)

        return self.run(name, connected)

    def run_all(self, description: str, steps: Mapping[str, Callable[[Step], object]]) -> None:
        """`run` independent steps, given by name, on all cores."""
        with task(description, len(steps) if len(steps) > 1 else None) as advance:
            for _ in self.map(call, [partial(self.run, name, work) for name, work in steps.items()]):
                advance(1)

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

    def discard(self, *tables: str) -> None:
        """Delete tables that only finished steps read. Those steps stay finished."""
        for table in tables:
            for part in self.parts(table):
                part.unlink()

    @contextmanager
    def connect(self, views: bool = True) -> Iterator[duckdb.DuckDBPyConnection]:
        """DuckDB within its share of the memory, with `views` of the tables as they stand now. Rows come in any order.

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
                parts: dict[str, list[Path]] = {table: [] for table in SCHEMAS if views}
                for path in self.parts("*") if views else ():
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


def scalar(database: duckdb.DuckDBPyConnection, query: str) -> Any:
    """The one value that a query gives."""
    return database.execute(query).fetchall()[0][0]


def keep_join_order(database: duckdb.DuckDBPyConnection) -> None:
    """Run joins as they are written, with the right side as the hash table.

    Where DuckDB expects a few rows and there are millions, it would otherwise hold the larger side in memory.
    """
    database.execute("SET disabled_optimizers = 'join_order,build_side_probe_side'")


def feature_columns(database: duckdb.DuckDBPyConnection, view: str) -> dict[str, str]:
    """The entities' extra columns that hold only finite numbers: each one's name, and the SQL that selects it."""
    found = {}
    for column in database.sql(f"FROM {view} LIMIT 0").to_arrow_table().schema:
        is_numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        if is_numeric and column.name not in (*SCHEMAS["entities"].names, *_BOOKKEEPING):
            quoted = '"' + column.name.replace('"', '""') + '"::DOUBLE'
            if scalar(database, f"SELECT bool_and(isfinite({quoted})) FROM {view}"):
                found[column.name.removeprefix(FEATURE)] = quoted
    return dict(sorted(found.items()))


def rows_of(table: str, parts: Sequence[Path]) -> str:
    """A query for the rows in a table's files."""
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
