import math
import os
import signal
import subprocess
import sys
import threading
from contextlib import nullcontext
from typing import NamedTuple

import numba
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from sameas import SameasError
from sameas.inference import Conflicts, Moves, Neighbours, sample_partition
from sameas.inference.mcmc.partitions.chain import SearchChain
from sameas.inference.mcmc.partitions.problem import PartitionModel
from sameas.runtime.progress import displayed_by
from tests.inference.mcmc.sampler_checks import (
    all_partitions,
    everyone,
    neighbour_lists,
    obeys,
    partition_score,
    symmetric,
    table_factor,
    tag_lists,
)

ESTIMATORS = ["auto", "exact", "uniform", "confidence", "screened", "sequential"]


class Planted(NamedTuple):
    truth: np.ndarray
    noise: float


@numba.njit(nogil=True)
def planted_factor(planted, i, j):
    return (4.0 if planted.truth[i] == planted.truth[j] else -6.0) + planted.noise * math.sin(i * j + 7.0 * (i + j))


def planted(sizes, near=6, far=0, noise=3.0):
    """Shuffled clusters. Each item lists the next of its own, a few more of them, and `far` strangers."""
    random = np.random.default_rng(0)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    count, first, size = len(truth), np.searchsorted(truth, truth)[:, None], np.repeat(sizes, sizes)[:, None]
    steps = np.column_stack([np.ones(count, int), random.integers(0, count, (count, near))])
    lists = np.hstack(
        [first + (np.arange(count)[:, None] - first + steps) % size, random.integers(0, count, (count, far))]
    )
    order = random.permutation(count)
    neighbours = Neighbours(np.arange(count + 1) * lists.shape[1], np.argsort(order)[lists[order]].ravel())
    return Planted(truth[order], noise), neighbours


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def on_table(table, **settings):
    return sample_partition(table_factor, table, neighbour_lists(everyone(len(table))), **settings)


@pytest.mark.parametrize("sampling", ESTIMATORS)
def test_planted_clusters_are_found(sampling):
    data, neighbours = planted([1, 2, 3, 5, 12, 40, 150] * 4, far=2)
    result = sample_partition(planted_factor, data, neighbours, sampling=sampling, samples=0)
    assert same_partition(result.labels, data.truth)
    assert result.report.converged
    assert result.confidence is result.posterior is None


def test_the_slides_move_alone_finds_them_too():
    data, neighbours = planted([1, 3, 8, 20], far=2)
    result = sample_partition(
        planted_factor,
        data,
        neighbours,
        moves=Moves(random=1, neighbour=0, merge_split=0, swap=0),
        sampling="exact",
        samples=0,
    )
    assert same_partition(result.labels, data.truth)
    assert result.report.converged


def test_the_search_nearly_always_finds_the_optimum_of_a_frustrated_model():
    partitions, found = all_partitions(7), 0
    for seed in range(40):
        table = symmetric(np.random.default_rng(seed).normal(0, 2, (7, 7)))
        result = on_table(table, samples=0)
        score = partition_score(table, result.labels)
        assert result.report.trace[-1] == pytest.approx(score, abs=1e-4)
        found += score == max(partition_score(table, labels) for labels in partitions)
    assert found >= 32


def test_clusters_that_no_single_move_can_mend_are_merged_and_split():
    truth = np.repeat([0, 1], 6)
    apart = np.where(np.equal.outer(truth, truth), 10.0, -1.0)
    assert same_partition(on_table(apart, initial=np.zeros(12, int)).labels, truth)
    assert on_table(abs(apart), initial=truth).labels.max() == 0
    without = {"moves": Moves(merge_split=0), "samples": 0}
    assert on_table(apart, initial=np.zeros(12, int), **without).labels.max() == 0
    assert on_table(abs(apart), initial=truth, **without).labels.max() == 1


