"""Comparing two numbers by their ratio."""

from sameas.clustering.comparisons.levels import Comparison
from sameas.runtime.jit import inlined_subroutine

SIZES = Comparison("sizes")
NEARLY = SIZES.similar("nearly the same")
MOSTLY = SIZES.similar("within 2%", "mostly alike")
HALF = SIZES.similar("within 10%", "half alike")
PARTLY = SIZES.similar("within 30%", "partly alike")
DIFFERENT = SIZES.conflict("different")


@inlined_subroutine
def size_level(a: float, b: float) -> int:
    gap = abs(a - b) / max(abs(a), abs(b), 1e-300)
    return (
        NEARLY if gap < 0.002 else MOSTLY if gap < 0.02 else HALF if gap < 0.1 else PARTLY if gap < 0.3 else DIFFERENT
    )
