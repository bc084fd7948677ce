"""The stages of telling authors apart, as Spark jobs. Blocks of names are the parts, unless one is too large."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as sql

from sameas.clustering.domains.authors.encoding.columns import Columns
from sameas.clustering.domains.authors.encoding.mentions import MENTION_SCHEMA, describe_rows
from sameas.clustering.domains.authors.evidence.rarity import Counts
from sameas.clustering.domains.authors.evidence.statistics import TOPIC_PAPERS, Statistics, one_row_a_paper
from sameas.clustering.domains.authors.partition import AuthorSettings, cluster_partition
from sameas.formats.arrays import from_numpy, single_chunk, to_numpy
from sameas.runtime.progress import notes, task
from sameas.spark.frames import fitted, identity, in_pieces, kept, lowest
from sameas.spark.inputs import Input
from sameas.spark.parts import form_parts
from sameas.spark.reconciling import Sampler, named_by_least, reconciled_by_ties
from sameas.text.languages import missing_values

MOST_COUNTS = 10_000_000
"""So many counts of names and words reach every executor, at 12 bytes each."""

_MOST_AUTHORS = 20_000  # of one paper, which must not be cut however small the partitions
_PAPERS, _NAMES, _TOKENS = range(3)
_TALLY = pa.schema({"key": pa.int64(), "kind": pa.int64(), "times": pa.int64()})
_NOTES = pa.schema({"paper": pa.int64(), "note": pa.list_(pa.int64())})


def _letters(column: Column) -> Column:
    return sql.trim(sql.regexp_replace(sql.lower(column.cast("string")), r"[^\p{L}\p{N}]+", " "))


def _mentions(given: Input, columns: Columns, size: int) -> DataFrame:
    """MENTION_SCHEMA with `row` and `item`. The rows of a paper are described together, as each other's coauthors."""
    header = given.header
    cells = {role: header.cell(name) for role, name in columns.used.items()}
    texts = [_letters(sql.col(cells[role])) for role in ("paper", "title") if role in cells]
    paper = sql.coalesce(
        *(sql.when(~text.isin(*missing_values()), text) for text in texts), sql.col("row").cast("string")
    )
    frame = given.frame.select("row", "file", *cells.values(), sql.xxhash64(paper).alias("unit"))

    def describe(piece: pa.Table) -> pa.Table:
        table = header.rows(piece).table
        if columns.authors and pa.types.is_list((listed := piece[cells["authors"]]).type):
            table = table.set_column(table.column_names.index(columns.authors), columns.authors, listed)
        return describe_rows(table, columns).append_column("row", piece["row"])

    schema = MENTION_SCHEMA.append(pa.field("row", pa.int64()))
    described = in_pieces(frame, ["unit", "row"], given.count, max(size, _MOST_AUTHORS), describe, schema)
    return kept(described.withColumn("item", identity(MENTION_SCHEMA.names)))


def _tally(piece: pa.Table) -> pa.Table:
    own = Statistics.fit(piece, with_topics=False)
    kinds = (Counts(np.zeros(1, np.int64), np.array([own.papers])), own.names, own.tokens)
    keys, times = map(np.concatenate, zip(*kinds, strict=True))
    return pa.table({"key": keys, "kind": np.arange(3).repeat([len(one.keys) for one in kinds]), "times": times})


def _statistics(mentions: DataFrame, count: int, size: int, sample_size: int | None) -> Statistics:
    """Counts over all papers, and topics from those with the lowest hashes: both as on one machine."""
    size = max(size, _MOST_AUTHORS)
    by_paper = mentions.withColumn("unit", sql.when(sql.col("paper") != 0, sql.col("paper")).otherwise(sql.col("item")))
    tallies = in_pieces(by_paper, ["unit"], count, size, _tally, _TALLY)
    sums = kept(tallies.groupBy("key", "kind").agg(sql.sum("times").alias("times")))
    table = lowest(sums, -sql.log("times"), MOST_COUNTS)[0].toArrow().sort_by("key")
    key, kind, times = (to_numpy(table[column]) for column in _TALLY.names)
    names, tokens = (Counts(key[kind == one], times[kind == one].astype(np.int32)) for one in (_NAMES, _TOKENS))
    papers = int(times[kind == _PAPERS].sum())

    share = min(1.02 * min(sample_size or TOPIC_PAPERS, TOPIC_PAPERS) / papers, 1)
    sample = by_paper.where(sql.col("unit") / 2.0**63 <= 2 * share - 1)
    once = in_pieces(
        sample,
        ["unit"],
        int(count * share),
        size,
        lambda piece: piece.take(from_numpy(one_row_a_paper(piece))),
        MENTION_SCHEMA,
    )
    packed = fitted(once, lambda rows: Statistics.fit(rows).to_bytes())
    return replace(Statistics.from_bytes(packed), papers=papers, names=names, tokens=tokens)


