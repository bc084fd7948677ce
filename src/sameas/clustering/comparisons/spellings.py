"""Comparing two codes letter by letter: postcodes, phones, stock numbers."""

from sameas.clustering.comparisons.edits import common_prefix, edit_distance, model_number_letters, whole_number
from sameas.clustering.comparisons.levels import Comparison
from sameas.clustering.domains.records.encoding.records import Records, are_usual_values, spelling_of

SPELLINGS = Comparison("spellings")
MISSPELT = SPELLINGS.similar("nearly the same")
LOOKS_ALIKE = SPELLINGS.similar("spelt alike, but another usual value", "nearly the same")
IN_SERIES = SPELLINGS.similar("close in a series", "nearly the same")
SHORTENED = SPELLINGS.similar("one leaves a little out")
TWO_EDITS = SPELLINGS.similar("mostly alike")
SAME_START = SPELLINGS.similar("half alike")
SHORT_MISSPELT = SPELLINGS.similar("partly alike")
RENUMBERED = SPELLINGS.conflict("alike but for a number")
NEXT = SPELLINGS.conflict("the next number", "different")
DIFFERENT = SPELLINGS.conflict("different")
SWAPPED = SPELLINGS.conflict("another usual value", "different")

_SERIES_GAP = 9


@SPELLINGS.when_unequal
def spelling_level(records: Records, value_a: int, value_b: int) -> int:
    letters = records.words.letters
    (a, a_stop), (b, b_stop) = spelling_of(records, value_a), spelling_of(records, value_b)
    shorter, longer = min(a_stop - a, b_stop - b), max(a_stop - a, b_stop - b)
    prefix = common_prefix(letters, a, a_stop, b, b_stop)
    if 0 < model_number_letters(letters, a, a_stop) == model_number_letters(letters, b, b_stop) <= prefix:
        return RENUMBERED
    if prefix >= longer - 2:
        one, other = whole_number(letters, a, a_stop), whole_number(letters, b, b_stop)
        if min(one, other) >= 0 and abs(one - other) <= (_SERIES_GAP if longer > 4 else 1):
            return IN_SERIES if longer > 4 else NEXT
    edits, are_usual = edit_distance(letters, a, a_stop, b, b_stop), are_usual_values(records, value_a, value_b)
    if edits == 1 and longer >= 4:
        return SHORT_MISSPELT if longer == 4 else LOOKS_ALIKE if are_usual else MISSPELT
    if max(prefix, common_prefix(letters, a_stop - shorter, a_stop, b_stop - shorter, b_stop)) == shorter >= 2:
        return SHORTENED
    if edits == 2 and longer >= 6:
        return TWO_EDITS
    return SAME_START if 2 * prefix >= longer >= 4 else SWAPPED if are_usual else DIFFERENT
