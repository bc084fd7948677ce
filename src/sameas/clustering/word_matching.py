"""Comparing two values word by word, through typos, abbreviations, spacing, order and moves to another column."""

import numpy as np

from sameas.clustering.levels import (
    DIFFERENT,
    HALF,
    LITTLE_OMITTED,
    MOSTLY,
    MOVED,
    MUCH_OMITTED,
    NEARLY,
    PARTLY,
    RENUMBERED,
    SLIGHTLY,
    UNKNOWN,
)
from sameas.clustering.records import MISSING, Records
from sameas.clustering.spelling import FAR, NINE, common_prefix, edit_distance, is_contraction
from sameas.clustering.vocabulary import FIRST_VARIANT, LETTERS, MIXED, NO_SYNONYMS, NUMERAL, Vocabulary
from sameas.subroutines import inlined_subroutine

MAX_WORDS = 62
"""Words of a value that are paired off, one bit each. The whole-row comparison reads them all."""

_FIRST_WORD, _NOT_NUMBERS = -1, -2
_LONG_TEXT = 10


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
        # A beginning stands for a word, and a code for itself with letters added, but 20 is not 200.
        is_word = words.sort[long] == LETTERS or (words.meaning[long] >= FIRST_VARIANT and g_stop - g > 4)
        return int(is_word or (words.sort[long] == MIXED and letters[g + s_stop - s] > NINE))
    if words.sort[short] != LETTERS and words.sort[long] != LETTERS:
        return 0
    length = g_stop - g
    if length >= 4 and length - (s_stop - s) < FAR and edit_distance(letters, s, s_stop, g, g_stop) <= 1 + (length > 6):
        return 1
    return int(2 <= s_stop - s <= 4 and is_contraction(letters, s, s_stop, g, g_stop))


@inlined_subroutine
def _pair_off(records: Records, a: int, a_count: int, b: int, b_count: int) -> tuple[int, int, float]:
    """For two runs of entries: a bit for each word that has a partner on the other side, and the rarity they share."""
    words, entry_word, rarity = records.words, records.entry_word, records.entry_rarity
    a_paired = b_paired = 0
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
                credit *= min(0.8, 0.2 * min(length, other_length)) if a_span == b_span else 1.0
                shared += credit
                rarest = max(rarest, credit)
                break
    # The words of a value tend to come together, so all but the rarest count for less.
    return a_paired, b_paired, (rarest + shared) / 2


@inlined_subroutine
def _tally(records: Records, first: int, count: int, paired: int, other_row: int) -> tuple[float, float, float, int]:
    """The rarity of one side's words that are paired, elsewhere in the other row, and left over.

    Last, if only numbers are left over, the word before them: "part" in "part ii". Otherwise _NOT_NUMBERS.
    """
    matched = moved = left = 0.0
    numbered = _NOT_NUMBERS
    for i in range(count):
        word, rarity = records.entry_word[first + i], records.entry_rarity[first + i]
        if paired >> i & 1:
            matched += rarity
        elif records.words.sort[word] == LETTERS and _has_word(records.row_start, records.row_words, other_row, word):
            moved += min(rarity, records.word_rarity[word])
        else:
            # Letters that lead a left-over number belong to it, so that "xr 200" meets "xr300" as an equal.
            leads_number = i + 1 < count and not paired >> (i + 1) & 1
            leads_number = leads_number and records.words.sort[records.entry_word[first + i + 1]] == NUMERAL
            is_short = records.words.start[word + 1] - records.words.start[word] <= 3
            if records.words.sort[word] == LETTERS and not (leads_number and is_short):
                numbered = _NOT_NUMBERS
            elif left == 0:
                numbered = records.entry_word[first + i - 1] if i else _FIRST_WORD
            left += rarity
    return matched, moved, left, numbered


@inlined_subroutine
def compare_words(records: Records, row_a: int, row_b: int, value_a: int, value_b: int) -> tuple[int, float]:
    """The level and the shared rarity of two unequal values, of which the first may be missing."""
    a, b = records.value_start[max(value_a, 0)], records.value_start[value_b]
    a_count = min(records.value_start[value_a + 1] - a, MAX_WORDS) if value_a != MISSING else 0
    b_count = min(records.value_start[value_b + 1] - b, MAX_WORDS)
    a_paired, b_paired, shared = _pair_off(records, a, a_count, b, b_count)
    a_matched, a_moved, a_left, a_numbered = _tally(records, a, a_count, a_paired, row_b)
    b_matched, b_moved, b_left, b_numbered = _tally(records, b, b_count, b_paired, row_a)
    b_rarity = records.value_rarity[value_b]
    if value_a == MISSING:
        return (MOVED, min(b_moved, b_rarity)) if b_moved > 3 * b_left else (UNKNOWN, 0.0)
    a_rarity = records.value_rarity[value_a]
    if a_matched == 0:
        if a_left > 0 and b_left > 0:
            return DIFFERENT, 0.0
        return MOVED, min(a_moved, a_rarity) if a_left == 0 else min(b_moved, b_rarity)
    a_share, b_share = a_matched / (a_matched + a_left), b_matched / (b_matched + b_left)
    most, least = max(a_share, b_share), min(a_share, b_share)
    if least == 1:
        return NEARLY, min(shared, a_rarity, b_rarity)
    shared = min(shared, max(a_rarity, b_rarity))
    if most == 1:
        return LITTLE_OMITTED if least >= 0.6 else MUCH_OMITTED, shared
    # In a long text, a number that follows another is part of a date, a phone or a page range, and may be mistyped.
    within_number = a_count > _LONG_TEXT and a_numbered >= 0 and records.words.sort[a_numbered] == NUMERAL
    if a_numbered == b_numbered != _NOT_NUMBERS and not within_number:
        return RENUMBERED, shared
    share = (2 * most + least) / 3
    return MOSTLY if share >= 0.72 else HALF if share >= 0.5 else PARTLY if share >= 0.28 else SLIGHTLY, shared
