"""Columns between Arrow and SQL."""

import datetime
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from sameas.formats.arrays import Column, single_chunk, string_array
from sameas.formats.tables.cells import cell_text, is_json, json_value, python_values
from sameas.formats.tables.layout import unique_names

DECLARED = b"sameas.sql_type"
"""Field metadata: the engine and the type that a column was read from, so that it goes back as that type."""

_ROWS_AT_ONCE = 20_000
_SQL_TYPES = {
    "BOOLEAN": pa.types.is_boolean,
    "SMALLINT": lambda kind: kind in (pa.int8(), pa.uint8(), pa.int16()),
    "INTEGER": lambda kind: kind in (pa.uint16(), pa.int32()),
    "BIGINT": lambda kind: kind in (pa.uint32(), pa.int64()),
    "NUMERIC": lambda kind: kind == pa.uint64() or pa.types.is_decimal(kind),
    "REAL": pa.types.is_float32,
    "DOUBLE PRECISION": pa.types.is_floating,
    "DATE": pa.types.is_date,
    "TIME": pa.types.is_time,
    "TIMESTAMPTZ": lambda kind: pa.types.is_timestamp(kind) and kind.tz,
    "TIMESTAMP": pa.types.is_timestamp,
    "INTERVAL": pa.types.is_duration,
    "BYTEA": lambda kind: "binary" in str(kind) and not pa.types.is_nested(kind),
    "JSONB": lambda kind: pa.types.is_nested(kind) or isinstance(kind, pa.JsonType),
}


def quoted(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def table_read(engine: str, names: Sequence[str], types: Sequence[str], columns: Sequence[Column]) -> pa.Table:
    fields = [
        pa.field(name, column.type, metadata={DECLARED: f"{engine} {kind}"})
        for name, kind, column in zip(unique_names(names), types, columns, strict=True)
    ]
    return pa.Table.from_arrays(columns, schema=pa.schema(fields))


def declared_type(field: pa.Field, engine: str) -> str | None:
    """It may come from any Parquet file, so it is checked or quoted before it goes into a statement."""
    origin, _, kind = (field.metadata or {}).get(DECLARED, b"").decode(errors="replace").partition(" ")
    return kind if origin == engine else None


def sql_type(kind: pa.DataType) -> str:
    """As PostgreSQL calls it."""
    return next((name for name, fits in _SQL_TYPES.items() if fits(kind)), "TEXT")


def array_text(value: Any) -> str:
    """A list as PostgreSQL writes an array."""
    if value is None:
        return "NULL"
    if isinstance(value, list | tuple):
        return "{" + ",".join(map(array_text, value)) + "}"
    text = cell_text(value)
    if text and text.upper() != "NULL" and not re.search(r'[{},"\\\s]', text, re.ASCII):
        return text
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def interval_text(value: datetime.timedelta) -> str:
    """As PostgreSQL and DuckDB write it: "3 days 01:30:00"."""
    days, _, clock = str(value).rpartition(", ")
    clock = clock.zfill(15).rstrip("0") if value.microseconds else clock.zfill(8)
    return f"{days} {clock}".removesuffix(" 00:00:00").strip()


def as_json(texts: Column) -> pa.Array:
    return pa.ExtensionArray.from_storage(pa.json_(texts.type), single_chunk(texts))


def typed(values: Sequence[Any]) -> pa.Array:
    """Python values in the type that they share, or else as text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds - {str} and (len(kinds) == 1 or kinds == {int, float}):
        with suppress(pa.ArrowException, OverflowError):
            return pa.array(values)
    return string_array([None if value is None else cell_text(value) for value in values])


def plain(table: pa.Table) -> pa.Table:
    """Without dictionaries, columns of no type, and JSON that stands for mixed or absent values."""
    for at, (field, column) in enumerate(zip(table.schema, table.columns, strict=True)):
        if pa.types.is_dictionary(field.type):
            column = column.cast(field.type.value_type)
        elif pa.types.is_null(field.type):
            column = column.cast(pa.string())
        elif is_json(column) and DECLARED not in (field.metadata or {}):
            values = [source and json.loads(source) for source in column.to_pylist()]
            column = column if any(isinstance(value, dict | list) for value in values) else typed(values)
        table = table.set_column(at, field.with_type(column.type), column)
    return table


def sql_rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    """Python values, with nested ones as JSON."""
    for batch in table.to_batches(_ROWS_AT_ONCE):
        yield from zip(*map(_sql_values, batch.columns), strict=True)


def _sql_values(column: pa.Array) -> list[Any]:
    values = python_values(column)
    return (
        [None if value is None else json_value(value) for value in values]
        if pa.types.is_nested(column.type)
        else values
    )
