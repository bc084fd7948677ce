"""The outcome of clustering records, as users see it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sameas.clustering.domains.records.found import DOUBTFUL, FoundRecords
from sameas.clustering.results.result import Result
from sameas.clustering.results.summary import by_doubt
from sameas.clustering.rows import formatted_like
from sameas.formats.arrays import from_numpy
from sameas.formats.tables.io import like
from sameas.formats.tables.layout import free_name


@dataclass(frozen=True, repr=False, eq=False)
class Clustering(Result):
    """Rows are named by their ids, or as FILE:ID. Tables are of the kind that was given."""

    found: FoundRecords

    def __repr__(self) -> str:
        return f"<Clustering of {len(self.clusters):,} rows into {len(np.unique(self.clusters)):,} clusters>"

    def merged(
        self, *, newest: str | None = None, prefer: Mapping[str, Any] | Iterable[str] = (), provenance: bool = False
    ) -> Any:
        """One record a cluster, with its number of `rows`, the lowest `confidence` among them, and their `ids`.

        newest: a column of dates. Each value comes from the newest row that has one, and not from the commonest.
        prefer: a column's values from the best, as {"source": ["crm", "shop"]}. It outranks `newest`.
        provenance: add a column such as `name_from` for each, with the id of the row that gave its value.
        """
        # Most runs never need these.
        from sameas.clustering.results.merging import merged_columns
        from sameas.clustering.results.representatives import listed_rows
        from sameas.clustering.results.survivorship import precedence

        ids, first, sizes = np.unique(self.clusters, return_index=True, return_counts=True)
        rows, lowest = self.found.rows, by_doubt(self.clusters, self.confidence)[1]
        rules = precedence(rows, newest, prefer)
        columns, origins = merged_columns(rows, self.clusters, self.found.fitted.problem.specs, rules)
        columns |= rows.named(cluster=ids, rows=sizes, confidence=lowest[first], ids=listed_rows(rows, self.clusters))
        for name in origins if provenance else ():
            columns[free_name(f"{name}_from", list(columns))] = rows.names_of(origins[name])
        return like(self.found.original, formatted_like([rows.table], columns))

    def doubtful(self, *, below: float = DOUBTFUL) -> Any:
        """The rows of each cluster that has a confidence below this, the most doubtful cluster first.

        `alternative` is the other cluster that a row most likely belongs with, if any.
        """
        order, lowest = by_doubt(self.clusters, self.confidence)
        chosen = order[lowest[order] < below]
        clusters, probabilities = self.found.alternatives(self.clusters, chosen, 1)
        has_one = clusters[:, 0] > 0
        return self._rows_with(
            chosen,
            alternative=from_numpy(clusters[:, 0], has_one),
            alternative_probability=from_numpy(probabilities[:, 0].round(3), has_one),
        )

    def alternatives(self, row: object, *, limit: int = 3) -> list[tuple[int, float]]:
        """The other clusters that a row may belong with and their probabilities, the likeliest first."""
        (clusters,), (probabilities,) = self.found.alternatives(self.clusters, self._find(row), limit)
        return [(int(cluster), float(p)) for cluster, p in zip(clusters, probabilities, strict=True) if cluster > 0]

    def probability(self, first: object, second: object) -> float:
        """That two rows are one entity, from the sampled clusterings."""
        return self.found.probability(self.clusters, *self._find(first, second).tolist())
