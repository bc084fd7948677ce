"""A linking model's weights."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from sameas.linking.model.memory import Memory
from sameas.linking.model.trees import Trees

BUILT_IN = Path(__file__).with_name("built_in.json")
MEANING_WEIGHTS = Path(__file__).with_name("meaning.json")
TAGGER_SLOTS = 1 << 20
_SETTINGS = ("training", "local", "numeric_columns", "types", "tree_features", "attention", "star", "calibrations")

Weights = dict[str, float]
"""By feature name. A feature that is absent has the weight 0."""


def vector(weights: Weights, names: Sequence[str]) -> np.ndarray:
    return np.array([weights.get(name, 0.0) for name in names], np.float32)


def named(values: np.ndarray, names: Sequence[str]) -> Weights:
    return {name: round(float(value), 4) for name, value in zip(names, values, strict=True) if value}


@dataclass(frozen=True)
class Coherence:
    """The paper's w_s, w_p, K and β. With no K, every mention is attended to; with no β, attention is hard."""

    local: Weights
    edges: Weights
    k: Annotated[int, msgspec.Meta(ge=1, lt=2**31)] | None
    beta: Annotated[float, msgspec.Meta(gt=0)] | None

    @property
    def sharpness(self) -> float:
        return math.inf if self.beta is None else self.beta


@dataclass(frozen=True)
class Calibration:
    """From scores to probabilities."""

    scale: float
    bend: float
    """A candidate that trails the best by d has the log-odds -(scale d + bend log(1 + d)) against it."""
    nil: Weights
    missed: Weights
    """Log-odds, against a candidate being right, that the KB lacks the entity or that the candidates do."""
    nil_without_candidates: Annotated[float, msgspec.Meta(ge=0, le=1)]
    lead: float = 0.0
    """The weight of the built-in trees' correction to the best candidate's lead. It suits only the built-in ranking."""


@dataclass(frozen=True)
class Model:
    local: Weights
    attention: Coherence
    calibrations: dict[str, Calibration]
    """For each kind of coherence; that of "attention" stands in for any that is absent."""
    star: Coherence | None = None
    feature_set: str = "rich"
    """A key of `feature_sets.FEATURE_SETS`."""
    numeric_columns: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    tree_features: list[str] = field(default_factory=list)
    training: dict[str, Any] = field(default_factory=dict)
    """Facts about the training data, and the settings that were tried."""
    memory: Memory | None = None
    cue_weights: np.ndarray | None = None
    trees: Trees | None = None
    tagger: np.ndarray | None = None
    """Hashed weights for finding mentions. Without them the rules do that."""
    file_checksum: int | None = None
    """The checksum of the file that it was read from, if any."""

    def settings(self) -> dict[str, Any]:
        """The part that is JSON."""
        return msgspec.to_builtins({"paper": self.feature_set == "paper"} | {n: getattr(self, n) for n in _SETTINGS})


@cache
def built_in() -> Model:
    return from_settings(json.loads(BUILT_IN.read_bytes()))


def with_meaning(local: Weights) -> Weights:
    """With the built-in weights of the features that only a KB with a sentence encoder has."""
    return local | json.loads(MEANING_WEIGHTS.read_bytes())


def from_settings(plain: dict[str, Any]) -> Model:
    """The reverse of `Model.settings`. It refuses a value of the wrong type."""
    kinds = {field.name: field.type for field in fields(Model) if field.name in _SETTINGS}
    model = Model(**{name: msgspec.convert(plain[name], kind) for name, kind in kinds.items() if name in plain})
    if "attention" not in model.calibrations:
        raise ValueError("it has no calibration")
    return replace(model, feature_set="paper") if msgspec.convert(plain.get("paper", False), bool) else model
