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
from sameas.clustering.domains.records.found import FoundRecords
from sameas.clustering.model.teaching import teaching_value
from sameas.clustering.results.result import Result
from sameas.clustering.rows import is_filled
from sameas.errors import SameasError
from sameas.formats.arrays import string_scalar, to_numpy


class Overview(NamedTuple):
    """One entry a cluster, the most useful to review first."""

    number: np.ndarray
    first_row: np.ndarray
    size: np.ndarray
    confidence: np.ndarray
    is_reviewed: np.ndarray
    is_waiting: np.ndarray


def _usefulness(run: Result) -> np.ndarray:
    """[rows]: the share of all expected errors that reviewing a row would mend, plus the share that it would teach."""
    parts = [1 - run.confidence]
    if isinstance(run.found, FoundRecords):
        parts.append(teaching_value(run.found.fitted, run.confidence))
    return np.sum([part / (part.sum() or 1) for part in parts], axis=0)


class ReviewedClusters:
    def __init__(self, run: Result, made: Sequence[Decision], obeyed: int) -> None:
        self.run, self.rows = run, run.found.rows
        self._alternative = run.found.alternatives(run.clusters, np.arange(len(self.rows)), 1)[0][:, 0]
        self._usefulness = _usefulness(run)
        self.replay(made, obeyed)

    def replay(self, made: Sequence[Decision], obeyed: int) -> None:
        """Start again from the run's clusters. The run had the first `obeyed` decisions as constraints."""
        self.numbers = self.run.clusters.copy()
        self._next_number = int(self.numbers.max(initial=0)) + 1
        self._groups: dict[str, set[str]] = {}
        self._decided_size = np.zeros(len(self.rows), np.int64)
        self._is_answered = np.zeros(len(self.rows), bool)
        self._made: list[tuple[set[int], set[int]]] = []
        self._overview: Overview | None = None
        self.fits = True
        """Whether each later decision met the clusters that it was made on. If not, it may not hold here."""
        for place, decision in enumerate(made):
            self.apply(decision, is_obeyed=place < obeyed)

    def apply(self, decision: Decision, is_obeyed: bool = False) -> None:
        same, others = ([self.rows.find(id, "A decision") for id in ids] for ids in decision[1:3])
        self.fits = self.fits and (is_obeyed or self._could_be_made(decision.action, same, others))
        settle(self._groups, decision)
        self._made.append((set(same), set(others)))
        self._overview = None
        if decision.action == "answer":  # it says nothing of the other rows of the two clusters
            return
        self._decided_size[same + others] = [len(self._groups.get(id, ())) for id in decision.names]
        # A lone row whose only doubt was this cluster need not be asked about again.
        decided = set(self.run.clusters[same].tolist())
        self._is_answered[[row for row in others if self._alternative[row] in decided]] = True
        if is_obeyed or not same:
            return
        if decision.action == "split":
            self.numbers[same] = self._next_number
            self._next_number += 1
        else:
            self.numbers[same] = self.numbers[same].min()

    def _could_be_made(self, action: str, same: list[int], others: list[int]) -> bool:
        if action == "answer":
            return len(np.unique(self.numbers[same + others])) == 1 + len(others)
        whole = set(same + others if action == "split" else same)
        numbers = np.unique(self.numbers[list(whole)])
        return (action == "merge" or len(numbers) == 1) and int(np.isin(self.numbers, numbers).sum()) == len(whole)

    def decision(self, action: str, row: int, chosen: list[int]) -> Decision:
        """What an action on the cluster of `row` says. `chosen` are rows to split off, or rows of other clusters."""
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
            same, others = members, np.flatnonzero(np.isin(self.numbers, self.numbers[picked]))
        self._check_sources(same)
        return Decision(action, [*map(self.rows.name_of, same)], [*map(self.rows.name_of, others)])

    def answer(self, first: int, second: int, is_same: bool) -> Decision:
        names = [self.rows.name_of(first), self.rows.name_of(second)]
        if not is_same:
            return Decision("answer", names[:1], names[1:])
        joined = set(names).union(*(self._groups.get(name, ()) for name in names))
        self._check_sources(np.array([self.rows.find(name, "A decision") for name in joined]))
        return Decision("answer", names, [])

    def _check_sources(self, joined: np.ndarray) -> None:
        sources = self.run.found.constraints.source[joined]
        if len(np.unique(sources[sources != NO_SOURCE])) < (sources != NO_SOURCE).sum():
            raise SameasError("It would join two rows of one source, which is taken to have no duplicates.")

    def members(self, row: int) -> np.ndarray:
        return np.flatnonzero(self.numbers == self.numbers[row])

    def is_reviewed(self, members: np.ndarray) -> bool:
        return bool(self._decided_size[members[0]] == len(members))

    def were_parted(self, ours: np.ndarray, theirs: np.ndarray) -> bool:
        """Whether decisions keep every row of one cluster out of the other."""
        sides = set(ours.tolist()), set(theirs.tolist())
        return any(
            not other.difference(*(others for same, others in self._made if not same.isdisjoint(one)))
            for one, other in (sides, sides[::-1])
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
            order = np.lexsort((first, -np.bincount(cluster, self._usefulness)))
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
        others = (name for name in self.rows.columns if name not in used and self.rows.text(name) != self.rows.ids)
        return [*by_use, *((name,) for name in others)]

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
