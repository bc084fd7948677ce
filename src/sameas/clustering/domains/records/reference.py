"""Learning from a reference list. Its own rows are distinct, so they show how alike strangers can be."""

from dataclasses import replace

import numpy as np

from sameas.clustering.comparisons.levels import STEPS, Sense
from sameas.clustering.domains.records.pairs import Pairs, distinct_pairs
from sameas.clustering.domains.records.problem import Problem
from sameas.clustering.model.rules import with_list_rules
from sameas.clustering.model.weights import Model, senses

_NEIGHBOURS, _MOST_ASKED = 8, 5000
_SHIFTS = np.linspace(0, 3, 13)
_FALSE_MATCH_COST, _STANDARD_ERRORS = 1.5, 2


def with_reference(model: Model, problem: Problem, across: Pairs, is_listed: np.ndarray) -> Model:
    """across: the candidate pairs of a listed record and another. is_listed: bool [records]."""
    scorer, listed = model.scorer(), np.flatnonzero(is_listed)
    asked = listed[:: 1 + len(listed) // _MOST_ASKED]
    near = problem.search.among(is_listed).nearest(asked, _NEIGHBOURS)
    within = problem.compare(*distinct_pairs(asked[:, None], near))
    if len(model.fields) == 1:
        return _calibrated(model, (across, np.flatnonzero(~is_listed)), (within, asked), problem.count)
    scores, seeker = across.scores(scorer), np.where(is_listed[across.first], across.second, across.first)
    ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)]
    best = ranked[np.unique(seeker[ranked], return_index=True)[1]]
    return with_list_rules(model, across[best], within[within.scores(scorer) > 0])


def _calibrated(model: Model, targets: tuple[Pairs, np.ndarray], decoys: tuple[Pairs, np.ndarray], count: int) -> Model:
    """Target-decoy calibration, for a column of names alone, where the prior has little to go on.

    A listed row's best score among the others is one that a stranger gets. If far more of the rows to match score just
    under 0 than strangers would, most of those are matches, and the weights rise. Conflicts do not.
    """
    (comparison, *_), scorer = model.comparisons, model.scorer()
    may_rise = np.isin(senses(comparison), [Sense.AGREES, Sense.SIMILAR])

    def below_each_shift(pairs: Pairs, records: np.ndarray) -> np.ndarray:
        best, pairs = np.full(count, -np.inf), pairs[may_rise[pairs.outcomes[:, 0] // STEPS]]
        np.maximum.at(best, np.stack([pairs.first, pairs.second]), pairs.scores(scorer)[None])
        return np.searchsorted(np.sort(best[records]), -_SHIFTS, "right")

    sought, strangers = below_each_shift(*targets), below_each_shift(*decoys)
    gained = sought[0] - sought
    # All that stay below are taken for strangers, which overstates the false matches.
    false = sought * (strangers[0] - strangers + 1) / (strangers + 1)
    benefit = gained - _FALSE_MATCH_COST * false - _STANDARD_ERRORS * np.sqrt(gained + 1)
    weights = model.weights.copy()
    weights[0, np.flatnonzero(may_rise)] += _SHIFTS[benefit.argmax()] * (benefit.max() > 0)
    return replace(model, weights=weights)
