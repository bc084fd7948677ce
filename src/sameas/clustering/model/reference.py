"""Learning which differences matter from a reference list, whose own rows are distinct."""

from dataclasses import replace

import numpy as np

from sameas.clustering.comparisons.levels import MOST_LEVELS, STEPS, Sense
from sameas.clustering.domains.records.pairs import Pairs, distinct_pairs
from sameas.clustering.domains.records.problem import Problem
from sameas.clustering.model.weights import Model, senses

_ALIKE = 1.0  # log-odds
_NEIGHBOURS, _MOST_ASKED = 4, 10_000
_SMOOTHING_PAIRS = 3


def with_reference(model: Model, problem: Problem, across: Pairs, is_listed: np.ndarray) -> Model:
    """A conflict weighs more by how much commoner it is among the list's look-alikes than among the matches.

    If the list has namesakes at different addresses, a name alone is then no match. If its look-alikes are really
    duplicates, they conflict as often as matches do, and nothing changes.

    across: the candidate pairs of a listed record and another. is_listed: bool [records].
    """
    scorer, listed = model.scorer(), np.flatnonzero(is_listed)
    asked = listed[:: 1 + len(listed) // _MOST_ASKED]
    within = problem.compare(
        *distinct_pairs(asked[:, None], problem.search.among(is_listed).nearest(asked, _NEIGHBOURS))
    )
    sense = np.array(list(map(senses, model.comparisons)))

    scores, seeker = across.scores(scorer), np.where(is_listed[across.first], across.second, across.first)
    ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > _ALIKE)]
    matches = _level_counts(across[ranked[np.unique(seeker[ranked], return_index=True)[1]]], sense)
    look_alikes = _level_counts(within[within.scores(scorer) > _ALIKE], sense)

    m = (matches + 1) / (matches.sum(axis=1, keepdims=True) + 2)
    # One pair is discounted, since it may be a lone duplicate.
    u = ((look_alikes - 1).clip(0) + _SMOOTHING_PAIRS * m) / (look_alikes.sum(axis=1, keepdims=True) + _SMOOTHING_PAIRS)
    changes = np.minimum(np.log(m / u), 0) * (sense == Sense.CONFLICTS)
    return replace(model, weights=model.weights + np.pad(changes, ((0, 0), (0, 1)))).rounded()


def _level_counts(pairs: Pairs, sense: np.ndarray) -> np.ndarray:
    """[C, MOST_LEVELS], without missing values."""
    counts = np.array([np.bincount(outcomes // STEPS, minlength=MOST_LEVELS) for outcomes in pairs.outcomes.T])
    return counts * (sense != Sense.MISSING)
