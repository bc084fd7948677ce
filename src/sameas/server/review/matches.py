"""`sameas match` as clusters: each row of the second table, with the rows of the first that it is the match of."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from sameas.clustering.constraints.given import Links
from sameas.clustering.constraints.labels import Given, read_links
from sameas.clustering.constraints.links import NO_SOURCE, constrain
from sameas.clustering.domains.records.domain import RecordOptions
from sameas.clustering.domains.records.matching import NO_MATCH, match_columns, match_tables
from sameas.clustering.domains.records.result import Clustering
from sameas.clustering.results.result import Result
from sameas.clustering.rows import Rows
from sameas.clustering.state.ids import numbered
from sameas.errors import SameasError
from sameas.formats.tables.io import with_columns


def matches_as_clusters(options: RecordOptions, tables: dict[str, pa.Table], rows: Rows, links: Links) -> Clustering:
    first, second = (Given(*named) for named in tables.items())
    matches = match_tables(options, first, second, one_to_one=False)
    left, labels = len(matches.rows), np.arange(len(rows))
    labels[:left] = np.where(matches.rows == NO_MATCH, labels[:left], matches.rows)
    # Only the second table is taken to have no duplicates.
    given = links.decisions.as_labels(rows) if links.decisions else None
    constraints = constrain(rows, None, read_links(given, rows, True), read_links(given, rows, False))
    constraints = replace(constraints, source=np.where(np.arange(len(rows)) < left, NO_SOURCE, 0))

    leader = constraints.leader
    for group in np.unique(leader[constraints.must_link]):
        members = np.flatnonzero(leader == group)
        if (members >= left).sum() > 1:
            raise SameasError(f"These decisions join two rows of {rows.file_names[1]}, but a row has only one match.")
        labels[members] = labels[members[-1]]
    for pair in np.sort(constraints.cannot_link):
        if labels[pair[0]] == labels[pair[1]]:
            leaving = next(row for row in pair if (np.flatnonzero(leader == leader[row]) < left).all())
            labels[leader == leader[leaving]] = labels.max() + 1

    confidence = np.append(matches.confidence.round(3), np.ones(len(rows) - left))
    found = replace(matches.found, labels=labels, confidence=confidence, rows=rows)
    found.constraints = constraints
    return Clustering(numbered(labels), confidence, None, found)


def matched_table(result: Result, tables: dict[str, pa.Table], id_column: str | None) -> pa.Table:
    """The first table with each row's match, as `sameas match` writes it."""
    left, right = tables.values()
    row_of_cluster = np.full(result.clusters.max() + 1, NO_MATCH)
    row_of_cluster[result.clusters[len(left) :]] = np.arange(len(left), len(result.clusters))
    matches = row_of_cluster[result.clusters[: len(left)]]
    added = match_columns(left, right, id_column, matches, result.confidence[: len(left)])
    return with_columns(left, dict(zip(added.column_names, added.columns, strict=True)))
