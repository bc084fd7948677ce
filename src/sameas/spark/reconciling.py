"""Clustering part by part, then letting the clusters meet that a cut has kept apart."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from sameas.runtime.progress import notes, task
from sameas.spark.frames import Work, carried, in_pieces, kept
from sameas.spark.parts import form_parts
from sameas.text.messages import counted

ASSIGNED = pa.schema({"item": pa.int64(), "part": pa.int64(), "cluster": pa.int64(), "confidence": pa.float64()})

_MOST_ROUNDS = 8
_SWEEPS = 2
_FEWEST_CLUSTERS_A_PART = 4

_Between = Callable[[DataFrame, DataFrame], DataFrame]
"""From a cut and ASSIGNED, the edges between clusters. The highest scores meet first."""


def named_by_least(items: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each item's cluster under the name of one of its items, which no other task can give."""
    labels = np.unique(labels, return_inverse=True)[1]
    least = np.full(len(items), np.iinfo(np.int64).max)
    np.minimum.at(least, labels, items)
    return least[labels]


@dataclass(frozen=True)
class Sampler:
    """`work` takes whole parts, with the clusters to `start` from if there are any, and gives ASSIGNED."""

    work: Work
    rows: int
    size: int

    def __call__(self, items: DataFrame) -> DataFrame:
        return kept(in_pieces(items, ["part", "item"], self.rows, self.size, self.work, ASSIGNED))


def _cut(edges: DataFrame, assigned: DataFrame) -> DataFrame:
    """The edges between different clusters that were last sampled in different parts."""
    for end in ("first", "second"):
        ends = assigned.select("item", "cluster", "part").toDF(end, f"{end}_cluster", f"{end}_part")
        edges = edges.select(*(column for column in edges.columns if not column.startswith(f"{end}_"))).join(ends, end)
    return carried(edges.where("first_cluster != second_cluster and first_part != second_part"))


def _delegates(assigned: DataFrame, cut: DataFrame, most: int) -> DataFrame:
    """`item, start`: each cluster at a cut, whole or else by its items nearest to the cut."""
    ends = cut.select("first", "first_cluster", "score").union(cut.select("second", "second_cluster", "score"))
    ends = ends.toDF("item", "cluster", "score")
    pull = ends.groupBy("item").agg(sql.max("score").alias("pull"))
    members = assigned.join(ends, "cluster", "left_semi").join(pull, "item", "left")
    # Those at the cut take half of the places, so that the others are spoken for too.
    turn = sql.row_number().over(
        Window.partitionBy("cluster", sql.col("pull").isNull()).orderBy(sql.desc("pull"), "item")
    )
    place = sql.row_number().over(Window.partitionBy("cluster").orderBy("turn", "item"))
    chosen = members.withColumn("turn", turn).withColumn("place", place).where(sql.col("place") <= most)
    return kept(chosen.select("item", sql.col("cluster").alias("start")))


def _strongest(cut: DataFrame, assigned: DataFrame) -> DataFrame:
    return cut.groupBy("first_cluster", "second_cluster").agg(sql.max("score")).toDF("first", "second", "score")


def _added_up(cut: DataFrame, assigned: DataFrame) -> DataFrame:
    """The log of all that ties two clusters, discounted for their sizes, as large ones share much by chance."""
    ends = ("first_cluster", "second_cluster")
    sums = cut.groupBy(sql.least(*ends).alias("first"), sql.greatest(*ends).alias("second")).agg(
        # Whole numbers, whose sum does not depend on their order.
        sql.sum(1 + sql.ceil(sql.greatest("score", sql.lit(0)))).alias("ties")
    )
    sizes = assigned.groupBy("cluster").count()
    for end in ("first", "second"):
        sums = sums.join(sizes.toDF(end, f"{end}_size"), end)
    score = sql.log(sql.col("ties") / sql.sqrt(sql.col("first_size") * sql.col("second_size")))
    return sums.select("first", "second", score.alias("score"))


def _met(items: DataFrame, assigned: DataFrame, cut: DataFrame, sampler: Sampler, between: _Between) -> DataFrame:
    delegates = _delegates(assigned, cut, max(sampler.size // _FEWEST_CLUSTERS_A_PART, 1))
    nodes = delegates.groupBy("start").count().toDF("node", "size")
    parts = form_parts(nodes, between(cut, assigned), sampler.size).toDF("start", "part")
    again = sampler(items.join(delegates.join(parts, "start"), "item")).toDF("item", "met_in", "now", "now_confidence")

    votes = again.join(delegates, "item").groupBy("start", "met_in", "now").count()
    majority = votes.groupBy("start", "met_in").agg(sql.max(sql.struct("count", "now"))["now"])
    revised = assigned.join(again.drop("met_in"), "item", "left")
    revised = revised.join(majority.toDF("cluster", "met_in", "followed"), "cluster", "left")
    return carried(
        revised.select(
            "item",
            sql.coalesce("met_in", "part").alias("part"),
            sql.coalesce("now", "followed", "cluster").alias("cluster"),
            sql.least("confidence", "now_confidence").alias("confidence"),
        )
    )


def _swept(
    items: DataFrame, assigned: DataFrame, cut: DataFrame, sampler: Sampler, between: _Between, rounds: int
) -> tuple[DataFrame, DataFrame]:
    """ASSIGNED, and the edges whose ends have still not met."""
    for _ in range(rounds):
        if cut.isEmpty():
            break
        assigned = _met(items, assigned, cut, sampler, between)
        cut = _cut(cut, assigned)
    return assigned, cut


def reconciled(items: DataFrame, assigned: DataFrame, edges: DataFrame, sampler: Sampler) -> DataFrame:
    """ASSIGNED, after the clusters at the two ends of each edge that scores above 0 have been sampled together."""
    cut = _cut(edges.where("score > 0"), assigned)
    if not (count := cut.count()):
        return assigned
    notes.info("Parts too large for a task were split; reconciling %s.", counted(count, "likely pair"))
    with task("Reconciling parts"):
        assigned, cut = _swept(items, assigned, cut, sampler, _strongest, _MOST_ROUNDS)
    if count := cut.count():
        notes.warning("%s stayed in different parts. Raise the partition size.", counted(count, "likely pair"))
    return assigned


def reconciled_by_ties(items: DataFrame, assigned: DataFrame, ties: DataFrame, sampler: Sampler) -> DataFrame:
    """For clusters that are compared as wholes, where many weak ties can make a match that no single one does.

    Clusters that stayed apart may match once they have grown, so each sweep begins with all ties again.
    """
    with task("Reconciling parts"):
        for _ in range(_SWEEPS):
            assigned = _swept(items, assigned, _cut(ties, assigned), sampler, _added_up, _MOST_ROUNDS // _SWEEPS)[0]
    return assigned
