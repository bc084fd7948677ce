"""Boosted trees as plain arrays, so that using them needs no library but ours."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sameas.runtime.jit import bare_kernel

_LANES = 32
"""Rows that are scored together, with vector instructions."""


@dataclass(frozen=True)
class Trees:
    """All trees' nodes in one table, tree after tree. A node's children come after it; a leaf has the feature -1."""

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

    @cached_property
    def _splits(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Where each tree's inner nodes start; and their numbers, features, thresholds and first children."""
        node = np.flatnonzero(self.feature >= 0).astype(np.int32)
        # Rounded down, a threshold splits single-precision values just as it did.
        threshold = self.value[node].clip(-3e38, 3e38).astype(np.float32)
        threshold = np.where(threshold > self.value[node], np.nextafter(threshold, -np.inf), threshold)
        first = np.append(node.searchsorted(self.roots), len(node))
        # Unsigned indices spare Numba's check for negative ones.
        return (
            first.astype(np.uint64),
            node,
            self.feature[node].astype(np.uint32),
            threshold,
            self.child[node].astype(np.int32),
        )

    def scores(self, rows: np.ndarray) -> np.ndarray:
        blocks = -(-len(rows) // _LANES)
        padded, totals = np.zeros((blocks * _LANES, rows.shape[1]), np.float32), np.zeros((blocks, _LANES))
        padded[: len(rows)] = rows
        columns = padded.reshape(blocks, _LANES, rows.shape[1]).swapaxes(1, 2).copy()
        _descend(self.roots, *self._splits, self.value, columns, np.empty(_LANES, np.int32), totals)
        return totals.ravel()[: len(rows)]


@bare_kernel
def _descend(
    roots: np.ndarray,
    first: np.ndarray,
    node: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    child: np.ndarray,
    value: np.ndarray,
    columns: np.ndarray,
    reached: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Every split is tried on every row, and moves those that are at its node. That has no branch to mispredict."""
    for block in range(len(columns)):
        for tree in range(len(roots)):
            for lane in range(len(reached)):
                reached[lane] = roots[tree]
            for split in range(first[tree], first[tree + 1]):
                here, limit, values = node[split], threshold[split], columns[block, feature[split]]
                low, high = child[split], np.int32(child[split] + 1)
                for lane in range(len(reached)):
                    onward = high if values[lane] > limit else low
                    reached[lane] = max(reached[lane], onward if reached[lane] == here else np.int32(0))
            for lane in range(len(reached)):
                totals[block, lane] += value[np.uint32(reached[lane])]
