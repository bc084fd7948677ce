"""What a domain supplies to the pipeline. Each keeps its own kernels."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from sameas.clustering.constraints.given import Links
from sameas.clustering.constraints.links import Constraints
from sameas.clustering.results.found import Found
from sameas.clustering.results.result import Result
from sameas.clustering.rows import Rows
from sameas.clustering.state.ids import Update
from sameas.clustering.state.ledger import Identities
from sameas.clustering.state.store import Store
from sameas.clustering.state.stored import Revision, Stored
from sameas.formats.storage.files import StrPath
from sameas.formats.storage.versions import StoredFormat

F = TypeVar("F")
R = TypeVar("R", bound=Result)


class Domain(ABC, Generic[F]):
    """Things of one sort that are to be clustered. Each stage gives a new value of the domain's own type."""

    @abstractmethod
    def encode(self, constraints: Constraints) -> Any:
        """The things as arrays that kernels can read."""

    @abstractmethod
    def fit(self, encoded: Any) -> Any:
        """All that it takes to weigh the evidence about a pair, learnt from the things themselves."""

    @abstractmethod
    def block(self, fitted: Any) -> Any:
        """The pairs or groups that are worth comparing."""

    @abstractmethod
    def sample(self, fitted: Any, candidates: Any) -> F:
        """A label and a confidence for each thing, by MCMC."""


class TableDomain(Domain[Any], Generic[R]):
    """A domain whose things are rows with ids, and so can have constraints, a state, explanations and a review."""

    noun: ClassVar[str]
    """What messages call a row."""
    how_to_keep: ClassVar[str]
    """Advice for a user whose input lacks most of a state's rows."""
    state_format: ClassVar[StoredFormat]
    result: Callable[[np.ndarray, np.ndarray, Update | None, Any], R]
    rows: Rows
    source_column: str | None = None
    """Rows that share a value in it stay apart."""

    @abstractmethod
    def __len__(self) -> int:
        """The number of rows, which may be known before they are made."""

    def store(self, folder: StrPath) -> Store:
        return Store(folder, self.state_format)

    @abstractmethod
    def compare(self, stored: Stored) -> Revision:
        """How the rows stand to those of the last run."""

    def with_rows_of(self, stored: Stored) -> Self:
        """The same, after the stored rows that it lacks. Only a state that holds whole rows allows this."""
        raise NotImplementedError

    def resumed(self, stored: Stored, revision: Revision, links: Links) -> Self:
        """A domain that may cluster only what has changed."""
        return self

    @abstractmethod
    def identities(self, found: Found) -> Identities:
        """What the rows can be recognised by once they have left the state."""

    @abstractmethod
    def to_store(self, found: Found, links: Links) -> Stored:
        """What the next run needs, apart from the cluster ids."""
