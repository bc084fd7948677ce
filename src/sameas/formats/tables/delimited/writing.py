"""Writing CSV and TSV."""

from itertools import chain
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from sameas.formats.arrays import string_array, string_scalar
from sameas.formats.tables.cells import written_text
from sameas.formats.tables.formulas import guarded

_ROWS_AT_ONCE = 50_000


def _quoted(cells: pa.Array, needs_quotes: str) -> pa.Array:
    needed = pc.match_substring_regex(cells, needs_quotes)
    if not pc.any(needed).as_py():
        return cells
    quote, escaped = string_scalar('"'), pc.replace_substring(cells, '"', '""')
    return pc.if_else(needed, pc.binary_join_element_wise(quote, escaped, quote, string_scalar("")), cells)


def write_delimited(
    table: pa.Table, stream: BinaryIO, separator: str, guard_formulas: bool, headed: bool = True
) -> None:
    """UTF-8 with line feeds, and quotes only where they are needed."""
    # With one column, also quote empty cells and possible separators, or a reader would skip or split them.
    needs_quotes = rf'["\r\n{separator}]' if table.num_columns > 1 else r'["\r\n,;|\t]|^$'
    header = [string_array([name]) for name in table.column_names]
    for columns in chain([header] * headed, (batch.columns for batch in table.to_batches(_ROWS_AT_ONCE))):
        texts = [written_text(column) for column in columns]
        cells = [_quoted(guarded(text) if guard_formulas else text, needs_quotes) for text in texts]
        lines = pc.binary_join_element_wise(*cells, string_scalar(separator)).to_pylist() if cells else []
        stream.write("\n".join([*lines, ""]).encode())
