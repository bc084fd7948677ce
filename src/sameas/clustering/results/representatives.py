"""Choosing one row of each cluster."""

import numpy as np
import pyarrow.compute as pc

from sameas.clustering.rows import Rows
from sameas.formats.arrays import sorted_distinct, to_numpy
from sameas.text.cells import fold_cells
from sameas.text.languages import missing_values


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
