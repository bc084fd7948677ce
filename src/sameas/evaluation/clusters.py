"""How well one clustering matches another. Each argument is an integer label per row, shape (rows,)."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float


def _score(precision: float, recall: float) -> Score:
    return Score(float(precision), float(recall), float(2 * precision * recall / (precision + recall or 1)))


def numbered(labels: Iterable[Hashable]) -> np.ndarray:
    """Labels from 0, in order of first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], np.int64)


def cluster_sizes(gold: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row, the sizes of its gold cluster, of its predicted cluster, and of their intersection."""
    if len(gold) != len(predicted) or not len(gold):
        raise ValueError(f"Expected two labellings of the same rows, but got {len(gold)} and {len(predicted)}.")
    gold, predicted = (np.unique(labels, return_inverse=True)[1] for labels in (gold, predicted))
    both = np.unique(gold * len(gold) + predicted, return_inverse=True)[1]
    return np.bincount(gold)[gold], np.bincount(predicted)[predicted], np.bincount(both)[both]


def b_cubed_by_row(gold: np.ndarray, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's precision and recall: the share of its predicted cluster that is right, and of its gold one found."""
    true, claimed, right = cluster_sizes(gold, predicted)
    return right / claimed, right / true


def b_cubed(gold: np.ndarray, predicted: np.ndarray) -> Score:
    """B³ (Bagga and Baldwin 1998): the means of `b_cubed_by_row`, and their harmonic mean."""
    precision, recall = b_cubed_by_row(gold, predicted)
    return _score(precision.mean(), recall.mean())


def pairwise(gold: np.ndarray, predicted: np.ndarray) -> Score:
    """Over pairs of rows that share a cluster. Precision is 1 if no pair is predicted, recall if there is none."""
    true, claimed, right = (int((sizes - 1).sum()) for sizes in cluster_sizes(gold, predicted))
    return _score(right / claimed if claimed else 1.0, right / true if true else 1.0)
