"""Comparing two organisations' names. A legal form is often left out, but another word may name a subsidiary."""

from sameas.clustering.comparisons.alignment import Alignment, Side
from sameas.clustering.comparisons.levels import Comparison
from sameas.clustering.comparisons.words import WORDS
from sameas.clustering.domains.records.encoding.records import Records
from sameas.clustering.domains.records.encoding.vocabulary import LEGAL_FORM
from sameas.runtime.jit import inlined_subroutine

ORGANISATIONS = Comparison("organisations", list(WORDS.levels), by_words=True)
FORM_OMITTED = ORGANISATIONS.similar("one leaves the legal form out", "one leaves a little out")
OTHER_FORM = ORGANISATIONS.similar("alike but for the legal form", "mostly alike")
ACRONYM = ORGANISATIONS.similar("one is the other's initials", "different")


@inlined_subroutine
def _is_legal_form(records: Records, entry: int) -> bool:
    return records.words.mark[records.entry_word[entry]] == LEGAL_FORM


@inlined_subroutine
def _has_words_left(records: Records, side: Side) -> bool:
    found = False
    for i in range(side.length):
        found |= side.left_bits >> i & 1 == 1 and not _is_legal_form(records, side.first + i)
    return found


@inlined_subroutine
def _is_acronym(records: Records, short: Side, long: Side) -> bool:
    words, acronym = records.words, records.entry_word[short.first]
    length = words.start[acronym + 1] - words.start[acronym]
    if short.length - _is_legal_form(records, short.first + short.length - 1) != 1 or length < 2:
        return False
    if length != long.length and length != long.length - _is_legal_form(records, long.first + long.length - 1):
        return False
    found = True
    for i in range(length):
        found &= (
            words.letters[words.start[acronym] + i] == words.letters[words.start[records.entry_word[long.first + i]]]
        )
    return found


@ORGANISATIONS.when_unequal
def organisation_level(records: Records, aligned: Alignment, word_level: int) -> int:
    a, b = aligned.a, aligned.b
    if a.length == 0 or a.left_bits | b.left_bits == 0:
        return word_level
    if _has_words_left(records, a) or _has_words_left(records, b):
        return ACRONYM if _is_acronym(records, a, b) or _is_acronym(records, b, a) else word_level
    return word_level if a.matched == 0 else OTHER_FORM if a.left_bits and b.left_bits else FORM_OMITTED
