"""The stages of clustering records, as Spark jobs."""

import json
import pickle
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import Broadcast
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as sql

from sameas.clustering.columns.selection import FieldSpec
from sameas.clustering.domains.records.domain import RecordDomain
from sameas.clustering.domains.records.found import description
from sameas.clustering.model.file import model_from_json
from sameas.clustering.model.weights import Model
from sameas.formats.arrays import string_scalar, to_numpy
from sameas.runtime.progress import notes, task
from sameas.spark.frames import chance, fitted, in_pieces, kept, lowest
from sameas.spark.inputs import Input
from sameas.spark.parts import form_parts
from sameas.spark.reconciling import Sampler, reconciled
from sameas.spark.records import tasks
from sameas.spark.records.forms import Readings, choose_readings
from sameas.spark.records.frequencies import Frequencies
from sameas.spark.records.neighbours import KEYS

SAMPLE_SIZE = 200_000
MOST_TERMS = 4_000_000
"""So many counts reach every executor, at 16 bytes each."""

_LARGEST_NEIGHBOURHOOD = 64
_SHARDS_A_PIECE = 4


def _readings(given: Input, domain: RecordDomain, model: Model | None, sample_size: int) -> Readings:
    header, left_out, kinds, entity = given.header, domain.left_out, domain.kinds, domain.options.entity
    across_files = domain.source_column is not None and header.cell(domain.source_column) == "file"
    evidence = [header.cell(name) for name in header.names if name not in left_out]
    sample = given.frame.select("row", "file", *evidence)
    if given.count > sample_size:
        hashed = sql.xxhash64("file", *evidence)
        sample = sample.where(chance(hashed) < sample_size / given.count)
        # Should one row fill most of the table, the sample holds either too much or nothing.
        sample = (
            sample.orderBy(hashed).limit(2 * sample_size) if not sample.isEmpty() else given.frame.limit(sample_size)
        )

    def choose(rows: pa.Table) -> bytes:
        return pickle.dumps(choose_readings(header.rows(rows), model, left_out, kinds, entity, across_files))

    readings: Readings = pickle.loads(fitted(sample, choose))
    for reading in readings.fields:
        if reading.ambiguity:
            notes.warning('column "%s": %s', reading.columns[0], reading.ambiguity)
    specs = [FieldSpec(each.columns, each.kind) for each in readings.fields]
    notes.info("%s", " ".join(description(readings.entity, specs, readings.ignored).lines()))
    return readings


def _standard_rows(given: Input, readings: Readings, source: str | None, size: int) -> DataFrame:
    """`row, item, source` and the forms. Equal rows are one item, unless they have a source."""
    header = given.header
    cells = sorted({header.cell(name) for reading in readings.fields for name in reading.columns} - {"file"})

    def standardise(piece: pa.Table) -> pa.Table:
        rows = header.rows(piece)
        sources = pc.utf8_trim_whitespace(rows.text(source)) if source else pa.repeat(string_scalar(""), len(rows))
        forms = {name: reading.forms(rows) for name, reading in zip(readings.names, readings.fields, strict=True)}
        return pa.table({"row": piece["row"], "source": sources} | forms)

    schema = pa.schema({"row": pa.int64()} | dict.fromkeys(["source", *readings.names], pa.string()))
    needed = dict.fromkeys(["row", "file", *cells, *([header.cell(source)] if source else [])])
    frame = given.frame.select(*needed, sql.xxhash64(sql.lit(0), *cells).alias("content"))
    rows = in_pieces(frame, ["content"], given.count, size, standardise, schema)
    item = sql.xxhash64(sql.concat_ws("\x1f", "source", *readings.names))
    if source:
        copy = sql.row_number().over(Window.partitionBy(item).orderBy("row"))
        item = sql.when(sql.col("source") == "", item).otherwise(sql.xxhash64(item, copy))
    return kept(rows.withColumn("item", item))


def _frequencies(records: DataFrame, readings: Readings, count: int, size: int) -> Frequencies:
    tallies = in_pieces(records, ["item"], count, size, partial(tasks.tally, readings), tasks.TALLY)
    repeated = kept(tallies.groupBy("term").agg(sql.sum("times").alias("times")).where("times > 1"))
    commonest, complete = lowest(repeated, -sql.log("times"), MOST_TERMS)
    table = commonest.toArrow().sort_by("term")
    return Frequencies(to_numpy(table["term"]), to_numpy(table["times"]), count, complete)


