"""The compiled Metropolis-Hastings chain behind `sameas.inference.mcmc.factor_graph`."""

import math

from sameas.inference.mcmc.acceptance import AcceptanceTest, begin, bounded, conclude, next_term, observe, tighten
from sameas.inference.mcmc.randomness import Random, below
from sameas.runtime.jit import bare_kernel, subroutine
from sameas.runtime.numba_patches.callbacks import Callback, call
from sameas.runtime.numba_patches.structs import Float64s, Int32s, Int64s, Struct

BAD_FACTOR, BAD_PROPOSED_FACTOR, BAD_RATIO, BAD_CHANGE = range(1, 5)


class Layout(Struct):
    """The graph: each factor's variables, and each variable's factors."""

    variables: int
    factors: int
    domain: Int64s  # [variable] how many values it has
    scope_offsets: Int64s
    scopes: Int64s
    touch_offsets: Int64s
    touching: Int64s  # the factors of each variable, followed by room for those of a proposal


class Chain(Struct):
    layout: Layout
    test: AcceptanceTest
    random: Random
    values: Int64s  # [variable]
    proposed: Int64s  # [variable] equal to `values`, except while a proposal is tested
    factor_now: Callback  # on `values`
    factor_proposed: Callback  # on `proposed`
    propose: Callback  # its `entry` is 0 for the built-in proposal
    changing: Int64s  # [variable + 1] the variables of the proposal, ended by -1
    new_values: Int64s

    reuse: int
    changed: Int64s  # [variable] the step at which it last changed
    scored: Int64s  # [factor] the step at which `score` was computed, or -1
    score: Float64s  # [factor]
    listed: Int64s  # [factor] the last step that touched it
    fresh_factors: Int64s  # the factors scored for this proposal, and their scores if it is accepted
    fresh_scores: Float64s
    steps: int = 0
    examined: int = 0
    evaluations: int = 0
    failure: int = 0  # 0, or one of the BAD_ codes
    failed_at: int = 0  # the factor, or the place in `changing`, that failed


class Record(Struct):
    """The schedule of a run, and what is kept from it."""

    sweeps: int
    burn_in: int
    temperatures: Float64s  # [sweep]
    trace: Float64s  # [sweep + 1]
    width: int
    counts: Int64s  # [variable, width]
    keep_samples: int
    samples: Int32s  # [sweep - burn_in, variable]
    best: Int64s  # [variable]
    best_score: float = -math.inf
    sweep: int = 0


@bare_kernel
def run_chain(chain: Chain, record: Record, work: int) -> None:
    """Continue the run for about `work` factors. A sweep is as many proposals as there are variables."""
    until = chain.examined + chain.steps + work
    while record.sweep < record.sweeps and chain.examined + chain.steps < until and not chain.failure:
        chain.test.temperature = record.temperatures[record.sweep]
        chain.steps += 1
        _step(chain)
        if chain.steps % chain.layout.variables == 0:
            _record_sweep(chain, record)
            tighten(chain.test)


@bare_kernel
def score_factors(chain: Chain, first: int, last: int) -> float:
    """The exact score of some factors, at the current values."""
    total = 0.0
    for factor in range(first, last):
        total += _score_now(chain, factor)
    return total


@subroutine
def _record_sweep(chain: Chain, record: Record) -> None:
    variables, kept = chain.layout.variables, record.sweep - record.burn_in
    record.sweep += 1
    record.trace[record.sweep] = chain.test.score
    if kept >= 0:
        for variable in range(variables):
            record.counts[variable * record.width + chain.values[variable]] += 1
            if record.keep_samples:
                record.samples[kept * variables + variable] = chain.values[variable]
    if chain.test.score > record.best_score:
        record.best_score = chain.test.score
        for variable in range(variables):
            record.best[variable] = chain.values[variable]


