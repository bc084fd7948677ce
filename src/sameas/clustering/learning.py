"""Learning a table's own weights with no labels.

Cluster with the present weights; count how each field compares inside clusters and between near neighbours in
different ones; take the log-ratios as the new weights; repeat. This is Fellegi-Sunter by classification EM, with three
changes: non-matches are near neighbours, not random pairs; matches come from clusters, so that a pair with little in
common still teaches when other rows connect it; and correlated fields share their weight.
"""

from dataclasses import replace

import numpy as np

from sameas.clustering.kinds import Kind
from sameas.clustering.levels import (
    DIFFERENT,
    HALF,
    LEVELS,
    LITTLE_OMITTED,
    MOSTLY,
    NEARLY,
    OUTCOMES,
    PARTLY,
    RARITY_STEP,
    ROW_COLUMN,
    SAME,
    SLIGHTLY,
    STEPS,
    UNKNOWN,
)
from sameas.clustering.linkage import Linkage
from sameas.clustering.model import KNOTS, RARITY, Model
from sameas.clustering.pairs import Pairs
from sameas.clustering.ragged import distinct
from sameas.clustering.rules import borne_out
from sameas.jit import bare_kernel
from sameas.progress import task

_ROUNDS = 8
_WIDEST_SHORTFALL, _WRONG_MATCH_COST = 4.0, 10
_RIVALRY_ROUNDS, _MOST_GAIN = 3, 5.0
_LENIENCE = 0.5
_BELIEVABLE = (0.3, 0.5)  # the starting model's mean probability for the learnt matches: from no trust to full trust
_FEW_MATCHES = 3
_YIELDING_LIMIT = -2.0
_CATEGORY_RARITY = 2.5  # about a dozen equally common values
_USUAL_RARITY_WEIGHT, _USUAL_RARITY_PAIRS = 0.3, 5
_FROM_MOST_ALIKE = [SAME, NEARLY, LITTLE_OMITTED, MOSTLY, HALF, PARTLY, SLIGHTLY, DIFFERENT]
_CORRELATION_SAMPLE = 20_000
_FEWEST_FOR_CORRELATION = 20


def learn(start: Model, pairs: Pairs, sources: np.ndarray) -> tuple[Model, float]:
    """The model for these neighbouring pairs, and the share of it that was learnt and not taken from `start`."""
    linkage = Linkage(pairs.first, pairs.second, sources)
    starting_scores = scores = pairs.scores(_yielding(start).scorer())
    model, matched = start, np.zeros(len(pairs), bool)
    with task("Learning what a match looks like", _ROUNDS) as advance:
        for _ in range(_ROUNDS):
            labels = linkage.labels(scores)
            before, matched = matched, labels[pairs.first] == labels[pairs.second]
            if np.array_equal(before, matched):
                break
            model = _estimate(start, pairs.outcomes, matched)
            model = replace(model, rules=borne_out(model, pairs, matched))
            scores = pairs.scores(_yielding(model).scorer())
            shortfall = _shortfall(scores, matched)
            model = replace(model, prior=model.prior + shortfall)
            scores += np.float32(shortfall + _lenience(labels))
            advance(1)
    trust = _trust(starting_scores[matched])
    model = replace(start.blended(model, trust), rules=model.rules if trust > 0.5 else start.rules)
    if len(distinct(sources)) < len(sources):
        model = replace(model, prior=model.prior + trust * _unrivalled_odds(linkage, pairs, model, sources))
    return model.rounded(), trust


