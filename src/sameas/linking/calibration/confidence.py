"""From scores to probabilities. A name's entity is among its candidates, or not in the KB (NIL), or was missed."""

from typing import NamedTuple

import numpy as np

from sameas.kb.store.snapshot import Snapshot
from sameas.linking.calibration.decision import OUTCOMES, built_in_decision
from sameas.linking.calibration.evidence import EvidenceReader
from sameas.linking.calibration.left_out import least_nil
from sameas.linking.coherence.scoring import Scored
from sameas.linking.features.table import COLUMN
from sameas.linking.mentions import Mentions
from sameas.linking.model.weights import Calibration, vector
from sameas.linking.shortlist import Shortlist

_OF_BEST = ("named", "similar_cubed", "respelt", "clipped", "acronym", "adjective", "antecedent", "longer")
_OF_BEST_IF_TAUGHT = (
    *("spelt", "aliased", "own_name", "shorter", "short_form", "in_no_alias", "numbers_differ"),
    *("popularity", "described", "text_overlap", "neighbour_overlap", "cues_of_wording"),
    *("taught", "taught_count", "taught_similar", "seen", "seen_count", "seen_overlap"),
    *("count", "spelt_count", "spelt_prior", "name_count", "link_odds", "case_differs"),
    *("capitalised", "titled", "new_sense", "inflected", "whole_name"),
    *("senses", "numeral", "opens_name", "text_length", "derived", "said", "bare"),
    *("meaning", "meaning_cubed", "meaning_only", "meaning_lead"),
)
_COLUMNS = np.array([COLUMN[name] for name in (*_OF_BEST, *_OF_BEST_IF_TAUGHT)])
_CLOSE_MATCH_COLUMNS = [COLUMN[name] for name in (*_OF_BEST, "reworded", "taught") if name != "similar_cubed"]
_OF_NAME_IF_TAUGHT = ("support", "local_p", "several_words", "other_antecedent", "taught_nil")

# The last is the log-odds of the built-in decision. Training starts from it, and corrects it with the others.
NIL_FEATURES = ("bias", "misfit", "loose_name", *_OF_BEST, *_OF_BEST_IF_TAUGHT, *_OF_NAME_IF_TAUGHT, "built_in_nil")

# One rare word in common gives about twice this overlap.
_SLIGHT_OVERLAP = 0.05
# For a raw span, a trained model's log-odds of NIL are at least the built-in ones: less this, if labels gave the name.
_TAUGHT_ALLOWANCE = 2.0


def nil_features(shortlist: Shortlist, scored: Scored, unknown: dict[str, int], built_in: np.ndarray) -> np.ndarray:
    """(names that have candidates, NIL_FEATURES), mostly of each name's best candidate."""
    candidates = shortlist.candidates
    best = candidates.best(scored.scores)
    names = [shortlist.passage.names[number] for number in candidates.owner[best].tolist()]
    support, of_best = np.maximum(scored.support[best], 0), candidates.features[best]
    overlap = (candidates["text_overlap"] + candidates["neighbour_overlap"] + candidates["name_overlap"])[best]
    features = np.ones((len(best), len(NIL_FEATURES) - 1))
    # High if the KB describes the entity, and the text shares no words and no edges with it.
    features[:, 1] = candidates["described"][best] * np.exp(-overlap / _SLIGHT_OVERLAP - support)
    features[:, 3:-5] = of_best[:, _COLUMNS]
    # A term that is merely like an alias may be a synonym; a proper name is usually someone else.
    is_loose = ~of_best[:, _CLOSE_MATCH_COLUMNS].any(1)
    features[:, 2] = is_loose * [name.text.istitle() and not name.definition for name in names]
    features[:, -5] = np.log1p(support)
    features[:, -4] = np.exp(shortlist.log_p[best])
    features[:, -3] = [" " in name.key for name in names]
    features[:, -2] = [bool(name.antecedents) for name in names] * (1 - candidates["antecedent"][best])
    features[:, -1] = np.log1p([unknown.get(name.key, 0) for name in names])
    return np.hstack([features, built_in[:, :1]])


def gap_features(shortlist: Shortlist, scored: Scored) -> np.ndarray:
    """A hinge loss leaves wide margins unscaled, so the logarithm of the gap to the best is offered too."""
    gap = shortlist.candidates.peak(scored.scores) - scored.scores
    return -np.stack([gap, np.log1p(gap)], 1)


class Probabilities(NamedTuple):
    candidates: np.ndarray
    nil: np.ndarray
    """For each name."""


class Calibrator:
    def __init__(
        self, store: Snapshot, calibration: Calibration, evidence: EvidenceReader, unknown: dict[str, int]
    ) -> None:
        """`unknown` counts how often each key was labelled NIL."""
        self._calibration, self._evidence, self._unknown = calibration, evidence, unknown
        self._store, self._decision = store, built_in_decision()
        self._gap_weights = np.array([calibration.scale, calibration.bend])
        self._weights = np.stack(
            [vector(weights, NIL_FEATURES) for weights in ({}, calibration.nil, calibration.missed)], 1
        )

    def __call__(self, shortlist: Shortlist, scored: Scored, mentions: Mentions) -> Probabilities:
        candidates = shortlist.candidates
        outcomes = np.zeros((len(candidates.sizes), 3))
        outcomes[:, 1] = self._calibration.nil_without_candidates
        if not len(scored.scores):
            return Probabilities(np.zeros(0), outcomes[:, 1])
        best = candidates.best(scored.scores)
        built_in = np.zeros((len(best), len(OUTCOMES)))
        if mentions.is_raw or self._weights[-1].any():
            built_in = self._decision(self._evidence(shortlist, scored, mentions.types), mentions.is_raw)
        logits = nil_features(shortlist, scored, self._unknown, built_in) @ self._weights
        if mentions.is_raw:
            # Labels that mark only some kinds of name say nothing of the other words in a text.
            logits[:, 1] = np.maximum(logits[:, 1], built_in[:, 0] - _TAUGHT_ALLOWANCE * candidates["taught"][best])
        odds = np.exp(logits - logits.max(1, keepdims=True))
        if self._store.left_out:
            floor = least_nil(self._store, shortlist, best)
            odds[:, 1] = np.maximum(odds[:, 1], (odds[:, 0] + odds[:, 2]) * floor / (1 - floor))
        outcomes[candidates.sizes > 0] = odds / odds.sum(1, keepdims=True)
        log_odds = gap_features(shortlist, scored) @ self._gap_weights
        if lead := self._calibration.lead:
            # Only an exact alias gets the correction. It can remove the best candidate's lead, but not reverse it.
            log_odds[best] = -np.inf
            log_odds[best] = np.maximum(
                lead * built_in[:, 1] * candidates["named"][best], candidates.peak(log_odds)[best]
            )
        among = np.exp(candidates.log_softmax(log_odds))
        return Probabilities(among * outcomes[candidates.owner, 0], outcomes[:, 1])
