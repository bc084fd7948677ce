"""Live changes stand until a batch run's input has caught up with them.

An export is always a little older than the run that reads it. So each live change lists the version of the row that it
replaced, and an input that still has that version is out of date about the row.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sameas.clustering.live.storage.database import Database
from sameas.clustering.live.storage.table import keys_of
from sameas.clustering.rows import Rows

ABSENT, ANY = -1, -2
"""In place of a version's checksum: there was no such row; and the row has been removed, whatever its cells."""

Name = tuple[int, str]
"""A row's key, and its file if ids repeat across files."""


def override(database: Database, key: int, file: str, *versions: int) -> None:
    """Call this once the change is in the feed."""
    database.all("DELETE FROM overrides WHERE key = ? AND file = ? AND checksum = ?", key, file, ANY)
    query = "INSERT OR REPLACE INTO overrides VALUES (?, ?, ?, (SELECT max(number) FROM events))"
    database.each(query, [(key, file, version) for version in versions])


class Standing(NamedTuple):
    is_held: np.ndarray
    """bool [the run's rows]: those that are not to be saved."""
    rows: list[int]
    """The stored rows that are to stay as they are."""


@dataclass(frozen=True)
class Overrides:
    """How a run's input stood to the live changes when the run began."""

    position: int = 0
    """The last event before the run."""
    by_file: bool = False
    add: bool = False
    given: frozenset[Name] = frozenset()
    """The overridden rows that the input has."""
    unseen: dict[int, Name] = field(default_factory=dict)
    """By number, the rows that were added live and that the input lacks. The run is not shown them."""

    @classmethod
    def at_start(cls, database: Database, position: int, rows: Rows, by_file: bool, add: bool) -> "Overrides":
        naming, listed = cls(by_file=by_file), database.all("SELECT key, file, checksum FROM overrides")
        given = frozenset(naming.places(rows, {naming.name(key, file) for key, file, _ in listed}))
        lacking = {naming.name(key, file) for key, file, version in listed if version == ABSENT and not add} - given
        return cls(position, by_file, add, given, naming.stored(database, lacking))

    def name(self, key: int, file: str) -> Name:
        return key, file if self.by_file else ""

    def places(self, rows: Rows, names: set[Name]) -> dict[Name, int]:
        """Where those of the names are that these rows have."""
        keys = np.array(keys_of(rows.ids) if names else [], np.int64)
        found = np.flatnonzero(np.isin(keys, [key for key, _ in names])).tolist()
        return {name: at for at in found if (name := self.name(int(keys[at]), rows.files[at].as_py())) in names}

    def stored(self, database: Database, names: set[Name]) -> dict[int, Name]:
        found = database.all("SELECT row, key, file FROM rows WHERE key IN ?", [key for key, _ in names])
        return {row: name for row, key, file in found if (name := self.name(key, file)) in names}

    def at_end(self, database: Database, rows: Rows, checksums: np.ndarray, is_as_stored: np.ndarray) -> Standing:
        """The changes that still stand, those made during the run among them. The others are forgotten."""
        listed = database.all("SELECT key, file, checksum, event FROM overrides")
        place, standing = self.places(rows, {self.name(*each[:2]) for each in listed}), set(self.unseen.values())
        for key, file, version, event in listed:
            at = place.get(name := self.name(key, file))
            is_stale = name in self.given and version in (ANY, checksums[at]) and not is_as_stored[at]
            if is_stale or event > self.position:
                standing.add(name)
        # An input of only new rows says nothing about those that it lacks.
        names = {each[:2]: self.name(*each[:2]) for each in listed}
        settled = [
            each for each, name in names.items() if name not in standing and (name in self.given or not self.add)
        ]
        database.each("DELETE FROM overrides WHERE key = ? AND file = ?", settled)
        is_held = np.zeros(len(rows), bool)
        is_held[[place[name] for name in standing if name in place]] = True
        return Standing(is_held, sorted(self.stored(database, standing)))
