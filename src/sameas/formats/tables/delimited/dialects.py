"""Splitting delimited text into rows, and working out what separates its cells."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from sameas.errors import SameasError
from sameas.formats.tables.headers import SAMPLE_ROWS, Row, guess_header

# The comma comes last, since it is the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " ", "none": ""}
_SAMPLE_BYTES = 1 << 16
# Stands in for the separator of a file with one column; UTF-8 text cannot hold it.
_NO_SEPARATOR = "\ud800"


@dataclass(frozen=True)
class Dialect:
    separator: str
    """Empty if each line is one cell."""
    padded: bool = False
    """Whether a space follows each separator."""


@dataclass
class Splitter:
    """The rows of UTF-8 text. A line whose quotes break the rules is split on its own, so that it swallows no other."""

    data: bytes
    dialect: Dialect
    stray_quotes: list[int] = field(default_factory=list)
    """The lines, so far, whose quotes break the rules."""
    unclosed_quotes: list[int] = field(default_factory=list)

    def __iter__(self) -> Iterator[Row]:
        csv.field_size_limit(2**31 - 1)
        separator = self.dialect.separator or _NO_SEPARATOR
        unread = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")
        put_back: list[str] = []
        taken: list[str] = []

        def lines() -> Iterator[str]:
            while line := put_back.pop() if put_back else unread.readline():
                taken.append(line)
                yield line
                if taken and put_back:  # these lines were already part of a failed quoted cell
                    return

        number = 1
        while True:
            try:
                for cells in csv.reader(
                    lines(), delimiter=separator, skipinitialspace=self.dialect.padded, strict=True
                ):
                    yield Row(number, cells)
                    number += len(taken)
                    taken.clear()
                return
            except csv.Error:
                yield Row(number, self._split_leniently(taken[0].rstrip("\r\n"), separator, number))
                number += 1
                put_back += reversed(taken[1:])
                taken.clear()

    def _split_leniently(self, line: str, separator: str, number: int) -> list[str]:
        between = re.escape(separator)
        space = " *" if self.dialect.padded else ""
        quoted = rf'"((?:[^"\\]|\\.|"[^"{between}]*")*?)" *(?={between})'
        cells = []
        for inside, bare in re.findall(rf"{space}(?:{quoted}|([^{between}]*)){between}", line + separator):
            if bare.startswith('"') and bare.count('"') == 1:
                self.unclosed_quotes.append(number)
            cells.append(bare or re.sub(r'["\\]"', '"', inside))
        self.stray_quotes.append(number)
        return cells


def _sample(data: bytes, dialect: Dialect) -> list[Row]:
    rows, size = [], 0
    for row in islice(filter(Row.filled, Splitter(data, dialect)), SAMPLE_ROWS):
        rows.append(row)
        size += sum(map(len, row.cells))
        if size > _SAMPLE_BYTES and len(rows) > 10:
            break
    return rows


def _is_padded(row: Row) -> bool:
    return len(row.cells) > 1 and all(cell.startswith(" ") for cell in row.cells[1:])


def _fit(rows: list[Row]) -> tuple[float, int]:
    """How much like a table these rows are, from 0 to 1; and its width."""
    header = guess_header(rows)
    if header is None or len(header.cells) < 2:
        return 0, 0
    widths = [len(row.cells) for row in rows if row.number >= header.number]
    fit = sum(1 if width == len(header.cells) else 0.6 * (width > 1) for width in widths) / len(rows)
    # A single cell just above the header may be the real header, of one column whose values hold the separator.
    under_lone_cell = len(rows[0].cells) == 1 and header.number == rows[0].number + 1
    if under_lone_cell and (_is_padded(header) or widths.count(len(header.cells)) < 0.8 * len(widths)):
        return 0, 0
    return fit, len(header.cells)


def named_separator(given: str) -> str:
    separator = _SEPARATOR_NAMES.get(given.lower(), given)
    if len(separator) > 1 or separator in ('"', "\r", "\n"):
        raise SameasError(f"{given!r} cannot be the separator. Give one character, or tab, space or none.")
    return separator


def find_dialect(data: bytes, separator: str | None) -> Dialect:
    """The dialect under which the start of the text is most like a table."""
    candidates = [one for one in _SEPARATORS if data.find(one.encode(), 0, 16 * _SAMPLE_BYTES) >= 0]
    best, best_fit = Dialect(separator or ""), (0.0, 0)
    for candidate in candidates if separator is None else separator.strip(" "):
        dialect = Dialect(candidate)
        rows = _sample(data, dialect)
        fit = _fit(rows)
        header = guess_header(rows)
        if fit[0] and header and _is_padded(header):
            dialect = Dialect(candidate, padded=True)
            fit = (0.99 * _fit(_sample(data, dialect))[0], fit[1])
        if fit > best_fit:
            best, best_fit = dialect, fit
    return best
