import csv
import json

import pytest

from sameas import KnowledgeBase
from sameas.formats.tables.io import read_table


@pytest.fixture(scope="module")
def kb(examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("harbour") / "kb"
    KnowledgeBase.build(examples / "harbour" / "kb", path=path)
    return path


@pytest.fixture
def march(examples):
    return examples / "harbour" / "march.jsonl"


def answers(lines, key):
    documents = map(json.loads, lines.splitlines())
    return {(one["id"], mention["text"]): mention.get(key) for one in documents for mention in one["mentions"]}


def test_edited_tables_are_accepted(sameas, kb, march, tmp_path):
    folder, grown = tmp_path / "new", tmp_path / "grown"
    sameas("link", march, "--kb", kb, "--new-entities", folder)
    rows = (folder / "entities.csv").read_text("utf-8").replace(",Ngozi Okafor,", ",Ngozi A. Okafor,", 1).splitlines()
    (folder / "entities.csv").write_text("\r\n".join(row for row in rows if "Brightwater" not in row), "utf-8-sig")
    assert sameas("kb", "update", kb, folder, "-o", grown).code == 0
    assert KnowledgeBase(grown).lookup("Okafor")[0]["name"] == "Ngozi A. Okafor"
    assert len(KnowledgeBase(grown)) == len(KnowledgeBase(kb)) + 3


def test_the_next_command_is_given_and_works_for_the_built_in_kb(sameas, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = sameas("link", "--text", "Paris welcomed Ada Trask.", "--new-entities", "new").err
    outcome = sameas(*said.partition("then: sameas")[2].split())
    assert (outcome.code, "warning" in outcome.err) == (0, False)
    assert KnowledgeBase("my.kb").lookup("Ada Trask")[0]["name"] == "Ada Trask"


def test_clustering_changes_no_link_and_old_clusters_do_not_linger(sameas, kb, march, tmp_path):
    plain, clustered = sameas("link", march, "--kb", kb).out, sameas("link", march, "--kb", kb, "--cluster-nil").out
    assert answers(plain, "entity") == answers(clustered, "entity")
    (tmp_path / "again.jsonl").write_text(clustered, "utf-8")
    assert "cluster" not in sameas("link", tmp_path / "again.jsonl", "--kb", kb).out


def test_pages_tables_and_terminals_show_clusters(sameas, kb, march, tmp_path, monkeypatch):
    sameas("link", march, "--kb", kb, "--cluster-nil", "-o", tmp_path / "out.html")
    assert "ngozi-okafor-" in (tmp_path / "out.html").read_text("utf-8")
    sameas("link", march, "--kb", kb, "--nil-rule", "string", "-o", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines()))
    assert all(bool(row["cluster"]) != bool(row["entity"]) for row in rows)
    assert len({row["cluster"] for row in rows if row["text"] == "Daniel Reyes"}) == 1
    monkeypatch.setattr("sameas.cli.linking.outputs.wants_readable_view", lambda: True)
    assert "cluster=ngozi-okafor-" in sameas("link", march, "--kb", kb, "--cluster-nil").out


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_table_written_in_parts_has_every_mention_in_order(sameas, kb, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("sameas.linking.inputs.tables._DOCUMENTS_A_PART", 2)
    texts = ["", "", "Ada Trask met Ngozi Okafor.", "", "", "", "They saw Port Ellery.", "So said Ada Trask."]
    source, output = tmp_path / "in.jsonl", tmp_path / f"out.{suffix}"
    source.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), "utf-8")
    assert sameas("link", source, "--kb", kb, "--cluster-nil", "-o", output).code == 0
    assert [(int(row["row"]), row["id"], row["text"]) for row in read_table(output).to_pylist()] == [
        (2, "3", "Ada Trask"),
        (2, "3", "Ngozi Okafor"),
        (6, "7", "Port Ellery"),
        (7, "8", "Ada Trask"),
    ]


