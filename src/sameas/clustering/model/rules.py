"""Differences that outweigh any agreement."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sameas.clustering.columns.kinds.events import EVENT_NUMBER
from sameas.clustering.columns.kinds.general import KEY
from sameas.clustering.columns.selection import FieldSpec
from sameas.clustering.comparisons.levels import SAME, STEPS
from sameas.clustering.model.weights import MOST_CONDITIONS, Condition, Model, Rule
from sameas.clustering.pairs import Pairs

_APART = -60.0


def key_rules(fields: Sequence[FieldSpec]) -> tuple[Rule, ...]:
    """Another key is another thing, by definition."""
    return tuple(
        Rule((Condition(place, tuple(range(SAME + 1, len(field.kind.comparison.levels)))),), _APART)
        for place, field in enumerate(fields)
        if field.kind in (KEY, EVENT_NUMBER)
    )[:MOST_CONDITIONS]


def borne_out(model: Model, pairs: Pairs, is_match: np.ndarray) -> tuple[Rule, ...]:
    """The model's rules, less any under which most of the pairs that it alone keeps apart are labelled as matches."""
    alike = pairs.scores(replace(model, rules=()).scorer()) > 0

    def holds(rule: Rule) -> bool:
        met = [np.isin(pairs.outcomes[:, each.field] // STEPS, each.levels) for each in rule.conditions]
        held = np.logical_and.reduce([alike, *met])
        return bool(2 * is_match[held].sum() <= held.sum())

    return tuple(filter(holds, model.rules))