def _ties(mentions: DataFrame) -> DataFrame:
    """Edges that chain together the mentions of a block that have something in common. The rarer, the stronger."""

    def clue(value: Column, strength: float) -> Column:
        return sql.struct(value.cast("long").alias("value"), sql.lit(strength).alias("strength"))

    def with_name(column: Column) -> Column:
        return sql.when(column != 0, sql.xxhash64("name_key", column))

    clues = sql.concat(
        sql.array(
            clue(sql.col("orcid"), 30.0),
            clue(with_name(sql.col("paper")), 30.0),
            clue(with_name(sql.col("venue")), 1.0),
            clue(sql.col("name_key"), 0.0),
        ),
        sql.transform("coauthors", lambda coauthor: clue(coauthor, 4.0)),
        sql.transform("affiliation", lambda word: clue(with_name(word), 1.0)),
        sql.transform("words", lambda word: clue(with_name(word), 0.0)),
    )
    held = mentions.select("block", "name_key", "item", sql.inline(clues)).where("value != 0")
    sharing = Window.partitionBy("block", "value", "strength")
    score = sql.col("strength") - sql.log(sql.count("*").over(sharing)) / 10
    previous = sql.lag("item").over(sharing.orderBy("name_key", "item"))
    chained = held.select(previous.alias("first"), sql.col("item").alias("second"), score.alias("score"))
    return kept(chained.where("first != second").groupBy("first", "second").agg(sql.max("score").alias("score")))


def _in_parts(mentions: DataFrame, size: int) -> tuple[DataFrame, DataFrame | None]:
    """The mentions with their `part`, and the edges within the blocks that had to be split."""
    named = sql.col("block") != 0
    whole = sql.when(named, sql.col("block")).otherwise(sql.col("item"))
    large = kept(mentions.where(named).groupBy("block").count().where(sql.col("count") > size))
    if large.isEmpty():
        return mentions.withColumn("part", whole), None
    notes.warning(
        "The commonest surname and initial has %s mentions, more than a task may hold. Splitting and reconciling "
        "them takes time and a little accuracy; raise the partition size if memory allows.",
        f"{large.agg(sql.max('count')).collect()[0][0]:,}",
    )
    crowd = mentions.join(large, "block", "left_semi")
    edges = _ties(crowd)
    parts = form_parts(crowd.select(sql.col("item").alias("node"), sql.lit(1).alias("size")), edges, size)
    joined = mentions.join(parts.toDF("item", "part"), "item", "left")
    return kept(joined.withColumn("part", sql.coalesce("part", whole))), edges


def _note(statistics: Broadcast, settings: AuthorSettings, piece: pa.Table) -> pa.Table:
    note = cluster_partition(piece, statistics.value, settings, final=False)["note"]
    return pa.table({"paper": piece["paper"], "note": note}).filter(note.is_valid())


def _cluster(statistics: Broadcast, settings: AuthorSettings, piece: pa.Table) -> pa.Table:
    start = piece["start"] if "start" in piece.column_names else None
    result = cluster_partition(piece, statistics.value, settings, single_chunk(piece["notes"]), start)
    person = to_numpy(result["person"])
    # A person with an ORCID has one name in every part.
    has_orcid = np.isin(person, person[to_numpy(piece["orcid"]) != 0])
    cluster = np.where(has_orcid, person, named_by_least(to_numpy(piece["item"]), person))
    columns = {"cluster": cluster, "confidence": to_numpy(result["confidence"]).round(3)}
    return pa.table({"item": piece["item"], "part": piece["part"]} | columns)


def cluster_authors(
    given: Input, columns: Columns, settings: AuthorSettings, size: int, sample_size: int | None
) -> DataFrame:
    """`row, cluster, confidence`."""
    with task("Reading names and titles"):
        mentions = _mentions(given, columns, size)
    with task("Counting names and learning topics"):
        statistics = given.frame.sparkSession.sparkContext.broadcast(
            _statistics(mentions, given.count, size, sample_size)
        )
    with task("Telling authors apart"):
        placed, edges = _in_parts(mentions, size)
        noted = in_pieces(placed, ["part", "item"], given.count, size, partial(_note, statistics, settings), _NOTES)
        by_paper = noted.where("paper != 0").groupBy("paper").agg(sql.collect_list("note").alias("notes"))
        placed = placed.drop("row").join(kept(by_paper), "paper", "left")
        sampler = Sampler(partial(_cluster, statistics, settings), given.count, size)
        assigned = sampler(placed)
    if edges is not None:
        assigned = reconciled_by_ties(placed.drop("part"), assigned, edges, sampler)
    result = kept(mentions.select("row", "item").join(assigned, "item").select("row", "cluster", "confidence"))
    statistics.unpersist()
    return result
