"""Users' scripts read these keys, so they are supported for good. Some may be added, and none removed."""

import json

import pytest

SCORE = {"precision", "recall", "f1"}
ACCURACIES = {"in_kb_accuracy", "overall_accuracy", "macro_accuracy"}
LINK_SCORES = {"nil", "end_to_end", "end_to_end_with_nil", "spans"}
NIL_CLUSTER_SCORES = {"b_cubed", "b_cubed_plus", "nil_b_cubed"}
SAMPLER = {"proposals", "acceptances", "early_rejections", "factors", "evaluations", "converged"}
UPDATE = {"added", "changed", "removed", "resampled", "changes"}


def words(text):
    return set(text.split())


@pytest.fixture
def kb(sameas, examples, tmp_path):
    sameas("kb", "build", examples / "mercury" / "kb", "-o", tmp_path / "kb")
    return tmp_path / "kb"


@pytest.fixture
def second_report(sameas, tmp_path):
    def run(file, options, pair):
        """Of a run in which a must-link merges two stored clusters."""
        (tmp_path / "same.csv").write_text(f"left,right\n{pair}\n")
        command = ["cluster", file, *options, "--state", tmp_path / "state", "--report", tmp_path / "report.json"]
        sameas(*command)
        sameas(*command, "--must-link", tmp_path / "same.csv")
        report = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))
        assert set(report["update"]) == UPDATE
        assert set(report["update"]["changes"][0]) == {"before", "after"}
        return report

    return run


def test_a_report_on_records(second_report, examples):
    report = second_report(examples / "customers.csv", [], "c01,c02")
    assert set(report) == words("rows clusters entity columns ignored update sampler")
    assert set(report["columns"][0]) == {"columns", "kind"}
    assert set(report["sampler"]) == SAMPLER | {"trace"}


def test_a_report_on_authors(second_report, examples):
    report = second_report(examples / "papers.bib", ["--as", "authors"], "reef19#1,cache18#1")
    assert set(report) == words("mentions people columns update sampler")
    assert set(report["columns"]) == words("name title venue year")
    assert set(report["sampler"]) == SAMPLER
    assert report["sampler"]["converged"]


def test_kb_info_and_lookup(sameas, kb):
    assert set(json.loads(sameas("kb", "info", kb, "--json").out)) == words(
        "format_version entities aliases links relations texts text_mentions types alias_sources numeric_columns "
        "updates"
    )
    assert set(json.loads(sameas("kb", "lookup", kb, "Mercury", "--json", "--limit", 1).out)) == words(
        "id name type description popularity wikidata relations alias similarity prior"
    )


def test_scores_of_clusters(sameas, examples):
    gold = examples / "customer-labels.csv"
    scores = json.loads(sameas("evaluate", gold, gold, "--json").out)
    assert set(scores) == words(
        "rows unlabelled_rows gold_clusters predicted_clusters b_cubed pairwise intervals causes"
    )
    assert set(scores["b_cubed"]) == set(scores["pairwise"]) == SCORE
    assert set(scores["intervals"]) == {"b_cubed", "pairwise"}
    assert set(scores["causes"]) == {"wrong merge", "wrong split"}


def test_scores_of_links(sameas, examples, kb, tmp_path):
    gold, answers = examples / "mercury" / "labelled.jsonl", tmp_path / "answers.jsonl"
    sameas("link", gold, "--kb", kb, "-o", answers)
    scores = json.loads(sameas("evaluate", gold, answers, "--against", answers, "--json").out)
    assert set(scores.pop("differences")["end_to_end"]) == {"difference", "interval", "p_value"}
    assert set(scores.pop("against")) == set(scores)
    assert set(scores["intervals"]) == ACCURACIES | LINK_SCORES | NIL_CLUSTER_SCORES
    assert set(scores) - set(scores["intervals"]) == words(
        "documents mentions in_kb_mentions unanswered_mentions extra_mentions calibration_error intervals causes"
    )
    assert set(scores["intervals"]) <= set(scores)
    assert all(set(scores[name]) == SCORE for name in LINK_SCORES)
    assert set(scores["causes"]) == {"no candidate", "wrong candidate", "false NIL", "missed NIL", "wrong span"} | {
        "missed mention",
        "extra mention",
    }
