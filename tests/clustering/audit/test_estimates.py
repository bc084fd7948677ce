from collections import Counter

import numpy as np
import pytest
from scipy.stats import beta

from benchmarks.clustering.people import people
from sameas import Clusterer
from sameas.clustering.audit.estimates import Stratum, estimate_quality
from sameas.clustering.audit.sample import Population
from sameas.evaluation.clusters import pairwise
from tests.clustering.tables import table


def answers(stratum, yes, no, unanswered=0):
    return [(stratum, answer) for answer in [True] * yes + [False] * no + [None] * unanswered]


def audited(questions, gold):
    return estimate_quality((stratum, bool(gold[first] == gold[second])) for first, second, stratum in questions)


@pytest.fixture(scope="module")
def spoilt():
    """A model, a clustering with wrong merges and splits, and the truth."""
    data, gold = people(900, 0)
    clusters = np.where(gold % 9 == 0, gold + 1, gold)
    clusters[::11] = gold.max() + 2 + np.arange(len(clusters[::11]))
    return Clusterer().run(data).found.fitted, clusters, gold


def test_strata_are_weighed_by_their_pairs():
    given = answers(Stratum(True, 1, 100), 5, 5) + answers(Stratum(True, 2, 900), 10, 0, unanswered=3)
    quality = estimate_quality(given + answers(Stratum(False, 1, 500), 1, 9))
    assert (quality.precision.estimate, quality.recall.estimate) == pytest.approx((950 / 1000, 950 / (950 + 50)))
    assert quality[2:] == (33, 30, 1000, 500)
    assert "500 unmerged pairs" in quality.limits()[0]
    assert "3 questions" in quality.limits()[-1]


def test_one_large_stratum_gives_the_jeffreys_interval():
    precision = estimate_quality(answers(Stratum(True, 1, 10**9), 80, 20)).precision
    assert precision[1:] == pytest.approx(beta(80.5, 20.5).interval(0.95), abs=0.005)


def test_no_wrong_answer_is_no_certainty_unless_every_pair_was_asked():
    assert estimate_quality(answers(Stratum(True, 1, 50), 50, 0)).precision == (1, 1, 1)
    _, low, high = estimate_quality(answers(Stratum(True, 1, 5000), 50, 0)).precision
    assert (low, high) == (pytest.approx(0.95, abs=0.01), 1)


def test_a_figure_waits_for_an_answer_in_each_of_its_strata():
    merged, near = answers(Stratum(True, 1, 50), 3, 1), answers(Stratum(False, 1, 50), 0, 0, unanswered=2)
    quality = estimate_quality(merged + near)
    assert (quality.precision.estimate, quality.recall) == (0.75, None)
    assert estimate_quality([])[:2] == (None, None)
    assert estimate_quality(answers(Stratum(False, 1, 50), 0, 9))[:2] == (None, None)
    assert estimate_quality(answers(Stratum(False, 1, 50), 1, 9))[:2] == (None, (0, 0, 0))


def test_asking_everything_gives_each_pair_once_and_the_exact_precision(spoilt):
    fitted, clusters, gold = spoilt
    questions = Population(fitted, clusters).draw(10**6)
    assert len({(first, second) for first, second, _ in questions}) == len(questions)
    assert all(a < b and stratum.is_merged == (clusters[a] == clusters[b]) for a, b, stratum in questions)
    quality, truth = audited(questions, gold), pairwise(gold, clusters)
    assert max(truth[:2]) < 0.9
    assert quality.precision == pytest.approx([truth.precision] * 3)
    assert truth.recall <= quality.recall.estimate < truth.recall + 0.02


def test_the_first_answers_of_a_sample_are_unbiased_and_their_intervals_hold(spoilt):
    fitted, clusters, gold = spoilt
    population = Population(fitted, clusters)
    assert population.draw(seed=3) == population.draw(seed=3) != population.draw(seed=4)
    assert set(Counter(question.stratum for question in population.draw()[:80]).values()) == {10}
    qualities = [audited(population.draw(seed=seed)[:120], gold) for seed in range(60)]
    for figure, true in enumerate(audited(population.draw(10**6), gold)[:2]):
        estimates, lows, highs = np.array([quality[figure] for quality in qualities]).T
        assert estimates.mean() == pytest.approx(true.estimate, abs=0.02)
        assert ((lows <= true.estimate) & (true.estimate <= highs)).mean() >= 0.85


def test_a_huge_cluster_is_sampled_without_listing_its_pairs():
    data = table("name", *["Ana Silva"] * 100_000, "Bo Lindgren")
    result = Clusterer().run(data)
    questions = Population(result.found.fitted, np.arange(len(data)) // 100_000).draw()
    assert audited(questions, np.arange(len(data)) // 100_000).merged_pairs == 100_000 * 99_999 // 2


def test_copies_that_were_kept_apart_are_near_misses():
    fitted = Clusterer().run(table("name", "Ana Silva", "Bo Lindgren", "Ana Silva")).found.fitted
    assert Population(fitted, np.arange(3)).draw() == [(0, 2, Stratum(False, 1, 1))]
