"""The few ways in which sameas hands work to Spark's executors."""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema

from sameas.errors import SameasError
from sameas.formats.arrays import to_numpy

T = TypeVar("T")
Work = Callable[[pa.Table], pa.Table]

FEWEST_ROWS_A_TASK = 25_000
_STEPS = 16


def check_frame(frame: DataFrame) -> None:
    if type(frame).__module__.startswith("pyspark.sql.connect"):
        raise SameasError("Spark Connect cannot share a KB or a model with executors. Use a classic Spark session.")
    if not isinstance(frame, DataFrame):
        raise SameasError(f"Give a Spark DataFrame, not a {type(frame).__name__}. Other tables need no Spark.")
    if frame.isStreaming:
        raise SameasError("This DataFrame is a stream. Call sameas on each of its batches, with foreachBatch.")
    if len(set(frame.columns)) < len(frame.columns):
        raise SameasError(f"Two columns have one name, among {', '.join(frame.columns)}. Rename or drop one.")


def by_position(frame: DataFrame) -> DataFrame:
    """With the columns `column0`, `column1`, ... Spark parses dots and backticks in a name, and ignores its case."""
    return frame.toDF(*(f"column{number}" for number in range(len(frame.columns))))


def kept(frame: DataFrame) -> DataFrame:
    """Compute the frame now and keep it. It survives the loss of an executor only in a checkpoint directory."""
    return frame.checkpoint() if frame.sparkSession.sparkContext.getCheckpointDir() else frame.localCheckpoint()


def carried(frame: DataFrame) -> DataFrame:
    """`kept` for the next round of a loop, with its size measured instead of estimated.

    A checkpoint inherits Spark's estimate and each join multiplies it, so that after a few rounds the driver spends
    all its time on huge integers. Spark measures only what it has cached.
    """
    cached = kept(frame).persist()  # kept first, since Spark does not merge the small partitions of what it caches
    try:
        cached.count()
        return kept(cached.select("*"))
    finally:
        cached.unpersist()


def numbered(frame: DataFrame, name: str) -> tuple[DataFrame, int]:
    """With a column that counts the rows from 1, in their order; and how many there are."""
    frame = kept(frame.withColumn(name, sql.monotonically_increasing_id()))
    partition = sql.shiftright(name, 33)  # where Spark documents it to be
    sizes = dict(frame.groupBy(partition).count().collect())
    before = [0, *accumulate(sizes.get(number, 0) for number in range(max(sizes, default=0) + 1))]
    number = sql.get(sql.lit(before), partition.cast("int")) + sql.col(name).bitwiseAND(2**33 - 1) + 1
    return frame.withColumn(name, number), before[-1]


def identity(content: Sequence[str]) -> Column:
    """A hash for each `row` that does not depend on the order of rows, except to choose between exact copies."""
    hashed = sql.xxhash64(*content)
    return sql.xxhash64(hashed, sql.row_number().over(Window.partitionBy(hashed).orderBy("row")))


def chance(value: Column | str, salt: int = 0) -> Column:
    """A number from 0 to 1 that looks random, and is the same whenever a task is run again."""
    return sql.pmod(sql.xxhash64(value, sql.lit(salt)), sql.lit(2**52)) / 2**52


def lowest(frame: DataFrame, value: Column, count: int) -> tuple[DataFrame, bool]:
    """Rows with the lowest values, up to about `count`, and whether that is all. No task has to sort them."""
    step = sql.floor(value * _STEPS)
    steps = sorted(frame.groupBy(step).count().collect())
    fitting = sum(total <= count for total in accumulate(size for _, size in steps))
    if fitting == len(steps):
        return frame, True
    room = count - sum(size for _, size in steps[:fitting])
    last, size = steps[fitting]
    return frame.where((step < last) | ((step == last) & (chance(frame.columns[0], 1) < room / size))), False


def cut_into_pieces(batches: Iterable[pa.RecordBatch], unit: str, size: int) -> Iterator[pa.Table]:
    """Tables of at most `size` rows, cut between units if possible. The sizes of the batches do not affect the cuts."""
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        waiting.append(batch)
        while sum(map(len, waiting)) > size:
            table = pa.Table.from_batches(waiting)
            units = to_numpy(table[unit][: size + 1])
            cut = int(np.argmax(units == units[-1])) or size
            yield table[:cut].combine_chunks()
            waiting = table[cut:].to_batches()
    if any(map(len, waiting)):
        yield pa.Table.from_batches(waiting).combine_chunks()


def conformed(schema: pa.Schema, table: pa.Table) -> list[pa.RecordBatch]:
    return table.select(schema.names).cast(schema).to_batches(50_000)


class Pieces(NamedTuple):
    """A frame that tasks read as tables of at most `size` rows. Rows that agree in `unit` stay together."""

    frame: DataFrame
    unit: str
    size: int

    @classmethod
    def of(cls, frame: DataFrame, order: Sequence[str], rows: int, size: int) -> Self:
        """`rows` is about how many the frame has. The tables depend on that and on the data, but not on the cluster."""
        return cls(frame.repartition(shares(rows, size), order[0]).sortWithinPartitions(*order), order[0], size)

    def map(self, work: Work, schema: pa.Schema) -> DataFrame:
        frame, unit, size = self

        def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for piece in cut_into_pieces(batches, unit, size):
                yield from conformed(schema, work(piece))

        return frame.mapInArrow(run, from_arrow_schema(schema))


def shares(rows: int, size: int) -> int:
    """Into how many shares of about `size` to divide some rows. A tiny one is not worth a task."""
    return rows // max(size, FEWEST_ROWS_A_TASK) + 2


def in_pieces(frame: DataFrame, order: Sequence[str], rows: int, size: int, work: Work, schema: pa.Schema) -> DataFrame:
    return Pieces.of(frame, order, rows, size).map(work, schema)


def in_one_task(frame: DataFrame, work: Work, schema: pa.Schema) -> DataFrame:
    """Run `work` on the whole frame, on an executor. An empty frame gives an empty one."""

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if some := [batch for batch in batches if len(batch)]:
            yield from conformed(schema, work(pa.Table.from_batches(some).combine_chunks()))

    return frame.repartition(1).mapInArrow(run, from_arrow_schema(schema))


def fit_in_one_task(sample: DataFrame, fit: Callable[[pa.Table], T]) -> T:
    """Only the result reaches the driver."""
    schema = pa.schema({"result": pa.binary()})
    fitted = in_one_task(sample, lambda table: pa.table({"result": [pickle.dumps(fit(table))]}), schema)
    result: T = pickle.loads(fitted.collect()[0][0])
    return result


@contextmanager
def plain_errors() -> Iterator[None]:
    """Bad input that a task meets is reported as it would be on one machine."""
    try:
        yield
    except Exception as error:  # Spark wraps it in one of several classes
        if messages := re.findall(r"sameas\.errors\.SameasError: (.*)", str(error)):
            raise SameasError(messages[0]) from error
        if "No module named 'sameas'" in str(error):
            raise SameasError(
                "The executors' Python has no sameas. Install it there, or set PYSPARK_PYTHON to one that has it."
            ) from error
        raise
