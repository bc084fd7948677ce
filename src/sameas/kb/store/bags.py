"""A KB's ragged arrays of text and of weighted words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from sameas.kb.store.layers import Moved, Patched, places
from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import distinct, flatten, offsets, owners_of, sizes, span, starts


def frozen(values: np.ndarray, dtype: type | None = None) -> np.ndarray:
    """A read-only view. Numba would otherwise compile a kernel twice, for mapped and for writable arrays."""
    array = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


def stable_order(numbers: np.ndarray) -> np.ndarray:
    """A stable `argsort` of 32-bit numbers, by a plain sort, which NumPy does with vector instructions."""
    return np.sort(numbers.astype(np.int64) << 32 | np.arange(len(numbers))) & 0xFFFFFFFF


def summed_pairs(left: np.ndarray, right: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
    """The distinct pairs of two arrays of 31-bit numbers, sorted, with each pair's total weight."""
    pairs, which = np.unique(left.astype(np.int64) << 31 | right, return_inverse=True)
    return pairs >> 31, pairs & 0x7FFFFFFF, np.bincount(which, weights, len(pairs))


@dataclass(frozen=True)
class Strings:
    first: np.ndarray
    utf8: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Strings":
        encoded = [string.encode(errors="replace") for string in strings]
        first = starts(np.fromiter(map(len, encoded), np.int64, len(encoded)))
        return cls(first, np.frombuffer(b"".join(encoded), np.uint8))

    def __len__(self) -> int:
        return len(self.first) - 1

    def __getitem__(self, row: int) -> str:
        return self.utf8[span(self.first, row)].tobytes().decode()


@dataclass(frozen=True)
class Bags:
    """A bag of weighted word codes for each row."""

    first: np.ndarray
    word: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, rows: int, owners: np.ndarray, words: np.ndarray, weights: np.ndarray, keep: int) -> "Bags":
        """The `keep` heaviest words of each row."""
        owners, weights = owners.astype(np.int64), weights.astype(np.float32)
        order = (owners << 32 | words).argsort(kind="stable")
        # Weights are not negative, so their bits sort as they do.
        order = order[(owners << 32 | 0x7FFFFFFF - weights.view(np.int32))[order].argsort(kind="stable")]
        order = order[np.arange(len(order)) - offsets(owners, rows)[owners[order]] < keep]
        return cls(frozen(offsets(owners[order], rows)), frozen(words[order], np.int32), frozen(weights[order]))

    def normalised(self) -> "Bags":
        owners = owners_of(self.first)
        lengths = np.sqrt(np.bincount(owners, self.weight**2))
        return Bags(self.first, self.word, frozen(self.weight / np.maximum(lengths[owners], 1e-9), np.float32))

    def sizes(self, rows: np.ndarray) -> np.ndarray:
        return sizes(self.first, rows)

    def overlap(self, rows: np.ndarray, sets: "WordSets", which: np.ndarray) -> np.ndarray:
        """The weight that each of `rows` gives to the words of the set that `which` names. A row of -1 is empty.

        It is quickest if the rows of one set are together.
        """
        if isinstance(first := self.first, Moved):
            word, weight, place = cast(Patched, self.word), cast(Patched, self.weight), places(first.rows, rows)
            unmoved = np.where((place < 0) & (rows < len(first.base) - 1), rows, -1)
            moved = Bags(first.first, frozen(word.values), frozen(weight.values)).overlap(place, sets, which)
            return moved + Bags(first.base, word.base, weight.base).overlap(unmoved, sets, which)
        totals, table = np.zeros(len(rows)), np.full(sets.slots, -1, np.int32)
        asked = rows.astype(np.int64), which.astype(np.int64)
        _overlap(self.first, self.word, self.weight, *asked, sets.first, sets.word, table, totals)
        return totals


class WordSets:
    """The distinct word codes of each of several texts, sorted."""

    def __init__(self, texts: Sequence[Sequence[int]]) -> None:
        first, words = flatten(texts)
        self._pairs = distinct(owners_of(first) << 31 | words)
        self.first, self.word = offsets(self._pairs >> 31, len(texts)), (self._pairs & 0x7FFFFFFF).astype(np.int32)
        self.sizes = np.diff(self.first)
        self.slots = 16 << int(self.sizes.max(initial=0)).bit_length()
        """The size of a hash table in which any of the sets has few collisions."""

    def contain(self, which: np.ndarray, words: np.ndarray) -> np.ndarray:
        return places(self._pairs, which << 31 | words) >= 0


@bare_kernel
def _overlap(
    first: np.ndarray,
    word: np.ndarray,
    weight: np.ndarray,
    rows: np.ndarray,
    which: np.ndarray,
    first_wanted: np.ndarray,
    wanted: np.ndarray,
    table: np.ndarray,
    totals: np.ndarray,
) -> None:
    """`table` is an open hash table that holds the words of one set at a time."""
    mask, held = len(table) - 1, -1
    for i in range(len(rows)):
        if rows[i] < 0:
            continue
        if which[i] != held:
            for position in range(first_wanted[max(held, 0)], first_wanted[held + 1]):
                slot = (wanted[position] >> 1) & mask
                while table[slot] >= 0:
                    table[slot], slot = -1, (slot + 1) & mask
            held = which[i]
            for position in range(first_wanted[held], first_wanted[held + 1]):
                slot = (wanted[position] >> 1) & mask
                while table[slot] >= 0:
                    slot = (slot + 1) & mask
                table[slot] = wanted[position]
        # Offsets are clamped in case the file is damaged, since a large KB is not fully checked on opening.
        start, total = max(first[rows[i]], 0), 0.0
        for position in range(start, max(start, min(first[rows[i] + 1], len(word)))):
            slot = (word[position] >> 1) & mask
            while table[slot] >= 0 and table[slot] != word[position]:
                slot = (slot + 1) & mask
            if table[slot] >= 0:
                total += weight[position]
        totals[i] = total
