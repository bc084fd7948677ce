"""Shrinkage towards the built-in weights, so that a few labels do no harm.

A few documents share their sources and stories, so their names are far from independent, and what fits them seldom
fits the next ones.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sameas.linking.features.table import LABEL_COLUMNS
from sameas.linking.model.weights import Calibration, built_in

LEAST_PASSAGES = 100
"""With fewer, a choice among settings would be noise, and the fit must pass `is_gain` to be kept."""
_AMPLE_PASSAGES = 150
_STANDARD_ERRORS = 2.0
_TAUGHT_NIL = {"taught_nil": 2.0, "taught_count": -1.5}


def starting_calibration(is_ample: bool) -> Calibration:
    """The built-in one, for which a name's own labels count for or against NIL.

    Ample labels do as well without the built-in decision, which takes time to read its evidence.
    """
    start = built_in().calibrations["attention"]
    return replace(start, nil={}, missed={}) if is_ample else replace(start, nil=start.nil | _TAUGHT_NIL)


def shrinkage(passages: int) -> float:
    """What to multiply an ℓ2 penalty by. It falls to 1 as the labelled passages grow."""
    return 1 + (_AMPLE_PASSAGES / passages) ** 3


def local_shrinkage(passages: int, features: int) -> np.ndarray:
    """What the labels teach about particular names is shrunk less than the general weights are."""
    factors = np.full(features, shrinkage(passages))
    factors[LABEL_COLUMNS] **= 0.5
    return factors


def is_gain(trained: Sequence[float], untrained: Sequence[float]) -> bool:
    """A paired test on the mentions that each gets right in each held-out passage. Long passages are damped."""
    gains = np.subtract(trained, untrained)
    gains = np.sign(gains) * np.sqrt(np.abs(gains))
    return bool(gains.sum() >= _STANDARD_ERRORS * np.sqrt(gains @ gains) > 0)
