"""A pair model as JSON that a person can read and edit."""

from collections.abc import Collection
from typing import Any

import numpy as np

from sameas.clustering.kinds import Kind
from sameas.clustering.levels import CODES_COLUMN, DIFFERENT, LEVELS, PARTLY, ROW_COLUMN, SAME, UNKNOWN
from sameas.clustering.model import KNOTS, MOST_CONDITIONS, RARITY, WEIGHTS, Condition, FieldSpec, Model, Rule
from sameas.errors import SameasError
from sameas.formats.files import StrPath, display_name
from sameas.formats.versions import CLUSTER_MODEL, load_editable, save_editable

_LARGEST = 1e6
_ALL_LEVELS = [level for level in range(len(LEVELS)) if level != UNKNOWN]
_COMPARISON_KEYS = ("weights", "rarity_weight", "typical_rarity")


def save_model(model: Model, path: StrPath) -> None:
    save_editable(model_as_json(model), path)


def load_model(path: StrPath) -> Model:
    return model_from_json(load_editable(path), display_name(path))


def model_as_json(model: Model) -> dict[str, Any]:
    def comparison(column: int, levels: list[int]) -> dict[str, Any]:
        weights = {LEVELS[level]: model.weights[column, level] for level in levels}
        values = (weights, model.weights[column, RARITY], model.typical_rarity[column])
        return dict(zip(_COMPARISON_KEYS, values, strict=True))

    return {
        **CLUSTER_MODEL.header,
        "prior": model.prior,
        "fields": [
            {"columns": list(field.columns), "kind": field.kind.value, **comparison(position, _ALL_LEVELS)}
            for position, field in enumerate(model.fields)
        ],
        "codes": comparison(CODES_COLUMN, [SAME, PARTLY, DIFFERENT]),
        "whole_row": model.weights[ROW_COLUMN, :KNOTS].tolist(),
        "rules": [
            {
                "when": {
                    model.fields[condition.field].columns[0]: [LEVELS[level] for level in condition.levels]
                    for condition in rule.conditions
                },
                "at_most": rule.at_most,
            }
            for rule in model.rules
        ],
    }


def model_from_json(document: Any, name: str) -> Model:
    if not CLUSTER_MODEL.is_of(document):
        raise SameasError(f"{name}: this is not a cluster model. Make one with --save-model or `sameas train cluster`.")
    CLUSTER_MODEL.check_version(document, name)
    _require_keys(document, ("format", "version", "prior", "fields", "codes", "whole_row", "rules"), name)
    entries = document.get("fields")
    if not isinstance(entries, list):
        raise SameasError(f'{name}: "fields" must be a list, with an object for each column.')
    fields = [_field(entry, f"{name}, field {number}") for number, entry in enumerate(entries, 1)]
    comparisons = [_comparison(entry, f"{name}, field {number}") for number, entry in enumerate(entries, 1)]
    _require_keys(document.get("codes", {}), _COMPARISON_KEYS, f'{name}, "codes"')
    comparisons.append(_comparison(document.get("codes", {}), f'{name}, "codes"'))

    curve = document.get("whole_row", [0] * KNOTS)
    if not isinstance(curve, list) or len(curve) != KNOTS:
        raise SameasError(f'{name}: "whole_row" must be {KNOTS} numbers, for 0%, 10%, ... 100% of words in common.')
    comparisons.append(_comparison({}, name))
    weights, typical_rarity = map(np.array, zip(*comparisons, strict=True))
    weights[ROW_COLUMN, :KNOTS] = [_number(weight, f'{name}, "whole_row"') for weight in curve]
    prior, rules = _number(document.get("prior"), f'{name}, "prior"'), _rules(document.get("rules", []), fields, name)
    model = Model(tuple(fields), prior, weights, typical_rarity, rules)
    return model.without([field.columns[0] for field in fields if field.kind is Kind.IGNORED])


def _field(entry: Any, place: str) -> FieldSpec:
    _require_keys(entry, ("columns", "kind", *_COMPARISON_KEYS), place)
    columns = entry.get("columns")
    if not isinstance(columns, list) or not columns or not all(isinstance(column, str) for column in columns):
        raise SameasError(f'{place}: "columns" must list the names of one or more columns, such as ["name"].')
    if entry.get("kind") not in list(Kind):
        raise SameasError(f"{place}: the kind {entry.get('kind')!r} is unknown. Use one of {', '.join(Kind)}.")
    return FieldSpec(tuple(columns), Kind(entry["kind"]))


def _comparison(entry: dict[str, Any], place: str) -> tuple[np.ndarray, float]:
    """Whatever is left out weighs nothing."""
    weights = np.zeros(WEIGHTS)
    _require_keys(entry.get("weights", {}), LEVELS[1:], f'{place}, "weights"')
    for level, number in entry.get("weights", {}).items():
        weights[LEVELS.index(level)] = _number(number, f'{place}, "weights", "{level}"')
    weights[RARITY] = _number(entry.get("rarity_weight", 0), f'{place}, "rarity_weight"')
    return weights, _number(entry.get("typical_rarity", 0), f'{place}, "typical_rarity"')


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
        _require_keys({str(level): None for levels in when.values() for level in levels}, LEVELS, f'{place}, "when"')
        conditions = (Condition(field_of[column], tuple(map(LEVELS.index, when[column]))) for column in when)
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
