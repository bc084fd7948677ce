"""A row's cells as one JSON object of texts, and back to a table with its types."""

import base64
import datetime
import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from sameas.formats.arrays import Column, arrow_copy, single_chunk, string_array
from sameas.formats.tables.cells import (
    cell_text,
    is_json,
    is_string,
    json_value,
    text_column,
    with_nulls_of,
    written_text,
)
from sameas.formats.tables.databases.columns import DECLARED, array_text, declared_type, interval_text
from sameas.runtime.parallel import spans

Cells = dict[str, str]
"""Nulls are left out, and lists and objects are JSON text."""

_ROWS_A_BATCH, _BLOCK_BYTES = 50_000, 1 << 22


def schema_as_text(schema: pa.Schema) -> str:
    return base64.b64encode(schema.remove_metadata().serialize()).decode()


def schema_from_text(text: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(text)))


def _is_nested(kind: pa.DataType) -> bool:
    return pa.types.is_nested(kind) or isinstance(kind, pa.JsonType)


def _is_binary(kind: pa.DataType) -> bool:
    return pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind)


def _texts(column: Column) -> list[str | None]:
    if is_json(column) or is_string(column):
        return column.to_pylist()
    if _is_binary(column.type):
        return [None if value is None else value.decode("latin-1") for value in column.to_pylist()]
    texts = written_text(column) if _is_nested(column.type) else text_column(column)
    return with_nulls_of(column, texts).to_pylist()


def as_json(table: pa.Table) -> list[str]:
    names, encode = table.column_names, msgspec.json.encode
    return [
        encode({name: text for name, text in zip(names, row, strict=True) if text is not None}).decode()
        for start, stop in spans(len(table), _ROWS_A_BATCH)
        for row in zip(*map(_texts, table[start:stop].columns), strict=True)
    ]


def from_json(text: str) -> Cells:
    try:
        return msgspec.json.decode(text, type=Cells)
    except msgspec.DecodeError as error:
        raise json.JSONDecodeError(str(error), "", 0) from None


def from_values(row: Mapping[str, Any], schema: pa.Schema) -> Cells:
    """From Python values under the schema's names, spelt as the same values are when a batch run reads them."""

    def text(value: Any, field: pa.Field) -> str:
        kind = field.type
        if isinstance(value, bytes) and _is_binary(kind):
            return value.decode("latin-1")
        if _is_nested(kind):
            written = json_value(value)
        elif isinstance(value, list | tuple) and (declared_type(field, "postgres") or "").endswith("[]"):
            written = array_text(value)
        elif isinstance(value, datetime.timedelta) and DECLARED in (field.metadata or {}) and kind == pa.string():
            written = interval_text(value)
        else:
            written = cell_text(int(value) if isinstance(value, bool) and _is_number(kind) else value)
        return _respelt(written.encode(errors="backslashreplace").decode(), kind)

    return {field.name: text(row[field.name], field) for field in schema if _is_given(row.get(field.name))}


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _respelt(text: str, kind: pa.DataType) -> str:
    """As its type writes it, as "7.50" for "7.5", unless that loses something, such as the zeros of "007"."""
    is_number = _is_number(kind) and not re.match(r"\+|-?0\d", text)
    if is_number or pa.types.is_timestamp(kind) or pa.types.is_boolean(kind):
        with suppress(pa.ArrowException, ValueError, ArithmeticError):
            (own,) = _texts(_cast(string_array([text]), kind))
            if own and (not is_number or Decimal(own) == Decimal(text)):
                return own
    return text


def _is_given(value: Any) -> bool:
    if isinstance(value, float):
        return not math.isnan(value)
    return type(value).__name__ not in ("NoneType", "NAType", "NaTType")  # the last two are pandas' nulls


def as_values(cells: Cells, schema: pa.Schema) -> dict[str, Any]:
    """Every column's text, or None. Lists and objects are themselves."""
    texts = ((field, cells.get(field.name)) for field in schema)
    return {field.name: _parsed(text) if text and _is_nested(field.type) else text for field, text in texts}


