"""Cells of any type as text."""

import datetime
import json
import math
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sameas.formats.arrays import Column, single_chunk, string_array, string_scalar

_MOST_PARTS = 100


def is_json(column: Column) -> bool:
    """Whether each cell is the JSON text of a value."""
    return isinstance(column.type, pa.JsonType)


def is_string(column: Column) -> bool:
    return column.type in (pa.string(), pa.large_string(), pa.string_view())


def cell_text(value: Any) -> str:
    """A Python value as comparable text."""
    match value:
        case None:
            return ""
        case str():
            return value
        case bool():
            return "true" if value else "false"
        case float():
            return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case bytes():
            return value.decode(errors="backslashreplace")
        case dict():
            return cell_text(list(value.values()))
        case list() | tuple():
            return "; ".join(filter(None, map(cell_text, value)))
    return str(value)


def _with_numbers_as_text(source: str) -> Any:
    """The JSON value with its numbers as text, since they may have any number of digits."""
    return json.loads(source, parse_int=str, parse_float=_whole_if_possible)


def _whole_if_possible(number: str) -> str:
    return number.removesuffix(".0")


def text_column(column: Column) -> pa.Array:
    """Any column as comparable text, in one array: nulls are "", 60653.0 is "60653", lists are joined with "; "."""
    if pa.types.is_dictionary(column.type):
        encoded = single_chunk(column)
        column = text_column(encoded.dictionary).take(encoded.indices)
    if is_json(column):
        return string_array(
            [cell_text(_with_numbers_as_text(source)) if source else "" for source in column.to_pylist()]
        )
    if is_string(column) or pa.types.is_integer(column.type) or pa.types.is_date(column.type):
        texts = single_chunk(pc.cast(column, pa.string()))
        return pc.coalesce(texts, string_scalar("")) if texts.null_count else texts
    if column.type in (pa.float16(), pa.float32()):
        # By way of text, or 0.1 would become 0.10000000149011612.
        column = pc.cast(pc.cast(column, pa.string()), pa.float64())
    return string_array([cell_text(value) for value in python_values(column)])


def python_values(column: Column) -> list[Any]:
    """`to_pylist`, which refuses nanoseconds unless pandas is installed."""
    if getattr(column.type, "unit", None) == "ns":
        if pa.types.is_timestamp(column.type):
            coarser = pa.timestamp("us", column.type.tz)
        else:
            coarser = pa.time64("us") if pa.types.is_time(column.type) else pa.duration("us")
        try:
            column = pc.cast(column, coarser)
        except pa.ArrowInvalid:
            column = pc.cast(column, pa.string())
    return column.to_pylist()


def json_value(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=cell_text)


def written_text(column: Column) -> pa.Array:
    """A column for a format that has only text. Unlike `text_column` it loses nothing: nested values are JSON."""
    if is_json(column):
        sources = [None if source == "null" else source for source in column.to_pylist()]
        return string_array([json.loads(source) if source and source[0] == '"' else source or "" for source in sources])
    if pa.types.is_nested(column.type):
        return string_array(["" if value is None else json_value(value) for value in column.to_pylist()])
    if column.type == pa.float64():
        # Each distinct number is written once. They are told apart by their bits, as -0.0 equals 0.0.
        bits = pc.dictionary_encode(single_chunk(column).view(pa.int64()))
        column = string_array(list(map(repr, bits.dictionary.view(pa.float64()).to_pylist()))).take(bits.indices)
    return text_column(column)


def object_parts(name: str, column: Column) -> dict[str, pa.Array]:
    """For a column of objects, each key's values as text, under names such as "contact.email". Otherwise nothing."""
    if is_json(column):
        objects = [
            _with_numbers_as_text(source) if source and source[0] == "{" else None for source in column.to_pylist()
        ]
        if 2 * sum(value is not None for value in objects) <= len(column) - column.null_count:
            return {}
    elif pa.types.is_struct(column.type):
        objects = column.to_pylist()
    else:
        return {}
    parts: dict[str, list[str]] = {}

    def spread(path: str, value: Any, row: int) -> None:
        if isinstance(value, dict):
            for key, inner in value.items():
                spread(f"{path}.{key}", inner, row)
        elif value is not None and (path in parts or len(parts) <= _MOST_PARTS):
            if path not in parts:
                parts[path] = [""] * len(objects)
            parts[path][row] = cell_text(value)

    for row, value in enumerate(objects):
        spread(name, value, row)
    # Objects with very many keys are maps, whose keys are data.
    return {path: string_array(parts[path]) for path in sorted(parts)} if len(parts) <= _MOST_PARTS else {}


def of_one_type(columns: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    """Cast columns so that they can be concatenated: to their shared type, else to JSON if one is, else to text."""
    kinds = [column.type for column in columns if column.null_count < len(column)] or [columns[-1].type]
    if all(map(pa.types.is_decimal, kinds)):
        kinds = [max(kinds, key=lambda kind: (kind.scale, kind.precision))]
    if len(set(kinds)) == 1 or (len({kind.id for kind in kinds}) == 1 and _has_inner_type(kinds[-1])):
        with suppress(pa.ArrowException):
            return [_cast(column, kinds[-1]) for column in columns]
    if any(map(is_json, columns)):
        return [column if is_json(column) else _as_json(column) for column in columns]
    return [pa.chunked_array([with_nulls_of(column, written_text(column))]) for column in columns]


def with_nulls_of(column: Column, texts: pa.Array) -> pa.Array:
    return pc.if_else(single_chunk(column.is_valid()), texts, pa.nulls(len(texts), texts.type))


def _has_inner_type(kind: pa.DataType) -> bool:
    """Parquet renames the items of lists and widens the indices of categories."""
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_dictionary(kind)


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if column.type == kind:
        return column
    return pa.chunked_array([pa.nulls(len(column), kind)]) if column.null_count == len(column) else column.cast(kind)


def _as_json(column: pa.ChunkedArray) -> pa.ChunkedArray:
    sources = string_array([None if value is None else json_value(value) for value in python_values(column)])
    return pa.chunked_array([pa.ExtensionArray.from_storage(pa.json_(sources.type), sources)])
