"""Hashes of rows of numbers that are the same on every machine, and looking them up."""

import numpy as np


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
    order, places = np.argsort(wanted), np.empty(len(wanted), np.int64)
    places[order] = np.minimum(np.searchsorted(keys, wanted[order]), len(keys) - 1)  # in order, to stay in the cache
    return np.where(keys[places] == wanted, values[places], default)
