"""A pair model as JSON that a person can read and edit."""

from collections.abc import Collection
from typing import Any

import numpy as np

from sameas.clustering.columns.entities import entity_called
from sameas.clustering.columns.kinds.general import IGNORED
from sameas.clustering.columns.kinds.registry import kind_called
from sameas.clustering.columns.selection import FieldSpec
from sameas.clustering.comparisons.levels import Comparison
from sameas.clustering.comparisons.registry import COMPARISONS
from sameas.clustering.comparisons.whole_rows import KNOTS, OVERLAP, WHOLE_ROW_COMPARISONS
from sameas.clustering.model.weights import MOST_CONDITIONS, RARITY, WEIGHTS, Condition, Model, Rule
from sameas.errors import SameasError
from sameas.formats.storage.files import StrPath, display_name
from sameas.formats.storage.versions import CLUSTER_MODEL, load_editable, save_editable

_LARGEST = 1e6
_WEIGHT_KEYS = ("weights", "rarity_weight", "typical_rarity")
_KEYS = ("format", "version", "entity", "prior", "fields", *(each.name for each in WHOLE_ROW_COMPARISONS), "rules")


def save_model(model: Model, path: StrPath) -> None:
    save_editable(model_as_json(model), path)


def load_model(path: StrPath) -> Model:
    return model_from_json(load_editable(path), display_name(path))


def model_as_json(model: Model) -> dict[str, Any]:
    comparisons = model.comparisons

    def weights(column: int) -> Any:
        numbers = model.weights[column].tolist()
        if comparisons[column] is OVERLAP:
            return numbers[:KNOTS]
        named = {level.name: weight for level, weight in zip(comparisons[column].levels[1:], numbers[1:], strict=False)}
        return dict(zip(_WEIGHT_KEYS, (named, numbers[RARITY], model.typical_rarity[column]), strict=True))

    def when(rule: Rule) -> dict[str, list[str]]:
        return {
            model.fields[each.field].columns[0]: [comparisons[each.field].levels[level].name for level in each.levels]
            for each in rule.conditions
        }

    return {
        **CLUSTER_MODEL.header,
        "entity": model.entity and model.entity.value,
        "prior": model.prior,
        "fields": [
            {"columns": list(columns), "kind": kind.name, "comparison": kind.comparison.name, **weights(place)}
            for place, (columns, kind) in enumerate(model.fields)
        ],
        **{each.name: weights(place) for place, each in enumerate(WHOLE_ROW_COMPARISONS, len(model.fields))},
        "rules": [{"when": when(rule), "at_most": rule.at_most} for rule in model.rules],
    }


def model_from_json(document: Any, name: str) -> Model:
    """Whatever is left out weighs nothing, so a model needs to know of no comparison that came after it."""
    if not CLUSTER_MODEL.is_of(document):
        raise SameasError(f"{name}: this is not a cluster model. Make one with --save-model or `sameas train cluster`.")
    CLUSTER_MODEL.check_version(document, name)
    _require_keys(document, _KEYS, name)
    entries = document.get("fields")
    if not isinstance(entries, list):
        raise SameasError(f'{name}: "fields" must be a list, with an object for each column.')
    fields, numbers = [], []
    for number, entry in enumerate(entries, 1):
        fields.append(field := _field(entry, f"{name}, field {number}"))
        numbers.append(
            _weights({} if field.kind is IGNORED else entry, field.kind.comparison, f"{name}, field {number}")
        )
    for comparison in WHOLE_ROW_COMPARISONS:
        place = f'{name}, "{comparison.name}"'
        if comparison is OVERLAP:
            numbers.append(_curve(document.get(comparison.name, [0] * KNOTS), place))
        else:
            _require_keys(entry := document.get(comparison.name, {}), _WEIGHT_KEYS, place)
            numbers.append(_weights(entry, comparison, place))
    weights, typical_rarity = map(np.array, zip(*numbers, strict=True))
    entity = entity_called(document["entity"], name) if document.get("entity") else None
    prior, rules = _number(document.get("prior"), f'{name}, "prior"'), _rules(document.get("rules", []), fields, name)
    model = Model(tuple(fields), entity, prior, weights, typical_rarity, rules)
    return model.without([field.columns[0] for field in fields if field.kind is IGNORED])


