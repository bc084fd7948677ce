"""Matches with a reviewer's decisions laid over them."""

from dataclasses import replace

import numpy as np

from sameas.clustering.constraints.decisions import Decisions, labels_of, settle
from sameas.clustering.constraints.labels import Given, read_links
from sameas.clustering.constraints.links import NO_SOURCE, Constraints, constrain
from sameas.clustering.domains.records.matching import NO_MATCH, Matches
from sameas.clustering.rows import Rows
from sameas.errors import SameasError


def as_clusters(matches: Matches, rows: Rows, given: Given | None) -> tuple[np.ndarray, Constraints]:
    """Each right row with the left rows that it is the match of, as labels that obey the `given` pairs."""
    left, labels = len(matches.rows), np.arange(len(rows))
    labels[:left] = np.where(matches.rows == NO_MATCH, labels[:left], matches.rows)
    constraints = constrain(rows, None, read_links(given, rows, True), read_links(given, rows, False))
    # Only the second table is taken to have no duplicates.
    constraints = replace(constraints, source=np.where(np.arange(len(rows)) < left, NO_SOURCE, 0))

    leader = constraints.leader
    for group in np.unique(leader[constraints.must_link]):
        members = np.flatnonzero(leader == group)
        if (members >= left).sum() > 1:
            raise SameasError(f"These decisions join two rows of {rows.file_names[1]}, but a row has only one match.")
        labels[members] = labels[members[-1]]
    is_joined = np.isin(np.arange(len(rows)), constraints.must_link)
    for pair in np.sort(constraints.cannot_link):
        if labels[pair[0]] == labels[pair[1]]:
            free = [row for row in pair if (np.flatnonzero(leader == leader[row]) < left).all()]
            labels[leader == leader[min(free, key=is_joined.__getitem__)]] = labels.max() + 1
    return labels, constraints


def with_clusters(matches: Matches, labels: np.ndarray, is_reviewed: np.ndarray) -> Matches:
    """The matches that these clusters stand for. Reviewed rows are certain, and have no alternatives."""
    left = len(matches.rows)
    row_of_label = np.full(labels.max() + 1, NO_MATCH)
    row_of_label[labels[left:]] = np.arange(left, len(labels))
    rows, is_reviewed = row_of_label[labels[:left]], is_reviewed[:left]
    is_changed = rows != matches.rows
    alternatives = {
        row: others for row, others in matches.alternatives.items() if not is_reviewed[row] and rows[row] not in others
    }
    confidence = np.where(is_reviewed | is_changed, 1.0, matches.confidence)
    for row in np.flatnonzero(is_changed).tolist():  # it lost its match, and may yet be an alternative
        confidence[row] -= sum(alternatives.get(row, {}).values())
    decided = is_reviewed | is_changed
    return replace(
        matches,
        rows=rows,
        confidence=confidence,
        is_tie=matches.is_tie & ~decided,
        alternatives=alternatives,
        decided=frozenset(np.flatnonzero(decided).tolist()),
    )


def obeying(matches: Matches, decisions: Decisions) -> Matches:
    rows = matches.found.rows
    made = decisions.within(rows)
    labels, _ = as_clusters(matches, rows, labels_of(decisions.name, made))
    groups: dict[str, set[str]] = {}
    for decision in made:
        settle(groups, decision)
    sizes, is_reviewed = np.bincount(labels), np.zeros(len(rows), bool)
    for name in {name for decision in made if decision.action != "answer" for name in decision.names} & groups.keys():
        row = rows.find(name, "A decision")
        is_reviewed[row] = len(groups[name]) == sizes[labels[row]]
    return with_clusters(matches, labels, is_reviewed)
