import copy
import itertools
import math
import subprocess
import sys

import numba
import numpy as np
import pytest

from sameas import SameasError
from sameas.inference import Confidence, FactorGraph, Screened, Uniform, find_best, sample_marginals
from tests.inference.mcmc.sampler_checks import LEAST_P, broken, normalised, p_value

DOMAINS = [2, 3, 2, 3]
SCOPES = [[0], [1], [2], [3], *map(list, itertools.combinations(range(4), 2)), [0, 1, 3], [1, 2, 3]]
MEMBERS = np.array([scope + [-1] * (3 - len(scope)) for scope in SCOPES])
TABLES = np.random.default_rng(5).normal(0, 1, (len(SCOPES), 27)) * np.linspace(0.1, 1.0, len(SCOPES))[:, None]
CONFIGURATIONS = list(itertools.product(*map(range, DOMAINS)))
SCREEN = Screened(proportion=0, minimum=2, mercy=0.1)


def plain_factor(data, values, factor):
    members, tables = data
    cell = 0
    for variable in members[factor]:
        if variable >= 0:
            cell = 3 * cell + values[variable]
    return tables[factor, cell]


def plain_lopsided(data, values, random, variables, new_values):
    """Redraw two variables at once, favouring the value 0."""
    first = random.integers(0, 4)
    log_ratio = 0.0
    for place in range(2):
        variable = (first + place) % 4
        others = 1 + variable % 2
        variables[place] = variable
        new_values[place] = 0 if random.random() < 0.7 else random.integers(1, others + 1)
        log_ratio += math.log(0.7 if values[variable] == 0 else 0.3 / others)
        log_ratio -= math.log(0.7 if new_values[place] == 0 else 0.3 / others)
    return log_ratio


lopsided = numba.njit(plain_lopsided)
GRAPH = FactorGraph(DOMAINS, SCOPES, numba.njit(plain_factor), (MEMBERS, TABLES))


def score(values):
    return sum(plain_factor((MEMBERS, TABLES), values, factor) for factor in range(len(SCOPES)))


def agreement(temperature=1.0, **settings):
    result = sample_marginals(GRAPH, sweeps=400_000, temperature=temperature, keep_samples=True, **settings)
    counts = np.bincount(np.ravel_multi_index(result.samples[::50].T, DOMAINS), minlength=len(CONFIGURATIONS))
    return p_value(counts, normalised([score(values) / temperature for values in CONFIGURATIONS])), result


@pytest.mark.parametrize("propose", [None, lopsided])
@pytest.mark.parametrize("sampling", ["auto", SCREEN])
@pytest.mark.parametrize("temperature", [1.0, 2.5])
def test_frequencies_match_enumeration(propose, sampling, temperature):
    p, result = agreement(temperature, propose=propose, sampling=sampling)
    assert p > LEAST_P
    assert (result.report.early_rejections > 1000) == (sampling == SCREEN)
    chances = normalised([score(values) / temperature for values in CONFIGURATIONS])
    exact = [np.bincount(column, chances, 3) for column in np.transpose(CONFIGURATIONS)]
    np.testing.assert_allclose(result.probabilities, exact, atol=0.015)


@pytest.mark.parametrize(
    ("fault", "sampling"), [("no proposal ratio", "exact"), ("no correction", SCREEN), ("no second stage", SCREEN)]
)
def test_the_check_fails_a_broken_sampler(fault, sampling):
    with broken(fault):
        assert agreement(propose=lopsided, sampling=sampling)[0] < 1e-6


@pytest.mark.parametrize("settings", [{"sampling": Uniform(1)}, {"sampling": Confidence(width=0)}, {"reuse": False}])
def test_leaving_nothing_out_equals_exact(settings):
    exact = sample_marginals(GRAPH, propose=lopsided, keep_samples=True, sampling="exact")
    other = sample_marginals(GRAPH, propose=lopsided, keep_samples=True, **settings)
    np.testing.assert_array_equal(other.samples, exact.samples)
    assert other.report.factors == exact.report.factors


def test_remembered_scores_are_never_stale_under_subsampling():
    remembering, forgetting = (
        sample_marginals(GRAPH, propose=lopsided, keep_samples=True, sampling=Uniform(0.3), reuse=reuse)
        for reuse in (True, False)
    )
    np.testing.assert_array_equal(remembering.samples, forgetting.samples)
    assert remembering.report.evaluations < 0.9 * forgetting.report.evaluations