def _field(entry: Any, place: str) -> FieldSpec:
    _require_keys(entry, ("columns", "kind", "comparison", *_WEIGHT_KEYS), place)
    columns = entry.get("columns")
    if not isinstance(columns, list) or not columns or not all(isinstance(column, str) for column in columns):
        raise SameasError(f'{place}: "columns" must list the names of one or more columns, such as ["name"].')
    return FieldSpec(tuple(columns), kind_called(entry.get("kind"), place))


def _weights(entry: dict[str, Any], comparison: Comparison, place: str) -> tuple[np.ndarray, float]:
    """Levels of other comparisons are allowed, so that a field's kind can be changed without rewriting its weights."""
    _require_keys(given := entry.get("weights", {}), _level_names(comparison)[1:], f'{place}, "weights"')
    numbers = {level: _number(number, f'{place}, "weights", "{level}"') for level, number in given.items()}
    weights = np.zeros(WEIGHTS)
    weights[: len(comparison.levels)] = [
        numbers.get(each.name, numbers.get(each.broad, 0)) for each in comparison.levels
    ]
    weights[RARITY] = _number(entry.get("rarity_weight", 0), f'{place}, "rarity_weight"')
    return weights, _number(entry.get("typical_rarity", 0), f'{place}, "typical_rarity"')


def _level_names(comparison: Comparison) -> list[str]:
    """The levels of every comparison, with those of this one first."""
    return list(dict.fromkeys(level.name for each in (comparison, *COMPARISONS) for level in each.levels))


def _curve(curve: Any, place: str) -> tuple[np.ndarray, float]:
    if not isinstance(curve, list) or len(curve) != KNOTS:
        raise SameasError(f"{place}: this must be {KNOTS} numbers, for 0%, 10%, ... 100% of words in common.")
    return np.pad([_number(weight, place) for weight in curve], (0, WEIGHTS - KNOTS)), 0.0


def _rules(entries: Any, fields: list[FieldSpec], name: str) -> tuple[Rule, ...]:
    example = '{"when": {"name": ["different"]}, "at_most": -20}'
    if not isinstance(entries, list):
        raise SameasError(f'{name}: "rules" must be a list, such as [{example}].')
    field_of = {column: position for position, field in enumerate(fields) for column in field.columns}
    rules = []
    for number, entry in enumerate(entries, 1):
        place = f"{name}, rule {number}"
        _require_keys(entry, ("when", "at_most"), place)
        when = entry.get("when", {})
        _require_keys(when, field_of, f'{place}, "when"')
        if not when or not all(isinstance(levels, list) for levels in when.values()):
            raise SameasError(f"{place}: a rule lists levels for one or more columns, such as {example}.")
        conditions = []
        for column, levels in when.items():
            comparison = fields[field_of[column]].kind.comparison
            _require_keys(dict.fromkeys(map(str, levels)), _level_names(comparison), f'{place}, "when"')
            conditions.append(Condition(field_of[column], comparison.numbers(*levels)))
        rules.append(Rule(tuple(conditions), _number(entry.get("at_most"), f'{place}, "at_most"')))
    if sum(len(rule.conditions) for rule in rules) > MOST_CONDITIONS:
        raise SameasError(f"{name}: the rules may name columns {MOST_CONDITIONS} times in all. Remove some.")
    return tuple(rules)


def _require_keys(entry: Any, allowed: Collection[str], place: str) -> None:
    if not isinstance(entry, dict):
        raise SameasError(f"{place}: expected an object in braces, not {entry!r}.")
    for key in entry:
        if key not in allowed:
            raise SameasError(f"{place}: {key!r} is unknown here. Use {', '.join(map(repr, allowed))}.")


def _number(value: Any, place: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= _LARGEST:
        raise SameasError(f"{place}: expected a number from {-_LARGEST:,.0f} to {_LARGEST:,.0f}, not {value!r}.")
    return float(value)
