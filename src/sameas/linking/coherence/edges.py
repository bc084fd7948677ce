"""The edges between a passage's candidates, and their features.

Edges come from a sort-merge join. Each candidate's keys are its own entity, its neighbours and the words of its name,
so only pairs with a key in common are visited.
"""

from dataclasses import dataclass

import numpy as np

from sameas.inference.attention.star import CandidateGraph
from sameas.kb.store.bags import stable_order
from sameas.kb.store.graph import INDIRECT, LINKS, MENTIONS, OUTWARD, RELATIONS
from sameas.kb.store.segment import Segment
from sameas.linking.features.pairs import name_words
from sameas.linking.features.table import Candidates
from sameas.linking.passages import Passage
from sameas.runtime.jit import bare_kernel, inlined_subroutine
from sameas.runtime.ragged import gather, offsets

EDGE_FEATURES = (
    "same",
    "relations",
    "links",
    "mentions",
    "inside",
    "inherited",
    "rare_for_self",
    "rare_for_other",
    "siblings",
    "few_siblings",
    "cousins",
    "shared",
    "shared_share",
    "names_alike",
    "name_holds",
    "qualifies",
    "close",
    "loose_supporter",
)
(
    SAME,
    RELATED,
    LINKED,
    MENTIONED,
    _INSIDE,
    INHERITED,
    _RARE_FOR_SELF,
    _RARE_FOR_OTHER,
    _SIBLINGS,
    _FEW_SIBLINGS,
    _COUSINS,
    _SHARED,
    _SHARED_SHARE,
    _NAMES_ALIKE,
    _NAME_HOLDS,
    _QUALIFIES,
    _CLOSE,
    _LOOSE_SUPPORTER,
) = range(len(EDGE_FEATURES))

# The role of a join key. A neighbour's role is its place among the gathered neighbours, which is never negative.
_ITSELF, _EXTRA_WORD, _SAID_WORD = -1, -2, -3
_EXPECTED_EDGES = 256
_WIDTH = len(EDGE_FEATURES)


@dataclass(frozen=True)
class Edges:
    graph: CandidateGraph
    features: np.ndarray
    """(edges, EDGE_FEATURES)"""
    reason: np.ndarray
    """(edges, 2): the position in the KB's graph of a direct edge, and the least connected shared neighbour; or -1."""

    def subset(self, kept: np.ndarray) -> "Edges":
        first = np.concatenate([[0], kept.cumsum()])[self.graph.first_edge]
        return Edges(
            CandidateGraph(self.graph.first, first, self.graph.target[kept]), self.features[kept], self.reason[kept]
        )

    def counts(self) -> np.ndarray:
        """(edges, 3): relations, links and mentions in texts."""
        return np.rint(np.expm1(self.features[:, RELATED : MENTIONED + 1]))


def find_edges(kb: Segment, passage: Passage, candidates: Candidates) -> Edges:
    graph, entity, owner = kb.graph, candidates.entity, candidates.owner
    size = len(entity)
    row, position = gather(graph.first, entity, graph.searched[entity])
    word_row, words, weights, is_extra = name_words(kb, entity, owner, candidates.mention_words)
    rows = np.concatenate([np.arange(size), row, word_row])
    order = rows.argsort(kind="stable")
    ends = np.concatenate([entity, graph.neighbour[position]])
    keys = np.concatenate([ends, -1 - words])[order]
    roles = np.concatenate([np.full(size, _ITSELF), np.arange(len(row)), np.where(is_extra, _EXTRA_WORD, _SAID_WORD)])
    idf = 1 / np.log(3 + graph.degree(ends))
    joined = (offsets(rows, size), rows[order], keys, roles[order], np.concatenate([idf, weights])[order])
    # For each candidate: its IDF, the norm of its neighbours, and whether it matches its name exactly.
    about = np.stack([idf[:size], 1 / np.sqrt(graph.searched[entity] + 1), candidates["named"] + candidates["taught"]])
    qualifier = np.array([name.qualifier for name in passage.names])

    known = (position, graph.counts.take(position, 0), graph.kind[position], owner, about, qualifier, passage.closeness)
    by_key = stable_order(keys), np.empty((len(keys), 2), np.uint32), np.empty((len(keys), 3), np.int32)
    capacity = size * min(size, _EXPECTED_EDGES)
    while True:
        first, target = np.zeros(size + 1, np.int64), np.empty(capacity, np.int32)
        features, reason = np.empty((capacity, _WIDTH), np.float32), np.empty((capacity, 2), np.int64)
        raw = np.zeros((size, _WIDTH), np.float32), np.full((size, 3), -1)
        if _join(*joined, *by_key, *known, *raw, first, target, features, reason):
            break
        capacity *= 4
    for array in (target, features, reason):
        array.resize((first[-1], *array.shape[1:]), refcheck=False)
    return Edges(CandidateGraph(candidates.first, first, target), features, reason)


