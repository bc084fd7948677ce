"""Where a run finds the last one, and leaves its own outcome."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from sameas.clustering.results.found import Found
from sameas.clustering.rows import Rows
from sameas.clustering.state.folder import read_state, write_state
from sameas.clustering.state.ids import Change
from sameas.clustering.state.ledger import Identities, Ledger
from sameas.clustering.state.stored import Revision, Stored
from sameas.formats.arrays import from_numpy
from sameas.formats.storage.files import StrPath
from sameas.formats.storage.versions import StoredFormat


@dataclass(frozen=True)
class Outcome:
    found: Found
    kept: Stored
    """What the domain wants to keep, apart from the cluster ids."""
    clusters: np.ndarray
    changes: list[Change]
    identities: Identities
    ledger: Ledger
    stored: Stored | None
    """What the run started from, if anything."""
    revision: Revision | None


class Store:
    """One Parquet file, which each run replaces."""

    def __init__(self, folder: StrPath, kind: StoredFormat) -> None:
        self.folder, self._kind = folder, kind

    def read(self, rows: Rows, add: bool) -> Stored | None:
        """For a run on these rows, which with `add` are only the new and changed ones."""
        saved = read_state(self.folder, self._kind)
        return saved and Stored(*saved, str(self.folder))

    @contextmanager
    def ledger(self, stored: Stored | None) -> Iterator[Ledger]:
        """For a block that numbers the clusters."""
        yield Ledger(self.folder, stored.manifest["next_cluster"] if stored else 1)

    def save(self, outcome: Outcome) -> None:
        table = outcome.kept.table.append_column("cluster", from_numpy(outcome.clusters))
        write_state(
            self.folder, self._kind, table, outcome.kept.manifest | {"next_cluster": outcome.ledger.next_cluster}
        )

    def close(self) -> None:
        """A file needs no closing, but a database does."""
