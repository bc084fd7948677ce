"""A table made ready for clustering: its records, its constraints, and the pairs worth looking at."""

import gc
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from sameas.clustering.blocking.linkage import Linkage
from sameas.clustering.blocking.neighbours import NeighbourSearch, build_search
from sameas.clustering.columns.entities import Entity
from sameas.clustering.columns.fields import Field
from sameas.clustering.columns.selection import FieldSpec
from sameas.clustering.constraints.links import NO_SOURCE, Constraints
from sameas.clustering.domains.records.encoding.encoder import Counter, encode
from sameas.clustering.domains.records.encoding.records import MISSING
from sameas.clustering.domains.records.pairs import Pairs, Scorer, compare_pairs, distinct_pairs
from sameas.clustering.model.observed import Observed
from sameas.runtime.memory import release_memory
from sameas.runtime.parallel import spans
from sameas.runtime.progress import notes, silently, task
from sameas.runtime.ragged import distinct
from sameas.text.messages import counted

NEIGHBOURS = 16
PLAUSIBLE = -4.0
"""Pairs that score less are not proposed to the sampler, which still scores them when they meet in a cluster."""

MOST_HELD = 1_000_000
"""With more records than this, not all neighbouring pairs are held: the model is learnt from a sample."""

_WIDENINGS, _NEIGHBOURS_A_STEP = 4, 4


