"""The outcome of telling authors apart."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from sameas.clustering.domains.authors.encoding.collection import Collection
from sameas.clustering.domains.authors.evidence.model import save_weights
from sameas.clustering.domains.authors.evidence.reasons import weigh
from sameas.clustering.domains.authors.passes import PaperNotes, Passes
from sameas.clustering.domains.authors.people import people_table
from sameas.clustering.results.clustering import Update
from sameas.clustering.results.explanation import Explanation
from sameas.formats.arrays import from_numpy
from sameas.formats.storage.files import StrPath
from sameas.formats.tables.io import like, with_columns
from sameas.inference.mcmc.report import Report, combined
from sameas.runtime.ragged import distinct

DOUBTFUL = 0.7
"""A mention is doubtful if it has less confidence than this."""


@dataclass(frozen=True, repr=False, eq=False)
class AuthorClustering:
    """Mentions are named by their ids, or as FILE:ID. Tables are of the kind that was given; Arrow for files."""

    clusters: np.ndarray
    """Each mention's person, from 1."""
    confidence: np.ndarray
    """For each mention, the expected overlap of its cluster with its true one, from 0 to 1."""
    update: Update | None
    """What has changed since the last run with this state; None without one."""
    _found: np.ndarray
    """The people before must-links joined them."""
    _collection: Collection
    _passes: Passes
    _notes: PaperNotes | None

    def __repr__(self) -> str:
        return f"<AuthorClustering of {len(self.clusters):,} mentions into {len(distinct(self.clusters)):,} people>"

    @cached_property
    def table(self) -> Any:
        """Every mention once, in order and untouched, with `cluster` and `confidence`."""
        rows, original = self._collection.rows, self._collection.original
        if self._collection.rows_are_original:
            return with_columns(original, self._added)  # keeps a pandas index and dtypes
        return like(original, with_columns(rows.table, self._added))

    @property
    def report(self) -> Report:
        """The sampler's proposals, acceptances and factors examined, over all rounds."""
        return combined(self._passes.reports)

    def merged(self) -> Any:
        """One row a person: their name and its spellings, mentions, years, venues, affiliations, ORCID and ids."""
        return like(self._collection.original, people_table(self._collection, self.clusters, self.confidence))

    def doubtful(self, *, below: float = DOUBTFUL) -> Any:
        """The mentions whose confidence is below this, the most doubtful first."""
        chosen = np.flatnonzero(self.confidence < below)
        table = with_columns(self._collection.rows.table, self._added).filter(from_numpy(self.confidence < below))
        order = np.lexsort((self.clusters[chosen], self.confidence[chosen]))
        return like(self._collection.original, table.take(from_numpy(order)))

    def explain(self, first: object, second: object) -> Explanation:
        """Why two mentions were or were not given to one person."""
        names = [str(first), str(second)]
        few, places = self._collection.rows_named(names)
        a, b = (int(places[few.find(name, "Cannot look up the mention")]) for name in names)
        joined = bool(self.clusters[a] == self.clusters[b])
        if joined != (self._found[a] == self._found[b]):
            reason = "a must-link pair joins their people" if joined else "a cannot-link pair keeps their people apart"
            return Explanation(names[0], names[1], joined, float(joined), 0, (), reason)
        evidence, score, probability, reason = weigh(self._passes, self._notes, self._found, a, b)
        return Explanation(names[0], names[1], joined, probability, score, evidence, reason)

    def save_model(self, path: StrPath) -> None:
        """Write the weights that were used, as JSON."""
        save_weights(self._passes.settings.weights, path)

    @property
    def _added(self) -> dict[str, pa.Array]:
        rows = self._collection.rows
        results = {"cluster": self.clusters, "confidence": self.confidence}
        return rows.added_columns() | {rows.free_name(name): from_numpy(values) for name, values in results.items()}
