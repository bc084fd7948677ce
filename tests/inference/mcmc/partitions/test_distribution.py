"""Sampled partitions of 6 items against all 203, enumerated. Many copies of the items give independent chains."""

import numpy as np
import pytest

from sameas.inference import Confidence, Moves, Screened, Uniform, sample_partition
from tests.inference.mcmc.sampler_checks import (
    LEAST_P,
    all_partitions,
    broken,
    everyone,
    neighbour_lists,
    normalised,
    obeys,
    p_value,
    partition_score,
    symmetric,
    table_factor,
    tag_lists,
)

# Uneven, so that two factors say little about the rest, and friendly enough for clusters that need subsampling.
TABLE = symmetric(
    np.array(
        [
            [0, 1.9, -0.9, 0.2, 1.1, -0.6],
            [0, 0, 1.2, -1.3, 0.1, 0.7],
            [0, 0, 0, 1.6, -0.4, 0.3],
            [0, 0, 0, 0, 0.9, -1.0],
            [0, 0, 0, 0, 0, 1.3],
            [0, 0, 0, 0, 0, 0],
        ]
    )
)
ONE_SIDED = [[1, 2], [2, 3], [3, 0], [0, 2], [0, 1], [4, 2]]
UNTAGGED, TAGS = [[]] * 6, [[7], [], [7, 9], [8], [8, 7], [9]]
PARTITIONS = all_partitions(6)
COPIES = 2000

MIXTURES = {
    "random": (Moves(random=1, neighbour=0, merge_split=0, swap=0), ONE_SIDED, UNTAGGED),
    "neighbour": (Moves(random=0, neighbour=1, merge_split=0, swap=0), everyone(6), UNTAGGED),
    "merge and split": (Moves(random=0, neighbour=0, merge_split=1, swap=0), ONE_SIDED, UNTAGGED),
    "random, neighbour": (Moves(random=0.3, neighbour=1, merge_split=0, swap=0), ONE_SIDED, UNTAGGED),
    "random, merge and split": (Moves(random=0.3, neighbour=0, merge_split=1, swap=0), ONE_SIDED, UNTAGGED),
    "neighbour, merge and split": (Moves(random=0, neighbour=1, merge_split=1, swap=0), ONE_SIDED, UNTAGGED),
    "default": (Moves(), ONE_SIDED, UNTAGGED),
    "random, swap": (Moves(random=0.4, neighbour=0, merge_split=0, swap=1), ONE_SIDED, TAGS),
    "default, with conflicts": (Moves(), ONE_SIDED, TAGS),
}
SCREEN = Screened(proportion=0, minimum=2, mercy=0.1, neighbours_first=False)
UNBIASED = {
    "exact": "exact",
    "screened": SCREEN,
    "screened, neighbours first": Screened(proportion=0, minimum=1, mercy=0.1),
}


def sample(mixture, sampling, samples=160, table=TABLE, **settings):
    moves, lists, tags = MIXTURES[mixture]
    return sample_partition(
        table_factor,
        table,
        neighbour_lists(lists, COPIES),
        conflicts=tag_lists(tags, COPIES),
        moves=moves,
        sampling=sampling,
        samples=samples,
        max_sweeps=0,
        threads=1,
        **{"temperature": 1.0, "softening": 0.0} | settings,
    )


def agreement(result, mixture, table=TABLE):
    """The p-value of samples far enough apart to be independent."""
    samples = result.posterior.samples[39::40].reshape(-1, 6)
    first_members = (samples[:, :, None] == samples[:, None, :]).argmax(2)
    allowed = [labels for labels in PARTITIONS if obeys(MIXTURES[mixture][2], labels)]
    codes = first_members @ 6 ** np.arange(6)
    counts = np.array([np.sum(codes == list(map(labels.index, labels)) @ 6 ** np.arange(6)) for labels in allowed])
    assert counts.sum() == len(samples), "a sample broke a conflict"
    return p_value(counts, normalised([partition_score(table, labels) for labels in allowed]))


