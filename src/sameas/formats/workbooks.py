"""Excel workbooks (xlsx)."""

import datetime
import io
import math
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice
from typing import IO, Any, BinaryIO
from xml.parsers.expat import ExpatError

import openpyxl
import pyarrow as pa
from openpyxl.cell import WriteOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles import Font
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils import get_column_letter

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.arrays import Column
from sameas.formats.cells import python_values, written_text
from sameas.formats.layout import SAMPLE_ROWS, Row, assemble, choose_header, gather_columns, some_of
from sameas.formats.number_formats import shown
from sameas.formats.options import ReadOptions
from sameas.formats.xml_guard import refuse_doctype
from sameas.progress import notes, task
from sameas.text.values import parse_dates, parse_numbers

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_SAVE_AS_CSV, _SAVE_AGAIN = "Save its table as CSV.", "Open it in a spreadsheet and save it again."
# Field metadata: the number format of a column that held only numbers or dates, so that it is written back as it was.
_NUMBER_FORMAT = b"xlsx number format"
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")
_TO_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_UNCALCULATED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value) if "_x" in value else value
    return "" if value is None else shown(value, cell.number_format or "General")


def _filled_rows(sheet: Any, name: str, size: int) -> Iterator[tuple[Row, tuple[Any, ...]]]:
    """`size` is that of the unpacked workbook, which stores a repeated text once and an empty cell not at all."""
    sheet.reset_dimensions()  # some programs record the wrong size, which would cut rows off
    visited, characters = limits.padding(name, size), limits.unpacking(name, _SAVE_AS_CSV, size)
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > _MOST_ROWS:
            raise SameasError(f"{name}: a row lies beyond {_MOST_ROWS:,}, the last that a sheet has. {_SAVE_AS_CSV}")
        if not cells:
            continue
        visited.add(len(cells))
        texts = [_cell_text(cell) for cell in cells]
        characters.add(sum(map(len, texts)))
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            yield Row(number, texts), cells


def _sample(sheet: Any, rows: int, name: str, size: int) -> list[Row]:
    return [row for row, _ in islice(_filled_rows(sheet, name, size), rows)]


def _choose_sheet(sheets: list[Any], wanted: str | None, name: str, size: int) -> Any:
    titles = [sheet.title for sheet in sheets]
    if wanted is not None:
        by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        by_name |= {sheet.title.strip().casefold(): sheet for sheet in sheets}
        if (sheet := by_name.get(str(wanted).strip().casefold())) is None:
            raise SameasError(f"{name}: there is no sheet {wanted!r}. Give one of {some_of(titles, 20)}.")
        return sheet
    samples = {sheet: sample for sheet in sheets if (sample := _sample(sheet, SAMPLE_ROWS, name, size))}
    if not samples:
        raise SameasError(f"{name}: every sheet is empty. Check that the workbook was saved in full.")
    candidates = [sheet for sheet in samples if sheet.sheet_state == "visible"] or list(samples)
    tables = [one for one in candidates if len(samples[one]) > 9 or sum(len(r.filled()) > 1 for r in samples[one]) > 1]
    chosen, *rivals = tables or candidates
    if rivals:
        names = some_of([sheet.title for sheet in (chosen, *rivals)], 20)
        raise SameasError(f"{name}: several sheets hold a table: {names}. Choose one with --sheet.")
    if others := [sheet.title for sheet in samples if sheet is not chosen]:
        notes.warning(f"{name}: read the sheet {chosen.title!r}, not {some_of(others)}. --sheet chooses another.")
    return chosen


def _read_sheet(sheet: Any, expected_rows: int | None, header_row: int | None, name: str, size: int) -> pa.Table:
    header = choose_header(_sample(sheet, SAMPLE_ROWS + (header_row or 0), name, size), header_row, name)
    formats: dict[int, set[str | None]] = defaultdict(set)

    def body() -> Iterator[list[str]]:
        with task(f"Reading {name}", expected_rows) as advance:
            for row, cells in _filled_rows(sheet, name, size):
                advance(1)
                if row.number > header.number:
                    for position, cell in enumerate(cells):
                        if cell.value is not None:
                            formats[position].add(cell.number_format if cell.data_type in "nd" else None)
                    yield row.cells

    columns = gather_columns(body(), len(header.cells), name, size)
    shared = [formats[at].pop() if len(formats[at]) == 1 else None for at in range(len(columns))]
    return assemble(header, columns, name, [{_NUMBER_FORMAT: one} if one else None for one in shared])


def _unpacked_size(archive: zipfile.ZipFile, name: str, size: int) -> int:
    """zipfile reads no more of a part than its stated size."""
    if "[Content_Types].xml" not in archive.namelist():
        raise SameasError(f"{name}: this is a zip archive, but no xlsx workbook. Unpack it, or save it as xlsx.")
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > limits.LARGEST_WORKBOOK:
        raise limits.too_large(name, "unpacked, the workbook", limits.LARGEST_WORKBOOK, _SAVE_AS_CSV)
    limits.unpacking(name, _SAVE_AS_CSV, size).add(unpacked)
    return unpacked


