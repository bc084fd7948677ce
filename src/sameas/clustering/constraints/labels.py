"""What users know, read from their tables: pairs of rows, and labels."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa

from sameas.clustering.rows import Rows
from sameas.errors import SameasError
from sameas.formats.arrays import string_table
from sameas.formats.storage.files import display_name
from sameas.formats.tables.cells import text_column
from sameas.formats.tables.databases.places import located
from sameas.formats.tables.io import as_arrow, read_table
from sameas.formats.tables.layout import find_column
from sameas.text.messages import some_of

_VERDICTS = dict.fromkeys(["1", "true", "yes", "y", "match", "same"], True) | dict.fromkeys(
    ["0", "false", "no", "n", "distinct", "different"], False
)
_NO_VERDICT = ("", "?", "unsure")

PAIR_COLUMNS = ("left", "right", "match")
_AUDIT_COLUMNS = [*PAIR_COLUMNS, "stratum"]


@dataclass(frozen=True)
class Given:
    """A user's table, and what messages call it."""

    name: str
    table: pa.Table

    def __post_init__(self) -> None:
        if self.is_audit:  # whoever answered it may have moved its columns
            found = [find_column(self.table.column_names, name) for name in _AUDIT_COLUMNS]
            object.__setattr__(self, "table", self.table.select(found).rename_columns(_AUDIT_COLUMNS))

    def cells(self, column: str | int) -> list[str]:
        return [cell.strip() for cell in text_column(self.table.column(column)).to_pylist()]

    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*map(self.cells, range(self.table.num_columns)), strict=True))

    def place(self, index: int) -> str:
        return f"{self.name}, data row {index + 1}"

    @property
    def is_audit(self) -> bool:
        """Whether these are the questions of an audit, which are labelled pairs with further columns."""
        return all(find_column(self.table.column_names, name) for name in _AUDIT_COLUMNS)

    def verdicts(self, column: str | int) -> list[bool | None]:
        """Whether each pair matches, or None if the cell does not say."""
        cells = self.cells(column)
        for index, cell in enumerate(cells):
            if cell.lower() not in _VERDICTS and cell.lower() not in _NO_VERDICT:
                raise SameasError(
                    f"{self.place(index)}: {cell!r} does not say whether the rows match. Write yes or no."
                )
        return [_VERDICTS.get(cell.lower()) for cell in cells]


def as_given(value: Any, name: str, index: str | None = None) -> Given:
    """From a table, its path, or a list of pairs."""
    if isinstance(value, Given):
        return value
    if isinstance(value, str | PathLike):
        return Given(display_name(located(value)), read_table(value))
    if not isinstance(value, list | tuple | set):
        return Given(name, as_arrow(value, index))
    lengths = {len(pair) if isinstance(pair, list | tuple) else 0 for pair in value} or {2}
    if lengths not in ({2}, {3}):
        raise SameasError(f"{name}: expected a table, or a list such as [('a1', 'b7')] or [('a1', 'b7', True)].")
    header = ["left id", "right id", "match"][: lengths.pop()]
    return Given(name, string_table(header, [[str(pair[side]) for pair in value] for side in range(len(header))]))


@dataclass(frozen=True)
class ClusterLabels:
    cluster_of_row: np.ndarray  # [rows], negative where unlabelled


@dataclass(frozen=True)
class PairLabels:
    pairs: np.ndarray  # [labels, 2] rows
    is_match: np.ndarray  # bool [labels]


def read_links(given: Given | None, rows: Rows, together: bool) -> np.ndarray:
    """[pairs, 2] rows to keep together, or apart. A third column of yes and no chooses among the pairs."""
    if given is None:
        return np.zeros((0, 2), np.int64)
    pairs = _read_pairs(given, rows)
    verdicts = [_VERDICTS.get(cell.lower()) for cell in given.cells(2)] if given.table.num_columns > 2 else []
    if all(verdict is None for verdict in verdicts) and not given.is_audit:
        return pairs
    return pairs[[verdict is together for verdict in verdicts]]


def _read_pairs(given: Given, rows: Rows) -> np.ndarray:
    """[pairs, 2] rows, from ids in the first two columns."""
    if given.table.num_columns < 2:
        raise SameasError(f"{given.name}: a pair needs two columns of ids, such as left,right.")
    header = given.table.column_names[:2]
    rows = rows.knowing([*header, *given.cells(0), *given.cells(1)])
    if header != ["0", "1"] and all(map(rows.has, header)):  # pandas numbers columns that have no names
        raise SameasError(f"{given.name}: the first line is a pair, not a header. Put the line left,right above it.")
    found = [[rows.find(name, given.place(index)) for index, name in enumerate(given.cells(side))] for side in (0, 1)]
    return np.array(found, np.int64).T


def read_labels(given: Given, rows: Rows) -> ClusterLabels | PairLabels:
    """From the columns id,cluster or left,right,match. A row with an empty label is unlabelled."""
    names = given.table.column_names
    id_column = find_column(names, "id") or find_column(names, rows.id_column or "id")
    if id_column and (cluster_column := find_column(names, "cluster")):
        return _cluster_labels(given, rows, id_column, cluster_column)
    if (len(names) == 3 and not id_column) or given.is_audit:
        return _pair_labels(given, rows)
    raise SameasError(f"{given.name}: labels need the columns id,cluster or left,right,match, not {some_of(names)}.")


def _cluster_labels(given: Given, rows: Rows, id_column: str, cluster_column: str) -> ClusterLabels:
    cluster_of_row = np.full(len(rows), -1)
    numbers: dict[str, int] = {}
    names = given.cells(id_column)
    if rows.ids_repeat_across_files and (file_column := find_column(given.table.column_names, "file")):
        names = list(map("{}:{}".format, given.cells(file_column), names))
    rows = rows.knowing(names)
    for index, (name, cluster) in enumerate(zip(names, given.cells(cluster_column), strict=True)):
        if cluster:
            row, number = rows.find(name, given.place(index)), numbers.setdefault(cluster, len(numbers))
            if cluster_of_row[row] not in (-1, number):
                raise SameasError(f"{given.place(index)}: the id {name!r} is already in another cluster. Keep one.")
            cluster_of_row[row] = number
    return ClusterLabels(cluster_of_row)


def _pair_labels(given: Given, rows: Rows) -> PairLabels:
    verdicts: dict[tuple[int, int], bool] = {}
    for index, (pair, verdict) in enumerate(zip(_read_pairs(given, rows).tolist(), given.verdicts(2), strict=True)):
        if verdict is not None and verdicts.setdefault((min(pair), max(pair)), verdict) != verdict:
            raise SameasError(f"{given.place(index)}: an earlier row says the opposite of this pair. Keep one.")
    return PairLabels(np.array(list(verdicts), np.int64).reshape(-1, 2), np.array(list(verdicts.values()), bool))
