"""Fitting the local model: its linear weights, and the hashed weights of its context cues."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sameas.linking.features.cues import TABLE_SIZE, Crossing
from sameas.linking.features.table import LABEL_COLUMNS
from sameas.linking.training.examples import Example
from sameas.linking.training.regression import fit_softmax_above, softmax_within

_PENALTY = 3.0
_CUE_EPOCHS, _CUE_RATE, _CUE_DAMPING = 3, 0.07, 0.02


def ambiguous_rows(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The features, group sizes and label weights of names whose answer is one of several candidates."""
    rows, sizes, votes = [], [], []
    for example in examples:
        candidates, size = example.candidates, example.candidates.sizes
        used = (example.gold >= 0) & (size > 1)
        vote = np.zeros(len(candidates.owner))
        vote[example.gold[used]] = example.labelled.weights[used]
        rows.append(candidates.features[used[candidates.owner]])
        votes.append(vote[used[candidates.owner]])
        sizes.append(size[used])
    return np.concatenate(rows), np.concatenate(sizes), np.concatenate(votes)


def _floors(features: int) -> np.ndarray:
    """Label features get no negative weights. With few labels, holding some out would make them seem harmful."""
    floor = np.full(features, -np.inf)
    floor[LABEL_COLUMNS] = 0
    return floor


def fit_local(examples: Sequence[Example], start: np.ndarray, shrinkage: np.ndarray | float = 1.0) -> np.ndarray:
    return fit_softmax_above(_floors(len(start)), *ambiguous_rows(examples), start, _PENALTY * shrinkage).astype(
        np.float32
    )


class CueExample(NamedTuple):
    """The candidates of some names, and the scores that the cues are to correct."""

    owner: np.ndarray
    gold: np.ndarray
    """For each name, the row of its entity, or -1."""
    base: np.ndarray
    crossings: list[Crossing]


def fit_cues(examples: Sequence[CueExample], seed: int) -> np.ndarray:
    """By AdaGrad on the log-likelihood, one step for each example."""
    table, squares = np.zeros(TABLE_SIZE, np.float32), np.full(TABLE_SIZE, _CUE_DAMPING, np.float32)
    random = np.random.default_rng(seed)
    for _ in range(_CUE_EPOCHS):
        for number in random.permutation(len(examples)):
            owner, gold, base, crossings = examples[number]
            known, sizes = gold >= 0, np.bincount(owner)
            if not known.any():
                continue
            scores = base + sum(crossing.scores(table) for crossing in crossings)
            slopes = softmax_within(scores, sizes[sizes > 0]) * known[owner]
            slopes[gold[known]] -= 1
            for crossing in crossings:
                crossing.learn(slopes, _CUE_RATE, table, squares)
    return table
