"""Multi-focal attention: the sum of the K largest values, and its smooth form.

Globerson et al. 2016, "Collective Entity Resolution with Multi-Focal Attention", sections 3.1.2 and 3.1.3.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from sameas.errors import SameasError
from sameas.runtime.jit import bare_kernel


def soft_top_k(values: ArrayLike, k: int, beta: float = math.inf) -> tuple[np.ndarray, np.ndarray]:
    """smx_K of Eq. 6 over the last axis, and its gradient, by Proposition 3.1. An infinite `beta` gives amx_K.

    Minus infinity marks an absent value. With `k` or fewer values present, they are all summed.
    Returns arrays of shapes (...) and (..., n); the gradient is the attention that each value gets.
    """
    if not k >= 1 or not beta > 0:
        raise SameasError(f"Attention needs k of 1 or more and beta above 0, not k={k} and beta={beta}.")
    given = np.atleast_1d(np.asarray(values, np.float64))
    rows = np.require(given.reshape(math.prod(given.shape[:-1]), given.shape[-1]), requirements=["C", "W"])
    totals, weights = np.zeros(len(rows)), np.zeros(rows.shape)
    k = min(int(k), rows.shape[1])
    _attend(rows, k, float(beta), np.empty(k + 1, np.int64), totals, weights)
    return totals.reshape(given.shape[:-1]), weights.reshape(given.shape)


@bare_kernel
def _attend(rows: np.ndarray, k: int, beta: float, top: np.ndarray, totals: np.ndarray, weights: np.ndarray) -> None:
    n = rows.shape[1]
    for row in range(len(rows)):
        z, u = rows[row], weights[row]
        present = 0
        for j in range(n):
            if z[j] > -np.inf:
                place = present if present < k else k
                present += 1
                while k < n and place > 0 and z[top[place - 1]] < z[j]:
                    top[place] = top[place - 1]
                    place -= 1
                top[place] = j
        saturated = present if present < k else k
        if present > k and beta < np.inf:
            for rank in range(k - 1):
                u[top[rank]] = 1.0
            # The tail's exponentials are kept relative to its largest value, so no beta overflows them.
            saturated, peak, tail = k - 1, z[top[k - 1]], 0.0
            for j in range(n):
                if u[j] == 0.0:
                    tail += math.exp(beta * (z[j] - peak))
            while saturated > 0 and beta * (z[top[saturated - 1]] - peak) < math.log(tail / (k - saturated)):
                saturated -= 1
                tail = 1.0 + tail * math.exp(beta * (peak - z[top[saturated]]))
                peak = z[top[saturated]]
            spread = k - saturated
            totals[row] = spread * (peak + math.log(tail / spread) / beta)
            for j in range(n):
                u[j] = spread * math.exp(beta * (z[j] - peak)) / tail
        for rank in range(saturated):
            totals[row] += z[top[rank]]
            u[top[rank]] = 1.0
