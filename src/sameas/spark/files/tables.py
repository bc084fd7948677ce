"""`sameas cluster` on Spark."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from sameas.clustering.domains.authors.domain import AuthorOptions
from sameas.clustering.domains.authors.encoding.collection import mention_rows_of
from sameas.clustering.rows import Rows, gather_rows, is_filled
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, single_chunk, string_scalar, to_numpy
from sameas.formats.bibliographies import is_bibliography
from sameas.formats.tables.cells import text_column
from sameas.formats.tables.io import ReadOptions, as_arrow, read_table, with_columns, write_table, write_tables
from sameas.formats.tables.layout import find_column
from sameas.runtime.progress import notes, task
from sameas.spark.clustering import Job
from sameas.spark.exchange import packed, unpacked
from sameas.spark.files.chunks import Chunk, in_order, is_folder_of_parts, read_chunks, spread, write_parts
from sameas.spark.frames import kept
from sameas.spark.inputs import Header, Input
from sameas.text.messages import counted, some_of

_ROWS_A_CHUNK = 50_000
_PAPER = "paper"
_COMPRESSION = "zstd"


def _tables(path: Path, options: ReadOptions, as_mentions: bool) -> Iterator[pa.Table]:
    if as_mentions:
        yield from mention_rows_of(path, options, _ROWS_A_CHUNK // 3)
        return
    try:
        parquet = pq.ParquetFile(path)
    except (pa.ArrowException, OSError):
        table = read_table(path, options)
        yield from (table.slice(start, _ROWS_A_CHUNK) for start in range(0, max(len(table), 1), _ROWS_A_CHUNK))
    else:
        batches = parquet.iter_batches(_ROWS_A_CHUNK) if parquet.metadata.num_rows else [parquet.read()]
        yield from (as_arrow(pa.table(batch)) for batch in batches)


def _head(table: pa.Table) -> pa.Table:
    """A few rows that show each column's type and keys."""
    filled = (to_numpy(pc.indices_nonzero(column.is_valid()))[:5].astype(np.int64) for column in table.columns)
    return table.take(from_numpy(np.unique(np.concatenate([np.arange(min(len(table), 5)), *filled]))))


@dataclass(frozen=True)
class _Layout:
    """How any chunk becomes rows of the one table that the files make together."""

    names: list[str]
    heads: dict[str, bytes]
    """A few rows for each different set of columns, under the name of a file that has it."""
    id_column: str | None
    file_starts: list[int]
    as_mentions: bool

    def _stacked(self, more: Mapping[str, pa.Table]) -> Rows:
        return gather_rows({name: unpacked(head) for name, head in self.heads.items()} | dict(more), self.id_column)

    def header(self) -> Header:
        return Header([*self._stacked({}).columns, *[_PAPER] * self.as_mentions], self.names, self.id_column)

    def rows(self, file: int, first: int, data: bytes) -> Rows:
        table = unpacked(data)
        rows = self._stacked({"": table})
        rows = rows.take(np.arange(len(rows) - len(table), len(rows)))
        if not (find_column(table.column_names, self.id_column or "id") or find_column(table.column_names, "id")):
            rows = replace(
                rows, ids=text_column(from_numpy(first - self.file_starts[file] + np.arange(len(table)) + 1))
            )
        return replace(rows, files=pa.repeat(string_scalar(self.names[file]), len(table)))

    def texts(self, header: Header, file: int, first: int, data: bytes) -> pa.RecordBatch:
        rows = self.rows(file, first, data)
        cells = {cell: rows.text(name) for name, cell in zip(header.names, header.cells, strict=True)}
        if self.as_mentions:
            keys = pc.replace_substring_regex(rows.ids, r"#\d+$", "")
            papers = pc.dictionary_encode(keys).indices.cast(pa.int64())
            cells[header.cell(_PAPER)] = text_column(from_numpy(first + to_numpy(papers)))
        return pa.record_batch({"row": first + np.arange(len(rows)), "file": rows.files} | cells)

    def result(self, file: int, first: int, data: bytes, answers: pa.Table) -> pa.Table:
        rows, heads = self.rows(file, first, data), self._stacked({})
        has_ids = heads.id_column and (len(self.names) < 2 or is_filled(heads.text(heads.id_column)).all())
        added = {"file": rows.files} if len(self.names) > 1 else {}
        added |= {} if has_ids else {"id": rows.ids}
        added |= {name: single_chunk(answers.sort_by("row")[name]) for name in ("cluster", "confidence")}
        return with_columns(rows.table, {rows.free_name(name): column for name, column in added.items()})


