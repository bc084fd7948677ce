"""From local scores to each kind of coherence. Linking and training share every step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sameas.inference.attention.single_link import single_link_beliefs
from sameas.inference.attention.star import CandidateGraph, Stars, star_scores
from sameas.kb.store.segment import Segment
from sameas.linking.coherence.edges import EDGE_FEATURES, PAPER_EDGE_FEATURES, Edges, find_edges
from sameas.linking.features.local import FEATURES, Candidates
from sameas.linking.model import Coherence, vector
from sameas.linking.passages import Passage
from sameas.runtime.ragged import ranks

COHERENCES = ("attention", "star", "single-link", "none")
DERIVED_FEATURES = ("log_p", "log_not_p", "p_is_0", "p_is_1")

_KEPT, _KEPT_IF_QUALIFIED, _KEPT_IN_PASSAGE, _KEPT_IN_PAPER_PASSAGE = 32, 100, 600, 3000
_LEAST_LOG_P, _QUALIFIED_ALLOWANCE = -8.0, 4.0
# Section 6.2.2.
_SINGLE_LINK_KEPT, _SINGLE_LINK_SURE, _SINGLE_LINK_BONUS = 3, 0.9, 2.3


def local_names(numeric_columns: Sequence[str]) -> tuple[str, ...]:
    return (*FEATURES, *(f"column {name}" for name in numeric_columns))


def derived_features(log_p: np.ndarray) -> np.ndarray:
    """The four of section 6.2.2, with its convention that log 0 = 0."""
    p = np.exp(log_p)
    never, always = p == 0, p == 1
    return np.stack([np.where(never, 0, log_p), np.log1p(-np.where(always, 0, p)), never, always], 1, dtype=np.float32)


@dataclass
class Shortlist:
    """A passage's plausible candidates, with all that the coherence models read."""

    kb: Segment
    passage: Passage
    candidates: Candidates
    log_p: np.ndarray
    """The local model's."""
    paper: bool

    @classmethod
    def of(
        cls, kb: Segment, passage: Passage, candidates: Candidates, scores: np.ndarray, paper: bool, wanted: int = 0
    ) -> "Shortlist":
        """Candidates from the alias sources in `wanted` are kept before others."""
        log_p = candidates.log_softmax(scores)
        # In "Springfield, Vermont" the second name may single out the least likely of the first's candidates.
        qualified = np.array([name.qualifier >= 0 for name in passage.names])[candidates.owner]
        claim = log_p + _QUALIFIED_ALLOWANCE * qualified
        if wanted:
            claim = claim - _LEAST_LOG_P * (candidates.sources & wanted > 0)
        order = candidates.ranked(claim)
        rank = ranks(candidates.owner)
        claim = np.where(rank == 0, np.inf, claim[order])
        kept = ((claim > _LEAST_LOG_P) & (rank < np.where(qualified, _KEPT_IF_QUALIFIED, _KEPT))).nonzero()[0]
        if len(kept) > (room := _KEPT_IN_PAPER_PASSAGE if paper else _KEPT_IN_PASSAGE):
            kept = np.sort(kept[(-claim[kept]).argsort(kind="stable")[:room]])
        candidates = candidates.take(order[kept])
        return cls(kb, passage, candidates, candidates.log_softmax(log_p[order[kept]]), paper)

    @cached_property
    def edges(self) -> Edges:
        edges = find_edges(self.kb, self.passage, self.candidates)
        return edges.direct() if self.paper else edges

    @cached_property
    def local_features(self) -> np.ndarray:
        derived = derived_features(self.log_p)
        return derived if self.paper else np.hstack([derived, self.candidates.features])

    @cached_property
    def edge_features(self) -> np.ndarray:
        return self.edges.paper_features() if self.paper else self.edges.features

    def lent(self, local: np.ndarray) -> np.ndarray:
        """Beyond the paper, each name's best score is made 0, so that attention follows edges and not certainty."""
        return local if self.paper else local - self.candidates.peak(local)


def coherence_names(paper: bool, numeric_columns: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Of `Shortlist.local_features` and `Shortlist.edge_features`."""
    if paper:
        return DERIVED_FEATURES, PAPER_EDGE_FEATURES
    return (*DERIVED_FEATURES, *local_names(numeric_columns)), EDGE_FEATURES


@dataclass(frozen=True)
class Scored:
    scores: np.ndarray
    support: np.ndarray
    """How much of each score is owed to edges."""
    stars: Stars | None = None
    pairwise: np.ndarray | None = None
    is_joint: bool = True
    """Whether the other names had a say."""


@dataclass(frozen=True)
class StarModel:
    local: np.ndarray
    edges: np.ndarray
    k: int | None
    beta: float

    @classmethod
    def of(cls, coherence: Coherence, paper: bool, numeric_columns: Sequence[str]) -> "StarModel":
        local, edges = coherence_names(paper, numeric_columns)
        return cls(vector(coherence.local, local), vector(coherence.edges, edges), coherence.k, coherence.sharpness)

    def __call__(self, shortlist: Shortlist) -> Scored:
        local, pairwise = shortlist.local_features @ self.local, shortlist.edge_features @ self.edges
        stars = star_scores(
            shortlist.edges.graph, local, pairwise, k=self.k, beta=self.beta, lent=shortlist.lent(local)
        )
        return Scored(stars.scores, (stars.attention * np.append(pairwise, 0)[stars.edge]).sum(1), stars, pairwise)

    def unfocused(self) -> "StarModel":
        return replace(self, k=None)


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
    return Scored(scores, stars.scores, stars, pairwise)
