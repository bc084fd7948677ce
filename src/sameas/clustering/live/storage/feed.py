"""The feed of changes, and where the rows of retired cluster ids went."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sameas.clustering.live.storage.database import Database
from sameas.clustering.state.ids import Change


@dataclass(frozen=True)
class Event:
    """One entry of a state's feed of changes."""

    number: int
    """Counts up from 1, in the order in which things happened."""
    kind: str
    """"add", "change", "move" or "remove" for a row; "merge" or "split" for clusters."""
    id: str | None
    """The row's. None for a merge or a split, and once the row has been removed."""
    file: str | None
    """Where that row came from."""
    before: tuple[int, ...]
    """The cluster ids before it. An added row has none."""
    after: tuple[int, ...]
    """The cluster ids after it. A removed row has none."""


class Step(NamedTuple):
    """What happened to one row. A cluster is negative where the row was not in the state."""

    row: int
    before: int
    after: int
    is_edited: bool = False

    @property
    def kind(self) -> str:
        return "add" if self.before < 0 else "remove" if self.after < 0 else "change" if self.is_edited else "move"


@dataclass(frozen=True)
class Feed:
    database: Database

    @property
    def position(self) -> int:
        return self.database.value("SELECT max(number) FROM events") or 0

    def write(self, steps: Sequence[Step], changes: Sequence[Change] = ()) -> None:
        """Call this once the rows have their new clusters."""
        events = [(step.kind, step.row, *(f"[{at}]" if at > 0 else "[]" for at in step[1:3])) for step in steps]
        events += [(change.kind, 0, json.dumps(change.before), json.dumps(change.after)) for change in changes]
        self.database.each("INSERT INTO events VALUES (NULL, ?, ?, ?, ?)", events)
        self.database.all("DELETE FROM successors WHERE cluster IN ?", list({step.after for step in steps}))
        heirs: dict[int, Counter[int]] = defaultdict(Counter)
        for step in steps:
            if 0 < step.before != step.after > 0:
                heirs[step.before][step.after] += 1
        retired = [(old, new.most_common(1)[0][0]) for old, new in heirs.items() if not self._has_rows(old)]
        self.database.each("INSERT OR REPLACE INTO successors VALUES (?, ?)", retired)

    def read(self, after: int, limit: int = -1) -> list[Event]:
        found = self.database.all(
            "SELECT number, kind, id, file, before, after FROM events LEFT JOIN rows USING (row) "
            "LEFT JOIN texts USING (text) WHERE number > ? ORDER BY number LIMIT ?",
            after,
            limit,
        )
        return [
            Event(number, kind, row_id, file, *(tuple(json.loads(ids)) for ids in sides))
            for number, kind, row_id, file, *sides in found
        ]

    def successor(self, cluster: int) -> int | None:
        """An id loses its successor when it gets rows again, so the chain has no circle."""
        while not self._has_rows(cluster):
            if (cluster := self.database.value("SELECT successor FROM successors WHERE cluster = ?", cluster)) is None:
                return None
        return cluster

    def _has_rows(self, cluster: int) -> bool:
        return bool(self.database.all("SELECT 1 FROM rows WHERE cluster = ? LIMIT 1", cluster))
