"""Handing records to the sampler. Its items are records, or groups of records that must stay together."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sameas.clustering.blocking.linkage import Linkage, adjacency
from sameas.clustering.constraints.bridges import rival_pairs
from sameas.clustering.constraints.links import NO_SOURCE
from sameas.clustering.domains.records.encoding.records import MISSING, Records
from sameas.clustering.domains.records.pairs import Pairs, Scorer, distinct_pairs, score_pair
from sameas.clustering.domains.records.problem import NEIGHBOURS, Problem
from sameas.clustering.domains.records.stages import Candidates, Fitted
from sameas.clustering.settings import Settings
from sameas.inference.mcmc.estimators import Estimator
from sameas.inference.mcmc.partition import Conflicts, Neighbours, PartitionResult
from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import grouped

_RECORDS_COMPARED = 6
_VETO = -100.0


class _Items(NamedTuple):
    records: Records
    scorer: Scorer
    start: np.ndarray  # int64 [items + 1], into members
    members: np.ndarray  # int64 records


@bare_kernel
def _factor(items: _Items, i: int, j: int) -> float:
    """The log-odds of all pairs of the items' records. A few records, evenly spaced, stand for a large item."""
    size_i, size_j = items.start[i + 1] - items.start[i], items.start[j + 1] - items.start[j]
    taken_i, taken_j = min(size_i, _RECORDS_COMPARED), min(size_j, _RECORDS_COMPARED)
    total = 0.0
    for a in range(taken_i):
        first = items.members[items.start[i] + a * size_i // taken_i]
        for b in range(taken_j):
            second = items.members[items.start[j] + b * size_j // taken_j]
            total += score_pair(items.records, items.scorer, first, second)
    return total * (size_i * size_j) / (taken_i * taken_j)


@dataclass(frozen=True)
class Sampled:
    """The sampler's answer, by row. Rows that it was not given have a negative item and label."""

    item_of_row: np.ndarray
    labels: np.ndarray
    confidence: np.ndarray
    copy_probability: np.ndarray
    """That a row is one entity with its exact copies."""
    partition: PartitionResult

    def probability(self, first: int, second: int, log_odds: float | None) -> float:
        """That two rows are one entity. `log_odds` is their factor, or None if a constraint bears on them."""
        a, b = self.item_of_row[[first, second]]
        if a == b:
            return 1.0 if first == second else float(self.copy_probability[first])
        assert self.partition.posterior is not None
        samples, labels = self.partition.posterior.samples, self.partition.labels
        together = samples[:, a] == samples[:, b]
        if log_odds is None:
            return float(together.mean())
        # Where a sample has the two with nobody else, their own odds are known, and are less noisy than the draw.
        by_themselves = np.array([np.count_nonzero((each == each[a]) | (each == each[b])) == 2 for each in samples])
        partners = max(np.bincount(labels)[labels[[a, b]]].max() - 1, 1)
        return float(np.where(by_themselves, (1 + np.tanh(log_odds / partners / 2)) / 2, together).mean())


def candidates_around(fitted: Fitted, clusters: np.ndarray, touched: np.ndarray) -> Candidates:
    """The touched rows (bool [rows]), their clusters ([rows], or negative), and the clusters that they could join."""
    problem, scorer = fitted.problem, fitted.scorer

    def with_their_groups(records: np.ndarray) -> np.ndarray:
        rows = records[problem.record_of_row]
        for group in (problem.constraints.leader, clusters, problem.record_of_row):
            rows = rows | np.isin(group, group[rows & (group >= 0)])
        records[problem.record_of_row[rows]] = True
        return records

    chosen = np.zeros(problem.count, bool)
    chosen[problem.record_of_row[touched]] = True
    core = with_their_groups(chosen).copy()
    pairs = problem.plausible_pairs(scorer, problem.neighbouring_pairs(np.flatnonzero(core)))
    chosen[pairs.first] = chosen[pairs.second] = True
    fringe = np.flatnonzero(with_their_groups(chosen) & ~core)
    pairs = pairs.joined_with(problem.plausible_pairs(scorer, problem.neighbouring_pairs(fringe)))
    initial = np.full(problem.count, -1)
    np.maximum.at(initial, problem.record_of_row, clusters)
    return Candidates(pairs, chosen, initial)


def sample_clusters(fitted: Fitted, candidates: Candidates, settings: Settings) -> Sampled:
    problem, scorer, (pairs, chosen, initial) = fitted.problem, fitted.scorer, candidates
    chosen = np.ones(problem.count, bool) if chosen is None else chosen
    item_of_record = _items(problem, chosen)
    item_of_row = item_of_record[problem.record_of_row]
    count = int(item_of_record.max(initial=-1)) + 1
    start, order = grouped(item_of_record[chosen], count)
    members = np.flatnonzero(chosen)[order]
    given = np.flatnonzero(item_of_row >= 0)
    if not chosen.all():
        pairs = pairs[chosen[pairs.first] & chosen[pairs.second]]
    scores = pairs.scores(scorer)
    rivals = item_of_record[rival_pairs(problem, scorer, pairs, scores)]
    rivals = rivals[rivals[:, 0] != rivals[:, 1]]  # those that must link are one item
    if initial is not None:
        initial = initial[members[start[:-1]]]
        rivals = rivals[(initial[rivals[:, 0]] != initial[rivals[:, 1]]) | (initial[rivals[:, 0]] < 0)]
    else:
        initial = _greedy_start(problem, pairs, scores)[members[start[:-1]]]
    partition = settings.sample(
        _factor,
        _Items(problem.records, scorer, start, members),
        _neighbours(pairs, scores, item_of_record, count),
        conflicts=_conflicts(problem, item_of_row, rivals, count),
        initial=initial,
        weights=np.bincount(item_of_row[given], minlength=count),
        sampling=_sampling_for(settings.sampling, scorer),
        # The prior is fitted so that a row's mean score with a cluster is the log-odds that it belongs there.
        softening=1.0,
        count_self=False,
    )
    assert partition.confidence is not None
    labels, confidence = np.full(len(item_of_row), -1), np.ones(len(item_of_row))
    labels[given], confidence[given] = partition.labels[item_of_row[given]], partition.confidence[item_of_row[given]]

    # Exact copies are one record to the sampler, so the chance that they are different entities is added here.
    copies = np.bincount(problem.record_of_row, minlength=problem.count)[problem.record_of_row]
    copies[problem.constraints.must_link] = 1
    copy_probability, is_sparse = _of_copies(problem, scorer, np.flatnonzero((labels >= 0) & (copies > 1)))
    alone = np.bincount(partition.labels, minlength=1)[labels] == 1
    apart = alone & is_sparse & (copy_probability <= 0.5)
    labels[apart] = count + np.arange(apart.sum())
    if_same, if_not = np.where(apart, 2 / (copies + 1), 1), np.where(apart, 1, 2 / (copies + 1))
    confidence *= np.where(alone, copy_probability * if_same + (1 - copy_probability) * if_not, 1)
    return Sampled(item_of_row, labels, confidence.round(3), copy_probability, partition)


def _greedy_start(problem: Problem, pairs: Pairs, scores: np.ndarray) -> np.ndarray:
    """[R]: labels from which the search is quicker than from single records, and ends a little better.

    Blocking misses most pairs of a cluster that is larger than a list of neighbours. Such a cluster may be a wrong
    merge, which the search seldom undoes, so its records start alone.
    """
    labels = Linkage(pairs.first, pairs.second, problem.sources).labels(scores)
    return np.where(np.bincount(labels)[labels] <= NEIGHBOURS, labels, np.arange(len(labels), dtype=labels.dtype))


def _sampling_for(sampling: str | Estimator, scorer: Scorer) -> str | Estimator:
    """The "auto" sampler clips extreme scores, so a model with a veto is sampled another way."""
    has_veto = min(scorer.weights.min(initial=0), scorer.limits.min(initial=0)) <= _VETO
    return "screened" if sampling == "auto" and has_veto else sampling


def _items(problem: Problem, chosen: np.ndarray) -> np.ndarray:
    """[R]: each chosen record's item, numbered in the order of records and not of rows."""
    group = problem.per_record(problem.record_of_row[problem.constraints.leader])
    first = np.full(problem.count, problem.count)
    np.minimum.at(first, group, np.arange(problem.count))
    leads = chosen & (first[group] == np.arange(problem.count))
    return np.where(chosen, (np.cumsum(leads) - 1)[first[group]], -1)


def _neighbours(pairs: Pairs, scores: np.ndarray, item_of_record: np.ndarray, count: int) -> Neighbours:
    first, second = item_of_record[pairs.first], item_of_record[pairs.second]
    single_records = count == (item_of_record >= 0).sum()
    if not single_records:
        first, second = distinct_pairs(first[first != second], second[first != second])
    start, partner, pair = adjacency(first, second, count)
    return Neighbours(start, partner, scores[pair] if single_records else None)


def _conflicts(problem: Problem, item_of_row: np.ndarray, rivals: np.ndarray, count: int) -> Conflicts:
    """A tag for each source, and one for each pair of cannot-link rows or rival items."""
    source = problem.constraints.source
    apart = np.append(item_of_row[problem.constraints.cannot_link], rivals)
    sourced = np.flatnonzero(source != NO_SOURCE)
    items = np.append(item_of_row[sourced], apart)
    tags = np.append(source[sourced], source.max(initial=0) + 1 + np.arange(apart.size) // 2)
    start, order = grouped(items[items >= 0], count)
    return Conflicts(start, tags[items >= 0][order])


def _of_copies(problem: Problem, scorer: Scorer, copied_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[rows]: the probability that a row is one entity with its copies, and whether it is emptier than most rows."""
    probability, copied = np.ones(problem.count), np.unique(problem.record_of_row[copied_rows])
    filled = (problem.records.cells != MISSING).sum(axis=1)
    scores = np.where(filled[copied] > 0, problem.compare(copied, copied).scores(scorer), -np.inf)
    probability[copied] = (1 + np.tanh(scores / 2)) / 2
    is_sparse = filled < problem.usual_cells
    return probability[problem.record_of_row], is_sparse[problem.record_of_row]