@subroutine
def _step(chain: Chain) -> None:
    log_ratio = _propose(chain)
    count = _apply(chain)
    if chain.failure:
        return
    accepted = count > 0 and log_ratio > -math.inf and _is_accepted(chain, count, log_ratio)
    if chain.failure:
        return
    for place in range(count):
        variable = chain.changing[place]
        if accepted:
            chain.values[variable], chain.changed[variable] = chain.proposed[variable], chain.steps
        chain.proposed[variable] = chain.values[variable]
        chain.changing[place] = -1


@subroutine
def _propose(chain: Chain) -> float:
    """Fill in the change, and give log q(reverse) - log q(forward)."""
    if chain.propose.entry:
        log_ratio = call(chain.propose, 0, 0)
        if math.isnan(log_ratio):
            chain.failure = BAD_RATIO
        return log_ratio
    # The current value may be drawn too. Otherwise a chain over binary variables could be periodic.
    variable = below(chain.random, chain.layout.variables)
    value = below(chain.random, chain.layout.domain[variable])
    if value != chain.values[variable]:
        chain.changing[0], chain.new_values[0] = variable, value
    return 0.0


@subroutine
def _apply(chain: Chain) -> int:
    """Write the change into `proposed`, and count its variables."""
    layout, count = chain.layout, 0
    while chain.changing[count] != -1:
        variable, value = chain.changing[count], chain.new_values[count]
        if not (0 <= variable < layout.variables and 0 <= value < layout.domain[variable]):
            chain.failure, chain.failed_at = BAD_CHANGE, count
            break
        chain.proposed[variable] = value
        count += 1
    return count


@subroutine
def _is_accepted(chain: Chain, count: int, log_ratio: float) -> bool:
    layout, test = chain.layout, chain.test
    first, last = layout.touch_offsets[chain.changing[0]], layout.touch_offsets[chain.changing[0] + 1]
    if count > 1:
        first = last = layout.touch_offsets[layout.variables]
        for place in range(count):
            variable = chain.changing[place]
            for entry in range(layout.touch_offsets[variable], layout.touch_offsets[variable + 1]):
                factor = layout.touching[entry]
                if chain.listed[factor] != chain.steps:
                    chain.listed[factor], layout.touching[last] = chain.steps, factor
                    last += 1
    test.strata, test.size[0] = 1, last - first
    if begin(test, log_ratio):
        total = 0.0
        for place in range(last - first):
            total += _difference(chain, layout.touching[first + place], place)
        test.total[0] = total
        conclude(test)
    else:
        while next_term(test):
            observe(test, _difference(chain, layout.touching[first + test.index], test.drawn[0]))
    if test.accepted:
        for place in range(test.drawn[0]):
            factor = chain.fresh_factors[place]
            chain.score[factor], chain.scored[factor] = chain.fresh_scores[place], chain.steps
    return test.accepted != 0


@subroutine
def _difference(chain: Chain, factor: int, place: int) -> float:
    """A factor's proposed score less its current one. What does not depend on the change cancels out."""
    chain.examined += 1
    score = _checked(chain, call(chain.factor_proposed, factor, 0), factor, BAD_PROPOSED_FACTOR)
    chain.fresh_factors[place], chain.fresh_scores[place] = factor, score
    return score - _score_now(chain, factor)


@subroutine
def _score_now(chain: Chain, factor: int) -> float:
    layout = chain.layout
    current = chain.reuse != 0 and chain.scored[factor] >= 0
    for entry in range(layout.scope_offsets[factor], layout.scope_offsets[factor + 1]):
        current &= chain.changed[layout.scopes[entry]] <= chain.scored[factor]
    if not current:
        chain.score[factor] = _checked(chain, call(chain.factor_now, factor, 0), factor, BAD_FACTOR)
        chain.scored[factor] = max(0, chain.steps - 1)
    return chain.score[factor]


@subroutine
def _checked(chain: Chain, score: float, factor: int, failure: int) -> float:
    chain.evaluations += 1
    if math.isnan(score) and not chain.failure:
        chain.failure, chain.failed_at = failure, factor
    return bounded(score)
