"""A table of any size, a part at a time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from sameas.formats.detection import Format, file_format
from sameas.formats.encodings import line_count
from sameas.formats.storage.blocks import Block, line_blocks
from sameas.formats.storage.files import StrPath, open_binary
from sameas.formats.tables.databases.places import DatabaseTable
from sameas.formats.tables.delimited.reading import read_delimited
from sameas.formats.tables.io import ReadOptions, as_arrow, read_table
from sameas.formats.tables.json_lines import read_json_lines
from sameas.formats.tables.parquet import checked_parquet

PART_BYTES = 8 << 20
_HEAD_BYTES = 1 << 16
_LINE_END = re.compile(rb"\r\n?|\n")


def table_parts(path: StrPath, options: ReadOptions) -> Iterator[pa.Table]:
    """There is at least one part. Workbooks, databases, pipes, compressed Parquet and JSON arrays are read whole."""
    if isinstance(path, DatabaseTable):
        return frame_parts(read_table(path))
    kind = file_format(path)
    if kind is not None:
        with open_binary(path) as stream:
            start = stream.read(PART_BYTES)
            is_long, is_plain = bool(stream.read(1)), stream.seekable()
        if kind is Format.PARQUET and is_plain:
            return _parquet_parts(Path(path))
        if kind is Format.DELIMITED and is_long:
            return _delimited_parts(path, options)
        if kind is Format.JSON_LINES and is_long and start.partition(b"\n")[0].rstrip().endswith(b"}"):
            blocks = line_blocks(path, PART_BYTES // 4, options.encoding)
            return (
                read_json_lines(b.data, _named(path, b.first_line - 1), ReadOptions()) for b in blocks if b.data.strip()
            )
    return iter([read_table(path, options)])


def frame_parts(table: pa.Table) -> Iterator[pa.Table]:
    rows = max(1, len(table) * PART_BYTES // max(table.nbytes, 1))
    return (table.slice(start, rows) for start in range(0, max(len(table), 1), rows))


def _named(path: StrPath, lines_before: int) -> str:
    return f"{path} (add {lines_before:,} to the line numbers)" if lines_before else str(path)


def _parquet_parts(path: Path) -> Iterator[pa.Table]:
    with checked_parquet(path, str(path), path.stat().st_size) as file:
        if not (rows := file.metadata.num_rows):
            yield as_arrow(file.read())
            return
        size = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
        for batch in file.iter_batches(min(1 << 18, max(1, rows * PART_BYTES // max(size, 1)))):
            batch.validate(full=True)
            yield as_arrow(pa.Table.from_batches([batch]))


def _delimited_parts(path: StrPath, options: ReadOptions) -> Iterator[pa.Table]:
    """Each later part is read after a copy of the file's start, so that it gets the same header and dialect."""
    blocks, options = _whole_rows(line_blocks(path, PART_BYTES, options.encoding)), replace(options, encoding=None)
    first = next(blocks).data
    yield read_delimited(first, str(path), options)
    head = first[: _last_row_end(first[:_HEAD_BYTES])]
    if line_count(head) < 2 + (options.header_row or 0) or head.count(b'"') % 2:
        head = first
    repeated = len(read_delimited(head, str(path), options))
    for block in blocks:
        name = _named(path, block.first_line - 1 - line_count(head))
        yield read_delimited(head + block.data, name, options).slice(repeated)


def _whole_rows(blocks: Iterator[Block]) -> Iterator[Block]:
    rest = b""
    for block in blocks:
        data, line = rest + block.data, block.first_line - line_count(rest)
        end = _last_row_end(data) or len(data)
        yield Block(line, data[:end])
        rest, following = data[end:], line + line_count(data[:end])
    if rest:
        yield Block(following, rest)


def _last_row_end(data: bytes) -> int:
    """The end of the last line break outside quotes; or, if a stray quote hides them all, of the last line break."""
    start = max(0, len(data) - (1 << 20))
    ends = [found.end() for found in _LINE_END.finditer(data, start)]
    quotes, following = data.count(b'"'), len(data)
    for end in reversed(ends):
        quotes, following = quotes - data.count(b'"', end, following), end
        if quotes % 2 == 0:
            return end
    return ends[-1] if ends else 0