class _GuardedArchive(zipfile.ZipFile):
    """Checks each part that openpyxl opens. Pictures, which it leaves alone, may have a DOCTYPE."""

    def open(self, name: Any, *arguments: Any, **options: Any) -> IO[bytes]:  # type: ignore[override]
        with super().open(name) as part, suppress(ExpatError):  # what is not XML fails when it is parsed
            refusal = f"its part {part.name} has a DOCTYPE, which no workbook does. {_SAVE_AGAIN}"
            refuse_doctype(iter(partial(part.read, 1 << 14), b""), str(self.filename), refusal)
        return super().open(name, *arguments, **options)


def _report_uncalculated(archive: zipfile.ZipFile, name: str) -> None:
    for member in archive.namelist():
        if member.startswith("xl/worksheets/"):
            with archive.open(member) as sheet:
                if _UNCALCULATED.search(sheet.read(1 << 24)):
                    notes.warning(
                        f"{name}: some formulas were saved without their results, and read as empty cells. "
                        "Open the workbook in a spreadsheet and save it again."
                    )
                    return


def read_workbook(data: bytes, name: str, options: ReadOptions) -> pa.Table:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = _unpacked_size(archive, name, len(data))
            _report_uncalculated(archive, name)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles and the like
            reader = ExcelReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            reader.archive = _GuardedArchive(io.BytesIO(data))
            reader.archive.filename = name
            reader.read()
            with closing(reader.wb) as workbook:
                recorded_rows = {sheet: sheet.max_row for sheet in workbook.worksheets}
                sheet = _choose_sheet(workbook.worksheets, options.sheet, name, size)
                return _read_sheet(sheet, recorded_rows[sheet], options.header_row, name, size)
    except SameasError:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part makes zipfile, zlib or XML raise
        if isinstance(error.__cause__, SameasError):
            raise error.__cause__ from None
        raise SameasError(f"{name}: this is not a whole xlsx workbook ({error}). {_SAVE_AGAIN}") from error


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


def _cells(sheet: Any, field: pa.Field, column: Column, name: str) -> Iterator[Any]:
    texts = written_text(column).to_pylist()
    for row, text in enumerate(texts, 2):
        # An escape makes seven characters of one.
        if len(text) > _MOST_CHARACTERS / 7 and len(_escaped(text).encode("utf-16-le")) > 2 * _MOST_CHARACTERS:
            raise SameasError(
                f"{name}: row {row} of {field.name!r} is longer than the {_MOST_CHARACTERS:,} characters that a cell "
                "holds. Write CSV or Parquet instead."
            )
    number_format = (field.metadata or {}).get(_NUMBER_FORMAT, b"").decode()
    if number_format:
        values = list(map(_restored(texts, number_format).get, texts))
    elif pa.types.is_floating(field.type):
        values = [float(text) if text else None for text in texts]
    else:
        values = python_values(column) if pa.types.is_primitive(field.type) else [None] * len(texts)
    return (
        _typed_cell(sheet, value, number_format) if _fits_a_cell(value) else _text_cell(sheet, text)
        for value, text in zip(values, texts, strict=True)
    )


def _escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _typed_cell(sheet: Any, value: Any, number_format: str) -> Any:
    cell = WriteOnlyCell(sheet, value)
    if number_format:
        cell.number_format = number_format
    return cell


def _text_cell(sheet: Any, text: str) -> Any:
    if not text:
        return None
    cell = WriteOnlyCell(sheet, _escaped(text))
    cell.data_type = "s"  # never a formula or an error
    return cell


def write_workbook(table: pa.Table, stream: BinaryIO, name: str) -> None:
    if len(table) >= _MOST_ROWS or table.num_columns > _MOST_COLUMNS:
        raise SameasError(
            f"{name}: a sheet holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} cells, too few for {len(table):,} rows "
            f"of {table.num_columns:,} and their names. Write CSV or Parquet instead."
        )
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("Sheet1")
    columns = [_cells(sheet, field, column, name) for field, column in zip(table.schema, table.columns, strict=True)]
    sheet.freeze_panes = "A2"
    header = [_text_cell(sheet, title or " ") for title in table.column_names]
    for position, (cell, column) in enumerate(zip(header, table.slice(0, SAMPLE_ROWS).columns, strict=True), 1):
        cell.font = Font(bold=True)
        longest = max(map(len, [cell.value, *written_text(column).to_pylist()]))
        sheet.column_dimensions[get_column_letter(position)].width = min(longest + 3, 50)
    with task(f"Writing {name}", len(table) + 1) as advance:
        for cells in chain([header], zip(*columns, strict=True)):
            sheet.append(cells)
            advance(1)
    packed = io.BytesIO()  # zipfile seeks, which a pipe or a compressor cannot
    workbook.save(packed)
    stream.write(packed.getbuffer())
