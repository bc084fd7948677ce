"""Features from a sentence encoder. They are 0 in a KB without one, and for a name that the KB has as typed."""

import numpy as np

from sameas.linking.candidates.routes import Route
from sameas.linking.features.pairs import Columns, Pairs, features
from sameas.runtime.ragged import opens_run


@features(
    *("meaning_cubed", "meaning_only", "meaning_aliases", "meaning_lead"),
    *("meaning_and_similar", "meaning_and_similar_aliases", "meaning_and_unsaid", "meaning_and_in_no_alias"),
)
def meaning_match(pairs: Pairs) -> Columns:
    """The products let a fit weigh spelling anew for these names, and leave the other names' weights alone."""
    matches, routes = pairs.matches, pairs.matches.routes
    meaning = routes[:, 0, Route.MEANING]
    if not meaning.any():
        return {}
    return {
        "meaning_cubed": meaning**3,
        "meaning_only": (meaning > 0) & (np.count_nonzero(routes, axis=(1, 2)) == 1),
        "meaning_aliases": np.log1p(matches.near_aliases),
        "meaning_lead": _leads(pairs.owner, meaning),
        "meaning_and_similar": meaning * routes[:, 0, Route.SIMILAR] ** 3,
        "meaning_and_similar_aliases": meaning * np.log1p(matches.similar_aliases),
        "meaning_and_unsaid": meaning * matches.word_fit[:, 0],
        "meaning_and_in_no_alias": meaning * matches.word_fit[:, 2],
    }


def _leads(owner: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How far each value is above the best of its name's others. It is negative for all but the best."""
    order = np.lexsort((-values, owner))
    ranked, is_best = values[order], opens_run(owner[order])
    runner_up = np.append(ranked[1:] * ~is_best[1:], 0)
    leads = np.empty(len(values))
    leads[order] = ranked - np.where(is_best, runner_up, ranked[is_best][is_best.cumsum() - 1])
    return leads
