"""The star model: each mention is decided alone, with every other mention free to take its most helpful candidate."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sameas.errors import SameasError
from sameas.inference.attention.top_k import soft_top_k
from sameas.inference.settings import whole_numbers
from sameas.runtime.jit import bare_kernel


@dataclass(frozen=True)
class CandidateGraph:
    """The candidates of a document's n mentions, numbered 0 to C, and the E edges between those of different mentions.

    A pair with no edge has the pairwise score 0. List an edge in both directions if it holds in both.
    Make one with `from_pairs`, which checks its arrays.
    """

    first: np.ndarray
    """int64 (n + 1): mention i has the candidates first[i] to first[i + 1]."""
    first_edge: np.ndarray
    """int64 (C + 1): candidate a has the edges first_edge[a] to first_edge[a + 1]."""
    target: np.ndarray
    """int32 (E): the candidate at each edge's other end."""

    @cached_property
    def owner(self) -> np.ndarray:
        """(C): each candidate's mention."""
        return np.arange(len(self.first) - 1).repeat(self.first[1:] - self.first[:-1])

    @classmethod
    def from_pairs(cls, candidates: ArrayLike, sources: ArrayLike, targets: ArrayLike) -> "CandidateGraph":
        """From each mention's number of candidates, and edges sorted by source."""
        candidates = whole_numbers("candidates", candidates)
        sources, targets = whole_numbers("sources", sources), whole_numbers("targets", targets)
        if np.any(candidates < 0):
            raise SameasError("candidates must give each mention's number of candidates, 0 or more.")
        first = np.concatenate([[0], np.cumsum(candidates)]).astype(np.int64)
        ends = np.concatenate([sources, targets])
        if len(sources) != len(targets) or np.any(np.diff(sources) < 0) or np.any((ends < 0) | (ends >= first[-1])):
            raise SameasError(f"Edges must be sorted by source, and join candidates numbered 0 to {first[-1] - 1}.")
        return cls(first, np.searchsorted(sources, np.arange(first[-1] + 1)), np.array(targets, np.int32))


def checked_scores(graph: CandidateGraph, local: np.ndarray, pairwise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Copies of the scores as float64. Kernels check no bounds, so the lengths are checked here."""
    if np.shape(local) != (graph.first[-1],) or np.shape(pairwise) != graph.target.shape:
        raise SameasError(f"Expected {graph.first[-1]} local and {len(graph.target)} pairwise scores.")
    return np.array(local, np.float64), np.array(pairwise, np.float64)


@dataclass(frozen=True)
class Stars:
    """The star model's scores for one document, and the supporting candidates behind them."""

    scores: np.ndarray
    """(C): f_i(y_i) of Eq. 3, 4 or 10."""
    support: np.ndarray
    """(C, n): q_ij(y_i) of Eq. 2; minus infinity for the candidate's own mention and for any without candidates."""
    attention: np.ndarray
    """(C, n): the weight of each mention, Eq. 9."""
    supporter: np.ndarray
    """(C, n): the y_j that attains Eq. 2, or -1."""
    edge: np.ndarray
    """(C, n): the edge to that candidate, or -1."""

    def gradients(self, slopes: np.ndarray, edges: int) -> tuple[np.ndarray, np.ndarray]:
        """Given a loss's slope for each score, its slopes for the supporters' local scores (C) and the E `edges`."""
        moved = slopes.nonzero()[0]
        flow = (self.attention[moved] * slopes[moved, None]).ravel()
        return (
            np.bincount(self.supporter[moved].ravel() + 1, flow, len(slopes) + 1)[1:],
            np.bincount(self.edge[moved].ravel() + 1, flow, edges + 1)[1:],
        )


def star_scores(
    graph: CandidateGraph,
    local: np.ndarray,
    pairwise: np.ndarray,
    *,
    k: int | None = None,
    beta: float = math.inf,
    lent: np.ndarray | None = None,
) -> Stars:
    """Score every candidate from its `local` score (C) and its edges' `pairwise` scores (E).

    `k` mentions are attended to, or all if it is None. `lent` (C) replaces the local scores of supporters: training
    fixes a labelled mention by giving its other candidates minus infinity.
    """
    local, pairwise = checked_scores(graph, local, pairwise)
    lent = local if lent is None else checked_scores(graph, lent, pairwise)[0]
    shape = (len(local), len(graph.first) - 1)
    support, supporter, edge = np.empty(shape), np.empty(shape, np.int32), np.empty(shape, np.int32)
    ranked, joined = np.lexsort((-lent, graph.owner)), np.full(len(local), -1)
    _supports(
        graph.first,
        graph.owner,
        graph.first_edge,
        graph.target,
        pairwise,
        lent,
        ranked,
        joined,
        support,
        supporter,
        edge,
    )
    totals, attention = soft_top_k(support, max(shape[1], 1) if k is None else k, beta)
    return Stars(local + totals, support, attention, supporter, edge)


@bare_kernel
def _supports(
    first: np.ndarray,
    owner: np.ndarray,
    first_edge: np.ndarray,
    target: np.ndarray,
    pairwise: np.ndarray,
    lent: np.ndarray,
    ranked: np.ndarray,
    joined: np.ndarray,
    support: np.ndarray,
    supporter: np.ndarray,
    edge: np.ndarray,
) -> None:
    """Eq. 2 for a sparse graph. The best supporter in mention j either has an edge to the candidate, or has the best
    local score of those without one. Both are tried, because an edge may score below zero."""
    for a in range(len(owner)):
        for e in range(first_edge[a], first_edge[a + 1]):
            joined[target[e]] = a
        for j in range(len(first) - 1):
            rank = first[j]
            while rank < first[j + 1] and joined[ranked[rank]] == a:
                rank += 1
            support[a, j], supporter[a, j], edge[a, j] = -np.inf, -1, -1
            if j != owner[a] and rank < first[j + 1]:
                support[a, j], supporter[a, j] = lent[ranked[rank]], ranked[rank]
        for e in range(first_edge[a], first_edge[a + 1]):
            b = target[e]
            j, score = owner[b], pairwise[e] + lent[b]
            if j != owner[a] and score > support[a, j]:
                support[a, j], supporter[a, j], edge[a, j] = score, b, e


def hinge_loss(
    graph: CandidateGraph, scores: np.ndarray, gold: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The loss of section 3.3, summed over mentions with these `weights` (n), and its slope for each score (C).

    `gold` (n) holds each mention's right candidate, or -1 where it is unlabelled.
    """
    scores, gold, weights = np.asarray(scores, np.float64), np.asarray(gold), np.asarray(weights, np.float64)
    labelled = (gold >= 0).nonzero()[0]
    right = gold[labelled]
    with_margin = scores + 1.0
    with_margin[right] = scores[right]
    predicted = np.lexsort((-with_margin, graph.owner))[graph.first[labelled]]
    slopes = np.zeros(len(scores))
    slopes[predicted] += weights[labelled]
    slopes[right] -= weights[labelled]
    return float(weights[labelled] @ (with_margin[predicted] - scores[right])), slopes
