"""Multinomial logistic regression over groups of rows, by Newton's method."""

import numpy as np
from numpy.typing import ArrayLike

from sameas.runtime.jit import bare_kernel


def softmax_within(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    starts = sizes.cumsum() - sizes
    odds = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
    return odds / np.add.reduceat(odds, starts).repeat(sizes)


def fit_softmax_above(
    floor: np.ndarray, rows: np.ndarray, sizes: np.ndarray, votes: np.ndarray, start: np.ndarray, penalty: ArrayLike
) -> np.ndarray:
    """`fit_softmax`, dropping any feature whose weight falls below its `floor`, which is 0 or minus infinity."""
    used, weights = np.ones(len(start), bool), np.zeros(len(start))
    while True:
        weights[used] = fit_softmax(
            rows[:, used], sizes, votes, start[used], np.broadcast_to(penalty, len(start))[used]
        )
        if not (low := weights < floor).any():
            return weights
        worst = np.where(low, weights, 0).argmin()
        used[worst], weights[worst] = False, 0


def fit_softmax(
    rows: np.ndarray, sizes: np.ndarray, votes: np.ndarray, start: np.ndarray, penalty: ArrayLike
) -> np.ndarray:
    """Weights under which each group's rows are chosen as often as their `votes` say, pulled towards `start`."""
    weights, pull = start.astype(np.float64), np.broadcast_to(penalty, len(start))
    if not len(sizes):
        return weights
    rows, starts = np.ascontiguousarray(rows, np.float64), sizes.cumsum() - sizes
    totals = np.add.reduceat(votes, starts)

    def loss(trial: np.ndarray) -> tuple[float, np.ndarray]:
        p = softmax_within(rows @ trial, sizes)
        return pull @ (trial - start) ** 2 / 2 - votes @ np.log(p + 1e-300), p

    (current, p), centred = loss(weights), np.empty(rows.shape, np.float32)
    for _ in range(40):
        expected = totals.repeat(sizes) * p
        gradient = (expected - votes) @ rows + pull * (weights - start)
        _centre(rows, starts + sizes, p, np.sqrt(expected), np.empty(len(start)), centred)
        hessian = centred.T @ centred
        step = np.linalg.solve(hessian + np.diag(pull), gradient)
        while (trial := loss(weights - step))[0] > current and np.abs(step).max() > 1e-9:
            step /= 2
        weights -= step
        gain, (current, p) = current - trial[0], trial
        if gain < 1e-5 * current:
            break
    return weights


@bare_kernel
def _centre(
    rows: np.ndarray, stops: np.ndarray, p: np.ndarray, scales: np.ndarray, mean: np.ndarray, centred: np.ndarray
) -> None:
    """Each row less its group's mean under `p`, and scaled. The Hessian is the product of the result with itself."""
    start = 0
    for group in range(len(stops)):
        for column in range(len(mean)):
            mean[column] = 0
        for row in range(start, stops[group]):
            for column in range(len(mean)):
                mean[column] += p[row] * rows[row, column]
        for row in range(start, stops[group]):
            for column in range(len(mean)):
                centred[row, column] = (rows[row, column] - mean[column]) * scales[row]
        start = stops[group]
