"""For two tables: each row of the first gets its best match in the second, or none."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from sameas.clustering.constraints.labels import as_given
from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domains.records.domain import RecordDomain, RecordOptions
from sameas.clustering.domains.records.found import FoundRecords
from sameas.clustering.domains.records.pairs import Scorer
from sameas.clustering.domains.records.problem import Problem
from sameas.clustering.domains.records.reasons import weigh
from sameas.clustering.pipeline import find_clusters
from sameas.clustering.results.explanation import Explanation
from sameas.clustering.rows import table_of
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, sorted_distinct, string_array
from sameas.formats.tables.io import with_columns
from sameas.formats.tables.layout import find_column, free_name

NO_MATCH = -1

_TIE = 0.5  # log-odds
_CLOSE = 4.0  # a rival that is further behind than this takes little of the probability
_LEAST_ALTERNATIVE, _MOST_ALTERNATIVES = 0.05, 10


@dataclass(frozen=True)
class _Candidates:
    """Pairs of a left row and a right one."""

    left: np.ndarray
    right: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True)
class Matches:
    found: FoundRecords
    """The left rows, then the right ones."""
    rows: np.ndarray  # [left rows]: a row of `found`, or NO_MATCH
    confidence: np.ndarray  # [left rows]
    is_tie: np.ndarray  # [left rows]: different right rows fit equally well, so none was chosen
    alternatives: dict[int, dict[int, float]]
    """For some left rows, the other right rows that they may be and their probabilities, the likeliest first."""
    _left: pa.Table
    _right: pa.Table
    decided: frozenset[int] = frozenset()
    """The left rows whose answers are a reviewer's."""

    def added_to(self, left: Any) -> Any:
        """The left table, of the same kind, with the answers."""
        rows = self.found.rows
        added = _match_columns(self._left, self._right, rows.id_column, self.rows, self.confidence)
        listed = [
            "; ".join(rows.ids[other].as_py() for other in self.alternatives.get(row, ()))
            for row in range(len(self.rows))
        ]
        name = free_name("alternatives", [*self._left.column_names, *added.column_names])
        added = added.append_column(name, string_array(listed))
        result = with_columns(left, dict(zip(added.column_names, added.columns, strict=True)))
        if not isinstance(left, pa.Table):
            return result
        # The fields' metadata holds a workbook's number formats.
        schema = pa.schema([*left.schema, *added.schema], left.schema.metadata)
        return pa.Table.from_arrays(result.columns, schema=schema)

    def explain(self, left_id: object, right_id: object) -> Explanation:
        rows = self.found.rows
        row, other = self._find(left_id, range(len(self.rows))), self._find(right_id, range(len(self.rows), len(rows)))
        evidence, score = weigh(rows, self.found.fitted.problem, self.found.fitted.scorer, row, other)
        match, others = int(self.rows[row]), self.alternatives.get(row, {})
        probability = others.get(other, min(float(_probability(score)), _LEAST_ALTERNATIVE))
        if row in self.decided:
            probability, reason = float(match == other), "a review decided on this row"
        elif match == other:
            probability, reason = float(self.confidence[row]), "the evidence favours it"
        elif score <= 0:
            reason = "the evidence is against it"
        elif self.is_tie[row] and other in others:
            reason = f"it is a tie with {', '.join(rows.name_of(rival) for rival in others if rival != other)}"
        elif match != NO_MATCH:
            reason = f"{rows.name_of(match)} is the better match"
        elif len(winners := np.flatnonzero(self.rows == other)):
            reason = f"{rows.name_of(winners[0])} is the better match for {rows.name_of(other)}"
        else:
            reason = "they are alike, but other rows fit as well or better"
        return Explanation(rows.name_of(row), rows.name_of(other), match == other, probability, score, evidence, reason)

    def _find(self, row_id: object, among: range) -> int:
        ids = self.found.rows.ids[among.start : among.stop].to_pylist()
        if str(row_id) not in ids:
            side = "right" if among.start else "left"
            raise SameasError(
                f"Cannot explain: the {side} table has no id {row_id!r}. Give a left id, then a right one."
            )
        return among[ids.index(str(row_id))]


def match_tables(options: RecordOptions, left_table: Any, right_table: Any, one_to_one: bool) -> Matches:
    """The rows of both are clustered, with no two from one table together, so that rivals compete."""
    if options.distinct_within:
        raise SameasError("match pairs rows across two tables, so it takes no distinct_within.")
    left = as_given(table_of(left_table), "left", options.id or "id")
    right = as_given(table_of(right_table), "right", options.id or "id")
    domain, left_rows = options.domain({left.name: left.table, right.name: right.table}), len(left.table)
    domain = replace(domain, listed_from=left_rows)
    files = sorted_distinct(domain.rows.files)[1].astype(np.int64)
    fitted = domain.fit(domain.encode(replace(Constraints.none(len(files)), source=files)))
    blocked = domain.block(fitted)
    found = domain.sample(fitted, blocked)
    problem, scorer, pairs, labels = fitted.problem, fitted.scorer, blocked.pairs, found.labels

    row_of_record = problem.per_record(np.arange(len(domain.rows)))
    ends = np.sort([row_of_record[pairs.first], row_of_record[pairs.second]], axis=0)
    candidates = _Candidates(ends[0], ends[1], pairs.scores(scorer))
    paired = labels[candidates.left] == labels[candidates.right]
    shared = np.zeros(len(paired), bool)
    if not one_to_one:
        candidates, paired, shared = _shared_with_duplicates(problem, scorer, candidates, paired)
    rows, confidence, is_tie, probabilities = _decide(domain, candidates, paired, shared, left_rows, one_to_one)
    alternatives = _alternatives(candidates, probabilities, rows)
    return Matches(found, rows, confidence, is_tie, alternatives, left.table, right.table)


