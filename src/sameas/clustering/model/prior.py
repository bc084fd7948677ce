"""The prior across tables: small networks that turn a table's features into the weights of its model.

They give the weights, and never score a pair themselves, so a score stays a sum that a person can read.
`python -m benchmarks.clustering.tables.fit` fits them, by running this same code on JAX arrays.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sameas.clustering.columns.entities import Entity
from sameas.clustering.columns.kinds.general import SOURCE
from sameas.clustering.columns.kinds.registry import KINDS
from sameas.clustering.columns.selection import FieldSpec
from sameas.clustering.comparisons.levels import MOST_LEVELS, SAME, Sense
from sameas.clustering.model.observed import Observed
from sameas.clustering.model.statistics import Statistics
from sameas.clustering.model.weights import comparisons_of

BUILT_IN = Path(__file__).with_name("prior.npz")

Network = Mapping[str, Any]

_SCALE = 3.0  # log-odds for each unit of a network's output


class Inputs(NamedTuple):
    """The features of T tables with C comparisons in all, as arrays."""

    belongs: Any  # [T, C]: 1 where a comparison is of that table
    table: Any
    tags: Any  # [C, tags]: 1 for each that it has
    level_tags: Any  # int [C, L, 2]
    is_source: Any  # [C]
    senses: Any
    parts: Any
    columns: Any
    levels: Any
    suggested: Any  # [C, L, 2]
    means: Any


@dataclass(frozen=True)
class Prior:
    tags: Sequence[str]
    """The categorical features that it was fitted with. The first stands for any other, and has no effect."""
    first: Sequence[Network]
    """Their inputs are the statistics under the model from EM."""
    second: Sequence[Network]
    """Their inputs also have the statistics under the weights that the first networks gave."""

    def inputs(self, table: Observed, by_em: Statistics, latest: Statistics) -> Inputs:
        """`by_em` are the statistics under the model from EM, and `latest` those under the present model."""
        number, count = {tag: place for place, tag in enumerate(self.tags)}, len(table.senses)
        tags, level_tags = np.zeros((count, len(number)), np.float32), np.zeros((count, MOST_LEVELS, 2), np.int32)
        for column, (own, levels) in enumerate(_tags_of(table.fields, table.entity)):
            tags[column, [number[tag] for tag in own if tag in number]] = 1
            level_tags[column, : len(levels)] = [[number.get(tag, 0) for tag in level] for level in levels]
        kinds = [field.kind for field in table.fields]
        whole_rows = [False] * (count - len(kinds))
        return Inputs(
            belongs=np.ones((1, count), np.float32),
            table=np.concatenate([table.table_numbers, by_em.table, latest.table], dtype=np.float32)[None],
            tags=tags,
            level_tags=level_tags,
            is_source=np.array([kind is SOURCE for kind in kinds] + whole_rows),
            senses=table.senses,
            parts=np.where([kind.part_of == "address" for kind in kinds] + whole_rows, table.parts, 1),
            columns=np.concatenate([table.column_numbers, by_em.columns, latest.columns], axis=1, dtype=np.float32),
            levels=np.concatenate([by_em.levels, latest.levels], axis=2),
            suggested=np.stack([by_em.suggested, latest.suggested], axis=2),
            means=np.concatenate([latest.means, by_em.means[:, :2]], axis=1),
        )

    def save(self, path: Path) -> None:
        networks = [*self.first, *self.second]
        stacked = {name: np.array([each[name] for each in networks], np.float16) for name in networks[0]}
        np.savez_compressed(path, allow_pickle=False, tags=np.array(self.tags), first=len(self.first), **stacked)

    @classmethod
    def load(cls, path: Path) -> "Prior":
        with np.load(path) as stored:
            stacked = {name: stored[name].astype(np.float32) for name in stored if name not in ("tags", "first")}
            networks = [dict(zip(stacked, each, strict=True)) for each in zip(*stacked.values(), strict=True)]
            return cls(stored["tags"].tolist(), networks[: stored["first"]], networks[stored["first"] :])


def all_tags() -> list[str]:
    """Every tag of today's kinds and comparisons, for a new fit."""
    every_kind = [FieldSpec((), kind) for kind in KINDS.values()]
    tagged = [each for entity in Entity for each in _tags_of(every_kind, entity)]
    return ["", *sorted({tag for own, levels in tagged for tag in chain(own, *levels)})]