def _read(
    session: SparkSession, files: Mapping[str, Path], options: ReadOptions, id_column: str | None, as_mentions: bool
) -> tuple[DataFrame, _Layout, int]:
    """The chunks, each with the number of its `first` row; and how many rows there are."""

    def read(file: int, path: Path) -> Iterator[Chunk]:
        for number, table in enumerate(_tables(path, options, as_mentions)):
            yield len(table), packed(table, _COMPRESSION), b"" if number else packed(_head(table))

    chunks, names = read_chunks(session, list(files.values()), read), list(files)
    listed = sorted(chunks.drop("data").collect())
    firsts = [0, *accumulate(chunk["rows"] for chunk in listed)]
    openers = [(chunk, first) for chunk, first in zip(listed, firsts, strict=False) if chunk["chunk"] == 0]
    heads: dict[tuple, tuple[str, bytes]] = {}
    for chunk, _ in openers:
        head = unpacked(chunk["head"])
        shape = (head.schema, *(column.null_count < len(column) for column in head.columns))
        heads.setdefault(shape, (names[chunk["file"]], bytes(chunk["head"])))
    layout = _Layout(names, dict(heads.values()), id_column, [first for _, first in openers], as_mentions)
    places = [(chunk["file"], chunk["chunk"], first) for chunk, first in zip(listed, firsts, strict=False)]
    placed = session.createDataFrame(
        pa.table(dict(zip(("file", "chunk", "first"), zip(*places, strict=True), strict=True)))
    )
    return chunks.drop("head").join(sql.broadcast(placed), ["file", "chunk"]), layout, firsts[-1]


def _as_input(chunks: DataFrame, layout: _Layout, count: int) -> Input:
    header = layout.header()

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for chunk in (chunk for batch in batches for chunk in batch.to_pylist()):
            batch = layout.texts(header, chunk["file"], chunk["first"], chunk["data"])
            yield batch.append_column("first", np.full(len(batch), chunk["first"]))

    schema = ", ".join(["row long", *(f"{name} string" for name in ("file", *header.cells)), "first long"])
    return Input(kept(spread(chunks).mapInArrow(run, schema)), header, count)


def _results(chunks: DataFrame, layout: _Layout, answers: DataFrame) -> DataFrame:
    def join(some: pa.Table, answers: pa.Table) -> pa.Table:
        results = [
            packed(
                layout.result(chunk["file"], chunk["first"], chunk["data"], answers[: None if chunk["rows"] else 0]),
                _COMPRESSION,
            )
            for chunk in some.to_pylist()
        ]
        # The result must have the binary type that Spark sent, which depends on useLargeVarTypes.
        return some.select(["file", "chunk"]).append_column("data", pa.array(results, some["data"].type))

    return (
        chunks.groupBy("first").cogroup(answers.groupBy("first")).applyInArrow(join, "file int, chunk int, data binary")
    )


def cluster_files(
    session: SparkSession,
    files: Mapping[str, Path],
    read_options: ReadOptions,
    job: Job,
    output: Path | None,
    guard_formulas: bool,
) -> None:
    of_authors = isinstance(job.options, AuthorOptions)
    bibliographies = [name for name, path in files.items() if of_authors and is_bibliography(path)]
    if 0 < len(bibliographies) < len(files):
        raise SameasError(f"{some_of(bibliographies)}: on Spark, give either bibliographies or tables, not both.")
    with task("Reading"):
        chunks, layout, count = _read(session, files, read_options, job.options.id, bool(bibliographies))
        given = _as_input(chunks, layout, count)
    answers = kept(job.assign(given).join(given.frame.select("row", "first"), "row"))
    results = _results(chunks, layout, answers)
    with task("Writing"):
        if output is not None and is_folder_of_parts(output):
            write_parts(results, output, ".parquet", lambda data, path: write_table(unpacked(data), path))
        else:
            write_tables(map(unpacked, in_order(results)), output, guard_formulas)
    clusters = answers.agg(sql.max("cluster")).collect()[0][0] or 0
    notes.info("%s, %s.%s", counted(count, "row"), counted(clusters, "cluster"), f" Wrote {output}." if output else "")
