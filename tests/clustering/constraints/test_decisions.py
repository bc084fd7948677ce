import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sameas import Clusterer
from sameas.clustering.constraints.decisions import Decision, Decisions
from sameas.clustering.constraints.labels import read_links
from sameas.clustering.constraints.links import constrain
from sameas.clustering.rows import gather_rows
from sameas.formats.arrays import string_table
from sameas.formats.tables.io import read_table, write_table

SPLIT, MERGE = Decision("split", ["c13"], ["c01", "c03"]), Decision("merge", ["c10", "c12"], [])


def saved(table, path, *made):
    decisions = Decisions.about(gather_rows({"table": read_table(table)}))
    decisions.made += made
    decisions.save(path)
    return path


def clusters(outcome):
    assert outcome.code == 0, outcome.err
    return {row["id"]: row["cluster"] for row in csv.DictReader(io.StringIO(outcome.out))}


@pytest.fixture
def customers(examples):
    return examples / "customers.csv"


def test_cluster_obeys_decisions_beside_other_constraints(sameas, customers, tmp_path):
    (tmp_path / "same.csv").write_text("left,right\nc14,c16\n")
    decisions = saved(customers, tmp_path / "decisions.json", SPLIT, MERGE)
    before = clusters(sameas("cluster", customers))
    after = clusters(sameas("cluster", customers, "--decisions", decisions, "--must-link", tmp_path / "same.csv"))
    for a, b, together in [("c13", "c01", False), ("c13", "c03", False), ("c10", "c12", True), ("c14", "c16", True)]:
        assert (before[a] == before[b], after[a] == after[b]) == (not together, together)


def test_train_cluster_learns_from_decisions(sameas, customers, tmp_path):
    decisions = saved(customers, tmp_path / "decisions.json", SPLIT, MERGE)
    trained = sameas("train", "cluster", customers, "--labels", decisions, "-o", tmp_path / "model.json")
    assert "from 3 decided pairs" in trained.err
    untrained, taught = (Clusterer(model).run(read_table(customers)) for model in (None, tmp_path / "model.json"))
    assert taught.explain("c13", "c01").score < untrained.explain("c13", "c01").score


def test_rows_that_have_left_the_table_are_skipped(sameas, customers, tmp_path):
    decisions = saved(customers, tmp_path / "decisions.json", Decision("merge", ["c10", "c99", "c12"], []))
    outcome = sameas("cluster", customers, "--decisions", decisions)
    assert "'c99'" in outcome.err
    assert clusters(outcome)["c10"] == clusters(outcome)["c12"]


def test_numbered_rows_must_be_those_that_were_reviewed(sameas, customers, tmp_path):
    table = read_table(customers).drop_columns("id")
    for name, rows in [("reviewed.csv", table.slice(0, 15)), ("grown.xlsx", table), ("shifted.csv", table.slice(1))]:
        write_table(rows, tmp_path / name)
    decisions = saved(tmp_path / "reviewed.csv", tmp_path / "decisions.json", Decision("merge", ["10", "12"], []))
    grown = clusters(sameas("cluster", tmp_path / "grown.xlsx", "--decisions", decisions))
    assert grown["10"] == grown["12"]
    for other in (tmp_path / "shifted.csv", customers):
        assert "by number" in sameas("cluster", other, "--decisions", decisions).err


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3}, "version 3"),
        ({"format": "other"}, "not a whole file"),
        ({"decisions": [{"action": "merge", "same": "c01", "apart_from": []}]}, "not a whole file"),
        ({"table": {"id_column": "login", "rows": 20, "digest": ""}}, "'login'"),
        ({"fingerprints": {"c10": "zz"}}, "not a whole file"),
        ({"checksum": 1}, "do not match their checksum"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(sameas, customers, tmp_path, change, cause):
    path = saved(customers, tmp_path / "decisions.json", MERGE)
    edited = {key: value for key, value in json.loads(path.read_text()).items() if key != "checksum"}
    path.write_text(json.dumps(edited | change))
    outcome = sameas("cluster", customers, "--decisions", path)
    assert outcome.code == 2
    assert cause in outcome.err


@given(st.lists(st.lists(st.sampled_from(["same", "apart", None]), min_size=8, max_size=8), min_size=1, max_size=6))
def test_decisions_never_contradict_each_other_and_the_last_holds(marks):
    rows = gather_rows({"table": string_table(["id"], [list("abcdefgh")])})
    decisions = Decisions.about(rows)
    for marked in marks:
        same, apart = ([row for row, mark in enumerate(marked) if mark == side] for side in ("same", "apart"))
        decisions.made.append(Decision("split", [*map(rows.name_of, same)], [*map(rows.name_of, apart)]))
    links = decisions.as_labels(rows)
    constraints = constrain(rows, None, read_links(links, rows, True), read_links(links, rows, False))
    leader, kept_apart = constraints.leader, {frozenset(pair) for pair in constraints.leader[constraints.cannot_link]}
    assert len(set(leader[same])) <= 1
    assert all({leader[a], leader[b]} in kept_apart for a in same for b in apart)
