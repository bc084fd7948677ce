"""The pairs of rows that a user has ruled on, as they were given."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from sameas.clustering.constraints.decisions import Decisions
from sameas.clustering.constraints.labels import Given, as_given, read_links
from sameas.clustering.constraints.links import Constraints, constrain
from sameas.clustering.rows import Rows
from sameas.formats.arrays import from_numpy
from sameas.formats.storage.files import StrPath
from sameas.runtime.progress import notes


class _Table(Protocol):
    source_column: str | None

    @property
    def rows(self) -> Rows: ...

    def __len__(self) -> int: ...


@dataclass(frozen=True)
class Links:
    must_link: Given | None = None
    cannot_link: Given | None = None
    decisions: Decisions | None = None

    @classmethod
    def of(cls, must_link: Any, cannot_link: Any, decisions: StrPath | Decisions | None = None) -> "Links":
        """From tables or lists of pairs, and the file of a review."""
        return cls(
            None if must_link is None else as_given(must_link, "must_link"),
            None if cannot_link is None else as_given(cannot_link, "cannot_link"),
            None if decisions is None else Decisions.of(decisions),
        )

    def as_pairs(self, table: _Table) -> "Links":
        """With the decisions among the pairs."""
        if self.decisions is None:
            return self
        pairs = self.decisions.as_links(table.rows, self.must_link, self.cannot_link)
        return Links(pairs, pairs)

    def over(self, stored: "Links", rows: Rows) -> "Links":
        """The stored pairs where none are given; and without those that name a row which is no longer there."""
        same, different = self.must_link or stored.must_link, self.cannot_link or stored.cannot_link
        return Links(same and _among(rows, same), different and _among(rows, different))

    def constraints(self, table: _Table) -> Constraints:
        if not (self.must_link or self.cannot_link or table.source_column):
            return Constraints.none(len(table))  # so that the rows need not be made yet
        pairs = read_links(self.must_link, table.rows, True), read_links(self.cannot_link, table.rows, False)
        return constrain(table.rows, table.source_column, *pairs)


def _among(rows: Rows, given: Given) -> Given:
    if given.table.num_columns < 2:
        return given
    rows = rows.knowing(given.cells(0) + given.cells(1))
    there = np.array([rows.has(pair[0]) and rows.has(pair[1]) for pair in given.rows()], bool)
    if not there.all():
        first = given.place(int(there.argmin()))
        notes.warning("%s: a row of this pair is not in the table. Such pairs are skipped: %d.", first, (~there).sum())
    return Given(given.name, given.table.filter(from_numpy(there)))
