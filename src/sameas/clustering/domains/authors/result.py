"""The outcome of telling authors apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domains.authors.encoding.collection import Collection
from sameas.clustering.domains.authors.evidence.model import save_weights
from sameas.clustering.domains.authors.evidence.reasons import weigh
from sameas.clustering.domains.authors.people import people_table
from sameas.clustering.domains.authors.sampling.passes import PaperNotes, Passes
from sameas.clustering.results.explanation import Explanation
from sameas.clustering.results.found import Description, Found
from sameas.clustering.results.result import Result
from sameas.clustering.rows import Rows
from sameas.formats.arrays import to_numpy
from sameas.formats.storage.files import StrPath
from sameas.formats.tables.io import like
from sameas.inference.mcmc.report import combined
from sameas.runtime.ragged import distinct

DOUBTFUL = 0.7
"""A mention is doubtful if it has less confidence than this."""


@dataclass(eq=False)
class FoundAuthors(Found):
    labels: np.ndarray
    confidence: np.ndarray
    constraints: Constraints
    collection: Collection
    passes: Passes
    coauthors: PaperNotes | None
    sampled: np.ndarray
    """The people before must-links joined them."""

    def __post_init__(self) -> None:
        self.doubtful_below, self.report, self.resampled = DOUBTFUL, combined(self.passes.reports), len(self.labels)
        self.original, self.rows_are_original = self.collection.original, self.collection.rows_are_original
        self.columns = [(column,) for column in self.collection.columns.used.values()]

    @property
    def rows(self) -> Rows:  # type: ignore[override]
        return self.collection.rows

    def described(self) -> Description:
        used = self.collection.columns.used
        compared = [column if column.casefold() == role else f"{column} (as {role})" for role, column in used.items()]
        unused = [name for name in self.rows.table.column_names if name not in (*used.values(), self.rows.id_column)]
        return Description("an author of a paper", compared, dict.fromkeys(unused, "not used for authors"))

    def explain(self, clusters: np.ndarray, first: int, second: int) -> Explanation:
        names, joined = (self.rows.name_of(first), self.rows.name_of(second)), bool(clusters[first] == clusters[second])
        if joined != (self.sampled[first] == self.sampled[second]):
            reason = f"you said that their people are {'the same' if joined else 'not the same'}"
            return Explanation(*names, joined, float(joined), 0, (), reason)
        evidence, score, probability, reason = weigh(self.passes, self.coauthors, self.sampled, first, second)
        return Explanation(*names, joined, probability, score, evidence, reason)

    def closeness(self, members: np.ndarray) -> np.ndarray:
        """Namesakes by surname and initial: first those who write the name alike, and among them the most prolific."""
        block, name = (to_numpy(self.passes.mentions[column]) for column in ("block", "name_key"))
        share = np.bincount(self.sampled)[self.sampled] / len(self.sampled)
        return np.where(np.isin(block, block[members]) & (block != 0), np.isin(name, name[members]) + share, -np.inf)

    def save_model(self, path: StrPath) -> None:
        save_weights(self.passes.settings.weights, path)


@dataclass(frozen=True, repr=False, eq=False)
class AuthorClustering(Result):
    """Mentions are named by their ids, or as FILE:ID. Tables are of the kind that was given; Arrow for files."""

    found: FoundAuthors

    def __repr__(self) -> str:
        return f"<AuthorClustering of {len(self.clusters):,} mentions into {len(distinct(self.clusters)):,} people>"

    def merged(self) -> Any:
        """One row a person: their name and its spellings, mentions, years, venues, affiliations, ORCID and ids."""
        return like(self.found.original, people_table(self.found.collection, self.clusters, self.confidence))

    def doubtful(self, *, below: float = DOUBTFUL) -> Any:
        """The mentions whose confidence is below this, the most doubtful first."""
        chosen = np.flatnonzero(self.confidence < below)
        return self._rows_with(chosen[np.lexsort((self.clusters[chosen], self.confidence[chosen]))])
