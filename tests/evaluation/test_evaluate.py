import json

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sameas import SameasError, evaluate

GOLD = pa.table({"id": ["1", "2", "3", "4"], "cluster": ["a", "a", "b", ""]})


def test_only_labelled_rows_count_in_any_order_and_kind_of_table():
    predicted = {"id": [5, 4, 3, 2, 1], "cluster": [0, 0, 0, 0, 0]}
    for table in (pa.table, pd.DataFrame, pl.DataFrame):
        scores = evaluate(GOLD, table(predicted))
        assert (scores["rows"], scores["unlabelled_rows"]) == (3, 2)
        assert scores["b_cubed"] == pytest.approx({"precision": 5 / 9, "recall": 1, "f1": 5 / 7})
        assert scores["pairwise"] == pytest.approx({"precision": 1 / 3, "recall": 1, "f1": 1 / 2})


def test_the_latest_cluster_column_is_scored():
    columns = {"key": [1, 2, 3], "cluster": [1, 2, 3], "sameas_sameas_cluster": [1, 1, 2], "sameas_cluster": [1, 1, 1]}
    assert evaluate(GOLD, pa.table(columns), id="key")["b_cubed"]["f1"] == 1


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        (GOLD, {"id": [1, 2], "cluster": [1, 1]}, "lacks 1 of the 3 labelled rows of gold: '3'"),
        (GOLD, {"id": [1, 2, 3, 3], "cluster": [1, 1, 2, 3]}, "several rows have the id '3'"),
        (GOLD, {"id": [1, 2, 3], "cluster": [1, 1, None]}, "the row '3' has no cluster"),
        (GOLD, {"id": [1, 2, 3]}, "no column 'cluster'"),
        (GOLD, {"key": [1, 2, 3], "cluster": [1, 1, 2]}, "no column 'id'.*--id"),
        ({"id": [1, 1], "cluster": [1, 2]}, GOLD, "'1' is in two clusters"),
        ({"id": [1], "cluster": [""]}, GOLD, "nothing to score"),
    ],
)
def test_tables_that_do_not_match_up_are_refused(gold, predicted, message):
    with pytest.raises(SameasError, match=message):
        evaluate(pa.table(gold), pa.table(predicted))


def document(*entities, **keys):
    """One mention a letter; ... leaves it unlabelled."""
    mentions = [
        {"start": at, "end": at + 1} | ({} if one is ... else {"entity": one}) for at, one in enumerate(entities)
    ]
    return {"id": "d", "text": "abcdef", "mentions": mentions} | keys


def test_null_is_nil_and_absent_is_unlabelled():
    scores = evaluate([document("1", "2", "3", None, None, ...)], [document(1, "9", None, None, "4", "5")])
    assert (scores["in_kb_mentions"], scores["in_kb_accuracy"]) == (3, 1 / 3)
    assert (scores["mentions"], scores["overall_accuracy"]) == (5, 2 / 5)


def test_an_unanswered_span_is_wrong_and_reported(caplog):
    scores = evaluate([document("1", None)], [document("1")])
    assert (scores["overall_accuracy"], scores["unanswered_mentions"]) == (0.5, 1)
    assert "no answer for 1 of the 2" in caplog.text


def test_ids_of_another_kb_are_reported(caplog):
    assert evaluate([document("Paris")], [document("Q90")])["in_kb_accuracy"] == 0
    assert "the same KB" in caplog.text


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ([document("1", id="other")], "lacks 1 of the 1 labelled documents"),
        ([document("1", text="ABCDEF")], "the text differs"),
        ([document(...)], "no answer for 1 of the 1"),
        (GOLD, "gold holds documents, but predicted is a table"),
    ],
)
def test_documents_that_do_not_match_up_are_refused(predicted, message):
    with pytest.raises(SameasError, match=message):
        evaluate([document("1")], predicted)


def test_the_command_scores_tables(sameas, tmp_path):
    (gold := tmp_path / "gold.csv").write_text("ID;Cluster\n1;a\n2;a\n3;b\n")
    (predicted := tmp_path / "out.jsonl").write_text("".join(f'{{"id": {n}, "cluster": 0}}\n' for n in (1, 2, 3)))
    assert sameas("evaluate", gold, predicted).out.splitlines()[2].split()[:4] == [
        "B-cubed",
        "0.5556",
        "1.0000",
        "0.7143",
    ]
    assert json.loads(sameas("evaluate", gold, predicted, "--json").out) == evaluate(gold, predicted)


def test_the_command_scores_documents(sameas, tmp_path):
    (gold := tmp_path / "gold.jsonl").write_text(json.dumps(document("1", None)))
    (predicted := tmp_path / "out.jsonl").write_text(json.dumps(document("1", "2")))
    lines = [" ".join(line.split()) for line in sameas("evaluate", gold, predicted).out.splitlines()]
    assert {"in-KB 100.00%", "overall 50.00%", "end to end 0.5000 1.0000 0.6667", "missed NIL 1"} <= set(lines)
    outcome = sameas("evaluate", gold, tmp_path / "absent.jsonl")
    assert (outcome.code, outcome.out) == (2, "")
    assert "absent.jsonl: there is no such file" in outcome.err


def test_a_cluster_that_may_mark_lone_rows_is_reported(caplog):
    evaluate(pa.table({"id": [1, 2], "cluster": ["a", "b"]}), pa.table({"id": [1, 2], "cluster": [-1, -1]}))
    assert "predicted: 2 rows are in the cluster -1" in caplog.text


def test_ids_may_be_a_pandas_index():
    gold = pd.DataFrame({"id": ["a", "b", "c"], "cluster": [1, 1, 2]}).set_index("id")
    assert evaluate(gold, gold[::-1])["b_cubed"]["f1"] == 1
