"""What executors do with a piece of the records. A record is an `item`, its `source`, `copies` and standard forms."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import Broadcast

from sameas.clustering.constraints.links import NO_SOURCE, Constraints
from sameas.clustering.domain import Domain
from sameas.clustering.domains.records.encoding.encoder import encode
from sameas.clustering.domains.records.pairs import compare_pairs, distinct_pairs
from sameas.clustering.domains.records.problem import PLAUSIBLE, Problem
from sameas.clustering.domains.records.sampling import Sampled, sample_clusters
from sameas.clustering.domains.records.stages import Candidates, Fitted
from sameas.clustering.model.learning import learn
from sameas.clustering.model.weights import Model
from sameas.clustering.pipeline import find_clusters
from sameas.clustering.rows import is_filled
from sameas.clustering.settings import Settings
from sameas.formats.arrays import from_numpy, single_chunk, sorted_distinct, string_scalar, to_numpy
from sameas.runtime.ragged import starts
from sameas.spark.exchange import BLOCK_BYTES, in_blocks
from sameas.spark.inputs import Header
from sameas.spark.reconciling import assignments, named_by_least
from sameas.spark.records.forms import Readings
from sameas.spark.records.frequencies import Frequencies, Terms
from sameas.spark.records.neighbours import Postings, addresses, neighbouring, postings
from sameas.spark.records.screen import Screen

POSTINGS = pa.list_(pa.struct({"key": pa.int64(), "times": pa.int64(), "place": pa.int64()}))
EDGES = pa.schema({"first": pa.int64(), "second": pa.int64(), "score": pa.float64()})
APART = 0
"""The cluster of a record that is too empty for its copies to be one entity."""

_MOST_COPIES = 8


class Learnt(NamedTuple):
    """What the sample shows."""

    model: Model
    screen: Screen
    usual_row_rarity: float
    usual_cells: float


class Scoring(NamedTuple):
    """All that a task needs to score pairs."""

    readings: Readings
    frequencies: Frequencies
    learnt: Learnt
    settings: Settings


@dataclass(frozen=True)
class _Piece(Domain[Sampled]):
    """Some of a table's rows, scored with the whole table's counts and model."""

    rows: pa.Table
    scoring: Scoring

    def encode(self, constraints: Constraints) -> Problem:
        problem = Problem(self.scoring.readings.as_fields(self.rows), constraints, 1, self.scoring.frequencies.counts)
        problem.usual_cells = self.scoring.learnt.usual_cells
        return problem

    def fit(self, encoded: Problem) -> Fitted:
        model = self.scoring.learnt.model
        return Fitted(encoded, model, model.scorer(self.scoring.settings.strictness), {})

    def block(self, fitted: Fitted) -> Candidates:
        problem, initial = fitted.problem, None
        if "start" in self.rows.column_names:
            initial = problem.per_record(np.unique(to_numpy(self.rows["start"]), return_inverse=True)[1])
        return Candidates(problem.plausible_pairs(fitted.scorer), None, initial)

    def sample(self, fitted: Fitted, candidates: Candidates) -> Sampled:
        return sample_clusters(fitted, candidates, self.scoring.settings)


def standardise(header: Header, readings: Readings, source: str | None, piece: pa.Table) -> pa.Table:
    rows = header.rows(piece)
    sources = pc.utf8_trim_whitespace(rows.text(source)) if source else pa.repeat(string_scalar(""), len(rows))
    forms = {name: reading.forms(rows) for name, reading in zip(readings.names, readings.fields, strict=True)}
    return pa.table({"row": piece["row"], "source": sources} | forms)


def tally(readings: Readings, piece: pa.Table) -> pa.Table:
    fields = readings.as_fields(piece)
    return Terms(fields, encode(fields, to_numpy(piece["item"]))[0]).tally()


def with_postings(readings: Readings, frequencies: Broadcast, piece: pa.Table) -> pa.Table:
    fields = readings.as_fields(piece)
    records, record_of_row = encode(fields, to_numpy(piece["item"]))
    record, *found = postings(Terms(fields, records), frequencies.value)
    offsets = from_numpy(starts(np.bincount(record, minlength=len(piece))).astype(np.int32))
    values = pa.StructArray.from_arrays(list(map(from_numpy, found)), fields=list(POSTINGS.value_type))
    return piece.append_column("postings", pa.ListArray.from_arrays(offsets, values).take(from_numpy(record_of_row)))


def fit(readings: Readings, frequencies: Broadcast, strictness: float, sample: pa.Table) -> Learnt:
    """The model is learnt unless it was given."""
    sample = _with_copies(sample.sort_by("item"))[0]
    problem = Problem(readings.as_fields(sample), _constraints(sample), 1, frequencies.value.counts)
    if isinstance(readings.about, Model):
        model, pairs = readings.about, problem.neighbouring_pairs()
    else:
        observed = problem.observed(readings.about, among=frequencies.value.records)
        model, pairs = learn(observed), observed.pairs
    forms = sample.take(from_numpy(problem.per_record(np.arange(len(sample))))).select(readings.names)
    screen = Screen.fit(forms, pairs.first, pairs.second, pairs.scores(model.scorer(strictness)))
    seeds = problem.per_record(to_numpy(sample["is_seed"]))
    usual = float(np.median(problem.records.row_rarity[seeds] if seeds.any() else problem.records.row_rarity))
    return Learnt(model, screen, usual, problem.usual_cells)


def post(size: int, buckets: int, piece: pa.Table) -> Iterator[tuple[int, pa.Table]]:
    """A copy of each record for each of its `postings`."""
    posted, records = Postings.listed(piece["postings"]), piece.drop_columns(["postings", "copies"])
    shard, home = addresses(posted, size)
    for bucket, chosen in in_blocks(shard, buckets, BLOCK_BYTES * len(records) // records.nbytes + 1):
        copies = records.take(from_numpy(posted.record[chosen]))
        for name, column in (("shard", shard), ("place", posted.place), ("home", home)):
            copies = copies.append_column(name, from_numpy(column[chosen]))
        yield bucket, copies


def plausible_edges(scoring: Broadcast, bucket: pa.Table) -> pa.Table:
    """EDGES, from the copies that were posted to some shards."""
    readings, frequencies, learnt, settings = scoring.value
    first, second = neighbouring(*(to_numpy(bucket[name]) for name in ("shard", "place", "home")))
    passes = learnt.screen.passes(bucket.select(readings.names), first, second)
    chosen, ends = np.unique(np.append(first[passes], second[passes]), return_inverse=True)
    if not len(piece := bucket.take(from_numpy(chosen))):
        return EDGES.empty_table()
    records, record_of_row = encode(readings.as_fields(piece), to_numpy(piece["item"]), frequencies.counts)
    item, source = np.empty((2, len(records.cells)), np.int64)
    item[record_of_row], source[record_of_row] = to_numpy(piece["item"]), _constraints(piece).source
    first, second = distinct_pairs(*record_of_row[ends].reshape(2, -1))
    allowed = (source[first] != source[second]) | (source[first] == NO_SOURCE)
    pairs = compare_pairs(records, first[allowed], second[allowed])
    scores = pairs.scores(learnt.model.scorer(settings.strictness))
    ends = np.sort([item[pairs.first], item[pairs.second]], axis=0)[:, scores > PLAUSIBLE]
    return pa.table({"first": ends[0], "second": ends[1], "score": scores[scores > PLAUSIBLE].round(3)})


def cluster(scoring: Broadcast, piece: pa.Table) -> pa.Table:
    rows, start = _with_copies(piece)
    sampled = find_clusters(_Piece(rows, scoring.value), _constraints(rows))
    first, last = sampled.labels[start[:-1]], sampled.labels[start[1:] - 1]
    clusters = np.where(first == last, named_by_least(to_numpy(piece["item"]), first), APART)
    return assignments(piece, clusters, sampled.confidence[start[:-1]])


def _constraints(piece: pa.Table) -> Constraints:
    texts, no_pairs = single_chunk(piece["source"]), np.zeros((0, 2), np.int64)
    sources = np.where(is_filled(texts), sorted_distinct(texts)[1], NO_SOURCE)
    return Constraints(sources.astype(np.int64), no_pairs, no_pairs)


def _with_copies(piece: pa.Table) -> tuple[pa.Table, np.ndarray]:
    """A row for each of a record's first few copies, and where each record's rows start."""
    copies = np.minimum(to_numpy(piece["copies"]), _MOST_COPIES)
    return piece.take(from_numpy(np.arange(len(piece)).repeat(copies))), starts(copies)
