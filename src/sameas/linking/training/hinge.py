"""Learning w_s and w_p as section 3.3 does: a hinge loss for each mention, ℓ2, and AdaGrad."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sameas.inference.attention.star import hinge_loss, star_scores
from sameas.linking.coherence.scoring import StarModel
from sameas.linking.feature_sets import FeatureSet
from sameas.linking.training.examples import PrunedExample

_RATE = 0.1
_PENALTY = 2.0
_STEPS, _LEAST_EPOCHS, _MOST_EPOCHS = 4000, 2, 10


class Setting(NamedTuple):
    k: int | None
    beta: float
    fix_labelled: bool


def loss_and_gradient(model: StarModel, case: PrunedExample, fix_labelled: bool) -> tuple[float, np.ndarray]:
    """For w_s followed by w_p.

    With `fix_labelled`, labelled mentions support others only through their right candidate, as in the paper.
    Otherwise every mention is maximised over, as it is when linking.
    """
    shortlist, gold = case.shortlist, case.gold
    candidates, graph = shortlist.candidates, shortlist.edges.graph
    local = (shortlist.local_features @ model.local).astype(np.float64)
    lent, is_free = shortlist.lent(local), np.ones(len(local), bool)
    if fix_labelled:
        is_free = gold[candidates.owner] < 0
        lent = np.where(is_free, lent, -np.inf)
        lent[gold[gold >= 0]] = 0
    stars = star_scores(graph, local, shortlist.edge_features @ model.edges, k=model.k, beta=model.beta, lent=lent)
    loss, slopes = hinge_loss(graph, stars.scores, gold, case.labelled.weights)
    if not loss:
        return 0.0, np.zeros(len(model.local) + len(model.edges))
    lent_slopes, edge_slopes = stars.gradients(slopes, len(graph.target))
    lent_slopes = lent_slopes * is_free
    slopes += lent_slopes
    if shortlist.feature_set.centres_support:
        present = candidates.sizes > 0
        best = candidates.best(local)
        slopes[best] -= np.bincount(candidates.owner, lent_slopes, len(present))[present]
    moved = edge_slopes.nonzero()[0]
    return loss, np.concatenate(
        [slopes @ shortlist.local_features, edge_slopes[moved] @ shortlist.edge_features[moved]]
    )


def fit_hinge(
    start: StarModel,
    cases: Sequence[PrunedExample],
    fix_labelled: bool,
    seed: int,
    bounds: tuple[ArrayLike, ArrayLike] = (-np.inf, np.inf),
    shrinkage: float = 1.0,
) -> StarModel:
    """One step for each passage. The weights are pulled towards `start`, and averaged over the later steps."""
    cases = [case for case in cases if case.is_ambiguous]
    if not cases:
        return start
    origin, cut = np.concatenate([start.local, start.edges]).astype(np.float64), len(start.local)
    weights, squares, mean = origin.copy(), np.full(len(origin), 10.0), np.zeros(len(origin))
    random = np.random.default_rng(seed)
    epochs = int(np.clip(_STEPS // len(cases), _LEAST_EPOCHS, _MOST_EPOCHS))
    order = np.concatenate([random.permutation(len(cases)) for _ in range(epochs)])

    def model_of(values: np.ndarray) -> StarModel:
        narrow = values.astype(start.local.dtype)
        return replace(start, local=narrow[:cut], edges=narrow[cut:])

    for step, number in enumerate(order):
        gradient = loss_and_gradient(model_of(weights), cases[number], fix_labelled)[1]
        gradient = gradient + shrinkage * _PENALTY / len(cases) * (weights - origin)
        squares += gradient**2
        weights = np.clip(weights - _RATE * gradient / np.sqrt(squares), *bounds)
        mean += weights * (step >= len(order) // 2)
    return model_of(mean / (len(order) - len(order) // 2))


def fit_star(
    features: FeatureSet,
    numeric_columns: Sequence[str],
    cases: Sequence[PrunedExample],
    setting: Setting,
    seed: int,
    shrinkage: float = 1.0,
) -> StarModel:
    """`fit_hinge` from the feature set's starting weights."""
    start = replace(
        StarModel.of(features.starting_attention(), features, numeric_columns), k=setting.k, beta=setting.beta
    )
    names = (*features.local_names(numeric_columns), *features.edge_names)
    limit = np.array([0 if name in features.fixed_features else np.inf for name in names])
    return fit_hinge(start, cases, setting.fix_labelled, seed, (-limit, limit), shrinkage)
