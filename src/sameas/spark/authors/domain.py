"""The stages of telling authors apart, as Spark jobs. A part is a block of names, unless the block is too large."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from pyspark import Broadcast
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as sql

from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domains.authors.domain import AuthorOptions
from sameas.clustering.domains.authors.encoding.columns import Columns, find_columns
from sameas.clustering.domains.authors.encoding.mentions import MENTION_SCHEMA
from sameas.clustering.domains.authors.encoding.paper_tables import holds_papers
from sameas.clustering.domains.authors.evidence.model import save_weights
from sameas.clustering.domains.authors.evidence.rarity import Counts
from sameas.clustering.domains.authors.evidence.statistics import TOPIC_PAPERS, Statistics
from sameas.errors import SameasError
from sameas.formats.arrays import to_numpy
from sameas.runtime.progress import notes, task
from sameas.spark.authors import tasks
from sameas.spark.domain import Assigned, Parts, SparkDomain, commonest
from sameas.spark.frames import Pieces, fit_in_one_task, identity, in_pieces, kept
from sameas.spark.parts import form_parts, moved
from sameas.spark.reconciling import Sampler, reconciled_as_wholes
from sameas.text.languages import missing_values

MOST_COUNTS = 10_000_000
"""The number of counts of names and words that are broadcast, at 12 bytes each."""

_MOST_AUTHORS = 20_000  # of one paper, whose rows must share a piece however small the partition size is
_ROWS_INSPECTED = 1000


class Fitted(NamedTuple):
    mentions: DataFrame
    statistics: Broadcast


@dataclass
class SparkAuthors(SparkDomain):
    options: AuthorOptions

    def encode(self, constraints: Constraints) -> DataFrame:
        """MENTION_SCHEMA with `row` and `item`. A paper's rows are described together, as each other's coauthors."""
        header, columns = self.given.header, self._columns()
        cells = {role: header.cell(name) for role, name in columns.used.items()}
        texts = [_letters(cells[role]) for role in ("paper", "title") if role in cells]
        known = (sql.when(~text.isin(*missing_values()), text) for text in texts)
        paper = sql.xxhash64(sql.coalesce(*known, sql.col("row").cast("string")))
        frame = self.given.frame.select("row", "file", *cells.values(), paper.alias("unit"))
        describe, size = partial(tasks.describe, header, columns), max(self.size, _MOST_AUTHORS)
        with task("Reading names and titles"):
            described = in_pieces(frame, ["unit", "row"], self.given.row_count, size, describe, tasks.DESCRIBED)
            return kept(described.withColumn("item", identity(MENTION_SCHEMA.names)))

    def fit(self, encoded: DataFrame) -> Fitted:
        """As on one machine, counts come from all papers, and topics from those with the lowest hashes."""
        count, size = self.given.row_count, max(self.size, _MOST_AUTHORS)
        by_paper = encoded.withColumn("unit", _or_item("paper"))
        with task("Counting names and learning topics"):
            table = commonest(
                Pieces.of(by_paper, ["unit"], count, size), count, tasks.tally, tasks.TALLY, 1, MOST_COUNTS
            )[0]
            key, kind, times = (to_numpy(table[column]) for column in tasks.TALLY.names)
            names, tokens = (
                Counts(key[kind == one], times[kind == one].astype(np.int32)) for one in (tasks.NAMES, tasks.TOKENS)
            )
            papers = int(times[kind == tasks.PAPERS].sum())

            share = min(1.02 * min(self.sample_size or TOPIC_PAPERS, TOPIC_PAPERS) / papers, 1)
            sample = by_paper.where(sql.col("unit") / 2.0**63 <= 2 * share - 1)
            sample = in_pieces(sample, ["unit"], int(count * share), size, tasks.papers_of, MENTION_SCHEMA)
            statistics = replace(fit_in_one_task(sample, Statistics.fit), papers=papers, names=names, tokens=tokens)
            return Fitted(encoded, self.broadcast(statistics))

    def block(self, fitted: Fitted) -> Parts:
        mentions = fitted.mentions
        large = kept(mentions.where("block != 0").groupBy("block").count().where(sql.col("count") > self.size))
        if large.isEmpty():
            return Parts(mentions.withColumn("part", _or_item("block")), None)
        notes.warning(
            "The commonest surname and initial has %s mentions, more than a task may hold. Splitting and reconciling "
            "them takes time and a little accuracy; raise the partition size if memory allows.",
            f"{large.agg(sql.max('count')).collect()[0][0]:,}",
        )
        with task("Splitting large blocks"):
            to_split = mentions.join(large, "block", "left_semi")
            edges = _edges(to_split)
            parts = moved(to_split.select("item", sql.col("item").alias("part")), "part", form_parts(edges, self.size))
            placed = mentions.join(parts, "item", "left")
            return Parts(kept(placed.withColumn("part", sql.coalesce("part", _or_item("block")))), edges)

    def sample(self, fitted: Fitted, candidates: Parts) -> Assigned:
        (mentions, edges), count, settings = candidates, self.given.row_count, self.options.settings
        first, second = (partial(one.run, fitted.statistics, settings) for one in (tasks.FirstPass, tasks.SecondPass))
        with task("Telling authors apart"):
            noted = in_pieces(mentions, ["part", "item"], count, self.size, first, tasks.NOTES)
            by_paper = noted.groupBy("paper").agg(sql.collect_list("note").alias("notes"))
            mentions = mentions.drop("row").join(kept(by_paper), "paper", "left")
            sampler = Sampler(second, count, self.size)
            assigned = sampler(mentions)
        if edges is not None:
            assigned = reconciled_as_wholes(mentions.drop("part"), assigned, edges, sampler)
        rows = kept(fitted.mentions.select("row", "item").join(assigned, "item").select("row", "cluster", "confidence"))
        fitted.statistics.unpersist()
        return Assigned(rows, partial(save_weights, settings.weights))

    def _columns(self) -> Columns:
        header, blank = self.given.header, self.given.header.blank_rows()
        ignored = {blank.column_name(name, "to ignore") for name in self.options.ignore} | {blank.id_column}
        if holds_papers(header.rows(self.given.frame.limit(_ROWS_INSPECTED).toArrow()).table):
            raise SameasError(
                f"{blank.described}: each row is a paper, and Spark takes one author a row. "
                "Give each author a row, under 'name', or run without Spark."
            )
        return find_columns([name for name in header.names if name not in ignored], blank.described)


def _letters(cell: str) -> Column:
    return sql.trim(sql.regexp_replace(sql.lower(sql.col(cell).cast("string")), r"[^\p{L}\p{N}]+", " "))


def _or_item(key: str) -> Column:
    """A key to group by. A mention whose key is 0, for unknown, is a group by itself."""
    return sql.when(sql.col(key) != 0, sql.col(key)).otherwise(sql.col("item"))


def _edges(mentions: DataFrame) -> DataFrame:
    """Chain together the mentions of a block that share a value, such as a coauthor. Rarer values score higher."""

    def token(value: Column, strength: float) -> Column:
        return sql.struct(value.cast("long").alias("value"), sql.lit(strength).alias("strength"))

    def with_name(column: Column) -> Column:
        return sql.when(column != 0, sql.xxhash64("name_key", column))

    tokens = sql.concat(
        sql.array(
            token(sql.col("orcid"), 30.0),
            token(with_name(sql.col("paper")), 30.0),
            token(with_name(sql.col("venue")), 1.0),
            token(sql.col("name_key"), 0.0),
        ),
        sql.transform("coauthors", lambda coauthor: token(coauthor, 4.0)),
        sql.transform("affiliation", lambda word: token(with_name(word), 1.0)),
        sql.transform("words", lambda word: token(with_name(word), 0.0)),
    )
    held = mentions.select("block", "name_key", "item", sql.inline(tokens)).where("value != 0")
    sharing = Window.partitionBy("block", "value", "strength")
    score = sql.col("strength") - sql.log(sql.count("*").over(sharing)) / 10
    previous = sql.lag("item").over(sharing.orderBy("name_key", "item"))
    chained = held.select(previous.alias("first"), sql.col("item").alias("second"), score.alias("score"))
    return kept(chained.where("first != second").groupBy("first", "second").agg(sql.max("score").alias("score")))
