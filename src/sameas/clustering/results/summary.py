"""The clusters that are worth a look, as HTML."""

import numpy as np

from sameas.clustering.domains.records.preparation import Prepared
from sameas.views.clusters import ShownCluster, summary_html

_ROWS_OF_A_CLUSTER = 12


def summarise(prepared: Prepared, clusters: np.ndarray, lowest: np.ndarray, doubtful: float, most: int) -> str:
    """`lowest` is, for each row, the lowest confidence in its cluster."""
    numbers, first, sizes = np.unique(clusters, return_index=True, return_counts=True)
    confidence = lowest[first]
    worth = np.flatnonzero((sizes > 1) | (confidence < doubtful))
    by_cluster, starts = np.argsort(clusters, kind="stable"), sizes.cumsum() - sizes
    shown = []
    for place in worth[np.argsort(confidence[worth], kind="stable")][:most].tolist():
        members = by_cluster[starts[place] :][: min(sizes[place], _ROWS_OF_A_CLUSTER)]
        rows = prepared.rows.take(members)
        cells = [rows.text(*names).to_pylist() for names in prepared.columns]
        lines = list(zip(map(prepared.rows.name_of, members), *cells, strict=True))
        shown.append(ShownCluster(numbers[place], sizes[place], confidence[place], confidence[place] < doubtful, lines))
    totals = {
        "rows": len(clusters),
        "clusters": len(numbers),
        "duplicates": len(clusters) - len(numbers),
        "in doubt": int((confidence < doubtful).sum()),
    }
    return summary_html(totals, [" / ".join(names) for names in prepared.columns], shown, len(worth))
