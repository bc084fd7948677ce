"""Reading and writing a table from Python, as the commands do."""

from typing import Any

import pyarrow as pa

from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import StrPath
from sameas.formats.tables import io
from sameas.formats.tables.databases.places import chosen_output, chosen_tables


def read_table(
    source: StrPath, *, table: str | None = None, query: str | None = None, read_options: ReadOptions | None = None
) -> pa.Table:
    """A file, or a `table` or `query` of a SQLite or DuckDB file or a postgresql:// address, as an Arrow table."""
    (place,) = chosen_tables([source], table, query)
    return io.read_table(place, read_options)


def write_table(
    rows: Any, output: StrPath, *, output_table: str | None = None, replace: bool = False, verbatim: bool = False
) -> None:
    """Write a pandas, Polars or Arrow table to a file, or in one transaction to a database's `output_table`.

    A table that exists is replaced only with `replace`.
    """
    io.write_table(io.as_arrow(rows), chosen_output(output, output_table, replace), not verbatim)
