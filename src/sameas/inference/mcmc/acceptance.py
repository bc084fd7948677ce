"""The Metropolis-Hastings acceptance test, under each estimator. Factor graphs and partitions share it.

A proposal's change in score is a sum of terms, in up to four strata that are subsampled separately. For partitions,
even strata hold the factors gained and odd ones those lost. The chain gives their sizes and scores the terms asked for:

    test.strata, test.size[0] = 1, count
    if begin(test, log_ratio):  # every term is needed, so a plain loop is fastest
        test.total[0] = sum of the terms
        conclude(test)
    else:
        while next_term(test):
            observe(test, term(test.stratum, test.index))
    test.accepted, test.change
"""

import math

import numpy as np

from sameas.inference.mcmc.estimators import Confidence, Estimator, Exact, Screened, Sequential, Uniform
from sameas.inference.mcmc.randomness import Random, below, stream, uniform
from sameas.runtime.jit import subroutine
from sameas.runtime.numba_patches.structs import PADDED, Float64s, Int64s, Struct

EXACT, UNIFORM, CONFIDENCE, SCREENED, SEQUENTIAL = range(5)
_KINDS = {Exact: EXACT, Uniform: UNIFORM, Confidence: CONFIDENCE, Screened: SCREENED, Sequential: SEQUENTIAL}

CERTAIN, FORBIDDEN = 1e5, -1e12
"""Stand-ins for plus and minus infinity. Finite so that sums are never NaN, and unequal so that a veto wins."""

_MAX_STRATA = 4
_MAX_SHUFFLED = 1 << 15  # larger strata are sampled with replacement, which needs no memory and differs very little
_TIE = 1e-9  # at temperature 0 a move must gain more than rounding error, or the search would never end
_PRIOR_DRAWS = 2.0  # the weight, in draws, of the prior variance that is learnt from earlier proposals
_LEAST_TO_ACCEPT = 8  # draws per stratum; duplicates have equal scores, so fewer draws can understate the variance
_ERRORS_AT_LIMIT = 3.0  # standard errors that a search needs to accept a proposal once `limit` factors have been scored
_NEGLIGIBLE = 0.1  # stop drawing once the log acceptance ratio has a standard error this small


class AcceptanceTest(Struct):
    """An estimator's settings, the state of the current proposal's test, and counts. Arrays are indexed by stratum."""

    kind: int
    proportion: float = 0.0
    width: float = 0.0
    errors_to_accept: float = 0.0
    errors_to_reject: float = 0.0
    neighbours_first: int = 0
    gains_first: int = 0
    mercy: float = 0.0
    minimum: int = 1
    exact_up_to: int = 0
    limit: int = 0
    tightening: float = 0.0
    temperature: float = 0.0

    # Separate streams, so that with one seed every estimator draws the same thresholds.
    thresholds: Random
    subsamples: Random

    strata: int = 0
    size: Int64s
    skipped: Int64s  # terms that `known` covers: they have indices, but are skipped if drawn and are not in `size`
    known: Float64s  # the part of the change that needs no scoring
    log_ratio: float = 0.0  # log q(reverse) - log q(forward)
    threshold: float = 0.0  # accept a change above this
    taken: Int64s  # indices drawn, including skipped ones
    drawn: Int64s  # terms observed
    wanted: Int64s  # terms to observe before the next decision
    total: Float64s
    squares: Float64s
    shuffle: Int64s  # [_MAX_STRATA, _MAX_SHUFFLED, 2]: a lazy Fisher-Yates shuffle, as (proposal that wrote it, term)
    survived: int = 0  # 1 once the proposal has passed the first stage of delayed acceptance
    deferred: int = 0  # 1 while `gains_first` holds back the losses
    prior_variance: Float64s  # [gains, losses] the running mean of the variance of terms in recent proposals
    variances_seen: Int64s
    stratum: int = 0
    index: int = 0
    accepted: int = 0
    change: float = 0.0

    proposals: int = 0
    acceptances: int = 0
    early_rejections: int = 0
    score: float = 0.0  # the sum of accepted changes, as estimated


def new_acceptance_test(estimator: Estimator, *seeds: int) -> AcceptanceTest:
    return AcceptanceTest(
        kind=_KINDS[type(estimator)],
        thresholds=stream(*seeds, 1),
        subsamples=stream(*seeds, 2),
        size=np.zeros(PADDED, np.int64),
        skipped=np.zeros(PADDED, np.int64),
        taken=np.zeros(PADDED, np.int64),
        drawn=np.zeros(PADDED, np.int64),
        wanted=np.zeros(PADDED, np.int64),
        known=np.zeros(PADDED),
        prior_variance=np.zeros(PADDED),
        variances_seen=np.zeros(PADDED, np.int64),
        total=np.zeros(PADDED),
        squares=np.zeros(PADDED),
        shuffle=np.zeros(_MAX_STRATA * _MAX_SHUFFLED * 2, np.int64),
        **vars(estimator),
    )


