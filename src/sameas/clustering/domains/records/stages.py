"""The values that the stages of clustering records hand on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sameas.clustering.columns.entities import Entity
from sameas.clustering.domains.records.pairs import Pairs, Scorer
from sameas.clustering.domains.records.problem import Problem
from sameas.clustering.model.weights import Model


class Encoded(NamedTuple):
    problem: Problem
    about: Model | Entity
    """The model if there is one already, and otherwise what a row is."""
    ignored: dict[str, str]
    """The columns that are no field of the model, and why."""


@dataclass(frozen=True)
class Fitted:
    """Records, and the model to score pairs of them with."""

    problem: Problem
    model: Model
    scorer: Scorer
    ignored: dict[str, str]
    neighbours: Pairs | None = None
    """The neighbouring pairs, if learning the model has found them already."""


class Candidates(NamedTuple):
    pairs: Pairs
    chosen: np.ndarray | None = None
    """bool [records]: those to sample, if not all."""
    initial: np.ndarray | None = None
    """[records]: the labels to start from, if any."""
