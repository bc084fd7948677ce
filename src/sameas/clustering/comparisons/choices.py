"""Comparing two values from a short list, such as sexes or suffixes, of which none is closer than another."""

from sameas.clustering.comparisons.levels import Comparison
from sameas.clustering.domains.records.encoding.records import Records

CHOICES = Comparison("choices")
DIFFERENT = CHOICES.conflict("different")


@CHOICES.when_unequal
def choice_level(records: Records, value_a: int, value_b: int) -> int:
    return DIFFERENT
