"""Comparing two people's whole names. Their standard form is given names, surname, and then any suffix or title."""

from sameas.clustering.comparisons.alignment import Alignment, Side
from sameas.clustering.comparisons.levels import SAME, Comparison
from sameas.clustering.comparisons.words import INITIALLED, WORD_GARBLED, WORDS
from sameas.clustering.domains.records.encoding.records import Records, spelling_of
from sameas.clustering.domains.records.encoding.vocabulary import GENERATION, SEX
from sameas.runtime.jit import inlined_subroutine

NAMES = Comparison("names", list(WORDS.levels), by_words=True)
OTHER_GIVEN_NAME = NAMES.conflict("another given name", "partly alike")
OTHER_MARK = NAMES.conflict("another suffix or title", "mostly alike")

_FIRST_SYLLABLE = 0x900  # in the scripts from here on, one character is more than a letter


@inlined_subroutine
def _marks_left(records: Records, side: Side) -> int:
    """The suffixes and titles among the unmatched words, as bits."""
    marks = 0
    for i in range(side.length):
        marks |= records.words.mark[records.entry_word[side.first + i]] * (side.left_bits >> i & 1)
    return marks


@NAMES.when_equal
def equal_names_level(records: Records, value: int, _: int) -> int:
    """Two rows that both say J. Smith agree only as far as an initial."""
    start, stop = spelling_of(records, value)
    return INITIALLED if stop - start == 1 and records.words.letters[start] < _FIRST_SYLLABLE else SAME


@NAMES.when_unequal
def name_level(records: Records, aligned: Alignment, word_level: int) -> int:
    """Relatives share most words of their names, so it matters which ones differ."""
    a, b = aligned.a, aligned.b
    if a.matched == 0:
        return word_level
    if _marks_left(records, a) & _marks_left(records, b) & (GENERATION | SEX):
        return OTHER_MARK
    if (a.left_bits | b.left_bits) & ~(a.paired_bits | b.paired_bits) & 1 and word_level != WORD_GARBLED:
        return OTHER_GIVEN_NAME
    return word_level