def _parsed(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    return text  # it was stored when its column held plain text


def _as_json_text(text: str) -> str:
    """JSON stays as it was written, since its numbers may have any number of digits."""
    return json_value(text) if _parsed(text) is text else text


def _with_json(texts: list[Column], schema: pa.Schema) -> pa.Table:
    """A table that compares as the typed one does, and is quicker to make."""

    def as_json_column(column: Column) -> pa.Array:
        sources = string_array([_as_json_text(text) if text else None for text in column.to_pylist()])
        return pa.ExtensionArray.from_storage(pa.json_(sources.type), sources)

    columns = [
        as_json_column(each) if _is_nested(field.type) else each for each, field in zip(texts, schema, strict=True)
    ]
    return pa.Table.from_arrays(columns, names=schema.names)


def text_table(rows: Sequence[Cells], schema: pa.Schema) -> pa.Table:
    return _with_json([string_array([cells.get(name) for cells in rows]) for name in schema.names], schema)


def parsed_table(rows: Sequence[str], schema: pa.Schema) -> pa.Table:
    """`text_table` for many rows, from their JSON."""
    from pyarrow import json as arrow_json

    if not rows:
        return text_table([], schema)
    lines = pa.BufferReader(arrow_copy(pa.py_buffer("\n".join(rows).encode())))
    blocks = arrow_json.ReadOptions(use_threads=False, block_size=4 * max(map(len, rows)) + _BLOCK_BYTES)
    texts = pa.schema(dict.fromkeys(schema.names, pa.string()))
    columns = arrow_json.ParseOptions(explicit_schema=texts, unexpected_field_behavior="ignore")
    return _with_json(arrow_json.read_json(lines, blocks, columns).columns, schema)


def with_types(texts: pa.Table, schema: pa.Schema) -> pa.Table:
    """A column stays text if its type cannot hold every cell as it is, as when a live row gave "007" for a number."""
    columns = [_typed(column, field.type) for column, field in zip(texts.columns, schema, strict=True)]
    fields = [
        field.with_nullable(True) if column.type == field.type else pa.field(field.name, column.type)
        for column, field in zip(columns, schema, strict=True)
    ]
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))


def _typed(texts: Column, kind: pa.DataType) -> Column:
    if texts.type == kind:
        return texts
    with suppress(pa.ArrowException, ValueError, OverflowError):
        typed = _cast(single_chunk(texts), kind)
        if [text or "" for text in _texts(typed)] == [text or "" for text in texts.to_pylist()]:
            return typed
    return texts


def _cast(texts: pa.Array, kind: pa.DataType) -> pa.Array:
    if isinstance(kind, pa.JsonType):
        return texts
    if pa.types.is_dictionary(kind):
        return _cast(texts, kind.value_type).dictionary_encode().cast(kind)
    if pa.types.is_nested(kind):
        values = [json.loads(text) if text else None for text in texts.to_pylist()]
        with suppress(pa.ArrowException):
            return pa.array(values, kind)
        # Dates and decimals within it are text. Arrow cannot cast the blanks that it keeps under a null.
        return pa.array([value and pa.array([value]).cast(kind)[0].as_py() for value in values], kind)
    if _is_binary(kind):
        return pa.array([text if text is None else text.encode("latin-1") for text in texts.to_pylist()], kind)
    if pa.types.is_time(kind):
        return pa.array([datetime.time.fromisoformat(text) if text else None for text in texts.to_pylist()], kind)
    if pa.types.is_null(kind):
        return pa.nulls(len(texts))
    if is_string(pa.nulls(0, kind)):
        return texts.cast(kind)
    return pc.if_else(pc.utf8_length(texts).cast(pa.bool_()), texts, pa.nulls(len(texts), texts.type)).cast(kind)
