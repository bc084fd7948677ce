import operator
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from sameas import KnowledgeBase, Linker, SameasError
from sameas.kb.building import inputs, pipeline
from sameas.kb.building.indexing import draft, draft_kb, edges, entities, names, words
from sameas.kb.building.inputs import memory_bytes
from sameas.kb.workspace import Workspace
from sameas.runtime import processes
from sameas.text.words import content_codes

OBO = 'format-version: 1.2\n\n[Term]\nid: T:1\nname: asthma\ndef: "Wheezing." []\nsynonym: "wheeze" EXACT []\n'


def arrays(path):
    return {file.name: file.read_bytes() for file in path.glob("base-*/*")}


def generated(size=300):
    random = np.random.default_rng(0)
    vocabulary = ["".join(random.choice(list("aeioklmnst"), 6)).title() for _ in range(150)]

    def phrases(length):
        return [" ".join(random.choice(vocabulary, length)) for _ in range(size)]

    def ends():
        return (random.integers(size, size=size) * random.random(size) ** 3).astype(int)

    return (
        pa.table({"id": range(size), "name": phrases(1), "text": phrases(6), "area": random.random(size)}),
        pa.table({"alias": phrases(2), "id": ends(), "count": ends()}),
        pa.table({"source": ends(), "target": ends()}),
        pa.table({"source": range(size), "relation": ["in"] * size, "target": ends()}),
    )


def test_the_kb_is_the_same_in_short_runs_in_workers_and_with_rows_shuffled(tmp_path, monkeypatch):
    tables = generated()
    KnowledgeBase.build(*tables, path=tmp_path / "whole", threads=1)
    batches = draft.batches
    monkeypatch.setattr(draft, "batches", lambda database, query, rows: batches(database, query, 50))
    for module, name, value in [
        (draft, "_CHUNK_BYTES", 2000),
        (entities, "_TEXT_BYTES", 4000),
        (edges, "_EDGES_SORTED", 1 << 23),
        *((module, "CHUNK", 400) for module in (names, words)),
        *((module, "_NAMES_A_JOB", 70) for module in (names, words)),
    ]:
        monkeypatch.setattr(module, name, value)
    # Only the mentions are found in workers, since each pool takes seconds to start.
    alone = Workspace.map
    monkeypatch.setattr(
        Workspace,
        "map",
        lambda self, work, jobs: (
            processes.map_in_workers(processes.process_pool(2), work, jobs, 4)
            if work is operator.call and self.kind == "index"
            else alone(self, work, jobs)
        ),
    )
    shuffled = [table.take(np.random.default_rng(1).permutation(len(table))) for table in tables]
    KnowledgeBase.build(*shuffled, path=tmp_path / "runs", threads=1)
    assert arrays(tmp_path / "runs") == arrays(tmp_path / "whole") != {}


def test_a_killed_build_keeps_the_old_kb_and_goes_on(sameas, examples, tmp_path, monkeypatch):
    source, path = examples / "mercury" / "kb", tmp_path / "kb"
    KnowledgeBase.build([{"id": "old", "name": "Old"}], path=path)
    script = (
        "import os, sys, sameas; from sameas.kb.building.indexing import names;"
        " names._inverted = lambda *_: os._exit(9);"
        "sameas.KnowledgeBase.build(sys.argv[1], path=sys.argv[2], replace=True)"
    )
    assert subprocess.run([sys.executable, "-c", script, source, path]).returncode == 9
    assert list(KnowledgeBase(path)) == ["old"]
    with monkeypatch.context() as patch:
        patch.setattr("sameas.kb.sources.tables.given.table_parts", None)
        patch.setattr(entities, "trie_of", None)
        assert sameas("kb", "build", source, "-o", path).code == 2  # and the work is kept
        assert "Going on from where" in sameas("kb", "build", source, "-o", path, "--replace").err
    KnowledgeBase.build(source, path=tmp_path / "unbroken")
    assert arrays(path) == arrays(tmp_path / "unbroken")
    assert not (path / ".sameas-build").exists()


