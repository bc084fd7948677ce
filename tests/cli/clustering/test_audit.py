import json

import pandas as pd
import pyarrow as pa
import pytest

import sameas as library
from sameas.formats.tables.io import read_table, write_table
from tests.cli.clustering.test_cluster import CUSTOMERS

TRUTH = {f"c{row:02}": person for row, person in enumerate(CUSTOMERS, 1)}


def answered(questions, truth=TRUTH):
    rows = questions.to_pylist()
    return pa.Table.from_pylist(
        [row | {"match": ["No", "Yes"][truth[row["left"]] == truth[row["right"]]]} for row in rows]
    )


@pytest.fixture
def customers(examples):
    return examples / "customers.csv"


@pytest.fixture
def questions(sameas, customers, tmp_path):
    assert "rows are clustered first" in sameas("audit", customers, "-o", tmp_path / "questions.csv").err
    return tmp_path / "questions.csv"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_clusters_of_the_table_are_the_ones_audited(sameas, customers, tmp_path, suffix):
    spoilt = [str(person) for person in CUSTOMERS]
    spoilt[0], spoilt[4], spoilt[15] = "", "", "5"  # two rows of no cluster lose three pairs, and one pair is wrong
    write_table(read_table(customers).append_column("Cluster", pa.array(spoilt)), tmp_path / "out.csv")
    file = tmp_path / f"questions.{suffix}"
    assert sameas("audit", tmp_path / "out.csv", "-o", file).code == 0
    asked = read_table(file)
    assert asked.column_names[:5] == ["left", "right", "match", "name_left", "name_right"]
    assert "Cluster_left" not in asked.column_names
    write_table(answered(asked).sort_by("name_left"), file)
    ran = sameas("audit", "--answers", file)
    assert "Precision: 0.875 (95% interval 0.875 to 0.875)\nRecall:    0.700" in ran.out
    assert "the true recall may be lower" in ran.out
    scores = json.loads(sameas("audit", "--answers", file, "--json").out)
    assert scores == library.audit(answers=file)
    assert (scores["merged_pairs"], scores["recall"]["estimate"]) == (8, 0.7)


def test_unanswered_questions_give_no_figures_and_no_links(sameas, customers, questions):
    assert "Precision: unknown: answer more questions" in sameas("audit", "--answers", questions).out
    assert sameas("cluster", customers, "--must-link", questions).out == sameas("cluster", customers).out


def test_answers_serve_as_labels(sameas, customers, questions, tmp_path):
    rows = answered(read_table(questions)).to_pylist()
    next(row for row in rows if row["match"] == "Yes")["match"] = "unsure"
    rearranged = [{name.title(): cell for name, cell in reversed(row.items())} for row in rows]
    write_table(pa.Table.from_pylist(rearranged), questions)
    ran = sameas("train", "cluster", customers, "--labels", questions, "-o", tmp_path / "model.json")
    assert f"Learning from 9 matching and {len(rows) - 10} other pairs" in ran.err
    library.Clusterer().fit(customers, questions).save(tmp_path / "same.json")
    assert (tmp_path / "same.json").read_text() == (tmp_path / "model.json").read_text()


def test_answers_are_never_written_over_unasked(sameas, customers, questions):
    write_table(answered(read_table(questions)), questions)
    before = questions.read_bytes()
    assert "may hold answers" in sameas("audit", customers, "-o", questions).err
    assert questions.read_bytes() == before
    assert sameas("audit", customers, "-o", questions, "--replace").code == 0
    assert questions.read_bytes() != before


def test_rows_of_several_files_keep_the_names_that_labels_need(sameas, customers, tmp_path):
    table, files = read_table(customers).drop_columns("id"), [tmp_path / "a.csv", tmp_path / "b.csv"]
    write_table(table[:10], files[0])
    write_table(table[10:], files[1])
    sameas("cluster", *files, "-o", tmp_path / "out.csv")
    sameas("audit", tmp_path / "out.csv", "-o", tmp_path / "questions.csv")
    truth = {f"{'ab'[row // 10]}.csv:{row % 10 + 1}": person for row, person in enumerate(CUSTOMERS)}
    write_table(answered(read_table(tmp_path / "questions.csv"), truth), tmp_path / "answers.csv")
    ran = sameas("train", "cluster", *files, "--labels", tmp_path / "answers.csv", "-o", tmp_path / "model.json")
    assert "Learning from 10 matching" in ran.err


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ({"match": "perhaps"}, "data row 1: 'perhaps' does not say whether"),
        ({"stratum": "7"}, "data row 1: '7' is no stratum"),
        ({"stratum": "s01-99999"}, "from another audit"),
    ],
)
def test_bad_answers_are_refused(sameas, questions, cell, message):
    rows = read_table(questions).to_pylist()
    write_table(pa.Table.from_pylist([rows[0] | cell, *rows]), questions)
    ran = sameas("audit", "--answers", questions)
    assert ran.code == 2
    assert message in ran.err


def test_mixed_up_files_are_refused(sameas, customers, questions, tmp_path):
    assert "answers need the columns" in sameas("audit", "--answers", customers).err
    assert "Give them as --answers" in sameas("audit", questions, "-o", tmp_path / "more.csv").err
    assert "score them with `sameas audit --answers" in sameas("audit", questions).err


@pytest.mark.parametrize("names", [[], ["Ana Silva"], ["Ana Silva", "Bo Lindgren"]])
def test_a_table_with_nothing_alike_has_no_questions(names):
    asked = library.audit(pa.table({"name": pa.array(names, pa.string())}))
    assert len(asked) == 0
    assert library.audit(answers=asked)["precision"] is None


def test_a_data_frame_is_audited_as_one(customers):
    asked = library.audit(library.cluster(pd.read_csv(customers, dtype=str)), questions=16, seed=1)
    asked["match"] = asked["left"].map(TRUTH) == asked["right"].map(TRUTH)
    scores = library.audit(answers=asked)
    assert (scores["answered"], scores["precision"]["estimate"]) == (16, 1)
