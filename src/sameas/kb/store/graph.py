"""Which entities are connected, and by what."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sameas.runtime.ragged import gather, offsets, opens_run, sizes

RELATIONS, LINKS, MENTIONS = range(3)
"""The columns of `Graph.counts`: the paper's three sources of edges."""
INHERITED = 3
"""A fourth sort of edge, a relation of a relation. It has no column in `Graph.counts`."""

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

    def is_stated(self, position: np.ndarray) -> np.ndarray:
        """Whether each edge is a link or a relation, and not only a mention found in a text."""
        return (self.counts[position, LINKS] > 0) | (self.kind[position] > 0)

    def stated(self, entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a position in `entities` and a searched neighbour to which it has a stated edge."""
        which, position = gather(self.first, entities, self.searched[entities])
        kept = self.is_stated(position)
        return which[kept], self.neighbour[position[kept]]


@dataclass(frozen=True)
class HalfEdges:
    """An edge is stored twice, in the row of each of its ends. `owner` is the end whose row has this half."""

    owner: np.ndarray
    neighbour: np.ndarray
    counts: np.ndarray
    kind: np.ndarray
    relation: np.ndarray

    @classmethod
    def of(
        cls, owner: np.ndarray, neighbour: np.ndarray, sort: np.ndarray, outward: np.ndarray, value: np.ndarray
    ) -> "HalfEdges":
        """`value` is a count, or for a relation the number of its name."""
        related = (sort == RELATIONS) | (sort == INHERITED)
        counts = np.stack([sort == RELATIONS, value * (sort == LINKS), value * (sort == MENTIONS)], 1)
        kind = np.where(outward, OUTWARD, INWARD) * related | (sort == INHERITED) * INDIRECT
        return cls(owner, neighbour, counts, kind.astype(np.uint8), np.where(related, value, -1).astype(np.int32))

    @classmethod
    def at(cls, graph: Graph, owner: np.ndarray, position: np.ndarray | slice) -> "HalfEdges":
        return cls(owner, *(part[position] for part in (graph.neighbour, graph.counts, graph.kind, graph.relation)))

    @classmethod
    def joined(cls, parts: Sequence["HalfEdges"]) -> "HalfEdges":
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in cls.__annotations__))

    def __getitem__(self, chosen: np.ndarray) -> "HalfEdges":
        return HalfEdges(*(part[chosen] for part in vars(self).values()))

    def pairs(self) -> np.ndarray:
        return self.owner.astype(np.int64) << 32 | self.neighbour

    def merged(self) -> "HalfEdges":
        """One half-edge for each owner and neighbour, sorted by them."""
        pairs = self.pairs()
        order = pairs.argsort(kind="stable")
        starts = np.flatnonzero(opens_run(pairs[order]))
        preferred = (self.kind & OUTWARD).astype(np.int64) << 32 | self.relation + 1
        return HalfEdges(
            self.owner[order[starts]],
            self.neighbour[order[starts]].astype(np.int32),
            np.minimum(np.ceil(np.add.reduceat(self.counts[order], starts, dtype=float)), 255).astype(np.uint8),
            np.bitwise_or.reduceat(self.kind[order], starts),
            (np.maximum.reduceat(preferred[order], starts) & 0xFFFFFFFF).astype(np.int32) - 1,
        )

    def as_rows(
        self, rows: int, degrees: np.ndarray, always_searched: np.ndarray | bool = False, others: np.ndarray | int = 0
    ) -> Graph:
        """The graph of merged half-edges whose owners are below `rows`. `degrees` are those of their neighbours.

        `always_searched` marks half-edges that linking must read. `others` is the number of unsearched neighbours that
        the caller will append to each row.
        """
        first = offsets(self.owner, rows)
        degree = np.diff(first)
        wanted = (degrees >= (degree + others)[self.owner]) | always_searched
        ranked = self[(self.owner.astype(np.int64) << 32 | ~wanted << 31 | 0x7FFFFFFF - degrees).argsort(kind="stable")]
        searched = np.minimum(degree, np.maximum(np.bincount(self.owner, wanted, rows), _LEAST_SEARCHED))
        return Graph(first, ranked.neighbour, ranked.counts, ranked.kind, ranked.relation, searched.astype(np.int32))
