"""Reading Excel workbooks (xlsx)."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from typing import IO, Any
from xml.parsers.expat import ExpatError

import pyarrow as pa
from openpyxl.reader.excel import ExcelReader

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.layout import SAMPLE_ROWS, Row, assemble, choose_header, gather_columns, some_of
from sameas.formats.number_formats import NUMBER_FORMAT, shown
from sameas.formats.options import ReadOptions
from sameas.formats.xml_guard import refuse_doctype
from sameas.progress import notes, task

_MOST_ROWS = 1_048_576
_SAVE_AS_CSV, _SAVE_AGAIN = "Save its table as CSV.", "Open it in a spreadsheet and save it again."
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")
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
    return assemble(header, columns, name, [{NUMBER_FORMAT: one} if one else None for one in shared])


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
