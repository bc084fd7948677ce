"""Lists of numbers between Arrow and NumPy, and hashes of them that are the same on every machine."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.formats.arrays import Column, from_numpy, single_chunk, to_numpy
from sameas.runtime.ragged import Lists, starts


def is_list(column: Column) -> bool:
    return pa.types.is_list(column.type) or pa.types.is_large_list(column.type)


def lists_of(column: Column) -> Lists:
    start, values = flattened(column)
    return Lists(start, to_numpy(values))


def list_column(lists: Lists, present: np.ndarray | None = None) -> pa.Array:
    offsets, values = from_numpy(lists.start.astype(np.int32)), from_numpy(lists.values)
    return pa.ListArray.from_arrays(offsets, values, mask=None if present is None else from_numpy(~present))


def list_hashes(lists: Lists) -> np.ndarray:
    """One for each list, whatever the order within it."""
    return np.diff(np.append(0, np.cumsum(mixed(lists.values)))[lists.start])


def flattened(column: Column) -> tuple[np.ndarray, pa.Array]:
    """Where each list starts, and all their values. A null is an empty list."""
    lists = single_chunk(column)
    lengths = pc.list_value_length(lists)
    if lists.null_count:
        lengths = pc.coalesce(lengths, from_numpy(np.zeros(1, np.int32))[0])
    return starts(to_numpy(lengths)), pc.list_flatten(lists)


def encoded(values: Column) -> tuple[np.ndarray, pa.Array]:
    """Each value's number, in order of first appearance, and the distinct values."""
    dictionary = pc.dictionary_encode(single_chunk(values))
    return to_numpy(dictionary.indices), dictionary.dictionary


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
