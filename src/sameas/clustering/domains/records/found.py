"""The clusters of records that a run found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sameas.clustering.columns.entities import Entity
from sameas.clustering.columns.selection import FieldSpec
from sameas.clustering.comparisons.levels import STEPS
from sameas.clustering.domains.records.problem import PLAUSIBLE
from sameas.clustering.domains.records.reasons import is_alike, reason, weigh
from sameas.clustering.domains.records.sampling import Sampled, candidates_around, sample_clusters
from sameas.clustering.domains.records.stages import Fitted
from sameas.clustering.model.file import save_model
from sameas.clustering.results.explanation import Explanation
from sameas.clustering.results.found import Description, Found
from sameas.clustering.rows import Rows
from sameas.clustering.settings import Settings
from sameas.formats.storage.files import StrPath

DOUBTFUL = 0.9
"""A cluster is doubtful if one of its rows has less confidence than this."""

_MEMBERS_SEARCHED = 30


def description(entity: Entity | None, fields: Sequence[FieldSpec], ignored: dict[str, str]) -> Description:
    compared = [f"{' = '.join(columns)} ({kind})" for columns, kind in fields]
    return Description(entity and entity.described, compared, ignored)


@dataclass(eq=False)
class FoundRecords(Found):
    labels: np.ndarray
    confidence: np.ndarray
    rows: Rows
    original: Any
    rows_are_original: bool
    fitted: Fitted
    sampled: Sampled
    settings: Settings

    def __post_init__(self) -> None:
        self.doubtful_below, self.report = DOUBTFUL, self.sampled.partition.report
        self.resampled = int((self.sampled.labels >= 0).sum())
        self.constraints = self.fitted.problem.constraints
        self.columns = [spec.columns for spec in self.fitted.problem.specs]

    def described(self) -> Description:
        return description(self.fitted.model.entity, self.fitted.model.fields, self.fitted.ignored)

    def explain(self, clusters: np.ndarray, first: int, second: int) -> Explanation:
        problem, scorer = self.fitted.problem, self.fitted.scorer
        evidence, score = weigh(self.rows, problem, scorer, first, second)
        return Explanation(
            first=self.rows.name_of(first),
            second=self.rows.name_of(second),
            joined=bool(clusters[first] == clusters[second]),
            probability=self.probability(clusters, first, second),
            score=score,
            evidence=evidence,
            reason=reason(self.rows, problem, scorer, clusters, first, second, score),
        )

    def probability(self, clusters: np.ndarray, first: int, second: int) -> float:
        problem, constraints, both = self.fitted.problem, self.constraints, np.array([first, second])
        if constraints.leader[first] == constraints.leader[second]:
            return 1.0
        records = problem.record_of_row[both]
        is_linked = np.isin(both, np.append(constraints.must_link, constraints.cannot_link)).any()
        is_free = not is_linked and problem.sources[records[0]] != problem.sources[records[1]]
        score = float(problem.compare(records[:1], records[1:]).scores(self.fitted.scorer)[0]) if is_free else None
        return self._samples_of(clusters, both).probability(first, second, score)

    def alike(self, row: int, others: np.ndarray) -> list[set[tuple[str, ...]]]:
        problem, records = self.fitted.problem, self.fitted.problem.record_of_row
        levels = problem.compare(np.full(len(others), records[row]), records[others]).outcomes // STEPS
        return [
            {
                names
                for (names, kind), level in zip(problem.specs, own, strict=False)
                if is_alike(kind.comparison.levels[level])
            }
            for own in levels.tolist()
        ]

    def closeness(self, members: np.ndarray) -> np.ndarray:
        problem = self.fitted.problem
        doubtful = members[np.argsort(self.confidence[members], kind="stable")[:_MEMBERS_SEARCHED]]
        records = np.unique(problem.record_of_row[doubtful])
        groups = np.arange(problem.count)
        groups[problem.record_of_row[members]] = records[0]
        pairs = problem.neighbouring_pairs(records, groups)
        best, scores = np.full(problem.count, -np.inf), pairs.scores(self.fitted.scorer)
        for side in (pairs.first, pairs.second):
            np.maximum.at(best, side, scores)
        best[records] = np.inf  # copies that were split off
        return np.where(best > PLAUSIBLE, best, -np.inf)[problem.record_of_row]

    def alternatives(self, clusters: np.ndarray, chosen: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        sampled = self._samples_of(clusters, chosen)
        if sampled.partition.posterior is None or not len(chosen):
            return super().alternatives(clusters, chosen, count)
        labels, probabilities = sampled.partition.posterior.alternatives(limit=count)
        given = sampled.item_of_row >= 0
        id_of_label = np.zeros(len(labels) + 1, np.int64)  # the last is for the padding
        id_of_label[sampled.partition.labels[sampled.item_of_row[given]]] = clusters[given]
        items = sampled.item_of_row[chosen]
        return id_of_label[labels[items]], probabilities[items]

    def save_model(self, path: StrPath) -> None:
        save_model(self.fitted.model, path)

    def _samples_of(self, clusters: np.ndarray, chosen: np.ndarray) -> Sampled:
        """Samples that cover these rows. A run with a state has none for the rows that it left alone."""
        if (self.sampled.labels[chosen] >= 0).all():
            return self.sampled
        touched = np.isin(np.arange(len(clusters)), chosen)
        return sample_clusters(self.fitted, candidates_around(self.fitted, clusters, touched), self.settings)
