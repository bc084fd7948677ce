"""Dividing a graph into parts that fit a task, cutting its weakest edges where it must."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from sameas.formats.arrays import to_numpy
from sameas.runtime.jit import bare_kernel, subroutine
from sameas.spark.frames import carried, in_one_task, kept, lowest

EDGES_A_ROW = 30
"""The number of edges that take as much of a task's memory as one row that is being clustered."""

_MOST_ROUNDS = 40
_MOVES = pa.schema({"part": pa.int64(), "joins": pa.int64()})


@subroutine
def _root(parent: np.ndarray, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@bare_kernel
def _unite(first: np.ndarray, second: np.ndarray, sizes: np.ndarray, limit: int, parent: np.ndarray) -> None:
    for edge in range(len(first)):
        a, b = _root(parent, first[edge]), _root(parent, second[edge])
        if a != b and sizes[a] + sizes[b] <= limit:
            parent[max(a, b)] = min(a, b)
            sizes[min(a, b)] = sizes[a] + sizes[b]
    for node in range(len(parent)):
        parent[node] = _root(parent, node)


def _kruskal(edges: pa.Table, limit: int) -> pa.Table:
    """Kruskal's algorithm, skipping each union that would exceed the limit."""
    first, second, score = (to_numpy(edges[column]) for column in ("first", "second", "score"))
    nodes, ends = np.unique(np.append(first, second), return_inverse=True)
    sizes, parent = np.empty(len(nodes), np.int64), np.arange(len(nodes))
    sizes[ends] = np.append(to_numpy(edges["first_size"]), to_numpy(edges["second_size"]))
    order = np.lexsort((second, first, -score))
    _unite(ends[order], ends[len(edges) + order], sizes, limit, parent)
    return pa.table({"part": nodes, "joins": nodes[parent]})


def _boruvka_step(edges: DataFrame, limit: int) -> DataFrame:
    """Each part joins its best neighbour, if that one has the lower number, does not move itself, and has room."""
    tie = sql.xxhash64("first", "second").alias("tie")
    forward = edges.select("first", "score", tie, "second", "first_size", "second_size")
    backward = edges.select("second", "score", tie, "first", "second_size", "first_size")
    offer = ["score", "tie", "joins", "size", "occupied"]
    offers = forward.union(backward).toDF("part", *offer)
    best = offers.groupBy("part").agg(sql.max(sql.struct(*offer)).alias("best")).select("part", "best.*")
    staying = best.where("part < joins").select(sql.col("part").alias("joins"))
    queue = Window.partitionBy("joins").orderBy(sql.desc("score"), "part")
    moving = best.where("part > joins").join(staying, "joins").withColumn("arrived", sql.sum("size").over(queue))
    return moving.where(sql.col("occupied") + sql.col("arrived") <= limit).select("part", "joins", "size")


def moved(frame: DataFrame, column: str, moves: DataFrame) -> DataFrame:
    renamed = moves.select(sql.col("part").alias(column), "joins")
    return frame.join(renamed, column, "left").withColumn(column, sql.coalesce("joins", column)).drop("joins")


def _contracted(edges: DataFrame, moves: DataFrame) -> DataFrame:
    for end in ("first", "second"):
        edges = moved(edges, end, moves)
    ordered = edges.where("first != second").select(
        sql.least("first", "second").alias("first"), sql.greatest("first", "second").alias("second"), "score"
    )
    return ordered.groupBy("first", "second").agg(sql.max("score").alias("score"))


def _with_sizes(edges: DataFrame, members: DataFrame, limit: int) -> DataFrame:
    sizes = members.groupBy("part").agg(sql.sum("size").alias("size"))
    for end in ("first", "second"):
        edges = edges.join(sizes.toDF(end, f"{end}_size"), end)
    return edges.where(sql.col("first_size") + sql.col("second_size") <= limit)


def form_parts(edges: DataFrame, limit: int, nodes: DataFrame | None = None) -> DataFrame:
    """`part, joins`: a node and its part, whose sizes add up to no more than the limit. Any other node is alone.

    edges: `first, second, score`. nodes: `node, size`, unless every size is 1. Rounds in Spark shrink the graph until
    one task can take the edges that score above 0, with as many of the others as there is room for.
    """
    if nodes is None:
        nodes = edges.select(
            sql.explode(sql.array("first", "second")).alias("node"), sql.lit(1).alias("size")
        ).distinct()
        edges = edges.withColumns({"first_size": sql.lit(1), "second_size": sql.lit(1)})
    else:
        edges = kept(_with_sizes(edges, nodes.withColumnRenamed("node", "part"), limit))
    members, room, rounds = nodes.withColumn("part", sql.col("node")), EDGES_A_ROW * limit, 0
    while rounds < _MOST_ROUNDS and edges.where("score > 0").count() > room:
        moves = kept(_boruvka_step(edges, limit))
        members = carried(moved(members, "part", moves))
        edges = carried(_with_sizes(_contracted(edges, moves), members, limit))
        rounds += 1
    strongest, _ = lowest(edges, -sql.col("score"), room)
    moves = in_one_task(strongest, lambda table: _kruskal(table, limit), _MOVES)
    return moved(members, "part", moves).select("node", "part").toDF("part", "joins") if rounds else moves
