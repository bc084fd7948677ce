"""Active learning in a review: which rows would teach the most, and what the decisions teach."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from sameas.clustering.constraints.labels import Given, PairLabels, read_labels
from sameas.clustering.constraints.links import NO_SOURCE
from sameas.clustering.domains.records.pairs import Pairs
from sameas.clustering.domains.records.stages import Fitted
from sameas.clustering.model.rules import supported_rules
from sameas.clustering.model.training import features_of, refitted
from sameas.clustering.model.weights import Model
from sameas.clustering.rows import Rows
from sameas.errors import SameasError
from sameas.runtime.progress import notes, task

_MOST_RECORDS, _MOST_PAIRS = 5000, 10_000
_LOWEST_SCORE = -6.0
_PRESENT_MODEL_COUNTS_AS = 30  # borderline pairs
_PRIOR_PENALTY = 1.0
_PAIRS_TO_END_A_RULE = 3


def teaching_value(fitted: Fitted, confidence: np.ndarray) -> np.ndarray:
    """[rows]: how far labels for a row's pairs would reduce the variance of all doubtful pairs' scores.

    That is most for a pair which is in doubt, and which compares as many other doubtful pairs do.
    """
    problem = fitted.problem
    pairs, weights = _close_pairs(fitted, np.argsort(problem.per_record(confidence), kind="stable")[:_MOST_RECORDS])
    features, variance = features_of(fitted.model, pairs.outcomes)[0][:, :-1], _variance(pairs.scores(fitted.scorer))
    information = (features.T * (weights * variance)) @ features
    value = weights * variance * ((features @ information) * features).sum(1) / (1 + variance * (features**2).sum(1))
    of_record = np.bincount(np.append(pairs.first, pairs.second), np.tile(value, 2), problem.count)
    return (of_record / np.bincount(problem.record_of_row))[problem.record_of_row]


def train_on_review(fitted: Fitted, rows: Rows, given: Given, clusters: np.ndarray) -> Model:
    """`clusters` obey the decisions. A review sees only close calls, which alone would skew the model, so other close
    pairs join them, each with its present probability as its label."""
    problem, model, labels = fitted.problem, fitted.model, read_labels(given, rows)
    assert isinstance(labels, PairLabels)
    if not len(labels.pairs):
        raise SameasError(f"{given.name}: no decision is about two rows, so there is nothing to learn. Review more.")
    notes.info("Learning from %s decided pairs.", f"{len(labels.pairs):,}")
    with task("Learning from decisions"):
        decided = problem.compare(*problem.record_of_row[labels.pairs].T)
        rules = supported_rules(model, decided, labels.is_match, _PAIRS_TO_END_A_RULE)
        kept = _is_uncapped(fitted, decided) & (labels.is_match | ~_are_rivals(fitted, clusters, labels.pairs))
        if not kept.any():
            return replace(model, rules=rules)
        close, weights = _close_pairs(fitted, np.arange(0, problem.count, 1 + problem.count // _MOST_RECORDS))
        scores = close.scores(fitted.scorer)
        weights *= _PRESENT_MODEL_COUNTS_AS / max(4 * weights @ _variance(scores), 1)
        features, is_used = features_of(model, np.concatenate([close.outcomes, decided.outcomes[kept]]))
        examples = _examples(features[len(close) :], labels.pairs[kept], labels.is_match[kept], clusters)
        present = features[: len(close)], _probability(scores), weights
        features, targets, weights = map(np.concatenate, zip(present, examples, strict=True))
        return replace(refitted(model, is_used, features, targets, weights, _PRIOR_PENALTY), rules=rules)


def _examples(
    features: np.ndarray, pairs: np.ndarray, is_match: np.ndarray, clusters: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, labels and weights. An example is a row's mean over a cluster, which is what the sampler scores.

    The examples about one cluster, or one pair of clusters, are one judgement, and share a weight of 1.
    """
    ends = np.concatenate([pairs, pairs[:, ::-1]])
    _, first, example, counts = np.unique(ends[:, 0] << 32 | clusters[ends[:, 1]], True, True, True)
    sums = np.zeros((len(first), features.shape[1]), np.float32)
    np.add.at(sums, example, np.tile(features, (2, 1)))
    _, judgement, sizes = np.unique(np.sort(clusters[ends[first]]), False, True, True, axis=0)
    return sums / counts[:, None].astype(np.float32), np.tile(is_match, 2)[first], 1 / sizes[judgement.ravel()]


def _close_pairs(fitted: Fitted, records: np.ndarray) -> tuple[Pairs, np.ndarray]:
    """Some pairs whose outcome the weights could change; each weighted so that a large cluster's do not dominate."""
    pairs = fitted.problem.neighbouring_pairs(np.sort(records))
    pairs = pairs[(pairs.scores(fitted.scorer) > _LOWEST_SCORE) & _is_uncapped(fitted, pairs)]
    degree = np.bincount(np.append(pairs.first, pairs.second))
    pairs = pairs[np.arange(0, len(pairs), 1 + len(pairs) // _MOST_PAIRS)]
    return pairs, 1 / np.maximum(degree[pairs.first], degree[pairs.second])


def _is_uncapped(fitted: Fitted, pairs: Pairs) -> np.ndarray:
    """Whether no rule decides a pair's score."""
    return pairs.scores(fitted.scorer) == pairs.scores(fitted.scorer._replace(needs=fitted.scorer.needs[:0]))


def _are_rivals(fitted: Fitted, clusters: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Whether the two rows' clusters share a source. They are then apart however alike, which teaches nothing."""
    source, sources = fitted.problem.constraints.source, defaultdict(set)
    sourced = np.flatnonzero((source != NO_SOURCE) & np.isin(clusters, clusters[pairs]))
    for cluster, own in zip(clusters[sourced].tolist(), source[sourced].tolist(), strict=True):
        sources[cluster].add(own)
    return np.array([not sources[a].isdisjoint(sources[b]) for a, b in clusters[pairs].tolist()])


def _probability(scores: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(scores / 2)) / 2


def _variance(scores: np.ndarray) -> np.ndarray:
    return _probability(scores) * _probability(-scores)
