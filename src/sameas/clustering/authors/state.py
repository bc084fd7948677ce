"""What one run on authors leaves for the next: who had which number, and the corrections.

New papers change how rare each name is and who its coauthors are, so every mention is clustered again.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.authors.collection import Collection
from sameas.clustering.authors.lists import encoded, looked_up, mixed, occurrence
from sameas.clustering.authors.mentions import written_names
from sameas.clustering.result import Update
from sameas.clustering.revision import inherit_ids
from sameas.clustering.state import require_ids
from sameas.clustering.state_file import read_state, write_state
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, to_numpy
from sameas.formats.files import StrPath
from sameas.formats.layout import counted
from sameas.formats.versions import AUTHORS_STATE
from sameas.progress import notes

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
    next_cluster: int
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
            return cls(folder, mentions, earlier, 0, 0, 1, {})
        stored, manifest = state
        stored_row, changed = _recognised(mentions, stored)
        known = np.flatnonzero(stored_row >= 0)
        removed = len(stored) - len(known)
        if 2 * removed > len(stored) and not allow_removals:
            raise SameasError(
                f"{folder}: {removed:,} of its {len(stored):,} mentions are not in {rows.described}. "
                "Give the earlier files too, or pass --allow-removals to forget them."
            )
        earlier[known] = to_numpy(stored["cluster"])[stored_row[known]]
        place = np.full(len(stored), -1)
        place[stored_row[known]] = known
        links = {name: place[np.array(pairs, np.int64).reshape(-1, 2)] for name, pairs in manifest["links"].items()}
        return cls(folder, mentions, earlier, changed, removed, manifest["next_cluster"], links)

    def pairs(self, name: str) -> np.ndarray:
        """[pairs, 2] the stored "must_link" or "cannot_link" pairs whose mentions are still there."""
        pairs = self.links.get(name, np.zeros((0, 2), np.int64))
        if gone := int((pairs < 0).any(axis=1).sum()):
            lost = counted(gone, f"{name.replace('_', '-')} pair")
            notes.warning("%s: forgetting %s with a mention that is no longer in the input.", self.folder, lost)
        return pairs[(pairs >= 0).all(axis=1)]

    def numbered(self, labels: np.ndarray) -> tuple[np.ndarray, Update | None]:
        """The clusters under their earlier numbers, and what has changed if there was an earlier run."""
        clusters, changes = inherit_ids(labels, self.earlier, self.next_cluster)
        update = Update(int((self.earlier < 0).sum()), self.changed, self.removed, len(labels), changes)
        return clusters, update if self.links else None

    def save(self, clusters: np.ndarray, links: dict[str, np.ndarray]) -> None:
        manifest = {
            "next_cluster": max(self.next_cluster, int(clusters.max(initial=0)) + 1),
            "links": {name: pairs.tolist() for name, pairs in links.items()},
        }
        write_state(self.folder, AUTHORS_STATE, self.mentions.append_column("cluster", from_numpy(clusters)), manifest)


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
