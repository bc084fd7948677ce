"""How sure two rows can make us when they have few fields in common.

The model is learnt from whole rows, where a shared given name comes with much else, so it overrates one that stands
alone. But no agreement can multiply the odds by more than one over its chance between strangers. Before any is seen,
the odds on one stored row of N are about 1 to N. So a given name that k rows have gives odds of at most 1 to k.
"""

import numpy as np

from sameas.clustering.columns.fields import Field
from sameas.clustering.columns.kinds.contacts import PHONE, WEBSITE
from sameas.clustering.columns.kinds.general import IDENTIFIER
from sameas.clustering.columns.kinds.kind import Trait
from sameas.clustering.domains.records.encoding.encoder import first_values
from sameas.clustering.domains.records.encoding.records import MISSING, SMOOTHING_ROWS, Records
from sameas.clustering.domains.records.problem import Problem

_SHORTEST_CODE = 6


def highest_log_odds(problem: Problem, first: np.ndarray, second: np.ndarray, stored: int) -> np.ndarray:
    """[pairs] of records, in a table of `stored`. There is no limit if most fields are filled in both."""
    cells, fields = problem.records.cells, problem.fields
    is_shared = (cells[first] != MISSING) & (cells[second] != MISSING)
    if (is_whole := 2 * is_shared.sum(axis=1) > len(fields)).all():
        return np.full(len(first), np.inf)
    rarities = [
        _rarity(problem.records, field, start, stored)
        for field, start in zip(fields, first_values(fields), strict=False)
    ]
    rarity = np.concatenate([*rarities, [0]])[cells]
    shared = np.minimum(rarity[first], rarity[second])
    # A postcode implies its town and region, so only the rarest of them counts.
    is_area = np.array([field.kind.part_of == "address" and Trait.MANY in field.kind.traits for field in fields])
    evidence = shared[:, ~is_area].sum(axis=1) + shared[:, is_area].max(axis=1, initial=0)
    return np.where(is_whole, np.inf, evidence - np.log(stored + SMOOTHING_ROWS))


def _rarity(records: Records, field: Field, start: int, stored: int) -> np.ndarray:
    """[the field's values]: minus the log of the chance that a stranger has each."""
    kind, stop = field.kind, start + len(field.values)
    if Trait.OWN in kind.traits:
        return np.full(stop - start, np.inf)
    if kind.comparison.by_words and Trait.MANY not in kind.traits:
        return np.diff(np.append(0, records.entry_rarity.cumsum(dtype=float))[records.value_start[start : stop + 1]])
    rarity = records.value_rarity[start:stop].astype(float)
    if Trait.NAMING not in kind.traits:
        # Smoothing is for values that are rarer than a small table can show, which its usual ones are not.
        rarity -= records.value_is_usual[start:stop] * np.log1p(SMOOTHING_ROWS / max(stored, 1))
    if kind in (PHONE, WEBSITE, IDENTIFIER):
        rarity[[len(value) >= _SHORTEST_CODE for value in field.values.to_pylist()]] = np.inf
    return np.maximum(rarity, 0)
