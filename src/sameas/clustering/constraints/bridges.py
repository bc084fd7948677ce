"""Keeping a vague row from joining two that differ: M. Park from joining Mina to Minho, or a blank suffix Jr to Sr.

Both match the vague row strongly, and a sum over pairs would let those two matches outvote the difference between them.
"""

from functools import partial

import numpy as np

from sameas.clustering.blocking.linkage import Linkage
from sameas.clustering.domains.records.pairs import Pairs, Scorer, compare_pairs, distinct_pairs
from sameas.clustering.domains.records.problem import Problem
from sameas.runtime.parallel import ordered_map
from sameas.runtime.ragged import distinct

_MOST_PARTNERS = 8
_DECISIVE = -2.0  # the weight of a difference that tells things apart
_APART = -1.0  # the score of a pair that it does tell apart


def rival_pairs(problem: Problem, scorer: Scorer, pairs: Pairs, scores: np.ndarray) -> np.ndarray:
    """[pairs, 2] records that differ decisively in a field, and that only rows which are vague in it connect."""
    fields = [at for at, vague in enumerate(problem.is_vague) if scorer.weights[at].min() < _DECISIVE and vague.any()]
    rivals = ordered_map(partial(_rivals, problem, scorer, pairs, scores), fields, problem.threads)
    return np.concatenate([np.zeros((0, 2), np.int32), *rivals])


def _rivals(problem: Problem, scorer: Scorer, pairs: Pairs, scores: np.ndarray, field: int) -> np.ndarray:
    is_vague = problem.is_vague[field]
    mixed = is_vague.take(pairs.first) != is_vague.take(pairs.second)
    bridging, alike = np.flatnonzero(mixed & (scores > 0)), np.flatnonzero(~mixed)
    first, second = pairs.first[bridging], pairs.second[bridging]
    if len(first) < 2:
        return np.zeros((0, 2), np.int32)
    group = Linkage(pairs.first[alike], pairs.second[alike], problem.sources).labels(scores[alike])
    vague, exact = np.where(is_vague[first], [first, second], [second, first])
    bridge, exact = np.divmod(distinct(group[vague].astype(np.int64) << 32 | exact), 1 << 32)

    # In this order, the records that match one group of vague rows are side by side.
    near = [np.flatnonzero(bridge[:-step] == bridge[step:]) for step in range(1, _MOST_PARTNERS)]
    one, other = exact[np.concatenate(near)], exact[np.concatenate([at + step for step, at in enumerate(near, 1)])]
    unconnected = group[one] != group[other]
    compared = compare_pairs(problem.records, *distinct_pairs(one[unconnected], other[unconnected]))
    rivals = compared[
        (scorer.weights[field, compared.outcomes[:, field]] < _DECISIVE) & (compared.scores(scorer) < _APART)
    ]
    return np.column_stack([rivals.first, rivals.second])
