"""From scores to probabilities. A name's entity is among its candidates, or not in the KB (NIL), or was missed."""

import numpy as np

from sameas.linking.coherence.scoring import Scored, Shortlist
from sameas.linking.features.local import COLUMN
from sameas.linking.model import Calibration, vector

_OF_BEST = ("named", "similar_cubed", "respelt", "clipped", "acronym", "adjective", "antecedent", "longer")
_OF_BEST_IF_TAUGHT = (
    *("spelt", "aliased", "own_name", "shorter", "short_form", "in_no_alias", "numbers_differ"),
    *("popularity", "described", "text_overlap", "neighbour_overlap", "cues_of_wording"),
    *("taught", "taught_count", "taught_similar", "seen", "seen_count", "seen_overlap"),
    *("count", "spelt_count", "spelt_prior", "name_count", "link_odds", "case_differs"),
    *("capitalised", "titled", "new_sense", "inflected", "whole_name"),
    *("senses", "numeral", "opens_name", "text_length"),
)
_COLUMNS = [COLUMN[name] for name in (*_OF_BEST, *_OF_BEST_IF_TAUGHT)]
_FIRM_COLUMNS = [COLUMN[name] for name in (*_OF_BEST, "reworded", "taught") if name != "similar_cubed"]
_OF_NAME_IF_TAUGHT = ("support", "local_p", "several_words", "other_antecedent", "taught_nil")

UNTAUGHT_DOUBT_FEATURES = ("bias", "misfit", "loose_name", *_OF_BEST)
DOUBT_FEATURES = (*UNTAUGHT_DOUBT_FEATURES, *_OF_BEST_IF_TAUGHT, *_OF_NAME_IF_TAUGHT)

# One telling word in common gives about twice this overlap.
_SLIGHT_OVERLAP = 0.05


def doubt_features(shortlist: Shortlist, scored: Scored, unknown: dict[str, int]) -> np.ndarray:
    """(names that have candidates, DOUBT_FEATURES), mostly of each name's best candidate."""
    candidates = shortlist.candidates
    best = candidates.best(scored.scores)
    names = [shortlist.passage.names[number] for number in candidates.owner[best].tolist()]
    support = np.maximum(scored.support[best], 0)
    overlap = (candidates["text_overlap"] + candidates["neighbour_overlap"] + candidates["name_overlap"])[best]
    features = np.ones((len(best), len(DOUBT_FEATURES)))
    # The KB describes the entity, and nothing in the text bears that out.
    features[:, 1] = candidates["described"][best] * np.exp(-overlap / _SLIGHT_OVERLAP - support)
    features[:, 3:-5] = candidates.features[best][:, _COLUMNS]
    # A term that is merely like an alias may be a synonym; a proper name is usually someone else.
    is_loose = ~candidates.features[best][:, _FIRM_COLUMNS].any(1)
    features[:, 2] = is_loose * [name.text.istitle() and not name.definition for name in names]
    features[:, -5] = np.log1p(support)
    features[:, -4] = np.exp(shortlist.log_p[best])
    features[:, -3] = [" " in name.key for name in names]
    features[:, -2] = [bool(name.antecedents) for name in names] * (1 - candidates["antecedent"][best])
    features[:, -1] = np.log1p([unknown.get(name.key, 0) for name in names])
    return features


def gap_features(shortlist: Shortlist, scored: Scored) -> np.ndarray:
    """A hinge loss leaves wide margins unscaled, so the logarithm of the gap to the best is offered too."""
    gap = shortlist.candidates.peak(scored.scores) - scored.scores
    return -np.stack([gap, np.log1p(gap)], 1)


class Confidence:
    def __init__(self, calibration: Calibration, unknown: dict[str, int]) -> None:
        self._calibration, self._unknown = calibration, unknown
        self._gap_weights = np.array([calibration.scale, calibration.bend])
        self._weights = np.stack(
            [vector(weights, DOUBT_FEATURES) for weights in ({}, calibration.nil, calibration.missed)], 1
        )

    def __call__(
        self, shortlist: Shortlist, scored: Scored, doubts: np.ndarray | float = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The probability of each candidate, and of NIL for each name. `doubts` add to the log-odds of NIL."""
        candidates = shortlist.candidates
        logits = doubt_features(shortlist, scored, self._unknown) @ self._weights
        logits[:, 1] += doubts
        odds = np.exp(logits - logits.max(1, keepdims=True))
        outcomes = np.tile([0, self._calibration.nil_without_candidates, 0], (len(candidates.first) - 1, 1))
        outcomes[candidates.sizes > 0] = odds / odds.sum(1, keepdims=True)
        among = np.exp(candidates.log_softmax(gap_features(shortlist, scored) @ self._gap_weights))
        return among * outcomes[candidates.owner, 0], outcomes[:, 1]
