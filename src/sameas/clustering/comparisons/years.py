"""Comparing two years or ages, which are often out by one."""

from sameas.clustering.comparisons.edits import edit_distance, whole_number
from sameas.clustering.comparisons.levels import Comparison
from sameas.clustering.domains.records.encoding.records import Records, spelling_of

YEARS = Comparison("years")
ONE_APART = YEARS.similar("one year apart", "partly alike")
MISTYPED = YEARS.conflict("one digit differs", "partly alike")
CLOSE = YEARS.conflict("two or three years apart", "different")
DIFFERENT = YEARS.conflict("different")


@YEARS.when_unequal
def year_level(records: Records, value_a: int, value_b: int) -> int:
    letters = records.words.letters
    (a, a_stop), (b, b_stop) = spelling_of(records, value_a), spelling_of(records, value_b)
    one, other = whole_number(letters, a, a_stop), whole_number(letters, b, b_stop)
    if min(one, other) >= 0 and abs(one - other) <= 3:
        return ONE_APART if abs(one - other) == 1 else CLOSE
    return MISTYPED if a_stop - a == 4 and edit_distance(letters, a, a_stop, b, b_stop) == 1 else DIFFERENT
