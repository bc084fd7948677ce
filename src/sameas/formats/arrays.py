"""Arrow arrays from and to Python and NumPy. PyArrow's own ways import pandas, which takes longer than most reads."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Column: TypeAlias = pa.Array | pa.ChunkedArray

_LARGEST_STRING_BUFFER = 2**31 - 1


def _bits(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def string_array(texts: Sequence[str | None]) -> pa.Array:
    try:
        encoded, validity = list(map(str.encode, texts)), None  # type: ignore[arg-type]
    except (TypeError, UnicodeError):
        encoded = [text.encode(errors="backslashreplace") if text else b"" for text in texts]
        validity = _bits(np.array([text is not None for text in texts]))
    offsets = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(texts)), out=offsets[1:])
    large = offsets[-1] > _LARGEST_STRING_BUFFER
    buffers = [validity, pa.py_buffer(offsets if large else offsets.astype(np.int32)), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string() if large else pa.string(), len(texts), buffers)


def string_bytes(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each text starts, and their UTF-8 one after another, without a copy."""
    if not len(texts):
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    _, offsets, data = texts.buffers()
    width = np.int64 if pa.types.is_large_string(texts.type) else np.int32
    start = np.frombuffer(offsets, width, texts.offset + len(texts) + 1)[texts.offset :]
    return start - start[0], np.frombuffer(data or b"", np.uint8)[start[0] : start[-1]]


def string_scalar(text: str) -> pa.Scalar:
    return string_array([text])[0]


def from_numpy(values: np.ndarray, present: np.ndarray | None = None) -> pa.Array:
    """An array of numbers or booleans, with nulls where `present` is false."""
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if present is None else _bits(present)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def single_chunk(column: Column) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks) if column.num_chunks else pa.nulls(0, column.type)


def to_numpy(column: Column) -> np.ndarray:
    """Convert a column of numbers or booleans that has no nulls. The result may be read-only."""
    if pa.types.is_boolean(column.type):
        return to_numpy(pc.cast(column, pa.uint8())).view(bool)
    return np.from_dlpack(single_chunk(column))


def floats(column: Column) -> np.ndarray:
    """A column of doubles, with NaN for its nulls."""
    return to_numpy(pc.coalesce(column, from_numpy(np.full(1, np.nan))[0]))


def as_column(values: Column | np.ndarray | Sequence) -> Column:
    if isinstance(values, Column):
        return values
    if isinstance(values, np.ndarray) and values.dtype.kind in "biuf":
        return from_numpy(values)
    if isinstance(values, list) and all(value is None or isinstance(value, str) for value in values):
        return string_array(values)
    return pa.array(values)


def string_table(names: Sequence[str], columns: Sequence[Sequence[str]]) -> pa.Table:
    return pa.Table.from_arrays([string_array(column) for column in columns], names=list(names))


def arrow_copy(text: pa.Buffer) -> pa.Buffer:
    """A copy in Arrow's own memory, which can be freed without the GIL.

    PyArrow's threads may let go of their input after a read has returned. If Python is exiting by then, asking for the
    GIL aborts the process.
    """
    copy = pa.allocate_buffer(text.size)
    pa.FixedSizeBufferWriter(copy).write(text)
    return copy


def sorted_distinct(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The sorted distinct texts, and each text's index among them."""
    encoded = pc.dictionary_encode(texts)
    order = pc.sort_indices(encoded.dictionary)
    place = np.empty(len(order), np.int32)
    place[to_numpy(order)] = np.arange(len(order))
    return encoded.dictionary.take(order), place[to_numpy(encoded.indices)]


def encoded(values: Column) -> tuple[np.ndarray, pa.Array]:
    """Each value's number, in order of first appearance, and the distinct values."""
    dictionary = pc.dictionary_encode(single_chunk(values))
    return to_numpy(dictionary.indices), dictionary.dictionary
