"""`sameas match` as clusters: each row of the second table, with the rows of the first that it is the match of."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from sameas.clustering.constraints.given import Links
from sameas.clustering.constraints.labels import Given
from sameas.clustering.domains.records.domain import RecordOptions
from sameas.clustering.domains.records.matching import Matches, match_tables
from sameas.clustering.domains.records.result import Clustering
from sameas.clustering.domains.records.reviewed_matches import as_clusters
from sameas.clustering.rows import Rows
from sameas.clustering.state.ids import numbered


@dataclass(frozen=True, repr=False, eq=False)
class MatchClustering(Clustering):
    matches: Matches
    """As they were before any decision."""


def matches_as_clusters(options: RecordOptions, tables: dict[str, pa.Table], rows: Rows, links: Links) -> Clustering:
    first, second = (Given(*named) for named in tables.items())
    matches = match_tables(options, first, second, one_to_one=False)
    labels, constraints = as_clusters(matches, rows, links.decisions.as_labels(rows) if links.decisions else None)
    confidence = np.append(matches.confidence.round(3), np.ones(len(rows) - len(matches.rows)))
    found = replace(matches.found, labels=labels, confidence=confidence, rows=rows)
    found.constraints = constraints
    return MatchClustering(numbered(labels), confidence, None, found, matches)