@subroutine
def bounded(score: float) -> float:
    """A factor's score as the chain uses it. NaN counts as forbidden; the caller reports it."""
    return min(CERTAIN, score) if score > FORBIDDEN else FORBIDDEN


@subroutine
def tighten(test: AcceptanceTest) -> None:
    """Approximate less from now on. Called after each sweep."""
    growth = 1.0 + test.tightening
    test.proportion = min(1.0, test.proportion * growth)
    test.width /= growth
    test.errors_to_accept = min(1e9, test.errors_to_accept * growth)
    test.errors_to_reject = min(1e9, test.errors_to_reject * growth)


@subroutine
def wants_all(test: AcceptanceTest) -> bool:
    terms = 0
    for stratum in range(test.strata):
        terms += test.size[stratum] + test.skipped[stratum]
    return test.kind == EXACT or terms <= test.exact_up_to


@subroutine
def begin(test: AcceptanceTest, log_ratio: float) -> bool:
    """Start testing a proposal by drawing its threshold. True if all of its terms must be scored."""
    test.proposals += 1
    test.log_ratio = log_ratio
    test.threshold = _TIE
    if test.temperature > 0:
        test.threshold = test.temperature * (math.log(1.0 - uniform(test.thresholds)) - log_ratio)
    in_full = wants_all(test)
    for stratum in range(test.strata):
        size = test.size[stratum]
        test.total[stratum] = test.squares[stratum] = 0.0
        test.taken[stratum], test.drawn[stratum] = 0, size if in_full else 0
        test.wanted[stratum] = min(size, max(test.minimum, math.ceil(test.proportion * size - _TIE)))
    test.survived = test.deferred = 0
    if test.gains_first and test.temperature == 0 and test.strata == 2 and test.size[0] > 0 and test.size[1] > 0:
        test.deferred, test.wanted[1] = 1, 0
    return in_full


@subroutine
def next_term(test: AcceptanceTest) -> bool:
    """Choose `test.stratum` and `test.index`, or reach a decision and return False."""
    while True:
        for stratum in range(test.strata):
            if test.drawn[stratum] < test.wanted[stratum]:
                test.stratum = stratum
                test.index = _draw(test, stratum)
                return True
        if test.kind == CONFIDENCE and _extend_by_confidence(test):
            continue
        if test.kind == SEQUENTIAL and _extend_sequentially(test):
            continue
        if test.kind == SCREENED and not test.survived:
            if _screen(test):
                continue
            test.accepted = 0
            test.early_rejections += 1
            return False
        conclude(test)
        return False


@subroutine
def observe(test: AcceptanceTest, term: float) -> None:
    stratum = test.stratum
    test.drawn[stratum] += 1
    test.total[stratum] += term
    test.squares[stratum] += term * term


@subroutine
def conclude(test: AcceptanceTest) -> None:
    test.change = _estimate(test)
    test.accepted = test.change > test.threshold
    if test.accepted:
        test.acceptances += 1
        test.score += test.change


@subroutine
def _estimate(test: AcceptanceTest) -> float:
    change = 0.0
    for stratum in range(test.strata):
        change += _stratum_estimate(test, stratum)
    return change


@subroutine
def _stratum_estimate(test: AcceptanceTest, stratum: int) -> float:
    return test.known[stratum] + test.total[stratum] * (test.size[stratum] / max(1, test.drawn[stratum]))


@subroutine
def _draw(test: AcceptanceTest, stratum: int) -> int:
    indices, taken = test.size[stratum] + test.skipped[stratum], test.taken[stratum]
    test.taken[stratum] += 1
    if indices > _MAX_SHUFFLED:
        return taken if test.wanted[stratum] == test.size[stratum] else below(test.subsamples, indices)
    chosen = taken + below(test.subsamples, indices - taken)
    shuffle, here, there = test.shuffle, 2 * (stratum * _MAX_SHUFFLED + taken), 2 * (stratum * _MAX_SHUFFLED + chosen)
    term = shuffle[there + 1] if shuffle[there] == test.proposals else chosen
    shuffle[there + 1] = shuffle[here + 1] if shuffle[here] == test.proposals else taken
    shuffle[there] = test.proposals
    return term


@subroutine
def _want(test: AcceptanceTest, stratum: int, count: int) -> None:
    size = test.size[stratum]
    test.wanted[stratum] = min(count, size)
    if count >= size and size + test.skipped[stratum] > _MAX_SHUFFLED:  # start again, to visit each term exactly once
        test.taken[stratum] = test.drawn[stratum] = 0
        test.total[stratum] = test.squares[stratum] = 0.0


