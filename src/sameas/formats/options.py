"""Options that override what is detected about a file."""

from collections.abc import Sequence
from dataclasses import dataclass

from sameas.errors import SameasError


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Whatever is None is worked out from the file. An option that a format has no use for is ignored."""

    sheet: str | None = None
    """A workbook's sheet, by name or by number from 1."""
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    """The row that names the columns, counted from 1; 0 if there is none."""


class SeveralSheetsError(SameasError):
    """A workbook cannot be read until one of these `sheets` is chosen."""

    def __init__(self, message: str, sheets: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.sheets = list(sheets)