def test_a_build_that_was_stopped_while_it_published_can_be_run_again(examples, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("sameas.kb.store.checksums.trust", interrupt)
        KnowledgeBase.build(examples / "mercury" / "kb", path=tmp_path / "kb")
    assert "nasa" in KnowledgeBase.build(examples / "mercury" / "kb", path=tmp_path / "kb")


def test_a_stopped_build_is_no_kb_and_starts_afresh_if_its_source_changed(tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    (source := tmp_path / "entities.csv").write_text("id,name\n1,Oslo\n")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pipeline, "index", interrupt)
        KnowledgeBase.build(source, path=tmp_path / "kb")
    with pytest.raises(SameasError, match="has not finished"):
        KnowledgeBase(tmp_path / "kb")
    source.write_text("id,name\n2,Lima\n")
    os.utime(source, (1, 1))
    assert list(KnowledgeBase.build(source, path=tmp_path / "kb")) == ["2"]


def test_sources_are_told_by_content_and_merged_with_the_tables_first(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "terms.txt").write_text(OBO)
    (tmp_path / "entities.csv").write_text("id,name,popularity\nT:1,Asthma,7\nT:2,Gout,\n")
    (tmp_path / "links.csv").write_text("source,target\nT:2,T:1\n")
    kb = KnowledgeBase.build(tmp_path)
    found = kb.lookup("wheeze")[0]
    assert (found["name"], found["description"], found["popularity"], len(kb)) == ("Asthma", "Wheezing.", 7, 2)
    (tmp_path / "more.obo").write_text(OBO.replace("T:1", "T:3").replace("asthma", "croup"))
    kb.update(tmp_path / "more.obo")
    assert kb.lookup("croup")[0]["id"] == "T:3"


def test_a_source_gives_counts_of_its_own_and_trains_a_linker_before_the_kb_is_published(tmp_path, monkeypatch, caplog):
    def read_pages(step):
        for id in ("Mars", "Venus", "Pluto"):
            step.add("entities", id=id, name=id, description="Near Mars")
        step.add("entities", id="nameless", type="planet")
        step.add("dropped", id="Pluto")
        step.add("mentions", source="Venus", target="Mars", count=5)
        step.add("words", id="Mars", word=content_codes("rust")[0], count=3)
        step.add("aliases", alias="Red Planet", id="Mars", count=2)
        for alias in ("Mars", "mars"):
            step.add("occurrences", alias=alias, occurrences=4, linked=1)
        step.add("draft_entities", id="Venus", name="Venus")
        step.skip("page 7", "it has no title")

    def extract(paths, workspace, options):
        workspace.run("pages", read_pages)

    def train_own_linker(indexed, workspace, options):
        assert not (tmp_path / "kb" / "manifest.json").exists()
        held_out, kb = draft_kb(workspace), indexed()
        assert kb.lookup("Red Planet") and list(held_out) == ["Venus"]
        (kb.folder / "linker.model").write_text("weights")
        return {"accuracy": 0.9}

    monkeypatch.setattr(inputs, "kind_of", lambda path: "mediawiki")
    monkeypatch.setitem(inputs.KINDS, "mediawiki", SimpleNamespace(extract=extract))
    monkeypatch.setitem(pipeline.TRAINERS, "mediawiki", train_own_linker)
    (tmp_path / "dump").touch()
    kb = KnowledgeBase.build(tmp_path / "dump", path=tmp_path / "kb")
    segment, facts = kb.snapshot.segment, kb.info()
    assert (sorted(kb), facts["text_mentions"], facts["linker"]) == (["Mars", "Venus"], 5, {"accuracy": 0.9})
    assert facts["alias_sources"] == ["names", "mediawiki"]
    mars = segment.names.keys["mars"]
    assert segment.names.linked[mars] / segment.names.occurrences[mars] == 0.25
    assert content_codes("rust")[0] in segment.text_words.word
    assert "1 bad page or record:\n  page 7: it has no title" in caplog.text
    kb.update(remove="Venus")
    assert kb.copy(tmp_path / "copy").snapshot.model == b"weights"


def test_types_filter_a_table(sameas, tmp_path):
    (source := tmp_path / "things.csv").write_text("id,name,type,origin\n1,Oslo,Town,3\n2,Ibsen,person,4\n")
    assert sameas("kb", "build", source, "--type", "town", "-o", tmp_path / "kb").code == 0
    kb = KnowledgeBase(tmp_path / "kb")
    assert (list(kb), kb.info()["numeric_columns"]) == (["1"], ["origin"])
    assert "no entities of these types" in sameas("kb", "build", source, "--type", "ship", "-o", tmp_path / "new").err


def test_three_rows_of_ids_and_names_make_a_usable_kb(sameas, tmp_path):
    (source := tmp_path / "it's [a] list.csv").write_text("id,name\n1,Acme Institute\n2,Borealis\n3,Ana Reyes\n")
    assert sameas("kb", "build", source, "-o", path := tmp_path / "it's [a]=b.kb").code == 0
    mentions = Linker(path).link("Ana Reyes left Borealis for the Acme Institute.")["mentions"]
    assert [mention["entity"] for mention in mentions] == ["3", "2", "1"]


def test_memory_is_given_in_any_usual_way():
    assert {memory_bytes(amount) for amount in ("2GB", "2 g", "2048MiB", 2, "2.0")} == {2 << 30}
    for amount in ("lots", "-1", "20MB", "4000000000"):
        with pytest.raises(SameasError, match="memory"):
            memory_bytes(amount)
