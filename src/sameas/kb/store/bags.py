"""A KB's ragged arrays of text and of weighted words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from sameas.kb.store.layers import Moved, Patched, places
from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import offsets, owners_of, sizes, span, starts


def frozen(values: np.ndarray, dtype: type | None = None) -> np.ndarray:
    """A read-only view. Numba would otherwise compile a kernel twice, for mapped and for writable arrays."""
    array = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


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

    def overlap(self, rows: np.ndarray, words: "WordSet") -> np.ndarray:
        """The weight that each of `rows` gives to these words. A row of -1 is empty."""
        if isinstance(first := self.first, Moved):
            word, weight, place = cast(Patched, self.word), cast(Patched, self.weight), places(first.rows, rows)
            unmoved = np.where((place < 0) & (rows < len(first.base) - 1), rows, -1)
            moved = Bags(first.first, frozen(word.values), frozen(weight.values)).overlap(place, words)
            return moved + Bags(first.base, word.base, weight.base).overlap(unmoved, words)
        totals = np.zeros(len(rows))
        _overlap(self.first, self.word, self.weight, rows.astype(np.int64), words.table, totals)
        return totals


class WordSet:
    """Word codes in an open hash table, for kernels."""

    def __init__(self, words: Sequence[int]) -> None:
        self.words = np.array(sorted(set(words)), np.int32)
        self.table = np.full(8 << len(self.words).bit_length(), -1, np.int32)
        _fill(self.words, self.table)


@bare_kernel
def _fill(words: np.ndarray, table: np.ndarray) -> None:
    mask = len(table) - 1
    for i in range(len(words)):
        slot = (words[i] >> 1) & mask
        while table[slot] >= 0:
            slot = (slot + 1) & mask
        table[slot] = words[i]


@bare_kernel
def _overlap(
    first: np.ndarray, word: np.ndarray, weight: np.ndarray, rows: np.ndarray, table: np.ndarray, totals: np.ndarray
) -> None:
    mask = len(table) - 1
    for i in range(len(rows)):
        if rows[i] < 0:
            continue
        # Offsets are clamped in case the file is damaged, since a large KB is not fully checked on opening.
        start = max(first[rows[i]], 0)
        for position in range(start, max(start, min(first[rows[i] + 1], len(word)))):
            slot = (word[position] >> 1) & mask
            while table[slot] >= 0 and table[slot] != word[position]:
                slot = (slot + 1) & mask
            if table[slot] >= 0:
                totals[i] += weight[position]
