"""Aligning the words of two values, through typos, abbreviations, spacing, order and moves to another column."""

from typing import NamedTuple

import numpy as np

from sameas.clustering.comparisons.edits import FAR, NINE, common_prefix, edit_distance, is_contraction, jaro
from sameas.clustering.domains.records.encoding.records import MISSING, Records, is_swap
from sameas.clustering.domains.records.encoding.vocabulary import (
    FIRST_NAME,
    FIRST_VARIANT,
    LETTERS,
    MIXED,
    NO_SYNONYMS,
    NUMERAL,
    Vocabulary,
)
from sameas.runtime.jit import inlined_subroutine

MAX_WORDS = 62
"""Words of a value that are aligned, one bit each. The whole-row comparison reads them all."""

FIRST_WORD, NOT_NUMBERS = -1, -2
EXACT, ABBREVIATION, TYPO, INITIAL, LOOK_ALIKE = range(5)
"""How two words came to be paired, from the surest way to the most doubtful."""

_SIMILAR_SPELLING = 0.8


class Side(NamedTuple):
    """The alignment of one value's words. Amounts are sums of rarity."""

    first: int  # entry
    length: int  # words
    matched: float
    moved: float  # found in another column of the other row
    left: float
    paired_bits: int  # a bit for each word that has a partner
    left_bits: int  # a bit for each word that is left over
    last_left: int  # the entry of the last such word
    numbered: int  # if only numbers are left over, the word before them: "part" in "part ii". Else NOT_NUMBERS


class Alignment(NamedTuple):
    a: Side
    b: Side
    shared: float  # rarity
    loosest: int  # the most doubtful way in which two words were paired


@inlined_subroutine
def _has_word(row_start: np.ndarray, row_words: np.ndarray, row: int, word: int) -> bool:
    low, count = row_start[row], row_start[row + 1] - row_start[row]
    while count > 1:
        half = count >> 1
        low += half * (row_words[low + half] <= word)
        count -= half
    return count > 0 and row_words[low] == word


@inlined_subroutine
def _at_most_two_bits(bits: int) -> bool:
    bits &= bits - 1
    return bits & (bits - 1) == 0


