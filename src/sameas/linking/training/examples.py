"""Labelled documents as passages whose features were computed without their own labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sameas.linking.features.cues import Crossing, crossings
from sameas.linking.features.pairs import Columns, Pairs
from sameas.linking.features.table import Candidates, feature_table
from sameas.linking.retrieval import Retriever
from sameas.linking.shortlist import LocalModel, Shortlist
from sameas.linking.training.labels import Labelled


@dataclass(frozen=True)
class Example:
    labelled: Labelled
    candidates: Candidates
    crossings: list[Crossing]
    """Empty unless the cue weights are yet to be learnt."""
    unknown: dict[str, int]
    """The counts of NIL keys in the other folds."""
    fold: int = -1
    """Among the topic folds; -1 for a development document."""
    by_topic: bool = True
    """Whether the documents most like it were held out with it, rather than random ones."""

    @classmethod
    def of(cls, retriever: Retriever, part: Labelled, with_crossings: bool = False) -> "Example":
        pairs = Pairs(retriever.resources, part.passage, retriever.find_candidates(part.passage))
        unknown = retriever.taught.memory.unknown if retriever.taught else {}
        return cls(part, feature_table(pairs), crossings(pairs) if with_crossings else [], unknown)

    def with_cue_scores(self, scores: Columns) -> "Example":
        return replace(self, candidates=self.candidates.with_features(scores), crossings=[])

    def pruned(self, local_model: LocalModel) -> "PrunedExample":
        shortlist = local_model(self.labelled.passage, self.candidates)
        return PrunedExample(self.labelled, shortlist, self.unknown, self.fold, self.by_topic)

    @cached_property
    def gold(self) -> np.ndarray:
        return _gold_rows(self.labelled, self.candidates)


@dataclass(frozen=True)
class PrunedExample:
    """An example once the local model has pruned its candidates."""

    labelled: Labelled
    shortlist: Shortlist
    unknown: dict[str, int]
    fold: int
    by_topic: bool

    @cached_property
    def gold(self) -> np.ndarray:
        return _gold_rows(self.labelled, self.shortlist.candidates)

    @cached_property
    def votes(self) -> np.ndarray:
        """For each candidate, the number of its name's mentions that it is right for."""
        candidates, labels = self.shortlist.candidates, self.labelled.labels
        pairs = zip(candidates.owner.tolist(), candidates.entity.tolist(), strict=True)
        return np.array([labels[name][entity] for name, entity in pairs], float)

    @cached_property
    def is_ambiguous(self) -> bool:
        """Whether some labelled name has its answer and another among its candidates."""
        return bool(np.any((self.gold >= 0) & (self.shortlist.candidates.sizes > 1)))

    def right(self, scores: np.ndarray) -> float:
        """How many mentions these scores get right."""
        candidates = self.shortlist.candidates
        return float(self.votes[candidates.best(scores)].sum())


def accuracy(cases: Sequence[PrunedExample], scores: Iterable[np.ndarray]) -> float:
    """In-KB accuracy, leaving NIL aside."""
    right = sum(case.right(values) for case, values in zip(cases, scores, strict=True))
    return right / max(1, sum(case.labelled.in_kb for case in cases))


def _gold_rows(labelled: Labelled, candidates: Candidates) -> np.ndarray:
    """For each name, the row of its entity, or -1."""
    rows = np.full(len(labelled.labels), -1)
    right = (candidates.entity == labelled.gold[candidates.owner]).nonzero()[0]
    rows[candidates.owner[right]] = right
    return rows
