"""The built-in NIL decision's correction for a name that was compared by meaning.

Such a name always has a nearest neighbour, whether or not the KB has its entity, and the built-in trees saw none.
"""

from dataclasses import fields
from functools import cache
from pathlib import Path

import numpy as np

from sameas.linking.calibration.evidence import EVIDENCE
from sameas.linking.model.trees import Trees

BUILT_IN_CORRECTION = Path(__file__).with_name("meaning.npz")
CORRECTION_FEATURES = (*EVIDENCE, "built_in_nil", "beyond_spelling", "is_raw")
_MEANING, _SPELLING = EVIDENCE.index("meaning"), EVIDENCE.index("similar")


def correction_rows(evidence: np.ndarray, log_odds: np.ndarray, is_raw: bool) -> np.ndarray:
    return np.column_stack([evidence, log_odds, _beyond_spelling(evidence), np.full(len(evidence), is_raw)])


def corrected_for_meaning(evidence: np.ndarray, log_odds: np.ndarray, is_raw: bool) -> np.ndarray:
    """The log-odds of NIL, given the built-in ones."""
    if not (is_compared := evidence[:, _MEANING] > 0).any():
        return log_odds
    correction = is_compared * built_in_correction().scores(correction_rows(evidence, log_odds, is_raw))
    # "Heart failure" is near "kidney failure" only by their shared word. That may count against a link, but not for it.
    return log_odds + np.where(_beyond_spelling(evidence) > 0, correction, np.maximum(correction, 0))


def _beyond_spelling(evidence: np.ndarray) -> np.ndarray:
    """How much nearer the candidate is in meaning than in spelling."""
    return evidence[:, _MEANING] - evidence[:, _SPELLING]


@cache
def built_in_correction() -> Trees:
    with np.load(BUILT_IN_CORRECTION) as stored:
        trees = Trees(*(stored[part.name] for part in fields(Trees)))
        return trees.renumbered(stored["features"].tolist(), CORRECTION_FEATURES)
