"""Constraints, several tables, and matching one table to another."""

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.clustering.people import people
from sameas import Clusterer, SameasError, cluster
from sameas.evaluation.clusters import b_cubed
from tests.clustering.tables import groups, strangers, table, with_ids


@pytest.mark.parametrize("sampling", ["auto", "uniform", "confidence"])
def test_constraints_hold_against_the_evidence(sampling):
    data, person = people(1_500)
    generator = np.random.default_rng(0)
    duplicates = [group for group in groups(person) if len(group) > 1]
    cannot = np.array([group[:2] for group in duplicates[:100]])
    must = generator.permutation(np.setdiff1d(np.arange(len(data)), cannot))[:200].reshape(-1, 2)
    must = np.vstack([must, [[must[0, 1], must[1, 0]]]])
    names = {
        name: [(f"r{a}", f"r{b}") for a, b in pairs] for name, pairs in (("must_link", must), ("cannot_link", cannot))
    }
    clusters = Clusterer(sampling=sampling).run(with_ids(data), **names).clusters
    assert (clusters[must[:, 0]] == clusters[must[:, 1]]).all()
    assert (clusters[cannot[:, 0]] != clusters[cannot[:, 1]]).all()


def test_contradictions_are_reported_with_their_chain():
    with pytest.raises(SameasError, match=r"r0 and r2 must link \(r0 = r1 = r2\), but they are a cannot-link pair"):
        cluster(with_ids(strangers(5)), must_link=[("r0", "r1"), ("r2", "r1")], cannot_link=[("r0", "r2")])


def test_a_must_link_within_a_source_is_a_contradiction():
    data = table("id|name|source", "a|Ana|shop", "b|Bo|shop")
    with pytest.raises(SameasError, match="they have the same 'source'"):
        cluster(data, must_link=[("a", "b")], distinct_within="source")


def test_rows_without_a_source_are_free():
    data = table("name|source", "Ana Reyes|", "Ana Reyes|", "Bo Lindgren|shop", "Bo Lindgren|shop")
    assert cluster(data, distinct_within="source")["cluster"].to_pylist() == [1, 1, 2, 3]


def test_pairs_without_a_header_are_refused():
    with pytest.raises(SameasError, match="not a header"):
        cluster(with_ids(strangers(5)), must_link=table("r0|r1", "r2|r3"))


@pytest.fixture(scope="module")
def two_tables():
    """The second has other headers, one name column for two, no email, and a column of its own."""
    data, person = people(2_000)
    first = np.unique(person, return_index=True)[1]
    rest = np.setdiff1d(np.arange(len(data)), first)
    rows = data.take(rest).to_pylist()
    other = pa.table(
        {
            "customer": [f"{row['first']} {row['last']}" for row in rows],
            "BORN": [row["born"] for row in rows],
            "addr": [row["street"] for row in rows],
            "tel": [row["phone"] for row in rows],
            "visits": [row % 7 for row in range(len(rows))],
        }
    )
    return with_ids(data.take(first)), with_ids(other), person[first], person[rest]


def test_tables_with_differing_columns_cluster_together(two_tables):
    register, other, *person = two_tables
    result = Clusterer().run({"register": register, "shop": other})
    assert b_cubed(np.concatenate(person), result.clusters).f1 > 0.98
    assert {("street", "addr"), ("phone", "tel"), ("born",)} <= set(result.found.columns)
    assert result.table["file"].to_pylist() == ["register"] * len(register) + ["shop"] * len(other)
    assert result.table["visits"].to_pylist() == [None] * len(register) + other["visits"].to_pylist()


def test_ids_that_repeat_are_told_apart_by_file():
    tables = {"a.csv": table("id|name", "1|Ana Reyes", "2|Bo Lindgren"), "b.csv": table("id|name", "1|Carl Mbeki")}
    assert cluster(tables, must_link=[("2", "b.csv:1")])["cluster"].to_pylist() == [1, 2, 2]
    with pytest.raises(SameasError, match="FILE:ID"):
        cluster(tables, must_link=[("1", "2")])


def test_each_file_can_be_a_duplicate_free_source():
    names = table("name", "Ana Reyes", "Ana Reyes")
    clusters = cluster([names, names], distinct_within="file")["cluster"].to_pylist()
    assert sorted(clusters[:2]) == sorted(clusters[2:]) == [1, 2]


