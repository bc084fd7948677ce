"""The cluster ids that a state has given out, so that none goes to another entity and returning rows get theirs back.

The ledger is saved before any output, and the state after them all. So an id that a user may have seen is on record
even if the run then fails.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.state.folder import LEDGER_FILE, read_state, write_state
from sameas.clustering.state.ids import Change, changes_between, inherit_ids
from sameas.errors import SameasError
from sameas.formats.arrays import Column, encoded, from_numpy, single_chunk, to_numpy
from sameas.formats.storage.files import StrPath
from sameas.formats.storage.versions import LEDGER
from sameas.formats.tables.formulas import unguarded
from sameas.runtime.hashing import mixed
from sameas.runtime.ragged import gather

_CELL_PREFIX = "cell."
_FEWEST_CELLS_TO_TELL_APART = 3


def text_hashes(texts: Column) -> np.ndarray:
    """int64 [texts], and 0 for an empty one. These are stored, so a change here needs a new format version."""
    numbers, distinct = encoded(unguarded(texts))
    hashes = map(zlib.crc32, distinct.cast(pa.large_binary()).to_pylist())
    return np.fromiter(hashes, np.int64, len(distinct))[numbers]


@dataclass(frozen=True)
class Identities:
    """What rows are recognised by."""

    keys: np.ndarray
    """int64 [rows]: a hash that a returning row must share."""
    cells: dict[str, pa.Array] = field(default_factory=dict)
    """Columns that show whether it is still the same entity, since users give a deleted row's id to a new row."""

    def take(self, chosen: np.ndarray) -> "Identities":
        places = from_numpy(chosen)
        return Identities(self.keys[chosen], {name: texts.take(places) for name, texts in self.cells.items()})

    def hashes(self, column: str) -> np.ndarray:
        """[rows], whatever the case and punctuation. It is 0 for an empty cell, and otherwise its last byte is not."""
        return self._hashes[column] if column in self.cells else np.zeros(len(self.keys), np.uint32)

    @cached_property
    def _hashes(self) -> dict[str, np.ndarray]:
        """All columns at once, since the pattern takes a millisecond to compile."""
        texts = pa.chunked_array([each.cast(pa.large_string()) for each in self.cells.values()], pa.large_string())
        plain = text_hashes(pc.replace_substring_regex(pc.utf8_lower(single_chunk(texts)), r"[^\pL\pN]+", ""))
        salted = mixed(np.tile(self.keys, len(self.cells)), plain).astype(np.uint32)
        hashes = np.where(plain == 0, 0, salted | (salted % 256 == 0))
        return dict(zip(self.cells, hashes.reshape(len(self.cells), len(self.keys)), strict=True))

    def are_unlike(self, others: "Identities") -> np.ndarray:
        """bool [rows]: whether each row has nothing in common with the other at its place, in enough cells to tell."""
        compared, same = np.zeros((2, len(self.keys)), np.int64)
        for column in self.cells:
            own, other = self.hashes(column), others.hashes(column)
            compared += (own > 0) & (other > 0)
            same += (own > 0) & (own == other)
        return (compared >= _FEWEST_CELLS_TO_TELL_APART) & (same == 0)


def _entries(rows: Identities, clusters: np.ndarray) -> pa.Table:
    """Of each cell only one byte of its hash is kept, which is too little to read it back."""
    hashes = {column: rows.hashes(column) for column in rows.cells}
    digest = sum(hashes.values(), np.zeros(len(clusters), np.uint32))
    columns = {"key": rows.keys, "cluster": clusters.astype(np.int64), "digest": digest}
    columns |= {_CELL_PREFIX + column: each.astype(np.uint8) for column, each in hashes.items()}
    return pa.table({name: from_numpy(values) for name, values in columns.items()})


def entry_of(row: Identities, cluster: int) -> dict[str, int]:
    """One row's entry, for a live change to keep until the next run enters it."""
    return _entries(row, np.array([cluster])).to_pylist()[0]


def _stacked(first: pa.Table, second: pa.Table) -> pa.Table:
    """A column that one of them lacks is 0 in its rows."""

    def values(table: pa.Table, name: str) -> np.ndarray:
        return to_numpy(table[name]) if name in table.column_names else np.zeros(len(table), np.uint8)

    names = dict.fromkeys(first.column_names + second.column_names)
    return pa.table({name: from_numpy(np.append(values(first, name), values(second, name))) for name in names})


