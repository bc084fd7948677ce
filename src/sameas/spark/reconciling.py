"""Sampling part by part, and then sampling together the clusters that the division into parts has separated.

The cut is the set of edges whose ends are in different clusters, and were last sampled in different parts.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from sameas.runtime.progress import notes, task
from sameas.spark.frames import Work, carried, in_pieces, kept
from sameas.spark.parts import form_parts, moved
from sameas.text.messages import counted

ASSIGNED = pa.schema({"item": pa.int64(), "part": pa.int64(), "cluster": pa.int64(), "confidence": pa.float64()})

_MOST_ROUNDS = 8
_SWEEPS = 2
_FEWEST_CLUSTERS_A_PART = 4

_ClusterEdges = Callable[[DataFrame, DataFrame], DataFrame]
"""From a cut and ASSIGNED, the edges between clusters. Clusters with the highest scores are put in one part first."""


def named_by_least(items: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Label each cluster with its least item, so that no two tasks give the same label."""
    labels = np.unique(labels, return_inverse=True)[1]
    least = np.full(len(items), np.iinfo(np.int64).max)
    np.minimum.at(least, labels, items)
    return least[labels]


def assignments(piece: pa.Table, clusters: np.ndarray, confidence: np.ndarray) -> pa.Table:
    return pa.table({"item": piece["item"], "part": piece["part"], "cluster": clusters, "confidence": confidence})


@dataclass(frozen=True)
class Sampler:
    """Samples items by `part`. `work` takes a piece, perhaps with clusters to `start` from, and gives ASSIGNED."""

    work: Work
    rows: int
    size: int

    def __call__(self, items: DataFrame) -> DataFrame:
        return kept(in_pieces(items, ["part", "item"], self.rows, self.size, self.work, ASSIGNED))


def _cut(edges: DataFrame, assigned: DataFrame) -> DataFrame:
    for end in ("first", "second"):
        ends = assigned.select("item", "cluster", "part").toDF(end, f"{end}_cluster", f"{end}_part")
        edges = edges.select(*(column for column in edges.columns if not column.startswith(f"{end}_"))).join(ends, end)
    return edges.where("first_cluster != second_cluster and first_part != second_part")


def _representatives(assigned: DataFrame, cut: DataFrame, most: int) -> DataFrame:
    """`item, start`: up to `most` items of each cluster that has an edge in the cut."""
    ends = cut.select("first", "first_cluster", "score").union(cut.select("second", "second_cluster", "score"))
    ends = ends.toDF("item", "cluster", "score")
    at_cut = ends.groupBy("item").agg(sql.max("score").alias("cut_score"))
    members = assigned.join(ends, "cluster", "left_semi").join(at_cut, "item", "left")
    # Take items at the cut and other items in turn, so that the rest of a large cluster is represented too.
    turn = sql.row_number().over(
        Window.partitionBy("cluster", sql.col("cut_score").isNull()).orderBy(sql.desc("cut_score"), "item")
    )
    place = sql.row_number().over(Window.partitionBy("cluster").orderBy("turn", "item"))
    chosen = members.withColumn("turn", turn).withColumn("place", place).where(sql.col("place") <= most)
    return kept(chosen.select("item", sql.col("cluster").alias("start")))


def _strongest(cut: DataFrame, assigned: DataFrame) -> DataFrame:
    return cut.groupBy("first_cluster", "second_cluster").agg(sql.max("score")).toDF("first", "second", "score")


def _summed(cut: DataFrame, assigned: DataFrame) -> DataFrame:
    """The log of the summed edges between two clusters, discounted for size, since large ones share much by chance."""
    ends = ("first_cluster", "second_cluster")
    sums = cut.groupBy(sql.least(*ends).alias("first"), sql.greatest(*ends).alias("second")).agg(
        # Whole numbers, whose sum does not depend on their order.
        sql.sum(1 + sql.ceil(sql.greatest("score", sql.lit(0)))).alias("total")
    )
    sizes = assigned.groupBy("cluster").count()
    for end in ("first", "second"):
        sums = sums.join(sizes.toDF(end, f"{end}_size"), end)
    score = sql.log(sql.col("total") / sql.sqrt(sql.col("first_size") * sql.col("second_size")))
    return sums.select("first", "second", score.alias("score"))


def _resampled(
    items: DataFrame, assigned: DataFrame, cut: DataFrame, sampler: Sampler, cluster_edges: _ClusterEdges
) -> DataFrame:
    """ASSIGNED after one round. An item that was no representative goes where most of its cluster's went."""
    representatives = _representatives(assigned, cut, max(sampler.size // _FEWEST_CLUSTERS_A_PART, 1))
    nodes = representatives.groupBy("start").count().toDF("node", "size")
    parts = form_parts(cluster_edges(cut, assigned), sampler.size, nodes)
    again = sampler(items.join(moved(representatives.withColumn("part", sql.col("start")), "part", parts), "item"))
    again = again.toDF("item", "new_part", "new_cluster", "new_confidence")

    votes = again.join(representatives, "item").groupBy("start", "new_part", "new_cluster").count()
    majority = votes.groupBy("start", "new_part").agg(sql.max(sql.struct("count", "new_cluster"))["new_cluster"])
    revised = assigned.join(again.drop("new_part"), "item", "left")
    revised = revised.join(majority.toDF("cluster", "new_part", "majority"), "cluster", "left")
    return carried(
        revised.select(
            "item",
            sql.coalesce("new_part", "part").alias("part"),
            sql.coalesce("new_cluster", "majority", "cluster").alias("cluster"),
            sql.least("confidence", "new_confidence").alias("confidence"),
        )
    )


def _sweep(
    items: DataFrame, assigned: DataFrame, cut: DataFrame, sampler: Sampler, cluster_edges: _ClusterEdges, rounds: int
) -> tuple[DataFrame, DataFrame]:
    """ASSIGNED after some rounds, and the cut that remains."""
    for _ in range(rounds):
        if cut.isEmpty():
            break
        assigned = _resampled(items, assigned, cut, sampler, cluster_edges)
        cut = carried(_cut(cut, assigned))
    return assigned, cut


def reconciled(items: DataFrame, assigned: DataFrame, edges: DataFrame, sampler: Sampler) -> DataFrame:
    """ASSIGNED, after the clusters at the two ends of each edge that scores above 0 have been sampled together."""
    cut = kept(_cut(edges.where("score > 0"), assigned))
    if not (count := cut.count()):
        return assigned
    notes.info("Parts too large for a task were split; reconciling %s.", counted(count, "likely pair"))
    with task("Reconciling parts"):
        assigned, cut = _sweep(items, assigned, cut, sampler, _strongest, _MOST_ROUNDS)
    if count := cut.count():
        notes.warning("%s stayed in different parts. Raise the partition size.", counted(count, "likely pair"))
    return assigned


def reconciled_as_wholes(items: DataFrame, assigned: DataFrame, edges: DataFrame, sampler: Sampler) -> DataFrame:
    """For clusters that are compared as wholes, where many weak edges can make a match that no single one does.

    Clusters that stayed apart may match once they have grown, so each sweep begins with all edges again.
    """
    with task("Reconciling parts"):
        for _ in range(_SWEEPS):
            cut = carried(_cut(edges, assigned))
            assigned = _sweep(items, assigned, cut, sampler, _summed, _MOST_ROUNDS // _SWEEPS)[0]
    return assigned
