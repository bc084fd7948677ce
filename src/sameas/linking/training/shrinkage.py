"""Keeping a few labels from doing harm: training holds on to the built-in weights, and must beat them to replace them.

A few documents share their sources and stories, so their names are far from independent, and what fits them seldom
fits the next ones.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sameas.linking.features.local import REMEMBERED_COLUMNS
from sameas.linking.model import Calibration, Weights, built_in

_AMPLE_PASSAGES = 150
_STANDARD_ERRORS = 2.0
# About what an alias of the KB's own earns.
_TAUGHT_ALIAS = {"taught_only": 5.0}
_TAUGHT_NIL = {"taught_nil": 2.0, "taught_count": -1.5}


def starting_weights() -> Weights:
    """The built-in local model, for which a name that only the labels give is an alias too."""
    return built_in().local | _TAUGHT_ALIAS


def starting_calibration(is_ample: bool) -> Calibration:
    """The built-in one, for which a name's own labels count for or against NIL.

    Ample labels do as well without the built-in decision, which takes time to read its evidence.
    """
    start = built_in().calibrations["attention"]
    return replace(start, nil={}, missed={}) if is_ample else replace(start, nil=start.nil | _TAUGHT_NIL)


def firmness(passages: int) -> float:
    """What to multiply a penalty by. It falls to 1 as the labelled passages grow."""
    return 1 + (_AMPLE_PASSAGES / passages) ** 3


def local_firmness(passages: int, features: int) -> np.ndarray:
    """What the labels teach about particular names is held back less than the general weights are."""
    factors = np.full(features, firmness(passages))
    factors[REMEMBERED_COLUMNS] **= 0.5
    return factors


def is_gain(trained: Sequence[float], untrained: Sequence[float]) -> bool:
    """Given how much each gets right in each held-out passage: a paired test, in which a long passage is one case."""
    gains = np.subtract(trained, untrained)
    gains = np.sign(gains) * np.sqrt(np.abs(gains))
    return bool(gains.sum() >= _STANDARD_ERRORS * np.sqrt(gains @ gains) > 0)
