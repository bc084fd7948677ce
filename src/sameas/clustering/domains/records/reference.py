"""Learning which differences matter from a reference list, whose own rows are distinct."""

import numpy as np

from sameas.clustering.domains.records.pairs import Pairs, distinct_pairs
from sameas.clustering.domains.records.problem import Problem
from sameas.clustering.model.rules import with_list_rules
from sameas.clustering.model.weights import Model

_NEIGHBOURS, _MOST_ASKED = 4, 10_000


def with_reference(model: Model, problem: Problem, across: Pairs, is_listed: np.ndarray) -> Model:
    """across: the candidate pairs of a listed record and another. is_listed: bool [records]."""
    scorer, listed = model.scorer(), np.flatnonzero(is_listed)
    asked = listed[:: 1 + len(listed) // _MOST_ASKED]
    near = problem.search.among(is_listed).nearest(asked, _NEIGHBOURS)
    within = problem.compare(*distinct_pairs(asked[:, None], near))
    scores, seeker = across.scores(scorer), np.where(is_listed[across.first], across.second, across.first)
    ranked = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)]
    best = ranked[np.unique(seeker[ranked], return_index=True)[1]]
    return with_list_rules(model, across[best], within[within.scores(scorer) > 0])
