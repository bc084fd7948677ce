import math

import numpy as np
import pytest
from scipy.optimize import minimize

from sameas import SameasError
from sameas.inference.attention.top_k import soft_top_k


def solve_equation_6(z, k, beta):
    found = minimize(
        lambda u: -(z @ u - u @ np.log(u) / beta),
        np.full(len(z), k / len(z)),
        jac=lambda u: -(z - (np.log(u) + 1) / beta),
        bounds=[(1e-12, 1)] * len(z),
        constraints={"type": "eq", "fun": lambda u: u.sum() - k},
        method="SLSQP",
        options={"ftol": 1e-13, "maxiter": 1000},
    )
    return -found.fun, found.x


@pytest.mark.parametrize("beta", [0.3, 1, 3])
@pytest.mark.parametrize("k", [1, 2, 4, 6])
def test_soft_attention_solves_equation_6(k, beta):
    for z in np.random.default_rng(k).normal(size=(10, 7)):
        value, gradient = soft_top_k(z, k, beta)
        expected, weights = solve_equation_6(z, k, beta)
        assert value == pytest.approx(expected, abs=1e-6)
        assert gradient == pytest.approx(weights, abs=1e-4)


@pytest.mark.parametrize(("k", "beta"), [(1, 1), (3, 0.5), (3, 10), (5, math.inf)])
def test_the_gradient_matches_finite_differences(k, beta):
    z, steps = np.random.default_rng(0).normal(size=9) * 2, np.eye(9) * 1e-6
    numeric = (soft_top_k(z + steps, k, beta)[0] - soft_top_k(z - steps, k, beta)[0]) / 2e-6
    assert soft_top_k(z, k, beta)[1] == pytest.approx(numeric, abs=1e-6)


@pytest.mark.parametrize("beta", [1e4, 1e100, 1e308, math.inf])
def test_a_large_beta_sums_the_largest_values(beta):
    value, gradient = soft_top_k([900.0, -1e4, 1000.0, -math.inf, 5.0, 4.0], 3, beta)
    assert value == pytest.approx(1905)
    assert gradient.tolist() == [1, 0, 1, 0, 1, 0]


def test_ties_share_soft_attention_however_large_beta_is():
    assert soft_top_k([2.0, 1.0, 1.0], 2, 1e308)[1].tolist() == [1, 0.5, 0.5]


@pytest.mark.parametrize("beta", [1, math.inf])
@pytest.mark.parametrize("k", [2, 3, 50])
def test_fewer_than_k_values_are_all_summed(k, beta):
    value, gradient = soft_top_k([1.0, -math.inf, -3.0, -math.inf], k, beta)
    assert (value, gradient.tolist()) == (-2, [1, 0, 1, 0])
    assert soft_top_k([], k, beta)[0] == 0


@pytest.mark.parametrize(("k", "beta"), [(0, 1), (1, 0), (1, math.nan)])
def test_impossible_settings_are_refused(k, beta):
    with pytest.raises(SameasError):
        soft_top_k([1.0], k, beta)
