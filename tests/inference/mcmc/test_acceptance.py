"""The estimators, compiled, against their rules written plainly."""

import math
from collections import Counter
from itertools import combinations

import numba
import numpy as np
import pytest
from scipy import stats

from sameas import SameasError
from sameas.inference import Confidence, Moves, Screened, Sequential, Uniform
from sameas.inference.mcmc.acceptance import begin, new_acceptance_test, next_term, observe

TERMS = np.random.default_rng(0).normal(0.2, 2, 200)


@numba.njit
def _run(test, terms, drawn):
    count = 0
    begin(test, 0.0)
    while next_term(test):
        drawn[count] = test.index
        count += 1
        observe(test, terms[test.index])
    return count


def draws(test, terms):
    """The terms that a test asks for, in order."""
    test.strata, test.size[0] = 1, len(terms)
    drawn = np.zeros(2 * len(terms), np.int64)
    return drawn[: _run(test, terms, drawn)]


@pytest.mark.parametrize(("proportion", "count"), [(0.001, 1), (0.07, 14), (0.333, 67), (1, 200)])
def test_uniform_scales_the_mean_of_its_share(proportion, count):
    test = new_acceptance_test(Uniform(proportion), 0)
    drawn = draws(test, TERMS)
    assert len(set(drawn)) == len(drawn) == count
    assert test.change == pytest.approx(len(TERMS) * TERMS[drawn].mean())


def test_every_subsample_is_equally_likely():
    test = new_acceptance_test(Uniform(0.5), 0)
    counts = Counter(tuple(sorted(draws(test, TERMS[:6]))) for _ in range(4000))
    assert stats.chisquare([counts[subset] for subset in combinations(range(6), 3)]).pvalue > 1e-3


@pytest.mark.parametrize("width", [0, 0.2, 1, 3, 100])
def test_confidence_stops_when_the_corrected_interval_is_narrow(width):
    def narrow(sample):
        n, total = len(sample), len(TERMS)
        return 2 * 1.96 * sample.std(ddof=1) / math.sqrt(n) * math.sqrt((total - n) / (total - 1)) < width

    test = new_acceptance_test(Confidence(width, minimum=4), 0)
    for _ in range(10):
        sample = TERMS[draws(test, TERMS)]
        assert len(sample) == next((n for n in range(4, len(sample) + 1) if narrow(sample[:n])), len(TERMS))
        assert test.change == pytest.approx(len(TERMS) * sample.mean())


@pytest.mark.parametrize("size", [200, 50_000])
def test_a_screened_proposal_is_accepted_only_on_its_full_score(size):
    terms, test = np.resize(TERMS, size), new_acceptance_test(Screened(proportion=0, minimum=2), 0)
    outcomes = Counter()
    for _ in range(40):
        drawn = draws(test, terms)
        outcomes[test.accepted] += 1
        if test.accepted:
            assert test.change == pytest.approx(terms.sum())
        else:
            assert len(drawn) == 2
    assert outcomes[0] == test.early_rejections > 5
    assert outcomes[1] > 5


def test_sequential_spends_factors_where_the_decision_is_close():
    centred, spent = TERMS - TERMS.mean(), {}
    for mean in -4, -0.1, 0.1, 4:
        test = new_acceptance_test(Sequential(), 0)
        spent[mean] = np.mean([len(draws(test, centred + mean)) for _ in range(200)])
        assert test.acceptances / 200 == pytest.approx(float(mean > 0), abs=0.05)
    assert max(spent[-4], spent[4]) < 10
    assert min(spent[-0.1], spent[0.1]) > 150


def test_a_search_turns_down_a_toss_up_at_its_limit():
    test = new_acceptance_test(Sequential(errors_to_accept=8, errors_to_reject=8, limit=100), 0)
    terms = np.resize(TERMS - TERMS.mean(), 100_000)
    assert max(len(draws(test, terms)) for _ in range(50)) <= 126
    assert test.acceptances <= 1


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: Uniform(0), "proportion"),
        (lambda: Uniform(1.5), "proportion"),
        (lambda: Uniform("half"), "proportion"),
        (lambda: Uniform(tightening=-1), "tightening"),
        (lambda: Confidence(-1), "width"),
        (lambda: Confidence(math.nan), "width"),
        (lambda: Confidence(minimum=1), "minimum"),
        (lambda: Screened(mercy=0), "mercy"),
        (lambda: Sequential(errors_to_reject=-1), "errors_to_reject"),
        (lambda: Sequential(limit=0), "limit"),
        (lambda: Moves(swap=2), "swap"),
        (lambda: Moves(random=0, neighbour=0, merge_split=0, swap=1), "moves"),
    ],
)
def test_a_setting_out_of_range_is_named(make, named):
    with pytest.raises(SameasError, match=named):
        make()