def _unrivalled_odds(linkage: Linkage, pairs: Pairs, model: Model, sources: np.ndarray) -> float:
    """How much likelier a match is, in log-odds, between rows that have no better partner from each other's source.

    Constraints rule out most non-matches, so the prior should count only those that are left.
    """
    scores, gain = pairs.scores(model.scorer()), 0.0
    for _ in range(_RIVALRY_ROUNDS):
        labels = linkage.labels(scores + np.float32(gain)).astype(np.int64)
        taken = distinct(labels << 32 | sources)
        first, second = labels[pairs.first], labels[pairs.second]
        wanted = np.stack([first << 32 | sources[pairs.second], second << 32 | sources[pairs.first]])
        rivalled = (taken.take(taken.searchsorted(wanted), mode="clip") == wanted).any(axis=0)
        gain = min(np.log(((first != second).sum() + 1) / ((~rivalled).sum() + 1)), _MOST_GAIN)
    # Nor may the usual look-alike come to pass for a match, as it would wherever a row's true match is absent.
    look_alikes = scores[first != second]
    return float(np.clip(-np.quantile(look_alikes, 0.95), 0, gain)) if len(look_alikes) else 0.0


def _lenience(labels: np.ndarray) -> float:
    """Log-odds to add when labelling. Large clusters shade into non-matches, and strict rounds would each find less.

    Where duplicates come in twos, no third row checks a lenient label, and look-alikes would creep in.
    """
    sizes = np.bincount(labels)
    usual_size = sizes[sizes > 1].sum() / max(np.count_nonzero(sizes > 1), 1)
    return _LENIENCE * float(np.interp(usual_size, [2.3, 3.3], [0, 1]))


def _shortfall(scores: np.ndarray, matched: np.ndarray) -> float:
    """How far below 0 lies a clear gap between these matches and the rest, if one does.

    Neighbours agree in one field or another, which makes each look weak, although only matches agree in all.
    """
    cuts = np.linspace(-_WIDEST_SHORTFALL, 0, 17)
    near = (scores > cuts[0]) & (scores <= 0)
    lost, let_in = (np.histogram(scores[near & side], cuts)[0] for side in (matched, ~matched))
    gained = np.append(np.cumsum((lost - _WRONG_MATCH_COST * let_in)[::-1])[::-1], 0)
    return -float(np.median(cuts[gained == gained.max()])) if gained.max() > matched.sum() / 4 else 0.0


def _yielding(model: Model) -> Model:
    """While learning, a rule gives way to other rows that connect its pair, so that the data can refute it."""
    return replace(model, rules=tuple(replace(rule, at_most=_YIELDING_LIMIT) for rule in model.rules))


def _trust(starting_scores: np.ndarray) -> float:
    """How far to believe that these pairs are matches, from how they looked before anything was learnt.

    Where there are no duplicates, learning still finds some class of look-alikes, such as namesakes or the tracks of
    one album. Such a class lies well away from the starting model's idea of a match.
    """
    if not len(starting_scores):
        return 0.0
    plausibility = float(np.mean(1 + np.tanh(starting_scores / 2))) / 2
    enough = len(starting_scores) / (len(starting_scores) + _FEW_MATCHES)
    return float(np.interp(plausibility, _BELIEVABLE, [0, 1])) * enough


def _estimate(start: Model, outcomes: np.ndarray, matched: np.ndarray) -> Model:
    counts = np.zeros((2, outcomes.shape[1], OUTCOMES), np.int64)
    _count(outcomes, matched, counts)
    weights = np.zeros_like(start.weights)
    for column in range(len(weights) - 1):
        # Sources that never repeat a value make agreement in a category count against a match, so those are free.
        is_category = column < len(start.fields) and start.fields[column].kind is Kind.CATEGORY
        is_ordered = not is_category and start.typical_rarity[column] > _CATEGORY_RARITY
        weights[column] = _field_weights(counts[:, column], start.typical_rarity[column], is_ordered)
    at_knots = counts[:, ROW_COLUMN] @ start.basis()[ROW_COLUMN, :, :KNOTS]
    weights[ROW_COLUMN, :KNOTS] = _log_ratios(at_knots, list(reversed(range(KNOTS))))
    matches = int(matched.sum())
    model = replace(start, prior=np.log((matches + 1) / (len(matched) - matches + 1)), weights=weights)
    return replace(model, weights=weights / _redundancy(model, outcomes, matched)[:, None])


