import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from benchmarks.clustering.people import people
from sameas import Clusterer, SameasError, cluster
from sameas.evaluation.clusters import b_cubed_by_row
from sameas.formats.tables.io import read_table
from tests.clustering.tables import table, with_ids


@pytest.fixture(scope="module")
def customers(examples):
    return read_table(examples / "customers.csv")


@pytest.fixture(scope="module")
def uncertain():
    data, person = people(4_000)
    return Clusterer().run(with_ids(data.select(["first", "last", "town"]))), person


def test_a_pandas_frame_keeps_its_index_and_types():
    frame = pd.DataFrame({"name": ["Ana Reyes", "ANA REYES", None], "age": [31, 31, 7]}, index=["x", "y", "z"])
    result = cluster(frame)
    pd.testing.assert_frame_equal(result[["name", "age"]], frame)
    assert result["cluster"].to_dict() == {"x": 1, "y": 1, "z": 2}


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_results_are_the_kind_of_table_given(kind):
    data = kind({"name": ["Ana Reyes", "Reyes, Ana", "Bo Lindgren"]})
    result = Clusterer().run(data)
    outputs = (result.table, result.merged(), result.doubtful(), Clusterer().match(data, data), cluster([data, data]))
    assert {type(output) for output in outputs} == {type(data)}


def test_input_columns_are_never_overwritten():
    result = cluster(table("id|cluster|confidence", "1|north|high"))
    assert result.to_pylist() == [
        {"id": "1", "cluster": "north", "confidence": "high", "sameas_cluster": 1, "sameas_confidence": 1.0}
    ]


