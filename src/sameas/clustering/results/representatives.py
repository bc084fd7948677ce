"""Choosing the rows that stand for each cluster."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.rows import Rows
from sameas.formats.arrays import from_numpy, sorted_distinct, string_scalar, to_numpy
from sameas.runtime.ragged import starts
from sameas.text.cells import fold_cells
from sameas.text.languages import missing_values

_BETWEEN = " | "
_LONGEST_LIST = 32_000  # what a spreadsheet's cell holds


def best_of_each(clusters: np.ndarray, *merits: np.ndarray) -> np.ndarray:
    """For each cluster in order, its row with the highest merits; the first of them on a tie."""
    order = np.lexsort([-merit for merit in reversed(merits)] + [clusters])
    return order[np.unique(clusters[order], return_index=True)[1]]


def fullest_rows(rows: Rows, clusters: np.ndarray) -> np.ndarray:
    """For each cluster in order, the row with the most cells filled, and then the most text."""
    filled, length = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int64)
    for name in rows.table.column_names:
        if name != rows.id_column:
            texts = rows.text(name)
            distinct, spelling = sorted_distinct(texts)
            filled += np.array([text not in missing_values() for text in fold_cells(distinct.to_pylist())], bool)[
                spelling
            ]
            length += to_numpy(pc.utf8_length(texts))
    return best_of_each(clusters, filled, length)


def listed_rows(rows: Rows, clusters: np.ndarray) -> pa.Array:
    """For each cluster in order, the names of its rows in one text, as many as fit."""
    order = np.argsort(clusters, kind="stable")
    _, first, cluster = np.unique(clusters[order], return_index=True, return_inverse=True)
    names = rows.names_of(order)
    lengths = to_numpy(pc.utf8_length(names)).astype(np.int64) + len(_BETWEEN)
    before = lengths.cumsum() - lengths
    fits = before - before[first][cluster] + lengths <= _LONGEST_LIST
    start = starts(np.bincount(cluster[fits], minlength=len(first))).astype(np.int32)
    lists = pa.ListArray.from_arrays(from_numpy(start), names.filter(from_numpy(fits)))
    return pc.binary_join(lists, string_scalar(_BETWEEN))
