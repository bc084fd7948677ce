"""Comparing two numbers by their ratio."""

from sameas.clustering.comparisons.levels import Comparison
from sameas.clustering.domains.records.encoding.records import Records

SIZES = Comparison("sizes")
NEARLY = SIZES.similar("nearly the same")
MOSTLY = SIZES.similar("within 2%", "mostly alike")
HALF = SIZES.similar("within 10%", "half alike")
PARTLY = SIZES.similar("within 30%", "partly alike")
DIFFERENT = SIZES.conflict("different")


@SIZES.when_unequal
def size_level(records: Records, value_a: int, value_b: int) -> int:
    a, b = records.value_size[value_a], records.value_size[value_b]
    gap = abs(a - b) / max(abs(a), abs(b), 1e-300)
    return (
        NEARLY if gap < 0.002 else MOSTLY if gap < 0.02 else HALF if gap < 0.1 else PARTLY if gap < 0.3 else DIFFERENT
    )
