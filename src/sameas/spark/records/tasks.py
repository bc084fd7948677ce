"""What executors do with a piece of the records. A record is an `item`, its `source`, `copies` and standard forms."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from sameas.clustering.columns.fields import Field
from sameas.clustering.constraints.links import NO_SOURCE, Constraints
from sameas.clustering.domains.records.encoding import encode
from sameas.clustering.domains.records.pairs import compare_pairs
from sameas.clustering.domains.records.problem import PLAUSIBLE, Problem
from sameas.clustering.domains.records.sampling import sample_clusters
from sameas.clustering.domains.records.stages import Candidates, Fitted
from sameas.clustering.model.file import model_as_json
from sameas.clustering.model.learning import learn
from sameas.clustering.model.weights import Model
from sameas.clustering.rows import is_filled
from sameas.clustering.settings import Settings
from sameas.formats.arrays import from_numpy, single_chunk, sorted_distinct, to_numpy
from sameas.runtime.ragged import starts
from sameas.spark.reconciling import named_by_least
from sameas.spark.records.forms import Readings
from sameas.spark.records.frequencies import Frequencies, Terms
from sameas.spark.records.neighbours import neighbouring, postings

TALLY = pa.schema({"term": pa.int64(), "times": pa.int64()})
POSTINGS = pa.list_(pa.struct({"key": pa.int64(), "times": pa.int64(), "place": pa.int64()}))
EDGES = pa.schema({"first": pa.int64(), "second": pa.int64(), "score": pa.float64()})
APART = 0
"""The cluster of a record too empty for its copies to be one entity."""

_NO_PAIRS = np.zeros((0, 2), np.int64)
_MOST_COPIES = 8


def _sources(piece: pa.Table) -> np.ndarray:
    texts = single_chunk(piece["source"])
    return np.where(is_filled(texts), sorted_distinct(texts)[1], NO_SOURCE).astype(np.int64)


def _terms(readings: Readings, piece: pa.Table) -> tuple[Terms, np.ndarray]:
    """With each row's record. Rows of one item are one record."""
    fields = readings.as_fields(piece)
    records, record_of_row = encode(fields, to_numpy(piece["item"]))
    return Terms(fields, records), record_of_row


def tally(readings: Readings, piece: pa.Table) -> pa.Table:
    return _terms(readings, piece)[0].tally()


def with_postings(readings: Readings, frequencies: Frequencies, piece: pa.Table) -> pa.Table:
    terms, record_of_row = _terms(readings, piece)
    record, *found = postings(terms, frequencies)
    offsets = from_numpy(starts(np.bincount(record, minlength=len(piece))).astype(np.int32))
    values = pa.StructArray.from_arrays(list(map(from_numpy, found)), fields=list(POSTINGS.value_type))
    return piece.append_column("postings", pa.ListArray.from_arrays(offsets, values).take(from_numpy(record_of_row)))


def _problem(fields: list[Field], frequencies: Frequencies, piece: pa.Table) -> Problem:
    problem = Problem(fields, Constraints(_sources(piece), _NO_PAIRS, _NO_PAIRS), 1)
    problem.records = frequencies.rate(Terms(fields, problem.records))
    return problem


def _with_copies(piece: pa.Table) -> tuple[pa.Table, np.ndarray]:
    """A row for each copy, and where each record's rows start. A few of a record's copies stand for them all."""
    copies = np.minimum(to_numpy(piece["copies"]), _MOST_COPIES)
    return piece.take(from_numpy(np.arange(len(piece)).repeat(copies))), starts(copies)


def fit(readings: Readings, frequencies: Frequencies, model: Model | None, sample: pa.Table) -> bytes:
    """The model, unless it is given, and how much a usual row says. The sample is seeds and the records near them."""
    sample = _with_copies(sample.sort_by("item"))[0]
    problem = _problem(readings.as_fields(sample), frequencies, sample)
    seeds = problem.per_record(to_numpy(sample["is_seed"]))
    usual = float(np.median(problem.records.row_rarity[seeds] if seeds.any() else problem.records.row_rarity))
    if model is None:
        assert readings.entity
        model = learn(problem.observed(readings.entity, among=frequencies.records))
    return json.dumps({"model": model_as_json(model), "usual_row_rarity": usual}).encode()


@dataclass(frozen=True)
class Scoring:
    readings: Readings
    frequencies: Frequencies
    model: Model
    settings: Settings

    def edges(self, piece: pa.Table) -> pa.Table:
        """The plausible pairs, from records in order of `key` and place."""
        terms, record_of_row = _terms(self.readings, piece)
        item, source = np.empty((2, len(terms.records.cells)), np.int64)
        item[record_of_row], source[record_of_row] = to_numpy(piece["item"]), _sources(piece)
        first, second = neighbouring(to_numpy(piece["key"]), record_of_row)
        allowed = (source[first] != source[second]) | (source[first] == NO_SOURCE)
        pairs = compare_pairs(self.frequencies.rate(terms), first[allowed], second[allowed])
        scores = pairs.scores(self.model.scorer(self.settings.strictness))
        ends = np.sort([item[pairs.first], item[pairs.second]], axis=0)[:, scores > PLAUSIBLE]
        return pa.table({"first": ends[0], "second": ends[1], "score": scores[scores > PLAUSIBLE].round(3)})

    def cluster(self, piece: pa.Table) -> pa.Table:
        """As on one machine."""
        rows, first = _with_copies(piece)
        problem = _problem(self.readings.as_fields(rows), self.frequencies, rows)
        scorer, initial = self.model.scorer(self.settings.strictness), None
        if "start" in piece.column_names:
            initial = problem.per_record(np.unique(to_numpy(rows["start"]), return_inverse=True)[1])
        settings = replace(self.settings, threads=1)
        sampled = sample_clusters(
            Fitted(problem, self.model, scorer, {}),
            Candidates(problem.plausible_pairs(scorer), None, initial),
            settings,
        )
        labels, apart = sampled.labels[first[:-1]], sampled.labels[first[:-1]] != sampled.labels[first[1:] - 1]
        clusters = np.where(apart, APART, named_by_least(to_numpy(piece["item"]), labels))
        columns = {"cluster": clusters, "confidence": sampled.confidence[first[:-1]]}
        return pa.table({"item": piece["item"], "part": piece["part"]} | columns)
