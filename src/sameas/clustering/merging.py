"""One record for each cluster."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.rows import Rows
from sameas.formats.arrays import from_numpy, sorted_distinct, to_numpy
from sameas.text.cells import PLACEHOLDERS, fold_cells


def _best_of_each(clusters: np.ndarray, *merits: np.ndarray) -> np.ndarray:
    """For each cluster in order, its row with the highest merits; the first of them on a tie."""
    order = np.lexsort([-merit for merit in reversed(merits)] + [clusters])
    return order[np.unique(clusters[order], return_index=True)[1]]


def _meanings(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, a number for its exact text, and one for its folded text, which is -1 if it is missing."""
    distinct, spelling = sorted_distinct(texts)
    numbers = dict.fromkeys(PLACEHOLDERS, -1)
    meaning = [numbers.setdefault(text, len(numbers)) for text in fold_cells(distinct.to_pylist())]
    return spelling, np.array(meaning, np.int64)[spelling]


def _votes(clusters: np.ndarray, values: np.ndarray) -> np.ndarray:
    _, group, counts = np.unique(clusters.astype(np.int64) << 32 | values + 1, return_inverse=True, return_counts=True)
    return counts[group]


def fullest_rows(rows: Rows, clusters: np.ndarray) -> np.ndarray:
    """For each cluster in order, the row with the most cells filled, and then the most text."""
    filled, length = np.zeros(len(rows), np.int64), np.zeros(len(rows), np.int64)
    for name in rows.table.column_names:
        if name != rows.id_column:
            texts = rows.text(name)
            filled += _meanings(texts)[1] >= 0
            length += to_numpy(pc.utf8_length(texts))
    return _best_of_each(clusters, filled, length)


def merged_columns(rows: Rows, clusters: np.ndarray, fields: list[tuple[str, ...]]) -> dict[str, pa.ChunkedArray]:
    """For each cluster in order: the commonest value of each column, or the longest; and the id of its fullest row."""
    fullest = from_numpy(fullest_rows(rows, clusters))
    # Columns that files call by different names become one, under the first name.
    paired = {
        name: group
        for group in fields
        if len(group) > 1 and set(group) <= set(rows.table.column_names)
        for name in group
    }
    columns = {}
    for name in rows.table.column_names:
        if name in paired and name != paired[name][0]:
            continue
        texts = rows.text(*paired.get(name, [name]))
        spelling, meaning = _meanings(texts)
        length = to_numpy(pc.utf8_length(pc.utf8_trim_whitespace(texts)))
        best = _best_of_each(
            clusters, np.where(meaning < 0, 0, _votes(clusters, meaning)), _votes(clusters, spelling), length
        )
        columns[name] = (texts if name in paired else rows.table[name]).take(
            fullest if name == rows.id_column else from_numpy(best)
        )
    return columns | {name: column.take(fullest) for name, column in rows.added_columns().items()}
