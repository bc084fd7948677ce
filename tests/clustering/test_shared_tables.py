"""A quick guard on real tables. The built-in prior has seen them; `benchmarks.clustering.accuracy` leaves them out."""

import numpy as np
import pytest

from benchmarks.clustering.tables.sets import FIRST_ELEVEN, load
from sameas import Clusterer
from sameas.evaluation.clusters import b_cubed, pairwise


def clustered(shared_data, name):
    records = load(shared_data, name)
    return records.gold, Clusterer(**records.options).run(records.table).clusters


@pytest.mark.parametrize("name", ["titanic", "iris", "taxi_trips", "us_cities", "us_counties", "orders", "catalogue"])
def test_a_table_without_duplicates_stays_apart(shared_data, name):
    _, clusters = clustered(shared_data, name)
    assert np.mean(np.bincount(clusters)[clusters] > 1) <= 0.01


@pytest.mark.parametrize("name", ["households", "households_fullname", "movers", "suppliers"])
def test_families_and_firms(shared_data, name):
    score = pairwise(*clustered(shared_data, name))
    assert score.precision >= 0.95 and score.recall >= 0.93


@pytest.mark.parametrize("name", ["cora", "febrl3", "dblp_acm", "childcare", "abt_buy", "review_stroke"])
def test_the_first_tables_keep_their_accuracy(shared_data, name):
    assert b_cubed(*clustered(shared_data, name)).f1 >= FIRST_ELEVEN[name] - 0.015
