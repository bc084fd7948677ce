import numpy as np
import pytest

from sameas import SameasError
from sameas.inference.mcmc.partition import Posterior

LABELS = np.random.default_rng(0).permutation(np.repeat(np.arange(6), [1, 1, 2, 3, 4, 5])).astype(np.int32)
NOISE = np.random.default_rng(1).integers(0, 16, (50, 16))
POSTERIOR = Posterior(LABELS, np.where(NOISE < 8, NOISE % 6, LABELS).astype(np.int32))


def test_probability_is_the_share_of_samples_together():
    expected = np.mean([np.equal.outer(sample, sample) for sample in POSTERIOR.samples], axis=0)
    np.testing.assert_allclose(POSTERIOR.probability(np.arange(16)[:, None], np.arange(16)), expected)
    assert POSTERIOR.probability(2, 7) == expected[2, 7]


def test_alternatives_are_the_clusters_most_often_joined():
    clusters, probabilities = POSTERIOR.alternatives(limit=2)
    for item in range(16):
        joined = np.array(
            [
                np.mean([np.mean(sample[cluster == LABELS] == sample[item]) >= 0.5 for sample in POSTERIOR.samples])
                for cluster in range(6)
            ]
        )
        joined[LABELS[item]] = 0
        np.testing.assert_allclose(probabilities[item], np.sort(joined)[:-3:-1])
        np.testing.assert_allclose(joined[clusters[item]], probabilities[item])


def test_an_item_that_never_moved_has_no_alternatives():
    assert np.all(Posterior(LABELS, LABELS[None]).alternatives().clusters == -1)


@pytest.mark.parametrize("item", [-1, 16, 0.5])
def test_an_unknown_item_is_an_error(item):
    with pytest.raises(SameasError, match="from 0 to 15"):
        POSTERIOR.probability(0, item)
