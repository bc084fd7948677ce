"""The few stored rows that bear on a change, scored and sampled as a batch run does the whole table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sameas.clustering.constraints.links import NO_SOURCE, Constraints
from sameas.clustering.domains.records.encoding.encoder import Counter
from sameas.clustering.domains.records.problem import NEIGHBOURS, Problem
from sameas.clustering.domains.records.sampling import candidates_around, sample_clusters
from sameas.clustering.domains.records.stages import Fitted
from sameas.clustering.live.coincidence import highest_log_odds
from sameas.clustering.live.reading import fields_of
from sameas.clustering.live.setup import Setup
from sameas.clustering.live.storage.database import Database
from sameas.clustering.live.storage.feed import Feed, Step
from sameas.clustering.live.storage.index import Index
from sameas.clustering.live.storage.table import UNPLACED
from sameas.clustering.state.ids import Change, changes_between, inherit_ids, numbered
from sameas.errors import SameasError

MOST_SEARCHED = 32
"""Of a cluster that has lost a row, this many records look for neighbours."""


class Member(NamedTuple):
    row: int
    record: int
    source: int
    cluster: int
    forms: str


@dataclass(frozen=True)
class Neighbourhood:
    database: Database
    setup: Setup

    @property
    def index(self) -> Index:
        return Index(self.database, len(self.setup.model.fields))

    def clusters_of(self, records: list[int]) -> list[Member]:
        """All rows of the clusters that have these records."""
        query = (
            "SELECT row, record, source, cluster, forms FROM rows JOIN records USING (record) "
            "WHERE cluster IN (SELECT cluster FROM rows WHERE record IN ?) ORDER BY row"
        )
        return list(map(Member._make, self.database.all(query, records)))

    def problem(self, members: Sequence[Member], further: Mapping[int, int] | None = None) -> Problem:
        """These rows, with the whole table's counts. `further` has the terms of one that is not stored."""
        place = {member.row: at for at, member in enumerate(members)}
        links = self.database.all("SELECT * FROM links WHERE first IN ?", list(place))
        pairs = np.array([(place[a], place[b], same) for a, b, same in links if b in place], np.int64).reshape(-1, 3)
        number = {0: NO_SOURCE}
        sources = np.array([number.setdefault(member.source, len(number) - 1) for member in members])
        constraints = Constraints(sources, pairs[pairs[:, 2] > 0, :2], pairs[pairs[:, 2] == 0, :2])
        fields = fields_of([each.forms for each in members], self.setup.model.fields)
        return Problem(fields, constraints, 1, self._counter(further or {}))

    def settle(self, touched: list[int], edited: int = 0, claim: int = UNPLACED) -> list[Change]:
        """Resample the clusters of some rows, and those that they could join; and save the outcome.

        edited: the one among them that is new or has new cells. claim: its cluster id before it was once removed.
        """
        if not touched:
            return []
        members = self.clusters_of(self._near(touched, edited))
        rows, earlier = np.array([(member.row, member.cluster) for member in members]).T
        labels, confidence = self._sample(members, np.where(rows == edited, UNPLACED, earlier), np.isin(rows, touched))
        rows, earlier, labels, confidence = (each[labels >= 0] for each in (rows, earlier, labels, confidence))

        unused = self.database.value("SELECT next_cluster FROM counters")
        # Numbered in order of rows, so that in an even split the id stays with the oldest row.
        clusters = inherit_ids(numbered(labels), unused, earlier, np.where(rows == edited, claim, UNPLACED))
        self.database.take_numbers("next_cluster", max(0, int(clusters.max()) + 1 - unused))
        outcome = zip(clusters.tolist(), confidence.tolist(), rows.tolist(), strict=True)
        self.database.each("UPDATE rows SET cluster = ?, confidence = ? WHERE row = ?", outcome)
        steps = map(Step, rows.tolist(), earlier.tolist(), clusters.tolist(), (rows == edited).tolist())
        changes = changes_between(earlier, clusters)
        Feed(self.database).write([step for step in steps if step.is_edited or step.before != step.after], changes)
        return changes

    def _near(self, rows: list[int], edited: int) -> list[int]:
        """The records of these rows, and their nearest neighbours."""
        query = "SELECT record, forms, source FROM rows JOIN records USING (record) WHERE row IN ? ORDER BY row != ?"
        own = list(dict.fromkeys(self.database.all(query, rows, edited)))
        near = {record for record, _, _ in own}
        for _, forms, source in own[:MOST_SEARCHED]:
            near.update(self.index.nearest(self.index.terms(forms), source, NEIGHBOURS + 1))
        return list(near)

    def _sample(
        self, members: list[Member], clusters: np.ndarray, touched: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's label, which is negative if its cluster is not in question, and its confidence."""
        stored = self.index.size()
        fitted = Fitted(self._without_chance_copies(members, clusters, stored), self.setup.model, self.setup.scorer, {})
        source, leader = fitted.problem.constraints.source, fitted.problem.constraints.leader
        grouped = list(zip(leader[source != NO_SOURCE].tolist(), source[source != NO_SOURCE].tolist(), strict=True))
        if len(set(grouped)) < len(grouped):
            raise SameasError(
                f"Two rows that must link would have the same {self.setup.source_column!r}, which keeps rows apart. "
                "Give another value, or drop the pair in a batch run."
            )
        candidates = candidates_around(fitted, clusters, touched)
        assert candidates.chosen is not None
        if candidates.chosen[fitted.problem.record_of_row].sum() == 1:  # a stranger, which needs no sampler
            return np.where(touched, 0, -1), np.ones(len(members))
        # Pairs that could well agree by chance are not proposed, unless they are together already.
        problem, pairs, initial = fitted.problem, candidates.pairs, candidates.initial
        assert initial is not None
        highest = highest_log_odds(problem, pairs.first, pairs.second, stored)
        is_weak = (highest <= 0) & ((initial[pairs.first] != initial[pairs.second]) | (initial[pairs.first] < 0))
        sampled = sample_clusters(fitted, candidates._replace(pairs=pairs[~is_weak]), self.setup.settings)
        # A row that this leaves alone may still be half of a pair, which it overlaps by two thirds.
        weak, labels = pairs[is_weak], sampled.labels
        odds = np.exp(np.minimum(weak.scores(fitted.scorer), highest[is_weak]))
        odds = np.bincount(np.append(weak.first, weak.second), np.tile(odds, 2), problem.count)[problem.record_of_row]
        is_alone = np.bincount(labels + 1)[labels + 1] == 1
        return labels, (sampled.confidence * (1 - is_alone * odds / (1 + odds) / 3)).round(3)

    def _without_chance_copies(self, members: list[Member], clusters: np.ndarray, stored: int) -> Problem:
        """Exact copies are sampled as one, but two rows that say only "Anna" are no likelier one for being equal."""
        problem = self.problem(members)
        record, given = problem.record_of_row, problem.constraints
        is_weak = highest_log_odds(problem, record, record, stored) <= 0
        is_weak[given.must_link] = False
        is_alone = np.bincount(clusters + 1)[clusters + 1] == 1
        if not (is_copy := is_weak & is_alone & (np.bincount(record)[record] > 1)).any():
            return problem
        # A source of its own makes a row a record of its own, and keeps it from nothing.
        own = given.source.max() + 1 + np.arange(len(members))
        constraints = replace(given, source=np.where(is_copy & (given.source == NO_SOURCE), own, given.source))
        return Problem(problem.fields, constraints, 1, self._counter({}))

    def _counter(self, further: Mapping[int, int]) -> Counter:
        return partial(self.index.counts, usual=self.setup.usual_row_rarity, further=further)
