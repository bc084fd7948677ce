"""Revising earlier clusters: resample only what changed rows touch, and keep the clusters' ids."""

from dataclasses import dataclass

import numpy as np

from sameas.clustering.domains.records.pairs import Scorer
from sameas.clustering.domains.records.problem import Problem
from sameas.clustering.domains.records.sampling import Sampled, Settings, sample_clusters


@dataclass(frozen=True)
class Change:
    """A merge has several clusters before it and one after; a split has one before and several after."""

    before: tuple[int, ...]
    """Cluster ids of the earlier run."""
    after: tuple[int, ...]
    """Cluster ids of this one."""

    @property
    def kind(self) -> str:
        """Either "merge" or "split"."""
        return "merge" if len(self.before) > 1 else "split"


def resample_around(
    problem: Problem, scorer: Scorer, clusters: np.ndarray, touched: np.ndarray, settings: Settings
) -> Sampled:
    """Resample the touched rows (bool [rows]), their clusters ([rows], or negative), and those they could join."""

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
    return sample_clusters(problem, scorer, pairs, settings, chosen, initial)


def inherit_ids(labels: np.ndarray, next_id: int, *claims: np.ndarray) -> np.ndarray:
    """An id for each row's cluster. Each of `claims` has an id that each row once had, or a negative number.

    An id goes to the cluster that has most of its rows. A later claim is only to what the former have left. New ids
    count up from `next_id` in order of rows.
    """
    _, first_row, labels = np.unique(labels, return_index=True, return_inverse=True)
    ids = np.full(len(first_row), -1)
    for claim in claims:
        is_open = (claim >= 0) & (ids[labels] < 0) & ~np.isin(claim, ids)
        old, heir, shared, tangled = _overlaps(claim[is_open], labels[is_open])
        ids[heir[~tangled]] = old[~tangled]
        taken = set()
        for _, old_id, label in sorted(zip(-shared[tangled], old[tangled], heir[tangled], strict=True)):
            if ids[label] < 0 and old_id not in taken:
                ids[label] = old_id
                taken.add(old_id)
    fresh = np.flatnonzero(ids < 0)
    ids[fresh[np.argsort(first_row[fresh])]] = next_id + np.arange(len(fresh))
    return ids[labels]


def changes_between(earlier: np.ndarray, clusters: np.ndarray) -> list[Change]:
    """The merges and then the splits. `earlier` ids are negative for new rows."""
    old, new, _, tangled = _overlaps(earlier[earlier >= 0], clusters[earlier >= 0])
    sources: dict[int, list[int]] = {}
    heirs: dict[int, list[int]] = {}
    for old_id, new_id in zip(old[tangled].tolist(), new[tangled].tolist(), strict=True):
        sources.setdefault(new_id, []).append(old_id)
        heirs.setdefault(old_id, []).append(new_id)
    merges = [Change(tuple(olds), (new_id,)) for new_id, olds in sorted(sources.items()) if len(olds) > 1]
    return merges + [Change((old_id,), tuple(news)) for old_id, news in heirs.items() if len(news) > 1]


def _overlaps(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, ...]:
    """In order, each pair of labels that share rows; how many they share; and whether either is in another pair."""
    span = int(after.max(initial=0)) + 1
    pairs, shared = np.unique(before * span + after, return_counts=True)
    old, new = np.divmod(pairs, span)
    return old, new, shared, (np.bincount(old, minlength=1)[old] > 1) | (np.bincount(new, minlength=1)[new] > 1)
