"""Which entities are connected, and by what."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sameas.runtime.ragged import gather, offsets, opens_run, sizes

RELATIONS, LINKS, MENTIONS = range(3)
"""The columns of `Graph.counts`: the paper's three sources of edges."""
INHERITED = 3
"""A fourth sort of edge, which is not counted."""

OUTWARD, INWARD, INDIRECT = 1, 2, 4
"""Bits of `Graph.kind`: the direction of a relation, and that it is inherited (a town is in its state's country)."""

_LEAST_SEARCHED = 128


@dataclass(frozen=True)
class Relations:
    """What the sources state of each entity, sorted by relation and target."""

    first: np.ndarray
    relation: np.ndarray
    target: np.ndarray


@dataclass(frozen=True)
class Graph:
    """Each entity's neighbours in either direction, the best connected first."""

    first: np.ndarray
    neighbour: np.ndarray
    counts: np.ndarray
    """(pairs, 3), both directions added, at most 255."""
    kind: np.ndarray
    relation: np.ndarray
    """The name of one relation between the two, outward if there is one, or -1."""
    searched: np.ndarray
    """(entities): how many neighbours linking reads. They include all that are as well connected as the entity, so
    every edge is seen from at least one end, and a hub costs little."""

    def degree(self, entities: np.ndarray) -> np.ndarray:
        return sizes(self.first, entities)

    def stated(self, entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of `entities`, with each of its searched neighbours that the KB's tables give it."""
        which, position = gather(self.first, entities, self.searched[entities])
        kept = (self.counts[position, LINKS] > 0) | (self.kind[position] > 0)
        return which[kept], self.neighbour[position[kept]]


@dataclass(frozen=True)
class Entries:
    """Parts of the graph's rows. An edge has one at each end."""

    owner: np.ndarray
    neighbour: np.ndarray
    counts: np.ndarray
    kind: np.ndarray
    relation: np.ndarray

    @classmethod
    def of(
        cls, owner: np.ndarray, neighbour: np.ndarray, sort: np.ndarray, outward: np.ndarray, value: np.ndarray
    ) -> "Entries":
        """`value` is a count, or for a relation the number of its name."""
        related = (sort == RELATIONS) | (sort == INHERITED)
        counts = np.stack([sort == RELATIONS, value * (sort == LINKS), value * (sort == MENTIONS)], 1)
        kind = np.where(outward, OUTWARD, INWARD) * related | (sort == INHERITED) * INDIRECT
        return cls(owner, neighbour, counts, kind.astype(np.uint8), np.where(related, value, -1).astype(np.int32))

    @classmethod
    def at(cls, graph: Graph, owner: np.ndarray, position: np.ndarray | slice) -> "Entries":
        return cls(owner, *(part[position] for part in (graph.neighbour, graph.counts, graph.kind, graph.relation)))

    @classmethod
    def joined(cls, parts: Sequence["Entries"]) -> "Entries":
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in cls.__annotations__))

    def __getitem__(self, chosen: np.ndarray) -> "Entries":
        return Entries(*(part[chosen] for part in vars(self).values()))

    def pairs(self) -> np.ndarray:
        return self.owner.astype(np.int64) << 32 | self.neighbour

    def merged(self) -> "Entries":
        """One for each owner and neighbour, in their order."""
        pairs = self.pairs()
        order = pairs.argsort(kind="stable")
        starts = np.flatnonzero(opens_run(pairs[order]))
        preferred = (self.kind & OUTWARD).astype(np.int64) << 32 | self.relation + 1
        return Entries(
            self.owner[order[starts]],
            self.neighbour[order[starts]].astype(np.int32),
            np.minimum(np.ceil(np.add.reduceat(self.counts[order], starts, dtype=float)), 255).astype(np.uint8),
            np.bitwise_or.reduceat(self.kind[order], starts),
            (np.maximum.reduceat(preferred[order], starts) & 0xFFFFFFFF).astype(np.int32) - 1,
        )

    def as_rows(
        self, rows: int, degrees: np.ndarray, kept_in_view: np.ndarray | bool = False, others: np.ndarray | int = 0
    ) -> Graph:
        """From merged entries with owners below `rows`, given the degree of each one's neighbour.

        Each row has so many `others` that will follow these, unsearched.
        """
        first = offsets(self.owner, rows)
        degree = np.diff(first)
        wanted = (degrees >= (degree + others)[self.owner]) | kept_in_view
        ranked = self[(self.owner.astype(np.int64) << 32 | ~wanted << 31 | 0x7FFFFFFF - degrees).argsort(kind="stable")]
        searched = np.minimum(degree, np.maximum(np.bincount(self.owner, wanted, rows), _LEAST_SEARCHED))
        return Graph(first, ranked.neighbour, ranked.counts, ranked.kind, ranked.relation, searched.astype(np.int32))
