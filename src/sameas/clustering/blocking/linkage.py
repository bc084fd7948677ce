"""A quick, greedy clustering from scored pairs alone. It labels pairs for learning and gives the sampler its start."""

import numpy as np

from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import grouped

_EXPECTED_PARTNERS = 10
_UNSEEN_SCORE = -1.0


class Linkage:
    """The pairs of some records, arranged once for clustering under many sets of scores."""

    def __init__(self, first: np.ndarray, second: np.ndarray, sources: np.ndarray) -> None:
        """Two records of one source [R] are never joined."""
        self._first, self._second, self._sources = first, second, sources.astype(np.int32)
        self._start, order = grouped(np.concatenate([first, second]), len(sources))
        self._partner = np.concatenate([second, first])[order]
        self._pair = (order % max(len(first), 1)).astype(np.int32)

    def labels(self, scores: np.ndarray) -> np.ndarray:
        """int32 [R]. From the best pair down, two clusters join if the pairs between them sum to more than 0."""
        likely = np.flatnonzero(scores > 0)
        # Positive floats sort as their bits do, and plain integers sort several times faster than by `argsort`.
        likely = np.sort(-scores[likely].view(np.int32).astype(np.int64) << 32 | likely) & 0xFFFFFFFF
        count = len(self._sources)
        labels, following = np.arange(count, dtype=np.int32), np.arange(count, dtype=np.int32)
        _link(
            self._first[likely],
            self._second[likely],
            self._start,
            self._partner,
            self._pair,
            scores,
            self._sources,
            labels,
            following,
            np.ones(count, np.int64),
            np.full(self._sources.max(initial=0) + 1, -1, np.int64),
            np.zeros((1 << count.bit_length(), 2), np.int64),
        )
        return labels


@bare_kernel
def _link(
    first: np.ndarray,
    second: np.ndarray,
    start: np.ndarray,
    partner: np.ndarray,
    pair: np.ndarray,
    scores: np.ndarray,
    sources: np.ndarray,
    labels: np.ndarray,
    following: np.ndarray,
    sizes: np.ndarray,
    source_seen: np.ndarray,
    refused: np.ndarray,
) -> None:
    """A cluster is a circular linked list through `following`, labelled by one of its members."""
    sources_repeat = len(source_seen) < len(sources)
    for attempt in range(2 * len(first)):  # a second round, for joins that only the grown clusters support
        small, large = labels[first[attempt % len(first)]], labels[second[attempt % len(first)]]
        if sizes[small] > sizes[large]:
            small, large = large, small
        if small == large:
            continue
        # Clusters only grow, so two with the sizes that they were refused at are unchanged.
        slot, key = (small * 40_503 + large) & (len(refused) - 1), np.int64(small) << 32 | large
        if refused[slot, 0] == key and refused[slot, 1] == sizes[small] + sizes[large]:
            continue
        total, seen, member = 0.0, 0, small
        for _ in range(sizes[small]):
            source_seen[sources[member]] = attempt
            for entry in range(start[member], start[member + 1]):
                if labels[partner[entry]] == large:
                    total += scores[pair[entry]]
                    seen += 1
            member = following[member]
        # Count pairs that blocking did not find as mild non-matches, up to the number that it had room to find.
        joins = total + _UNSEEN_SCORE * max(0, sizes[small] * min(sizes[large], _EXPECTED_PARTNERS) - seen) > 0
        member = large
        for _ in range(sizes[large] if joins and sources_repeat else 0):
            joins &= source_seen[sources[member]] != attempt
            member = following[member]
        if not joins:
            refused[slot, 0], refused[slot, 1] = key, sizes[small] + sizes[large]
        else:
            member = small
            for _ in range(sizes[small]):
                labels[member] = large
                member = following[member]
            following[small], following[large] = following[large], following[small]
            sizes[large] += sizes[small]