def test_a_large_cluster_costs_no_more_an_item_than_a_small_one():
    cost = {}
    for size in 200, 20_000:
        data, neighbours = planted([size] * (20_000 // size))
        result = sample_partition(planted_factor, data, neighbours)
        assert same_partition(result.labels, data.truth)
        cost[size] = result.report.factors
    assert cost[20_000] < 2 * cost[200]


@pytest.mark.parametrize("far", [0, 1], ids=["many parts", "one giant part"])
def test_threads_do_not_change_the_result(far):
    data, neighbours = planted([1, 2, 5, 12] * 1200, far=far, noise=7.0)
    one, several, reseeded = (
        sample_partition(planted_factor, data, neighbours, threads=threads, samples=4, seed=seed)
        for threads, seed in [(1, 0), (3, 0), (1, 1)]
    )
    np.testing.assert_array_equal(one.posterior.samples, several.posterior.samples)
    np.testing.assert_array_equal(one.labels, several.labels)
    np.testing.assert_array_equal(one.confidence, several.confidence)
    np.testing.assert_array_equal(one.report.trace, several.report.trace)
    assert not np.array_equal(one.confidence, reseeded.confidence)


def test_given_and_remembered_scores_save_calls_and_change_nothing():
    data, neighbours = planted([4, 9, 30] * 5, far=1, noise=7.0)
    owners = np.repeat(np.arange(len(data.truth)), np.diff(neighbours.offsets))
    scores = [planted_factor(data, i, j) for i, j in zip(owners, neighbours.items, strict=True)]
    forgetful, remembering = (
        sample_partition(planted_factor, data, neighbours, sampling="exact", reuse=reuse) for reuse in (False, True)
    )
    given = sample_partition(planted_factor, data, neighbours._replace(scores=np.array(scores)), sampling="exact")
    np.testing.assert_array_equal(forgetful.posterior.samples, remembering.posterior.samples)
    assert forgetful.report.factors == forgetful.report.evaluations > 3 * remembering.report.evaluations
    assert given.report.evaluations < remembering.report.evaluations
    assert given.report.trace[-1] == pytest.approx(remembering.report.trace[-1], rel=0.01)


def test_a_pair_of_neighbours_is_scored_once_for_both_ends():
    data, neighbours = planted([4, 9, 30] * 5, far=1, noise=7.0)
    chain = SearchChain(PartitionModel(planted_factor, data, neighbours), Moves(), reuse=False)
    graph = chain._state.graph
    entries = graph.offsets[-1]
    ends = chain.items[np.repeat(np.arange(graph.count), np.diff(graph.offsets))], chain.items[graph.items[:entries]]
    assert chain.report().evaluations == entries // 2 > 0
    expected = [planted_factor(data, i, j) for i, j in zip(*ends, strict=True)]
    np.testing.assert_array_equal(graph.scores[:entries], np.float32(expected))


@pytest.mark.parametrize("sampling", ESTIMATORS)
def test_conflicts_hold_under_every_estimator(sampling):
    random = np.random.default_rng(1)
    tags = [list(random.choice([-5, 0, 1, 10**12], random.integers(0, 2))) + [100 + item // 2] for item in range(60)]
    table = symmetric(random.normal(2, 3, (60, 60)))
    result = on_table(table, conflicts=tag_lists(tags), initial=np.zeros(60, int), sampling=sampling, temperature=20)
    assert all(obeys(tags, labels) for labels in [result.labels, *result.posterior.samples])
    assert np.bincount(result.labels).max() > 10


def test_one_to_one_matching_is_mended_by_swaps_and_evictions():
    conflicts = tag_lists([[0], [0], [1], [1]])
    crossed = symmetric(np.array([[0, 0, 5, 9], [0, 0, 9, 5], [0] * 4, [0] * 4], float))
    assert on_table(crossed, conflicts=conflicts, initial=[0, 1, 0, 1]).labels.tolist() == [0, 1, 1, 0]
    displaced = symmetric(np.array([[0, 0, 10, 9], [0, 0, 9, -9], [0] * 4, [0] * 4], float))
    assert on_table(displaced, conflicts=conflicts, initial=[0, 1, 0, 2]).labels.tolist() == [0, 1, 1, 0]


def test_matching_comes_close_to_the_optimal_assignment():
    scores = np.random.default_rng(2).normal(0, 3, (80, 80)) + 6 * np.eye(80)
    table = np.block([[np.zeros((80, 80)), scores], [scores.T, np.zeros((80, 80))]])
    labels = on_table(table, conflicts=tag_lists([[0]] * 80 + [[1]] * 80), samples=0).labels
    assert partition_score(table, labels) > 0.95 * scores[linear_sum_assignment(scores, maximize=True)].sum()


def test_initial_labels_are_kept_until_the_search_improves_them():
    table = np.full((5, 5), -1.0)
    nobody = neighbour_lists([[]] * 5)
    start = {"initial": [9, -1, 9, -1, 4], "samples": 0}
    assert sample_partition(table_factor, table, nobody, max_sweeps=0, **start).labels.tolist() == [0, 1, 0, 2, 3]
    assert sample_partition(table_factor, table, nobody, **start).labels.tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("count", [0, 1, 3])
def test_items_without_neighbours_stay_alone(count):
    result = sample_partition(table_factor, np.ones((3, 3)), neighbour_lists([[]] * count))
    assert result.labels.tolist() == list(range(count))
    assert result.confidence.tolist() == [1.0] * count
    assert result.posterior.alternatives().clusters.shape == (count, 3)


@pytest.mark.parametrize("sampling", ESTIMATORS)
def test_infinite_factors_end_without_nan(sampling):
    table = np.full((4, 4), math.inf)
    table[0, 3] = table[3, 0] = -math.inf
    result = on_table(table, sampling=sampling, initial=[0, 0, 0, 0])
    assert np.isfinite(result.confidence).all()
    assert np.isfinite(result.report.trace).all()
    if sampling in ("auto", "exact", "screened"):
        assert sorted(np.bincount(result.labels)) == [1, 3]
        assert result.labels[0] != result.labels[3]
        assert result.posterior.probability(0, 3) == 0


def test_nan_names_its_pair():
    table = np.ones((5, 5))
    table[1, 4] = table[4, 1] = math.nan
    for factor in table_factor, table_factor.py_func:
        with pytest.raises(SameasError, match="items 1 and 4 is NaN"):
            sample_partition(factor, table, neighbour_lists([[], [0], [1], [2], [3]]))
    with pytest.raises(SameasError, match="items 0 and 2 is NaN"):
        sample_partition(table_factor, table, Neighbours([0, 0, 0, 2], [1, 0], [1.0, math.nan]))


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"temperature": 0}, "temperature"),
        ({"temperature": math.nan}, "temperature"),
        ({"softening": -1}, "softening"),
        ({"samples": 1.5}, "samples"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "threads"),
        ({"max_sweeps": -1}, "max_sweeps"),
        ({"sampling": "fast"}, "sampling"),
        ({"initial": [0]}, "initial"),
        ({"weights": [1, 0]}, "weights"),
        ({"conflicts": Conflicts([0, 1], [3])}, "conflicts"),
        ({"neighbours": Neighbours([0, 1, 1], [2])}, "neighbours.items"),
        ({"neighbours": Neighbours([0, 2, 1], [1])}, "neighbours.offsets"),
        ({"neighbours": Neighbours([0, 1, 1], [1], [])}, "neighbours.scores"),
    ],
)
def test_mistakes_are_named(settings, named):
    with pytest.raises(SameasError, match=named):
        sample_partition(table_factor, np.ones((2, 2)), **{"neighbours": neighbour_lists(everyone(2))} | settings)


