"""The table in a workbook."""

import io
import os
import pickle
import subprocess
import sys
import zipfile
import zlib
from collections import Counter
from datetime import date, time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.arrays import to_numpy
from sameas.formats.options import ReadOptions, SeveralSheetsError
from sameas.formats.tables.headers import SAMPLE_ROWS, Row, choose_header
from sameas.formats.tables.layout import assemble, gather_columns
from sameas.formats.tables.workbooks.number_formats import NUMBER_FORMAT, shown
from sameas.formats.tables.workbooks.styles import Styles, sheet_styles
from sameas.runtime.progress import notes, task
from sameas.text.messages import counted, some_of

_SAVE_AGAIN = "Open it in a spreadsheet and save it again."
_SAVE_AS_CSV = "Save its table as CSV."


class _Sheet(NamedTuple):
    title: str
    is_visible: bool
    rows: list[tuple[int, list[Any]]]


def read_workbook(data: bytes, name: str, options: ReadOptions) -> pa.Table:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
        size = _unpacked_size(archive, name, len(data)) if archive else len(data)
        with task(f"Reading {name}"):
            sheet = _choose_sheet(_sheets(data, name, options.sheet, size), options.sheet, name)
            if (styles := sheet_styles(archive, sheet.title) if archive else None) is None:
                styles = Styles()
                _check_without_styles(sheet, name, is_excel=not archive or "content.xml" not in archive.namelist())
            return _table(sheet, styles, options.header_row, name, size)
    except (zipfile.BadZipFile, zlib.error, KeyError, NotImplementedError) as error:
        raise SameasError(f"{name}: this is not a whole workbook ({error}). {_SAVE_AGAIN}") from error


def _unpacked_size(archive: zipfile.ZipFile, name: str, packed: int) -> int:
    archive.filename = name
    if {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist()):
        raise SameasError(f"{name}: this is a zip archive, but no workbook. Unpack it, or save it as xlsx.")
    size = sum(member.file_size for member in archive.infolist())
    if size > limits.LARGEST_WORKBOOK:
        raise limits.too_large(name, "unpacked, the workbook", limits.LARGEST_WORKBOOK, _SAVE_AS_CSV)
    limits.unpacking(name, _SAVE_AS_CSV, packed).add(size)
    return size


def _sheets(data: bytes, name: str, wanted: str | None, size: int) -> list[_Sheet]:
    memory = limits.WORKBOOK_MEMORY.of(size)
    reader = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("values.py")],
        input=pickle.dumps((data, "" if wanted is None else str(wanted), memory)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "RUST_BACKTRACE": "0"},
    )
    if reader.returncode == 0:
        return [_Sheet(*sheet) for sheet in pickle.loads(reader.stdout)]
    said = reader.stderr.decode(errors="replace")
    if any(sign in said for sign in ("MemoryError", "memory allocation", "limit exceeded")):
        raise SameasError(
            f"{name}: its cells take over {memory // limits.MB:,} MB, out of all proportion to the file. "
            f"Remove the values that lie far outside the table, and very long texts that are repeated. {_SAVE_AS_CSV}"
        )
    if "PasswordError" in said:
        raise SameasError(f"{name}: the workbook is protected by a password. Save a copy without one.")
    cause = said.strip().rpartition("\n")[2].partition(": ")[2][:200]
    raise SameasError(f"{name}: this is not a whole workbook ({cause}). {_SAVE_AGAIN}")


def _check_without_styles(sheet: _Sheet, name: str, is_excel: bool) -> None:
    times = {(at, value) for _, cells in sheet.rows for at, value in enumerate(cells) if type(value) is time}
    if is_excel and {at for at, _ in times} - {at for at, value in times if value != time()}:
        raise SameasError(f"{name}: it seems to hold dates before 1900, which cannot be read here. Save it as xlsx.")
    notes.info(f"{name}: anything hidden was read too, and numbers without their formats. Those are kept only in xlsx.")


def _holds_a_table(sheet: _Sheet) -> bool:
    return len(sheet.rows) > 9 or sum(len(cells) - cells.count("") > 1 for _, cells in sheet.rows) > 1


def _choose_sheet(sheets: list[_Sheet], wanted: str | None, name: str) -> _Sheet:
    if wanted is not None:
        if (named := next((sheet for sheet in sheets if sheet.rows is not None), None)) is None:
            titles = some_of([sheet.title for sheet in sheets], 20)
            raise SameasError(f"{name}: there is no sheet {wanted!r}. Give one of {titles}.")
        return named
    if not (filled := [sheet for sheet in sheets if sheet.rows]):
        raise SameasError(f"{name}: every sheet is empty. Check that the workbook was saved in full.")
    candidates = [sheet for sheet in filled if sheet.is_visible] or filled
    chosen, *rivals = list(filter(_holds_a_table, candidates)) or candidates
    if rivals:
        titles_with_tables = [sheet.title for sheet in (chosen, *rivals)]
        message = f"{name}: several sheets hold a table: {some_of(titles_with_tables, 20)}. Choose one with --sheet."
        raise SeveralSheetsError(message, titles_with_tables)
    if others := [sheet.title for sheet in filled if sheet is not chosen]:
        notes.warning(f"{name}: read the sheet {chosen.title!r}, not {some_of(others)}. --sheet chooses another.")
    return chosen


def _table(sheet: _Sheet, styles: Styles, header_row: int | None, name: str, size: int) -> pa.Table:
    rows, uses = [], Counter[tuple[int, str]]()
    characters = limits.unpacking(name, _SAVE_AS_CSV, size)  # a workbook stores a repeated text once
    for number, cells in sheet.rows:
        formats = styles.number_formats.get(number, {})
        for at, value in enumerate(cells):
            if type(value) is not str:
                value = styles.early_dates.get((number, at), value) if type(value) is time else value
                number_format = formats.get(at) or ("yyyy-mm-dd" if isinstance(value, date) else "General")
                cells[at] = shown(value, number_format)
                uses[at, number_format] += type(value) is not bool
        characters.add(sum(map(len, cells)))
        rows.append(Row(number, cells))
    header = choose_header(rows, header_row, name)
    body = [row for row in rows if row.number > header.number]
    columns = gather_columns((row.cells for row in body), len(header.cells), name, size)
    _report_unseen(styles, header, body, name)
    metadata: list[dict | None] = [None] * len(columns)
    for (at, number_format), count in uses.items():
        if at < len(columns) and 2 * count > np.count_nonzero(to_numpy(pc.binary_length(columns[at]))):
            metadata[at] = {NUMBER_FORMAT: number_format}
    return assemble(header.cells, columns, name, metadata)


def _report_unseen(styles: Styles, header: Row, body: list[Row], name: str) -> None:
    if styles.lacks_results:
        notes.warning(f"{name}: some formulas were saved without their results, and read as empty cells. {_SAVE_AGAIN}")
    rows = [row.number for row in body if row.number in styles.hidden_rows]
    filled = {at for row in (header, *body[:SAMPLE_ROWS]) for at in row.filled()}
    titles = dict(enumerate(header.cells))
    columns = [titles.get(at) or at + 1 for at in sorted(filled) if any(at in span for span in styles.hidden_columns)]
    for hidden, noun in ((rows, "hidden row"), (columns, "hidden column")):
        if hidden:
            notes.warning(
                f"{name}: read {counted(len(hidden), noun)} too ({some_of(hidden)}), and any output shows what is "
                "hidden. Delete from the sheet whatever should be left out."
            )
