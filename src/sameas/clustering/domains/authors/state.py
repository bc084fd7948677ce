"""What one run on authors leaves for the next: who had which number, and the corrections.

New papers change how rare each name is and who its coauthors are, so every mention is clustered again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.domains.authors.arrays import encoded, looked_up, mixed
from sameas.clustering.domains.authors.encoding.collection import Collection
from sameas.clustering.domains.authors.encoding.mentions import written_names
from sameas.clustering.results.clustering import Update
from sameas.clustering.state.folder import read_state, write_state
from sameas.clustering.state.ledger import Identities, Ledger, text_hashes
from sameas.clustering.state.records import require_ids
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, to_numpy
from sameas.formats.storage.files import StrPath
from sameas.formats.storage.versions import AUTHORS_STATE
from sameas.runtime.progress import notes
from sameas.runtime.ragged import occurrence
from sameas.text.messages import counted

_TEXTS = ("id", "name", "title")
# Ids alone will not do: an export without keys is numbered, and a paper added at its top renumbers the rest.
_KNOWN_BY = (_TEXTS, ("name", "title"), ("id", "name"), ("id", "title"))


@dataclass(frozen=True)
class Revision:
    """A collection beside the stored one, which before the first run is empty."""

    folder: StrPath
    mentions: pa.Table
    earlier: np.ndarray
    """[mentions] the stored cluster, or -1."""
    changed: int
    removed: int
    ledger: Ledger
    links: dict[str, np.ndarray]
    """The stored pairs, as places among today's mentions, with -1 for one that has gone."""

    @classmethod
    def of(cls, collection: Collection, folder: StrPath, allow_removals: bool) -> "Revision":
        rows, columns = collection.rows, collection.columns
        require_ids(rows)
        texts = (rows.ids, written_names(rows.table, columns), rows.text(columns.title or ""))
        mentions = pa.table(dict(zip(_TEXTS, texts, strict=True)))
        earlier = np.full(len(mentions), -1)
        if (state := read_state(folder, AUTHORS_STATE)) is None:
            return cls(folder, mentions, earlier, 0, 0, Ledger(folder, 1), {})
        stored, manifest = state
        stored_row, changed = _recognised(mentions, stored)
        known = np.flatnonzero(stored_row >= 0)
        removed = len(stored) - len(known)
        if 2 * removed > len(stored) and not allow_removals:
            raise SameasError(
                f"{folder}: {removed:,} of its {len(stored):,} mentions are not in {rows.described}. "
                "Give the earlier files too, or pass --allow-removals to forget them."
            )
        if removed:
            notes.warning(
                f"{folder}: removing {removed:,} of its {counted(len(stored), 'mention')}, not in {rows.described}. "
                "Mentions that return get their numbers back."
            )
        earlier[known] = to_numpy(stored["cluster"])[stored_row[known]]
        place = np.full(len(stored), -1)
        place[stored_row[known]] = known
        links = {name: place[np.array(pairs, np.int64).reshape(-1, 2)] for name, pairs in manifest["links"].items()}
        ledger, absent = Ledger(folder, manifest["next_cluster"]), np.flatnonzero(place < 0)
        if removed:
            ledger.retire(_identities(stored).take(absent), to_numpy(stored["cluster"])[absent])
        return cls(folder, mentions, earlier, changed, removed, ledger, links)

    def pairs(self, name: str) -> np.ndarray:
        """[pairs, 2] the stored "must_link" or "cannot_link" pairs whose mentions are still there."""
        pairs = self.links.get(name, np.zeros((0, 2), np.int64))
        if gone := int((pairs < 0).any(axis=1).sum()):
            lost = counted(gone, f"{name.replace('_', '-')} pair")
            notes.warning("%s: forgetting %s with a mention that is no longer in the input.", self.folder, lost)
        return pairs[(pairs >= 0).all(axis=1)]

    @contextmanager
    def numbering(self, labels: np.ndarray, links: dict[str, np.ndarray]) -> Iterator[tuple[np.ndarray, Update | None]]:
        """The clusters under their earlier numbers, and what has changed if there was an earlier run.

        The new state is saved when the block ends well.
        """
        identities = _identities(self.mentions)
        clusters, changes = self.ledger.number(identities, labels, self.earlier)
        update = Update(int((self.earlier < 0).sum()), self.changed, self.removed, len(labels), changes)
        with self.ledger.issuing(identities, clusters, self.earlier):
            yield clusters, update if self.links else None
            pairs = {name: each.tolist() for name, each in links.items()}
            table = self.mentions.append_column("cluster", from_numpy(clusters))
            write_state(self.folder, AUTHORS_STATE, table, {"next_cluster": self.ledger.next_cluster, "links": pairs})


def _identities(mentions: pa.Table) -> Identities:
    """A mention that has been away is known by its name and title; or without a title, by its name and id."""
    row_id, name, title = (text_hashes(mentions[column]) for column in _TEXTS)
    keys = mixed(name, title, np.where(title == 0, row_id, 0))
    return Identities(mixed(keys, occurrence(keys)))


def _recognised(mentions: pa.Table, stored: pa.Table) -> tuple[np.ndarray, int]:
    """Each mention's place among the stored ones, or -1; and how many were found with another name or title."""
    count = len(mentions)
    texts = {
        column: pa.chunked_array([*mentions[column].chunks, *stored[column].chunks], mentions[column].type)
        for column in _TEXTS
    }
    codes = {column: encoded(values)[0] for column, values in texts.items()}
    titled = to_numpy(pc.binary_length(texts["title"])) > 0
    stored_row, is_open = np.full(count, -1), np.ones(len(titled), bool)
    for columns in _KNOWN_BY:
        rows = np.flatnonzero(is_open if "id" in columns else is_open & titled)
        now, before = rows[rows < count], rows[rows >= count]
        wanted, keys = (mixed(*(codes[column][some] for column in columns)) for some in (now, before))
        wanted, keys = mixed(wanted, occurrence(wanted)), mixed(keys, occurrence(keys))  # equals pair off in order
        order = np.argsort(keys)
        found = looked_up(keys[order], before[order], wanted, -1)
        now, found = now[found >= 0], found[found >= 0]
        stored_row[now], is_open[now], is_open[found] = found - count, False, False
    now = np.flatnonzero(stored_row >= 0)
    name, title = (codes[column][now] != codes[column][count + stored_row[now]] for column in ("name", "title"))
    return stored_row, int((name | title).sum())
