"""Boosted trees as plain arrays, so that using them needs no library but ours."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sameas.runtime.jit import bare_kernel


@dataclass(frozen=True)
class Trees:
    """All trees' nodes in one table. A node's children come after it; a leaf has the feature -1."""

    roots: np.ndarray
    feature: np.ndarray
    value: np.ndarray
    """A leaf's score, or the threshold above which a row takes the second child."""
    child: np.ndarray
    """The first of two neighbouring nodes."""

    def is_sound(self, features: int) -> bool:
        """The kernel checks no bounds, so trees from a file are checked first."""
        size, inner = len(self.feature), (self.feature >= 0).nonzero()[0]
        return bool(
            self.value.shape == self.child.shape == (size,)
            and np.all((self.roots >= 0) & (self.roots < size))
            and np.all(self.feature < features)
            and np.all((self.child[inner] > inner) & (self.child[inner] < size - 1))
        )

    def renumbered(self, grown_on: Sequence[str], features: Sequence[str]) -> "Trees":
        """For rows with these `features`. It is a KeyError if they lack one that a tree splits on."""
        place, columns = (
            {name: column for column, name in enumerate(features)},
            np.full(len(grown_on) + 1, -1, np.int32),
        )
        for used in np.unique(self.feature[self.feature >= 0]).tolist():
            columns[used] = place[grown_on[used]]
        return replace(self, feature=columns[self.feature.clip(-1)])

    def scores(self, rows: np.ndarray) -> np.ndarray:
        totals = np.zeros(len(rows))
        _walk(self.roots, self.feature, self.value, self.child, np.ascontiguousarray(rows, np.float32), totals)
        return totals


@bare_kernel
def _walk(
    roots: np.ndarray, feature: np.ndarray, value: np.ndarray, child: np.ndarray, rows: np.ndarray, totals: np.ndarray
) -> None:
    for tree in range(len(roots)):
        for row in range(len(rows)):
            node = roots[tree]
            while feature[node] >= 0:
                node = child[node] + (rows[row, feature[node]] > value[node])
            totals[row] += value[node]