@bare_kernel
def _join(
    first_key: np.ndarray,
    rows: np.ndarray,
    keys: np.ndarray,
    roles: np.ndarray,
    weights: np.ndarray,
    by_key: np.ndarray,
    run: np.ndarray,
    entries: np.ndarray,
    position: np.ndarray,
    counts: np.ndarray,
    kind: np.ndarray,
    owner: np.ndarray,
    about: np.ndarray,
    qualifier: np.ndarray,
    closeness: np.ndarray,
    raw: np.ndarray,
    found: np.ndarray,
    first: np.ndarray,
    target: np.ndarray,
    features: np.ndarray,
    reason: np.ndarray,
) -> bool:
    """False if `target` has too little room.

    `entries` are the row, role and kind of each key in sorted order, and `run` is where a key's equals are among them.
    For one candidate at a time, `raw` gathers the evidence about each other one. `found` holds that pair's `reason`,
    and the last candidate that had an edge to it. Unsigned indices spare Numba's check for negative ones.
    """
    total = start = 0
    for stop in range(1, len(keys) + 1):
        if stop == len(keys) or keys[by_key[stop]] != keys[by_key[start]]:
            for place in range(start, stop):
                i = by_key[place]
                run[i, 0], run[i, 1] = start, stop
                entries[place, 0], entries[place, 1] = rows[i], roles[i]
                entries[place, 2] = kind[roles[i]] if roles[i] >= 0 else 0
            start = stop
    for a in range(len(owner)):
        name = owner[a]
        if total + len(owner) > len(target):
            return False
        for i in range(first_key[a], first_key[a + 1]):
            mine, weight, key = roles[i], weights[i], keys[i]
            my_kind = kind[mine] if mine >= 0 else 0
            for place in range(np.int64(run[i, 1]) - 1, np.int64(run[i, 0]) - 1, -1):
                j = np.uint64(place)
                b, theirs, their_kind = np.uint64(entries[j, 0]), entries[j, 1], entries[j, 2]
                if owner[b] == name or (mine == _SAID_WORD and theirs == _SAID_WORD):
                    continue
                target[np.uint64(total)] = b
                total, found[b, 2] = total + (found[b, 2] != a), a
                if mine | theirs >= 0:
                    if my_kind & their_kind & OUTWARD:
                        column = _COUSINS if (my_kind | their_kind) & INDIRECT else _FEW_SIBLINGS
                        if weight > raw[b, column]:
                            raw[b, column] = weight
                    if not (my_kind | their_kind) & INDIRECT:
                        raw[b, _SHARED] += weight
                    # Neighbours come in order of falling degree, so the last is the rarest and the one to show.
                    found[b, 1] = key
                elif mine < _ITSELF:
                    raw[b, _NAMES_ALIKE if mine == theirs else _NAME_HOLDS] += weight * weights[by_key[j]]
                elif mine == theirs:
                    raw[b, SAME] = 1
                elif mine >= 0 or found[b, 0] < 0:
                    stated = max(mine, theirs)
                    found[b, 0] = position[stated]
                    raw[b, RELATED] = counts[stated, RELATIONS]
                    raw[b, LINKED] = counts[stated, LINKS]
                    raw[b, MENTIONED] = counts[stated, MENTIONS]
                    raw[b, INHERITED] = kind[stated] & INDIRECT > 0
                    raw[b, _INSIDE] = mine >= 0 and kind[stated] == OUTWARD
        first[a + 1] = total
        for e in range(np.uint64(first[a]), np.uint64(total)):
            b, edge = np.uint64(target[e]), features[e]
            reason[e, 0], reason[e, 1], found[b, 0], found[b, 1] = found[b, 0], found[b, 1], -1, -1
            for column in range(_WIDTH):
                edge[column], raw[b, column] = raw[b, column], 0
            other = np.uint64(owner[b])
            qualifies = qualifier[name] == owner[b] or qualifier[other] == name
            _finish(edge, about[:, a], about[:, b], qualifies, closeness[name, other])
    return True


@inlined_subroutine
def _finish(edge: np.ndarray, mine: np.ndarray, theirs: np.ndarray, qualifies: bool, closeness: float) -> None:
    """From raw evidence to features."""
    if edge[SAME]:
        for column in range(SAME + 1, _WIDTH):
            edge[column] = 0
        return
    direct = edge[RELATED] + edge[LINKED] + edge[MENTIONED] > 0
    if direct:
        for column in range(RELATED, MENTIONED + 1):
            if edge[column]:
                edge[column] = np.log1p(edge[column])
        edge[_RARE_FOR_SELF], edge[_RARE_FOR_OTHER] = 3 * mine[0], 3 * theirs[0]
    edge[_SIBLINGS] = edge[_FEW_SIBLINGS] > 0
    edge[_FEW_SIBLINGS] *= 3
    edge[_COUSINS] *= 3
    edge[_SHARED_SHARE] = np.sqrt(edge[_SHARED] * mine[1] * theirs[1]) * 2
    edge[_SHARED] = np.sqrt(np.float64(edge[_SHARED])) / 2
    if qualifies:
        edge[_QUALIFIES] = direct or edge[INHERITED] > 0
    strength = 1.0 if direct else edge[_SHARED_SHARE] + edge[_NAMES_ALIKE]
    edge[_CLOSE] = closeness * strength
    edge[_LOOSE_SUPPORTER] = (theirs[2] == 0) * strength
