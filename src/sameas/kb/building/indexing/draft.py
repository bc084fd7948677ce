"""What the stages of indexing share: the tables that they read, the arrays so far, and reading in chunks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import marisa_trie
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sameas.formats.arrays import from_numpy, string_array, to_numpy
from sameas.kb.store import segment
from sameas.kb.workspace import SCHEMAS, Workspace, literal, rows_of
from sameas.runtime.interruption import holding_the_gil
from sameas.runtime.progress import notes, task

Job = TypeVar("Job")
Result = TypeVar("Result")
Stored = TypeVar("Stored")

CHUNK = 1 << 18
"""About how many numbers are worked on at once."""
_PROCESS_BYTES, _KEY_BYTES = 300 << 20, 120
_CHUNK_BYTES = 4 << 20
_SMALL_SHARE = 0.005


@dataclass(frozen=True)
class Draft:
    tables: Workspace
    work: Workspace
    """The index's own steps and tables."""
    prefix: str
    """With one, the tables that have it replace the usual ones of the source that `tables` is for."""
    facts: dict[str, Any] = field(default_factory=dict)
    """The results of the finished stages, such as the number of entities."""
    database: duckdb.DuckDBPyConnection | None = None

    @property
    def folder(self) -> Path:
        return self.work.folder / "arrays"

    def load(self, kind: type[Stored], name: str = "") -> Stored:
        """Memory-mapped. Pages that were read count as memory in use until it is dropped, so load it for each chunk."""
        return segment.load(kind, self.folder, name)

    def array(self, name: str) -> np.ndarray:
        return self.load(np.ndarray, name)

    def save(self, name: str, value: Any) -> None:
        segment.save(value, self.folder, name)

    @contextmanager
    def connect(self, *own_tables: str) -> Iterator[duckdb.DuckDBPyConnection]:
        """The sources' tables are `given_entities` and so on, and those of earlier stages `own_ids` and so on."""
        with nullcontext(self.database) if self.database else self._connect() as database:
            for table in own_tables:
                database.execute(f"CREATE OR REPLACE VIEW own_{table} AS {rows_of(table, self.work.parts(table))}")
            yield database

    @contextmanager
    def _connect(self) -> Iterator[duckdb.DuckDBPyConnection]:
        with self.tables.connect(views=False) as database:
            for table in SCHEMAS:
                database.execute(f"CREATE VIEW given_{table} AS {rows_of(table, self.given(table))}")
            yield database

    def given(self, table: str) -> list[Path]:
        parts = self.tables.parts(table)
        if not self.prefix:
            return parts
        own = self.tables.step_folder("").name
        return [part for part in parts if not part.parent.name.startswith(own)] + self.tables.parts(self.prefix + table)

    @contextmanager
    def sharing_a_connection(self) -> Iterator["Draft"]:
        """For small tables, connecting takes longer than the work, so all stages share one connection.

        Otherwise each stage has its own connection, and closing it frees DuckDB's memory.
        """
        if (
            sum(part.stat().st_size for table in SCHEMAS for part in self.given(table))
            > _SMALL_SHARE * self.tables.memory
        ):
            yield self
        else:
            with self._connect() as database:
                yield replace(self, database=database)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"database": None}

    def map(self, description: str, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        with task(description, len(jobs)) as advance:
            for result in self.work.map(work, jobs):
                yield result
                advance(1)


def batches(database: duckdb.DuckDBPyConnection, query: str, rows: int = 1 << 15) -> pa.RecordBatchReader:
    return database.sql(query).to_arrow_reader(rows)


def chunks(
    database: duckdb.DuckDBPyConnection, query: str, owners: int, description: str, rows: int = 1 << 15
) -> Iterator[tuple[int, int, pa.Table]]:
    """A query's rows in chunks. It is sorted by its first column, which holds numbers below `owners`.

    Each chunk is (start, stop, all the rows whose first column is in that range). The ranges leave no gaps.
    """
    with task(description, owners) as advance:
        reader = batches(database, query, rows)
        start, held, size = 0, [], 0
        for batch in reader:
            held.append(batch)
            size += batch.nbytes
            if size >= _CHUNK_BYTES and (stop := batch[0][-1].as_py()) > start:
                table = pa.Table.from_batches(held)
                cut = int(to_numpy(table[0]).searchsorted(stop))
                yield start, stop, table.slice(0, cut)
                advance(stop - start)
                start, held, size = stop, table.slice(cut).to_batches(), 0
        if start < owners:
            yield start, owners, pa.Table.from_batches(held, reader.schema)


def arrays_of(table: pa.Table | pa.RecordBatch) -> list[np.ndarray]:
    return [to_numpy(column) for column in table.columns]


def spans_of(first: np.ndarray, size: int) -> list[tuple[int, int]]:
    """Ranges (start, stop) of ragged rows, each with at most `size` rows and about `size` values or fewer."""
    rows = len(first) - 1
    cuts = {0, rows, *range(0, rows, size), *first.searchsorted(np.arange(size, first[-1], size)).tolist()}
    return list(pairwise(sorted(cuts)))


def trie_of(draft: Draft, query: str, *own_tables: str) -> marisa_trie.Trie:
    """A trie of a query's strings. It is built in memory, so the strings go to a file and DuckDB is closed first."""
    path = draft.work.scratch() / "keys.parquet"
    with draft.connect(*own_tables) as database:
        database.execute(f"COPY ({query}) TO {literal(path)} (FORMAT parquet)")
    with pq.ParquetFile(path) as file:
        if (needed := _PROCESS_BYTES + file.metadata.num_rows * _KEY_BYTES) > draft.work.memory:
            notes.warning(
                f"Numbering {file.metadata.num_rows:,} ids or names cannot be done on disk. It will briefly take "
                f"about {needed / (1 << 30):.1f} GB, which is more than this build was given."
            )
        with holding_the_gil():
            trie = marisa_trie.Trie(key for batch in file.iter_batches() for key in batch[0].to_pylist())
    path.unlink()
    return trie


def numbered(items: Iterable[tuple[str, int]]) -> Iterator[pa.RecordBatch]:
    """Batches with the columns `text` and `number`. There is always one, so that an empty table has its columns."""
    waiting = iter(items)
    while True:
        part = list(islice(waiting, 1 << 16))
        columns = [string_array([text for text, _ in part]), from_numpy(np.array([n for _, n in part], np.int32))]
        yield pa.RecordBatch.from_arrays(columns, ["text", "number"])
        if not part:
            return
