"""The driver's side of clustering: the four stages of `clustering.pipeline`, each as Spark jobs.

An item is what the sampler places: a distinct record, or an author mention. A part is a set of items that are sampled
together, and a piece is the table of whole parts that a task holds at one time.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from sameas.clustering.domain import Domain
from sameas.formats.storage.files import StrPath
from sameas.spark.frames import kept, lowest
from sameas.spark.inputs import Input
from sameas.spark.parts import form_parts


class Parts(NamedTuple):
    """The result of blocking."""

    items: DataFrame
    """With their `part`."""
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

    def parts_of(self, items: DataFrame, edges: DataFrame) -> DataFrame:
        """`item, part`."""
        nodes = items.select(sql.col("item").alias("node"), sql.lit(1).alias("size"))
        return form_parts(nodes, edges, self.size).toDF("item", "part")


def commonest(tallies: DataFrame, fewest_times: int, most: int) -> tuple[pa.Table, bool]:
    """Sum the tasks' `times` for each key, and collect the `most` commonest keys in order; and whether that is all."""
    keys = tallies.drop("times").columns
    sums = kept(tallies.groupBy(*keys).agg(sql.sum("times").alias("times")).where(sql.col("times") >= fewest_times))
    chosen, complete = lowest(sums, -sql.log("times"), most)
    return chosen.toArrow().sort_by(keys[0]), complete
