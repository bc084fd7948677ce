"""The local model: it scores each candidate by its own features, and prunes the implausible ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sameas.kb.store.segment import Segment
from sameas.linking.coherence.edges import Edges, find_edges
from sameas.linking.feature_sets import RICH, FeatureSet
from sameas.linking.features.table import Candidates
from sameas.linking.model.memory import MemoryIndex
from sameas.linking.passages import Passage
from sameas.runtime.ragged import ranks

_KEPT, _KEPT_IF_QUALIFIED = 32, 100
_LEAST_LOG_P, _QUALIFIED_ALLOWANCE = -8.0, 4.0
_NEW_ENTITY_WEIGHT = 3.0


@dataclass(frozen=True)
class Shortlist:
    """A passage's plausible candidates. Edges are found only if a coherence model asks for them."""

    kb: Segment
    passage: Passage
    candidates: Candidates
    log_p: np.ndarray
    """The local model's."""
    feature_set: FeatureSet

    @cached_property
    def edges(self) -> Edges:
        return self.feature_set.kept_edges(find_edges(self.kb, self.passage, self.candidates))

    @cached_property
    def local_features(self) -> np.ndarray:
        return self.feature_set.local_features(self.log_p, self.candidates)

    @cached_property
    def edge_features(self) -> np.ndarray:
        return self.feature_set.edge_features(self.edges)

    def lent(self, local: np.ndarray) -> np.ndarray:
        """The score that each candidate adds to the support that it gives to another name."""
        return local - self.candidates.peak(local) if self.feature_set.centres_support else local


@dataclass(frozen=True)
class LocalModel:
    kb: Segment
    weights: np.ndarray
    feature_set: FeatureSet = RICH
    taught: MemoryIndex | None = None
    alias_source: int = 0
    """The bit of an alias source whose candidates are kept before others, or 0."""

    def __call__(self, passage: Passage, candidates: Candidates) -> Shortlist:
        scores = (candidates.features @ self.weights).astype(np.float64) + self._new_entity_bonus(candidates)
        log_p = candidates.log_softmax(scores)
        rows = self._kept_rows(passage, candidates, log_p)
        kept = candidates.take(rows)
        return Shortlist(self.kb, passage, kept, kept.log_softmax(log_p[rows]), self.feature_set)

    def _kept_rows(self, passage: Passage, candidates: Candidates, log_p: np.ndarray) -> np.ndarray:
        # In "Springfield, Vermont" the second name may single out the least likely of the first's candidates.
        qualified = np.array([name.qualifier >= 0 for name in passage.names])[candidates.owner]
        priority = log_p + _QUALIFIED_ALLOWANCE * qualified
        if self.alias_source:
            priority = priority - _LEAST_LOG_P * (candidates.sources & self.alias_source > 0)
        order, rank = candidates.ranked(priority), ranks(candidates.owner)
        priority = np.where(rank == 0, np.inf, priority[order])
        kept = ((priority > _LEAST_LOG_P) & (rank < np.where(qualified, _KEPT_IF_QUALIFIED, _KEPT))).nonzero()[0]
        if len(kept) > (most := self.feature_set.most_candidates):
            kept = np.sort(kept[(-priority[kept]).argsort(kind="stable")[:most]])
        return order[kept]

    def _new_entity_bonus(self, candidates: Candidates) -> np.ndarray | float:
        """Favour an entity that was added after training, if its name was labelled NIL.

        Each of those labels rejected the entities that had the name then. No weight can be learnt for this, and a new
        entity lacks the links and popularity that the others score by.
        """
        if not self.taught or not (is_new := self.taught.are_new(candidates.entity)).any():
            return 0.0
        labels = candidates["taught_count"]
        return _NEW_ENTITY_WEIGHT * is_new * np.maximum(labels - candidates.peak(labels * ~is_new), 0)
