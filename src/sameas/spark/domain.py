"""The driver's side of clustering: the four stages of `clustering.pipeline`, each as Spark jobs.

An item is what the sampler places: a distinct record, or an author mention. A part is a set of items that are sampled
together, and a piece is the table of whole parts that a task holds at one time.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import Broadcast
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from sameas.clustering.domain import Domain
from sameas.formats.arrays import from_numpy, to_numpy
from sameas.formats.storage.files import StrPath
from sameas.spark.exchange import NARROW_ROWS_A_BLOCK, exchanged, in_blocks
from sameas.spark.frames import Pieces, Work, kept, lowest, shares
from sameas.spark.inputs import Input


class Parts(NamedTuple):
    """The result of blocking."""

    items: DataFrame
    """Those to sample, with their `part`."""
    edges: DataFrame | None
    """`first, second, score`: the pairs of items from which the parts were formed, if there were any."""


class Assigned(NamedTuple):
    rows: DataFrame
    """`row, cluster, confidence`, where a cluster is any number."""
    save_model: Callable[[StrPath], None]


@dataclass
class SparkDomain(Domain[Assigned]):
    """A domain holds DataFrames, which cannot be pickled, so no function that is sent to tasks may refer to one."""

    given: Input
    size: int
    """The most rows in a piece."""
    sample_size: int | None

    def broadcast(self, value: object) -> Broadcast:
        return self.given.frame.sparkSession.sparkContext.broadcast(value)


def commonest(
    pieces: Pieces, rows: int, tally: Work, schema: pa.Schema, fewest_times: int, most: int
) -> tuple[pa.Table, bool]:
    """Sum the pieces' `times` for each key, and collect the `most` commonest keys in order; and whether that is all."""
    *keys, _ = schema.names

    def scatter(buckets: int, piece: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        own = tally(piece)
        for bucket, chosen in in_blocks(to_numpy(own[keys[0]]), buckets, NARROW_ROWS_A_BLOCK):
            yield bucket, own.take(from_numpy(chosen))

    def summed(tallies: pa.Table) -> pa.Table:
        sums = tallies.group_by(keys, use_threads=False).aggregate([("times", "sum")])
        return sums.rename_columns({"times_sum": "times"}).filter(pc.field("times") >= fewest_times)

    sums = kept(exchanged(pieces, scatter, shares(rows, pieces.size), summed, schema))
    chosen, complete = lowest(sums, -sql.log("times"), most)
    return chosen.toArrow().sort_by(keys[0]), complete
