"""Comparing two dates, which are spelt YYYYMMDD and may stop early or go on to a time."""

from sameas.clustering.comparisons.edits import common_prefix, edit_distance
from sameas.clustering.comparisons.levels import Comparison
from sameas.clustering.domains.records.encoding.records import Records, spelling_of

DATES = Comparison("dates")
MISTYPED = DATES.similar("nearly the same")
OTHER_YEAR = DATES.similar("one digit of the year differs", "nearly the same")
TRANSPOSED = DATES.similar("day and month change places", "mostly alike")
COARSER = DATES.similar("one leaves a little out")
TWO_EDITS = DATES.similar("mostly alike")
SAME_YEAR = DATES.similar("in the same year", "half alike")
OTHER_TIME = DATES.conflict("another time of that day", "half alike")
DIFFERENT = DATES.conflict("different")


@DATES.when_unequal
def date_level(records: Records, value_a: int, value_b: int) -> int:
    letters = records.words.letters
    (a, a_stop), (b, b_stop) = spelling_of(records, value_a), spelling_of(records, value_b)
    shorter, prefix = min(a_stop - a, b_stop - b), common_prefix(letters, a, a_stop, b, b_stop)
    if prefix == shorter >= 4:
        return COARSER
    if prefix >= 8:
        return OTHER_TIME
    edits = edit_distance(letters, a, a_stop, b, b_stop)
    if edits == 1:
        return MISTYPED if prefix >= 4 else OTHER_YEAR
    if prefix >= 4 and shorter >= 8:
        month_is_day = common_prefix(letters, a + 4, a + 6, b + 6, b + 8) + common_prefix(
            letters, a + 6, a + 8, b + 4, b + 6
        )
        if month_is_day == 4:
            return TRANSPOSED
    return TWO_EDITS if edits == 2 and shorter >= 6 else SAME_YEAR if prefix >= 4 else DIFFERENT
