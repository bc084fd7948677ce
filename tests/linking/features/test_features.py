from dataclasses import replace

import numpy as np
import pytest

from sameas.kb.baseline.local_model import selective_context
from sameas.kb.store.bags import Bags, WordSet
from sameas.linking.candidates.routes import Route
from sameas.linking.features.cues import TABLE_SIZE, Crossing
from sameas.linking.features.pairs import Pairs
from sameas.linking.features.table import FEATURES, GROUPS
from sameas.linking.mentions import Mentions
from sameas.runtime.ragged import flatten


def test_each_feature_is_declared_once_by_the_group_that_computes_it(trained):
    retriever = trained.pipeline.retriever
    (passage,) = retriever.passages("Alton beat Halwick 2-0.", Mentions([(0, 5), (11, 18)]))
    resources = replace(retriever.resources, title_sources=1)
    matches = retriever.find_candidates(passage)
    matches.routes[:, 0, Route.MEANING] = 0.5  # as in a KB with an encoder
    pairs = Pairs(resources, passage, matches)
    assert len(set(FEATURES)) == len(FEATURES)
    for group in GROUPS:
        shapes = {name: np.shape(column) for name, column in group.compute(pairs).items()}
        assert shapes == dict.fromkeys(group.names, pairs.entity.shape)


def test_one_telling_word_outweighs_many_idle_ones():
    # Entity 0 makes one word 5,000 times likelier; entity 1 makes all thirty 3 times likelier, and would win a product.
    odds = Bags.of(2, np.array([0] + [1] * 30), np.array([0, *range(0, 60, 2)]), np.array([5000.0] + [3] * 30), 99)
    sums = odds.overlap(np.array([0, 1, -1]), WordSet(range(0, 60, 2)))
    assert sums.tolist() == [5000, 90, 0]
    telling, idle, unknown = selective_context(sums, 30)
    assert telling > idle + 1 and idle > unknown


def test_cue_weights_are_a_sum_over_products_and_learn_along_their_gradient():
    traits, cues = [[1000, 7000], [], [1000]], [[10, 20, 30], [20]]
    table, squares = np.zeros(TABLE_SIZE, np.float32), np.zeros(TABLE_SIZE, np.float32)
    crossing = Crossing(flatten(traits), flatten(cues), np.array([0, 0, 1]))
    crossing.learn(np.array([-1.0, 1, 0]), 0.5, table, squares)
    assert sorted(table[table != 0]) == [0.5] * 6
    assert crossing.scores(table) == pytest.approx([6 * 0.5 / 4**0.5, 0, 0.5 / 2**0.5])