def test_ids_are_made_when_there_are_none():
    assert cluster(table("name", "Ana", "Bo"))["id"].to_pylist() == ["1", "2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id": "key"}, "no column 'key'"),
        ({"ignore": ["nmae"]}, "no column 'nmae' to ignore, only 'name'"),
        ({"distinct_within": "source"}, "no column 'source'"),
        ({"strictness": float("nan")}, "strictness"),
        ({"sampling": "fast"}, "sampling"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(SameasError, match=message):
        cluster(table("name", "Ana"), **options)


def test_an_explanation_adds_up_field_by_field(customers):
    explanation = Clusterer().run(customers).explain("c01", "c06")
    findings = {item.about: item.finding for item in explanation.evidence}
    assert not explanation.joined
    assert (findings["address"], findings["born"]) == ("same", "different")
    assert sum(item.weight for item in explanation.evidence) == pytest.approx(explanation.score, abs=1e-4)


def test_an_explanation_names_the_constraint(customers):
    result = Clusterer().run(customers, must_link=[("c10", "c12")], cannot_link=[("c17", "c18")])
    assert result.explain("c12", "c10").reason == "you said that they are the same (c12 = c10)"
    assert result.explain("c18", "c17").reason == "you said that c18 and c17 are not the same"
    assert (result.probability("c10", "c12"), result.probability("c17", "c18")) == (1, 0)


def test_an_explanation_shows_a_rule():
    explanation = Clusterer().run(table("title|doi", "Tides|10.1000/tides", "Tides|10.2345/x77")).explain(1, 2)
    assert explanation.evidence[-1].finding.startswith("doi is different, so at most")
    assert sum(item.weight for item in explanation.evidence) == pytest.approx(explanation.score, abs=1e-4)


def test_a_probability_never_contradicts_its_explanation(uncertain):
    result, _ = uncertain
    pairs = result.found.fitted.problem.plausible_pairs(result.found.fitted.scorer)
    partners = np.bincount(np.append(pairs.first, pairs.second))
    row_of_record = result.found.fitted.problem.per_record(np.arange(len(result.clusters)))
    scores = pairs.scores(result.found.fitted.scorer)
    lone = np.flatnonzero((partners[pairs.first] == 1) & (partners[pairs.second] == 1) & (np.abs(scores) < 3))[:40]
    assert len(lone) >= 20
    for a, b in zip(row_of_record[pairs.first[lone]], row_of_record[pairs.second[lone]], strict=True):
        explanation = result.explain(f"r{a}", f"r{b}")
        assert explanation.probability == pytest.approx(1 / (1 + np.exp(-explanation.score)), abs=0.01)
        assert explanation.joined == (explanation.probability > 0.5)


def test_a_merged_record_takes_the_commonest_value_or_the_longest(customers):
    records = {record["cluster"]: record for record in Clusterer().run(customers).merged().to_pylist()}
    assert len(records) == 12
    assert records[1]["rows"] == 3
    assert (records[1]["email"], records[1]["address"]) == ("marta.k@example.com", "14 Alder Road")
    assert records[1]["born"] != "n/a"
    assert records[2]["name"] == "Devon Okafor"


def test_errors_gather_where_confidence_is_low(uncertain):
    result, person = uncertain
    wrong = np.mean(b_cubed_by_row(person, result.clusters), axis=0) < 1
    low = result.confidence < np.quantile(result.confidence, 0.2)
    assert wrong[low].mean() > 3 * wrong[~low].mean()


def test_doubtful_clusters_come_whole_and_worst_first(uncertain):
    result, _ = uncertain
    rows = result.doubtful().to_pandas()
    lowest = rows.groupby("cluster", sort=False)["confidence"].min()
    assert lowest.is_monotonic_increasing
    assert lowest.iloc[0] == result.confidence.min()
    assert len(rows) == np.isin(result.clusters, lowest.index).sum()


def test_an_alternative_has_the_probability_of_its_pair(uncertain):
    result, _ = uncertain
    sizes = np.bincount(result.clusters)
    rows = [row for row in result.doubtful().to_pylist() if row["alternative"] and sizes[row["alternative"]] == 1]
    other = f"r{np.flatnonzero(result.clusters == rows[0]['alternative'])[0]}"
    probability = result.found.sampled.probability(int(rows[0]["id"][1:]), int(other[1:]), None)
    assert result.alternatives(rows[0]["id"])[0] == (rows[0]["alternative"], probability)


def test_large_pandas_integers_survive_beside_missing_ones():
    right = pd.DataFrame({"id": [2**60 + 1], "name": ["Ana Reyes"]})
    matched = Clusterer().match(pd.DataFrame({"name": ["Ana Reyes", "Bo Lindgren"]}), right)
    assert matched["match"].tolist() == [2**60 + 1, pd.NA]


def test_an_earlier_result_is_no_evidence(customers):
    again = Clusterer().run(cluster(customers))
    assert again.found.columns == [(name,) for name in customers.column_names[1:]]


def test_a_time_stamp_changes_nothing(customers):
    created = pa.array([f"2025-03-{day + 1:02} {day}:{2 * day + 10}:07" for day in range(len(customers))])
    assert cluster(customers.append_column("created", created))["cluster"] == cluster(customers)["cluster"]


@pytest.mark.parametrize("name", ["id", "customer"])
def test_a_pandas_index_names_the_rows(name):
    frame = pd.DataFrame({"name": ["Ana Reyes", "Bo Lindgren", "Ana Reyes"]}, pd.Index(["a", "b", "c"], name=name))
    clusterer = Clusterer(id=None if name == "id" else name)
    result = clusterer.run(frame)
    assert list(result.table) == ["name", "cluster", "confidence"]
    assert result.explain("a", "c").joined
    assert result.merged()[name].tolist() == ["a", "b"]
    assert clusterer.match(frame[2:], frame[:2])["match"].to_dict() == {"c": "a"}


def test_binned_pandas_columns_are_merged():
    frame = pd.DataFrame({"name": ["Ana Reyes", "Ana Reyes", "Bo Lindgren"], "age": pd.cut([31, 31, 58], [0, 40, 80])})
    assert Clusterer().run(frame).merged()["age"].tolist() == [pd.Interval(0, 40), pd.Interval(40, 80)]


def test_paths_stand_for_their_tables(examples):
    files = [examples / "customers.csv", examples / "visitors.csv"]
    tables = {str(file): read_table(file) for file in files}
    assert Clusterer().run(files[0]).table.equals(Clusterer().run(tables[str(files[0])]).table)
    assert Clusterer().run(files).table.equals(Clusterer().run(tables).table)
    assert Clusterer().match(*files).equals(Clusterer().match(*tables.values()))
