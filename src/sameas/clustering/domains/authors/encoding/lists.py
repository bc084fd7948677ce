"""Lists of numbers between Arrow and NumPy, and hashes of them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.formats.arrays import Column, from_numpy, single_chunk, to_numpy
from sameas.runtime.hashing import mixed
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
