"""Rows that must share a cluster, and rows that must not."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from sameas.clustering.rows import Rows, is_filled
from sameas.errors import SameasError
from sameas.formats.arrays import sorted_distinct

NO_SOURCE = -1
_CONTRADICTIONS_SHOWN = 10


@dataclass(frozen=True)
class Constraints:
    source: np.ndarray  # [rows]: rows of one source stay apart; or NO_SOURCE
    must_link: np.ndarray  # [pairs, 2] rows
    cannot_link: np.ndarray  # [pairs, 2] rows

    @classmethod
    def none(cls, rows: int) -> "Constraints":
        no_pairs = np.zeros((0, 2), np.int64)
        return cls(np.broadcast_to(np.int64(NO_SOURCE), rows), no_pairs, no_pairs)

    @cached_property
    def _partners(self) -> dict[int, list[int]]:
        partners = defaultdict(list)
        for a, b in self.must_link.tolist():
            partners[a].append(b)
            partners[b].append(a)
        return dict(partners)

    def _reached_from(self, start: int) -> dict[int, int]:
        """The rows must-linked to this one, each with the next row on a shortest way back to it."""
        reached, waiting = {start: start}, [start]
        for row in waiting:
            for partner in self._partners.get(row, ()):
                if partner not in reached:
                    reached[partner] = row
                    waiting.append(partner)
        return reached

    @cached_property
    def leader(self) -> np.ndarray:
        """[rows]: one row for each must-linked group."""
        leader, settled = np.arange(len(self.source)), set()
        for row in self._partners:
            if row not in settled:
                group = list(self._reached_from(row))
                leader[group] = row
                settled.update(group)
        return leader

    def chain(self, first: int, last: int) -> list[int]:
        """The rows on a shortest way from one row to another that is must-linked to it."""
        reached, chain = self._reached_from(last), [first]
        while chain[-1] != last:
            chain.append(reached[chain[-1]])
        return chain

    def told_apart(self) -> np.ndarray:
        """[rows]: equal numbers for rows that are constrained alike. Only such copies can be taken as one record."""
        numbers = np.where(self.source != NO_SOURCE, np.arange(len(self.source)) + 1, 0)
        opponents: dict[int, set[int]] = defaultdict(set)
        for a, b in self.cannot_link.tolist():
            opponents[a].add(self.leader[b])
            opponents[b].add(self.leader[a])
        first_with: dict[frozenset[int], int] = {}
        for row in sorted(opponents.keys() - self._partners.keys()):
            numbers[row] = numbers[row] or first_with.setdefault(frozenset(opponents[row]), row + 1)
        numbers[self.must_link] = self.leader[self.must_link] + 1
        return np.where(numbers > 0, (self.source + 1) * len(self.source) + numbers, 0)


def constrain(rows: Rows, distinct_within: str | None, must_link: np.ndarray, cannot_link: np.ndarray) -> Constraints:
    """Raises if the constraints cannot all be obeyed, naming the links at fault."""
    source = np.full(len(rows), NO_SOURCE, np.int64)
    if distinct_within:
        texts = pc.utf8_trim_whitespace(rows.text(distinct_within))
        source = np.where(is_filled(texts), sorted_distinct(texts)[1], source)
    constraints = Constraints(source, must_link, cannot_link)

    leader = constraints.leader
    clashes = [(a, b, "they are a cannot-link pair") for a, b in cannot_link.tolist() if leader[a] == leader[b]]
    first_of_source: dict[tuple[int, int], int] = {}
    for row in np.unique(must_link[source[must_link] != NO_SOURCE]).tolist():
        if (earlier := first_of_source.setdefault((leader[row], source[row]), row)) != row:
            clashes.append((earlier, row, f"they have the same {distinct_within!r}"))
    if clashes:
        lines = [
            f"  {rows.name_of(a)} and {rows.name_of(b)} must link "
            f"({' = '.join(map(rows.name_of, constraints.chain(a, b)))}), but {why}."
            for a, b, why in clashes[:_CONTRADICTIONS_SHOWN]
        ]
        places = "1 place" if len(clashes) == 1 else f"{len(clashes):,} places"
        raise SameasError(
            f"The constraints contradict each other in {places}. Drop a link from each:\n" + "\n".join(lines)
        )
    return constraints
