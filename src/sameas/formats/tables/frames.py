"""pandas, Polars and Arrow tables in, and the same kind out. Neither pandas nor Polars is imported here."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.arrays import as_column, string_array
from sameas.formats.tables.cells import cell_text
from sameas.formats.tables.layout import find_column, unique_names


def _is_frame(table: Any, library: str) -> bool:
    return library in sys.modules and isinstance(table, sys.modules[library].DataFrame)


def _objects_as_text(values: Any, missing: Any) -> pa.Array:
    plain = (value.tolist() if isinstance(value, np.ndarray) else value for value in values)
    return string_array([None if absent else cell_text(value) for value, absent in zip(plain, missing, strict=True)])


def _from_pandas(series: Any) -> pa.Array:
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return _objects_as_text(series, series.isna())


def _from_polars(series: Any) -> pa.Array:
    if series.dtype == sys.modules["polars"].Object:
        return _objects_as_text(series, series.is_null())
    return series.to_arrow()


def as_arrow(table: Any, index: str | None = None) -> pa.Table:
    """The table's columns, under distinct names. A column of mixed types becomes text.

    A pandas index is left out, unless it is called `index` and no column is: then it is the first column.
    """
    if _is_frame(table, "pandas"):
        names = [str(name) for name in table.columns]
        columns = [_from_pandas(series) for _, series in table.items()]
        levels = [name for name in table.index.names if isinstance(name, str)]
        if index and not find_column(names, index) and (level := find_column(levels, index)):
            names, columns = [level, *names], [_from_pandas(table.index.get_level_values(level)), *columns]
    elif _is_frame(table, "polars"):
        names, columns = table.columns, [_from_polars(series) for series in table.get_columns()]
    elif hasattr(table, "__arrow_c_stream__") and type(table).__name__ not in ("Series", "ChunkedArray"):
        arrow = table if isinstance(table, pa.Table) else pa.RecordBatchReader.from_stream(table).read_all()
        return arrow.rename_columns(unique_names(arrow.column_names)) if _repeats(arrow.column_names) else arrow
    else:
        raise SameasError(f"Expected a pandas, Polars or Arrow table, but got a {type(table).__name__}.")
    return pa.Table.from_arrays(columns, names=unique_names(names) if _repeats(names) else names)


def _repeats(names: list[str]) -> bool:
    return len(set(names)) < len(names)


def _for_pandas(column: pa.ChunkedArray) -> Any:
    """Arrow cannot hand back categories of intervals or periods, as `pandas.cut` makes, so they become plain values."""
    if pa.types.is_dictionary(column.type) and isinstance(column.type.value_type, pa.BaseExtensionType):
        return pa.chunked_array([part.dictionary.take(part.indices) for part in column.chunks], column.type.value_type)
    return column


def like(original: Any, table: pa.Table) -> Any:
    """`table` as the kind of table that `original` is."""
    if _is_frame(original, "pandas"):
        frame = pa.table(list(map(_for_pandas, table.columns)), table.column_names).to_pandas()
        for name, column in zip(table.column_names, table.columns, strict=True):
            if pa.types.is_integer(column.type) and column.null_count:  # as floats, large ids would change
                frame[name] = sys.modules["pandas"].array(
                    column.to_pylist(), str(column.type).title().replace("Ui", "UI")
                )
        return frame
    if _is_frame(original, "polars"):
        return sys.modules["polars"].from_arrow(table)
    return table


def with_columns(original: Any, columns: Mapping[str, Any]) -> Any:
    """A copy of `original` with these Arrow arrays, NumPy arrays or lists appended, and nothing else changed."""
    added = pa.Table.from_arrays([as_column(values) for values in columns.values()], names=list(columns))
    if _is_frame(original, "pandas"):
        result = original.copy()
        for name, series in like(original, added).items():
            result.insert(result.shape[1], name, series.array)
        return result
    if _is_frame(original, "polars"):
        return original.hstack(like(original, added))
    result = original if isinstance(original, pa.Table) else as_arrow(original)
    for name, column in zip(added.column_names, added.columns, strict=True):
        result = result.append_column(name, column)
    return result
