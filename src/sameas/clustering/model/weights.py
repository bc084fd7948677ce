"""The pair model: what each outcome adds to the log-odds that two rows are one entity."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from sameas.clustering.columns.entities import Entity
from sameas.clustering.columns.selection import FieldSpec
from sameas.clustering.comparisons.levels import MOST_LEVELS, OUTCOMES, RARITY_STEP, STEPS, Comparison, Sense
from sameas.clustering.comparisons.whole_rows import KNOTS, OVERLAP, WHOLE_ROW_COMPARISONS
from sameas.clustering.domains.records.pairs import Scorer

RARITY = MOST_LEVELS
WEIGHTS = MOST_LEVELS + 1
"""The numbers of a comparison: a weight for each level, then one for each unit of rarity."""
MOST_CONDITIONS = 63
"""The limit for all rules together, since each condition takes one bit of an int64."""


@dataclass(frozen=True)
class Condition:
    field: int
    levels: tuple[int, ...]


@dataclass(frozen=True)
class Rule:
    """A pair that meets all the conditions scores no more than `at_most`."""

    conditions: tuple[Condition, ...]
    at_most: float


@dataclass(frozen=True)
class Model:
    """C comparisons: one for each field, and then those of whole rows."""

    fields: tuple[FieldSpec, ...]
    entity: Entity | None
    """None if its file does not say."""
    prior: float
    weights: np.ndarray  # [C, WEIGHTS]
    typical_rarity: np.ndarray  # [C]: the rarity at which a level has just its own weight
    rules: tuple[Rule, ...]

    @property
    def comparisons(self) -> list[Comparison]:
        return comparisons_of(self.fields)

    def scorer(self, strictness: float = 0.0) -> Scorer:
        weights = np.einsum("cow,cw->co", self.basis(), self.weights)
        meets = np.zeros((len(weights), MOST_LEVELS), np.int64)
        needs, bit = np.zeros(len(self.rules), np.int64), 1
        for number, rule in enumerate(self.rules):
            for condition in rule.conditions:
                meets[condition.field, list(condition.levels)] |= bit
                needs[number] |= bit
                bit <<= 1
        limits = np.array([rule.at_most for rule in self.rules], float)
        return Scorer(float(self.prior - strictness), weights.astype(np.float32), meets.repeat(STEPS, 1), needs, limits)

    def basis(self) -> np.ndarray:
        """[C, OUTCOMES, WEIGHTS]: how much of each weight an outcome gets. Scores are linear in the weights."""
        basis = np.stack(list(map(_basis, self.comparisons)))
        basis[:, :, RARITY] *= np.arange(OUTCOMES) % STEPS * RARITY_STEP - self.typical_rarity[:, None]
        return basis

    def without(self, columns: Collection[str]) -> "Model":
        """With the fields of these columns left out."""
        kept = [position for position, field in enumerate(self.fields) if not set(field.columns) & set(columns)]
        fields, rows = tuple(self.fields[at] for at in kept), [*kept, *range(len(self.fields), len(self.weights))]
        rules = tuple(
            Rule(tuple(Condition(kept.index(each.field), each.levels) for each in rule.conditions), rule.at_most)
            for rule in self.rules
            if all(condition.field in kept for condition in rule.conditions)
        )
        return Model(fields, self.entity, self.prior, self.weights[rows], self.typical_rarity[rows], rules)

    def rounded(self) -> "Model":
        """With numbers short enough to read, so that a saved model is exactly the one that was used."""
        weights, typical_rarity = self.weights.round(3) + 0.0, self.typical_rarity.round(3)
        return replace(self, prior=round(float(self.prior), 3), weights=weights, typical_rarity=typical_rarity)


def comparisons_of(fields: Sequence[FieldSpec]) -> list[Comparison]:
    return [*(field.kind.comparison for field in fields), *WHOLE_ROW_COMPARISONS]


@cache
def senses(comparison: Comparison) -> np.ndarray:
    """[MOST_LEVELS], padded as missing."""
    return np.pad([level.sense.value for level in comparison.levels], (0, MOST_LEVELS - len(comparison.levels)))


@cache
def _basis(comparison: Comparison) -> np.ndarray:
    """[OUTCOMES, WEIGHTS], with a 1 wherever rarity counts."""
    basis, outcomes = np.zeros((OUTCOMES, WEIGHTS)), np.arange(OUTCOMES)
    if comparison is OVERLAP:
        basis[:, :KNOTS] = np.maximum(0, 1 - np.abs(outcomes[:, None] / STEPS - np.arange(KNOTS)))
    else:
        sense = senses(comparison).repeat(STEPS)
        basis[outcomes, outcomes // STEPS] = sense != Sense.MISSING
        basis[:, RARITY] = (sense == Sense.AGREES) | (sense == Sense.SIMILAR)
    return basis
