"""The slides' synthetic model, a binary variable with 100 factors: error in its marginal against factors examined.

The slides give no scores, so there are two kinds: redundant factors, which nearly agree, and uneven ones. Each run
samples 40 such variables at once, with log-odds from -3 to 3. Exits 1 if an unbiased estimator shows a bias.
"""

import argparse
import sys

import numba
import numpy as np
from matplotlib import pyplot

from benchmarks.sampling.common import SEEDS, line_styles, save
from sameas.inference import Confidence, FactorGraph, Screened, Sequential, Uniform, sample_marginals

VARIABLES, FACTORS = 40, 100
SPREADS = {"redundant": 0.01, "uneven": 0.1}
SWEEPS = np.geomspace(10, 20_000, 12).astype(int)
ERROR = 0.02  # the error at which costs are compared
UNBIASED = ("exact", "screened")


def estimators(spread):
    return {
        "exact": "exact",
        "uniform p=0.5": Uniform(0.5),
        "uniform p=0.1": Uniform(0.1),
        "uniform p=0.02": Uniform(0.02),
        "uniform p=0.02, tightening": Uniform(0.02, tightening=0.002),
        "confidence i=σ/2": Confidence(spread / 2),
        "confidence i=2σ": Confidence(2 * spread),
        "screened": Screened(proportion=0.1),
        "sequential": Sequential(),
    }


@numba.njit
def factor(scores, values, f):
    return scores[f] * values[f // FACTORS]


def measure(spread):
    """{estimator: ([checkpoint] factors a variable, [checkpoint] mean absolute error, bias)}."""
    log_odds = np.linspace(-3, 3, VARIABLES)
    noise = np.random.default_rng(0).normal(0, spread, (VARIABLES, FACTORS))
    scores = noise - noise.mean(1, keepdims=True) + log_odds[:, None] / FACTORS
    graph = FactorGraph([2] * VARIABLES, [[f // FACTORS] for f in range(scores.size)], factor, scores.ravel())
    exact = 1 / (1 + np.exp(-log_odds))
    measured = {}
    for label, sampling in estimators(spread).items():
        runs = [
            [sample_marginals(graph, sweeps=int(sweeps), burn_in=0, sampling=sampling, seed=seed) for seed in SEEDS]
            for sweeps in SWEEPS
        ]
        factors = np.array([[run.report.factors for run in row] for row in runs]).mean(1) / VARIABLES
        errors = np.array([[run.probabilities[:, 1] - exact for run in row] for row in runs])
        measured[label] = factors, abs(errors).mean((1, 2)), abs(errors[-1].mean(0)).mean()
    return measured


def factors_needed(factors, errors):
    if errors[-1] > ERROR:
        return np.nan
    after = np.argmax(errors <= ERROR)
    around = [after, max(after - 1, 0)]
    return np.exp(np.interp(np.log(ERROR), np.log(errors[around]), np.log(factors[around])))


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    figure, axes = pyplot.subplots(1, 2, figsize=(12, 4.2), sharey=True, layout="constrained")
    passed = True
    for axis, (kind, spread) in zip(axes, SPREADS.items(), strict=True):
        measured = measure(spread)
        styles = line_styles(list(measured))
        print(f"\n{f'{kind} factors, σ = {spread}':30}   bias  factors to an error of {ERROR}  speed-up")
        baseline = factors_needed(*measured["exact"][:2])
        for label, (factors, errors, bias) in measured.items():
            needed = factors_needed(factors, errors)
            print(f"{label:30} {bias:6.4f} {needed:28,.0f} {baseline / needed:9.1f}")
            axis.loglog(factors, errors, label=label, **styles[label])
            passed &= label not in UNBIASED or bias < 0.7 * errors[-1]  # noise falls by √5 over the seeds; bias stays
        axis.set(title=f"{kind} factors, σ = {spread}", xlabel="factors examined a variable")
    axes[0].set(ylabel=f"error in the marginal, mean of {len(SEEDS)} seeds")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    save(figure, "sampling-synthetic")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