def test_plain_functions_give_the_chain_of_compiled_ones():
    plain = FactorGraph(DOMAINS, SCOPES, plain_factor, (MEMBERS, TABLES))
    expected = sample_marginals(GRAPH, sweeps=200, propose=lopsided, keep_samples=True, seed=3)
    found = sample_marginals(plain, sweeps=200, propose=plain_lopsided, keep_samples=True, seed=3)
    np.testing.assert_array_equal(found.samples, expected.samples)


def test_the_trace_follows_the_score():
    result = sample_marginals(GRAPH, sweeps=50, burn_in=0, initial=[1, 2, 0, 1], keep_samples=True)
    np.testing.assert_allclose(result.report.trace, [score(values) for values in [[1, 2, 0, 1], *result.samples]])
    assert 0 < result.report.acceptances < result.report.proposals


def test_only_touched_factors_are_scored():
    chain = FactorGraph([2] * 100, [[v, (v + 1) % 100] for v in range(100)], lambda data, values, f: values[f] / 2)
    report = sample_marginals(chain, sweeps=5).report
    assert report.factors == 2 * report.proposals > 0


def test_tightening_ends_in_exact_scoring():
    loose, tightening, exact = (
        sample_marginals(GRAPH, sampling=sampling).report
        for sampling in (Uniform(0.1), Uniform(0.1, tightening=0.1), "exact")
    )
    per_proposal = [report.factors / report.proposals for report in (loose, tightening, exact)]
    assert per_proposal[0] == 1
    assert per_proposal[1] == pytest.approx(per_proposal[2], rel=0.05)


@pytest.mark.parametrize("sampling", ["auto", "exact", "screened", "sequential"])
def test_annealing_finds_the_best_configuration(sampling):
    best = find_best(GRAPH, sampling=sampling, temperature=3)
    assert tuple(best.values) == max(CONFIGURATIONS, key=score)
    assert best.score == pytest.approx(score(best.values))
    assert best.report.converged


def test_a_forbidden_start_is_left_and_never_entered_again():
    graph = FactorGraph([3, 3], [[0, 1]], lambda data, values, f: -math.inf if values[0] == values[1] else 0.0)
    samples = sample_marginals(graph, keep_samples=True).samples
    assert np.all(samples[:, 0] != samples[:, 1])
    assert len(np.unique(samples, axis=0)) == 6


def _nan_at_two(data, values, factor):
    return math.nan if factor == 1 and values[1] == 2 else 0.0


@pytest.mark.parametrize("factor", [_nan_at_two, numba.njit(_nan_at_two)])
def test_nan_names_the_factor(factor):
    with pytest.raises(SameasError, match=r"Factor 1 is NaN when variables \[1\] are \[2\]"):
        sample_marginals(FactorGraph([2, 3], [[0], [1]], factor))


def _out_of_domain(data, values, random, variables, new_values):
    variables[0], new_values[0] = 0, 2
    return 0.0


@pytest.mark.parametrize(
    ("run", "named"),
    [
        (lambda: sample_marginals(GRAPH, propose=_out_of_domain), "variable 0 the value 2"),
        (lambda: sample_marginals(GRAPH, propose=lambda *_: math.nan), "propose returned NaN"),
        (lambda: sample_marginals(GRAPH, temperature=0), "temperature"),
        (lambda: sample_marginals(GRAPH, sweeps=0), "sweeps"),
        (lambda: sample_marginals(GRAPH, burn_in=-1), "burn_in"),
        (lambda: find_best(GRAPH, initial=[0, 0, 2, 0]), "initial"),
        (lambda: find_best(GRAPH, sampling="quick"), "sampling"),
        (lambda: FactorGraph([2, 0], [], plain_factor), "domains"),
        (lambda: FactorGraph([2], [[0], [1]], plain_factor), "Factor 1 looks at variable 1"),
    ],
)
def test_mistakes_are_named(run, named):
    with pytest.raises(SameasError, match=named):
        run()


def test_the_example_cleans_its_picture(examples):
    printed = subprocess.run([sys.executable, examples / "denoise.py"], capture_output=True, text=True, check=True)
    noisy, *cleaned = (int(line.split()[-1]) for line in printed.stdout.splitlines() if "wrong pixels" in line)
    assert len(cleaned) == 3
    assert max(cleaned) < noisy / 3


def test_a_copy_of_a_graph_does_not_point_into_the_original():
    graph = FactorGraph([2, 3], [[0], [0, 1]], lambda data, values, f: values[f] / 2)
    expected, copied = sample_marginals(graph, sweeps=50).probabilities, copy.deepcopy(graph)
    graph.model.layout.domain[:] = 1
    assert np.array_equal(sample_marginals(copied, sweeps=50).probabilities, expected)
