"""Comparing two values word by word."""

from sameas.clustering.comparisons.alignment import (
    ABBREVIATION,
    EXACT,
    INITIAL,
    NOT_NUMBERS,
    TYPO,
    Alignment,
    are_spelt_alike,
    are_usual_words,
)
from sameas.clustering.comparisons.levels import UNKNOWN, Comparison
from sameas.clustering.domains.records.encoding.records import MISSING, Records, are_usual_values
from sameas.clustering.domains.records.encoding.vocabulary import NUMERAL
from sameas.runtime.jit import inlined_subroutine

WORDS = Comparison("words", by_words=True)
REARRANGED = WORDS.agreement("the same words", "nearly the same")
MISSPELT = WORDS.similar("nearly the same")
ABBREVIATED = WORDS.similar("abbreviated", "nearly the same")
INITIALLED = WORDS.similar("fits an initial", "nearly the same")
LOOKS_ALIKE = WORDS.similar("spelt alike, but another word", "nearly the same")
LITTLE_OMITTED = WORDS.similar("one leaves a little out")
NUMBER_OMITTED = WORDS.similar("one leaves a number out", "one leaves a little out")
MUCH_OMITTED = WORDS.similar("one leaves a lot out")
WORD_GARBLED = WORDS.similar("alike but for a badly spelt word", "half alike")
WORD_ODD = WORDS.similar("alike but for a rare word", "half alike")
WORD_SWAPPED = WORDS.similar("alike but for a swapped word", "half alike")
MOSTLY = WORDS.similar("mostly alike")
HALF = WORDS.similar("half alike")
PARTLY = WORDS.similar("partly alike")
SLIGHTLY = WORDS.similar("slightly alike")
MOVED = WORDS.similar("in another column")
ONE_MOVED = WORDS.similar("one is in another column", "in another column")
GARBLED = WORDS.similar("spelt somewhat alike", "different")
RENUMBERED = WORDS.conflict("alike but for a number")
DIFFERENT = WORDS.conflict("different")
SWAPPED = WORDS.conflict("another usual value", "different")

_LONG_TEXT = 10


@inlined_subroutine
def _all_paired_level(loosest: int) -> int:
    if loosest <= ABBREVIATION:
        return REARRANGED if loosest == EXACT else ABBREVIATED
    return MISSPELT if loosest == TYPO else INITIALLED if loosest == INITIAL else LOOKS_ALIKE


@inlined_subroutine
def compare_words(records: Records, aligned: Alignment, value_a: int, value_b: int) -> tuple[int, float]:
    """The level and the shared rarity of two unequal values, of which the first may be missing."""
    a, b, b_rarity = aligned.a, aligned.b, records.value_rarity[value_b]
    if value_a == MISSING:
        return (MOVED, min(b.moved, b_rarity)) if b.moved > 3 * b.left else (UNKNOWN, 0.0)
    a_rarity = records.value_rarity[value_a]
    one_word_each = a.left_bits == 1 << (a.last_left - a.first) and b.left_bits == 1 << (b.last_left - b.first)
    garbled = one_word_each and are_spelt_alike(records, a.last_left, b.last_left)
    if a.matched == 0:
        if a.left == 0 or b.left == 0:
            moved = min(a.moved, a_rarity) if a.left == 0 else min(b.moved, b_rarity)
            return MOVED if a.left == b.left else ONE_MOVED, moved
        if garbled:
            return GARBLED, min(a_rarity, b_rarity)
        return SWAPPED if are_usual_values(records, value_a, value_b) else DIFFERENT, 0.0
    a_share, b_share = a.matched / (a.matched + a.left), b.matched / (b.matched + b.left)
    most, least = max(a_share, b_share), min(a_share, b_share)
    if least == 1:
        return _all_paired_level(aligned.loosest), min(aligned.shared, a_rarity, b_rarity)
    shared = min(aligned.shared, max(a_rarity, b_rarity))
    if most == 1:
        if least < 0.6:
            return MUCH_OMITTED, shared
        return LITTLE_OMITTED if a.numbered == b.numbered else NUMBER_OMITTED, shared
    # In a long text, a number that follows another is part of a date, a phone or a page range, and may be mistyped.
    within_number = a.length > _LONG_TEXT and a.numbered >= 0 and records.words.sort[a.numbered] == NUMERAL
    if a.numbered == b.numbered != NOT_NUMBERS and not within_number:
        return RENUMBERED, shared
    share = (2 * most + least) / 3
    if garbled:
        return WORD_GARBLED, shared
    if one_word_each and share >= 0.4:
        return WORD_SWAPPED if are_usual_words(records, a.last_left, b.last_left) else WORD_ODD, shared
    return MOSTLY if share >= 0.72 else HALF if share >= 0.5 else PARTLY if share >= 0.28 else SLIGHTLY, shared
