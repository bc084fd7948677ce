"""A run's clusters with the reviewer's decisions laid over them. Rows are numbers here, from 0."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.constraints.decisions import Decision, settle
from sameas.clustering.constraints.links import NO_SOURCE
from sameas.clustering.results.result import Result
from sameas.clustering.rows import is_filled
from sameas.errors import SameasError
from sameas.formats.arrays import string_scalar, to_numpy


class Overview(NamedTuple):
    """One entry a cluster, the most doubtful first."""

    number: np.ndarray
    first_row: np.ndarray
    size: np.ndarray
    confidence: np.ndarray
    is_reviewed: np.ndarray
    is_waiting: np.ndarray


class ReviewedClusters:
    def __init__(self, run: Result, made: Sequence[Decision], obeyed: int) -> None:
        self.run, self.rows = run, run.found.rows
        self._alternative = run.found.alternatives(run.clusters, np.arange(len(self.rows)), 1)[0][:, 0]
        self.replay(made[:obeyed], obeyed)
        self.fits = True
        """Whether each later decision met the clusters that it was made on. If not, it may not hold here."""
        for decision in made[obeyed:]:
            self.fits = self.fits and self._could_be_made(decision)
            self.apply(decision)

    def replay(self, made: Sequence[Decision], obeyed: int) -> None:
        """Start again from the run's clusters. The run had the first `obeyed` decisions as constraints."""
        self.numbers = self.run.clusters.copy()
        self._next_number = int(self.numbers.max(initial=0)) + 1
        self._groups: dict[str, set[str]] = {}
        self._decided_size = np.zeros(len(self.rows), np.int64)
        self._is_answered = np.zeros(len(self.rows), bool)
        self._made: list[tuple[set[int], set[int]]] = []
        self._overview: Overview | None = None
        for place, decision in enumerate(made):
            self.apply(decision, is_obeyed=place < obeyed)

    def apply(self, decision: Decision, is_obeyed: bool = False) -> None:
        same, others = ([self.rows.find(id, "A decision") for id in ids] for ids in decision[1:])
        settle(self._groups, decision)
        self._made.append((set(same), set(others)))
        self._decided_size[same + others] = [len(self._groups.get(id, ())) for ids in decision[1:] for id in ids]
        # A lone row whose only doubt was this cluster need not be asked about again.
        decided = set(self.run.clusters[same].tolist())
        self._is_answered[[row for row in others if self._alternative[row] in decided]] = True
        self._overview = None
        if is_obeyed or not same:
            return
        if decision.action == "split":
            self.numbers[same] = self._next_number
            self._next_number += 1
        else:
            self.numbers[same] = self.numbers[same].min()

    def _could_be_made(self, decision: Decision) -> bool:
        action, same, others = decision
        whole = {self.rows.find(id, "A decision") for id in ([*same, *others] if action == "split" else same)}
        numbers = np.unique(self.numbers[list(whole)])
        return (action == "merge" or len(numbers) == 1) and int(np.isin(self.numbers, numbers).sum()) == len(whole)

    def decision(self, action: str, row: int, chosen: list[int]) -> Decision:
        """What an action on the cluster of `row` says, with the rows to keep apart, split off or merge in."""
        members, picked = self.members(row), np.unique(np.array(chosen, np.int64))
        inside = np.isin(picked, members)
        if action == "split":
            if not inside.all() or not 0 < len(picked) < len(members):
                raise SameasError("To split a cluster, choose some of its rows, but not all.")
            same, others = picked, np.setdiff1d(members, picked)
        elif inside.any() or (action == "merge" and not len(picked)):
            raise SameasError(f"To {action} a cluster, choose rows of other clusters.")
        elif action == "merge":
            same, others = np.flatnonzero(np.isin(self.numbers, self.numbers[[row, *picked]])), picked[:0]
        else:
            same, others = members, picked
        sources = self.run.found.constraints.source[same]
        if len(np.unique(sources[sources != NO_SOURCE])) < (sources != NO_SOURCE).sum():
            raise SameasError("Two of these rows come from one source, which you said has no duplicates.")
        return Decision(action, [*map(self.rows.name_of, same)], [*map(self.rows.name_of, others)])

    def members(self, row: int) -> np.ndarray:
        return np.flatnonzero(self.numbers == self.numbers[row])

    def is_reviewed(self, members: np.ndarray) -> bool:
        return bool(self._decided_size[members[0]] == len(members))

    def were_parted(self, ours: np.ndarray, theirs: np.ndarray) -> bool:
        sides = set(ours.tolist()), set(theirs.tolist())
        return any(
            not same.isdisjoint(one) and not others.isdisjoint(other)
            for one, other in (sides, sides[::-1])
            for same, others in self._made
        )

    @property
    def overview(self) -> Overview:
        if self._overview is None:
            number, first, cluster, size = np.unique(self.numbers, True, True, True)
            lowest = np.ones(len(number))
            np.minimum.at(lowest, cluster, self.run.confidence)
            is_reviewed = self._decided_size[first] == size
            is_waiting = ~is_reviewed & (
                (size > 1) | ((lowest < self.run.found.doubtful_below) & ~self._is_answered[first])
            )
            order = np.lexsort((first, lowest))
            self._overview = Overview(*(part[order] for part in (number, first, size, lowest, is_reviewed, is_waiting)))
        return self._overview

    def matching(self, search: str) -> np.ndarray:
        """The rows that hold every word of the search."""
        found = np.ones(len(self.rows), bool)
        for word in search.split():
            found &= to_numpy(pc.match_substring(self._searched, pc.utf8_lower(string_scalar(word)).as_py()))
        return np.flatnonzero(found)

    @cached_property
    def _searched(self) -> pa.Array:
        cells = [self.rows.ids, *map(self.rows.text, self.rows.columns), string_scalar(" ")]
        return pc.utf8_lower(pc.binary_join_element_wise(*(cell.cast(pa.large_string()) for cell in cells)))

    @cached_property
    def columns(self) -> list[tuple[str, ...]]:
        """Those that were compared, the mostly empty ones last; then the others, which a person may still judge by."""
        compared = self.run.found.columns
        used = {self.rows.id_column, *(name for names in compared for name in names)}
        by_use = sorted(compared, key=lambda names: 3 * is_filled(self.rows.text(*names)).sum() < 2 * len(self.rows))
        return [*by_use, *((name,) for name in self.rows.columns if name not in used)]

    def nearby(self, members: np.ndarray, count: int) -> list[int]:
        """The closest row of each of the other clusters that these rows could belong with, the closest first."""
        closeness = self.run.found.closeness(members)
        closeness[members] = -np.inf
        close = np.flatnonzero(closeness > -np.inf)
        close = close[np.argsort(-closeness[close], kind="stable")]
        return close[np.sort(np.unique(self.numbers[close], return_index=True)[1])[:count]].tolist()

    def result(self) -> tuple[Result, np.ndarray]:
        """The clustering as it now stands, and which of its rows have been reviewed. Those are certain."""
        is_reviewed = np.isin(self.numbers, self.overview.number[self.overview.is_reviewed])
        confidence = np.where(is_reviewed, 1.0, self.run.confidence)
        return replace(self.run, clusters=self.numbers, confidence=confidence), is_reviewed
