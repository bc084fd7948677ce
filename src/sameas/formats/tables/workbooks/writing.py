"""Writing a table as an Excel workbook."""

import datetime
import io
import math
import tempfile
from contextlib import suppress
from functools import cache
from typing import Any, BinaryIO

import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from sameas.errors import SameasError
from sameas.formats.arrays import Column
from sameas.formats.tables.cells import python_values, written_text
from sameas.formats.tables.headers import SAMPLE_ROWS
from sameas.formats.tables.workbooks.number_formats import NUMBER_FORMAT, is_date_format, shown
from sameas.runtime.progress import task
from sameas.text.figures.dates import parse_dates
from sameas.text.figures.numbers import parse_numbers

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd h:mm:ss"}


def write_workbook(table: pa.Table, stream: BinaryIO, name: str) -> None:
    if len(table) >= _MOST_ROWS or table.num_columns > _MOST_COLUMNS:
        raise SameasError(
            f"{name}: a sheet holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} cells, too few for {len(table):,} rows "
            f"of {table.num_columns:,} and their names. Write CSV or Parquet instead."
        )
    packed = io.BytesIO()  # zipfile seeks, which a pipe or a compressor cannot
    try:
        with tempfile.TemporaryDirectory() as scratch:
            options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
            with xlsxwriter.Workbook(packed, options) as workbook:
                _fill(workbook, table, name)
    except FileCreateError as error:
        raise OSError(str(error)) from error
    stream.write(packed.getbuffer())


def _fill(workbook: Any, table: pa.Table, name: str) -> None:
    formats = [(field.metadata or {}).get(NUMBER_FORMAT, b"").decode() for field in table.schema]
    columns = [_values(*column, name) for column in zip(table.column_names, table.columns, formats, strict=True)]
    sheet, bold = workbook.add_worksheet(), workbook.add_format({"bold": True})
    style = cache(lambda number_format: number_format and workbook.add_format({"num_format": number_format}))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), max(0, table.num_columns - 1))
    for at, (title, column) in enumerate(zip(table.column_names, table.slice(0, SAMPLE_ROWS).columns, strict=True)):
        sheet.set_column(at, at, min(max(map(len, [title, *written_text(column).to_pylist()])) + 3, 50))
        _write_text(sheet, 0, at, title or " ", bold)
    with task(f"Writing {name}", len(table)) as advance:
        for row, values in enumerate(zip(*columns, strict=True), 1):
            for at, value in enumerate(values):
                if type(value) is not str:
                    sheet.write(row, at, value, style(formats[at] or _DATE_FORMATS.get(type(value))))
                elif value:
                    _write_text(sheet, row, at, value)
            advance(1)


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)


def _values(title: str, column: Column, number_format: str, name: str) -> list[Any]:
    """Numbers and dates where Excel holds them exactly, and otherwise text."""
    texts = written_text(column).to_pylist()
    for row, text in enumerate(texts, 2):
        if len(text) > _MOST_CHARACTERS / 2 and len(text.encode("utf-16-le")) > 2 * _MOST_CHARACTERS:
            raise SameasError(
                f"{name}: row {row} of {title!r} is longer than the {_MOST_CHARACTERS:,} characters that a cell "
                "holds. Write CSV or Parquet instead."
            )
    if number_format:
        values = list(map(_restored(texts, number_format).get, texts))
    elif pa.types.is_floating(column.type):
        values = [float(text) if text else None for text in texts]
    elif pa.types.is_primitive(column.type):
        values = python_values(column)
    else:
        return texts
    return [value if _fits_a_cell(value) else text for value, text in zip(values, texts, strict=True)]


def _restored(texts: list[str], number_format: str) -> dict[str, Any]:
    """The numbers or dates that this format shows as these texts."""
    distinct = list(dict.fromkeys(filter(None, texts)))
    values: dict[str, Any] = {}
    if is_date_format(number_format):
        for text, digits in zip(distinct, parse_dates(distinct)[0], strict=True):
            with suppress(ValueError):
                values[text] = datetime.datetime.fromisoformat(digits or text)
    else:
        scale = 100 if "%" in number_format else 1
        numbers = parse_numbers([*distinct, "0.5"])[0].tolist()  # the last one shows that the point is decimal
        values = {text: x / scale for text, x in zip(distinct, numbers, strict=False) if math.isfinite(x)}
    return {text: value for text, value in values.items() if shown(value, number_format) == text}


def _fits_a_cell(value: Any) -> bool:
    """Whether Excel holds this value exactly as a number or a date."""
    if isinstance(value, datetime.date):
        return value.year > 1900 and getattr(value, "tzinfo", None) is None
    return isinstance(value, int | float) and (abs(value) < 1e15 or (isinstance(value, float) and math.isfinite(value)))
