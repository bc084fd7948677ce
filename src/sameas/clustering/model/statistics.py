"""How a table's pairs compare under one model. These features hold no words, so they carry over between tables."""

from functools import cache
from typing import NamedTuple

import numpy as np

from sameas.clustering.comparisons.levels import (
    BROAD_LEVELS,
    MOST_LEVELS,
    OUTCOMES,
    RARITY_STEP,
    SAME,
    STEPS,
    Comparison,
    Sense,
)
from sameas.clustering.model.em import level_shares, log_ratios, redundancy
from sameas.clustering.model.observed import Observed, shares_above
from sameas.clustering.model.weights import Model
from sameas.runtime.jit import bare_kernel

GROUPS = 7
MATCHED, UNMATCHED, NEAREST, BEST_OUTSIDE, BORDERLINE, REST_AGREES, RANDOM = range(GROUPS)
"""Groups of pairs: within a cluster or not; each row's best, and its best outside its cluster; those that score near
0; those that match without the comparison in question; and random ones."""

_SCORE_CUTS = (-8, -5, -3, -1.5, 0, 1.5, 3, 5)


class Statistics(NamedTuple):
    """Of C comparisons with L levels. Each figure is scaled to lie roughly between -1 and 1."""

    table: np.ndarray  # [figures]
    columns: np.ndarray  # [C, figures]
    levels: np.ndarray  # [C, L, figures]
    suggested: np.ndarray  # [C, L]: the weights that Fellegi and Sunter would give
    means: np.ndarray  # [C, GROUPS, WEIGHTS]: how much of each weight a group's average pair gets


def statistics(table: Observed, model: Model) -> Statistics:
    pairs, scorer = table.pairs, model.scorer()
    _, scores, labels, matched = table.clustered(model)
    best, best_outside = table.best_of_rows(scores), table.best_of_rows(np.where(matched, -np.inf, scores))

    counts = np.zeros((len(model.weights), OUTCOMES, GROUPS))
    _count(pairs.first, pairs.second, pairs.outcomes, scores, matched, best, best_outside, scorer.weights, counts)
    for column, outcomes in enumerate(table.random_outcomes.T):
        counts[column, :, RANDOM] = np.bincount(outcomes, minlength=OUTCOMES)
    counts = counts.transpose(0, 2, 1)
    by_step = counts.reshape(len(counts), GROUPS, MOST_LEVELS, STEPS)
    shares = level_shares(by_step.sum(axis=3), table.senses)
    ratios = log_ratios(shares, table.senses)
    repeats = np.array([redundancy(ratios, pairs.outcomes, side) for side in (matched, ~matched)])

    spread = shares_above(best, _SCORE_CUTS), shares_above(best_outside, _SCORE_CUTS[:5])
    found = Statistics(
        table=np.concatenate([_of_clusters(labels, scores, matched), *spread], dtype=np.float32),
        columns=np.concatenate(
            [np.log(repeats).T, *_of_columns(table, model, by_step, shares)], axis=1, dtype=np.float32
        ),
        levels=np.stack(_of_levels(by_step, shares), axis=2, dtype=np.float32),
        suggested=(ratios / repeats.mean(axis=0)[:, None]).astype(np.float32),
        means=(counts / np.maximum(counts.sum(axis=2, keepdims=True), 1e-6) @ model.basis()).astype(np.float32),
    )
    return Statistics(*(np.float32(table.credibility) * figures for figures in found))


def _of_clusters(labels: np.ndarray, scores: np.ndarray, matched: np.ndarray) -> list[float]:
    """The clusters' number and sizes, and how often they overrule a pair's score, as they seldom do for duplicates."""
    sizes = np.bincount(labels)
    sizes = sizes[sizes > 1]
    return [
        np.log1p(min(len(sizes), 200)) / 4,
        np.log((sizes.sum() + 2) / (len(sizes) + 1) / 2),
        np.log((sizes @ sizes + 4) / (sizes.sum() + 2) / 2) / 2,
        np.sqrt(np.count_nonzero(matched) / max(len(matched), 1)),
        np.sqrt(np.count_nonzero(~matched & (scores > 0)) / (np.count_nonzero(scores > 0) + 1)),
        np.sqrt(np.count_nonzero(matched & (scores < 0)) / (np.count_nonzero(matched) + 1)),
    ]


def _of_columns(table: Observed, model: Model, by_step: np.ndarray, shares: np.ndarray) -> list[np.ndarray]:
    """How often each column agrees, conflicts, is similar or is missing, and how rare its agreements are."""
    agreeing, broad = by_step[:, :2, SAME], np.array(list(map(_broad_levels, model.comparisons)))
    rarity = agreeing @ np.arange(STEPS) * RARITY_STEP / np.maximum(agreeing.sum(axis=2), 1)
    return [
        np.sqrt(shares[:, :, SAME]),
        np.sqrt(np.einsum("cgl,cl->cg", shares, table.senses == Sense.CONFLICTS)),
        np.sqrt(shares[:, MATCHED, None] @ broad)[:, 0, SAME + 1 :],
        (by_step[:, :2, 0].sum(axis=2) + 0.1) / (by_step[:, :2].sum(axis=(2, 3)) + 0.2),
        (rarity - model.typical_rarity[:, None]) * (rarity > 0) / 3,
    ]


def _of_levels(by_step: np.ndarray, shares: np.ndarray) -> list[np.ndarray]:
    logs = np.log(shares).transpose(1, 0, 2)
    return [
        *logs[[MATCHED, UNMATCHED, NEAREST, RANDOM]] / 4 + 1,
        np.sqrt(shares[:, MATCHED]),
        np.sqrt(shares[:, REST_AGREES]),
        (logs[REST_AGREES] - logs[UNMATCHED]) / 3,
        (logs[MATCHED] - logs[BEST_OUTSIDE]) / 3,
        np.log1p(np.minimum(by_step[:, MATCHED].sum(axis=2), 200)) / 4,
    ]


@cache
def _broad_levels(comparison: Comparison) -> np.ndarray:
    """[L, broad levels]: 1 where a level is a case of a broad one."""
    broad = np.zeros((MOST_LEVELS, len(BROAD_LEVELS)))
    broad[np.arange(len(comparison.levels)), [BROAD_LEVELS.index(level.broad) for level in comparison.levels]] = 1
    return broad


@bare_kernel
def _count(
    first: np.ndarray,
    second: np.ndarray,
    outcomes: np.ndarray,
    scores: np.ndarray,
    matched: np.ndarray,
    best: np.ndarray,
    best_outside: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
) -> None:
    for pair in range(len(scores)):
        a, b, score = first[pair], second[pair], scores[pair]
        nearest = (score == best[a]) + (score == best[b])
        outside = (score == best_outside[a]) + (score == best_outside[b])
        odds, side = np.exp(-abs(score)), np.uint8(MATCHED if matched[pair] else UNMATCHED)
        for column in range(outcomes.shape[1]):
            outcome = outcomes[pair, column]
            counts[column, outcome, side] += 1
            counts[column, outcome, BORDERLINE] += 4 * odds / (1 + odds) ** 2
            counts[column, outcome, REST_AGREES] += min(max(0.5 + (score - weights[column, outcome]) / 6, 0.0), 1.0)
        for column in range(outcomes.shape[1] if nearest + outside else 0):
            counts[column, outcomes[pair, column], NEAREST] += nearest / 2
            counts[column, outcomes[pair, column], BEST_OUTSIDE] += outside / 2
