"""Drawing the pairs to ask about: merged ones for precision, and near misses for recall."""

from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from sameas.clustering.audit.estimates import Stratum
from sameas.clustering.domains.records.stages import Fitted
from sameas.runtime.ragged import grouped

QUESTIONS = 200
STRATA = 4
"""Of merged pairs, and again of near misses."""

_MOST_SCORED = 20_000
# A hundred answers can say little about many more near misses than this.
_NEAR_MISSES_PER_MERGED_PAIR = 8
_FEWEST_NEAR_MISSES = 100
_LOWEST_SCORE = -6.0


class Question(NamedTuple):
    """Are these two rows, numbered from 0, one entity?"""

    first: int
    second: int
    stratum: Stratum


class _Blocks(NamedTuple):
    """A stratum's pairs, which are numbered and not listed, as two clusters can have billions.

    A block pairs each row of one run of `members` with each row of another.
    """

    stratum: Stratum
    first: np.ndarray
    second: np.ndarray
    """[blocks]: where its two runs start."""
    width: np.ndarray
    """The length of the second run."""
    pairs: np.ndarray


class Population:
    """The merged pairs and near misses of a clustering, in strata by their scores.

    `clusters` has a number from 0 for each row. They need not be those that `fitted` gives, which only scores pairs.
    """

    def __init__(self, fitted: Fitted, clusters: np.ndarray) -> None:
        self._start, self._members = grouped(clusters, clusters.max(initial=0) + 1)
        later_mates = self._start[clusters[self._members] + 1] - np.arange(len(clusters)) - 1
        self._strata = [*self._merged(fitted, later_mates), *self._near(fitted, clusters, int(later_mates.sum()))]

    def draw(self, count: int = QUESTIONS, seed: int = 0) -> list[Question]:
        """A random sample in which the strata take turns, so that the first few dozen are a fair sample too."""
        random, drawn = np.random.default_rng(seed), []
        for stratum, first, second, width, pairs in self._strata:
            block, pair = _locate(_some_of(int(pairs.sum()), count, random), pairs)
            ends = self._members[[first[block] + pair // width[block], second[block] + pair % width[block]]]
            drawn.append([Question(a, b, stratum) for a, b in np.sort(ends.T).tolist()])
        turns = ([question for question in turn if question] for turn in zip_longest(*drawn))
        return list(islice((turn[place] for turn in turns for place in random.permutation(len(turn))), count))

    def _merged(self, fitted: Fitted, later_mates: np.ndarray) -> Iterator[_Blocks]:
        """If there are too many to score, a random sample stands for them all."""
        total = int(later_mates.sum())
        first, mate = _locate(_some_of(total, _MOST_SCORED, np.random.default_rng(0)), later_mates)
        second, one = first + 1 + mate, np.ones(len(first), np.int64)
        scores = _scores(fitted, self._members[first], self._members[second])
        for number, own in enumerate(_stratify(scores, one, _probability(-scores / 2, 0.05)), 1):
            stratum = Stratum(True, number, round(total * len(own) / len(scores)))
            yield _Blocks(stratum, first[own], second[own], one[own], one[own])

    def _near(self, fitted: Fitted, clusters: np.ndarray, merged_pairs: int) -> Iterator[_Blocks]:
        """Where two clusters are close, every pair of their rows is a near miss."""
        one, other, scores = _close_clusters(fitted, clusters)
        sizes = np.diff(self._start)
        pairs = sizes[one] * sizes[other]
        closer = pairs.cumsum() - pairs
        is_near = (closer < _NEAR_MISSES_PER_MERGED_PAIR * merged_pairs) & (scores > _LOWEST_SCORE)
        kept = slice(np.count_nonzero(is_near | (closer < _FEWEST_NEAR_MISSES)))
        for number, own in enumerate(_stratify(scores[kept], pairs[kept], _probability(scores[kept], 0.002)), 1):
            stratum = Stratum(False, number, int(pairs[own].sum()))
            yield _Blocks(stratum, self._start[one[own]], self._start[other[own]], sizes[other[own]], pairs[own])


def _some_of(total: int, count: int, random: np.random.Generator) -> np.ndarray:
    return random.choice(total, min(total, count), replace=False)


def _close_clusters(fitted: Fitted, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of clusters that have neighbouring rows, with the best score between those; the closest first."""
    problem = fitted.problem
    row = problem.per_record(np.arange(len(clusters)))
    near = problem.neighbouring_pairs(groups=clusters[row])
    split_copies = np.flatnonzero(clusters != clusters[row[problem.record_of_row]])
    originals = row[problem.record_of_row[split_copies]]
    ends = np.sort(clusters[[np.append(row[near.first], split_copies), np.append(row[near.second], originals)]], 0)
    scores = np.append(near.scores(fitted.scorer), _scores(fitted, split_copies, originals))
    order = np.argsort(-scores, kind="stable")
    best = order[np.sort(np.unique((ends[0].astype(np.int64) << 32 | ends[1])[order], return_index=True)[1])]
    return ends[0, best], ends[1, best], scores[best]


def _stratify(scores: np.ndarray, pairs: np.ndarray, error_rate: np.ndarray) -> list[np.ndarray]:
    """Places, in bands of scores. The bands are cut so that equal samples of them approach Neyman allocation."""
    order = np.argsort(scores, kind="stable")
    effort = (pairs * np.sqrt(error_rate))[order]
    band = ((effort.cumsum() - effort / 2) / effort.sum() * STRATA).astype(int)
    return [order[band == each] for each in np.unique(band)]


def _probability(log_odds: np.ndarray, least: float) -> np.ndarray:
    """Bounded, so that pairs of which the model is sure are asked about too."""
    return np.clip((1 + np.tanh(log_odds / 2)) / 2, least, 0.5)


def _locate(numbers: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With runs of these sizes laid end to end: the run that each number is in, and its place there."""
    ends = sizes.cumsum()
    run = np.searchsorted(ends, numbers, "right")
    return run, numbers - (ends - sizes)[run]


def _scores(fitted: Fitted, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    record = fitted.problem.record_of_row
    return fitted.problem.compare(record[first], record[second]).scores(fitted.scorer)
