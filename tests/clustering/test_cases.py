"""Faults that users of de-duplicators have met. Those about authors are in authors/test_cases.py."""

import json
import logging

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.clustering.people import people, variants
from sameas import Clusterer
from sameas.clustering.domains.records.problem import NEIGHBOURS, Problem
from sameas.evaluation.clusters import b_cubed
from sameas.formats.tables.io import read_table, write_table
from sameas.text.languages import given_names
from tests.clustering.tables import groups, merged, strangers, table, with_ids

PERSON = "first|last|born|street|town|postcode|phone|email"
ADA = "Adaeze|Whitlock|1971-04-09|18 Tannery Lane|Marlow|04471|0311 555 8124|a.whitlock@example.com"


def replaced(data, **columns):
    for name, cells in columns.items():
        data = data.set_column(data.column_names.index(name), name, pa.array(cells))
    return data


@pytest.fixture
def compared(monkeypatch):
    """How many pairs each call compared. Time and memory go with their number."""
    counts, compare = [], Problem.compare
    monkeypatch.setattr(Problem, "compare", lambda self, a, b: counts.append(len(a)) or compare(self, a, b))
    return counts


@pytest.mark.parametrize("columns", [["first", "last"], ["postcode"]])
def test_a_value_shared_by_every_row_joins_nothing(columns, compared):
    data = strangers(10_000)
    result = Clusterer().run(replaced(data, **{name: [data[name][0].as_py()] * len(data) for name in columns}))
    assert len(groups(result.clusters)) > 0.995 * len(data)
    assert sum(compared) <= NEIGHBOURS * len(data)


def test_a_hundred_thousand_look_alikes_take_bounded_work_and_the_cap_is_reported(caplog, compared):
    rows = 100_000
    codes = np.random.default_rng(0).integers(100, 130, (4, rows)).astype(str)
    data = pa.table(
        {"name": ["John Smith"] * rows, "postcode": ["LS1 4AP"] * rows} | dict(zip("abcd", codes, strict=True))
    )
    with caplog.at_level(logging.INFO, "sameas"):
        result = Clusterer().run(data)
    assert f"share only common values with others. Each was compared with its {NEIGHBOURS} nearest" in caplog.text
    assert sum(compared) < 2 * NEIGHBOURS * rows
    assert result.report.factors < 1_000 * rows


