"""Each kind of coherence: from a passage's shortlist to a score for each candidate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sameas.inference.attention.single_link import single_link_beliefs
from sameas.inference.attention.star import CandidateGraph, Stars, star_scores
from sameas.linking.feature_sets import FeatureSet
from sameas.linking.model.weights import Coherence, named, vector
from sameas.linking.shortlist import Shortlist
from sameas.runtime.ragged import ranks

COHERENCES = ("attention", "star", "single-link", "none")

# Section 6.2.2.
_SINGLE_LINK_KEPT, _SINGLE_LINK_SURE, _SINGLE_LINK_BONUS = 3, 0.9, 2.3


@dataclass(frozen=True)
class Scored:
    scores: np.ndarray
    support: np.ndarray
    """How much of each score is owed to edges."""
    stars: Stars | None = None
    gains: np.ndarray | None = None
    """`support`, by the name that gives it."""
    is_joint: bool = True
    """Whether the other names were taken into account."""

    def without_edges(self) -> "Scored":
        """For training, which holds one for every passage."""
        return replace(self, stars=None, gains=None)


Scorer = Callable[[Shortlist], Scored]


@dataclass(frozen=True)
class StarModel:
    local: np.ndarray
    edges: np.ndarray
    k: int | None
    beta: float

    @classmethod
    def of(cls, coherence: Coherence, features: FeatureSet, numeric_columns: Sequence[str] = ()) -> "StarModel":
        local, edges = features.local_names(numeric_columns), features.edge_names
        return cls(vector(coherence.local, local), vector(coherence.edges, edges), coherence.k, coherence.sharpness)

    def named(self, features: FeatureSet, numeric_columns: Sequence[str] = ()) -> Coherence:
        """The reverse of `of`."""
        local, edges = named(self.local, features.local_names(numeric_columns)), named(self.edges, features.edge_names)
        return Coherence(local, edges, self.k, None if self.beta == np.inf else self.beta)

    def __call__(self, shortlist: Shortlist) -> Scored:
        local, pairwise = shortlist.local_features @ self.local, shortlist.edge_features @ self.edges
        stars = star_scores(
            shortlist.edges.graph, local, pairwise, k=self.k, beta=self.beta, lent=shortlist.lent(local)
        )
        gains = _gains(stars, pairwise)
        return Scored(stars.scores, gains.sum(1), stars, gains)

    def unfocused(self) -> "StarModel":
        return replace(self, k=None)


def _gains(stars: Stars, pairwise: np.ndarray) -> np.ndarray:
    return stars.attention * np.concatenate([pairwise, np.zeros(1, pairwise.dtype)]).take(stars.edge)


def local_only(shortlist: Shortlist) -> Scored:
    return Scored(shortlist.log_p, np.zeros(len(shortlist.log_p)), is_joint=False)


def single_link(shortlist: Shortlist) -> Scored:
    """With the scores and the pruning of section 6.2.2. Pruned candidates rank last, by their local scores."""
    candidates, log_p, edges = shortlist.candidates, shortlist.log_p, shortlist.edges
    rank = np.empty(len(log_p), np.int64)
    rank[candidates.ranked(log_p)] = ranks(candidates.owner)
    kept = rank < np.where(candidates.peak(log_p) > np.log(_SINGLE_LINK_SURE), 1, _SINGLE_LINK_KEPT)
    source, count = np.arange(len(kept)).repeat(np.diff(edges.graph.first_edge)), edges.counts()[:, :2].sum(1)
    usable = kept[source] & kept[edges.graph.target] & (count > 0)
    pairwise = np.where(usable, np.log(np.maximum(count, 1)) + _SINGLE_LINK_BONUS, 0)
    number = kept.cumsum() - 1
    sizes = np.bincount(candidates.owner[kept], minlength=len(candidates.first) - 1).tolist()
    graph = CandidateGraph.from_pairs(sizes, number[source[usable]], number[edges.graph.target[usable]])
    log_odds = log_p - np.log(np.maximum(-np.expm1(log_p), 1e-9))
    scores = np.full(len(kept), -np.inf)
    scores[kept] = single_link_beliefs(graph, log_odds[kept], pairwise[usable])
    worst = -candidates.peak(np.where(kept, -scores, -np.inf))
    least_kept = -candidates.peak(np.where(kept, -log_p, -np.inf))
    scores = np.where(kept, scores, worst + log_p - least_kept - 1e-6)
    # Each name attends to its strongest link among the answers.
    chosen = np.where(scores == candidates.peak(scores), 0, -np.inf)
    stars = star_scores(edges.graph, np.zeros(len(kept)), pairwise, k=1, lent=chosen)
    return Scored(scores, stars.scores, stars, _gains(stars, pairwise))
