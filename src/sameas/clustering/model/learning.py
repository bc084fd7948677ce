"""Learning a table's own weights with no labels.

EM gives a first model. The prior's networks turn its statistics and the columns' kinds into better weights. The table
is clustered with those, and a second set of networks turns the new statistics into the final weights.
"""

from dataclasses import replace

import numpy as np

from sameas.clustering.columns.entities import Entity
from sameas.clustering.columns.kinds.general import KEY
from sameas.clustering.comparisons.levels import SAME, Sense
from sameas.clustering.domains.records.encoding.records import MISSING
from sameas.clustering.model.em import fellegi_sunter
from sameas.clustering.model.observed import Observed
from sameas.clustering.model.prior import Inputs, Prior, built_in, predictions
from sameas.clustering.model.rules import with_exclusions
from sameas.clustering.model.statistics import BORDERLINE, statistics
from sameas.clustering.model.weights import RARITY, WEIGHTS, Model
from sameas.runtime.progress import task

_CLUSTER_SIZES, _EM_SHARES = (2.5, 5), (0, 0.7)
_EM_ROUNDS = 3
_OFFSET = 0.5
"""Added to the prior log-odds, which the networks underestimate by this much on held-out families of tables."""
_LEAST_FOR_A_KEY, _SHORTEST_BAR_CODE = 5.0, 11
_MOST_TEMPERATURE = 3.0
_NOTHING_TO_COMPARE = -10.0


def learn(table: Observed, prior: Prior | None = None) -> Model:
    if not table.fields:
        return Model(
            (), table.entity, _NOTHING_TO_COMPARE, np.zeros((len(table.senses), WEIGHTS)), table.typical_rarity, ()
        )
    prior = prior or built_in()
    with task("Learning what a match looks like"):
        model, inputs = first_estimate(table, prior)
        log_odds, weights = predictions(prior.second, inputs)
        model = _adapted(table, _averaged(model, log_odds + _OFFSET * table.credibility, weights))
    borderline_scores = log_odds + np.einsum("ncw,cw->n", weights, inputs.means[:, BORDERLINE]) / table.credibility
    model = _tempered(model, float(np.var(borderline_scores)))
    return with_exclusions(table, _trusting_keys(table, model)).rounded()


def first_estimate(table: Observed, prior: Prior) -> tuple[Model, Inputs]:
    """The model that the first networks give, and the inputs of the second networks."""
    model = fellegi_sunter(table)
    by_em = statistics(table, model)
    inputs = prior.inputs(table, by_em, by_em)
    if not prior.first:  # they are being fitted
        return model, inputs
    model = _averaged(model, *predictions(prior.first, inputs))
    return model, prior.inputs(table, by_em, statistics(table, model))


def _averaged(model: Model, log_odds: np.ndarray, weights: np.ndarray) -> Model:
    return replace(model, prior=float(log_odds.mean()), weights=weights.mean(axis=0))


def _adapted(table: Observed, model: Model) -> Model:
    """The model, moved towards what EM learns from its clusters. The larger they are, the further it moves.

    Rows that a third row connects show how far true duplicates can differ. Clusters of two show only what the model
    already believed, and EM would drift from them to look-alikes.
    """
    sizes = np.bincount((start := table.clustered(model)).labels)
    sizes = sizes[sizes > 1]
    share = float(np.interp((sizes.sum() + 10) / (len(sizes) + 5), _CLUSTER_SIZES, _EM_SHARES))
    if not share:
        return model
    learnt = fellegi_sunter(table, start, _EM_ROUNDS)
    weights = model.weights + share * (learnt.weights - model.weights)
    levels = weights[:, :RARITY]
    levels[table.senses == Sense.CONFLICTS] = np.minimum(levels[table.senses == Sense.CONFLICTS], 0)
    return replace(model, prior=model.prior + share * (learnt.prior - model.prior), weights=weights)


def _trusting_keys(table: Observed, model: Model) -> Model:
    """A bar code names one product and a DOI one paper, even where the prior takes a table for duplicate-free.

    A shorter key is the user's own, such as a size, and rows that share it may well differ.
    """
    records, weights = table.records, model.weights.copy()
    for place, field in enumerate(model.fields if model.entity in (Entity.PRODUCT, Entity.PUBLICATION) else ()):
        if field.kind is KEY and len(values := records.cells[records.cells[:, place] != MISSING, place]):
            letters = np.diff(records.words.start)[records.entry_word[records.value_start[values]]]
            if np.median(letters) >= _SHORTEST_BAR_CODE:
                weights[place, SAME] = max(weights[place, SAME], _LEAST_FOR_A_KEY)
    return replace(model, weights=weights)


def _tempered(model: Model, variance: float) -> Model:
    """Temperature scaling: the more the networks disagree on borderline pairs, the smaller every weight.

    This is MacKay's approximation to a logistic averaged over a normal. No score changes its sign.
    """
    temperature = min(np.sqrt(1 + np.pi * variance / 8), _MOST_TEMPERATURE)
    return replace(model, prior=model.prior / temperature, weights=model.weights / temperature)