@inlined_subroutine
def _bit_count(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count


@inlined_subroutine
def _entries_matching(words: Vocabulary, long: int, entry_word: np.ndarray, entry: int, stop: int) -> int:
    """How many entries from this one on stand for a word that is no shorter than the first of them. Often 0.

    Several do if they join up to it, as "xr 200" to "xr200". One does if it is a misspelling, abbreviation or synonym.
    """
    letters, short = words.letters, entry_word[entry]
    if words.meaning[short] == words.meaning[long] != NO_SYNONYMS:
        return 1
    g, g_stop = words.start[long], words.start[long + 1]
    position = g
    for last in range(entry, stop):
        piece, piece_stop = words.start[entry_word[last]], words.start[entry_word[last] + 1]
        if common_prefix(letters, position, g_stop, piece, piece_stop) < piece_stop - piece:
            break
        position += piece_stop - piece
        if position == g_stop:
            return last - entry + 1
    s, s_stop = words.start[short], words.start[short + 1]
    if position > g:
        # A prefix may abbreviate a word, or a code that goes on with letters, but 20 is not 200.
        is_word = words.sort[long] == LETTERS or (words.meaning[long] >= FIRST_VARIANT and g_stop - g > 4)
        return int(is_word or (words.sort[long] == MIXED and letters[g + s_stop - s] > NINE))
    if words.sort[short] != LETTERS and words.sort[long] != LETTERS:
        return 0
    length = g_stop - g
    if length >= 4 and length - (s_stop - s) < FAR and edit_distance(letters, s, s_stop, g, g_stop) <= 1 + (length > 6):
        return 1
    return int(2 <= s_stop - s <= 4 and is_contraction(letters, s, s_stop, g, g_stop))


@inlined_subroutine
def are_usual_words(records: Records, a: int, b: int) -> bool:
    """Whether two entries are each a word in its own right, so that neither is likely to be a typo of the other."""
    meanings, rarity = records.words.meaning, records.entry_rarity
    are_given_names = min(meanings[records.entry_word[a]], meanings[records.entry_word[b]]) >= FIRST_NAME
    return are_given_names or is_swap(records.entry_is_usual[a], records.entry_is_usual[b], rarity[a], rarity[b])


@inlined_subroutine
def are_spelt_alike(records: Records, a: int, b: int) -> bool:
    words, one, other = records.words, records.entry_word[a], records.entry_word[b]
    if words.sort[one] != LETTERS or words.sort[other] != LETTERS or are_usual_words(records, a, b):
        return False
    # Most pairs of words have too few letters in common to be worth aligning.
    if _bit_count(words.signature[one] & words.signature[other]) < _bit_count(
        words.signature[one] ^ words.signature[other]
    ):
        return False
    start = words.start
    return jaro(words.letters, start[one], start[one + 1], start[other], start[other + 1]) >= _SIMILAR_SPELLING


@inlined_subroutine
def _how_paired(records: Records, a: int, b: int, a_length: int, b_length: int) -> int:
    meaning = records.words.meaning[records.entry_word[a]]
    if meaning == records.words.meaning[records.entry_word[b]] != NO_SYNONYMS:
        return ABBREVIATION if meaning >= FIRST_NAME else EXACT
    if min(a_length, b_length) == 1:
        return INITIAL
    if abs(a_length - b_length) > 1:
        return ABBREVIATION
    return LOOK_ALIKE if are_usual_words(records, a, b) else TYPO


@inlined_subroutine
def _pair_words(records: Records, a: int, a_count: int, b: int, b_count: int) -> tuple[int, int, float, int]:
    """For two runs of entries: a bit for each word that has a partner, the rarity they share, and the loosest way."""
    words, entry_word, rarity = records.words, records.entry_word, records.entry_rarity
    a_paired = b_paired = 0
    loosest = EXACT
    shared = rarest = 0.0
    for i in range(a_count):
        word, found = entry_word[a + i], 0
        for j in range(b_count):
            found |= (entry_word[b + j] == word) << j
        if found & ~b_paired:
            shared += rarity[a + i]
            rarest = max(rarest, rarity[a + i])
        a_paired |= (found != 0) << i
        b_paired |= found
    for i in range(a_count):
        if a_paired >> i & 1:
            continue
        word = entry_word[a + i]
        signature, length = words.signature[word], words.start[word + 1] - words.start[word]
        for j in range(b_count):
            other = entry_word[b + j]
            other_length = words.start[other + 1] - words.start[other]
            in_shorter_only = (signature ^ words.signature[other]) & (
                words.signature[other] if length > other_length else signature
            )
            if b_paired >> j & 1 or not (_at_most_two_bits(in_shorter_only) or words.meaning[word] != NO_SYNONYMS):
                continue
            a_span = b_span = 1
            if length > other_length:
                b_span = _entries_matching(words, word, entry_word, b + j, b + b_count)
            else:
                a_span = _entries_matching(words, other, entry_word, a + i, a + a_count)
            if a_span and b_span:
                a_paired |= ((1 << a_span) - 1) << i
                b_paired |= ((1 << b_span) - 1) << j
                credit = min(rarity[a + i], rarity[b + j])
                if a_span == b_span:
                    credit *= min(0.8, 0.2 * min(length, other_length))
                    loosest = max(loosest, _how_paired(records, a + i, b + j, length, other_length))
                shared += credit
                rarest = max(rarest, credit)
                break
    # The words of a value are correlated, so all but the rarest count half.
    return a_paired, b_paired, (rarest + shared) / 2, loosest


@inlined_subroutine
def _tally(records: Records, first: int, count: int, paired: int, other_row: int) -> Side:
    matched = moved = left = 0.0
    left_bits, last_left, numbered = 0, first, NOT_NUMBERS
    for i in range(count):
        word, rarity = records.entry_word[first + i], records.entry_rarity[first + i]
        if paired >> i & 1:
            matched += rarity
        elif records.words.sort[word] == LETTERS and _has_word(records.row_start, records.row_words, other_row, word):
            moved += min(rarity, records.word_rarity[word])
        else:
            # Letters that lead a left-over number belong to it, so that "xr 200" and "xr300" differ only by a number.
            leads_number = i + 1 < count and not paired >> (i + 1) & 1
            leads_number = leads_number and records.words.sort[records.entry_word[first + i + 1]] == NUMERAL
            is_short = records.words.start[word + 1] - records.words.start[word] <= 3
            if records.words.sort[word] == LETTERS and not (leads_number and is_short):
                numbered = NOT_NUMBERS
            elif left == 0:
                numbered = records.entry_word[first + i - 1] if i else FIRST_WORD
            left, left_bits, last_left = left + rarity, left_bits | 1 << i, first + i
    return Side(first, count, matched, moved, left, paired, left_bits, last_left, numbered)


@inlined_subroutine
def align(records: Records, row_a: int, row_b: int, value_a: int, value_b: int) -> Alignment:
    """Pair the words of two values, of which the first may be missing."""
    a, b = records.value_start[max(value_a, 0)], records.value_start[value_b]
    a_count = min(records.value_start[value_a + 1] - a, MAX_WORDS) if value_a != MISSING else 0
    b_count = min(records.value_start[value_b + 1] - b, MAX_WORDS)
    a_paired, b_paired, shared, loosest = _pair_words(records, a, a_count, b, b_count)
    one, other = _tally(records, a, a_count, a_paired, row_b), _tally(records, b, b_count, b_paired, row_a)
    return Alignment(one, other, shared, loosest)
