"""What the outcome of a run offers, whatever its rows are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sameas.clustering.results.explanation import Explanation
from sameas.clustering.results.found import Found
from sameas.clustering.results.summary import summarise
from sameas.clustering.state.ids import Update
from sameas.formats.storage.files import StrPath
from sameas.formats.tables.io import like, with_columns
from sameas.inference.mcmc.report import Report
from sameas.views.pages import fragment, save_page


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    clusters: np.ndarray
    """The id of each row's cluster, from 1."""
    confidence: np.ndarray
    """For each row, the expected overlap of its cluster with its true one, from 0 to 1."""
    update: Update | None
    """None unless a state held earlier clusters."""
    found: Found
    """Internal: the domain's own account of the run."""

    def _repr_html_(self) -> str:
        return fragment(summarise(self.found, self.clusters, self.confidence, 10))

    @cached_property
    def table(self) -> Any:
        """Every row once, in order and untouched, with `cluster` and `confidence`."""
        rows, original = self.found.rows, self.found.original
        added = rows.added_columns() | rows.named(cluster=self.clusters, confidence=self.confidence)
        if self.found.rows_are_original:
            return with_columns(original, added)  # keeps a pandas index and dtypes
        return like(original, with_columns(rows.table, added))

    @property
    def report(self) -> Report:
        """The sampler's proposals, acceptances and factors examined."""
        return self.found.report

    def merged(self) -> Any:
        """One row for each cluster."""
        raise NotImplementedError

    def doubtful(self) -> Any:
        """The rows that are worth a look, the most doubtful first."""
        raise NotImplementedError

    def explain(self, first: object, second: object) -> Explanation:
        """Why two rows were or were not joined."""
        return self.found.explain(self.clusters, *self._find(first, second).tolist())

    def save_model(self, path: StrPath) -> None:
        """Write the model as JSON, to edit or to use again."""
        self.found.save_model(path)

    def save_html(self, path: StrPath, *, limit: int = 500) -> None:
        """Write a page that needs no other file: the totals, and up to `limit` clusters from the most doubtful."""
        save_page(path, "Clusters", summarise(self.found, self.clusters, self.confidence, limit))

    def _find(self, *ids: object) -> np.ndarray:
        names = list(map(str, ids))
        rows = self.found.rows.knowing(names)
        return np.array([rows.find(name, "Cannot look up the row") for name in names])

    def _rows_with(self, chosen: np.ndarray, **columns: Any) -> Any:
        """Some rows of `table`, with further columns."""
        rows = self.found.rows
        added = rows.added_columns(chosen)
        added |= rows.named(cluster=self.clusters[chosen], confidence=self.confidence[chosen], **columns)
        return like(self.found.original, with_columns(rows.take(chosen).table, added))
