"""Scores kept as sums over independent units, so that they can be resampled."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np


class Measure(NamedTuple):
    counts: np.ndarray
    """Shape (units, 2): numerator and denominator. Or (units, 4): those of precision, then those of recall."""
    if_empty: float = 0.0
    """The value of a ratio whose denominator is 0."""

    def shares(self, sums: np.ndarray) -> np.ndarray:
        right, total = sums[..., ::2], sums[..., 1::2]
        return np.divide(right, total, out=np.full(right.shape, self.if_empty), where=total > 0)

    def score(self, sums: np.ndarray) -> np.ndarray:
        """The accuracy or F1 of each row of sums."""
        shares = self.shares(sums)
        if shares.shape[-1] == 1:
            return shares[..., 0]
        return 2 * shares.prod(-1) / np.maximum(shares.sum(-1), 1e-300)

    def value(self) -> float | dict[str, float] | None:
        """None if neither side has anything to score."""
        sums = self.counts.sum(0)
        if not sums[1::2].any() and not self.if_empty:
            return None
        if len(sums) == 2:
            return float(self.score(sums))
        precision, recall = self.shares(sums).tolist()
        return {"precision": precision, "recall": recall, "f1": float(self.score(sums))}


class Scoring(NamedTuple):
    """The totals, measures and errors of one system."""

    totals: dict[str, Any]
    measures: dict[str, Measure]
    causes: tuple[str, ...]
    errors: Iterable[dict[str, Any]]


def summed(unit: np.ndarray, units: int, *columns: np.ndarray) -> np.ndarray:
    """Each column's sum over the rows of each unit, shape (units, columns)."""
    return np.stack([np.bincount(unit, column, units) for column in columns], axis=1)
