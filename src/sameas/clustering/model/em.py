"""Fellegi-Sunter by classification EM: weights from the table alone.

Cluster with the present weights; count how each field compares inside clusters and between near neighbours in
different ones; take the log-ratios as the new weights; repeat. This always finds some class of similar rows, which may
be duplicates, or families, or the sizes of one shirt. The prior corrects for that.
"""

from dataclasses import replace

import numpy as np

from sameas.clustering.comparisons.levels import MOST_LEVELS, STEPS, Sense
from sameas.clustering.comparisons.whole_rows import KNOTS
from sameas.clustering.model.observed import Clustered, Observed
from sameas.clustering.model.rules import key_rules
from sameas.clustering.model.weights import RARITY, WEIGHTS, Model
from sameas.runtime.jit import bare_kernel

_ROUNDS = 4
_HIGHEST_FIRST_CUT, _ROWS_LEFT_ALONE, _FIRST_SLOPE = 0.6, 0.2, 16.0
_LENIENCE = 0.5  # log-odds; without it, each round finds fewer matches than the last
_RARITY_WEIGHT = 0.1
_CORRELATION_SAMPLE = 3000


def fellegi_sunter(table: Observed, start: Clustered | None = None, rounds: int = _ROUNDS) -> Model:
    (model, _, _, matched), pairs = start or table.clustered(_by_overlap(table)), table.pairs
    counts = np.zeros((len(table.senses), 2, MOST_LEVELS))
    _count(pairs.outcomes, np.arange(len(pairs)), matched, 0, counts)
    for number in range(rounds):
        if number:
            before, matched = matched, table.clustered(model).matched
            _count(pairs.outcomes, np.flatnonzero(matched != before), matched, 1, counts)
        ratios = log_ratios(level_shares(counts, table.senses), table.senses)
        is_seen = counts[-1, :, :KNOTS].sum(axis=0) >= 3
        ratios[-1, :KNOTS] = np.maximum.accumulate(np.where(is_seen, ratios[-1, :KNOTS], -6))
        weights = np.insert(ratios, RARITY, _RARITY_WEIGHT, axis=1)
        weights /= np.mean([redundancy(ratios, pairs.outcomes, side) for side in (matched, ~matched)], axis=0)[:, None]
        model = replace(model, weights=weights, prior=np.log((matched.sum() + 1) / ((~matched).sum() + 1)) + _LENIENCE)
    return model


def _by_overlap(table: Observed) -> Model:
    """The first model: rows match if they share most words, or as many as most rows do with their nearest one."""
    cut = min(_HIGHEST_FIRST_CUT, float(np.quantile(table.best_overlap, _ROWS_LEFT_ALONE)))
    weights = np.zeros((len(table.senses), WEIGHTS))
    weights[-1, :KNOTS] = np.linspace(0, _FIRST_SLOPE, KNOTS)
    fields = tuple(table.fields)
    return Model(fields, table.entity, -cut * _FIRST_SLOPE, weights, table.typical_rarity, key_rules(fields))


def level_shares(counts: np.ndarray, senses: np.ndarray) -> np.ndarray:
    """Each level's share of each group, without missing values, and smoothed by one pair of the overall shares.

    counts: [C, groups, L], where the first two groups are the matches and the non-matches.
    """
    counts = counts * (senses != Sense.MISSING)[:, None]
    overall = counts[:, :2].sum(axis=1, keepdims=True) + 0.05
    smoothed = counts + overall / overall.sum(axis=2, keepdims=True)
    return np.maximum(smoothed / smoothed.sum(axis=2, keepdims=True), 3e-4)


def log_ratios(shares: np.ndarray, senses: np.ndarray) -> np.ndarray:
    return np.log(shares[:, 0] / shares[:, 1]) * (senses != Sense.MISSING)


def redundancy(ratios: np.ndarray, outcomes: np.ndarray, members: np.ndarray) -> np.ndarray:
    """[C]: how many times each comparison's evidence is given. 1 for an independent one, 2 for each of two copies."""
    chosen = np.flatnonzero(members)
    if len(chosen) < 2:
        return np.ones(len(ratios))
    sample = outcomes[chosen[:: 1 + len(chosen) // _CORRELATION_SAMPLE]] // STEPS
    covariance = np.cov(ratios[np.arange(len(ratios)), sample].T, bias=True)
    spread = np.sqrt(np.diag(covariance) + 0.05)  # so that a nearly constant weight correlates with nothing
    correlation = np.clip(covariance / np.outer(spread, spread), 0, 1) * len(chosen) / (len(chosen) + 10)
    np.fill_diagonal(correlation, 1)
    return (correlation**2).sum(axis=1)


@bare_kernel
def _count(outcomes: np.ndarray, pairs: np.ndarray, matched: np.ndarray, counted: int, counts: np.ndarray) -> None:
    """Count these pairs' levels on their side. If they were `counted` before, take them off the other."""
    for pair in pairs:
        side = np.uint8(matched[pair])
        for column in range(outcomes.shape[1]):
            level = np.uint16(outcomes[pair, column] // STEPS)
            counts[column, 1 - side, level] += 1
            counts[column, side, level] -= counted
