"""A workbook's values, by calamine. This file is run as a program, with a cap on its memory.

calamine fills in the whole rectangle around a sheet's values, and aborts the process if that does not fit.
"""

import io
import pickle
import sys
from contextlib import suppress
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum


def _rows(workbook: CalamineWorkbook, title: str) -> list[tuple[int, list[Any]]]:
    """Each row with a value, and its number from 1."""
    sheet, rows = workbook.get_sheet_by_name(title, load_merged_cells=False), []
    top, left = sheet.start or (0, 0)
    grid: list[list[Any]] = sheet.to_python(preserve_errors=True)
    for number, cells in enumerate(grid, top + 1):
        while cells and cells[-1] == "":
            cells.pop()
        if cells:
            rows.append((number, [""] * left + [getattr(cell, "value", cell) for cell in cells]))
    return rows


def _sheets(data: bytes, wanted: str) -> list[tuple[str, bool, list[tuple[int, list[Any]]] | None]]:
    """Each sheet's title, whether it is visible, and its rows. If one is `wanted`, the others' rows are None."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    titles = {str(number): sheet.name for number, sheet in enumerate(sheets, 1)}
    titles |= {sheet.name.strip().casefold(): sheet.name for sheet in sheets}
    read = [titles.get(wanted.strip().casefold())] if wanted else titles.values()
    return [
        (
            sheet.name,
            sheet.visible == SheetVisibleEnum.Visible,
            _rows(workbook, sheet.name) if sheet.name in read else None,
        )
        for sheet in sheets
    ]


if __name__ == "__main__":
    data, wanted, most_bytes = pickle.load(sys.stdin.buffer)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # a lower cap is in force
            resource.setrlimit(resource.RLIMIT_DATA, (most_bytes, most_bytes))
    pickle.dump(_sheets(data, wanted), sys.stdout.buffer)
