"""Ragged arrays: lists of different lengths, kept as one flat array and the offset at which each list starts.

List i is `values[start[i]:start[i + 1]]`, and i is the owner of those values.
"""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np


def starts(lengths: np.ndarray) -> np.ndarray:
    start = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=start[1:])
    return start


def offsets(owners: np.ndarray, lists: int) -> np.ndarray:
    """Where each list starts, given the owner of each value."""
    return starts(np.bincount(owners, minlength=lists))


def owners_of(start: np.ndarray) -> np.ndarray:
    return np.arange(len(start) - 1).repeat(start[1:] - start[:-1])


def grouped(owners: np.ndarray, lists: int) -> tuple[np.ndarray, np.ndarray]:
    """The start of each owner's list, and the positions in `owners` that make up the lists."""
    # Sorting plain integers is several times faster than a stable `argsort`.
    keys = owners.astype(np.int64) << (bits := len(owners).bit_length())
    keys |= np.arange(len(owners))
    keys.sort()
    keys &= (1 << bits) - 1
    return offsets(owners, lists), keys


def flatten(lists: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    start = np.fromiter(accumulate(map(len, lists), initial=0), np.int64, len(lists) + 1)
    return start, np.fromiter(chain.from_iterable(lists), np.int32, start[-1])


def bounds(start: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each chosen list starts and stops. An updated KB's offsets are no array, and work this out themselves."""
    return (start[chosen], start[chosen + 1]) if isinstance(start, np.ndarray) else start.bounds(chosen)


def span(start: np.ndarray, one: int) -> slice:
    return slice(start.item(one), start.item(one + 1)) if isinstance(start, np.ndarray) else start.span(one)


def sizes(start: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    first, stop = bounds(start, chosen)
    return stop - first


def gather(
    start: np.ndarray, chosen: np.ndarray, limit: int | np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For the first `limit` values of each chosen list: which choice it came from, and its position."""
    first, stop = bounds(start, chosen)
    taken = stop - first if limit is None else np.minimum(stop - first, limit)
    which = np.arange(len(chosen)).repeat(taken)
    return which, np.arange(len(which)) + (first + taken - taken.cumsum())[which]


def opens_run(*columns: np.ndarray) -> np.ndarray:
    """Whether each row differs from the one before."""
    opens = np.ones(len(columns[0]), bool)
    opens[1:] = columns[0][1:] != columns[0][:-1]
    for column in columns[1:]:
        opens[1:] |= column[1:] != column[:-1]
    return opens


def ranks(owners: np.ndarray) -> np.ndarray:
    """Each value's place in its run of equal owners."""
    places = np.arange(len(owners))
    return places - np.maximum.accumulate(places * opens_run(owners))


def occurrence(keys: np.ndarray) -> np.ndarray:
    """How many earlier rows have the same key."""
    order = np.argsort(keys, kind="stable")
    earlier = np.empty(len(keys), np.int64)
    earlier[order] = ranks(keys[order])
    return earlier


def distinct(numbers: np.ndarray) -> np.ndarray:
    """`np.unique` by sorting, which is several times faster than its hashing on large keys."""
    ordered = np.sort(numbers)
    return ordered[opens_run(ordered)]


class Lists(NamedTuple):
    start: np.ndarray  # int64 [lists + 1]
    values: np.ndarray

    @classmethod
    def from_owners(cls, owners: np.ndarray, values: np.ndarray, count: int) -> "Lists":
        """From values that are in order of their owners."""
        return cls(offsets(owners, count), values)

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.start)

    @property
    def owners(self) -> np.ndarray:
        return owners_of(self.start)

    def take(self, chosen: np.ndarray) -> "Lists":
        return Lists(starts(sizes(self.start, chosen)), self.values[gather(self.start, chosen)[1]])

    def joined(self, start: np.ndarray) -> "Lists":
        """Runs of lists as one list each."""
        return Lists(self.start[start], self.values)
