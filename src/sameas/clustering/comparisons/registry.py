"""The comparisons of fields, and the subroutine that runs the right one for a field."""

from collections.abc import Mapping
from typing import Any

from sameas.clustering.comparisons.alignment import align
from sameas.clustering.comparisons.choices import CHOICES
from sameas.clustering.comparisons.dates import DATES
from sameas.clustering.comparisons.levels import SAME, UNKNOWN, Comparison, Kernel, outcome
from sameas.clustering.comparisons.names import NAMES
from sameas.clustering.comparisons.organisations import ORGANISATIONS
from sameas.clustering.comparisons.sizes import SIZES
from sameas.clustering.comparisons.spellings import SPELLINGS
from sameas.clustering.comparisons.websites import WEBSITES
from sameas.clustering.comparisons.words import WORDS, compare_words
from sameas.clustering.comparisons.years import YEARS
from sameas.clustering.domains.records.encoding.records import MISSING, Records
from sameas.runtime.jit import inlined_subroutine

COMPARISONS = (WORDS, NAMES, ORGANISATIONS, SPELLINGS, DATES, YEARS, SIZES, CHOICES, WEBSITES)


@inlined_subroutine
def _no_case(comparison: int, records: Records, a: Any, b: Any, default: int) -> int:
    return default


def _case(number: int, kernel: Kernel, otherwise: Kernel) -> Kernel:
    def case(comparison: int, records: Records, a: Any, b: Any, default: int) -> int:
        return kernel(records, a, b) if comparison == number else otherwise(comparison, records, a, b, default)

    case.__qualname__ = f"case_{kernel.__name__}"  # Numba names compiled code after it
    return inlined_subroutine(case)


def _switch(kernels: Mapping[Comparison, Kernel | None]) -> Kernel:
    """Compiled code cannot look a function up in a list, so chain closures that inline to one `if ... elif`."""
    switch: Kernel = _no_case
    for comparison, kernel in kernels.items():
        if kernel:
            switch = _case(COMPARISONS.index(comparison), kernel, switch)
    return switch


_equal_level = _switch({each: each.equal_level for each in COMPARISONS})
_aligned_level = _switch({each: each.unequal_level for each in COMPARISONS if each.by_words})
_unequal_level = _switch({each: each.unequal_level for each in COMPARISONS if not each.by_words})
_BY_WORDS = sum(each.by_words << number for number, each in enumerate(COMPARISONS))  # a bit for each


@inlined_subroutine
def compare_field(records: Records, field: int, row_a: int, row_b: int) -> int:
    if records.cells[row_a, field] > records.cells[row_b, field]:
        row_a, row_b = row_b, row_a  # so that the outcome is the same whichever comes first
    value_a, value_b = records.cells[row_a, field], records.cells[row_b, field]
    comparison = records.comparison[field]
    by_words = _BY_WORDS >> comparison & 1
    # Words that are missing from this field may yet be found in another.
    if value_b == MISSING or (value_a == MISSING and not by_words):
        return outcome(UNKNOWN, 0.0)
    if value_a == value_b:
        return outcome(_equal_level(comparison, records, value_a, value_b, SAME), records.value_rarity[value_a])
    if by_words:
        aligned = align(records, row_a, row_b, value_a, value_b)
        level, rarity = compare_words(records, aligned, value_a, value_b)
        return outcome(_aligned_level(comparison, records, aligned, level, level), rarity)
    level = _unequal_level(comparison, records, value_a, value_b, UNKNOWN)
    return outcome(level, min(records.value_rarity[value_a], records.value_rarity[value_b]))
