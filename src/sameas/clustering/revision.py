"""Revising earlier clusters: resample only what changed rows touch, and keep the clusters' ids."""

from dataclasses import dataclass

import numpy as np

from sameas.clustering.pairs import Scorer
from sameas.clustering.problem import Problem
from sameas.clustering.sampling import Sampled, Settings, sample_clusters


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


def inherit_ids(labels: np.ndarray, earlier: np.ndarray, next_id: int) -> tuple[np.ndarray, list[Change]]:
    """An id for each row's cluster, and the merges and splits. `earlier` ids are negative for new rows.

    An earlier id goes to the cluster that has most of its rows. New ids count up from `next_id` in order of rows.
    """
    _, first_row, labels = np.unique(labels, return_index=True, return_inverse=True)
    known = earlier >= 0
    keys, shared = np.unique(labels[known] * next_id + earlier[known], return_counts=True)
    label, old = np.divmod(keys, next_id)
    tangled = (np.bincount(label, minlength=1)[label] > 1) | (np.bincount(old, minlength=1)[old] > 1)
    ids = np.full(len(first_row), -1)
    ids[label[~tangled]] = old[~tangled]

    overlaps = sorted(zip(-shared[tangled], old[tangled].tolist(), label[tangled].tolist(), strict=True))
    taken = set()
    for _, old_id, heir in overlaps:
        if ids[heir] < 0 and old_id not in taken:
            ids[heir] = old_id
            taken.add(old_id)
    fresh = np.flatnonzero(ids < 0)
    ids[fresh[np.argsort(first_row[fresh])]] = next_id + np.arange(len(fresh))

    sources: dict[int, list[int]] = {}
    heirs: dict[int, list[int]] = {}
    for _, old_id, heir in overlaps:
        sources.setdefault(int(ids[heir]), []).append(old_id)
        heirs.setdefault(old_id, []).append(int(ids[heir]))
    merges = [Change(tuple(sorted(olds)), (new,)) for new, olds in sorted(sources.items()) if len(olds) > 1]
    splits = [Change((old_id,), tuple(sorted(news))) for old_id, news in sorted(heirs.items()) if len(news) > 1]
    return ids[labels], merges + splits