def _probability(log_odds: Any) -> Any:
    return (1 + np.tanh(log_odds / 2)) / 2


def _decide(
    domain: RecordDomain,
    candidates: _Candidates,
    paired: np.ndarray,
    shared: np.ndarray,
    left_rows: int,
    one_to_one: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each left row: its match, that answer's probability, and whether it ties. Last, each candidate's chance."""
    left, right, scores = candidates.left, candidates.right, candidates.scores
    matches, own_score = np.full(left_rows, NO_MATCH), np.full(len(domain.rows), -np.inf)
    matches[left[paired]] = right[paired]
    np.maximum.at(own_score, np.stack([left[paired], right[paired]]), scores[None, paired])

    # Given all other answers, a row may be its match, any row that has no better claimant or can be shared, or none.
    is_open, has_match = shared | paired | (scores > own_score[right] - _TIE), matches[left] != NO_MATCH
    entity = np.arange(len(domain.rows))
    if (is_open & has_match & ~paired & (scores > own_score[left] - _CLOSE)).any():
        # Duplicates within the right table are one answer, not rivals.
        alone = RecordDomain(domain.rows.take(entity[left_rows:]), replace(domain.options, model=None, encoder=None))
        entity[left_rows:] = left_rows + find_clusters(alone, Constraints.none(len(alone))).labels
    is_answer = has_match & (entity[right] == entity[matches[left]])
    is_tie = np.bincount(left, is_open & has_match & ~is_answer & (scores > own_score[left] - _TIE), left_rows) > 0

    odds = np.exp(np.minimum(scores, 50), dtype=float)
    claimants = np.bincount(right, odds * ~has_match * one_to_one, len(domain.rows))
    choices = 1 + np.bincount(left, odds * is_open + claimants[right] * paired, left_rows)
    probabilities = odds * is_open / choices[left]
    of_answer = np.bincount(left, probabilities * is_answer, left_rows)
    matches[is_tie | (of_answer < 0.5)] = NO_MATCH  # the best of many weak rivals is likelier wrong than right
    confidence = np.where(matches == NO_MATCH, 1 / choices, of_answer)
    return matches, confidence, is_tie, np.where(is_answer & (matches[left] != NO_MATCH), 0, probabilities)


def _shared_with_duplicates(
    problem: Problem, scorer: Scorer, candidates: _Candidates, paired: np.ndarray
) -> tuple[_Candidates, np.ndarray, np.ndarray]:
    """A left row may share another's match if the two are duplicates. Such a pair is only as sure as that is.

    Gives the candidates, each left row's best among its own pair and those that it may share, and the latter.
    """
    left, right, scores = candidates.left, candidates.right, candidates.scores.copy()
    winner = np.full(len(problem.record_of_row), NO_MATCH)
    winner[right[paired]] = left[paired]
    lost = np.flatnonzero(~paired & (winner[right] != NO_MATCH) & (scores > 0))
    as_duplicates = problem.compare(*problem.record_of_row[[left[lost], winner[right[lost]]]]).scores(scorer)
    lost, as_duplicates = lost[as_duplicates > 0], as_duplicates[as_duplicates > 0]
    scores[lost] = np.minimum(scores[lost], as_duplicates)
    ranked = np.append(np.flatnonzero(paired), lost)
    ranked = ranked[np.argsort(-scores[ranked], kind="stable")]
    best, shared = np.zeros((2, len(paired)), bool)
    best[ranked[np.unique(left[ranked], return_index=True)[1]]], shared[lost] = True, True
    return _Candidates(left, right, scores), best, shared


def _alternatives(
    candidates: _Candidates, probabilities: np.ndarray, matches: np.ndarray
) -> dict[int, dict[int, float]]:
    listed = np.flatnonzero((probabilities >= _LEAST_ALTERNATIVE) & (candidates.right != matches[candidates.left]))
    alternatives: dict[int, dict[int, float]] = {}
    for pair in listed[np.lexsort((candidates.right[listed], -probabilities[listed]))].tolist():
        if len(others := alternatives.setdefault(int(candidates.left[pair]), {})) < _MOST_ALTERNATIVES:
            others[int(candidates.right[pair])] = float(probabilities[pair])
    return alternatives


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