class Problem:
    def __init__(
        self, fields: list[Field], constraints: Constraints, threads: int | None, counter: Counter | None = None
    ) -> None:
        self.fields, self.constraints, self.threads = fields, constraints, threads
        self.specs = tuple(FieldSpec(field.columns, field.kind) for field in fields)
        if is_large := len(constraints.source) > MOST_HELD // 4:
            gc.collect()  # a library's exceptions can hold every cell's text in a cycle
            release_memory()
        with task("Indexing"):
            self.records, self.record_of_row = encode(fields, constraints.told_apart(), counter)
            self.count = len(self.records.cells)
            source = self.per_record(constraints.source)
            self.sources = np.where(source == NO_SOURCE, source.max(initial=0) + 1 + np.arange(self.count), source)
            """[R]: records that share a number stay apart."""
        if is_large:
            release_memory()

    @cached_property
    def is_vague(self) -> list[np.ndarray]:
        """[F, R]: whether a record leaves a field open."""
        return [self.per_record(field.is_vague) for field in self.fields]

    @cached_property
    def usual_cells(self) -> float:
        """How many cells the median record has filled. If these are only some of a table's rows, set the table's."""
        filled = (self.records.cells != MISSING).sum(axis=1)
        return float(np.median(filled[filled > 0])) if filled.any() else 1

    @cached_property
    def search(self) -> NeighbourSearch:
        with task("Indexing"):
            search = build_search(self.records, self.sources, self.threads)
        if crowded := search.crowded_rows:
            notes.info(
                "%s share only common values with others. Each was compared with its %d nearest, not with them all.",
                counted(crowded, "distinct row"),
                NEIGHBOURS,
            )
        return search

    def per_record(self, per_row: np.ndarray) -> np.ndarray:
        """For each record, the value of one of its rows."""
        values = np.empty(self.count, per_row.dtype)
        values[self.record_of_row] = per_row
        return values

    def compare(self, first: np.ndarray, second: np.ndarray) -> Pairs:
        return compare_pairs(self.records, first, second, self.threads)

    def neighbouring_pairs(self, chosen: np.ndarray | None = None, groups: np.ndarray | None = None) -> Pairs:
        """Each chosen record (by default, all) with its nearest neighbours outside its group."""
        chosen = np.arange(self.count, dtype=np.int32) if chosen is None else chosen.astype(np.int32)
        return self.compare(*distinct_pairs(chosen[:, None], self.search.nearest(chosen, NEIGHBOURS, groups)))

    def observed(self, entity: Entity, among: int | None = None) -> Observed:
        """`among` is the number of distinct rows in the table, if these are only a sample of it."""
        copies, pairs = np.bincount(self.record_of_row, minlength=self.count), self.neighbouring_pairs()
        return Observed(self.specs, entity, self.records, pairs, self.sources, copies, among or self.count)

    def observed_in_sample(self, entity: Entity, size: int) -> Observed:
        """About `size` random records, each with its nearest neighbour, since a plain sample holds few duplicates."""
        lowest = np.arange(self.count, dtype=np.int32)
        nearest = self.search.nearest(lowest, 1, windows=1)[:, 0]
        nearest = np.where(nearest < 0, lowest, nearest)
        for _ in range(5):  # steps from a record to its nearest end in a circle, which is named by its lowest record
            lowest, nearest = np.minimum(lowest, lowest[nearest]), nearest[nearest]
        is_chosen = (np.random.default_rng(0).random(self.count) < size / self.count)[lowest[nearest]]
        chosen, place = np.flatnonzero(is_chosen), np.append(np.cumsum(is_chosen, dtype=np.int32) - 1, np.int32(-1))
        near = self.search.among(is_chosen).nearest(chosen, NEIGHBOURS, self.sources)
        records, copies = self.records.take(chosen), np.bincount(self.record_of_row)[chosen]
        pairs = compare_pairs(records, *distinct_pairs(place[chosen, None], place[near]), self.threads)
        sources = np.unique(self.sources[chosen], return_inverse=True)[1]
        return Observed(self.specs, entity, records, pairs, sources, copies, self.count)

    def plausible_pairs(self, scorer: Scorer, pairs: Pairs | None = None) -> Pairs:
        """The neighbouring pairs that could match, with more for records whose neighbour lists were full of matches.

        Such a list says nothing of what lies beyond it, and would leave a large entity in pieces.
        """
        if is_large := pairs is None and self.count > MOST_HELD:
            pairs = Pairs.concatenated(self._plausible_in_steps(scorer)).distinct()
        pairs = self.neighbouring_pairs() if pairs is None else pairs
        pairs = pairs[pairs.scores(scorer) > PLAUSIBLE]
        pieces_before = self.count
        for _ in range(_WIDENINGS):
            scores = pairs.scores(scorer)
            matches = np.bincount(np.append(pairs.first[scores > 0], pairs.second[scores > 0]), minlength=self.count)
            full = np.flatnonzero(matches >= NEIGHBOURS)
            if not len(full):
                break
            groups = Linkage(pairs.first, pairs.second, self.sources).labels(scores)
            pieces, first_of_piece = np.unique(groups[full], return_index=True)
            if len(pieces) >= pieces_before:
                break
            pieces_before = len(pieces)
            further = self.neighbouring_pairs(np.union1d(full[first_of_piece], full[::4]), groups)
            pairs = pairs.joined_with(further[further.scores(scorer) > PLAUSIBLE])
        if is_large:
            del self.search  # it is as large as the records, and is built again if it is needed
        return pairs

    def _plausible_in_steps(self, scorer: Scorer) -> Iterator[Pairs]:
        """Compare each record with a few neighbours at a time, until none of those could match."""
        with task("Finding similar rows", self.count) as advance, silently():
            for span in spans(self.count, MOST_HELD // 4):
                near = self.search.nearest(rows := np.arange(*span), NEIGHBOURS)
                for _ in range(NEIGHBOURS // _NEIGHBOURS_A_STEP):
                    asked, place = np.nonzero(near[:, :_NEIGHBOURS_A_STEP] >= 0)
                    pairs = self.compare(rows[asked], near[asked, place])
                    is_plausible = pairs.scores(scorer) > PLAUSIBLE
                    yield pairs[is_plausible]
                    going_on = distinct(asked[is_plausible])
                    rows, near = rows[going_on], near[going_on, _NEIGHBOURS_A_STEP:]
                advance(span[1] - span[0])
