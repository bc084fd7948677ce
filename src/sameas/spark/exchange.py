"""Shuffling from Python to Python. Rows travel in blocks of bytes, since the JVM spends microseconds on each row."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema

from sameas.runtime.ragged import grouped
from sameas.spark.frames import Pieces, Work, conformed, cut_into_pieces

Scatter = Callable[[int, pa.Table], Iterator[tuple[int, pa.Table]]]
"""From the number of buckets and a piece, blocks of rows, each with its bucket."""

BLOCK_BYTES = 200_000
"""The JVM's garbage collector is slow with arrays much larger than this."""
NARROW_ROWS_A_BLOCK = BLOCK_BYTES // 24

_BLOCKS = pa.schema({"bucket": pa.int64(), "block": pa.binary()})
_BUCKETS_A_TASK = 4


def packed(table: pa.Table, compression: str | None = None) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def unpacked(data: bytes | pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(pa.py_buffer(data)).read_all()


def in_blocks(hashes: np.ndarray, buckets: int, most_rows: int) -> Iterator[tuple[int, np.ndarray]]:
    """Each block's bucket and rows. Rows with equal hashes share a bucket."""
    start, order = grouped(hashes % buckets, buckets)
    for bucket in np.flatnonzero(np.diff(start)).tolist():
        rows = order[start[bucket] : start[bucket + 1]]
        yield from ((bucket, rows[first : first + most_rows]) for first in range(0, len(rows), most_rows))


def _bucket_tables(batches: Iterable[pa.RecordBatch], most_rows: float) -> Iterator[pa.Table]:
    blocks = (block for batch in batches for block in zip(batch["bucket"].to_pylist(), batch["block"], strict=True))
    for _, of_bucket in groupby(blocks, itemgetter(0)):
        waiting, rows = [], 0
        for _, block in of_bucket:
            waiting.append(unpacked(block.as_buffer()))
            if (rows := rows + len(waiting[-1])) >= most_rows:
                yield pa.concat_tables(waiting).combine_chunks()
                waiting, rows = [], 0
        if waiting:
            yield pa.concat_tables(waiting).combine_chunks()


def exchanged(
    pieces: Pieces, scatter: Scatter, buckets: int, gather: Work, schema: pa.Schema, most_rows: float = np.inf
) -> DataFrame:
    """Run `scatter` on each piece and `gather` on each bucket, which is cut once it reaches `most_rows`."""
    frame, unit, size = pieces

    def send(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for piece in cut_into_pieces(batches, unit, size):
            for bucket, block in scatter(buckets, piece):
                yield pa.record_batch([[bucket], [packed(block)]], _BLOCKS)

    def receive(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for table in _bucket_tables(batches, most_rows):
            yield from conformed(schema, gather(table))

    blocks = frame.mapInArrow(send, from_arrow_schema(_BLOCKS)).withColumn("turn", sql.monotonically_increasing_id())
    blocks = blocks.repartition(buckets // _BUCKETS_A_TASK + 2, "bucket").sortWithinPartitions("bucket", "turn")
    return blocks.mapInArrow(receive, from_arrow_schema(schema))
