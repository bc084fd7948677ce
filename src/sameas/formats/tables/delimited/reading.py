"""Reading CSV and TSV. PyArrow reads a well-formed file. Any other is split in Python, with warnings."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.arrays import Column, arrow_copy, to_numpy
from sameas.formats.encodings import decode, line_count
from sameas.formats.options import ReadOptions
from sameas.formats.tables.delimited.dialects import Dialect, Splitter, find_dialect, named_separator
from sameas.formats.tables.headers import SAMPLE_ROWS, Row, choose_header, no_values
from sameas.formats.tables.layout import assemble, gather_columns
from sameas.runtime.progress import notes
from sameas.text.messages import counted, some_of

_SEPARATOR_LINE = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_CODE_FENCE = re.compile(rb"```\w*(?=[\r\n])(.*[\r\n])```\s*", re.DOTALL)
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n|\Z)")


def _quotes_are_regular(text: pa.Buffer, separator: str) -> bool:
    """Whether all quotes follow the rules of CSV. In PyArrow, a stray quote swallows the rows after it."""
    ends = rf"\x{ord(separator):02x}\r\n"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{ends}][^{ends}]*)?'
    offsets = pa.py_buffer(np.array([0, text.size], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, text])
    return pc.match_substring_regex(whole, rf"\A{cell}(?:[{ends}]{cell})*\z")[0].as_py()


def _read_regular(data: bytes, dialect: Dialect, first_line: int, width: int) -> list[Column] | None:
    """The columns from `first_line` on, or None if the text needs more care."""
    separator = dialect.separator or "\x1f"
    if dialect.padded or not separator.isascii():
        return None
    start = next(islice(_LINE.finditer(data), first_line - 1, None)).start()
    if data.startswith(codecs.BOM_UTF8, start):  # part of a value here, which PyArrow would drop
        return None
    body = pa.py_buffer(data)[start:]
    has_quotes = data.find(b'"', start) >= 0
    if has_quotes and not _quotes_are_regular(body, separator):
        return None
    names = [str(position) for position in range(width)]
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(arrow_copy(body)),
            pyarrow.csv.ReadOptions(column_names=names),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=has_quotes),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        ).columns
    except pa.ArrowInvalid:
        return None


def _report_lines(lines: list[int], name: str, what: str) -> None:
    if lines:
        notes.warning(f"{name}, {'line' if len(lines) == 1 else 'lines'} {some_of(lines)}: {what}")


def _cells_of_ragged(rows: Iterable[Row], header: Row, name: str) -> Iterator[list[str]]:
    width = max(header.filled(), default=-1) + 1
    short, long = [], []
    for row in rows:
        if len(row.cells) != width and not (filled := row.filled()) and len(row.cells) < 2:
            continue
        if len(row.cells) < width and filled:
            short.append(row.number)
        elif len(row.cells) > len(header.cells) > 0 and max(filled, default=0) >= len(header.cells):
            long.append(row.number)
        yield row.cells
    _report_lines(short, name, f"fewer cells than the {width} column names. The last columns were left empty.")
    _report_lines(
        long,
        name,
        f"more cells than the {counted(width, 'column name')}. They are kept in added columns; "
        "if a value holds the separator, put it in quotes.",
    )


def _report_swallowed_rows(columns: list[Column], separator: str, name: str) -> None:
    """Two stray quotes, such as ditto marks, make one cell of the rows between them and break no rule."""
    for column in columns:
        spanning = column.filter(pc.match_substring(column, "\n"))
        signs = (separator, f"{separator} ", "\n")
        separators, in_prose, breaks = (to_numpy(pc.count_substring(spanning, sign)) for sign in signs)
        suspects = np.flatnonzero((separators == breaks * (len(columns) - 1)) & (in_prose < separators / 2))
        if len(suspects):
            notes.warning(
                f"{name}: the quoted cell {spanning[suspects[0]].as_py()[:60]!r} spans lines that look like rows. "
                "If they are, remove the stray quotes around it."
            )
            return


def _unwrapped(data: bytes) -> tuple[bytes, str | None]:
    """Strip a code fence, a "sep=" line or a DOS end mark, keeping line numbers. Also returns that separator."""
    data = data.removesuffix(b"\x1a")  # the end-of-file mark of DOS
    if fenced := _CODE_FENCE.fullmatch(data):
        data = fenced[1]
    if declared := _SEPARATOR_LINE.match(data):
        return data[declared.end() :], declared[1].decode()
    return data, None


def _check_lines(data: bytes, name: str) -> None:
    start = 0
    while (stop := start + limits.LARGEST_RECORD + 1) <= len(data):
        if not (following := data.rfind(b"\n", start, stop) + 1 or data.rfind(b"\r", start, stop) + 1):
            place = f"{name}, line {line_count(data[:start]) + 1:,}"
            raise limits.too_large(place, "the line", limits.LARGEST_RECORD, "Put each record on a line of its own.")
        start = following


def read_delimited(data: bytes, name: str, options: ReadOptions) -> pa.Table:
    data, declared = _unwrapped(decode(data, name, options.encoding).encode())
    if data.count(0, 0, 4096) > len(data[:4096]) / 2 or re.match(rb"[^\r\n]*[\x00-\x08]", data[:4096]):
        raise SameasError(f"{name}: this is not a text file. Export it from its program as CSV, xlsx or Parquet.")
    if re.fullmatch(rb'[\s,;|"]*+', data):
        raise no_values(name)
    _check_lines(data, name)
    dialect = find_dialect(data, declared if options.separator is None else named_separator(options.separator))
    splitter = Splitter(data, dialect)
    rows = (row for row in splitter if row.cells)
    sample = list(islice(rows, SAMPLE_ROWS + (options.header_row or 0)))
    for row in sample:
        limits.check_columns(len(row.cells), f"{name}, line {row.number}")
    header = choose_header(sample, options.header_row, name)
    body = [row for row in sample if row.number > header.number]
    columns = _read_regular(data, dialect, body[0].number, len(header.cells or body[0].cells)) if body else None
    if columns is None:
        columns = gather_columns(_cells_of_ragged(chain(body, rows), header, name), len(header.cells), name, len(data))
    unclosed = [line for line in splitter.unclosed_quotes if line >= header.number]
    if unclosed and dialect.separator not in ("\t", ""):
        raise SameasError(
            f"{name}, line {unclosed[0]}: a quote opens a cell and is not closed, so the cell's end is unclear. "
            "Close it or remove it, and check that the file is not cut short."
        )
    _report_lines(splitter.stray_quotes, name, "quotes do not follow the rules of CSV, and were kept as text.")
    if len(columns) > 2 and b'"' in data and data.count(b"\n") > header.number + len(columns[0]):
        _report_swallowed_rows(columns, dialect.separator, name)
    if not dialect.separator and options.separator is None:
        _report_unsplit(data, name)
    return assemble(header.cells, columns, name)


def _report_unsplit(data: bytes, name: str) -> None:
    if re.search(rb'(?m)^[^"\r\n]*[,;|\t]', data[: 1 << 16]):
        notes.warning(f"{name}: each line was read as one value. If the file has columns, give their --separator.")
