"""What a page says of its examples in words, checked in the folder that they were run in."""

import json
from pathlib import Path

import pytest

from sameas import KnowledgeBase, evaluate
from sameas.formats.tables.io import read_table


def answers(path, key):
    documents = map(json.loads, Path(path).read_text(encoding="utf-8").splitlines())
    return {(one["id"], mention["text"]): mention.get(key) for one in documents for mention in one["mentions"]}


def clustering(reader):
    assert read_table("matched.csv")["match"].to_pylist() == ["c14", "c16", "c19", ""]


def bibliographies(reader):
    assert read_table("clean.bib")["id"].to_pylist() == ["haas04", "nair98", "nair98b"]


def corpora(reader):
    gold = "examples/mercury/labelled.jsonl"
    reader.run(["sameas", "link", gold, "--kb", "mercury.kb", "-o", "direct.jsonl"])
    direct, converted = evaluate(gold, "direct.jsonl"), evaluate("gold.ttl", "answers.tsv")
    assert converted["end_to_end_with_nil"] == direct["end_to_end_with_nil"]
    assert converted["overall_accuracy"] > 0.9
    parts = (json.loads(Path(name).read_text(encoding="utf-8")) for name in ("train.jsonl", "testb.jsonl"))
    assert [document["id"] for document in parts] == ["1 Rain", "2testb Rain"]


def evaluation(reader):
    assert any("95% interval of the lead" in output for output in reader.outputs)
    assert Path("errors.csv").read_text(encoding="utf-8").startswith("cause,document,start,end,text,gold,predicted")


def tac(reader):
    command = ["sameas", "kb", "coverage", "wiki.kb", "data/2011/eval/tac_queries.xml", "--reference-kb", "tac.kb"]
    coverage = json.loads(reader.run([*command, "--json", "--quiet"]))
    assert coverage == {"mentions": 8, "mention_recall": 0.75, "gold_recall": 0.75, "unique": 0, "mean_ambiguity": 1.5}
    assert all(label in reader.outputs[-2] for label in ("in-KB", "overall", "B-cubed+"))
    scores = evaluate("data/2011/eval/tac_KB_links.tab", "attention.tab")
    # All is right but the name that is nobody's alias.
    assert (scores["in_kb_accuracy"], scores["overall_accuracy"], scores["nil_b_cubed"]["f1"]) == (6 / 8, 10 / 12, 1)
    assert scores["b_cubed_plus"]["precision"] == pytest.approx(10 / 12)


def tutorial(reader):
    mentions = read_table("mentions.csv").to_pylist()
    assert {one["text"]: one["entity"] for one in mentions} == {"Tova Brandt": "", "Mercury": "planet", "Sun": "sun"}


def unknown_names(reader):
    cluster = answers("march.linked.jsonl", "cluster")
    okafor, striker, treasurer = cluster["m1", "Ngozi Okafor"], *(cluster[id, "Daniel Reyes"] for id in ("m3", "m5"))
    assert (cluster["m2", "Okafor"], cluster["m4", "Daniel Reyes"]) == (okafor, striker)
    assert cluster["m6", "Daniel Reyes"] == treasurer != striker
    entity = answers("april.linked.jsonl", "entity")
    assert entity["a1", "Okafor"] == okafor
    assert (entity["a2", "Daniel Reyes"], entity["a3", "Daniel Reyes"]) == (striker, treasurer)
    assert entity["a4", "Brightwater"] == cluster["m8", "Brightwater Ferries"]
    assert entity["a4", "Tomas Lindqvist"] is None

    alone = answers("coreference.jsonl", "cluster")
    assert alone["m3", "Ellery Rovers"] == alone["m4", "Ellery Rovers"] != alone["m7", "Port Ellery"]
    assert alone["m3", "Daniel Reyes"] == alone["m4", "Daniel Reyes"] != alone["m5", "Daniel Reyes"]


def wikipedia(reader):
    plain, with_types = KnowledgeBase("simple.kb"), KnowledgeBase("with-types.kb")
    assert (len(plain), plain["Vessa"]["wikidata"], with_types["Vessa"]["wikidata"]) == (6, None, "Q1")
    reader.run(["sameas", "link", "--kb", "simple.kb", "--text", "Arden lies in Korrim.", "-o", "arden.jsonl"])
    mentions = json.loads(Path("arden.jsonl").read_text(encoding="utf-8"))["mentions"]
    assert [mention["entity"] for mention in mentions] == ["Arden_(Korrim)", "Korrim"]


OUTCOMES = {
    "bibliographies.md": bibliographies,
    "clustering.md": clustering,
    "corpora.md": corpora,
    "evaluation.md": evaluation,
    "tac.md": tac,
    "tutorial.md": tutorial,
    "unknown-names.md": unknown_names,
    "wikipedia.md": wikipedia,
}
