"""The clusters that are worth a look, as HTML."""

import numpy as np

from sameas.clustering.results.found import Found
from sameas.views.clusters import ShownCluster, summary_html

_ROWS_OF_A_CLUSTER = 12


def by_doubt(clusters: np.ndarray, confidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows, cluster by cluster from the most doubtful; and for each row its cluster's lowest confidence."""
    lowest = np.ones(clusters.max(initial=0) + 1)
    np.minimum.at(lowest, clusters, confidence)
    return np.lexsort((clusters, lowest[clusters])), lowest[clusters]


def summarise(found: Found, clusters: np.ndarray, row_confidence: np.ndarray, most: int) -> str:
    lowest, doubtful = by_doubt(clusters, row_confidence)[1], found.doubtful_below
    numbers, first, sizes = np.unique(clusters, return_index=True, return_counts=True)
    confidence = lowest[first]
    worth = np.flatnonzero((sizes > 1) | (confidence < doubtful))
    by_cluster, starts = np.argsort(clusters, kind="stable"), sizes.cumsum() - sizes
    shown = []
    for place in worth[np.argsort(confidence[worth], kind="stable")][:most].tolist():
        members = by_cluster[starts[place] :][: min(sizes[place], _ROWS_OF_A_CLUSTER)]
        rows = found.rows.take(members)
        cells = [rows.text(*names).to_pylist() for names in found.columns]
        lines = list(zip(map(found.rows.name_of, members), *cells, strict=True))
        alike = [[names in same for names in found.columns] for same in found.alike(members[0], members)]
        least = confidence[place]
        shown.append(ShownCluster(numbers[place], sizes[place], least, least < doubtful, lines, alike))
    totals = {
        "rows": len(clusters),
        "clusters": len(numbers),
        "duplicates": len(clusters) - len(numbers),
        "in doubt": int((confidence < doubtful).sum()),
    }
    return summary_html(totals, [" / ".join(names) for names in found.columns], shown, len(worth))
