"""The comparisons of fields, and the kernel that chooses among them."""

from sameas.clustering.comparisons.alignment import align
from sameas.clustering.comparisons.choices import CHOICES, OTHER_CHOICE
from sameas.clustering.comparisons.dates import DATES, date_level
from sameas.clustering.comparisons.levels import SAME, UNKNOWN, outcome
from sameas.clustering.comparisons.names import NAMES, equal_names_level, name_level
from sameas.clustering.comparisons.organisations import ORGANISATIONS, organisation_level
from sameas.clustering.comparisons.sizes import SIZES, size_level
from sameas.clustering.comparisons.spellings import SPELLINGS, spelling_level
from sameas.clustering.comparisons.words import WORDS, compare_words
from sameas.clustering.comparisons.years import YEARS, year_level
from sameas.clustering.domains.records.records import MISSING, Records
from sameas.runtime.jit import inlined_subroutine

COMPARISONS = (WORDS, NAMES, ORGANISATIONS, SPELLINGS, DATES, YEARS, SIZES, CHOICES)
_WORDS, _NAMES, _ORGANISATIONS, _SPELLINGS, _DATES, _YEARS, _SIZES, _CHOICES = range(len(COMPARISONS))
BY_WORDS = COMPARISONS[:_SPELLINGS]


@inlined_subroutine
def compare_field(records: Records, field: int, row_a: int, row_b: int) -> int:
    if records.cells[row_a, field] > records.cells[row_b, field]:
        row_a, row_b = row_b, row_a  # so that the outcome is the same whichever comes first
    value_a, value_b = records.cells[row_a, field], records.cells[row_b, field]
    comparison = records.comparison[field]
    if value_b == MISSING or (value_a == MISSING and comparison >= _SPELLINGS):
        return outcome(UNKNOWN, 0.0)
    if value_a == value_b:
        level = equal_names_level(records, value_a) if comparison == _NAMES else SAME
        return outcome(level, records.value_rarity[value_a])
    if comparison < _SPELLINGS:
        aligned = align(records, row_a, row_b, value_a, value_b)
        level, rarity = compare_words(records, aligned, value_a, value_b)
        if comparison == _NAMES:
            level = name_level(records, aligned, level)
        elif comparison == _ORGANISATIONS:
            level = organisation_level(records, aligned, level)
        return outcome(level, rarity)
    if comparison == _SPELLINGS:
        level = spelling_level(records, value_a, value_b)
    elif comparison == _DATES:
        level = date_level(records, value_a, value_b)
    elif comparison == _YEARS:
        level = year_level(records, value_a, value_b)
    elif comparison == _SIZES:
        level = size_level(records.value_size[value_a], records.value_size[value_b])
    else:
        level = OTHER_CHOICE
    return outcome(level, min(records.value_rarity[value_a], records.value_rarity[value_b]))
