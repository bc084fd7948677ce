"""The neighbour search, the greedy linkage and the sampler's factor, each against a plain version."""

from itertools import combinations

import numpy as np
import pytest

from benchmarks.clustering.people import people
from sameas import Clusterer
from sameas.clustering.blocking.linkage import Linkage
from sameas.clustering.domains.records.sampling import _factor, _Items
from sameas.evaluation.clusters import b_cubed
from tests.clustering.tables import groups


@pytest.fixture(scope="module")
def prepared():
    data, person = people(5_000)
    return Clusterer().run(data).found.fitted, person


def test_neighbours_hold_the_duplicates_among_few_pairs(prepared):
    problem, person = prepared[0].problem, prepared[0].problem.per_record(prepared[1])
    pairs = problem.neighbouring_pairs()
    true = {pair for group in groups(person) for pair in combinations(group, 2)}
    assert len(pairs) <= 16 * problem.count
    assert len(true & set(zip(pairs.first.tolist(), pairs.second.tolist(), strict=True))) > 0.99 * len(true)


def test_the_samplers_factor_is_the_tabled_score(prepared):
    problem, scorer = prepared[0].problem, prepared[0].model.scorer()
    pairs = problem.neighbouring_pairs(np.arange(50))
    scores = pairs.scores(scorer)
    items = _Items(problem.records, scorer, np.arange(problem.count + 1), np.arange(problem.count))
    factors = [_factor(items, a, b) for a, b in zip(pairs.first.tolist(), pairs.second.tolist(), strict=True)]
    assert scores.min() < 0 < scores.max()
    assert factors == pytest.approx(scores, rel=1e-5)


def plain_linkage(count, scores, sources):
    clusters = [{record} for record in range(count)]
    for a, b in sorted((pair for pair in scores if scores[pair] > 0), key=scores.get, reverse=True) * 2:
        small, large = sorted([clusters[a], clusters[b]], key=len)
        between = [score for (x, y), score in scores.items() if {x, y} & small and {x, y} & large]
        unseen = max(0, len(small) * min(len(large), 10) - len(between))
        if (
            small is not large
            and sum(between) > unseen
            and not {sources[x] for x in small} & {sources[x] for x in large}
        ):
            large |= small
            for record in small:
                clusters[record] = large
    return [min(cluster) for cluster in clusters]


@pytest.mark.parametrize("seed", range(5))
def test_linkage_equals_a_plain_version(seed):
    generator = np.random.default_rng(seed)
    first, second = np.array(
        [pair for pair in combinations(range(30), 2) if generator.random() < 0.3], np.int32
    ).T.copy()
    scores, sources = generator.normal(1, 3, len(first)).astype(np.float32), generator.integers(0, 25, 30)
    expected = plain_linkage(30, dict(zip(zip(first, second, strict=True), scores, strict=True)), sources)
    assert groups(Linkage(first, second, sources).labels(scores)) == groups(expected)


@pytest.mark.parametrize("sampling", ["exact", "uniform", "confidence", "screened"])
def test_every_estimator_clusters(sampling):
    data, person = people(2_000)
    assert b_cubed(person, Clusterer(sampling=sampling).run(data).clusters).f1 > 0.99
