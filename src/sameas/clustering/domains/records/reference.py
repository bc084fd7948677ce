"""Learning from a reference list. Its own rows are distinct, so they show how alike strangers can be."""

from dataclasses import replace

import numpy as np

from sameas.clustering.comparisons.levels import STEPS, Sense
from sameas.clustering.constraints.links import NO_SOURCE
from sameas.clustering.domains.records.pairs import Pairs, distinct_pairs
from sameas.clustering.domains.records.problem import Problem
from sameas.clustering.model.learning import learn
from sameas.clustering.model.observed import Observed
from sameas.clustering.model.prior import Prior
from sameas.clustering.model.rules import with_list_rules
from sameas.clustering.model.weights import Model, senses
from sameas.runtime.ragged import distinct

_NEIGHBOURS, _MOST_ASKED = 8, 5000
_DISTINCT_SHARE, _MOSTLY_ALIKE = 0.7, 0.35
_SHIFTS = np.linspace(0, 3, 13)
_FALSE_MATCH_COST, _STANDARD_ERRORS = 1.5, 2


def learn_to_match(problem: Problem, table: Observed, prior: Prior | None, listed_rows: np.ndarray) -> Model:
    """The model for matching other rows to a list. table: the problem, as observed. listed_rows: bool [rows].

    The problem keeps the rows of one table apart. If many are duplicates, as the offers of one product are, all but one
    would then be taken for look-alikes of their own match. So the model is learnt with that table's rows free to join.
    """

    def with_duplicates(among: np.ndarray, source: np.ndarray) -> Model | None:
        freed = Problem(problem.fields, replace(problem.constraints, source=source), problem.threads)
        model = learn(observed := freed.observed(table.entity), prior)
        labels = observed.clustered(model).labels
        return model if _repeats(labels[freed.record_of_row[among]]) else None

    is_listed, model = problem.per_record(listed_rows), None
    nearest = table.pairs[_best_for_each(table.pairs, table.pairs.outcomes[:, -1], is_listed)]
    if _repeats(np.where(is_listed[nearest.first], nearest.first, nearest.second)):
        model = with_duplicates(~listed_rows, np.where(listed_rows, 0, NO_SOURCE))
    model = model or learn(table, prior)

    asked, within = neighbours_in_list(problem, is_listed)
    alike = within[within.scores(model.scorer()) > 0]
    if np.isin(asked, [alike.first, alike.second]).sum() > _MOSTLY_ALIKE * len(asked):
        model = with_duplicates(listed_rows, np.full(len(listed_rows), NO_SOURCE)) or model
    if len(model.fields) == 1:
        return calibrated(model, (table.pairs, np.flatnonzero(~is_listed)), (within, asked), problem.count)
    scorer = model.scorer()
    matches = table.pairs[table.pairs.scores(scorer) > 0]
    best = matches[_best_for_each(matches, matches.scores(scorer), is_listed)]
    return with_list_rules(model, best, within[within.scores(scorer) > 0])


def neighbours_in_list(problem: Problem, is_listed: np.ndarray) -> tuple[np.ndarray, Pairs]:
    """Some listed records, and their pairs with the nearest other listed ones."""
    listed = np.flatnonzero(is_listed)
    asked = listed[:: 1 + len(listed) // _MOST_ASKED]
    near = problem.search.among(is_listed).nearest(asked, _NEIGHBOURS)
    return asked, problem.compare(*distinct_pairs(asked[:, None], near))


def _repeats(values: np.ndarray) -> bool:
    return len(distinct(values)) < _DISTINCT_SHARE * len(values)


def _best_for_each(pairs: Pairs, scores: np.ndarray, is_listed: np.ndarray) -> np.ndarray:
    """The place of each unlisted record's best pair."""
    ranked = np.argsort(-scores.astype(np.float32), kind="stable")
    return ranked[np.unique(np.where(is_listed[pairs.first], pairs.second, pairs.first)[ranked], return_index=True)[1]]


def calibrated(model: Model, targets: tuple[Pairs, np.ndarray], decoys: tuple[Pairs, np.ndarray], count: int) -> Model:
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
