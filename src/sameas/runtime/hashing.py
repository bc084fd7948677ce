"""Hashes of rows of numbers that are the same on every machine, and looking them up."""

import numpy as np

from sameas.runtime.jit import bare_kernel


def mixed(*columns: np.ndarray) -> np.ndarray:
    """An int64 hash of each row of some integer columns, by SplitMix64's finaliser."""
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state += column.astype(np.int64, copy=False).view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            state ^= state >> np.uint64(shift)
            state *= np.uint64(multiplier)
        state ^= state >> np.uint64(31)
    return state.view(np.int64)


def looked_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray, default: float = 0) -> np.ndarray:
    """The values of the wanted keys. `keys` is sorted."""
    if not len(keys):
        return np.full(len(wanted), default, values.dtype)
    places = np.minimum(spans_of(keys, wanted)[:, 0], len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], default)


def spans_of(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """[wanted, 2]: where each one's run starts and stops among the sorted `keys`."""
    spans = np.zeros((len(wanted), 2), np.int64)
    if len(keys):
        _gallop(keys, wanted.astype(np.int64), np.argsort(wanted), spans)
    return spans


@bare_kernel
def _gallop(keys: np.ndarray, wanted: np.ndarray, order: np.ndarray, spans: np.ndarray) -> None:
    """An exponential search from each key to the next stays in the cache, as `searchsorted` does not."""
    low = 0
    for query in order:
        step = 16
        while low + step <= len(keys) and keys[low + step - 1] < wanted[query]:
            low, step = low + step, 2 * step
        while step > 1:
            step >>= 1
            low += step * (keys[min(low + step, len(keys)) - 1] < wanted[query])
        low = high = min(low, len(keys))
        while high < len(keys) and keys[high] == wanted[query]:
            high += 1
        spans[query, 0], spans[query, 1] = low, high
