"""The table in an Excel workbook (xlsx)."""

import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.errors import SameasError
from sameas.formats.arrays import to_numpy
from sameas.formats.layout import SAMPLE_ROWS, Row, assemble, choose_header, gather_columns, some_of
from sameas.formats.number_formats import NUMBER_FORMAT
from sameas.formats.options import ReadOptions, SeveralSheetsError
from sameas.formats.sheets import SAVE_AGAIN, Sheet, Workbook
from sameas.progress import notes, task


def _sample(workbook: Workbook, sheet: Sheet, rows: int) -> list[Row]:
    return [row for row, _ in islice(workbook.rows(sheet), rows)]


def _choose_sheet(workbook: Workbook, wanted: str | None, name: str) -> Sheet:
    sheets = workbook.sheets
    if wanted is not None:
        by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        by_name |= {sheet.title.strip().casefold(): sheet for sheet in sheets}
        if (named := by_name.get(str(wanted).strip().casefold())) is None:
            titles = some_of([sheet.title for sheet in sheets], 20)
            raise SameasError(f"{name}: there is no sheet {wanted!r}. Give one of {titles}.")
        return named
    samples = {sheet: sample for sheet in sheets if (sample := _sample(workbook, sheet, SAMPLE_ROWS))}
    if not samples:
        raise SameasError(f"{name}: every sheet is empty. Check that the workbook was saved in full.")
    candidates = [sheet for sheet in samples if sheet.is_visible] or list(samples)
    tables = [one for one in candidates if len(samples[one]) > 9 or sum(len(r.filled()) > 1 for r in samples[one]) > 1]
    chosen, *rivals = tables or candidates
    if rivals:
        titles_with_tables = [sheet.title for sheet in (chosen, *rivals)]
        message = f"{name}: several sheets hold a table: {some_of(titles_with_tables, 20)}. Choose one with --sheet."
        raise SeveralSheetsError(message, titles_with_tables)
    if others := [sheet.title for sheet in samples if sheet is not chosen]:
        notes.warning(f"{name}: read the sheet {chosen.title!r}, not {some_of(others)}. --sheet chooses another.")
    return chosen


def _read_sheet(workbook: Workbook, sheet: Sheet, header_row: int | None, name: str) -> pa.Table:
    header = choose_header(_sample(workbook, sheet, SAMPLE_ROWS + (header_row or 0)), header_row, name)
    uses: Counter[tuple[int, str]] = Counter()

    def body() -> Iterator[list[str]]:
        with task(f"Reading {name}", workbook.recorded_rows(sheet)) as advance:
            for row, formats in workbook.rows(sheet):
                advance(1)
                if row.number > header.number:
                    uses.update(formats)
                    yield row.cells

    workbook.lacks_results = False  # other sheets are of no concern
    columns = gather_columns(body(), len(header.cells), name, workbook.size)
    if workbook.lacks_results:
        notes.warning(f"{name}: some formulas were saved without their results, and read as empty cells. {SAVE_AGAIN}")
    metadata: list[dict | None] = [None] * len(columns)
    for (at, number_format), count in uses.items():
        if at < len(columns) and 2 * count > np.count_nonzero(to_numpy(pc.binary_length(columns[at]))):
            metadata[at] = {NUMBER_FORMAT: number_format}
    return assemble(header, columns, name, metadata)


def read_workbook(data: bytes, name: str, options: ReadOptions) -> pa.Table:
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles and the like
            workbook = Workbook(data, name)
        return _read_sheet(workbook, _choose_sheet(workbook, options.sheet, name), options.header_row, name)
    except SameasError:
        raise
    except Exception as error:  # whatever a damaged part makes openpyxl, zipfile, zlib or XML raise
        raise SameasError(f"{name}: this is not a whole xlsx workbook ({error}). {SAVE_AGAIN}") from error
