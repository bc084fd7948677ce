"""The Metropolis-Hastings decision on one proposal, under each estimator. Every model shares it.

A proposal's change in score is a sum of terms, in up to four *sides*: for a record that moves, the factors that it
gains and those that it loses, by turns. The model says how many terms each side has, and scores those asked for:

    trial.sides, trial.size[0] = 1, count
    if begin(trial, log_ratio):             # every term is wanted, so a plain loop is quickest
        trial.total[0] = sum of the terms
        conclude(trial)
    else:
        while next_term(trial):
            observe(trial, term(trial.side, trial.index))
    trial.accepted, trial.change
"""

import math

import numpy as np

from sameas.inference.mcmc.estimators import Confidence, Estimator, Exact, Screened, Sequential, Uniform
from sameas.inference.mcmc.randomness import Random, below, stream, uniform
from sameas.runtime.numba_patches.structs import PADDED, Float64s, Int64s, Struct
from sameas.subroutines import subroutine

EXACT, UNIFORM, CONFIDENCE, SCREENED, SEQUENTIAL = range(5)
_KINDS = {Exact: EXACT, Uniform: UNIFORM, Confidence: CONFIDENCE, Screened: SCREENED, Sequential: SEQUENTIAL}

MAX_SIDES = 4
CERTAIN, FORBIDDEN = 1e5, -1e12
"""What plus and minus infinity count as. Finite, so that sums stay numbers; lopsided, so that a veto wins."""

_SHUFFLED = 1 << 15  # larger sides are drawn with replacement, which needs no memory and differs by next to nothing
_TIE = 1e-9  # at temperature 0 a move must gain more than rounding error, or the search would never end
_PRIOR_DRAWS = 2.0  # how many draws the variance of earlier proposals counts as
_LEAST_TO_ACCEPT = 8  # draws a side; duplicates score alike, so fewer can look far more certain than they are
_CLEAR = 3.0  # standard errors that settle a search's proposal when no more factors can be afforded
_NEGLIGIBLE = 0.1  # a standard error in the log of the acceptance ratio that is not worth narrowing


class Trial(Struct):
    """An estimator's settings, the proposal under trial, and counts. Arrays have one entry a side."""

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

    # Two streams, so that chains under different estimators meet the same thresholds.
    thresholds: Random
    subsamples: Random

    sides: int = 0
    size: Int64s
    extra: Int64s  # indices beyond `size`: as many terms are part of `known`, and are passed over when drawn
    known: Float64s  # the part of the change that needs no scoring
    log_ratio: float = 0.0  # log q(reverse) - log q(forward)
    threshold: float = 0.0  # accept a change above this
    taken: Int64s  # indices handed out
    drawn: Int64s  # terms observed
    wanted: Int64s
    total: Float64s
    squares: Float64s
    shuffle: Int64s  # [MAX_SIDES, _SHUFFLED, 2]: a lazy Fisher-Yates shuffle, as (proposal that wrote it, term)
    survived: int = 0
    deferred: int = 0  # 1 while the second side waits for the first to show a gain
    usual_variance: Float64s  # of the even sides and of the odd ones, over recent proposals
    variances_seen: Int64s
    side: int = 0
    index: int = 0
    accepted: int = 0
    change: float = 0.0

    proposals: int = 0
    acceptances: int = 0
    early_rejections: int = 0
    score: float = 0.0  # the sum of accepted changes, as estimated


def new_trial(estimator: Estimator, *seeds: int) -> Trial:
    return Trial(
        kind=_KINDS[type(estimator)],
        thresholds=stream(*seeds, 1),
        subsamples=stream(*seeds, 2),
        size=np.zeros(PADDED, np.int64),
        extra=np.zeros(PADDED, np.int64),
        taken=np.zeros(PADDED, np.int64),
        drawn=np.zeros(PADDED, np.int64),
        wanted=np.zeros(PADDED, np.int64),
        known=np.zeros(PADDED),
        usual_variance=np.zeros(PADDED),
        variances_seen=np.zeros(PADDED, np.int64),
        total=np.zeros(PADDED),
        squares=np.zeros(PADDED),
        shuffle=np.zeros(MAX_SIDES * _SHUFFLED * 2, np.int64),
        **vars(estimator),
    )


