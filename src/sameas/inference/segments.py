"""A distribution over sets of spans that do not overlap: a semi-Markov model with no transition scores."""

import numpy as np

from sameas.runtime.jit import kernel


@kernel
def span_probabilities(scores: np.ndarray) -> np.ndarray:
    """The probability that each span is chosen, if a set of spans has the odds exp(the sum of their scores).

    `scores[i, n]` is for the n + 1 positions from i. Spans that run past the end get the probability 0.
    """
    size, longest = scores.shape
    before, after = np.zeros(size + 1), np.zeros(size + 1)
    for stop in range(1, size + 1):
        total = before[stop - 1]
        for n in range(min(longest, stop)):
            total = _log_sum(total, before[stop - n - 1] + scores[stop - n - 1, n])
        before[stop] = total
    probabilities = np.zeros((size, longest))
    for start in range(size - 1, -1, -1):
        total = after[start + 1]
        for n in range(min(longest, size - start)):
            onward = scores[start, n] + after[start + n + 1]
            probabilities[start, n] = np.exp(before[start] + onward - before[size])
            total = _log_sum(total, onward)
        after[start] = total
    return probabilities


@kernel
def _log_sum(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high if high - low > 30 else high + np.log1p(np.exp(low - high))
