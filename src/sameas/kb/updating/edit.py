"""The state of an update in progress, which every part of it changes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sameas.errors import SameasError
from sameas.kb.store.bags import Strings
from sameas.kb.store.overlay import Overlay
from sameas.kb.store.segment import Segment
from sameas.kb.updating.changes import Row, place
from sameas.runtime.progress import notes


@dataclass(frozen=True)
class Edit:
    overlay: Overlay
    facts: dict[str, Any]
    """The new manifest."""
    done: Counter[str]
    """How much was added and removed, to tell the user."""

    @property
    def kb(self) -> Segment:
        """The KB with the changes so far. Later changes do not show in the value that is returned."""
        return self.overlay.segment()

    def count(self, what: str, added: int, removed: int) -> None:
        self.done.update({f"{what}_added": int(added), f"{what}_removed": int(removed)})
        self.tally(what, int(added) - int(removed))

    def tally(self, what: str, change: int) -> None:
        self.facts["counts"][what] = max(0, self.facts["counts"][what] + change)

    def set_strings(self, name: str, rows: np.ndarray, strings: Sequence[str]) -> None:
        self.overlay.set_ragged(name, rows, Strings.of(strings))

    def labels(self, name: str, wanted: Sequence[str]) -> dict[str, int]:
        """Add any of the `wanted` types or relations that are new, and return the numbers of all."""
        known: Strings = getattr(self.kb, name)
        numbers = {known[number]: number for number in range(len(known))}
        if new := sorted(set(wanted) - numbers.keys()):
            self.set_strings(name, len(known) + np.arange(len(new)), new)
        return numbers | {label: number for number, label in enumerate(new, len(known))}


def with_entities(kb: Segment, rows: list[Row], *columns: str, removing: bool = False) -> list[tuple[Row, list[int]]]:
    """The rows whose `columns` name entities, with their numbers. A table that adds to an unknown id is a mistake."""
    found = [(row, [kb.ids.get(row[column] or "") for column in columns]) for row in rows]
    unknown = [(row, columns[numbers.index(None)]) for row, numbers in found if None in numbers and row.get("place")]
    if unknown:
        row, column = unknown[0]
        first = f"{place(row)}: the {column} {row[column]!r} is not the id of an entity"
        if not removing:
            raise SameasError(f"{first}. Correct it, or add that entity in the same update. Nothing was changed.")
        notes.warning(f"{first}, so there was nothing to remove{_more_like_it(unknown)}.")
    return [(row, numbers) for row, numbers in found if None not in numbers]


def report_absent(rows: list[Row], what: str) -> None:
    if rows:
        notes.warning(f"{place(rows[0])}: the KB has no such {what} to remove{_more_like_it(rows)}.")


def _more_like_it(rows: list) -> str:
    return f" ({len(rows) - 1:,} more like it)" if len(rows) > 1 else ""
