"""Keeping M. Park from joining Mina Park to Minho Park.

Both match the initial strongly, and a sum over pairs would let those two matches outvote the difference between them.
"""

import numpy as np
import pyarrow.compute as pc

from sameas.clustering.comparisons.levels import STEPS
from sameas.clustering.comparisons.words import WORDS
from sameas.clustering.linkage import Linkage
from sameas.clustering.pairs import Pairs, Scorer, distinct_pairs
from sameas.clustering.problem import Problem
from sameas.clustering.ragged import distinct
from sameas.formats.arrays import to_numpy

_MOST_PARTNERS = 16


def rival_names(problem: Problem, scorer: Scorer, pairs: Pairs) -> np.ndarray:
    """[pairs, 2] records that spell one initial out as different names, and that nothing but the initial connects."""
    rivals = [np.zeros((0, 2), np.int32)]
    for place, field in problem.name_fields.items():
        has_initial = to_numpy(pc.match_substring_regex(field.values, r"(^| )\pL( |$)"))
        is_short = has_initial & ~to_numpy(pc.match_substring_regex(field.values, r"\S\S.* \S\S"))
        if is_short.any():
            abbreviated = problem.per_record(np.append(is_short, False)[field.value_of_row])
            rivals.append(_rivals(problem, scorer, pairs, place, abbreviated))
    return np.concatenate(rivals)


def _rivals(problem: Problem, scorer: Scorer, pairs: Pairs, field: int, abbreviated: np.ndarray) -> np.ndarray:
    scores, level = pairs.scores(scorer), pairs.outcomes[:, field] // STEPS
    mixed = abbreviated[pairs.first] != abbreviated[pairs.second]
    spelt_out = mixed & (scores > 0) & np.isin(level, WORDS.numbers("nearly the same", "one leaves a little out"))
    if spelt_out.sum() < 2:
        return np.zeros((0, 2), np.int32)
    group = Linkage(pairs.first[~mixed], pairs.second[~mixed], problem.sources).labels(scores[~mixed])
    first, second = pairs.first[spelt_out], pairs.second[spelt_out]
    short, full = np.where(abbreviated[first], [first, second], [second, first])
    initial, full = np.divmod(distinct(group[short].astype(np.int64) << 32 | full), 1 << 32)

    # In this order, the records that match one group of initials are side by side.
    near = [np.flatnonzero(initial[:-step] == initial[step:]) for step in range(1, _MOST_PARTNERS)]
    one, other = full[np.concatenate(near)], full[np.concatenate([at + step for step, at in enumerate(near, 1)])]
    unconnected = group[one] != group[other]
    compared = problem.compare(*distinct_pairs(one[unconnected], other[unconnected]))
    rivals = compared[_parted_by_name(compared, scorer, field)]
    return np.column_stack([rivals.first, rivals.second])


def _parted_by_name(pairs: Pairs, scorer: Scorer, field: int) -> np.ndarray:
    return (pairs.scores(scorer) <= -3) & (scorer.weights[field, pairs.outcomes[:, field]] < -3)
