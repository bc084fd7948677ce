"""Things that are alike but different stay apart, and duplicates among them are still found."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.clustering.people import people
from sameas import Clusterer, SameasError
from sameas.formats.tables.io import read_table
from tests.clustering.tables import groups, merged, strangers, table

FAULTS = Path(__file__).parent / "faults"


def merged_ids(name, **options):
    data = read_table(FAULTS / name)
    return sorted(sorted(data["id"][row].as_py() for row in group) for group in merged(data, **options))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("household.csv", [["5", "6"], ["7", "8"]]),
        ("golden.csv", [["1", "2"], ["3", "4", "5"]]),
        ("invoices.csv", []),
        ("phones_float.csv", []),
        ("doi_forms.csv", [["t1a", "t1b", "t1c", "t1d"], ["t2a", "t2b", "t2c"]]),
        ("not_available.nbib", []),
    ],
)
def test_small_tables(name, expected):
    assert merged_ids(name) == expected


@pytest.mark.parametrize("name", ["household.csv", "invoices.csv"])
def test_small_tables_with_meaningless_headers(name):
    data = read_table(FAULTS / name)
    bare = data.select([column for column in data.column_names if column != "id"])
    assert merged(bare.rename_columns([f"c{place}" for place in range(bare.num_columns)])) == merged(data)


def test_namesakes_born_decades_apart_are_two_people():
    found = [group for group in merged_ids("namesakes.csv") if group != ["t3a", "t3b"]]  # day and month may be swapped
    assert found == [["t1a", "t1b"], ["t2a", "t2b"]]


def test_phones_saved_as_floats_are_phones():
    phone = Clusterer().run(FAULTS / "phones_float.csv").explain(1, 2).evidence[1]
    assert (phone.finding, phone.weight < 0) == ("different", True)


def test_a_title_that_pubmed_has_only_in_the_original_is_read():
    assert read_table(FAULTS / "not_available.nbib")["title"][0].as_py() == "Neue Leitlinie zur Hypertonie."


def test_editions_of_a_book_are_two_books(tmp_path):
    book = "@book{{{}, title = {{Tides of the Northern Estuaries}}, author = {{Okoro, Tabitha}}, {}}}\n"
    (tmp_path / "books.bib").write_text(
        book.format("a", "year = 1979") + book.format("b", "year = 2006, edition = {Third}")
    )
    assert merged(tmp_path / "books.bib") == []


def test_towns_of_one_name_in_other_states_are_other_towns():
    towns = ["Birmingham|AL", "Birmingham|MI", "Springfield|IL", "Springfield|MO", "Tulsa|OK", "Reno|NV", "Boise|ID"]
    assert merged(table("city|state", *towns)) == []


@pytest.mark.parametrize("header", ["title|colour|size|price", "a|b|c|d"])
def test_the_sizes_of_a_shirt_are_different_products(header):
    shirts = [
        f"{brand} {style} Shirt|{colour}|{size}|{len(brand + style)}.99"
        for brand in ("Corvo", "Nordvik", "Ashby")
        for style in ("Polo", "Oxford", "Linen")
        for colour in ("Navy", "Black", "White")
        for size in ("S", "M", "L", "XL")
    ]
    assert merged(table(header, *shirts)) == []


@pytest.fixture(scope="module")
def orders():
    generator, customers = np.random.default_rng(0), strangers(60)
    buyer = generator.integers(60, size=300)
    rows = customers.take(buyer).select(["first", "last", "email", "town"])
    days = [f"2024-{month:02}-{day:02}" for month, day in generator.integers(1, [13, 29], (300, 2))]
    rows = rows.add_column(0, "order_no", pa.array([f"SO-{1000 + row}" for row in range(300)]))
    return rows.append_column("order_date", pa.array(days)).append_column(
        "total", pa.array(generator.integers(5, 40, 300) + 0.5)
    ), buyer


def test_orders_are_not_their_customers_unless_asked(orders):
    rows, buyer = orders
    assert merged(rows) == merged(rows.drop_columns(["order_no"]).slice(0, 100)) == []
    assert groups(Clusterer(entity="person").run(rows).clusters) == groups(buyer)


def test_a_running_number_does_not_tell_customers_apart():
    data = read_table(FAULTS / "household.csv").drop_columns(["id"])
    numbers = pa.array([f"AC{1000 + 37 * row}" for row in range(len(data))])
    assert merged(data.append_column("Account No", numbers)) == merged(data) != []


def test_a_household_is_grouped_on_purpose():
    assert merged_ids("household.csv", entity="household")[:2] == [["1", "2"], ["3", "4"]]


def test_a_row_that_leaves_a_field_open_joins_no_two_that_differ_in_it():
    rest = "|(612) 676-8304|2921 Martin Road|Tulsa|74103"
    rows = [f"Nicholas|Orrell|{suffix}{rest}" for suffix in ("Sr", "Jr", "")] + [
        f"Nicholas|Orrell|{rest}".replace("Road", "Rd")
    ]
    clusters = Clusterer().run(table("first|last|suffix|phone|street|city|zip", *rows)).clusters
    assert clusters[0] != clusters[1]


def test_a_move_counts_once_however_many_columns_the_address_has():
    data = read_table(FAULTS / "household.csv")
    address = [" ".join(row.values()) for row in data.select(["street", "city", "zip"]).to_pylist()]
    joined = data.drop_columns(["street", "city", "zip"]).append_column("address", pa.array(address))
    in_parts, whole = (
        sum(item.weight for item in Clusterer().run(rows).explain(5, 6).evidence if item.about in names)
        for rows, names in ((data, ("street", "city", "zip")), (joined, ("address",)))
    )
    assert in_parts == pytest.approx(whole, abs=1.5)


def test_a_run_says_what_a_row_is_and_that_there_are_no_duplicates(sameas, tmp_path):
    ran = sameas("cluster", FAULTS / "invoices.csv", "--report", tmp_path / "report.json")
    assert ran.err.startswith("Each row is an event")
    assert "this table has no duplicates" in ran.err
    assert json.loads((tmp_path / "report.json").read_text())["entity"] == "event"
    vendors = sameas("cluster", FAULTS / "invoices.csv", "--entity", "organisation", "--kind", "amount=ignored")
    assert vendors.err.startswith("Each row is an organisation")
    assert "40 rows, 4 clusters" in vendors.err


def test_a_tie_is_no_match_and_both_rows_are_shown(sameas):
    ran = sameas("match", FAULTS / "tie_left.csv", FAULTS / "tie_right.csv")
    rows = {row["id"]: row for row in csv.DictReader(io.StringIO(ran.out))}
    assert (rows["either"]["match"], sorted(rows["either"]["alternatives"].split("; "))) == ("", ["t1", "t2"])
    assert (rows["absent"]["match"], rows["sure"]["match_address"]) == ("", "62 Heron Road")
    assert "1 row got none because of a tie" in ran.err


def test_duplicates_in_the_right_table_are_no_tie(examples):
    customers = read_table(examples / "customers.csv")
    (row,) = Clusterer().match(table("name|town", "Priya Raman|Whitby"), customers).to_pylist()
    assert (row["match"] in ("c04", "c15"), row["alternatives"]) == (True, "")


def test_a_match_is_explained(sameas):
    files = (FAULTS / "tie_left.csv", FAULTS / "tie_right.csv")
    assert sameas("match", *files, "--explain", "either", "t1").out.startswith(
        "either and t1 were kept apart: it is a tie with t2."
    )
    explanation = Clusterer().explain_match(*files, "either", "t2")
    assert 0.3 < explanation.probability <= 0.5
    assert sum(item.weight for item in explanation.evidence) == pytest.approx(explanation.score, abs=1e-4)
    with pytest.raises(SameasError, match="the left table has no id 't1'"):
        Clusterer().explain_match(*files, "t1", "either")


@pytest.mark.parametrize(
    "relatives",
    [
        ("Emma|Pike|2015-06-02", "Olivia|Pike|2015-06-02"),
        ("Robert|Pike|1961-02-11", "Robert|Pike|1990-08-27"),
    ],
)
def test_a_rare_pair_of_relatives_stays_apart_among_many_duplicates(relatives):
    crowd, person = people(400)
    home = "|4 Fen Road|Ely|04471|0311 555 8124|pikes@example.com"
    family = table("|".join(crowd.column_names), *(relative + home for relative in relatives))
    clusters = Clusterer().run(pa.concat_tables([family, crowd])).clusters
    assert clusters[0] != clusters[1]
    assert groups(clusters[2:]) == groups(person)


def test_a_rule_goes_where_its_difference_is_only_noise():
    """Here clerks often put in a wrong given name, and the birth date and the email show that."""
    rows = strangers(600)
    copies = rows.slice(0, 400)
    names = [*strangers(50, seed=1)["first"].to_pylist(), *copies["first"].to_pylist()[50:]]
    result = Clusterer().run(pa.concat_tables([rows, copies.set_column(0, "first", pa.array(names))]))
    assert [rule.conditions[0].field for rule in result.found.fitted.model.rules] == [2]
