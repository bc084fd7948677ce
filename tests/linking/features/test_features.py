from dataclasses import replace

import numpy as np
import pytest

from sameas.kb.baseline.local_model import selective_context
from sameas.kb.store.bags import Bags, WordSets
from sameas.linking.candidates.routes import Route
from sameas.linking.features.cues import TABLE_SIZE, Crossing
from sameas.linking.features.pairs import Pairs
from sameas.linking.features.table import FEATURES, GROUPS
from sameas.linking.mentions import Mentions
from sameas.linking.passages import Batch
from sameas.runtime.ragged import flatten


def test_each_feature_is_declared_once_by_the_group_that_computes_it(trained):
    retriever = trained.pipeline.retriever
    (passage,) = retriever.passages("Alton beat Halwick 2-0.", Mentions([(0, 5), (11, 18)]))
    resources = replace(retriever.resources, title_sources=1)
    matches = retriever.find_candidates(batch := Batch([passage]))
    matches.routes[:, 0, Route.MEANING] = 0.5  # as in a KB with an encoder
    pairs = Pairs(resources, batch, matches)
    assert len(set(FEATURES)) == len(FEATURES)
    for group in GROUPS:
        shapes = {name: np.shape(column) for name, column in group.compute(pairs).items()}
        assert shapes == dict.fromkeys(group.names, pairs.entity.shape)


def test_one_telling_word_outweighs_many_idle_ones():
    # Entity 0 makes one word 5,000 times likelier; entity 1 makes all thirty 3 times likelier, and would win a product.
    odds = Bags.of(2, np.array([0] + [1] * 30), np.array([0, *range(0, 60, 2)]), np.array([5000.0] + [3] * 30), 99)
    sums = odds.overlap(np.array([0, 1, -1]), WordSets([range(0, 60, 2)]), np.zeros(3))
    assert sums.tolist() == [5000, 90, 0]
    telling, idle, unknown = selective_context(sums, 30)
    assert telling > idle + 1 and idle > unknown


def test_each_row_is_weighed_against_its_own_set_of_words():
    chance = np.random.default_rng(0)
    vocabulary = chance.integers(0, 8, 60) * 2 + (chance.permutation(60) << 20)  # so that they collide
    bags = Bags.of(20, np.arange(20).repeat(9), chance.choice(vocabulary, 180), chance.random(180), 9)
    texts = [chance.choice(vocabulary, size).tolist() for size in (30, 0, 5, 40)]
    rows, which = chance.integers(0, 20, 200), chance.integers(0, 4, 200)
    word, weight = bags.word.reshape(20, 9), bags.weight.reshape(20, 9)
    expected = [weight[row] @ np.isin(word[row], texts[text]) for row, text in zip(rows, which, strict=True)]
    assert bags.overlap(rows, WordSets(texts), which) == pytest.approx(expected)


def test_cue_weights_are_a_sum_over_products_and_learn_along_their_gradient():
    traits, cues = [[1000, 7000], [], [1000]], [[10, 20, 30], [20]]
    table, squares = np.zeros(TABLE_SIZE, np.float32), np.zeros(TABLE_SIZE, np.float32)
    crossing = Crossing(flatten(traits), flatten(cues), np.array([0, 0, 1]))
    crossing.learn(np.array([-1.0, 1, 0]), 0.5, table, squares)
    assert sorted(table[table != 0]) == [0.5] * 6
    assert crossing.scores(table) == pytest.approx([6 * 0.5 / 4**0.5, 0, 0.5 / 2**0.5])
