"""Cluster ids, and how they pass from one run to the next."""

from dataclasses import dataclass

import numpy as np

from sameas.formats.arrays import encoded, from_numpy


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


@dataclass(frozen=True)
class Update:
    """What a run changed in a state."""

    added: int
    """Rows whose id is new."""
    changed: int
    """Rows whose id is known, but whose evidence differs."""
    removed: int
    """Stored rows that are gone."""
    resampled: int
    """Rows whose cluster was decided again."""
    changes: list[Change]
    """The merges and splits, each with the cluster ids `before` and `after`."""


def numbered(labels: np.ndarray) -> np.ndarray:
    """From 1, in order of first appearance."""
    return encoded(from_numpy(labels))[0].astype(np.int64) + 1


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
