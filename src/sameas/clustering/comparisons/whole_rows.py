"""Comparisons that ignore the columns, and look at all words of two rows."""

import numpy as np

from sameas.clustering.comparisons.levels import SAME, STEPS, UNKNOWN, Comparison, Level, Sense, outcome
from sameas.clustering.domains.records.encoding.records import Records
from sameas.runtime.jit import inlined_subroutine

CODES = Comparison("codes")
COMMON_CODE = CODES.similar("partly alike")
OTHER_CODES = CODES.conflict("different")

NUMBERS = Comparison("numbers")
NUMBERS_ADDED = NUMBERS.similar("one leaves some out", "one leaves a little out")
RAREST_NUMBER = NUMBERS.similar("the rarest is shared", "mostly alike")
SOME_NUMBERS = NUMBERS.similar("partly alike")
OTHER_NUMBERS = NUMBERS.conflict("different")

QUANTITIES = Comparison("quantities")
SOME_QUANTITIES = QUANTITIES.conflict("some differ", "different")
OTHER_QUANTITIES = QUANTITIES.conflict("different")

RAREST_WORDS = Comparison("rarest_words")
ONE_RAREST = RAREST_WORDS.similar("one row's is shared", "half alike")
NEITHER_RAREST = RAREST_WORDS.conflict("different")

SWAPS = Comparison("swapped_words", [Level("missing", Sense.MISSING, "missing"), Level("none", Sense.AGREES, "same")])
ONLY_ADDED = SWAPS.similar("only added", "one leaves a little out")
FEWEST_SWAPS = SWAPS.conflict("a common word", "different")
for _amount in ("a word or two", "a few words", "many words"):
    SWAPS.conflict(_amount, "different")

KNOTS = 11
OVERLAP = Comparison("whole_row", [Level(f"{10 * knot}%", Sense.GRADED, "half alike") for knot in range(KNOTS)])
"""Its levels are tenths of overlap, its steps divide each tenth, and its weight runs straight between the levels."""
OVERLAP_STEPS = (KNOTS - 1) * STEPS

WHOLE_ROW_COMPARISONS = {
    CODES: "codes in the text",
    NUMBERS: "other numbers in the text",
    QUANTITIES: "sizes and colours in the text",
    RAREST_WORDS: "rarest words",
    SWAPS: "words swapped for others",
    OVERLAP: "whole row",
}
"""Each with its wording in explanations. Their outcomes follow those of the fields, in this order."""
BY_RARITY = (CODES, NUMBERS, RAREST_WORDS)
"""Those whose outcomes say how rare the shared part is."""

_AS_RARE = 0.7  # a shared word may be twice as common as the rarest one and still name the thing
_COMMON_WORD = 4.0  # rarity


@inlined_subroutine
def _quantities_level(records: Records, row_a: int, row_b: int) -> int:
    """Over the units that both rows use, whether they share an amount in each."""
    quantities = records.row_quantities
    a, a_stop = records.row_quantity_start[row_a], records.row_quantity_start[row_a + 1]
    b, b_stop = records.row_quantity_start[row_b], records.row_quantity_start[row_b + 1]
    both_use = agree = 0
    while a < a_stop and b < b_stop:
        one, other = quantities[a], quantities[b]
        both_use |= (one >> 32 == other >> 32) << (one >> 32)
        agree |= (one == other) << (one >> 32)
        a += one <= other
        b += other <= one
    if agree == both_use:
        return SAME if agree else UNKNOWN
    return SOME_QUANTITIES if agree else OTHER_QUANTITIES


@inlined_subroutine
def _numbers_level(records: Records, row_a: int, row_b: int, shared: float, rarest: float) -> int:
    """Compares the usual words that have a digit and are no quantity, such as "d600"."""
    least, most = records.row_numbers[row_a], records.row_numbers[row_b]
    least, most = min(least, most), max(least, most)
    if shared == 0:
        return OTHER_NUMBERS if least > 0 else UNKNOWN
    if shared > least - 1e-2:
        return SAME if shared > most - 1e-2 else NUMBERS_ADDED
    is_rarest = rarest >= min(records.row_rarest_number[row_a], records.row_rarest_number[row_b]) - _AS_RARE
    return RAREST_NUMBER if is_rarest else SOME_NUMBERS


@inlined_subroutine
def _swaps_level(a_only: float, b_only: float) -> int:
    """From the rarity of the usual words that each row has and the other lacks."""
    swapped = min(a_only, b_only) / _COMMON_WORD
    if swapped < 1e-3:
        return SAME if max(a_only, b_only) < 1e-2 else ONLY_ADDED
    return FEWEST_SWAPS + (swapped > 1) + (swapped > 2.5) + (swapped > 5)


@inlined_subroutine
def compare_whole(records: Records, row_a: int, row_b: int) -> tuple[int, int, int, int, int, int]:
    a, a_stop = records.row_start[row_a], records.row_start[row_a + 1]
    b, b_stop = records.row_start[row_b], records.row_start[row_b + 1]
    shared = shared_usual = shared_numbers = rarest = rarest_code = rarest_number = 0.0
    while a < a_stop and b < b_stop:
        word_a, word_b = records.row_words[a], records.row_words[b]
        if word_a == word_b:
            rarity = records.word_rarity[word_a]
            shared, shared_usual = shared + rarity, shared_usual + rarity * records.word_is_usual[word_a]
            rarest, rarest_code = max(rarest, rarity), max(rarest_code, rarity * records.words.is_code[word_a])
            as_number = rarity * (records.word_is_usual[word_a] and records.words.is_number[word_a])
            shared_numbers, rarest_number = shared_numbers + as_number, max(rarest_number, as_number)
        a += word_a <= word_b
        b += word_b <= word_a

    least_code = min(records.row_code_rarity[row_a], records.row_code_rarity[row_b])
    codes = COMMON_CODE if rarest_code > 0 else OTHER_CODES if least_code > 0 else UNKNOWN
    if 0 < rarest_code >= least_code - _AS_RARE:
        codes = SAME
    rarest_a, rarest_b = records.row_rarest[row_a], records.row_rarest[row_b]
    rarest_words = ONE_RAREST if rarest >= min(rarest_a, rarest_b) - _AS_RARE else NEITHER_RAREST
    if rarest >= max(rarest_a, rarest_b) - _AS_RARE:
        rarest_words = SAME
    swaps = _swaps_level(records.row_usual[row_a] - shared_usual, records.row_usual[row_b] - shared_usual)
    total_a, total_b = records.row_rarity[row_a], records.row_rarity[row_b]
    # The geometric mean of the cosine and the containment: an omission costs half as much as in the cosine.
    overlap = shared / np.sqrt(min(total_a, total_b) * np.sqrt(total_a * total_b)) if shared > 0 else 0.0
    return (
        outcome(codes, rarest_code),
        outcome(_numbers_level(records, row_a, row_b, shared_numbers, rarest_number), rarest_number),
        outcome(_quantities_level(records, row_a, row_b), 0.0),
        outcome(rarest_words if shared > 0 else UNKNOWN, rarest),
        outcome(swaps if shared > 0 else UNKNOWN, 0.0),
        min(int(overlap * OVERLAP_STEPS + 0.5), OVERLAP_STEPS),
    )
