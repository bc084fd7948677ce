"""Learning from labels: logistic regression on the pair model's own weights, held close to those learnt without."""

from dataclasses import replace

import numpy as np

from sameas.clustering.comparisons.levels import Sense
from sameas.clustering.constraints.labels import ClusterLabels, PairLabels
from sameas.clustering.domains.records.pairs import Pairs, distinct_pairs
from sameas.clustering.domains.records.problem import NEIGHBOURS, Problem
from sameas.clustering.model.regression import signed_regression
from sameas.clustering.model.rules import supported_rules
from sameas.clustering.model.weights import Model, senses
from sameas.errors import SameasError
from sameas.runtime.progress import notes, task

_PENALTY = 1.0
_PRIOR_PENALTY = 0.05
_MOST_PAIRS = 100_000
_MOST_RECORDS = 20_000  # their pairs are already many more than are kept
_CLUSTER_MATES = 5


def train(model: Model, problem: Problem, labels: ClusterLabels | PairLabels, name: str) -> Model:
    if isinstance(labels, ClusterLabels):
        pairs, is_match = _pairs_from_clusters(problem, labels)
    else:
        pairs, is_match = problem.compare(*problem.record_of_row[labels.pairs].T), labels.is_match
    if not len(pairs):
        raise SameasError(f"{name}: no two labelled rows are alike, so there is nothing to learn. Label more rows.")
    notes.info("Learning from %s matching and %s other pairs.", f"{is_match.sum():,}", f"{(~is_match).sum():,}")
    if is_match.all() or not is_match.any():
        wanted = "rows that look alike but differ" if is_match.all() else "rows that match"
        notes.warning("%s: the labels are all of one kind, which skews the model. Label some %s too.", name, wanted)
    kept = np.arange(0, len(pairs), 1 + len(pairs) // _MOST_PAIRS)
    with task("Learning from labels"):
        model = _fitted(model, pairs[kept], is_match[kept])
        return replace(model, rules=supported_rules(model, pairs, is_match))


def _pairs_from_clusters(problem: Problem, labels: ClusterLabels) -> tuple[Pairs, np.ndarray]:
    """Each labelled record with its nearest labelled neighbours, and with a few of its own cluster however unlike."""
    cluster = np.full(problem.count, -1)
    np.maximum.at(cluster, problem.record_of_row, labels.cluster_of_row)
    labelled = np.flatnonzero(cluster >= 0)
    asked = labelled[:: 1 + len(labelled) // _MOST_RECORDS]
    near = problem.search.nearest(asked, 2 * NEIGHBOURS)
    by_cluster = labelled[np.argsort(cluster[labelled], kind="stable")]
    place = np.arange(len(labelled))[:, None] + np.arange(1, _CLUSTER_MATES + 1) ** 2
    mates = by_cluster[np.minimum(place, len(labelled) - 1)]
    mates[(cluster[mates] != cluster[by_cluster, None]) | (mates == by_cluster[:, None])] = -1
    mates[~np.isin(by_cluster, asked)] = -1
    pairs = problem.compare(*distinct_pairs(asked[:, None], np.where(cluster[near] >= 0, near, -1)))
    pairs = pairs.joined_with(problem.compare(*distinct_pairs(by_cluster[:, None], mates)))
    return pairs, cluster[pairs.first] == cluster[pairs.second]


def _fitted(model: Model, pairs: Pairs, is_match: np.ndarray) -> Model:
    features, is_used = features_of(model, pairs.outcomes)
    # The pairs of a large cluster repeat one another, and would outweigh the small ones.
    ends = np.stack([pairs.first, pairs.second])
    matches = np.bincount(ends[:, is_match].ravel(), minlength=ends.max() + 1)
    return refitted(model, is_used, features, is_match, 1 / np.maximum(matches[ends].mean(axis=0), 1))


def features_of(model: Model, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[pairs, weights that they use, then the prior]; and which weights those are. Most levels never occur."""
    basis = model.basis().astype(np.float32)
    is_used = np.array([basis[at][np.unique(seen)].any(axis=0) for at, seen in enumerate(outcomes.T)])
    columns = [basis[at][:, is_used[at]][seen] for at, seen in enumerate(outcomes.T)]
    return np.column_stack([*columns, np.ones(len(outcomes), np.float32)]), is_used


def refitted(
    model: Model,
    is_used: np.ndarray,
    features: np.ndarray,
    targets: np.ndarray,
    counts: np.ndarray,
    prior_penalty: float = _PRIOR_PENALTY,
) -> Model:
    centre = np.append(model.weights[is_used], model.prior)
    penalties = np.append(np.full(len(centre) - 1, _PENALTY), prior_penalty)
    is_conflict = np.array([np.append(senses(each) == Sense.CONFLICTS, False) for each in model.comparisons])
    is_conflict = np.append(is_conflict[is_used], False)
    fitted = signed_regression(features, targets, centre, penalties, counts, signs=np.where(is_conflict, -1, 0))
    weights = model.weights.copy()
    weights[is_used] = fitted[:-1]
    return replace(model, weights=weights, prior=float(fitted[-1])).rounded()
