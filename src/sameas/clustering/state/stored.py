"""What a state holds, and how a run's rows stand to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sameas.clustering.constraints.given import Links
from sameas.clustering.state.ledger import Identities
from sameas.formats.arrays import to_numpy
from sameas.formats.storage.versions import Document


class Stored(NamedTuple):
    table: pa.Table
    """A row for each that was clustered, with at least its `id` and `cluster`."""
    manifest: Document
    name: str = ""
    """What messages call the state."""

    @property
    def clusters(self) -> np.ndarray:
        return to_numpy(self.table["cluster"])

    def absent(self, present: np.ndarray) -> np.ndarray:
        """The places of the rows that are not among these."""
        return np.flatnonzero(~np.isin(np.arange(len(self.table)), present))


@dataclass(frozen=True)
class Revision:
    stored_row: np.ndarray
    """[rows]: each one's place among the stored rows, or -1."""
    is_changed: np.ndarray
    """bool [rows]: whether a stored row has other evidence now."""
    is_replaced: np.ndarray
    """bool [rows]: whether it has changed so much that its id must now be another entity's."""
    links: Links
    """The stored pairs."""
    identities: Callable[[np.ndarray], Identities]
    """Of some stored rows."""

    @property
    def is_known(self) -> np.ndarray:
        return self.stored_row >= 0

    def earlier(self, values: np.ndarray, default: float) -> np.ndarray:
        """[rows]: from a value for each stored row."""
        return np.append(values, default)[self.stored_row]
