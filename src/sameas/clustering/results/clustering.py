"""The outcome of clustering, and the questions that it can answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sameas.clustering.domains.records.pairs import Scorer
from sameas.clustering.domains.records.preparation import Prepared
from sameas.clustering.domains.records.sampling import Sampled, Settings
from sameas.clustering.model.file import save_model
from sameas.clustering.results.explanation import Explanation, reason, weigh
from sameas.clustering.results.summary import summarise
from sameas.clustering.rows import formatted_like
from sameas.clustering.state.revision import Change, resample_around
from sameas.formats.arrays import from_numpy
from sameas.formats.storage.files import StrPath
from sameas.formats.tables.io import like, with_columns
from sameas.inference.mcmc.report import Report
from sameas.views.pages import fragment, save_page

DOUBTFUL = 0.9
"""A cluster is doubtful if one of its rows has less confidence than this."""


@dataclass(frozen=True)
class Update:
    """What a run changed in a state."""

    added: int
    """Rows whose id is new."""
    changed: int
    """Rows whose id is known, but whose evidence differs."""
    removed: int
    """Stored rows that are gone."""
    resampled: int
    """Rows whose cluster was decided again."""
    changes: list[Change]
    """The merges and splits, each with the cluster ids `before` and `after`."""


@dataclass(frozen=True, repr=False, eq=False)
class Clustering:
    """Rows are named by their ids, or as FILE:ID. Tables are of the kind that was given."""

    clusters: np.ndarray
    """The id of each row's cluster, from 1."""
    confidence: np.ndarray
    """For each row, the expected overlap of its cluster with its true one, from 0 to 1."""
    update: Update | None
    """None unless a state held earlier clusters."""
    _prepared: Prepared
    _settings: Settings
    _sampled: Sampled
    _original: Any

    def __repr__(self) -> str:
        return f"<Clustering of {len(self.clusters):,} rows into {len(np.unique(self.clusters)):,} clusters>"

    def _repr_html_(self) -> str:
        return fragment(summarise(self._prepared, self.clusters, self._by_doubt()[1], DOUBTFUL, 10))

    @cached_property
    def table(self) -> Any:
        """Every row once, in order and untouched, with `cluster` and `confidence`."""
        rows = self._prepared.rows
        added = rows.added_columns() | self._named(cluster=self.clusters, confidence=self.confidence)
        if len(rows.file_names) <= 1 and self.update is None and len(self._original) == len(rows):
            return with_columns(self._original, added)  # keeps a pandas index and dtypes
        return like(self._original, with_columns(rows.table, added))

    @property
    def report(self) -> Report:
        """The sampler's proposals, acceptances, factors examined and trace of the score."""
        return self._sampled.partition.report

    def save_model(self, path: StrPath) -> None:
        """Write the model as JSON, to edit or to give to `Clusterer`."""
        save_model(self._prepared.model, path)

    def save_html(self, path: StrPath, *, limit: int = 500) -> None:
        """Write a page that needs no other file: the totals, and up to `limit` clusters from the most doubtful."""
        save_page(path, "Clusters", summarise(self._prepared, self.clusters, self._by_doubt()[1], DOUBTFUL, limit))

    def merged(self) -> Any:
        """One record a cluster, with its number of `rows` and the lowest `confidence` among them."""
        from sameas.clustering.results.merging import merged_columns  # most runs never need it

        ids, cluster, sizes = np.unique(self.clusters, return_inverse=True, return_counts=True)
        lowest = np.ones(len(ids))
        np.minimum.at(lowest, cluster, self.confidence)
        columns = merged_columns(self._prepared.rows, self.clusters, self._prepared.problem.specs)
        columns |= self._named(cluster=ids, rows=sizes, confidence=lowest)
        return like(self._original, formatted_like([self._prepared.rows.table], columns))

    def doubtful(self, *, below: float = DOUBTFUL) -> Any:
        """The rows of each cluster that has a confidence below this, the most doubtful cluster first.

        `alternative` is the other cluster that a row most likely belongs with, if any.
        """
        order, lowest = self._by_doubt()
        chosen = order[lowest[order] < below]
        clusters, probabilities = self._alternatives(self._sampled_with(chosen), chosen, 1)
        found = clusters[:, 0] > 0
        added = {name: column.take(from_numpy(chosen)) for name, column in self._prepared.rows.added_columns().items()}
        added |= self._named(
            cluster=self.clusters[chosen],
            confidence=self.confidence[chosen],
            alternative=from_numpy(clusters[:, 0], found),
            alternative_probability=from_numpy(probabilities[:, 0].round(3), found),
        )
        return like(self._original, with_columns(self._prepared.rows.take(chosen).table, added))

    def alternatives(self, row: object, *, limit: int = 3) -> list[tuple[int, float]]:
        """The other clusters that a row may belong with and their probabilities, the likeliest first."""
        chosen = self._find(row)
        clusters, probabilities = self._alternatives(self._sampled_with(chosen), chosen, limit)
        return [
            (int(cluster), float(p)) for cluster, p in zip(clusters[0], probabilities[0], strict=True) if cluster > 0
        ]

    def probability(self, first: object, second: object) -> float:
        """That two rows are one entity, from the sampled clusterings."""
        chosen, problem = self._find(first, second), self._prepared.problem
        records, constraints = problem.record_of_row[chosen], problem.constraints
        if constraints.leader[chosen[0]] == constraints.leader[chosen[1]]:
            return 1.0
        is_linked = np.isin(chosen, np.append(constraints.must_link, constraints.cannot_link)).any()
        is_free = not is_linked and problem.sources[records[0]] != problem.sources[records[1]]
        score = float(problem.compare(records[:1], records[1:]).scores(self._scorer)[0]) if is_free else None
        return self._sampled_with(chosen).probability(chosen[0], chosen[1], score)

    def explain(self, first: object, second: object) -> Explanation:
        """Why two rows were or were not joined, field by field."""
        prepared, scorer = self._prepared, self._scorer
        a, b = self._find(first, second).tolist()
        evidence, score = weigh(prepared.rows, prepared.problem, scorer, a, b)
        return Explanation(
            first=prepared.rows.name_of(a),
            second=prepared.rows.name_of(b),
            joined=bool(self.clusters[a] == self.clusters[b]),
            probability=self.probability(first, second),
            score=score,
            evidence=evidence,
            reason=reason(prepared.rows, prepared.problem, scorer, self.clusters, a, b, score),
        )

    @property
    def _scorer(self) -> Scorer:
        return self._prepared.model.scorer(self._settings.strictness)

    def _named(self, **columns: Any) -> dict[str, Any]:
        return {
            self._prepared.rows.free_name(name): from_numpy(values) if isinstance(values, np.ndarray) else values
            for name, values in columns.items()
        }

    def _find(self, *names: object) -> np.ndarray:
        return np.array([self._prepared.rows.find(str(name), "Cannot look up the row") for name in names])

    def _by_doubt(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows, cluster by cluster from the most doubtful; and for each row its cluster's lowest confidence."""
        lowest = np.ones(self.clusters.max(initial=0) + 1)
        np.minimum.at(lowest, self.clusters, self.confidence)
        return np.lexsort((self.clusters, lowest[self.clusters])), lowest[self.clusters]

    def _sampled_with(self, chosen: np.ndarray) -> Sampled:
        """Samples that cover these rows. A run with a state has none for the rows that it left alone."""
        if (self._sampled.labels[chosen] >= 0).all():
            return self._sampled
        touched = np.isin(np.arange(len(self.clusters)), chosen)
        return resample_around(self._prepared.problem, self._scorer, self.clusters, touched, self._settings)

    def _alternatives(self, sampled: Sampled, chosen: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Cluster ids [chosen, count], padded with 0, and their probabilities."""
        if sampled.partition.posterior is None or not len(chosen):
            return np.zeros((len(chosen), count), np.int64), np.zeros((len(chosen), count))
        labels, probabilities = sampled.partition.posterior.alternatives(limit=count)
        given = sampled.item_of_row >= 0
        id_of_label = np.zeros(len(labels) + 1, np.int64)  # the last is for the padding
        id_of_label[sampled.partition.labels[sampled.item_of_row[given]]] = self.clusters[given]
        items = sampled.item_of_row[chosen]
        return id_of_label[labels[items]], probabilities[items]
