"""A table made ready for clustering: its records, its constraints, and the pairs worth looking at."""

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
from sameas.runtime.progress import notes, task
from sameas.text.messages import counted

NEIGHBOURS = 16
PLAUSIBLE = -4.0
"""Pairs that score less are not proposed to the sampler, which still scores them when they meet in a cluster."""

_WIDENINGS = 4


class Problem:
    def __init__(
        self, fields: list[Field], constraints: Constraints, threads: int | None, counter: Counter | None = None
    ) -> None:
        self.fields, self.constraints, self.threads = fields, constraints, threads
        self.specs = tuple(FieldSpec(field.columns, field.kind) for field in fields)
        with task("Indexing"):
            self.records, self.record_of_row = encode(fields, constraints.told_apart(), counter)
            self.count = len(self.records.cells)
            source = self.per_record(constraints.source)
            self.sources = np.where(source == NO_SOURCE, source.max(initial=0) + 1 + np.arange(self.count), source)
            """[R]: records that share a number stay apart."""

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

    def plausible_pairs(self, scorer: Scorer, pairs: Pairs | None = None) -> Pairs:
        """The neighbouring pairs that could match, with more for records whose neighbour lists were full of matches.

        Such a list says nothing of what lies beyond it, and would leave a large entity in pieces.
        """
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
        return pairs
