"""The stages of clustering records, as Spark jobs."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domains.records.domain import RecordDomain, RecordOptions
from sameas.clustering.model.file import save_model
from sameas.formats.arrays import to_numpy
from sameas.runtime.progress import task
from sameas.spark.domain import Assigned, Parts, SparkDomain, commonest
from sameas.spark.exchange import exchanged
from sameas.spark.frames import FEWEST_ROWS_A_TASK, Pieces, chance, fit_in_one_task, in_pieces, kept, shares
from sameas.spark.parts import form_parts
from sameas.spark.reconciling import Sampler, reconciled
from sameas.spark.records import tasks
from sameas.spark.records.forms import Readings
from sameas.spark.records.frequencies import TALLY, Frequencies
from sameas.spark.records.neighbourhoods import neighbourhoods

SAMPLE_SIZE = 200_000
MOST_TERMS = 4_000_000
"""The number of counts of words and values that are broadcast, at 16 bytes each."""

_LARGEST_BUCKET = 2  # times the usual one


class Encoded(NamedTuple):
    rows: DataFrame
    """`row, item, source` and the standard forms."""
    records: DataFrame
    """One for each item, with its number of `copies`. They are arranged as `Pieces` by item."""
    record_count: int
    readings: Readings


class Fitted(NamedTuple):
    encoded: Encoded
    posted: Pieces
    """The records with their `postings`."""
    scoring: Broadcast


@dataclass
class SparkRecords(SparkDomain):
    options: RecordOptions

    def encode(self, constraints: Constraints) -> Encoded:
        local = RecordDomain(self.given.header.blank_rows(), self.options)
        with task("Reading columns"):
            readings = self._readings(local)
            readings.report()
            rows = self._standard_rows(readings, local.source_column)
            records = rows.repartition(shares(self.given.row_count, self.size), "item").groupBy(
                "item", *readings.columns
            )
            records = kept(records.agg(sql.count("*").alias("copies")).sortWithinPartitions("item"))
            return Encoded(rows, records, records.count(), readings)

    def fit(self, encoded: Encoded) -> Fitted:
        _, records, count, readings = encoded
        with task("Counting words and values"):
            pieces = Pieces(records, "item", self.size)
            table, complete = commonest(pieces, count, partial(tasks.tally, readings), TALLY, 2, MOST_TERMS)
            counts = self.broadcast(Frequencies(to_numpy(table["term"]), to_numpy(table["times"]), count, complete))
            columns = {"item": pa.int64(), "copies": pa.int64(), "postings": tasks.POSTINGS}
            post, schema = partial(tasks.with_postings, readings, counts), pa.schema(readings.columns | columns)
            posted = pieces._replace(frame=kept(pieces.map(post, schema)))
        with task("Learning what a match looks like"):
            sample = neighbourhoods(posted, count, self.sample_size or SAMPLE_SIZE)
            learnt = fit_in_one_task(sample, partial(tasks.fit, readings, counts, self.options.settings.strictness))
        frequencies = counts.value._replace(usual_row_rarity=learnt.usual_row_rarity)
        counts.unpersist()
        return Fitted(
            encoded, posted, self.broadcast(tasks.Scoring(readings, frequencies, learnt, self.options.settings))
        )

    def block(self, fitted: Fitted) -> Parts:
        """A record with no plausible pair and no copy is a cluster already."""
        posted, size = fitted.posted, max(self.size, FEWEST_ROWS_A_TASK)
        post, compare = partial(tasks.post, self.size), partial(tasks.plausible_edges, fitted.scoring)
        with task("Finding similar rows"):
            buckets = shares(posted.frame.agg(sql.sum(sql.size("postings"))).collect()[0][0], size)
            found = exchanged(posted, post, buckets, compare, tasks.EDGES, _LARGEST_BUCKET * size)
            edges = kept(found.groupBy("first", "second").agg(sql.max("score").alias("score")))
            parts = form_parts(edges, self.size).toDF("item", "part").hint("merge")  # Spark would take it for small
            items = fitted.encoded.records.join(parts, "item", "left")
            return Parts(
                items.where("part is not null or copies > 1").withColumn("part", sql.coalesce("part", "item")), edges
            )

    def sample(self, fitted: Fitted, candidates: Parts) -> Assigned:
        rows, records, count, _ = fitted.encoded
        sampler = Sampler(partial(tasks.cluster, fitted.scoring), count, self.size)
        with task("Sampling clusters"):
            assigned = sampler(candidates.items)
        apart = sql.col("cluster") == tasks.APART
        assigned = reconciled(records, assigned.where(~apart), candidates.edges, sampler).union(assigned.where(apart))
        cluster = sql.when(apart, sql.xxhash64("row")).otherwise(sql.coalesce("cluster", "item")).alias("cluster")
        confidence = sql.coalesce("confidence", sql.lit(1.0)).alias("confidence")
        result = kept(rows.join(assigned, "item", "left").select("row", cluster, confidence))
        fitted.scoring.unpersist()
        return Assigned(result, partial(save_model, fitted.scoring.value.learnt.model))

    def _readings(self, local: RecordDomain) -> Readings:
        """One task chooses the fields from a sample, as one machine would from the table."""
        (frame, header, count), wanted = self.given, self.sample_size or SAMPLE_SIZE
        by_file = local.source_column is not None and header.cell(local.source_column) == "file"
        evidence = [header.cell(name) for name in header.names if name not in local.left_out]
        sample = frame.select("row", "file", *evidence)
        if count > wanted:
            hashed = sql.xxhash64("file", *evidence)
            sample = sample.where(chance(hashed) < wanted / count)
            # If most rows are copies of one, the sample holds either all of those or none.
            sample = frame.limit(wanted) if sample.isEmpty() else sample.orderBy(hashed).limit(2 * wanted)
        return fit_in_one_task(sample, lambda table: Readings.chosen(local, header.rows(table), by_file))

    def _standard_rows(self, readings: Readings, source: str | None) -> DataFrame:
        """Rows with equal standard forms are one item, unless they have a source to be kept apart by."""
        frame, header, count = self.given
        cells = sorted(
            set(map(header.cell, header.blank_rows().read_by(one.spec.columns for one in readings.fields))) - {"file"}
        )
        needed = dict.fromkeys(["row", "file", *cells, *([header.cell(source)] if source else [])])
        frame = frame.select(*needed, sql.xxhash64(sql.lit(0), *cells).alias("content"))
        standardise = partial(tasks.standardise, header, readings, source)
        schema = pa.schema({"row": pa.int64()} | readings.columns)
        rows = in_pieces(frame, ["content"], count, self.size, standardise, schema)
        item = sql.xxhash64(sql.concat_ws("\x1f", *readings.columns))
        if source:
            copy = sql.row_number().over(Window.partitionBy(item).orderBy("row"))
            item = sql.when(sql.col("source") == "", item).otherwise(sql.xxhash64(item, copy))
        return kept(rows.withColumn("item", item))