def test_a_chain_of_shared_phones_and_emails_is_no_giant_cluster():
    data = strangers(5_000)
    phones, emails = data["phone"].to_pylist(), data["email"].to_pylist()
    chained = replaced(
        data,
        phone=[phones[row // 2] for row in range(len(data))],
        email=[emails[(row + 1) // 2] for row in range(len(data))],
    )
    for columns in (data.column_names, ["first", "last", "phone", "email"], ["phone", "email"]):
        assert np.bincount(Clusterer().run(chained.select(columns)).clusters).max() <= 4


@pytest.mark.parametrize("sampling", ["auto", "exact", "uniform", "confidence", "screened", "sequential"])
def test_pairs_that_are_certain_either_way_end_without_nan(sampling, tmp_path):
    """The first three rows are a triangle in which two pairs must match and the third must not."""
    data = table("name|town", "Ana|Leeds", "Ana|", "Ana|York", "Bo|Hull", "Bo|HULL.", "Bo|", "Carl|Hull")
    fields = [
        {"columns": ["name"], "kind": "name", "weights": {"same": 1e4, "different": -1e6}},
        {"columns": ["town"], "kind": "name", "weights": {"different": -1e6}},
    ]
    Clusterer().run(data).save_model(tmp_path / "model.json")
    header = {
        key: value
        for key, value in json.loads((tmp_path / "model.json").read_text()).items()
        if key in ("format", "version")
    }
    (tmp_path / "model.json").write_text(json.dumps(header | {"prior": 0, "fields": fields}))
    result = Clusterer(tmp_path / "model.json", sampling=sampling).run(data)
    assert groups(result.clusters)[-2:] == [[3, 4, 5], [6]]
    if sampling not in ("uniform", "confidence"):  # these may not draw the one pair that objects
        assert groups(result.clusters)[:-2] in ([[0, 1], [2]], [[0], [1, 2]])
        assert result.probability(1, 3) == 0
    assert (result.probability(4, 6), result.probability(1, 4)) == (1, 0)
    assert np.isfinite(result.confidence).all()
    assert np.isfinite(result.report.trace).all()


@pytest.mark.parametrize("missing", ["", " ", None, "NULL", "n/a", "-"])
def test_missing_is_no_agreement_in_a_table_with_duplicates(missing):
    names = strangers(40, seed=7).select(["first", "last"]).to_pylist()
    bare = [dict.fromkeys(PERSON.split("|"), missing) | name for name in [*names, *[{}] * 10]]
    crowd = people(500)[0]
    clusters = Clusterer().run(pa.concat_tables([pa.Table.from_pylist(bare, crowd.schema), crowd])).clusters
    assert len(set(clusters[: len(bare)])) == len(bare)
    assert not set(clusters[len(names) : len(bare)]) & set(clusters[len(bare) :])


def test_missing_is_never_agreement():
    names = ["Ana Reyes", "Bo Lindgren", "Carl Mbeki", "Dina Farouk", "Eli Stone", "Fay Wong"]
    assert merged(table("name|phone|town", *(f"{name}||" for name in names), "||", "||", "n/a|N/A|null", "|-|")) == []


def test_nearly_empty_copies_are_not_merged():
    data = pa.concat_tables([strangers(500), table(PERSON, *["||||Marlow|||"] * 30)])
    data = replaced(
        data, town=["Marlow" if row % 3 == 0 else town for row, town in enumerate(data["town"].to_pylist())]
    )
    assert merged(data) == []


def test_copies_of_a_full_row_are_one_cluster():
    assert merged(pa.concat_tables([table(PERSON, *[ADA] * 50), strangers(1_000)])) == [list(range(50))]


@pytest.mark.parametrize("rows", [0, 1, 5, 60, 3_000])
def test_no_merges_are_invented(rows):
    result = Clusterer().run(strangers(3_000).slice(0, rows))
    assert result.table["cluster"].to_pylist() == list(range(1, rows + 1))
    assert len(result.merged()) == rows


def test_a_file_with_a_header_and_no_rows(sameas, tmp_path):
    (tmp_path / "in.csv").write_text("id,name\n")
    ran = sameas("cluster", tmp_path / "in.csv")
    assert (ran.code, ran.out) == (0, "id,name,cluster,confidence\n")


def test_two_copies_and_nothing_else_are_one_cluster():
    assert merged(table(PERSON, ADA, ADA)) == [[0, 1]]


def test_threads_do_not_change_the_result():
    data, _ = people(12_000)
    assert Clusterer(threads=1, seed=3).run(data).table == Clusterer(threads=2, seed=3).run(data).table


def test_row_order_does_not_change_the_result():
    data, _ = people(2_000)
    data = data.select(["first", "last", "town"])  # little evidence, so that many decisions are close
    order = np.random.default_rng(0).permutation(len(data))
    straight, shuffled = Clusterer().run(data), Clusterer().run(data.take(order))
    assert groups(straight.clusters[order]) == groups(shuffled.clusters)
    assert straight.confidence[order].tolist() == shuffled.confidence.tolist()


def test_ids_are_never_evidence():
    data, person = people(1_000)
    data = data.select(["first", "town"])
    assert merged(data.append_column("id", pa.array([f"person {number}" for number in person]))) == merged(data)


@pytest.mark.parametrize(("count", "others"), [(30, 1_000), (30, 40_000), (600, 1_000)])
def test_variants_of_one_person_are_one_cluster(count, others):
    data = pa.concat_tables([variants(count), people(others)[0]])
    assert merged(data)[0] == list(range(count))


def test_new_rows_keep_old_ids_and_a_bridge_is_reported(sameas, tmp_path):
    old = [ADA, "Ivo|Quennell||77 Saltings Road|Tenby|31907||", "||1959-12-22||||0642 555 1730|ivo.q@example.org"]
    pet = "Perpetua|Oyelaran|1990-06-30|2 Chandlers Yard|Rye|55012|0277 555 6402|p.oye@example.net"
    bridge = "Ivo|Quennell|1959-12-22|77 Saltings Road|Tenby|31907|0642 555 1730|ivo.q@example.org"
    new = [ADA.replace("Lane", "Ln"), pet, pet.replace("Yard", "Yd"), bridge]

    def run(rows, *more):
        write_table(rows, tmp_path / "in.csv")
        ran = sameas("cluster", tmp_path / "in.csv", "--state", tmp_path / "state", "-o", tmp_path / "out.csv", *more)
        return list(map(int, read_table(tmp_path / "out.csv")["cluster"].to_pylist())), ran.err

    before, _ = run(with_ids(pa.concat_tables([table(PERSON, *old), people(1_000)[0]])))
    after, said = run(with_ids(table(PERSON, *new), "new"), "--add")
    assert before[:3] == [1, 2, 3]
    assert after == [1, 2, 2, *before[3:], 1, max(before) + 1, max(before) + 1, 2]
    assert "merge: 2 + 3 -> 2" in said


@pytest.mark.parametrize("second", [ADA, ADA.replace("Whitlock", "Whitlok")])
def test_two_rows_of_a_duplicate_free_source_stay_apart(second):
    data = table(f"{PERSON}|source", f"{ADA}|shop", f"{ADA}|register", f"{second}|register")
    assert merged(data, distinct_within="source") in ([[0, 1]], [[0, 2]])


PRODUCTS = [
    "Brightway Desk Lamp|Brightway|LED lamp with a dimmer and a long arm|24.99",
    "Brightway desk lamp|Brightway|LED lamp with dimmer and long arm|24.99",
    "Norvik Kettle 1.7 l|Norvik|Steel kettle with a limescale filter|39.00",
    "Ostra Garden Hose|Ostra|Twenty metres of hose on a reel|18.50",
]


@pytest.mark.parametrize("other", ["XR-300", "XR300", "xr 300"])
def test_products_that_differ_in_a_model_number_stay_apart(other):
    rest = "|Acme|Dual band wireless router with four ports|89.00"
    routers = [f"Acme Router {model}{rest}" for model in ("XR-200", other, "XR200")]
    assert merged(table("name|maker|description|price", *routers, *PRODUCTS)) == [[0, 2], [3, 4]]


def test_a_column_of_model_numbers_keeps_products_apart():
    fillers = [
        f"{person['last']} {person['street']}|{person['town']}|K{row * 37}"
        for row, person in enumerate(strangers(40).to_pylist())
    ]
    assert (
        merged(table("name|maker|model", "Wireless Router|Acme|XR-200", "Wireless Router|Acme|XR-300", *fillers)) == []
    )


def test_parts_of_a_paper_stay_apart():
    rest = "|R. Okonkwo and L. Haas|Journal of Porous Media|2004"
    titles = [f"Flow through layered sand under tidal load, Part {part}{rest}" for part in ("I", "II", "2")]
    other = "A survey of moths in upland bogs|P. Nair|Field Entomology|1998"
    assert merged(table("title|authors|journal|year", *titles, other)) == [[1, 2]]


@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize(
    "names",
    [
        ("Mina Park", "Minho Park", "M. Park"),
        ("Jane Okafor", "John Okafor", "J Okafor"),
        ("Reyes, Ana", "Reyes, Alberto", "Reyes, A."),
    ],
)
@pytest.mark.parametrize("initials", [1, 8])
def test_an_initial_never_joins_two_first_names(names, others, initials):
    given, (data, person) = sorted(given_names()), people(300)
    crowd = [
        f"{given[number]} {row['last']}|{row['street']}|{row['town']}"
        for number, row in zip(person, data.to_pylist(), strict=True)
    ]
    streets = ["18 Tannery Lane", "18 Tannery Ln"]
    household = [f"{name}|{streets[row % 2]}|Marlow" for row, name in enumerate([*names[:2], *names[2:] * initials])]
    clusters = Clusterer().run(table("name|street|town", *household, *crowd[:others])).clusters
    assert clusters[0] != clusters[1]
    assert clusters[2] in clusters[:2]


def test_an_initial_that_comes_later_joins_no_two_names_either(tmp_path):
    data = table("id|name", "a|Mina Park", "b|Minho Park", "c|Ana Reyes", "d|Carl Mbeki", "e|M. Park")
    Clusterer().run(data[:4], state=tmp_path)
    for result in (Clusterer().run(data, state=tmp_path), Clusterer().run(data.take([0, 1, 4]))):
        assert result.clusters[0] != result.clusters[1]


def test_rows_that_must_link_are_not_parted_by_an_initial():
    data = table("name|street", *(f"{name}|18 Tannery Lane" for name in ("Jane Okafor", "John Okafor", "J. Okafor")))
    assert Clusterer().run(data, must_link=[(1, 2)]).clusters.tolist() == [1, 1, 1]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl"])
def test_values_come_back_as_typed(sameas, tmp_path, suffix):
    typed = table("id|surname|postcode", "007|Null|01234", "7|None|98765.0", "1e5|O'Neil|00501", "NA|=1+1|1.50")
    given, rows, kept = (tmp_path / f"{name}.{suffix}" for name in ("given", "rows", "kept"))
    write_table(typed, given, guard_formulas=False)
    for _ in ("new", "from the state"):
        options = ("--state", tmp_path / "state", "--explain", "007", "NA", "--verbatim")
        ran = sameas("cluster", given, "-o", rows, "--merged", kept, *options)
        assert ran.out.startswith("007 and NA were kept apart")
        for output in (rows, kept):
            assert read_table(output).select(typed.column_names).to_pydict() == typed.to_pydict()


def test_a_single_column_of_free_text():
    data, person = people(3_000)
    text = pa.table({"text": [" ".join(row.values()) for row in data.to_pylist()]})
    assert b_cubed(person, Clusterer().run(text).clusters).f1 > 0.98


def test_rare_duplicates_are_found():
    data = pa.concat_tables([variants(2), strangers(5_000)])
    assert merged(data) == [[0, 1]]