@pytest.mark.parametrize("estimator", UNBIASED)
@pytest.mark.parametrize("mixture", MIXTURES)
def test_frequencies_match_enumeration(mixture, estimator):
    result = sample(mixture, UNBIASED[estimator])
    assert agreement(result, mixture) > LEAST_P
    if estimator != "exact" and (mixture, estimator) != ("neighbour", "screened, neighbours first"):
        assert result.report.early_rejections > 1000


def test_auto_is_exact_where_every_pair_is_listed():
    assert agreement(sample("neighbour", "auto"), "neighbour") > LEAST_P


@pytest.mark.parametrize("mixture", ["default", "default, with conflicts"])
def test_auto_is_exact_where_a_few_scores_can_stand_for_the_unlisted_pairs(mixture):
    reported = np.array([0, 1, 2, 1, 3, 1])  # 5 is a neighbour of neither 1 nor 3
    listed = np.array([[j in ONE_SIDED[i] or i in ONE_SIDED[j] for j in range(6)] for i in range(6)])
    table = np.where(listed, TABLE, np.where(np.equal.outer(reported, reported), 0.4, -0.7))
    result = sample(mixture, "auto", table=table, initial=(reported + 4 * np.arange(COPIES)[:, None]).ravel())
    assert agreement(result, mixture, table) > LEAST_P


@pytest.mark.parametrize("count_self", [True, False])
def test_temperature_and_softening_divide_each_factor(count_self):
    reported = np.array([0, 0, 0, 1, 1, 2])
    sizes = np.bincount(reported)[reported] if count_self else np.array([2, 2, 2, 1, 1, 1])
    initial = (reported + 3 * np.arange(COPIES)[:, None]).ravel()
    result = sample("default", SCREEN, initial=initial, temperature=0.5, softening=0.8, count_self=count_self)
    assert agreement(result, "default", TABLE / (0.5 * np.maximum.outer(sizes, sizes) ** 0.8)) > LEAST_P
    assert agreement(result, "default") < 1e-6


def test_the_check_fails_a_sampler_without_its_proposal_ratio():
    with broken("no proposal ratio"):
        for mixture in "neighbour", "merge and split", "random, swap":
            assert agreement(sample(mixture, "exact"), mixture) < 1e-6, mixture
        assert agreement(sample("random", "exact"), "random") > LEAST_P  # its ratio is 1


@pytest.mark.parametrize("fault", ["no correction", "no second stage"])
def test_the_check_fails_a_screen_without_its_second_stage(fault):
    with broken(fault):
        assert agreement(sample("default", SCREEN), "default") < 1e-6


@pytest.mark.parametrize("sampling", [Uniform(0.3), Confidence(width=3, minimum=2)])
def test_the_check_sees_the_bias_of_plain_subsampling(sampling):
    assert agreement(sample("default", sampling), "default") < 1e-6


@pytest.mark.parametrize("sampling", [Uniform(1.0), Confidence(width=0, minimum=2)])
@pytest.mark.parametrize("mixture", ["default", "default, with conflicts"])
def test_estimators_that_leave_nothing_out_equal_exact(mixture, sampling):
    exact, full = sample(mixture, "exact", samples=12), sample(mixture, sampling, samples=12)
    np.testing.assert_array_equal(full.posterior.samples, exact.posterior.samples)
    assert full.report.factors == exact.report.factors


def test_confidence_and_pair_probabilities_match_enumeration():
    reported, weights = np.array([0, 0, 1, 1, 2, 2]), np.array([1.0, 3, 1, 1, 2, 5])
    initial = (reported + 3 * np.arange(COPIES)[:, None]).ravel()
    result = sample("default", "exact", samples=60, initial=initial, weights=np.tile(weights, COPIES))
    chances = normalised([partition_score(TABLE, labels) for labels in PARTITIONS])
    together = np.array([np.equal.outer(labels, labels) for labels in PARTITIONS])
    own = np.equal.outer(reported, reported)
    overlap = 2 * ((together & own) @ weights) / (together @ weights + own @ weights)
    np.testing.assert_allclose(result.confidence.reshape(-1, 6).mean(0), chances @ overlap, atol=0.01)
    items = np.arange(6 * COPIES).reshape(-1, 6)
    sampled = result.posterior.probability(items[:, :, None], items[:, None, :]).mean(0)
    np.testing.assert_allclose(sampled, np.tensordot(chances, together, 1), atol=0.015)
