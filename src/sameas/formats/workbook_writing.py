"""Writing a table as an Excel workbook.

openpyxl writes the package, the styles and the header. It takes longer over the other rows than clustering them does,
so their XML is made here and put into its sheet.
"""

import datetime
import io
import math
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import openpyxl
import pyarrow as pa
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel

from sameas.errors import SameasError
from sameas.formats.arrays import Column
from sameas.formats.cells import python_values, written_text
from sameas.formats.layout import SAMPLE_ROWS
from sameas.formats.number_formats import NUMBER_FORMAT, shown
from sameas.progress import task
from sameas.text.dates import parse_dates
from sameas.text.numbers import parse_numbers

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_CELLS_AT_ONCE = 200_000
_SHEET = "xl/worksheets/sheet1.xml"
_TO_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_NOT_PLAIN = re.compile(f"[&<>]|{_TO_ESCAPE.pattern}")


def write_workbook(table: pa.Table, stream: BinaryIO, name: str) -> None:
    if len(table) >= _MOST_ROWS or table.num_columns > _MOST_COLUMNS:
        raise SameasError(
            f"{name}: a sheet holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} cells, too few for {len(table):,} rows "
            f"of {table.num_columns:,} and their names. Write CSV or Parquet instead."
        )
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Sheet1")
    columns = [_cells(sheet, field, column, name) for field, column in zip(table.schema, table.columns, strict=True)]
    extent = f"A1:{get_column_letter(max(1, table.num_columns))}{len(table) + 1}"
    sheet.auto_filter.ref = extent
    _add_header(sheet, table)
    workbook.save(empty := io.BytesIO())

    packed = io.BytesIO()  # zipfile seeks, which a pipe or a compressor cannot
    with zipfile.ZipFile(empty) as parts, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as whole:
        for part in parts.namelist():
            if part != _SHEET:
                whole.writestr(part, parts.read(part))
        before, end, after = parts.read(_SHEET).decode().rpartition("</sheetData>")
        # Without its size, some readers go through a sheet twice.
        before = before.replace("<sheetViews", f'<dimension ref="{extent}"/><sheetViews', 1)
        is_huge = sum(sum(map(len, column)) for column in columns) > zipfile.ZIP64_LIMIT / 5
        with whole.open(_SHEET, "w", force_zip64=is_huge) as xml, task(f"Writing {name}", len(table)) as advance:
            xml.write(before.encode())
            for rows in _rows(columns):
                xml.write("".join(rows).encode())
                advance(len(rows))
            xml.write((end + after).encode())
    stream.write(packed.getbuffer())


def _add_header(sheet: Any, table: pa.Table) -> None:
    sheet.freeze_panes = "A2"
    header = [WriteOnlyCell(sheet, _escaped(title or " ")) for title in table.column_names]
    for position, (cell, column) in enumerate(zip(header, table.slice(0, SAMPLE_ROWS).columns, strict=True), 1):
        cell.data_type, cell.font = "s", Font(bold=True)  # never a formula or an error
        longest = max(map(len, [cell.value, *written_text(column).to_pylist()]))
        sheet.column_dimensions[get_column_letter(position)].width = min(longest + 3, 50)
    sheet.append(header)


def _rows(columns: list[list[str]]) -> Iterator[list[str]]:
    step = max(1, _CELLS_AT_ONCE // max(1, len(columns)))
    for start in range(0, len(columns[0]) if columns else 0, step):
        numbers = list(map(str, range(start + 2, start + 2 + step)))
        placed = []
        for position, column in enumerate(columns, 1):
            letter, cells = get_column_letter(position), zip(numbers, column[start : start + step], strict=False)
            placed.append([cell and f'<c r="{letter}{number}"{cell}</c>' for number, cell in cells])
        rows = zip(numbers, map("".join, zip(*placed, strict=True)), strict=False)
        yield [f'<row r="{number}">{row}</row>' for number, row in rows]


def _cells(sheet: Any, field: pa.Field, column: Column, name: str) -> list[str]:
    """The XML of each, between its place and its end tag; nothing for an empty one."""
    texts = written_text(column).to_pylist()
    for row, text in enumerate(texts, 2):
        # An escape makes seven characters of one.
        if len(text) > _MOST_CHARACTERS / 7 and len(_escaped(text).encode("utf-16-le")) > 2 * _MOST_CHARACTERS:
            raise SameasError(
                f"{name}: row {row} of {field.name!r} is longer than the {_MOST_CHARACTERS:,} characters that a cell "
                "holds. Write CSV or Parquet instead."
            )
    number_format = (field.metadata or {}).get(NUMBER_FORMAT, b"").decode()
    if number_format:
        values = list(map(_restored(texts, number_format).get, texts))
    elif pa.types.is_floating(field.type):
        values = [float(text) if text else None for text in texts]
    elif pa.types.is_primitive(field.type):
        values = python_values(column)
    else:
        return list(map(_text_cell, texts))

    styles: dict[type, int] = {}

    def style(value: Any) -> int:
        if type(value) not in styles:
            cell = WriteOnlyCell(sheet, value)  # which gives a date a format
            cell.number_format = number_format or cell.number_format
            styles[type(value)] = cell.style_id
        return styles[type(value)]

    return [
        _typed_cell(value, style(value)) if _fits_a_cell(value) else _text_cell(text)
        for value, text in zip(values, texts, strict=True)
    ]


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


def _typed_cell(value: Any, style: int) -> str:
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v>'
    number = to_excel(value) if isinstance(value, datetime.date) else value
    return f' s="{style}"><v>{repr(number).removesuffix(".0")}</v>'


def _text_cell(text: str) -> str:
    if _NOT_PLAIN.search(text):
        text = _escaped(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text and f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is>'


def _escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
