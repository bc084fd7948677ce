"""Writing CSV and TSV."""

from itertools import chain
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from sameas.formats.arrays import string_array, string_bytes, string_scalar
from sameas.formats.tables.cells import written_text
from sameas.formats.tables.formulas import guarded
from sameas.runtime.parallel import ordered_map

_ROWS_AT_ONCE = 10_000


def _quoted(cells: pa.Array, marks: str, if_empty: bool) -> pa.Array:
    text = string_bytes(cells)[1].tobytes()
    if not if_empty and not any(mark.encode() in text for mark in marks):
        return cells
    needed = pc.match_substring_regex(cells, f"[{marks}]" + "|^$" * if_empty)
    quote, escaped = string_scalar('"'), pc.replace_substring(cells, '"', '""') if b'"' in text else cells
    return pc.if_else(needed, pc.binary_join_element_wise(quote, escaped, quote, string_scalar("")), cells)


def write_delimited(
    table: pa.Table, stream: BinaryIO, separator: str, guard_formulas: bool, headed: bool = True
) -> None:
    """UTF-8 with line feeds, and quotes only where they are needed."""
    # With one column, also quote empty cells and possible separators, or a reader would skip or split them.
    alone = table.num_columns == 1
    marks = '"\r\n' + (",;|\t" if alone else separator)
    header = [string_array([name]) for name in table.column_names]

    def lines(columns: list[pa.Array]) -> memoryview:
        texts = [written_text(column) for column in columns]
        cells = [_quoted(guarded(text) if guard_formulas else text, marks, alone) for text in texts]
        cells[-1] = pc.binary_join_element_wise(cells[-1], string_scalar(""), string_scalar("\n"))
        return string_bytes(pc.binary_join_element_wise(*cells, string_scalar(separator)))[1].data

    batches = filter(None, chain([header] * headed, (batch.columns for batch in table.to_batches(_ROWS_AT_ONCE))))
    for text in ordered_map(lines, batches, pa.cpu_count() if len(table) > _ROWS_AT_ONCE else 1):
        stream.write(text)
