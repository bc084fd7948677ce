"""A quick, greedy clustering from scored pairs alone. It labels pairs for learning and gives the sampler its start."""

from typing import NamedTuple

import numpy as np

from sameas.runtime.jit import bare_kernel, subroutine
from sameas.runtime.numba_patches.structs import Float32s, Int32s, Int64s, Struct
from sameas.runtime.ragged import starts

_EXPECTED_PARTNERS = 10
_UNSEEN_SCORE = -1.0


class Adjacency(NamedTuple):
    """Each pair, listed at both of its records."""

    start: np.ndarray  # int64 [R + 1]
    partner: np.ndarray  # int32
    pair: np.ndarray  # int32


def adjacency(first: np.ndarray, second: np.ndarray, count: int) -> Adjacency:
    start = starts(np.bincount(first, minlength=count) + np.bincount(second, minlength=count))
    partner, pair, free = np.empty(2 * len(first), np.int32), np.empty(2 * len(first), np.int32), start.copy()
    for own, other in ((first, second), (second, first)):
        _list_pairs(own.astype(np.int32, copy=False), other.astype(np.int32, copy=False), free, partner, pair)
    return Adjacency(start, partner, pair)


@bare_kernel
def _list_pairs(own: np.ndarray, other: np.ndarray, free: np.ndarray, partner: np.ndarray, pair: np.ndarray) -> None:
    for number in range(len(own)):
        partner[free[own[number]]], pair[free[own[number]]] = other[number], number
        free[own[number]] += 1


class _Clusters(Struct):
    """A cluster is a circular linked list through `following`, labelled by one of its members."""

    start: Int64s
    partner: Int32s
    score: Float32s  # [entry of `partner`]
    source: Int32s
    source_seen: Int64s  # [source]: the last attempt that met it
    sources_repeat: int
    label: Int32s
    following: Int32s
    size: Int32s
    refused: Int64s  # a hash table of two labels in one number, each followed by the two clusters' total size
    slots: int


class Linkage:
    """The pairs of some records, arranged once for clustering under many sets of scores."""

    def __init__(self, first: np.ndarray, second: np.ndarray, sources: np.ndarray) -> None:
        """Two records of one source [R] are never joined."""
        self._first, self._second, self._sources = first, second, sources.astype(np.int32)
        self._listed = adjacency(first, second, len(sources))

    def labels(self, scores: np.ndarray) -> np.ndarray:
        """int32 [R]. From the best pair down, two clusters join if the pairs between them sum to more than 0."""
        likely = np.flatnonzero(scores > 0)
        # Positive floats sort as their bits do, and plain integers sort several times faster than by `argsort`.
        likely |= -scores.take(likely).view(np.int32).astype(np.int64) << 32
        likely.sort()
        likely &= 0xFFFFFFFF
        count, sources = len(self._sources), self._sources.max(initial=0) + 1
        clusters = _Clusters(
            start=self._listed.start,
            partner=self._listed.partner,
            score=np.empty(len(self._listed.pair), np.float32),
            source=self._sources,
            source_seen=np.full(sources, -1),
            sources_repeat=int(sources < count),
            label=np.arange(count, dtype=np.int32),
            following=np.arange(count, dtype=np.int32),
            size=np.ones(count, np.int32),
            refused=np.zeros(2 << count.bit_length(), np.int64),
            slots=1 << count.bit_length(),
        )
        _link(clusters, self._first.take(likely), self._second.take(likely), self._listed.pair, scores)
        return clusters.label


@bare_kernel
def _link(clusters: _Clusters, first: np.ndarray, second: np.ndarray, pair: np.ndarray, scores: np.ndarray) -> None:
    for entry in range(len(pair)):
        clusters.score[entry] = scores[np.uint32(pair[entry])]
    waiting, attempt = len(first), 0
    for _ in range(2):  # a second round, for joins that only the grown clusters support
        refused = 0
        for place in range(waiting):
            one, other = clusters.label[first[place]], clusters.label[second[place]]
            attempt += 1
            if one != other and not _join(clusters, one, other, attempt):
                first[refused], second[refused] = first[place], second[place]
                refused += 1
        waiting = refused


@subroutine
def _join(clusters: _Clusters, small: int, large: int, attempt: int) -> bool:
    size, label, following = clusters.size, clusters.label, clusters.following
    if size[small] > size[large]:
        small, large = large, small
    # Clusters only grow, so two with the sizes that they were refused at are unchanged.
    slot, key = 2 * ((small * 40_503 + large) & (clusters.slots - 1)), small << 32 | large
    if clusters.refused[slot] == key and clusters.refused[slot + 1] == size[small] + size[large]:
        return False
    total, seen, member = 0.0, 0, small
    for _ in range(size[small]):
        for entry in range(clusters.start[member], clusters.start[member + 1]):
            is_between = label[clusters.partner[entry]] == large
            total += clusters.score[entry] * is_between
            seen += is_between
        member = following[member]
    # Count pairs that blocking did not find as mild non-matches, up to the number that it had room to find.
    joins = total + _UNSEEN_SCORE * max(0, size[small] * min(size[large], _EXPECTED_PARTNERS) - seen) > 0
    if joins and clusters.sources_repeat:
        joins = not _share_a_source(clusters, small, large, attempt)
    if not joins:
        clusters.refused[slot], clusters.refused[slot + 1] = key, size[small] + size[large]
        return False
    for _ in range(size[small]):
        label[member] = large
        member = following[member]
    following[small], following[large] = following[large], following[small]
    size[large] += size[small]
    return True


@subroutine
def _share_a_source(clusters: _Clusters, one: int, other: int, attempt: int) -> bool:
    for _ in range(clusters.size[one]):
        clusters.source_seen[clusters.source[one]] = attempt
        one = clusters.following[one]
    for _ in range(clusters.size[other]):
        if clusters.source_seen[clusters.source[other]] == attempt:
            return True
        other = clusters.following[other]
    return False