def _tags_of(fields: Sequence[FieldSpec], entity: Entity) -> list[tuple[list[str], list[tuple[str, str]]]]:
    """For each comparison: its own tags, and the two tags of each of its levels."""
    comparisons = comparisons_of(fields)
    tags = [[f"entity {entity}", f"comparison {comparison.name}"] for comparison in comparisons]
    for own, (_, kind) in zip(tags, fields, strict=False):
        own += [
            f"kind {kind}",
            f"part of {kind.part_of or 'nothing'}",
            *(f"trait {trait.name}" for trait in kind.traits),
        ]
    levels = [[(f"level {level.name}", f"broadly {level.broad}") for level in each.levels] for each in comparisons]
    return list(zip(tags, levels, strict=True))


@cache
def built_in() -> Prior:
    return Prior.load(BUILT_IN)


def predictions(networks: Sequence[Network], inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
    """For one table, from each of N networks: the prior log-odds [N] and the weights [N, C, WEIGHTS]."""
    priors, weights = zip(*(forward(network, inputs) for network in networks), strict=True)
    return np.concatenate(priors, dtype=float), np.array(weights, float)


def forward(network: Network, inputs: Inputs) -> tuple[Any, Any]:
    """Each table's prior log-odds [T], and each comparison's weights [C, WEIGHTS]."""
    xp = inputs.columns.__array_namespace__()

    def linear(name: str, *parts: Any) -> Any:
        return xp.concat(parts, axis=-1) @ network[name] + network[f"{name} bias"]

    def layer(name: str, *parts: Any) -> Any:
        return xp.maximum(linear(name, *parts), 0)

    def softplus(values: Any) -> Any:
        return xp.logaddexp(2 * values, 0) / 2

    # Embed each column, pool the columns into the table, and then embed each column and level given the table.
    belongs, is_level = inputs.belongs, inputs.senses != Sense.MISSING
    column = layer("column", inputs.tags, inputs.columns, belongs.T @ inputs.table)
    pooled, count = belongs @ column, xp.maximum(belongs.sum(axis=1, keepdims=True), 1)
    table = layer("table", inputs.table, pooled / count, pooled / count**0.5 / 3)
    column = layer("column in table", column, belongs.T @ table)
    named = network["level tags"][inputs.level_tags] * (inputs.level_tags > 0)[..., None]
    own = linear("level", inputs.levels, inputs.suggested / 2) + named.sum(axis=2)
    level = layer("level again", xp.maximum(own + linear("level in column", column)[:, None], 0))

    # A weight is the network's own estimate, plus a learnt share of the table's Fellegi-Sunter weights.
    trust = (1 + xp.tanh(linear("trust", column)[:, None] + linear("trust in level", level) - 0.3)) / 2
    raw = (
        _SCALE * linear("weight", level)[..., 0] + (trust * inputs.suggested).sum(axis=2) * inputs.parts[:, None] ** 0.5
    )

    # Constrain the weights: agreement is positive, a conflict is negative, and similarity lies below agreement.
    # Only in a column of sources may agreement count against a match, since a source seldom repeats itself.
    same = xp.where(inputs.is_source, -1, 1)[:, None] * softplus(raw[:, SAME : SAME + 1])
    rising = xp.cumsum(softplus(linear("slope", level)[..., 0] - 0.5) * is_level, axis=1)
    weights = xp.where(inputs.senses == Sense.AGREES, same, same - softplus(same - raw))
    weights = xp.where(inputs.senses == Sense.CONFLICTS, -softplus(-raw), weights)
    weights = xp.where(inputs.senses == Sense.GRADED, rising - rising[:, 5:6], weights) * is_level
    rarity = (1 + xp.tanh(linear("rarity", column) - 0.5)) / 2 * is_level[:, 1:2]
    weights = xp.concat([weights, rarity], axis=1) / inputs.parts[:, None]

    # Offset the prior by the groups' mean summed weights, so that it suits any number of columns.
    sums = belongs @ (inputs.means * weights[:, None]).sum(axis=2)
    hidden = layer("prior", table, xp.tanh(sums / 12) * 2)
    attention = xp.exp(4 * xp.tanh(linear("anchor", hidden) / 4))
    anchor = (attention[:, 1:] * sums).sum(axis=1) / attention.sum(axis=1)
    return _SCALE * linear("offset", hidden)[:, 0] - anchor, weights
