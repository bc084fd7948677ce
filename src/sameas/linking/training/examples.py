"""Labelled documents as passages whose features were computed without their own labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from sameas.linking.features.cues import Crossing, crossings
from sameas.linking.features.pairs import Columns
from sameas.linking.features.table import Candidates, feature_tables
from sameas.linking.passages import in_batches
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
    def of_all(
        cls, retriever: Retriever, parts: Iterable[Labelled], with_crossings: bool = False
    ) -> Iterator["Example"]:
        unknown = retriever.taught.memory.unknown if retriever.taught else {}
        for some, batch in in_batches(parts, attrgetter("passage")):
            pairs, stop = retriever.pairs(batch), 0
            crossed = crossings(pairs) if with_crossings else []
            for part, candidates in zip(some, feature_tables(pairs), strict=True):
                rows = slice(stop, stop := stop + len(candidates.owner))
                yield cls(part, candidates, [crossing.of_rows(rows) for crossing in crossed], unknown)

    def with_cue_scores(self, scores: Columns) -> "Example":
        return replace(self, candidates=self.candidates.with_features(scores), crossings=[])

    def pruned(self, local_model: LocalModel) -> "PrunedExample":
        shortlist = local_model(self.labelled.passage, self.candidates)
        return PrunedExample(self.labelled, shortlist, self.unknown, self.fold, self.by_topic)

    @cached_property
    def gold(self) -> np.ndarray:
        return gold_rows(self.labelled.gold, self.candidates.owner, self.candidates.entity)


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
        return gold_rows(self.labelled.gold, self.shortlist.candidates.owner, self.shortlist.candidates.entity)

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


def gold_rows(gold: np.ndarray, owner: np.ndarray, entity: np.ndarray) -> np.ndarray:
    """For each name, the row of its `gold` entity, or -1."""
    rows = np.full(len(gold), -1)
    right = (entity == gold[owner]).nonzero()[0]
    rows[owner[right]] = right
    return rows
