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
from sameas.runtime.jit import bare_kernel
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

    counts, kind = graph.counts[position], graph.kind[position]
    by_key, run = stable_order(keys), np.empty((len(keys), 2), np.uint32)
    capacity = size * min(size, _EXPECTED_EDGES)
    while True:
        first, target = np.zeros(size + 1, np.int64), np.empty(capacity, np.int32)
        features, reason = np.empty((capacity, _WIDTH), np.float32), np.empty((capacity, 2), np.int64)
        if _join(*joined, by_key, run, owner, counts, kind, np.full(size, -1), first, target, features, reason):
            break
        capacity *= 4
    total = first[-1]
    target, features, reason = target[:total].copy(), features[:total].copy(), reason[:total].copy()
    reason[:, 0] = np.append(position, -1)[reason[:, 0]]
    _finish(first, target, owner, about, qualifier, passage.closeness, features)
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
    owner: np.ndarray,
    counts: np.ndarray,
    kind: np.ndarray,
    edge_to: np.ndarray,
    first: np.ndarray,
    target: np.ndarray,
    features: np.ndarray,
    reason: np.ndarray,
) -> bool:
    """Gather each pair's raw evidence. False if `target` has too little room."""
    total = start = 0
    for stop in range(1, len(keys) + 1):
        if stop == len(keys) or keys[by_key[stop]] != keys[by_key[start]]:
            for place in range(start, stop):
                run[by_key[place], 0], run[by_key[place], 1] = start, stop
            start = stop
    # Unsigned indices spare Numba's check for negative ones.
    for a in range(len(owner)):
        name = owner[a]
        for i in range(first_key[a], first_key[a + 1]):
            mine, weight = roles[i], weights[i]
            for place in range(np.int64(run[i, 1]) - 1, np.int64(run[i, 0]) - 1, -1):
                j = np.uint64(by_key[np.uint64(place)])
                b, theirs = np.uint64(rows[j]), roles[j]
                if owner[b] == name or (mine == _SAID_WORD and theirs == _SAID_WORD):
                    continue
                if edge_to[b] < first[a]:
                    if total == len(target):
                        return False
                    edge_to[b], target[total], reason[total, 0], reason[total, 1] = total, b, -1, -1
                    for column in range(_WIDTH):
                        features[total, column] = 0
                    total += 1
                e = np.uint64(edge_to[b])
                if mine < _ITSELF:
                    features[e, _NAMES_ALIKE if mine == theirs else _NAME_HOLDS] += weight * weights[j]
                elif mine == _ITSELF and theirs == _ITSELF:
                    features[e, SAME] = 1
                elif mine == _ITSELF or theirs == _ITSELF:
                    position = mine if mine >= 0 else theirs
                    if mine >= 0 or reason[e, 0] < 0:
                        reason[e, 0] = position
                        features[e, RELATED] = counts[position, RELATIONS]
                        features[e, LINKED] = counts[position, LINKS]
                        features[e, MENTIONED] = counts[position, MENTIONS]
                        features[e, INHERITED] = kind[position] & INDIRECT > 0
                        features[e, _INSIDE] = mine >= 0 and kind[position] == OUTWARD
                else:
                    my_kind, their_kind = kind[np.uint64(mine)], kind[np.uint64(theirs)]
                    if my_kind & their_kind & OUTWARD:
                        column = _COUSINS if (my_kind | their_kind) & INDIRECT else _FEW_SIBLINGS
                        if weight > features[e, column]:
                            features[e, column] = weight
                    if not (my_kind | their_kind) & INDIRECT:
                        features[e, _SHARED] += weight
                    # Neighbours come in order of falling degree, so the last is the rarest and the one to show.
                    reason[e, 1] = keys[i]
        first[a + 1] = total
    return True


@bare_kernel
def _finish(
    first: np.ndarray,
    target: np.ndarray,
    owner: np.ndarray,
    about: np.ndarray,
    qualifier: np.ndarray,
    closeness: np.ndarray,
    features: np.ndarray,
) -> None:
    """From raw evidence to features."""
    for a in range(len(owner)):
        for e in range(first[a], first[a + 1]):
            b, edge = np.uint64(target[e]), features[np.uint64(e)]
            if edge[SAME]:
                for column in range(SAME + 1, _WIDTH):
                    edge[column] = 0
                continue
            direct = edge[RELATED] + edge[LINKED] + edge[MENTIONED] > 0
            for column in range(RELATED, MENTIONED + 1):
                if edge[column]:
                    edge[column] = np.log1p(edge[column])
            edge[_RARE_FOR_SELF], edge[_RARE_FOR_OTHER] = 3 * direct * about[0, a], 3 * direct * about[0, b]
            edge[_SIBLINGS] = edge[_FEW_SIBLINGS] > 0
            edge[_FEW_SIBLINGS] *= 3
            edge[_COUSINS] *= 3
            edge[_SHARED_SHARE] = (edge[_SHARED] * about[1, a] * about[1, b]) ** 0.5 * 2
            edge[_SHARED] = edge[_SHARED] ** 0.5 / 2
            if qualifier[owner[a]] == owner[b] or qualifier[owner[b]] == owner[a]:
                edge[_QUALIFIES] = direct or edge[INHERITED] > 0
            strength = 1.0 if direct else edge[_SHARED_SHARE] + edge[_NAMES_ALIKE]
            edge[_CLOSE] = closeness[owner[a], owner[b]] * strength
            edge[_LOOSE_SUPPORTER] = (about[2, b] == 0) * strength
