"""The input of the clustering stages: a DataFrame whose columns have safe names, and a header that maps them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.types import DataType, MapType, StructField, StructType, VariantType

from sameas.clustering.rows import Rows, gather_rows
from sameas.formats.tables.cells import text_column
from sameas.formats.tables.layout import find_column, free_name


@dataclass(frozen=True)
class Header:
    """What tasks need to know of a table. In Spark its columns are `cell0`, `cell1`, ..., beside `row` and `file`."""

    names: list[str]
    files: list[str]
    id_column: str | None

    @property
    def cells(self) -> list[str]:
        return [f"cell{number}" for number in range(len(self.names))]

    def cell(self, name: str) -> str:
        return self.cells[self.names.index(name)] if name in self.names else "file"

    def rows(self, piece: pa.Table) -> Rows:
        """The piece as one machine's rows, with only the columns that it has."""
        named = zip(self.names, self.cells, strict=True)
        table = pa.table({name: text_column(piece[cell]) for name, cell in named if cell in piece.column_names})
        return Rows(table, text_column(piece["file"]), text_column(piece["row"]), self.id_column)

    def blank_rows(self) -> Rows:
        """An empty row for each file, against which to check the column names in options."""
        blank = pa.table({name: [""] for name in self.names})
        return gather_rows(dict.fromkeys(self.files, blank), self.id_column)


class Input(NamedTuple):
    frame: DataFrame
    header: Header
    row_count: int


def _leaves(name: str, column: Column, kind: DataType) -> Iterator[tuple[str, Column]]:
    if isinstance(kind, StructType):
        # A cast renames by position, which tells apart fields that differ only in case.
        renamed = column.cast(StructType([StructField(str(at), field.dataType) for at, field in enumerate(kind)]))
        for at, field in sorted(enumerate(kind), key=lambda pair: pair[1].name):
            yield from _leaves(f"{name}.{field.name}", renamed.getField(str(at)), field.dataType)
    else:
        yield name, sql.to_json(column) if isinstance(kind, MapType | VariantType) else column


def frame_input(frame: DataFrame, names: list[str], count: int, id_column: str | None, ignore: list[str]) -> Input:
    """`frame` has `row` and the columns `names`, renamed `by_position`. Structs are flattened unless ignored."""
    whole = {find_column(names, name) for name in (*ignore, id_column or "id")}
    leaves: dict[str, Column] = {}
    for name, field in zip(names, frame.drop("row").schema, strict=True):
        found = [(name, sql.lit(""))] if name in whole else _leaves(name, sql.col(field.name), field.dataType)
        for leaf, column in found:
            # The field b of a struct a must not displace a column "a.b".
            leaves[leaf if leaf == name else free_name(leaf, [*names, *leaves])] = column
    header = Header(list(leaves), ["table"], id_column)
    cells = (column.alias(cell) for column, cell in zip(leaves.values(), header.cells, strict=True))
    return Input(frame.select("row", sql.lit("table").alias("file"), *cells), header, count)
