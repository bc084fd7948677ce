"""Reading and writing tables in every format."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.detection import SUFFIXES, Format, detect_format
from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import (
    StrPath,
    atomic_output,
    check_destination,
    display_name,
    empty_file,
    format_suffix,
    read_bytes,
    refuse_overwrite,
)
from sameas.formats.tables.cells import text_column
from sameas.formats.tables.databases.places import DatabaseTable, located
from sameas.formats.tables.delimited.reading import read_delimited
from sameas.formats.tables.delimited.writing import write_delimited
from sameas.formats.tables.frames import as_arrow, like, with_columns
from sameas.formats.tables.json_lines import read_json_lines, write_json_lines

__all__ = [
    "ReadOptions",
    "as_arrow",
    "check_writable",
    "like",
    "read_file",
    "read_table",
    "text_column",
    "with_columns",
    "write_table",
    "write_tables",
    "write_together",
]

_WRITABLE = (Format.DELIMITED, Format.WORKBOOK, Format.PARQUET, Format.JSON_LINES)
_ONLY_READ = (".json", ".xls", ".xlsm", ".xlsb", ".ods")


def read_table(path: StrPath, options: ReadOptions | None = None) -> pa.Table:
    """Any table or bibliography. Text formats give verbatim strings; the others keep their types."""
    if isinstance(place := located(path), DatabaseTable):
        from sameas.formats.tables.databases.io import read_database

        return read_database(place)
    return read_file(path, options)


def read_file(path: StrPath, options: ReadOptions | None = None) -> pa.Table:
    """`read_table` for what is not a database, whose views could run for ever or give any number of rows."""
    options = options or ReadOptions()
    data, name = read_bytes(path), display_name(path)
    if not data or data.isspace():
        raise empty_file(name)
    match detect_format(data, name):
        case Format.DELIMITED:
            return read_delimited(data, name, options)
        case Format.JSON_LINES:
            return read_json_lines(data, name, options)
        case Format.PARQUET:
            from sameas.formats.tables.parquet import read_parquet

            return read_parquet(data, name)
        case Format.WORKBOOK:
            from sameas.formats.tables.workbooks.reading import read_workbook

            return read_workbook(data, name, options)
        case Format.HTML:
            from sameas.formats.tables.html import read_html_table

            return read_html_table(data, name, options)
        case _:
            from sameas.formats.bibliographies import read_bibliography

            return read_bibliography(data, name, options)


def _output_format(path: StrPath | None) -> Format:
    suffix = "" if path is None else format_suffix(path)
    kind = Format.DELIMITED if suffix in ("", ".txt") else SUFFIXES.get(suffix)
    if kind is None or kind not in _WRITABLE or suffix in _ONLY_READ:
        raise SameasError(
            f"{path}: cannot write a table as {suffix}. End the name in .csv, .tsv, .xlsx, .parquet or .jsonl; "
            "or for a database, .sqlite or .duckdb."
        )
    return kind


def check_writable(path: StrPath | None, inputs: Iterable[StrPath | None] = ()) -> None:
    """Fail before long work if `write_table` could not write there, or would write over one of the `inputs`."""
    if isinstance(place := located(path), DatabaseTable):
        from sameas.formats.tables.databases.io import check_table_writable

        check_table_writable(place, map(located, inputs))
        return
    check_destination(path)
    _output_format(path)
    refuse_overwrite(path, inputs)


def write_table(table: pa.Table, path: StrPath | None, guard_formulas: bool = True) -> None:
    """Write in the format that the suffix names; None is CSV on standard output.

    `guard_formulas` puts an apostrophe before CSV and TSV cells that a spreadsheet would run.
    """
    write_tables([table], path, guard_formulas)


def write_together(tables: Mapping[Any, pa.Table], guard_formulas: bool = True) -> None:
    """Write each table to its path. Those that go to one database are written in one transaction."""
    places = {located(path): table for path, table in tables.items()}
    for path in [place for place in places if not isinstance(place, DatabaseTable)]:
        write_table(places.pop(path), path, guard_formulas)
    if places:
        from sameas.formats.tables.databases.io import write_databases

        write_databases(places)


def write_tables(parts: Iterable[pa.Table], path: StrPath | None, guard_formulas: bool = True) -> None:
    """`write_table` for a table that comes in one part or more. Workbooks and databases need them all at once."""
    if isinstance(place := located(path), DatabaseTable):
        write_together({place: pa.concat_tables(parts)})
        return
    kind, parts = _output_format(path), iter(parts)
    first = next(parts)
    tables = chain([first], parts)
    with atomic_output(path) as stream:
        match kind:
            case Format.DELIMITED:
                tabs = path is not None and format_suffix(path) in (".tsv", ".tab")
                for number, table in enumerate(tables):
                    write_delimited(table, stream, "\t" if tabs else ",", guard_formulas, headed=number == 0)
            case Format.JSON_LINES:
                for table in tables:
                    write_json_lines(table, stream)
            case Format.PARQUET:
                import pyarrow.parquet as pq

                with pq.ParquetWriter(stream, first.schema) as writer:
                    for table in tables:
                        writer.write_table(table)
            case Format.WORKBOOK:
                from sameas.formats.tables.workbooks.writing import write_workbook

                write_workbook(pa.concat_tables(tables), stream, str(path))
