"""Tables with too many rows to hold all their pairs. The limit is lowered, so that small ones stand in for them."""

import numpy as np
import pytest

from benchmarks.clustering.people import people
from sameas import Clusterer
from sameas.clustering.columns.entities import Entity
from sameas.evaluation.clusters import b_cubed

TABLE, PERSON = people(4000)


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    for module in ("problem", "domain"):
        monkeypatch.setattr(f"sameas.clustering.domains.records.{module}.MOST_HELD", 2000)


def test_a_large_table_is_clustered_as_well_and_whatever_its_order():
    order = np.random.default_rng(0).permutation(len(TABLE))
    result, shuffled = Clusterer().run(TABLE), Clusterer().run(TABLE.take(order))
    assert b_cubed(PERSON, result.clusters).f1 > 0.995
    assert b_cubed(result.clusters[order], shuffled.clusters).f1 == 1


def test_its_saved_model_gives_the_same_clusters(tmp_path):
    (result := Clusterer().run(TABLE)).save_model(tmp_path / "model.json")
    assert np.array_equal(Clusterer(tmp_path / "model.json").run(TABLE).clusters, result.clusters)


def test_its_sample_has_as_many_duplicates_as_the_table():
    problem = Clusterer().run(TABLE).found.fitted.problem
    whole, sample = problem.observed(Entity.PERSON), problem.observed_in_sample(Entity.PERSON, 1000)
    assert len(sample.sources) == pytest.approx(1000, rel=0.2)
    assert np.mean(sample.best_overlap > 0.5) == pytest.approx(np.mean(whole.best_overlap > 0.5), abs=0.06)
