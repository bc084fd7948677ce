"""A run's memory of the last one: which rows it had, their cluster ids, and the pairs that a user ruled on."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from sameas.clustering.constraints.given import Links
from sameas.clustering.domain import TableDomain
from sameas.clustering.results.found import Found
from sameas.clustering.rows import Rows, is_filled, places_of
from sameas.clustering.state.folder import locked
from sameas.clustering.state.ids import Update, numbered
from sameas.clustering.state.ledger import Ledger
from sameas.clustering.state.store import Outcome, Store
from sameas.clustering.state.stored import Revision, Stored
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy
from sameas.formats.storage.files import StrPath
from sameas.runtime.progress import notes
from sameas.text.messages import counted, some_of


@dataclass(frozen=True)
class StateOptions:
    folder: StrPath | None = None
    add: bool = False
    allow_removals: bool = False

    def __post_init__(self) -> None:
        if self.folder is None and (self.add or self.allow_removals):
            raise SameasError("Adding or removing rows needs a state. Name its folder with --state.")


@dataclass(frozen=True)
class Memory:
    domain: TableDomain
    """What is left to cluster."""
    links: Links
    store: Store | None = None
    stored: Stored | None = None
    revision: Revision | None = None

    @contextmanager
    def numbering(self, found: Found) -> Iterator[tuple[np.ndarray, Update | None]]:
        """Each row's cluster id, and what has changed if there was an earlier run. Saves when the block ends well."""
        if self.store is None:
            yield numbered(found.labels), None
            return
        identities = self.domain.identities(found)
        with self.store.ledger(self.stored) as ledger:
            earlier = self._retire_absent(ledger)
            clusters, changes = ledger.number(identities, found.labels, earlier)
        update = None
        if self.stored and self.revision:
            known, changed = int(self.revision.is_known.sum()), int(self.revision.is_changed.sum())
            update = Update(len(clusters) - known, changed, len(self.stored.table) - known, found.resampled, changes)
        with ledger.issuing(identities, clusters, earlier):
            yield clusters, update
            kept = self.domain.to_store(found, self.links)
            self.store.save(Outcome(found, kept, clusters, changes, identities, ledger, self.stored, self.revision))

    def _retire_absent(self, ledger: Ledger) -> np.ndarray:
        """[rows]: each one's stored cluster, or -1. A replaced row counts as gone, and as new."""
        if not (self.stored and self.revision):
            return np.full(len(self.domain), -1)
        stays = ~self.revision.is_replaced
        if len(absent := self.stored.absent(self.revision.stored_row[stays])):
            ledger.retire(self.revision.identities(absent), self.stored.clusters[absent])
        return np.where(stays, self.revision.earlier(self.stored.clusters, -1), -1)


@contextmanager
def remembered(domain: TableDomain, links: Links, state: StateOptions) -> Iterator[Memory]:
    """No other run can use the state until the block ends."""
    if state.add and links.decisions:
        raise SameasError("Decisions are about the whole table. Give all of it, and leave out --add.")
    links = links.as_pairs(domain)
    if state.folder is None:
        yield Memory(domain, links)
        return
    _require_ids(domain.rows)
    with locked(state.folder), closing(domain.store(state.folder)) as store:
        if (stored := store.read(domain.rows, state.add)) is None:
            yield Memory(domain, links, store)
            return
        domain = domain.with_rows_of(stored) if state.add else domain
        revision = domain.compare(stored)
        _check_removals(domain, stored, stored.absent(revision.stored_row), state.allow_removals)
        links = links.over(revision.links, domain.rows)
        yield Memory(domain.resumed(stored, revision, links), links, store, stored, revision)


def _require_ids(rows: Rows) -> None:
    """Rows are known from run to run by their ids, so each needs its own."""
    need = "A state knows rows by their ids"
    if rows.id_column is None:
        raise SameasError(f"{rows.described}: there is no column 'id'. {need}: add one, or name it with --id.")
    for row in np.flatnonzero(~is_filled(rows.text(rows.id_column)))[:1]:
        file = rows.files[row].as_py()
        number = pc.sum(pc.equal(rows.files[: row + 1], rows.files[row])).as_py()
        raise SameasError(f"{file}, data row {number}: there is no {rows.id_column!r}. {need}: fill it in.")
    keys = rows.qualified_ids
    for row in np.flatnonzero(places_of(keys, keys) != np.arange(len(rows)))[:1]:
        file, row_id = rows.files[row].as_py(), rows.ids[row].as_py()
        raise SameasError(f"{file}: several rows have the id {row_id!r}. {need}: name unique ones with --id.")


def _check_removals(domain: TableDomain, stored: Stored, absent: np.ndarray, are_allowed: bool) -> None:
    share = f"{len(absent):,} of its {counted(len(stored.table), domain.noun)}"
    if 2 * len(absent) > len(stored.table) and not are_allowed:
        raise SameasError(
            f"{stored.name}: {share} are not in {domain.rows.described}. "
            f"{domain.how_to_keep}, or pass --allow-removals to remove them."
        )
    if len(absent):
        ids = some_of(stored.table["id"].take(from_numpy(absent)).to_pylist())
        notes.warning(
            f"{stored.name}: removing {share}, not in {domain.rows.described}: {ids}. "
            "Those that return get their cluster ids back."
        )
