"""Bootstrap confidence intervals, and a paired permutation test between two systems."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sameas.evaluation.measures import Measure

_LEVEL = 0.95
_DRAWS_AT_ONCE = 1 << 22


def _distinct(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct non-empty rows and their frequencies. A million clusters give few, so resampling is quick."""
    counts = counts[counts.any(1)]
    counts = counts[np.lexsort(counts.T)]
    starts = np.flatnonzero(np.diff(counts, axis=0, prepend=-1).any(1))
    return counts[starts], np.diff(starts, append=len(counts))


def _batches(resamples: int, kinds: int) -> Iterator[int]:
    step = max(1, _DRAWS_AT_ONCE // kinds)
    return (min(step, resamples - done) for done in range(0, resamples, step))


def _resampled(rows: np.ndarray, frequencies: np.ndarray, resamples: int, random: np.random.Generator) -> np.ndarray:
    """The sums of units drawn with replacement, shape (resamples, columns)."""
    units = frequencies.sum()
    return np.vstack(
        [random.multinomial(units, frequencies / units, size) @ rows for size in _batches(resamples, len(rows))]
    )


def _percentile_interval(values: np.ndarray) -> list[float]:
    return np.quantile(values, [(1 - _LEVEL) / 2, (1 + _LEVEL) / 2]).tolist()


def interval(measure: Measure, resamples: int, seed: int) -> list[float] | None:
    """The 95% percentile interval of the accuracy or F1. None with fewer than two units."""
    rows, frequencies = _distinct(measure.counts)
    if frequencies.sum() < 2 or not resamples:
        return None
    return _percentile_interval(measure.score(_resampled(rows, frequencies, resamples, np.random.default_rng(seed))))


def difference(first: Measure, second: Measure, resamples: int, seed: int) -> dict[str, Any]:
    """The first's accuracy or F1 less the second's, with a paired bootstrap interval and a permutation test."""
    units, width = max(len(first.counts), len(second.counts)), first.counts.shape[1]
    paired = np.hstack([np.pad(one.counts, ((0, units - len(one.counts)), (0, 0))) for one in (first, second)])
    rows, frequencies = _distinct(paired)

    def gap(sums: np.ndarray) -> np.ndarray:
        return first.score(sums[..., :width]) - first.score(sums[..., width:])

    total = frequencies @ rows
    result = {"difference": float(gap(total)), "interval": None, "p_value": None}
    if frequencies.sum() < 2 or not resamples:
        return result
    random = np.random.default_rng(seed)
    # If the systems were equally good, swapping their answers in any unit would be as likely as not.
    swap = np.roll(rows, width, axis=1) - rows
    swapped = [
        total + random.binomial(frequencies, 0.5, (size, len(rows))) @ swap for size in _batches(resamples, len(rows))
    ]
    as_large = np.count_nonzero(abs(gap(np.vstack(swapped))) >= abs(gap(total)) - 1e-9)
    return result | {
        "interval": _percentile_interval(gap(_resampled(rows, frequencies, resamples, random))),
        "p_value": (int(as_large) + 1) / (resamples + 1),
    }
