"""Scoring a table of clustered rows against a table of labelled ones."""

import re

import numpy as np
import pyarrow as pa

from sameas.errors import SameasError
from sameas.evaluation.causes import CLUSTER_CAUSES, cluster_errors
from sameas.evaluation.clusters import cluster_sizes, numbered
from sameas.evaluation.measures import Measure, Scoring, summed
from sameas.formats.tables.formulas import unguarded
from sameas.formats.tables.io import text_column
from sameas.formats.tables.layout import find_column
from sameas.runtime.progress import notes
from sameas.text.messages import some_of


def _cells(table: pa.Table, column: str) -> list[str]:
    """A column as text, without the apostrophes that sameas puts before formulas in CSV."""
    return [cell.strip() for cell in unguarded(text_column(table[column])).to_pylist()]


def _required(table: pa.Table, column: str, name: str, fix: str) -> str:
    found = find_column(table.column_names, column)
    if found is None:
        raise SameasError(f"{name}: there is no column {column!r}, only {some_of(table.column_names, 12)}. {fix}")
    return found


def _predicted_column(table: pa.Table, name: str) -> str:
    """`sameas cluster` prefixes its column until the name is free, so the longest name is the latest."""
    prefixed = [column for column in table.column_names if re.fullmatch("(sameas_)+cluster", column)]
    if not prefixed:
        return _required(table, "cluster", name, "Give the output of `sameas cluster` as the second file.")
    latest = max(prefixed, key=len)
    notes.info(f"{name}: scoring the column {latest!r}.")
    return latest


def _row_ids(
    gold: pa.Table, predicted: pa.Table, names: tuple[str, str], id_column: str | None
) -> tuple[list[str], list[str]]:
    wanted = id_column or "id"
    has_ids = id_column or find_column(gold.column_names + predicted.column_names, "id")
    if not has_ids and len(gold) == len(predicted):
        notes.warning("Neither table has a column 'id', so rows are matched by position. --id names another.")
        positions = [f"row {number}" for number in range(1, len(gold) + 1)]
        return positions, positions
    fix = "Name the column that identifies a row with --id."
    in_gold = find_column(gold.column_names, wanted) or find_column(gold.column_names, "id")
    return (
        _cells(gold, in_gold or _required(gold, wanted, names[0], fix)),
        _cells(predicted, _required(predicted, wanted, names[1], fix)),
    )


def _gold_labels(ids: list[str], clusters: list[str], name: str) -> dict[str, str]:
    labels: dict[str, str] = {}
    for row, (row_id, cluster) in enumerate(zip(ids, clusters, strict=True), 1):
        if cluster and not row_id:
            raise SameasError(f"{name}, data row {row}: there is a cluster but no id. Fill it in, or remove the row.")
        if cluster and labels.setdefault(row_id, cluster) != cluster:
            raise SameasError(
                f"{name}: the id {row_id!r} is in two clusters, {labels[row_id]!r} and {cluster!r}. Keep one."
            )
    if not labels:
        raise SameasError(f"{name}: no row has a cluster, so there is nothing to score. Label some rows.")
    return labels


def _answers(ids: list[str], clusters: list[str], labels: dict[str, str], names: tuple[str, str]) -> list[str]:
    """The predicted cluster of each labelled row."""
    gold_name, name = names
    answers: dict[str, str] = {}
    for row_id, cluster in zip(ids, clusters, strict=True):
        if row_id not in labels:
            continue
        if row_id in answers:
            raise SameasError(f"{name}: several rows have the id {row_id!r}. Name a column of unique ids with --id.")
        if not cluster:
            raise SameasError(f"{name}: the row {row_id!r} has no cluster. Give a lone row a cluster of its own.")
        answers[row_id] = cluster
    if missing := [row_id for row_id in labels if row_id not in answers]:
        raise SameasError(
            f"{name} lacks {len(missing):,} of the {len(labels):,} labelled rows of {gold_name}: {some_of(missing)}. "
            f"Its ids are {some_of(ids)}. Check that both come from the same rows, and that the gold comes first."
        )
    return [answers[row_id] for row_id in labels]


def _measures(gold: np.ndarray, predicted: np.ndarray) -> dict[str, Measure]:
    """B³ and pairwise scores. The units of the bootstrap are the gold clusters."""
    true, claimed, right = cluster_sizes(gold, predicted)
    rows, units = np.ones(len(gold)), gold.max() + 1
    return {
        "b_cubed": Measure(summed(gold, units, right / claimed, rows, right / true, rows)),
        "pairwise": Measure(summed(gold, units, right - 1, claimed - 1, right - 1, true - 1), if_empty=1.0),
    }


def score_rows(gold: pa.Table, predicted: pa.Table, names: tuple[str, str], id_column: str | None) -> Scoring:
    """B³ and pairwise scores over the rows that `gold` labels. `names` are what messages call the two tables."""
    gold_column = _required(gold, "cluster", names[0], "Gold needs the columns id and cluster.")
    predicted_column = _predicted_column(predicted, names[1])
    gold_ids, predicted_ids = _row_ids(gold, predicted, names, id_column)
    labels = _gold_labels(gold_ids, _cells(gold, gold_column), names[0])
    ids, truth = list(labels), list(labels.values())
    answers = _answers(predicted_ids, _cells(predicted, predicted_column), labels, names)
    if len(labels) < len(predicted):
        notes.info(f"{names[0]} labels {len(labels):,} of the {len(predicted):,} rows; only those are scored.")
    for name, clusters in zip(names, (truth, answers), strict=True):
        if (noise := clusters.count("-1")) > 1:
            notes.warning(
                f"{name}: {noise:,} rows are in the cluster -1, and are scored as one cluster. If that marks lone "
                "rows, as in DBSCAN's output, give each a cluster of its own."
            )
    totals = {
        "rows": len(labels),
        "unlabelled_rows": len(predicted) - len(labels),
        "gold_clusters": len(set(truth)),
        "predicted_clusters": len(set(answers)),
    }
    errors = (
        {"cause": cause, "id": ids[row], "gold": truth[row], "predicted": answers[row], "other": ids[other]}
        for cause, row, other in cluster_errors(truth, answers)
    )
    return Scoring(totals, _measures(numbered(truth), numbered(answers)), CLUSTER_CAUSES, errors)
