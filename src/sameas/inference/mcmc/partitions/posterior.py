"""Probabilities of pairs, and alternative clusters, estimated from sampled partitions."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sameas.errors import SameasError
from sameas.inference.settings import require_count
from sameas.runtime.numba_patches.structs import Float64s, Int32s, Int64s

_MOST_JOINED = 32  # bounds the work when a sample joins very many reported clusters


class Alternatives(NamedTuple):
    """For each item, other reported clusters that it may belong with, likeliest first."""

    clusters: Int32s  # [n, limit], padded with -1
    probabilities: Float64s  # [n, limit], padded with 0


@dataclass(frozen=True)
class Posterior:
    """Partitions sampled around the reported one."""

    labels: Int32s
    """[n] the reported partition."""
    samples: Int32s
    """[samples, n] sampled partitions. Labels, from 0 to n - 1, mean nothing from one sample to the next."""

    def probability(self, first: ArrayLike, second: ArrayLike) -> Float64s:
        """The probability that two items are one entity. Takes two numbers, or arrays that broadcast."""
        first, second = np.broadcast_arrays(self._checked(first), self._checked(second))
        together = np.zeros(first.shape)
        for sample in self.samples:
            together += sample[first] == sample[second]
        return together / len(self.samples)

    def alternatives(self, *, limit: int = 3) -> Alternatives:
        """How often each item was sampled with at least half of another reported cluster, for its likeliest few."""
        require_count("limit", limit, 1)
        items = len(self.labels)
        sizes = np.bincount(self.labels)
        seen = np.concatenate([self._joined_clusters(sample, sizes) for sample in self.samples])
        pairs, times = np.unique(seen, return_counts=True)
        order = np.lexsort((-times, pairs // items))
        item, cluster = np.divmod(pairs[order], max(items, 1))
        place = np.arange(len(item)) - np.searchsorted(item, item)
        kept = place < limit
        found = Alternatives(np.full((items, limit), -1, np.int32), np.zeros((items, limit)))
        found.clusters[item[kept], place[kept]] = cluster[kept]
        found.probabilities[item[kept], place[kept]] = times[order][kept] / len(self.samples)
        return found

    def _joined_clusters(self, sample: Int32s, sizes: Int64s) -> Int64s:
        """`item * n + cluster` wherever a sample has an item with at least half of a reported cluster not its own."""
        items = len(sample)
        any_label = np.zeros(items, np.int32)
        any_label[sample] = self.labels
        mixed = np.zeros(items, bool)
        mixed[sample[any_label[sample] != self.labels]] = True
        involved = np.flatnonzero(mixed[sample])
        sampled = sample[involved].astype(np.int64)
        cells, shared = np.unique(sampled * items + self.labels[involved], return_counts=True)
        sampled_cluster, reported_cluster = np.divmod(cells[2 * shared >= sizes[cells % max(items, 1)]], max(items, 1))
        first = np.searchsorted(sampled_cluster, sampled)
        counts = np.minimum(np.searchsorted(sampled_cluster, sampled, "right") - first, _MOST_JOINED)
        item = np.repeat(involved, counts)
        cluster = reported_cluster[np.arange(len(item)) + np.repeat(first - counts.cumsum() + counts, counts)]
        return (item * items + cluster)[cluster != self.labels[item]]

    def _checked(self, items: ArrayLike) -> np.ndarray:
        array = np.asarray(items)
        if array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= len(self.labels)):
            raise SameasError(f"Items must be whole numbers from 0 to {len(self.labels) - 1}, not {items!r}.")
        return array.astype(np.int64, copy=False)
