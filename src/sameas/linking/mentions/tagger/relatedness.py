"""Whether a possible name stands among related ones. "Chandler" beside Arizona is likelier to be the town."""

import numpy as np

from sameas.kb.store.graph import INDIRECT
from sameas.kb.store.segment import Segment
from sameas.runtime.ragged import gather, owners_of

_NEIGHBOURS = 3
# A neighbour with a higher degree than this counts for less.
_HUB = 300


def relatedness(kb: Segment, bearers: tuple[np.ndarray, np.ndarray], weights: np.ndarray) -> np.ndarray:
    """(names, 3): how strongly other names are a neighbour of each, have it as a neighbour, and share a neighbour.

    `bearers` are ragged rows of each name's entities, and `weights` say how likely each name is to be a mention. Only
    an entity's best connected neighbours are read, which for a town are its county, state and country.
    """
    name, entity, result = owners_of(bearers[0]), bearers[1], np.zeros((len(weights), 3))
    if not len(entity):
        return result
    prior = np.sqrt(kb.popularity[entity] + 100.0)
    prior /= np.bincount(name, prior)[name]
    mass = weights[name] * prior
    row, position = gather(kb.graph.first, entity, _NEIGHBOURS)
    degree = kb.graph.degree(kb.graph.neighbour[position])
    is_above = degree > kb.graph.degree(entity)[row]
    row, position, degree = row[is_above], position[is_above], degree[is_above]
    neighbour = kb.graph.neighbour[position]
    edge_weight = np.where(kb.graph.kind[position] & INDIRECT, 0.5, 1) * np.minimum(1, np.sqrt(_HUB / degree))

    own, above = (entity, name), (neighbour, name[row])
    strengths = (
        np.bincount(row, edge_weight * _from_others(own, mass, above), len(entity)),
        _from_others(above, edge_weight * mass[row], own),
        np.bincount(row, edge_weight * _from_others(above, mass[row], above), len(entity)),
    )
    for column, strength in enumerate(strengths):
        # Discount by the prior, since one of a common name's many entities may fit by chance.
        np.maximum.at(result[:, column], name, strength * prior**0.25)
    return result


def _from_others(given: tuple[np.ndarray, ...], mass: np.ndarray, asked: tuple[np.ndarray, ...]) -> np.ndarray:
    """`given` and `asked` are (entities, names). For each asked pair, the mass that other names give its entity."""
    given_pairs, asked_pairs = (entity.astype(np.int64) << 31 | name for entity, name in (given, asked))
    return _totals(given[0], mass, asked[0]) - _totals(given_pairs, mass, asked_pairs)


def _totals(keys: np.ndarray, values: np.ndarray, asked: np.ndarray) -> np.ndarray:
    order = keys.argsort(kind="stable")
    keys, running = keys[order], np.append(0, values[order].cumsum())
    return running[keys.searchsorted(asked, "right")] - running[keys.searchsorted(asked)]
