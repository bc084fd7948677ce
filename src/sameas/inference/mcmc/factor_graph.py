"""Metropolis-Hastings on any discrete factor graph, scoring only the factors that a proposal touches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sameas.errors import SameasError
from sameas.inference.mcmc.acceptance import new_acceptance_test
from sameas.inference.mcmc.estimators import Estimator, Exact, Sequential, choose_estimator
from sameas.inference.mcmc.factor_chain import (
    BAD_CHANGE,
    BAD_FACTOR,
    BAD_RATIO,
    Chain,
    Layout,
    Record,
    run_chain,
    score_factors,
)
from sameas.inference.mcmc.randomness import stream
from sameas.inference.mcmc.report import Report
from sameas.inference.settings import require_count, require_number, whole_numbers
from sameas.runtime.numba_patches.callbacks import BoundFunction, Callback
from sameas.runtime.numba_patches.structs import Float64s, Int32s, Int64s
from sameas.runtime.parallel import spans
from sameas.runtime.progress import task

Factor = Callable[[Any, np.ndarray, int], float]
"""`factor(data, values, f)`: the score of factor f, which may read only the values in its scope."""

Proposal = Callable[[Any, np.ndarray, np.random.Generator, np.ndarray, np.ndarray], float]
"""`propose(data, values, random, variables, new_values)`: write the variables to change and their new values at the
start of the last two arrays, and return log q(reverse) - log q(forward). Writing nothing proposes to stay."""

_COOLING = 0.02  # the last nonzero temperature of an annealing schedule, as a share of the first
_QUENCH = 0.1  # the share of its sweeps spent at temperature 0


class _Model(NamedTuple):
    layout: Layout
    factor: Factor
    data: Any


class FactorGraph:
    """Variable v takes the values 0 to `domains[v] - 1`. Factor f looks at the variables `scopes[f]`.

    A configuration scores the sum of `factor(data, values, f)`, and its probability follows exp(score / temperature).
    """

    def __init__(self, domains: ArrayLike, scopes: Sequence[Sequence[int]], factor: Factor, data: Any = None) -> None:
        sizes = whole_numbers("domains", domains).astype(np.int64)
        variables, factors = len(sizes), len(scopes)
        if variables == 0 or sizes.min() < 1:
            raise SameasError("domains must give at least one variable, and each at least one value.")
        members = whole_numbers("Each of scopes", [member for scope in scopes for member in scope]).astype(np.int64)
        owners = np.repeat(np.arange(factors), np.array([len(scope) for scope in scopes], np.int64))
        for entry in np.flatnonzero((members < 0) | (members >= variables))[:1]:
            raise SameasError(f"Factor {owners[entry]} looks at variable {members[entry]}, of only {variables}.")
        touched, touching = np.divmod(np.unique(members * factors + owners), max(factors, 1))
        layout = Layout(
            variables=variables,
            factors=factors,
            domain=sizes,
            scope_offsets=np.searchsorted(owners, np.arange(factors + 1)),
            scopes=members,
            touch_offsets=np.searchsorted(touched, np.arange(variables + 1)),
            touching=touching,
        )
        self.model = _Model(layout, factor, data)


@dataclass(frozen=True)
class Marginals:
    """What `sample_marginals` found."""

    probabilities: Float64s
    """[variables, largest domain] the share of samples in which each variable took each value."""
    samples: Int32s | None
    """[sweeps, variables], if they were kept."""
    last: Int64s
    """[variables] the final configuration, from which another run can continue."""
    report: Report


@dataclass(frozen=True)
class Best:
    """What `find_best` found."""

    values: Int64s
    """[variables] the best configuration found."""
    score: float
    """Its score, over all factors."""
    report: Report


def sample_marginals(
    graph: FactorGraph,
    *,
    sweeps: int = 1000,
    burn_in: int | None = None,
    temperature: float = 1.0,
    propose: Proposal | None = None,
    initial: ArrayLike | None = None,
    sampling: str | Estimator = "auto",
    keep_samples: bool = False,
    reuse: bool = True,
    seed: int = 0,
) -> Marginals:
    """Take one sample after each of `sweeps` sweeps, following `burn_in` more (by default a tenth as many).

    A sweep is as many proposals as there are variables. Without `propose`, each gives a random variable a random value.
    `initial` is all zeros by default. "auto" scores exactly. `reuse` caches each factor's current score.
    """
    require_count("sweeps", sweeps, 1)
    burn_in = sweeps // 10 if burn_in is None else burn_in
    require_count("burn_in", burn_in, 0)
    require_number("temperature", temperature, 0, above=True)
    run = _Run(graph.model, propose, initial, choose_estimator(sampling, Exact()), reuse, seed)
    record = run.sample(np.full(burn_in + sweeps, float(temperature)), burn_in, keep_samples)
    variables = graph.model.layout.variables
    samples = record.samples.reshape(sweeps, variables) if keep_samples else None
    return Marginals(record.counts.reshape(variables, -1) / sweeps, samples, run.chain.values, run.report(record, True))


def find_best(
    graph: FactorGraph,
    *,
    sweeps: int = 1000,
    temperature: float = 1.0,
    propose: Proposal | None = None,
    initial: ArrayLike | None = None,
    sampling: str | Estimator = "auto",
    reuse: bool = True,
    seed: int = 0,
) -> Best:
    """Anneal from `temperature` to 0. The other arguments are those of `sample_marginals`.

    "auto" subsamples only large proposals. The report says `converged` if the last twentieth of the sweeps changed
    nothing.
    """
    require_count("sweeps", sweeps, 1)
    require_number("temperature", temperature, 0)
    run = _Run(
        graph.model, propose, initial, choose_estimator(sampling, Sequential(minimum=8, exact_up_to=48)), reuse, seed
    )
    schedule = np.zeros(sweeps)
    warm = int(sweeps * (1 - _QUENCH))
    schedule[:warm] = temperature * np.geomspace(1, _COOLING, warm)
    record = run.sample(schedule, burn_in=sweeps, keep_samples=False)
    # The trace may be an estimate, so score both its peak and the last configuration exactly.
    found = [(run.restart(values), values) for values in (run.chain.values.copy(), record.best)]
    score, values = max(found, key=lambda pair: pair[0])
    return Best(values, score, run.report(record, bool(np.ptp(record.trace[-1 - max(1, sweeps // 20) :]) == 0)))


class _Run:
    """A compiled chain, and the user's functions, which must stay alive while it holds their addresses."""

    def __init__(
        self,
        model: _Model,
        propose: Proposal | None,
        initial: ArrayLike | None,
        estimator: Estimator,
        reuse: bool,
        seed: int,
    ) -> None:
        require_count("seed", seed, 0)
        variables, factors = model.layout.variables, model.layout.factors
        # Each run needs its own room for the factors that a proposal touches.
        layout = model.layout.replace(touching=np.append(model.layout.touching, np.zeros(factors, np.int64)))
        start = np.zeros(variables, np.int64) if initial is None else whole_numbers("initial", initial)
        if len(start) != variables or np.any((start < 0) | (start >= layout.domain)):
            raise SameasError(f"initial must give each of the {variables} variables a value in its domain.")
        values, proposed = np.zeros((2, variables), np.int64)
        changing, new_values = np.full(variables + 1, -1), np.zeros(variables + 1, np.int64)
        self._now = BoundFunction(model.factor, (model.data, _read_only(values)), indices=1)
        self._proposed = BoundFunction(model.factor, (model.data, _read_only(proposed)), indices=1)
        arguments = (model.data, _read_only(values), np.random.default_rng(seed), changing[:-1], new_values[:-1])
        self._propose = None if propose is None else BoundFunction(propose, arguments, indices=0)
        compiled = self._now.compiled and (self._propose is None or self._propose.compiled)
        self._work = 100_000 if compiled else 2_000
        self.chain = Chain(
            layout=layout,
            test=new_acceptance_test(estimator, seed),
            random=stream(seed, 3),
            values=values,
            proposed=proposed,
            factor_now=self._now.callback,
            factor_proposed=self._proposed.callback,
            propose=self._propose.callback if self._propose else Callback(entry=0, box=0),
            changing=changing,
            new_values=new_values,
            reuse=reuse,
            changed=np.zeros(variables, np.int64),
            scored=np.zeros(factors, np.int64),
            score=np.zeros(factors),
            listed=np.zeros(factors, np.int64),
            fresh_factors=np.zeros(factors, np.int64),
            fresh_scores=np.zeros(factors),
        )
        self.chain.test.score = self.restart(start)

    def restart(self, values: Int64s) -> float:
        """Put the chain at a configuration, and give its exact score."""
        self.chain.values[:] = self.chain.proposed[:] = values
        self.chain.scored[:] = -1
        total = 0.0
        for first, last in spans(self.chain.layout.factors, self._work):
            total += score_factors(self.chain, first, last)
            self._check()
        return total

    def sample(self, temperatures: Float64s, burn_in: int, keep_samples: bool) -> Record:
        layout, sweeps = self.chain.layout, len(temperatures)
        width = int(layout.domain.max()) if burn_in < sweeps else 0
        record = Record(
            sweeps=sweeps,
            burn_in=burn_in,
            temperatures=temperatures,
            trace=np.full(sweeps + 1, self.chain.test.score),
            width=width,
            counts=np.zeros(layout.variables * width, np.int64),
            keep_samples=keep_samples,
            samples=np.zeros((sweeps - burn_in) * layout.variables * keep_samples, np.int32),
            best=self.chain.values.copy(),
            best_score=self.chain.test.score,
        )
        with task("Sampling", sweeps * layout.variables) as advance:
            while record.sweep < sweeps:
                before = self.chain.steps
                run_chain(self.chain, record, self._work)
                self._check()
                advance(self.chain.steps - before)
        return record

    def report(self, record: Record, converged: bool) -> Report:
        chain, test = self.chain, self.chain.test
        counts = test.proposals, test.acceptances, test.early_rejections, chain.examined, chain.evaluations
        return Report(*counts, record.trace, converged)

    def _check(self) -> None:
        chain = self.chain
        if chain.failure == BAD_CHANGE:
            variable, value = chain.changing[chain.failed_at], chain.new_values[chain.failed_at]
            raise SameasError(f"propose gave variable {variable} the value {value}, which the graph does not have.")
        if chain.failure == BAD_RATIO and self._propose:
            raise self._propose.fail("propose returned NaN. Return the log of the proposal ratio: 0 if symmetric.")
        if chain.failure:
            factor, layout = chain.failed_at, chain.layout
            scope = layout.scopes[layout.scope_offsets[factor] : layout.scope_offsets[factor + 1]]
            now = chain.failure == BAD_FACTOR
            function, values = (self._now, chain.values) if now else (self._proposed, chain.proposed)
            message = f"Factor {factor} is NaN when variables {scope.tolist()} are {values[scope].tolist()}."
            raise function.fail(f"{message} Return a number or ±infinity.", factor)


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
