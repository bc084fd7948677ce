"""Author mentions, as the pipeline takes them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sameas.clustering.constraints.given import Links
from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domain import TableDomain
from sameas.clustering.domains.authors import state
from sameas.clustering.domains.authors.corrections import enforce_links, with_cannot_links
from sameas.clustering.domains.authors.encoding.collection import Collection, collect
from sameas.clustering.domains.authors.evidence.statistics import Statistics
from sameas.clustering.domains.authors.result import AuthorClustering, FoundAuthors
from sameas.clustering.domains.authors.sampling.checkpoint import Checkpoint
from sameas.clustering.domains.authors.sampling.passes import Passes
from sameas.clustering.domains.authors.sampling.rounds import AuthorSettings
from sameas.clustering.results.found import Found
from sameas.clustering.rows import Rows
from sameas.clustering.state.ids import numbered
from sameas.clustering.state.ledger import Identities
from sameas.clustering.state.stored import Revision, Stored
from sameas.formats.arrays import to_numpy
from sameas.formats.options import ReadOptions
from sameas.formats.storage.versions import AUTHORS_STATE
from sameas.runtime.parallel import thread_count
from sameas.runtime.progress import notes, task
from sameas.text.messages import counted


@dataclass(frozen=True)
class AuthorOptions:
    """Those of `AuthorClusterer`."""

    settings: AuthorSettings = AuthorSettings()
    id: str | None = None
    ignore: list[str] = field(default_factory=list)
    distinct_within: str | None = None

    def domain(
        self,
        sources: Any,
        reading: ReadOptions | None = None,
        checkpoint: Checkpoint | None = None,
        compact: bool = False,
    ) -> "AuthorDomain":
        collection = collect(sources, self.id, self.ignore, reading, thread_count(self.settings.threads), compact)
        if self.distinct_within:  # not a shared constraint, since an ORCID overrules it
            collection = collection.distinct_within(self.distinct_within)
        return AuthorDomain(collection, self.settings, checkpoint)


class Encoded(NamedTuple):
    mentions: pa.Table
    constraints: Constraints


class Fitted(NamedTuple):
    passes: Passes
    constraints: Constraints


@dataclass(eq=False)
class AuthorDomain(TableDomain[AuthorClustering]):
    collection: Collection
    settings: AuthorSettings
    checkpoint: Checkpoint | None = None

    noun, how_to_keep, state_format, result = "mention", "Give the earlier files too", AUTHORS_STATE, AuthorClustering

    @cached_property
    def rows(self) -> Rows:  # type: ignore[override]
        return self.collection.rows

    def __len__(self) -> int:
        return len(self.collection.mentions)

    def encode(self, constraints: Constraints) -> Encoded:
        mentions = with_cannot_links(self.collection.mentions, constraints)
        if nameless := int((to_numpy(mentions["block"]) == 0).sum()):
            notes.warning("No name could be read in %s; each stands alone.", counted(nameless, "row"))
        return Encoded(mentions, constraints)

    def fit(self, encoded: Encoded) -> Fitted:
        mentions, constraints = encoded
        with task("Counting names and learning topics"):
            statistics = Statistics.fit(mentions, threads=self.settings.threads)
        return Fitted(Passes(mentions, statistics, self.settings, self.checkpoint), constraints)

    def block(self, fitted: Fitted) -> list[np.ndarray]:
        return fitted.passes.partitions(np.arange(len(self)))

    def sample(self, fitted: Fitted, candidates: list[np.ndarray]) -> FoundAuthors:
        passes, constraints = fitted
        person, confidence, coauthors = passes.run(candidates)
        sampled = numbered(person)
        labels = enforce_links(sampled, constraints)
        return FoundAuthors(labels, confidence.round(3), constraints, self.collection, passes, coauthors, sampled)

    def compare(self, stored: Stored) -> Revision:
        return state.compare(self.collection, stored)

    def identities(self, found: Found) -> Identities:
        return state.identities_of(state.mention_texts(self.collection))

    def to_store(self, found: Found, links: Links) -> Stored:
        pairs = {"must_link": found.constraints.must_link, "cannot_link": found.constraints.cannot_link}
        return Stored(
            state.mention_texts(self.collection), {"links": {name: at.tolist() for name, at in pairs.items()}}
        )
