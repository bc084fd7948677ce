"""Opening a state for live changes, which turns one of version 1 into a database."""

from dataclasses import replace
from pathlib import Path
from typing import Self

from sameas.clustering.constraints.given import Links
from sameas.clustering.domains.records import state
from sameas.clustering.domains.records.domain import RecordDomain, RecordOptions
from sameas.clustering.live.batch.store import has_database
from sameas.clustering.pipeline import clustering
from sameas.clustering.state.folder import read_state, supersede_table
from sameas.clustering.state.memory import StateOptions
from sameas.clustering.state.stored import Revision, Stored
from sameas.errors import SameasError
from sameas.formats.storage.files import StrPath
from sameas.formats.storage.versions import STATE


class _AsStored(RecordDomain):
    """A run on the stored rows that keeps their model and their clusters, however old."""

    def resumed(self, stored: Stored, revision: Revision, links: Links) -> Self:
        # Version 1 has only a hash of its options. Live changes that ignored them could join rows that must stay apart.
        if self.fingerprint(links) != stored.manifest["settings"]:
            raise SameasError(
                f"{stored.name}: this state has version 1, which does not say what options it was made with. "
                "Run your `sameas cluster --state` command on it once more, and then open it."
            )
        return replace(self, start=state.Start.of(stored, revision))


def prepare(folder: StrPath) -> None:
    if has_database(folder):
        supersede_table(folder)  # in case a migration was killed at its last step
        return
    if not Path(folder).is_dir() or not (saved := read_state(folder, STATE)):
        raise SameasError(f"{folder}: there is no state here. Make one with `sameas cluster TABLE --state {folder}`.")
    rows = state.rows_of(Stored(*saved))
    with clustering(_AsStored(rows, RecordOptions(id=rows.id_column)), state=StateOptions(folder)):
        pass