@bare_kernel
def _count(outcomes: np.ndarray, matched: np.ndarray, counts: np.ndarray) -> None:
    for pair in range(len(matched)):
        for column in range(outcomes.shape[1]):
            counts[int(matched[pair]), column, outcomes[pair, column]] += 1


def _field_weights(counts: np.ndarray, typical_rarity: float, is_ordered: bool) -> np.ndarray:
    """From counts [non-match and match, OUTCOMES]. A missing value is unknown, so it is left out and weighs nothing."""
    by_step = counts.reshape(2, len(LEVELS), STEPS).astype(float)
    by_step[:, UNKNOWN] = 0
    by_level = by_step.sum(axis=2)
    weights = np.zeros(RARITY + 1)
    weights[1:RARITY] = _log_ratios(by_level[:, 1:], [level - 1 for level in _FROM_MOST_ALIKE] if is_ordered else [])

    # Within a level, rarity is taken as normal in both classes, which makes the log-ratio a straight line in it.
    rarity = np.arange(STEPS) * RARITY_STEP
    mean = by_step @ rarity / np.maximum(by_level, 1)
    variance = (by_step @ rarity**2 / np.maximum(by_level, 1) - mean**2).mean(axis=0)
    evidence = by_level.prod(axis=0) / np.maximum(by_level.sum(axis=0), 1) * (mean[1] > 0)
    pull = evidence @ (mean[1] - mean[0]) + _USUAL_RARITY_PAIRS * _USUAL_RARITY_WEIGHT
    weights[RARITY] = np.clip(pull / (evidence @ variance + _USUAL_RARITY_PAIRS), 0, 1)
    seen = np.flatnonzero(mean.any(axis=0))
    middle = mean[:, seen].sum(axis=0) / (by_level[:, seen] > 0).sum(axis=0)
    weights[seen] -= weights[RARITY] * (middle - typical_rarity)
    return weights


def _log_ratios(counts: np.ndarray, descending: list[int]) -> np.ndarray:
    """The log of each level's share among matches over its share among non-matches, never rising along `descending`."""
    overall = counts.sum(axis=0) + 1
    imagined = overall / overall.sum() + 0.1  # about two pairs, which say nothing either way
    others, matches = counts[0] + imagined * max(1, (counts[0].sum() + 1) / (counts[1].sum() + 1)), counts[1] + imagined
    ratios = np.log(matches / matches.sum()) - np.log(others / others.sum())
    ratios[descending] = _never_rising(ratios[descending], (matches * others / (matches + others))[descending])
    return ratios


def _never_rising(values: np.ndarray, precisions: np.ndarray) -> list[float]:
    """Isotonic regression, by pooling adjacent violators."""
    pools: list[tuple[float, float, int]] = []
    for value, precision in zip(values.tolist(), precisions.tolist(), strict=True):
        size = 1
        while pools and pools[-1][0] < value:
            earlier, earlier_precision, earlier_size = pools.pop()
            value = (value * precision + earlier * earlier_precision) / (precision + earlier_precision)
            precision, size = precision + earlier_precision, size + earlier_size
        pools.append((value, precision, size))
    return [value for value, _, size in pools for _ in range(size)]


def _redundancy(model: Model, outcomes: np.ndarray, matched: np.ndarray) -> np.ndarray:
    """[C]: how many times each comparison's evidence is given. 1 for an independent one, 2 for each of two copies."""
    table = model.scorer().weights
    correlations = []
    for members in (np.flatnonzero(matched), np.flatnonzero(~matched)):
        if len(members) > _FEWEST_FOR_CORRELATION:
            sample = outcomes[members[:: 1 + len(members) // _CORRELATION_SAMPLE]]
            covariance = np.cov(table[np.arange(len(table)), sample].T, bias=True)
            spread = np.sqrt(np.diag(covariance) + 0.05)  # so that a nearly constant weight correlates with nothing
            correlations.append(np.clip(covariance / np.outer(spread, spread), 0, 1))
    correlation = np.mean(correlations, axis=0) if correlations else np.zeros((len(table), len(table)))
    np.fill_diagonal(correlation, 1)
    return (correlation**2).sum(axis=1)