@subroutine
def bounded(score: float) -> float:
    """A factor's score as the chain uses it. NaN, which the caller reports, counts as forbidden until then."""
    return min(CERTAIN, score) if score > FORBIDDEN else FORBIDDEN


@subroutine
def tighten(trial: Trial) -> None:
    """Approximate less from now on. Called after each sweep."""
    growth = 1.0 + trial.tightening
    trial.proportion = min(1.0, trial.proportion * growth)
    trial.width /= growth
    trial.errors_to_accept = min(1e9, trial.errors_to_accept * growth)
    trial.errors_to_reject = min(1e9, trial.errors_to_reject * growth)


@subroutine
def wants_all(trial: Trial) -> bool:
    terms = 0
    for side in range(trial.sides):
        terms += trial.size[side] + trial.extra[side]
    return trial.kind == EXACT or terms <= trial.exact_up_to


@subroutine
def begin(trial: Trial, log_ratio: float) -> bool:
    """Open the trial of a proposal. True if all of its terms are wanted."""
    trial.proposals += 1
    trial.log_ratio = log_ratio
    trial.threshold = _TIE
    if trial.temperature > 0:
        trial.threshold = trial.temperature * (math.log(1.0 - uniform(trial.thresholds)) - log_ratio)
    in_full = wants_all(trial)
    for side in range(trial.sides):
        size = trial.size[side]
        trial.total[side] = trial.squares[side] = 0.0
        trial.taken[side], trial.drawn[side] = 0, size if in_full else 0
        trial.wanted[side] = min(size, max(trial.minimum, math.ceil(trial.proportion * size - _TIE)))
    trial.survived = trial.deferred = 0
    if trial.gains_first and trial.temperature == 0 and trial.sides == 2 and trial.size[0] > 0 and trial.size[1] > 0:
        trial.deferred, trial.wanted[1] = 1, 0
    return in_full


@subroutine
def next_term(trial: Trial) -> bool:
    """Choose `trial.side` and `trial.index`, or reach a decision and return False."""
    while True:
        for side in range(trial.sides):
            if trial.drawn[side] < trial.wanted[side]:
                trial.side = side
                trial.index = _draw(trial, side)
                return True
        if trial.kind == CONFIDENCE and _widen_by_confidence(trial):
            continue
        if trial.kind == SEQUENTIAL and _widen_by_decision(trial):
            continue
        if trial.kind == SCREENED and not trial.survived:
            if _screen(trial):
                continue
            trial.accepted = 0
            trial.early_rejections += 1
            return False
        conclude(trial)
        return False


@subroutine
def observe(trial: Trial, term: float) -> None:
    side = trial.side
    trial.drawn[side] += 1
    trial.total[side] += term
    trial.squares[side] += term * term


@subroutine
def conclude(trial: Trial) -> None:
    trial.change = _estimate(trial)
    trial.accepted = trial.change > trial.threshold
    if trial.accepted:
        trial.acceptances += 1
        trial.score += trial.change


@subroutine
def _estimate(trial: Trial) -> float:
    change = 0.0
    for side in range(trial.sides):
        change += _side_estimate(trial, side)
    return change


@subroutine
def _side_estimate(trial: Trial, side: int) -> float:
    return trial.known[side] + trial.total[side] * (trial.size[side] / max(1, trial.drawn[side]))


@subroutine
def _draw(trial: Trial, side: int) -> int:
    indices, taken = trial.size[side] + trial.extra[side], trial.taken[side]
    trial.taken[side] += 1
    if indices > _SHUFFLED:
        return taken if trial.wanted[side] == trial.size[side] else below(trial.subsamples, indices)
    chosen = taken + below(trial.subsamples, indices - taken)
    shuffle, here, there = trial.shuffle, 2 * (side * _SHUFFLED + taken), 2 * (side * _SHUFFLED + chosen)
    term = shuffle[there + 1] if shuffle[there] == trial.proposals else chosen
    shuffle[there + 1] = shuffle[here + 1] if shuffle[here] == trial.proposals else taken
    shuffle[there] = trial.proposals
    return term


@subroutine
def _want(trial: Trial, side: int, count: int) -> None:
    size = trial.size[side]
    trial.wanted[side] = min(count, size)
    if count >= size and size + trial.extra[side] > _SHUFFLED:  # draws with replacement cannot be completed
        trial.taken[side] = trial.drawn[side] = 0
        trial.total[side] = trial.squares[side] = 0.0