def test_each_left_row_gets_its_match_or_none(two_tables):
    register, other, registered, visitors = two_tables
    half = len(register) // 2
    right_id = dict(zip(registered[:half], register["id"].to_pylist(), strict=False))
    matched = Clusterer().match(other, register.slice(0, half))
    correct = np.array(matched["match"].to_pylist()) == np.array([right_id.get(person) for person in visitors])
    assert correct.mean() > 0.95
    assert np.mean(matched["confidence"].to_numpy()[correct]) > 0.9
    assert matched.select(other.column_names) == other
    assert matched["match_email"].null_count == matched["match"].null_count > 0

    once = Clusterer().match(other, register.slice(0, half), one_to_one=True)["match"].drop_null().to_pylist()
    assert len(once) == len(set(once)) < len(matched["match"].drop_null())


def test_matching_against_an_empty_table():
    names = table("name", "Ana Reyes")
    assert Clusterer().match(names, names.slice(0, 0))["match"].to_pylist() == [None]
    assert len(Clusterer().match(names.slice(0, 0), names)) == 0


def test_a_file_of_verdicts_gives_each_kind_of_link_its_own_pairs():
    data, verdicts = with_ids(strangers(4)), table("left|right|match", "r0|r1|yes", "r2|r3|no")
    assert cluster(data, must_link=verdicts, cannot_link=verdicts)["cluster"].to_pylist() == [1, 1, 2, 3]


def test_different_keys_are_different_things():
    rows = [f"{number}|Norvik Supplies|4 Fen Road" for number in range(101, 105)]
    vendors = table("no|vendor|address", *rows)
    assert cluster(vendors)["cluster"].to_pylist() == [1, 1, 1, 1]
    assert cluster(vendors, key="no")["cluster"].to_pylist() == [1, 2, 3, 4]


def test_different_dois_are_different_papers_whatever_connects_them():
    paper = "Flow through layered sand under tidal load|R. Okonkwo and L. Haas"
    clusters = cluster(table("title|authors|doi", f"{paper}|10.1000/a1", f"{paper}|", f"{paper}|10.1000/a2"))["cluster"]
    assert clusters[0] != clusters[2]


def test_every_row_is_named_when_one_table_has_no_ids():
    assert cluster([table("name", "Ana"), table("id|name", "b7|Bo")])["sameas_id"].to_pylist() == ["1", "b7"]


def test_a_merged_record_joins_the_columns_that_were_paired(two_tables):
    merged = Clusterer().run(list(two_tables[:2])).merged()
    assert "phone" in merged.column_names
    assert "tel" not in merged.column_names


def test_typos_are_matched_in_a_list_of_common_names():
    firsts = ["Michelle", "William", "Matthew", "Linda", "Paul", "Karen", "Brian", "Laura", "Kevin", "Sandra"]
    lasts = sorted({name for name in strangers(80)["last"].to_pylist() if len(name) > 5})[:25]
    right = table("first|last", *(f"{first}|{last}" for first in firsts for last in lasts))
    chosen = right.take(np.arange(0, len(right), 6)).to_pylist()
    left = [f"{row['first']}|{row['last'][: None if place % 2 else -1]}" for place, row in enumerate(chosen)]
    matches = Clusterer().match(table("first|last", *left), right)["match"].to_pylist()
    assert matches == list(range(1, len(right) + 1, 6))


def test_amounts_and_unrelated_dates_are_not_paired_across_tables():
    register = strangers(150).select(["last", "first", "town", "born"])
    payments = pa.table(
        {
            "payer": [f"{row['first']} {row['last']}".upper() for row in register.slice(0, 28).to_pylist()],
            "place": register["town"][:28],
            "paid": [f"{day:02}.02.2024" for day in range(1, 29)],
            "amount": [f"{day + 3},{day:02}" for day in range(1, 29)],
        }
    )
    paired = Clusterer(kind="paid=date").run([payments, register]).found.columns
    assert {("paid",), ("amount",), ("born",), ("place", "town")} <= set(paired)


def test_the_same_dates_are_paired_however_they_are_spelt():
    register = strangers(150).select(["last", "born"])
    days = [".".join(reversed(day.split("-"))) for day in register["born"].to_pylist()[:20]]
    visitors = pa.table({"last": register["last"][:20], "Geboren": days})
    assert ("born", "Geboren") in Clusterer().run([register, visitors]).found.columns


def test_account_numbers_hide_no_duplicates():
    data, _ = people(200)
    accounts = pa.array([f"AC{1000 + 37 * row}" for row in range(len(data))])
    assert cluster(data.append_column("x", accounts))["cluster"] == cluster(data)["cluster"]


def test_orders_that_are_matched_to_customers_are_taken_for_people():
    customers = strangers(30).select(["first", "last", "email"])
    orders = customers.take([3, 3, 7] * 10).append_column("order_no", pa.array([f"SO-{row}" for row in range(30)]))
    assert Clusterer().match(orders, customers)["match"].to_pylist() == [4, 4, 8] * 10