def _neighbourhoods(records: DataFrame, count: int, sample_size: int) -> DataFrame:
    """Some seeds, and the records that share a rare key with them. A plain sample would hold few duplicates."""
    if count <= sample_size:
        return records.drop("postings").withColumn("is_seed", sql.lit(True))
    records = records.withColumn("ticket", chance("item", 2))
    posted = records.select("item", "ticket", sql.inline("postings")).where(f"times <= {_LARGEST_NEIGHBOURHOOD}")
    early = sql.col("ticket") < 2 * sample_size / count
    called = posted.where(early).groupBy("key").agg(sql.min("ticket").alias("turn"))
    turns = posted.join(called, "key").select("item", "turn").union(records.where(early).select("item", "ticket"))
    turns = kept(turns.groupBy("item").agg(sql.min("turn").alias("turn")))
    chosen, _ = lowest(turns, sql.log(sql.col("turn") + 1e-18), sample_size)
    last = chosen.agg(sql.max("turn")).collect()[0][0]
    return records.join(chosen, "item").withColumn("is_seed", sql.col("ticket") <= last).drop("postings")


def _edges(records: DataFrame, scoring: Broadcast, count: int, size: int) -> DataFrame:
    posted = records.select("*", sql.inline("postings")).drop("postings", "copies")
    shards = sql.floor(sql.col("times") * _SHARDS_A_PIECE / size) + 1
    posted = posted.withColumn("shard", sql.xxhash64("key", sql.pmod("place", shards))).drop("times")
    found = in_pieces(
        posted, ["shard", "place", "item"], KEYS * count, size, lambda piece: scoring.value.edges(piece), tasks.EDGES
    )
    return kept(found.groupBy("first", "second").agg(sql.max("score").alias("score")))


def cluster_records(given: Input, domain: RecordDomain, size: int, sample_size: int | None) -> tuple[DataFrame, Model]:
    """`row, cluster, confidence`, and the model. `domain` holds the options, with rows that have only the header."""
    context, sample_size = given.frame.sparkSession.sparkContext, sample_size or SAMPLE_SIZE
    model = domain.options.model and domain.options.model.without(domain.left_out)
    with task("Reading columns"):
        readings = _readings(given, domain, model, sample_size)
        rows = _standard_rows(given, readings, domain.source_column, size)
        content = ["item", "source", *readings.names]
        records = kept(rows.groupBy(*content).agg(sql.count("*").alias("copies")))
        count = records.count()
    with task("Counting words and values"):
        frequencies = _frequencies(records, readings, count, size)
        counts = context.broadcast(frequencies)
        schema = pa.schema({"item": pa.int64(), "copies": pa.int64()} | dict.fromkeys(content[1:], pa.string()))
        schema = schema.append(pa.field("postings", tasks.POSTINGS))
        posted = kept(
            in_pieces(
                records, ["item"], count, size, lambda piece: tasks.with_postings(readings, counts.value, piece), schema
            )
        )
    with task("Learning what a match looks like"):
        sample = _neighbourhoods(posted, count, sample_size)
        learnt = json.loads(fitted(sample, lambda table: tasks.fit(readings, counts.value, model, table)))
        model = model_from_json(learnt["model"], "the learnt model")
        frequencies = replace(frequencies, usual_row_rarity=learnt["usual_row_rarity"])
        scoring = context.broadcast(tasks.Scoring(readings, frequencies, model, domain.options.settings))
    with task("Finding similar rows"):
        edges = _edges(posted, scoring, count, size)
    with task("Sampling clusters"):
        parts = form_parts(records.select(sql.col("item").alias("node"), sql.lit(1).alias("size")), edges, size)
        sampler = Sampler(lambda piece: scoring.value.cluster(piece), count, size)
        assigned = sampler(records.join(parts.toDF("item", "part"), "item"))
    alone = assigned.where(sql.col("cluster") == tasks.APART)
    assigned = reconciled(records, assigned.where(sql.col("cluster") != tasks.APART), edges, sampler).union(alone)
    cluster = sql.when(sql.col("cluster") == tasks.APART, sql.xxhash64("row")).otherwise(sql.col("cluster"))
    result = kept(rows.join(assigned, "item").select("row", cluster.alias("cluster"), "confidence"))
    for shared in (counts, scoring):
        shared.unpersist()
    return result, model