@subroutine
def _scatter(trial: Trial, side: int) -> float:
    """The sum of squared deviations of the terms drawn."""
    return max(0.0, trial.squares[side] - trial.total[side] ** 2 / trial.drawn[side])


@subroutine
def _correction(trial: Trial, side: int) -> float:
    """The finite population correction, squared."""
    size = trial.size[side]
    return 1.0 if size + trial.extra[side] > _SHUFFLED else (size - trial.drawn[side]) / (size - 1)


@subroutine
def _widen_by_confidence(trial: Trial) -> bool:
    """Ask for one more term of a side until 2 · 1.96 · s / √n · √((N − n) / (N − 1)) < width."""
    for side in range(trial.sides):
        drawn = trial.drawn[side]
        if drawn < trial.size[side]:
            variance_of_mean = _scatter(trial, side) / (drawn - 1) / drawn * _correction(trial, side)
            if 2 * 1.96 * math.sqrt(variance_of_mean) >= trial.width:
                _want(trial, side, drawn + 1)
                return True
    return False


@subroutine
def _widen_by_decision(trial: Trial) -> bool:
    """Ask for more of the least certain side while the threshold is within reach of the estimate."""
    margin, variance, largest, loosest, spent = -trial.threshold, 0.0, -1.0, -1, 0
    for side in range(trial.sides - trial.deferred):
        drawn, size = trial.drawn[side], trial.size[side]
        margin += _side_estimate(trial, side)
        if drawn < size:
            spent += drawn
            if drawn == 1 and (trial.variances_seen[side % 2] < 16 or trial.proposals % 32 == 0):  # learn what is usual
                _want(trial, side, 2)
                return True
            # A few equal draws have no variance, so lean on that of earlier proposals.
            spread = _scatter(trial, side) + _PRIOR_DRAWS * trial.usual_variance[side % 2]
            share = spread * _correction(trial, side) * size * size / (drawn * (drawn - 1 + _PRIOR_DRAWS))
            variance += share
            if share > largest:
                largest, loosest = share, side
    if trial.deferred and margin > 0:
        trial.deferred = 0
        _want(trial, 1, trial.minimum)
        return True
    for side in range(trial.sides if margin > 0 else 0):
        if trial.drawn[side] < min(trial.size[side], _LEAST_TO_ACCEPT):
            _want(trial, side, _LEAST_TO_ACCEPT)
            return True
    errors = trial.errors_to_accept if margin > 0 else trial.errors_to_reject
    undecided = margin * margin < errors * errors * variance and variance > (_NEGLIGIBLE * trial.temperature) ** 2
    if undecided and spent < trial.limit:
        _want(trial, loosest, trial.drawn[loosest] * 5 // 4 + 1)
        return True
    toss_up = undecided and trial.temperature == 0 and margin * margin < _CLEAR**2 * variance
    if trial.deferred or toss_up:  # a search that took toss-ups would never end
        trial.threshold = math.inf
    for side in range(trial.sides):
        if trial.drawn[side] > 1 and trial.squares[side] < CERTAIN**2:
            trial.variances_seen[side % 2] += 1
            surprise = _scatter(trial, side) / (trial.drawn[side] - 1) - trial.usual_variance[side % 2]
            trial.usual_variance[side % 2] += surprise / min(trial.variances_seen[side % 2], 256)
    return False


@subroutine
def _screen(trial: Trial) -> bool:
    """The first stage of delayed acceptance (Christen and Fox 2005). If it passes, ask for every term.

    The reverse move would draw this subsample as readily and find the opposite estimate, so the second stage can
    correct by the ratio of the two first-stage probabilities.
    """
    estimate = _estimate(trial)
    floor = math.log(trial.mercy)
    if trial.temperature > 0:
        log_odds = estimate / trial.temperature + trial.log_ratio
        forward, reverse = max(floor, min(0.0, log_odds)), max(floor, min(0.0, -log_odds))
    else:
        forward = reverse = 0.0 if estimate > 0 else floor
    complete = True
    for side in range(trial.sides):
        complete &= trial.drawn[side] == trial.size[side]
    if not complete:
        if uniform(trial.subsamples) >= math.exp(forward):
            return False
        trial.threshold += trial.temperature * (forward - reverse)
        for side in range(trial.sides):
            _want(trial, side, trial.size[side])
    trial.survived = 1
    return True