@subroutine
def _squared_deviations(test: AcceptanceTest, stratum: int) -> float:
    """The sum of squared deviations of the terms drawn."""
    return max(0.0, test.squares[stratum] - test.total[stratum] ** 2 / test.drawn[stratum])


@subroutine
def _correction(test: AcceptanceTest, stratum: int) -> float:
    """The finite population correction, squared."""
    size = test.size[stratum]
    return 1.0 if size + test.skipped[stratum] > _MAX_SHUFFLED else (size - test.drawn[stratum]) / (size - 1)


@subroutine
def _extend_by_confidence(test: AcceptanceTest) -> bool:
    """Ask for one more term of a stratum until 2 · 1.96 · s / √n · √((N − n) / (N − 1)) < width."""
    for stratum in range(test.strata):
        drawn = test.drawn[stratum]
        if drawn < test.size[stratum]:
            variance_of_mean = _squared_deviations(test, stratum) / (drawn - 1) / drawn * _correction(test, stratum)
            if 2 * 1.96 * math.sqrt(variance_of_mean) >= test.width:
                _want(test, stratum, drawn + 1)
                return True
    return False


@subroutine
def _extend_sequentially(test: AcceptanceTest) -> bool:
    """Ask for more terms of the noisiest stratum until the estimate is enough standard errors from the threshold."""
    margin, variance, largest, noisiest, spent = -test.threshold, 0.0, -1.0, -1, 0
    for stratum in range(test.strata - test.deferred):
        drawn, size = test.drawn[stratum], test.size[stratum]
        margin += _stratum_estimate(test, stratum)
        if drawn < size:
            spent += drawn
            # Learning the prior variance takes two draws: always at first, and later now and then.
            if drawn == 1 and (test.variances_seen[stratum % 2] < 16 or test.proposals % 32 == 0):
                _want(test, stratum, 2)
                return True
            # A few equal draws would give a variance of 0, so shrink it towards the prior variance.
            spread = _squared_deviations(test, stratum) + _PRIOR_DRAWS * test.prior_variance[stratum % 2]
            share = spread * _correction(test, stratum) * size * size / (drawn * (drawn - 1 + _PRIOR_DRAWS))
            variance += share
            if share > largest:
                largest, noisiest = share, stratum
    if test.deferred and margin > 0:
        test.deferred = 0
        _want(test, 1, test.minimum)
        return True
    for stratum in range(test.strata if margin > 0 else 0):
        if test.drawn[stratum] < min(test.size[stratum], _LEAST_TO_ACCEPT):
            _want(test, stratum, _LEAST_TO_ACCEPT)
            return True
    errors = test.errors_to_accept if margin > 0 else test.errors_to_reject
    undecided = margin * margin < errors * errors * variance and variance > (_NEGLIGIBLE * test.temperature) ** 2
    if undecided and spent < test.limit:
        _want(test, noisiest, test.drawn[noisiest] * 5 // 4 + 1)
        return True
    inconclusive = undecided and test.temperature == 0 and margin * margin < _ERRORS_AT_LIMIT**2 * variance
    if test.deferred or inconclusive:  # reject: a search that accepted inconclusive moves would never end
        test.threshold = math.inf
    for stratum in range(test.strata):
        if test.drawn[stratum] > 1 and test.squares[stratum] < CERTAIN**2:
            test.variances_seen[stratum % 2] += 1
            deviation = (
                _squared_deviations(test, stratum) / (test.drawn[stratum] - 1) - test.prior_variance[stratum % 2]
            )
            test.prior_variance[stratum % 2] += deviation / min(test.variances_seen[stratum % 2], 256)
    return False


@subroutine
def _screen(test: AcceptanceTest) -> bool:
    """The first stage of delayed acceptance (Christen and Fox 2005). If it passes, ask for every term.

    The reverse move draws this subsample with the same probability and gets the negated estimate, so the second stage
    can correct by the ratio of the two first-stage probabilities.
    """
    estimate = _estimate(test)
    floor = math.log(test.mercy)
    if test.temperature > 0:
        log_odds = estimate / test.temperature + test.log_ratio
        forward, reverse = max(floor, min(0.0, log_odds)), max(floor, min(0.0, -log_odds))
    else:
        forward = reverse = 0.0 if estimate > 0 else floor
    complete = True
    for stratum in range(test.strata):
        complete &= test.drawn[stratum] == test.size[stratum]
    if not complete:
        if uniform(test.subsamples) >= math.exp(forward):
            return False
        test.threshold += test.temperature * (forward - reverse)
        for stratum in range(test.strata):
            _want(test, stratum, test.size[stratum])
    test.survived = 1
    return True
