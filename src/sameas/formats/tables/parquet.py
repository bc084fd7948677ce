"""Reading Parquet. A small file can unpack to more than fits in memory, so its size is checked first."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.arrays import arrow_copy
from sameas.formats.tables.frames import as_arrow
from sameas.formats.tables.layout import check_cells

_BYTES_A_VALUE = 4


@contextmanager
def checked_parquet(file: Any, name: str, size: int) -> Iterator[pq.ParquetFile]:
    """Open a file of `size` bytes, and check it against the limits. Errors in reading it are reported as damage."""
    try:
        with pq.ParquetFile(file, pre_buffer=False) as opened:
            limits.check_columns(len(opened.schema_arrow), name)
            growth = limits.unpacking(name, "If it is what you meant to give, save it as CSV.", size)
            growth.add(unpacked_size(file, limits.UNPACKING.of(size)))
            yield opened
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise SameasError(f"{name}: this is not a whole Parquet file ({error}). Copy or export it again.") from error


def read_parquet(data: bytes, name: str) -> pa.Table:
    with checked_parquet(pa.BufferReader(arrow_copy(pa.py_buffer(data))), name, len(data)) as file:
        table = as_arrow(file.read())
        table.validate(full=True)  # text that is not UTF-8 would fail wherever it is first used
    check_cells(table, name)
    return table


def unpacked_size(file: Any, limit: int) -> int:
    """The decoded size, counted only up to `limit`. Stated sizes are too low, as a repeated value is stored once."""
    about = pq.read_metadata(file)
    groups = [about.row_group(number) for number in range(about.num_row_groups)]
    chunks = [(about.schema.column(n), group.column(n)) for group in groups for n in range(about.num_columns)]
    stated = sum(
        max(chunk.total_uncompressed_size, chunk.num_values * max(column.length, _BYTES_A_VALUE))
        for column, chunk in chunks
    )
    if stated > limit:
        return stated
    texts = {
        column.path for column, chunk in chunks if column.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page
    }
    size = 0
    with pq.ParquetFile(file, read_dictionary=list(texts), pre_buffer=False) as reader:
        for number in range(len(groups)):
            for batch in reader.iter_batches(1 << 18, [number], use_threads=False):
                if (size := size + sum(map(_decoded_size, batch.columns))) > limit:
                    return size
    return size


def _decoded_size(values: pa.Array) -> int:
    if isinstance(values, pa.DictionaryArray):
        lengths = pc.binary_length(values.dictionary).take(values.indices)
        return values.indices.nbytes + (pc.sum(lengths).as_py() or 0)
    if isinstance(values, pa.StructArray):
        return sum(map(_decoded_size, values.flatten()))
    return _decoded_size(values.values) if pa.types.is_nested(values.type) else values.nbytes
