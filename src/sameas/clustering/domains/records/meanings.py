"""Comparing rows by what their names mean, and finding those that mean nearly the same."""

from dataclasses import replace

import numpy as np

from sameas.clustering.columns.kinds.general import NAME, TEXT
from sameas.clustering.columns.kinds.publications import TITLE
from sameas.clustering.domains.records.pairs import Pairs, distinct_pairs
from sameas.clustering.domains.records.stages import Fitted
from sameas.kb.store.meanings import nearest_among_themselves
from sameas.runtime.progress import notes, task
from sameas.text.encoder import Encoder

KINDS = (NAME, TITLE, TEXT)
"""Those that gain by it."""
LOG_ODDS_A_DEVIATION = 0.4

_NEIGHBOURS = 6
_CLOSE_CALL, _MOST_CLOSE_CALLS = 2.0, 5000
_USUAL_SIMILARITY, _USUAL_DEVIATION, _SMOOTHING_PAIRS = 0.65, 0.12, 20


def with_meanings(fitted: Fitted, encoder: Encoder) -> Fitted:
    """The first column of names also counts by its meaning.

    Names that share words are near in meaning too, and the model has weighed the words. So what counts is how much
    nearer a pair is than the table's close calls are.
    """
    problem, field = fitted.problem, next((field for field in fitted.problem.fields if field.kind in KINDS), None)
    if field is None:
        notes.warning("--semantic changes nothing here: no column is of the kind %s.", " or ".join(map(str, KINDS)))
        return fitted
    with task(f"Encoding {field.columns[0]}"):
        vectors = encoder.encode(field.values.to_pylist(), problem.threads)
    value_of = problem.per_record(field.value_of_row)
    pairs = problem.neighbouring_pairs() if fitted.neighbours is None else fitted.neighbours

    a, b = value_of[pairs.first], value_of[pairs.second]
    close = np.flatnonzero((np.abs(pairs.scores(fitted.scorer)) < _CLOSE_CALL) & (np.minimum(a, b) >= 0) & (a != b))
    close = close[:: 1 + len(close) // _MOST_CLOSE_CALLS]
    similarities = encoder.similarity((vectors[a[close]] * vectors[b[close]]).sum(axis=1))
    usual = _USUAL_SIMILARITY + _USUAL_DEVIATION * np.resize([-1, 1], _SMOOTHING_PAIRS)
    similarities = np.append(similarities, usual)
    at_0, at_1 = (encoder.similarity(np.arange(2.0)) - similarities.mean()) / similarities.std() * LOG_ODDS_A_DEVIATION
    scorer = fitted.scorer._replace(value_of=value_of, vectors=vectors, unrelated=at_0, per_cosine=at_1 - at_0)
    return replace(fitted, scorer=scorer, neighbours=pairs.joined_with(_nearest(fitted, vectors, value_of)))


def _nearest(fitted: Fitted, vectors: np.ndarray, value_of: np.ndarray) -> Pairs:
    """Each record with one record of each of the values nearest to its own."""
    problem, named = fitted.problem, np.flatnonzero(value_of >= 0)
    record_of = np.full(len(vectors) + 1, -1)
    record_of[value_of[named]] = named
    first, second = distinct_pairs(
        named[:, None], record_of[nearest_among_themselves(vectors, _NEIGHBOURS)[value_of[named]]]
    )
    may_link = problem.sources[first] != problem.sources[second]
    return problem.compare(first[may_link], second[may_link])
