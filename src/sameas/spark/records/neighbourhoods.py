"""The sample that the model is fitted on: random seeds, and the records that share a rare key with them.

A plain sample would hold few duplicates. Each record draws a random number, and its priority is the lowest draw among
itself and its neighbours.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from sameas.formats.arrays import to_numpy
from sameas.spark.exchange import NARROW_ROWS_A_BLOCK, exchanged, in_blocks
from sameas.spark.frames import Pieces, chance, kept, lowest, shares
from sameas.spark.records.neighbours import Postings

_LARGEST_NEIGHBOURHOOD = 64
_PRIORITIES = pa.schema({"item": pa.int64(), "priority": pa.float64()})


def _rare_keys(buckets: int, piece: pa.Table) -> Iterator[tuple[int, pa.Table]]:
    """A record's item serves as one more key, so that a seed with no rare key is taken too."""
    posted, item, draw = Postings.listed(piece["postings"]), to_numpy(piece["item"]), to_numpy(piece["draw"])
    is_rare = posted.times <= _LARGEST_NEIGHBOURHOOD
    record, key = np.append(posted.record[is_rare], np.arange(len(item))), np.append(posted.key[is_rare], item)
    for bucket, chosen in in_blocks(key, buckets, NARROW_ROWS_A_BLOCK):
        yield bucket, pa.table({"key": key[chosen], "item": item[record[chosen]], "draw": draw[record[chosen]]})


def _priorities(highest: float, bucket: pa.Table) -> pa.Table:
    key = np.unique(to_numpy(bucket["key"]), return_inverse=True)[1]
    least = np.ones(len(bucket))
    np.minimum.at(least, key, to_numpy(bucket["draw"]))
    near = least[key] < highest
    return pa.table({"item": to_numpy(bucket["item"])[near], "priority": least[key[near]]})


def neighbourhoods(posted: Pieces, count: int, sample_size: int) -> DataFrame:
    """About `sample_size` of the `count` records, with `is_seed`."""
    if count <= sample_size:
        return posted.frame.drop("postings").withColumn("is_seed", sql.lit(True))
    records, buckets = posted.frame.withColumn("draw", chance("item", 2)), shares(count, posted.size)
    keys = posted._replace(frame=records.select("item", "draw", "postings"))
    near = exchanged(keys, _rare_keys, buckets, partial(_priorities, sample_size / count), _PRIORITIES)
    near = kept(near.groupBy("item").agg(sql.min("priority").alias("priority")))
    chosen, _ = lowest(near, sql.log(sql.col("priority") + 1e-18), sample_size)
    last = chosen.agg(sql.max("priority")).collect()[0][0]
    return records.join(chosen, "item").withColumn("is_seed", sql.col("draw") <= last).drop("postings")