def test_progress_adds_up_to_its_total():
    totals, done = [], []
    with displayed_by(lambda description, total: totals.append(total) or nullcontext(done.append)):
        sample_partition(planted_factor, *planted([5] * 2000))
    assert sum(done) == pytest.approx(sum(totals))


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_an_interrupt_stops_the_threads(request):
    """The run is far too long to finish, so this ends only if both threads give up."""
    # A background job starts with Ctrl-C ignored, and Polars makes waits resume after it.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    signal.siginterrupt(signal.SIGINT, False)
    first_step = threading.Lock()

    def interrupt(amount):
        if amount < 1 and first_step.acquire(blocking=False):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with displayed_by(lambda *_: nullcontext(interrupt)), pytest.raises(KeyboardInterrupt):
        sample_partition(planted_factor, *planted([5] * 2000), samples=10**7, keep_samples=False, threads=2)


def test_no_index_is_out_of_range():
    """Compiled, the sampler's arrays are bare pointers. Uncompiled, NumPy checks every index."""
    script = """
import numpy as np
from tests.inference.mcmc.test_partition import *
data, neighbours = planted([1, 2, 9, 25], far=2, noise=9.0)
tags = tag_lists([[item % 17] for item in range(37)])
for sampling in ESTIMATORS:
    result = sample_partition(
        planted_factor, data, neighbours, conflicts=tags, initial=np.arange(37) % 3, sampling=sampling,
        moves=Moves(random=0.5), temperature=30, samples=24, max_sweeps=4,
    )
    print(result.report.acceptances)
"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    ran = subprocess.run(
        [sys.executable, "-W", "ignore", "-c", script], env=environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    assert min(map(int, ran.stdout.split())) > 100
