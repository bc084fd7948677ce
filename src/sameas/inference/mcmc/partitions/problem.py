"""The inputs of the partition sampler: checked, and split into independent parts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sameas.errors import SameasError
from sameas.inference.mcmc.partitions.graph import Graph, independent_parts
from sameas.inference.settings import require_number, require_offsets, whole_numbers
from sameas.runtime.numba_patches.callbacks import BoundFunction
from sameas.runtime.numba_patches.structs import Float64s, Int32s, Int64s

PairFactor = Callable[[Any, int, int], float]


class Neighbours(NamedTuple):
    """Item i's plausible partners are `items[offsets[i]:offsets[i + 1]]`. A pair may be listed at one end or both."""

    offsets: np.ndarray  # int64 [n + 1]
    items: np.ndarray  # int32 [entries]
    scores: np.ndarray | None = None  # float32 [entries]: the factor of each pair, if already computed


class Conflicts(NamedTuple):
    """Item i's tags are `tags[offsets[i]:offsets[i + 1]]`. Two items that share a tag are never in one cluster."""

    offsets: np.ndarray  # int64 [n + 1]
    tags: np.ndarray  # any integers [entries]


@dataclass(frozen=True, kw_only=True)
class Moves:
    """How often each move is tried, from 0 to 1. A search uses the guided moves that are not 0, or else `random`."""

    random: float = 0.0
    """One item to any cluster of its part, per item and sweep. The slides' move; rarely accepted, so off by default."""
    neighbour: float = 1.0
    """One item to a neighbour's cluster or a new one, per item and sweep."""
    merge_split: float = 0.5
    """A merge or a split, per cluster and sweep."""
    swap: float = 0.5
    """An item for the one that it conflicts with in a neighbour's cluster, per item and sweep."""

    def __post_init__(self) -> None:
        for name, rate in vars(self).items():
            require_number(f"The rate of {name} moves", rate, 0, 1)
        if self.random + self.neighbour + self.merge_split == 0:
            raise SameasError("moves needs a rate above 0 for random, neighbour or merge_split.")


class PartitionModel:
    """A partition scores the sum of `factor(data, i, j)` over the pairs in its clusters. See `sample_partition`."""

    def __init__(
        self,
        factor: PairFactor,
        data: Any,
        neighbours: Neighbours,
        *,
        conflicts: Conflicts | None = None,
        initial: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        threads: int = 1,
    ) -> None:
        self.graph = _checked_graph(Neighbours(*neighbours))
        self.count = count = self.graph.count
        self.conflicts = _checked_conflicts(conflicts, count)
        self.leader = np.arange(count, dtype=np.int32) if initial is None else _checked_start(initial, count)
        self.weights = _checked_weights(weights, count)
        self.factor = BoundFunction(factor, (data,), indices=2)
        self.order, self.part_starts = independent_parts(self.graph, self.leader, threads)
        self.position = np.zeros(count, np.int32)
        self.position[self.order] = np.arange(len(self.order))

    def tag_entries(self, items: Int64s) -> tuple[Int64s, Int64s]:
        """The tags of some items, as (place in `items`, tag)."""
        offsets, tags = self.conflicts
        counts = offsets[items + 1] - offsets[items]
        places = np.repeat(np.arange(len(items)), counts)
        return places, tags[np.arange(len(places)) + (offsets[items] - counts.cumsum() + counts)[places]]


def leaders(labels: np.ndarray) -> Int32s:
    """The first item of each item's cluster, for labels from 0 to n - 1."""
    first = np.full(len(labels), len(labels), np.int32)
    np.minimum.at(first, labels, np.arange(len(labels), dtype=np.int32))
    return first[labels]


def not_a_number(first: int, second: int) -> str:
    return f"The factor of items {min(first, second)} and {max(first, second)} is NaN. Return a number or ±infinity."


def _checked_graph(neighbours: Neighbours) -> Graph:
    items = whole_numbers("neighbours.items", neighbours.items)
    offsets = require_offsets("neighbours.offsets", neighbours.offsets, len(items))
    count = len(offsets) - 1
    if len(items) and not 0 <= items.min() <= items.max() < count:
        raise SameasError(f"neighbours.items must be from 0 to {count - 1}, not {items.min()} to {items.max()}.")
    scores = np.zeros(0, np.float32)
    if neighbours.scores is not None:
        with np.errstate(over="ignore"):
            scores = np.asarray(neighbours.scores, np.float32)
        if scores.shape != items.shape:
            raise SameasError(f"neighbours.scores must have one number for each of the {len(items)} entries.")
        for entry in np.flatnonzero(np.isnan(scores))[:1]:
            raise SameasError(not_a_number(int(np.searchsorted(offsets, entry, "right")) - 1, items[entry]))
    return Graph(count=count, offsets=offsets, items=items, scores=scores, scored=neighbours.scores is not None)


def _checked_conflicts(conflicts: Conflicts | None, count: int) -> Conflicts:
    if conflicts is None:
        return Conflicts(np.zeros(count + 1, np.int64), np.zeros(0, np.int64))
    tags = whole_numbers("conflicts.tags", conflicts[1])
    offsets = require_offsets("conflicts.offsets", conflicts[0], len(tags))
    if len(offsets) != count + 1:
        raise SameasError(f"conflicts describes {len(offsets) - 1} items, but neighbours describes {count}.")
    return Conflicts(offsets, tags)


def _checked_start(initial: ArrayLike, count: int) -> Int32s:
    labels = whole_numbers("initial", initial)
    if len(labels) != count:
        raise SameasError(f"initial must have a label for each of the {count} items, not {len(labels)}.")
    return np.where(labels < 0, np.arange(count), leaders(np.unique(labels, return_inverse=True)[1])).astype(np.int32)


def _checked_weights(weights: ArrayLike | None, count: int) -> Float64s:
    checked = np.ones(count) if weights is None else np.asarray(weights, np.float64)
    if checked.shape != (count,) or not np.all((checked > 0) & np.isfinite(checked)):
        raise SameasError(f"weights must have a finite number above 0 for each of the {count} items.")
    return checked