class Ledger:
    """An entry for each row that was given an id, unless the state has that row under that id."""

    def __init__(self, folder: StrPath, next_cluster: int) -> None:
        """`next_cluster` is the state's own count."""
        self._folder = folder
        nothing = np.zeros(0, np.int64)
        stored = read_state(folder, LEDGER, LEDGER_FILE)
        self._entries, manifest = stored or (_entries(Identities(nothing), nothing), {"next_cluster": 1})
        self.next_cluster: int = max(next_cluster, manifest["next_cluster"])

    def number(self, rows: Identities, labels: np.ndarray, earlier: np.ndarray) -> tuple[np.ndarray, list[Change]]:
        """An id for each row's cluster, and the merges and splits. `earlier` has the state's ids, or -1."""
        on_record = self.reclaim(rows)
        clusters = inherit_ids(labels, self.next_cluster, earlier, on_record)
        self.next_cluster = max(self.next_cluster, int(clusters.max(initial=0)) + 1)
        return clusters, changes_between(np.where(earlier < 0, on_record, earlier), clusters)

    def retire(self, rows: Identities, clusters: np.ndarray) -> None:
        """Remember the ids of rows that are leaving the state."""
        self.reclaim(rows)  # a run that failed may have entered them already
        self._entries = _stacked(self._entries, _entries(rows, clusters))

    def enter(self, entries: list[dict[str, int]]) -> None:
        """From `entry_of`."""
        types = {"key": np.int64, "cluster": np.int64, "digest": np.uint32}
        names = dict.fromkeys(name for entry in entries for name in entry)
        columns = {name: np.array([each.get(name, 0) for each in entries], types.get(name, np.uint8)) for name in names}
        if entries:
            self._entries = _stacked(self._entries, pa.table({name: from_numpy(at) for name, at in columns.items()}))

    def under(self, key: int, later: list[dict[str, int]]) -> "Ledger | None":
        """A ledger of just the entries with this key and some later ones, if there are any."""
        places = np.flatnonzero(to_numpy(self._entries["key"]) == key)
        if not (len(places) or later):
            return None
        part = copy(self)
        part._entries = self._entries.take(from_numpy(places))  # noqa: SLF001
        part.enter(later)
        return part

    @contextmanager
    def issuing(self, rows: Identities, clusters: np.ndarray, earlier: np.ndarray) -> Iterator[None]:
        """Put the ids on record, for a block that writes them out and then saves the state."""
        renumbered = np.flatnonzero(clusters != earlier)
        self._save(_stacked(self._entries, _entries(rows.take(renumbered), clusters[renumbered])))
        yield
        if len(renumbered):
            with suppress(SameasError):  # the state is saved, so the next run can drop those entries instead
                self._save(self._entries)

    def _save(self, entries: pa.Table) -> None:
        write_state(self._folder, LEDGER, entries, {"next_cluster": self.next_cluster}, LEDGER_FILE)

    def reclaim(self, rows: Identities) -> np.ndarray:
        """[rows]: the id on record for each, or -1. Their entries are taken out."""
        row, entry = self._recognised(rows)
        clusters = np.full(len(rows.keys), -1)
        clusters[row] = to_numpy(self._entries["cluster"])[entry]
        self._entries = self._entries.filter(from_numpy(~np.isin(np.arange(len(self._entries)), entry)))
        return clusters

    def _recognised(self, rows: Identities) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a row and an entry with one key, in which all of the entry's cells agree, or most and several."""
        order = np.argsort(to_numpy(self._entries["key"]), kind="stable")
        keys, start = np.unique(to_numpy(self._entries["key"])[order], return_index=True)
        row = np.flatnonzero(np.isin(rows.keys, keys))
        choice, places = gather(np.append(start, len(order)), np.searchsorted(keys, rows.keys[row]))
        row, entry = row[choice], order[places]

        candidates, entries = rows.take(row), self._entries.take(from_numpy(entry))
        digest, filled, same = np.zeros((3, len(row)), np.uint32)
        for name in entries.column_names:
            if name.startswith(_CELL_PREFIX):
                kept, hashes = to_numpy(entries[name]), candidates.hashes(name.removeprefix(_CELL_PREFIX))
                digest += hashes * (kept > 0)
                filled += kept > 0
                same += (kept > 0) & (kept == hashes % 256)
        agrees = (digest == to_numpy(entries["digest"])) | ((same > 1) & (2 * same > filled))
        return row[agrees], entry[agrees]
