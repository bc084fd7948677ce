"""Rules: differences that cap a pair's score, however much else agrees."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sameas.clustering.columns.entities import OF_A_PERSON, Entity
from sameas.clustering.columns.kinds.events import AMOUNT, EVENT_NUMBER
from sameas.clustering.columns.kinds.general import KEY
from sameas.clustering.columns.kinds.kind import Kind, Trait
from sameas.clustering.columns.kinds.people import AGE, BIRTH_DATE, BIRTH_YEAR
from sameas.clustering.columns.selection import FieldSpec
from sameas.clustering.comparisons.levels import SAME, STEPS
from sameas.clustering.domains.records.pairs import Pairs
from sameas.clustering.model.observed import Observed
from sameas.clustering.model.weights import MOST_CONDITIONS, Condition, Model, Rule

_APART, _PROBABLY_APART, _DOUBTFUL = -60.0, -3.0, -1.0
_COMMON_PAIRS, _COMMON_SHARE = 40, 0.03
_UNLIKE = ("different", "slightly alike", "partly alike", "alike but for a number")
_FEWEST_LOOK_ALIKES, _MOST_LOOK_ALIKES, _FEW_MATCHES = 3, 0.8, 0.2


def key_rules(fields: Sequence[FieldSpec]) -> tuple[Rule, ...]:
    """Rows with different keys or event numbers are different entities."""
    return tuple(
        Rule((Condition(place, tuple(range(SAME + 1, len(field.kind.comparison.levels)))),), _APART)
        for place, field in enumerate(fields)
        if field.kind in (KEY, EVENT_NUMBER)
    )[:MOST_CONDITIONS]


def with_exclusions(table: Observed, model: Model) -> Model:
    """With a rule for each kind of which an entity has only one, unless many matches would break it.

    Weights add up, so they cannot say that twins are two people however many columns they share.
    """
    kinds = [field.kind for field in model.fields]
    rules = []
    for place, kind in enumerate(kinds):
        # A person's name in a table of firms is a contact, and a second one in a table of people is someone else's.
        applies = place == kinds.index(kind) and (table.entity is Entity.PERSON) == (kind in OF_A_PERSON)
        applies &= kind is not AMOUNT or table.entity is Entity.EVENT
        levels = kind.comparison.numbers(*kind.tells_apart)
        if applies and levels:
            rules.append(Rule((Condition(place, levels),), _PROBABLY_APART))
    if not rules or len(model.rules) + len(rules) > MOST_CONDITIONS:
        return model
    pairs = table.pairs[table.pairs.scores(model.scorer()) > 0]
    # Without a column that is one person's own, another given name at the same address may well be a relative's.
    is_sure = table.entity is Entity.EVENT or (table.entity is Entity.PERSON and not any(map(_is_personal, kinds)))
    kept = [rule for rule in rules if is_sure or not _is_common(_meets(rule, pairs))]
    return replace(model, rules=(*model.rules, *kept))


def with_list_rules(model: Model, matches: Pairs, look_alikes: Pairs) -> Model:
    """With a rule for each field that tells the look-alikes in a reference list apart, and seldom differs in a match.

    If the list has namesakes at different addresses, a name alone is then no match. If its look-alikes are really
    duplicates, they differ as often as matches do, and there is no rule.
    """
    rules, scorer = list(model.rules), model.scorer()
    for place, field in enumerate(model.fields):
        rule = Rule((Condition(place, field.kind.comparison.numbers(*_UNLIKE)),), _DOUBTFUL)
        apart, lost = _meets(rule, look_alikes), _meets(rule, matches)
        tells_apart = apart.sum() >= max(_FEWEST_LOOK_ALIKES, _MOST_LOOK_ALIKES * len(apart))
        if tells_apart and lost.sum() < _FEW_MATCHES * len(lost):
            # Matches that score far above the look-alikes have other evidence, and their difference is a slip.
            highest = np.quantile(look_alikes[apart].scores(scorer), 0.9) + 1
            if np.sum(matches[lost].scores(scorer) > highest) <= lost.sum() / 2:
                rules.append(rule)
    has_room = sum(len(rule.conditions) for rule in rules) <= MOST_CONDITIONS
    return replace(model, rules=tuple(rules)) if has_room else model


def _is_personal(kind: Kind) -> bool:
    return Trait.OWN in kind.traits or kind in (BIRTH_DATE, BIRTH_YEAR, AGE)


def _is_common(breaks_rule: np.ndarray) -> bool:
    """Whether so many matches break a rule that the difference must be noise in this table."""
    return bool(breaks_rule.sum() >= max(_COMMON_PAIRS, _COMMON_SHARE * len(breaks_rule)))


def _meets(rule: Rule, pairs: Pairs) -> np.ndarray:
    return np.all([np.isin(pairs.outcomes[:, each.field] // STEPS, each.levels) for each in rule.conditions], axis=0)


def supported_rules(model: Model, pairs: Pairs, is_match: np.ndarray, margin: int = 1) -> tuple[Rule, ...]:
    """The model's rules, without any that the labels contradict for most of the pairs that only it keeps apart."""
    alike = pairs.scores(replace(model, rules=()).scorer()) > 0

    def holds(rule: Rule) -> bool:
        held = alike & _meets(rule, pairs)
        return bool(2 * is_match[held].sum() < held.sum() + margin)

    return tuple(filter(holds, model.rules))
