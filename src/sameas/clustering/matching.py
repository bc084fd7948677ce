"""For two tables: each row of the first gets its best match in the second, or none."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from sameas.clustering.constraints import Constraints
from sameas.clustering.fields import sorted_distinct
from sameas.clustering.job import Job
from sameas.clustering.labels import Given
from sameas.clustering.pairs import Pairs, Scorer
from sameas.clustering.preparation import Prepared, prepare
from sameas.clustering.problem import Problem
from sameas.clustering.rows import free_name
from sameas.clustering.sampling import Sampled, sample_clusters
from sameas.formats.arrays import from_numpy
from sameas.formats.layout import find_column
from sameas.formats.tables import with_columns

NO_MATCH = -1


@dataclass(frozen=True)
class Matches:
    prepared: Prepared
    """The left rows, then the right ones."""
    rows: np.ndarray  # [left rows]: a row of `prepared`, or NO_MATCH
    confidence: np.ndarray  # [left rows]
    _added: pa.Table

    def added_to(self, left: Any) -> Any:
        """The left table, of the same kind, with the answers."""
        result = with_columns(left, dict(zip(self._added.column_names, self._added.columns, strict=True)))
        if not isinstance(left, pa.Table):
            return result
        # The fields' metadata holds a workbook's number formats.
        schema = pa.schema([*left.schema, *self._added.schema], left.schema.metadata)
        return pa.Table.from_arrays(result.columns, schema=schema)


def match_tables(job: Job, left: Given, right: Given, one_to_one: bool) -> Matches:
    """The job's rows are those of the two tables."""
    no_pairs = np.zeros((0, 2), np.int64)
    constraints = Constraints(sorted_distinct(job.rows.files)[1].astype(np.int64), no_pairs, no_pairs)
    prepared, pairs = prepare(job, constraints, job.model)
    problem, scorer = prepared.problem, prepared.model.scorer(job.settings.strictness)
    pairs = problem.plausible_pairs(scorer, pairs)
    sampled = sample_clusters(problem, scorer, pairs, job.settings)
    rows, confidence = _best_matches(problem, scorer, pairs, sampled, len(left.table), one_to_one)
    columns = _match_columns(left.table, right.table, job.rows.id_column, rows, confidence)
    return Matches(prepared, rows, confidence, columns)


def _best_matches(
    problem: Problem, scorer: Scorer, pairs: Pairs, sampled: Sampled, left_rows: int, one_to_one: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For each left row, a right row or NO_MATCH, and the probability of that answer.

    `sampled` pairs the tables one to one, so rivals have competed. A left row that lost its best match gets it too
    if it is a duplicate of the winner.
    """
    row_of_record = problem.per_record(np.arange(len(problem.record_of_row)))
    first, second = row_of_record[pairs.first], row_of_record[pairs.second]
    left, right, scores = np.minimum(first, second), np.maximum(first, second), pairs.scores(scorer)
    paired = sampled.labels[left] == sampled.labels[right]
    matches, winner = np.full(left_rows, NO_MATCH), np.full(len(problem.record_of_row), NO_MATCH)
    matches[left[paired]], winner[right[paired]] = right[paired], left[paired]

    # Given all other answers, a row's own choices are its match, any free row, or none; and its match has free suitors.
    odds = np.exp(np.minimum(scores, 50), dtype=float)
    choices = 1 + np.bincount(left, odds * (paired | (winner[right] == NO_MATCH)), left_rows)
    suitors = np.bincount(right, odds * (matches[left] == NO_MATCH) * one_to_one, len(winner))
    confidence = 1 / choices
    confidence[left[paired]] = odds[paired] / (choices[left[paired]] + suitors[right[paired]])
    if one_to_one:
        return matches, confidence

    lost = np.flatnonzero((matches[left] == NO_MATCH) & (winner[right] != NO_MATCH) & (scores > 0))
    as_duplicates = problem.compare(problem.record_of_row[left[lost]], problem.record_of_row[winner[right[lost]]])
    support = np.minimum(scores[lost], as_duplicates.scores(scorer))
    for place in np.argsort(support)[np.sort(support) > 0]:  # the best is written last
        row = left[lost[place]]
        matches[row], confidence[row] = right[lost[place]], (1 + np.tanh(support[place] / 2)) / 2
    return matches, confidence


def _match_columns(
    left: pa.Table, right: pa.Table, id_column: str | None, matches: np.ndarray, confidence: np.ndarray
) -> pa.Table:
    """What to add to the left table: the match's id or row number, the confidence, and the match's other columns."""
    found = matches != NO_MATCH
    places = np.where(found, matches - len(left), 0)
    matched = right.take(from_numpy(places, found))
    if right_id := find_column(right.column_names, id_column or "id"):
        added, matched = matched.select([right_id]), matched.drop_columns([right_id])
    else:
        added = pa.table({"match": from_numpy(places + 1, found)})
    added = added.append_column("confidence", from_numpy(confidence.round(3)))
    names = ["match", "confidence", *(f"match_{name}" for name in matched.column_names)]
    fields = zip([*added.schema, *matched.schema], names, strict=True)
    schema = pa.schema(
        [field.with_name(free_name(name, left.column_names)).with_nullable(True) for field, name in fields]
    )
    return pa.Table.from_arrays([*added.columns, *matched.columns], schema=schema)
