"""Tables as JSON Lines. A column gets an Arrow type if that loses nothing, and otherwise holds each value's JSON."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.arrays import Column, from_numpy, string_array
from sameas.formats.encodings import decode
from sameas.formats.json_values import json_values
from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import format_suffix
from sameas.formats.tables.cells import is_json, json_value, python_values
from sameas.formats.tables.json_objects import rows_within
from sameas.formats.tables.layout import check_cells

_ABSENT = object()
_SURROGATE = re.compile("[\ud800-\udfff]")
_ROWS_AT_ONCE = 20_000
_ROW_A_LINE = (".jsonl", ".ndjson")


class _NumberText(str):
    """A number that Python would spell another way, such as 1.50, 1e5 or one of thirty digits."""


def _integer(text: str) -> int | _NumberText:
    return int(text) if len(text) <= 18 and text != "-0" else _NumberText(text)


def _float(text: str) -> float | _NumberText:
    value = float(text)
    return value if repr(value) == text else _NumberText(text)


def _source(value: Any) -> str:
    if isinstance(value, _NumberText):
        return value
    if isinstance(value, list):
        return f"[{', '.join(map(_source, value))}]"
    if isinstance(value, dict):
        return _object([f"{json_value(key)}: {_source(item)}" for key, item in value.items()])
    return json_value(value)


def _object(members: list[str]) -> str:
    return "{" + ", ".join(members) + "}"


def _records(text: str, name: str) -> Iterator[dict[str, Any]]:
    """Objects one after another, however they are spread over lines, or arrays of them."""
    decoder = json.JSONDecoder(parse_int=_integer, parse_float=_float)
    values = list(json_values(text, name, decoder, "Each line should hold one whole object."))
    if len(values) == 1 and isinstance(whole := values[0][1], dict) and format_suffix(name) not in _ROW_A_LINE:
        values = [(1, rows_within(whole, name))]
    for line, value in values:
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                raise SameasError(f'{name}, line {line}: a row must be an object, such as {{"name": "Ada"}}.')
            yield record


def _column(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str} and not _SURROGATE.search("".join(filter(None, values))):
        return string_array(values)
    if kinds in ({int}, {float}, {bool}):
        (kind,) = kinds
        filled: np.ndarray = np.array([kind() if value is None else value for value in values], kind)
        return from_numpy(filled, np.array([value is not None for value in values]))
    sources = string_array([None if value is _ABSENT else _source(value) for value in values])
    return pa.ExtensionArray.from_storage(pa.json_(sources.type), sources)


def read_json_lines(data: bytes, name: str, options: ReadOptions) -> pa.Table:
    records = list(_records(decode(data, name, options.encoding), name))
    keys = list(dict.fromkeys(key for record in records for key in record))
    if not keys:
        raise SameasError(f'{name}: there are no values in it. Each line should hold one, such as {{"name": "Ada"}}.')
    limits.check_columns(len(keys), name)
    limits.padding(name, len(data)).add(len(records) * len(keys))
    columns = [_column([record.get(key, _ABSENT) for record in records]) for key in keys]
    table = pa.Table.from_arrays(columns, names=[key.encode(errors="backslashreplace").decode() for key in keys])
    check_cells(table, name)
    return table


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return {key: _finite(item) for key, item in value.items()} if isinstance(value, dict) else value


def _members(key: str, column: Column) -> list[str | None]:
    prefix = f"{json_value(key)}: "
    if is_json(column):
        return [source and prefix + source.replace("\n", " ") for source in column.to_pylist()]
    if column.type == pa.float32():
        column = column.cast(pa.string()).cast(pa.float64())
    if pa.types.is_decimal(column.type):
        return [prefix + ("null" if value is None else str(value)) for value in column.to_pylist()]
    return [prefix + json_value(_finite(value)) for value in python_values(column)]


def write_json_lines(table: pa.Table, stream: BinaryIO) -> None:
    for batch in table.to_batches(_ROWS_AT_ONCE):
        rows = zip(*map(_members, batch.column_names, batch.columns), strict=True)
        stream.write("".join(_object([member for member in row if member]) + "\n" for row in rows).encode())