def test_a_table_guards_formulas_on_request(sameas, kb, tmp_path):
    source, output = tmp_path / "in.jsonl", tmp_path / "out.csv"
    source.write_text(json.dumps({"text": "=LOVE sang.", "mentions": [{"start": 0, "end": 5}]}), "utf-8")
    for options, cell in ((["--verbatim"], "=LOVE"), ([], "'=LOVE"), (["--guard-formulas"], "'=LOVE")):
        sameas("link", source, "--kb", kb, "--cluster-nil", "-o", output, *options)
        (row,) = read_table(output).to_pylist()
        assert row["text"] == row["cluster_name"] == cell


def test_what_a_reference_kb_lacks_is_clustered_by_its_entity(sameas, kb, march, tmp_path):
    entities = [{"id": "E1", "name": "The Rovers"}, {"id": "port-ellery", "name": "Port Ellery"}]
    titles = [{"alias": "ellery-rovers", "id": "E1", "source": "wiki_title"}]
    KnowledgeBase.build(entities, titles, path=tmp_path / "small")
    out = sameas("link", march, "--kb", kb, "--reference-kb", tmp_path / "small", "--nil-rule", "string").out
    entity, cluster = answers(out, "entity"), answers(out, "cluster")
    assert (entity["m3", "Ellery Rovers"], entity["m7", "Port Ellery"]) == ("E1", "port-ellery")
    assert entity["m2", "Ellery General"] is None
    assert cluster["m2", "Ellery General"] == cluster["m1", "Ellery General Hospital"] == "ellery-general"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "{kb}/manifest.json"], "is inside"),
        (["-o", "{kb}/../kb/out.jsonl"], "is inside"),
        (["--new-entities", "{kb}/new"], "is inside"),
        (["--new-entities", "{tmp}/full"], "may hold edits"),
        (["--new-entities", "{tmp}/no/new"], "there is no folder"),
        (["--new-entities", "{tmp}/out", "-o", "{tmp}/out"], "new entities alone"),
        (["--cluster-nil", "-o", "{tmp}/no/out.csv"], "there is no folder"),
        (["--min-documents", "2"], "Add --new-entities"),
    ],
)
def test_bad_destinations_are_refused_before_any_answer(sameas, kb, march, tmp_path, options, message):
    (tmp_path / "full").mkdir()
    (tmp_path / "full" / "entities.csv").write_text("edited")
    before = sorted(kb.rglob("*"))
    outcome = sameas("link", march, "--kb", kb, *(option.format(kb=kb, tmp=tmp_path) for option in options))
    assert (outcome.code, outcome.out, sorted(kb.rglob("*"))) == (2, "", before)
    assert message in " ".join(outcome.err.split())
    assert "Documents:" not in outcome.err


def test_a_rerun_succeeds_and_replaces_no_edit(sameas, kb, march, tmp_path):
    command, entities = ("link", march, "--kb", kb, "--new-entities", tmp_path / "new"), tmp_path / "new/entities.csv"
    assert sameas(*command).code == 0
    (tmp_path / "new" / ".DS_Store").touch()
    assert sameas(*command).code == 0
    entities.write_bytes(edited := entities.read_bytes().replace(b"Ngozi", b"Ngosi"))
    outcome = sameas(*command)
    assert outcome.code == 2 and "may hold edits" in " ".join(outcome.err.split())
    assert entities.read_bytes() == edited and list(tmp_path.iterdir()) == [tmp_path / "new"]


def test_a_bad_document_leaves_no_output(sameas, kb, march, tmp_path):
    source = tmp_path / "in.jsonl"
    source.write_text(march.read_text("utf-8") + "{broken\n", "utf-8")
    outcome = sameas("link", source, "--kb", kb, "--new-entities", tmp_path / "new", "-o", tmp_path / "out.jsonl")
    assert outcome.code == 2
    assert list(tmp_path.iterdir()) == [source]
