"""Pairs of records: comparing many at once, and scoring them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sameas.clustering.comparisons.registry import compare_field
from sameas.clustering.comparisons.whole_rows import WHOLE_ROW_COMPARISONS, compare_whole
from sameas.clustering.domains.records.encoding.records import Records
from sameas.runtime.jit import bare_kernel, inlined_subroutine
from sameas.runtime.parallel import ordered_map, spans
from sameas.runtime.progress import task
from sameas.runtime.ragged import opens_run

_PAIRS_A_JOB = 16_384


class Scorer(NamedTuple):
    """A model as look-up tables over C comparisons. A score is a sum of weights, capped by any of K rules."""

    prior: float
    weights: np.ndarray  # float32 [C, OUTCOMES]
    meets: np.ndarray  # int64 [C, OUTCOMES]: a bit for each condition that the outcome meets
    needs: np.ndarray  # int64 [K]: the bits of a rule's conditions
    limits: np.ndarray  # float64 [K]
    # With an encoder, two records' different names also add a weight that rises with the cosine of their vectors.
    value_of: np.ndarray = np.zeros(0, np.int32)  # [R]: a row of `vectors`, or a negative number
    vectors: np.ndarray = np.zeros((0, 0), np.float32)
    unrelated: float = 0.0
    per_cosine: float = 0.0


@dataclass(frozen=True)
class Pairs:
    first: np.ndarray  # int32 [P] records
    second: np.ndarray  # int32 [P]
    outcomes: np.ndarray  # uint16 [P, C]

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: np.ndarray) -> "Pairs":
        places = np.flatnonzero(chosen) if chosen.dtype == bool else chosen  # `take` is several times faster
        return Pairs(*(column.take(places, axis=0) for column in vars(self).values()))

    @classmethod
    def concatenated(cls, parts: Iterable["Pairs"]) -> "Pairs":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def joined_with(self, other: "Pairs") -> "Pairs":
        """The pairs of both, each once."""
        return Pairs.concatenated([self, other]).distinct()

    def distinct(self) -> "Pairs":
        """Each pair once, in order, with its lower record first. Outcomes do not depend on which comes first."""
        low, high = np.minimum(self.first, self.second), np.maximum(self.first, self.second)
        order = np.argsort(keys := low.astype(np.int64) << 32 | high, kind="stable")  # quick on sorted runs
        return Pairs(low, high, self.outcomes)[order[opens_run(keys[order])]]

    def scores(self, scorer: Scorer) -> np.ndarray:
        """float32 [P]: the log-odds that each pair is one entity."""
        scores = np.empty(len(self), np.float32)
        _score_outcomes(scorer, self.first, self.second, self.outcomes, scores)
        return scores


def distinct_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each unordered pair once, in order. The arrays broadcast, and pairs with a negative number are dropped."""
    keys = np.minimum(first, second, dtype=np.int64)
    keys <<= 32
    keys |= np.maximum(first, second)
    (keys := keys.ravel()).sort()  # in place, as this is the largest array of a run
    keys = keys[np.searchsorted(keys, 0) :]
    keys = keys[opens_run(keys)]
    second = keys.astype(np.int32)
    keys >>= 32
    return keys.astype(np.int32), second


def compare_pairs(records: Records, first: np.ndarray, second: np.ndarray, threads: int | None = 1) -> Pairs:
    outcomes = np.empty((len(first), records.cells.shape[1] + len(WHOLE_ROW_COMPARISONS)), np.uint16)
    pairs = Pairs(np.array(first, np.int32), np.array(second, np.int32), outcomes)

    def compare(span: tuple[int, int]) -> int:
        job = slice(*span)
        _compare(records, pairs.first[job], pairs.second[job], outcomes[job])
        return span[1] - span[0]

    with task("Comparing rows", len(first)) as advance:
        for done in ordered_map(compare, spans(len(first), _PAIRS_A_JOB), threads):
            advance(done)
    return pairs


@bare_kernel
def _compare(records: Records, first: np.ndarray, second: np.ndarray, outcomes: np.ndarray) -> None:
    for pair in range(len(first)):
        a, b = first[pair], second[pair]
        for field in range(records.cells.shape[1]):
            outcomes[pair, field] = compare_field(records, field, a, b)
        whole = compare_whole(records, a, b)
        for place in range(len(whole)):
            outcomes[pair, records.cells.shape[1] + place] = whole[place]


@inlined_subroutine
def _by_meaning(scorer: Scorer, a: int, b: int) -> float:
    if len(scorer.value_of) == 0:
        return 0.0
    one, other = scorer.value_of[a], scorer.value_of[b]
    if one == other or min(one, other) < 0:
        return 0.0
    cosine = 0.0
    for dimension in range(scorer.vectors.shape[1]):
        cosine += scorer.vectors[one, dimension] * scorer.vectors[other, dimension]
    return scorer.unrelated + scorer.per_cosine * cosine


@inlined_subroutine
def _capped(scorer: Scorer, total: float, met: int) -> float:
    for rule in range(len(scorer.needs) if met else 0):
        if met & scorer.needs[rule] == scorer.needs[rule]:
            total = min(total, scorer.limits[rule])
    return float(np.float32(total))


@bare_kernel
def _score_outcomes(
    scorer: Scorer, first: np.ndarray, second: np.ndarray, outcomes: np.ndarray, scores: np.ndarray
) -> None:
    for pair in range(len(scores)):
        total, met = scorer.prior + _by_meaning(scorer, first[pair], second[pair]), 0
        for column in range(outcomes.shape[1]):
            total += scorer.weights[column, outcomes[pair, column]]
        for column in range(outcomes.shape[1] if len(scorer.needs) else 0):
            met |= scorer.meets[column, outcomes[pair, column]]
        scores[pair] = _capped(scorer, total, met)


@inlined_subroutine
def score_pair(records: Records, scorer: Scorer, a: int, b: int) -> float:
    """What `Pairs.scores` gives, for one pair and with nothing stored."""
    total, met = scorer.prior + _by_meaning(scorer, a, b), 0
    for field in range(records.cells.shape[1]):
        outcome = compare_field(records, field, a, b)
        total += scorer.weights[field, outcome]
        met |= scorer.meets[field, outcome]
    whole = compare_whole(records, a, b)
    for place in range(len(whole)):
        total += scorer.weights[records.cells.shape[1] + place, whole[place]]
    return _capped(scorer, total, met)
