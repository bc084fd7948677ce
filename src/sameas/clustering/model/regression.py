"""Penalised logistic regression, which fits the models of both records and authors to labels."""

import numpy as np

_NEWTON_STEPS = 25
_PINNED = 1e8  # a penalty that holds a weight at its centre


def signed_regression(
    features: np.ndarray,
    targets: np.ndarray,
    centre: np.ndarray,
    penalties: np.ndarray,
    counts: np.ndarray,
    signs: np.ndarray,
) -> np.ndarray:
    """A weight that comes out against its sign (1, -1, or 0 for either) is held at 0, and the rest are fitted again."""
    is_pinned = np.zeros(len(centre), bool)
    while True:
        held = np.where(is_pinned, 0, centre), np.where(is_pinned, _PINNED, penalties)
        weights = np.where(is_pinned, 0, logistic_regression(features, targets, *held, counts))
        if not (is_wrong := weights * signs < 0).any():
            return weights
        is_pinned |= is_wrong


def logistic_regression(
    features: np.ndarray, targets: np.ndarray, centre: np.ndarray, penalties: np.ndarray, counts: np.ndarray | float = 1
) -> np.ndarray:
    """Newton's method on the log-loss of features [examples, weights] plus `penalties * (weights - centre)² / 2`."""

    def loss(weights: np.ndarray) -> float:
        scores = (features @ weights.astype(features.dtype)).astype(float)
        return float(
            np.sum(counts * (np.logaddexp(0, scores) - targets * scores)) + penalties @ (weights - centre) ** 2 / 2
        )

    weights, lowest = centre.astype(float), loss(centre)
    for _ in range(_NEWTON_STEPS):
        probability = (1 + np.tanh(features @ weights.astype(features.dtype) / 2)) / 2
        gradient = (counts * (probability - targets)).astype(features.dtype) @ features + penalties * (weights - centre)
        scaled = features * np.sqrt(counts * probability * (1 - probability)).astype(features.dtype)[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(penalties), gradient)
        while (reached := loss(weights - step)) > lowest and np.abs(step).max() > 1e-6:
            step /= 2
        weights, gain, lowest = weights - step, lowest - reached, reached
        if gain < 1e-5 * lowest:
            break
    return weights
