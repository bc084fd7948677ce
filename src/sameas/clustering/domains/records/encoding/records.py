"""Rows as flat arrays that kernels can read, with the rarity of each value and word. Rarity is IDF, in nats."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sameas.clustering.domains.records.encoding.vocabulary import Vocabulary
from sameas.runtime.jit import inlined_subroutine
from sameas.runtime.parallel import spans
from sameas.runtime.ragged import Lists

MISSING = -1

SMOOTHING_ROWS = 100
"""Added to the number of rows in the IDF, since a small table cannot show that a value is rare."""

_ROWS_A_BATCH = 16_384
_USUAL = 3  # a value in this many rows is "usual": the same typo is seldom made that often
_TYPO_RARITY_GAP = 3.4  # in nats: a value 30 times rarer than the other may be a typo of it, even if it is usual
_BY_ROW = ("cells", "row_rarity", "row_usual", "row_rarest", "row_numbers", "row_rarest_number", "row_code_rarity")
_UNRATED, _UNMARKED = np.zeros(0, np.float32), np.zeros(0, bool)


class Records(NamedTuple):
    """R distinct rows of F fields, with V values and W words. An entry is one word of one value."""

    cells: np.ndarray  # int32 [R, F]: a value, or MISSING
    comparison: np.ndarray  # uint8 [F]: its place in COMPARISONS
    value_start: np.ndarray  # int64 [V + 1], into the entries
    value_size: np.ndarray  # float64 [V]: the number, in fields compared by size
    entry_word: np.ndarray  # int32 [entries]
    words: Vocabulary
    row_start: np.ndarray  # int64 [R + 1], into row_words
    row_words: np.ndarray  # int32: each row's distinct words, ascending
    row_quantity_start: np.ndarray  # int64 [R + 1], into row_quantities
    row_quantities: np.ndarray  # int64: each row's distinct `unit << 32 | amount`, ascending
    # The rest depends on counts, and is filled in by `rated`. Rarities are float32.
    value_rarity: np.ndarray = _UNRATED  # [V]: minus the log of the share of the field's cells that have it
    value_is_usual: np.ndarray = _UNMARKED  # [V]: several rows have it
    entry_rarity: np.ndarray = _UNRATED  # [entries]: the word's rarity in its field
    entry_is_usual: np.ndarray = _UNMARKED
    word_rarity: np.ndarray = _UNRATED  # [W]: the word's rarity among whole rows
    word_is_usual: np.ndarray = _UNMARKED
    row_rarity: np.ndarray = _UNRATED  # [R]: the sum over its words, or more for a nearly empty row
    row_usual: np.ndarray = _UNRATED  # [R]: the sum over its usual words
    row_rarest: np.ndarray = _UNRATED  # [R]: of its rarest word that another row has too
    row_numbers: np.ndarray = _UNRATED  # [R]: the sum over its usual words that are numbers in a text
    row_rarest_number: np.ndarray = _UNRATED  # [R]: of the rarest of those
    row_code_rarity: np.ndarray = _UNRATED  # [R]: of its rarest code, or 0

    def take(self, rows: np.ndarray) -> "Records":
        """Some of the rows, with the whole table's values and rarities."""
        taken = {name: getattr(self, name)[rows] for name in _BY_ROW}
        for start, values in (("row_start", "row_words"), ("row_quantity_start", "row_quantities")):
            taken[start], taken[values] = Lists(getattr(self, start), getattr(self, values)).take(rows)
        return self._replace(**taken)


class Counts(NamedTuple):
    """Document frequencies over distinct rows. With a whole table's counts, a part of it is scored as the whole is."""

    values: np.ndarray  # [V]
    entries: np.ndarray  # [entries]: the word, in its field
    words: np.ndarray  # [W]
    filled: np.ndarray  # [F]
    rows: int
    usual_row_rarity: float | None = None


@inlined_subroutine
def spelling_of(records: Records, value: int) -> tuple[int, int]:
    """Where the letters of a value's first word start and stop."""
    word = records.entry_word[records.value_start[value]]
    return records.words.start[word], records.words.start[word + 1]


@inlined_subroutine
def is_swap(a_is_usual: bool, b_is_usual: bool, a_rarity: float, b_rarity: float) -> bool:
    """Whether two values are both established in the table, so that neither is likely to be a typo of the other."""
    return a_is_usual and b_is_usual and abs(a_rarity - b_rarity) < _TYPO_RARITY_GAP


@inlined_subroutine
def are_usual_values(records: Records, a: int, b: int) -> bool:
    return is_swap(
        records.value_is_usual[a], records.value_is_usual[b], records.value_rarity[a], records.value_rarity[b]
    )


def count(records: Records, first_value: np.ndarray) -> Counts:
    present = records.cells != MISSING
    values = np.bincount(records.cells[present], minlength=first_value[-1])
    entries = np.repeat(values, np.diff(records.value_start))
    for first, stop in pairwise(records.value_start[first_value]):
        words = records.entry_word[first:stop]
        entries[first:stop] = np.bincount(words, entries[first:stop])[words]
    words = np.bincount(records.row_words, minlength=len(records.words.sort))
    return Counts(values, entries, words, present.sum(axis=0), len(records.cells))


def rated(records: Records, first_value: np.ndarray, counts: Counts) -> Records:
    """The records with the rarities that these counts give."""
    word_rarity, word_is_usual = _rarity(counts.words, counts.rows), counts.words >= _USUAL
    as_number = word_rarity * (word_is_usual & records.words.is_number)
    worded = np.flatnonzero(np.diff(records.row_start))

    def per_row(combine: np.ufunc, per_word: np.ndarray) -> np.ndarray:
        combined = np.zeros(len(records.cells), np.float32)
        for first, stop in spans(len(worded) if per_word.any() else 0, _ROWS_A_BATCH):
            start = records.row_start[rows := worded[first:stop]]
            words = records.row_words[start[0] : records.row_start[rows[-1] + 1]]
            combined[rows] = combine.reduceat(per_word.take(words), start - start[0], dtype=float)
        return combined

    return records._replace(
        value_rarity=_rarity(counts.values, np.repeat(counts.filled, np.diff(first_value))),
        value_is_usual=counts.values >= _USUAL,
        entry_rarity=_rarity(counts.entries, np.repeat(counts.filled, np.diff(records.value_start[first_value]))),
        entry_is_usual=counts.entries >= _USUAL,
        word_rarity=word_rarity,
        word_is_usual=word_is_usual,
        row_rarity=_floored(per_row(np.add, word_rarity), counts),
        row_usual=per_row(np.add, word_rarity * word_is_usual),
        row_rarest=per_row(np.maximum, word_rarity * (counts.words > 1)),
        row_numbers=per_row(np.add, as_number),
        row_rarest_number=per_row(np.maximum, as_number),
        row_code_rarity=per_row(np.maximum, word_rarity * records.words.is_code),
    )


def _rarity(count: np.ndarray, total: float | np.ndarray) -> np.ndarray:
    return np.maximum(np.log((total + SMOOTHING_ROWS) / np.maximum(count, 1)), 0.1).astype(np.float32)


def _floored(row_rarity: np.ndarray, counts: Counts) -> np.ndarray:
    """Raise a nearly empty row's total, so that its few words cannot make a full overlap with another row."""
    usual = counts.usual_row_rarity or (np.median(row_rarity) if len(row_rarity) else 0)
    return np.maximum(row_rarity, min(2 * np.log(counts.rows + SMOOTHING_ROWS), usual / 2)).astype(np.float32)
