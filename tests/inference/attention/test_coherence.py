"""The star and single-link kernels against the paper's equations, enumerated."""

import itertools
import math

import numpy as np
import pytest

from sameas import SameasError
from sameas.inference.attention.single_link import factor_messages, single_link_beliefs
from sameas.inference.attention.star import CandidateGraph, hinge_loss, star_scores
from sameas.inference.attention.top_k import soft_top_k


def random_document(seed, sizes=(3, 1, 0, 2, 3), density=0.4):
    random = np.random.default_rng(seed)
    owner = np.repeat(range(len(sizes)), sizes)
    joined = (random.random((len(owner), len(owner))) < density) & (owner[:, None] != owner)
    graph = CandidateGraph.from_pairs(list(sizes), *joined.nonzero())
    return graph, random.normal(size=len(owner)), np.where(joined, random.normal(0.5, 1.5, joined.shape), 0), joined


def labels(graph):
    return {i: range(a, b) for i, (a, b) in enumerate(itertools.pairwise(graph.first)) if b > a}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("k", [1, 2, None])
def test_star_scores_are_the_best_over_all_labellings(seed, k):
    graph, local, table, joined = random_document(seed)
    expected = np.full(len(local), -math.inf)
    for labelling in itertools.product(*labels(graph).values()):
        for a in labelling:
            support = sorted((table[a, b] + local[b] for b in labelling if b != a), reverse=True)
            expected[a] = max(expected[a], local[a] + sum(support[:k]))
    assert star_scores(graph, local, table[joined], k=k).scores == pytest.approx(expected)


def test_soft_star_scores_follow_equations_2_and_10():
    graph, local, table, joined = random_document(0)
    scores = star_scores(graph, local, table[joined], k=2, beta=0.7).scores
    for a, own in enumerate(graph.owner):
        support = [max(table[a, b] + local[b] for b in others) for j, others in labels(graph).items() if j != own]
        assert scores[a] == pytest.approx(local[a] + soft_top_k(support, 2, 0.7)[0])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("k", "beta"), [(2, 1.0), (2, math.inf), (None, math.inf)])
def test_hinge_gradients_match_finite_differences(seed, k, beta):
    graph, local, table, joined = random_document(seed)
    gold, weights = np.array([1, 3, -1, -1, 8]), np.array([1.0, 1, 1, 1, 2])

    def loss(values):
        stars = star_scores(graph, values[: len(local)], values[len(local) :], k=k, beta=beta)
        return stars, *hinge_loss(graph, stars.scores, gold, weights)

    values = np.concatenate([local, table[joined]])
    stars, _, slopes = loss(values)
    lent, edges = stars.gradients(slopes, joined.sum())
    numeric = [(loss(values + step)[1] - loss(values - step)[1]) / 2e-6 for step in np.eye(len(values)) * 1e-6]
    assert np.concatenate([slopes + lent, edges]) == pytest.approx(numeric, abs=1e-5)


def test_the_hinge_asks_for_a_margin_of_one():
    graph = CandidateGraph.from_pairs([2, 2], np.array([], int), np.array([], int))
    loss, slopes = hinge_loss(graph, np.array([2.0, 0.5, 1.0, 0.75]), np.array([0, 2]), np.ones(2))
    assert (loss, slopes.tolist()) == (0.75, [0, 0, -1, 1])


def factor(a, labelling, local, table, joined):
    return local[a] + max([0, *(table[a, b] for b in labelling if joined[a, b])])


@pytest.mark.parametrize("seed", range(10))
def test_max_sum_messages_are_equation_12(seed):
    graph, local, table, joined = random_document(seed, sizes=(3, 1, 2, 3))
    messages = np.random.default_rng(seed).normal(size=(4, len(local)))
    expected = np.full(messages.shape, -math.inf)
    for labelling in itertools.product(*labels(graph).values()):
        for i, a in enumerate(labelling):
            incoming = messages.sum(0) - messages[i]
            for b in labelling:
                total = factor(a, labelling, local, table, joined) + sum(incoming[c] for c in labelling if c != b)
                expected[i, b] = max(expected[i, b], total)
    for candidates in labels(graph).values():
        expected[:, candidates] -= expected[:, candidates].max(1, keepdims=True)
    assert factor_messages(graph, local, table[joined], messages) == pytest.approx(expected)


def test_belief_propagation_usually_finds_the_best_labelling():
    found = unaided = 0
    for seed in range(50):
        graph, local, table, joined = random_document(seed, density=0.2)
        choices = labels(graph).values()
        best = max(itertools.product(*choices), key=lambda y: sum(factor(a, y, local, table, joined) for a in y))
        beliefs = single_link_beliefs(graph, local, table[joined])
        found += best == tuple(max(candidates, key=beliefs.__getitem__) for candidates in choices)
        unaided += best == tuple(max(candidates, key=local.__getitem__) for candidates in choices)
    assert found >= 45 > 30 > unaided


def test_scores_that_do_not_fit_the_graph_are_refused():
    graph, local, table, joined = random_document(0)
    with pytest.raises(SameasError, match="9 local"):
        star_scores(graph, local[1:], table[joined])
    with pytest.raises(SameasError, match="numbered 0 to 1"):
        CandidateGraph.from_pairs([1, 1], np.array([0]), np.array([2]))
    with pytest.raises(SameasError, match="0 or more"):
        CandidateGraph.from_pairs([3, -1], [0], [1])
    with pytest.raises(SameasError, match="rounds"):
        single_link_beliefs(graph, local, table[joined], rounds=0)
