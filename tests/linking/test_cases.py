"""Faults that users of other linkers have reported, one kind a test.

Spark needs a session, so its offsets are tested in tests/spark/test_on_executors.py. Time, and a KB of a million
entities, are measured by `python -m benchmarks.linking.scaling`; here the work and the memory are counted.
"""

import csv
import html.parser
import io
import json
import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sameas import KnowledgeBase, Linker, SameasError, cluster_nil
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.corpora.reading import read_documents
from sameas.formats.corpora.writing import write_corpus
from sameas.formats.tables.io import read_table, write_table
from sameas.linking.shortlist import LocalModel

COHERENCES = ["attention", "star", "single-link", "none"]
SIGNS = 'Marks & Spencer, AT&amp;T and "Lima"'
NAMES = {
    "Oslo is cold.\tI left Oslo.\tOslo again.": ["Oslo"] * 3,
    "🎉🎉 Lima": ["Lima"],
    "İzmir, Straße, Lima": ["İzmir", "Straße", "Lima"],
    "Bogota\u0301 and Sa\u0303o Paulo\r\nand\r\nLima": ["Bogota\u0301", "Sa\u0303o Paulo", "Lima"],
    SIGNS: ["Marks & Spencer", "AT&amp;T", "Lima"],
}
DOCUMENTS = [{"id": f"d{number}", "text": text} for number, text in enumerate(NAMES)]


def places(text):
    """Where the names are, worked out without the linker."""
    spans = [(0, 0)]
    for name in NAMES[text]:
        spans.append((start := text.index(name, spans[-1][1]), start + len(name)))
    return spans[1:]


EXPECTED = [(text, places(text)) for text in NAMES]


def spans(documents):
    return [(one["text"], [(m["start"], m["end"]) for m in one["mentions"]]) for one in documents]


def spans_of_rows(rows):
    """As `spans`, from a table of mentions, whose `text` must be the slice."""
    found = [(text, []) for text in NAMES]
    for row in rows:
        (text, listed), start, end = found[int(row["row"])], int(row["start"]), int(row["end"])
        assert text[start:end] == row["text"]
        listed.append((start, end))
    return found


def found(linker, text, key="text"):
    return [mention[key] for mention in linker.link(text)["mentions"]]


def lines(outcome):
    assert outcome.code == 0, outcome.err
    return [json.loads(line) for line in outcome.out.split("\n") if line]


@pytest.fixture
def jsonl(tmp_path):
    def write(documents):
        (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, documents)), "utf-8")
        return tmp_path / "in.jsonl"

    return write


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    """The server's routes, called in this process."""
    pytest.importorskip("fastapi")
    from fastapi.testclient import TestClient

    from sameas.server.access import Access
    from sameas.server.app import make_app
    from sameas.server.services import Services

    services = Services(None, None, None, tmp_path_factory.mktemp("reviews"), Access(), 1)
    with TestClient(make_app(services), base_url="http://127.0.0.1") as client:
        yield client


def spacy_with(**config):
    nlp = pytest.importorskip("spacy").blank("en")
    nlp.add_pipe("sameas", config=config)
    return nlp


class TestOffsetsAreIntoTheTextAsGiven:
    def test_in_python(self, gazetteer):
        linked = list(gazetteer.link_all(list(NAMES)))
        assert spans(linked) == spans(map(gazetteer.link, NAMES)) == spans(cluster_nil(linked).documents) == EXPECTED
        assert [[mention["text"] for mention in one["mentions"]] for one in linked] == list(NAMES.values())
        assert [mention["name"] for mention in linked[0]["mentions"]] == ["Oslo"] * 3

    @pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
    def test_in_a_data_frame(self, gazetteer, frame):
        assert spans_of_rows(pa.table(gazetteer.link_table(frame({"text": list(NAMES)}))).to_pylist()) == EXPECTED

    def test_as_an_option_and_on_standard_input(self, sameas, monkeypatch):
        for text, expected in EXPECTED:
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode()))))
            assert spans(lines(sameas("link", "--text", text))) == spans(lines(sameas("link"))) == [(text, expected)]

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
    def test_from_text_files(self, sameas, tmp_path, encoding):
        for one in DOCUMENTS:
            (tmp_path / f"{one['id']}.txt").write_bytes(one["text"].encode(encoding))
        assert spans(lines(sameas("link", *sorted(tmp_path.iterdir())))) == EXPECTED

    @pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl", "csv.gz"])
    def test_from_a_table_to_a_table(self, sameas, tmp_path, suffix):
        source, out = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
        write_table(pa.Table.from_pylist(DOCUMENTS), source)
        assert spans(lines(sameas("link", source, "--text-column", "text"))) == EXPECTED
        assert sameas("link", source, "--text-column", "text", "-o", out).code == 0
        read = spans(read_documents(out)) if suffix == "jsonl" else spans_of_rows(read_table(out).to_pylist())
        assert read == EXPECTED

    @pytest.mark.parametrize("kind", ["jsonl", "nif", "tac", "neleval"])
    def test_to_a_corpus_and_back(self, sameas, jsonl, tmp_path, kind):
        if kind == "nif":
            pytest.importorskip("pyoxigraph")
        source, texts = jsonl(DOCUMENTS), tmp_path / "tac" / "source_documents"
        assert sameas("link", source, "--format", "tac", "-o", tmp_path / "tac").code == 0
        out = tmp_path / "tac" / "queries.xml" if kind == "tac" else tmp_path / "out.gz"
        assert kind == "tac" or sameas("link", source, "--format", kind, "-o", out).code == 0
        assert spans(read_documents(out, CorpusOptions(sources=texts))) == EXPECTED
        assert spans(lines(sameas("link", out, "--sources", texts))) == EXPECTED

    def test_from_aida(self, sameas, tmp_path):
        rows = ["-DOCSTART- (1 A)", "🎉", "AT&amp;T\tB\tAT&amp;T\t--NME--", '"', "Lima\tB\tLima\tLima", '"']
        (path := tmp_path / "aida.tsv").write_bytes("\r\n".join(rows).encode())
        assert spans(lines(sameas("link", path))) == [('🎉 AT&amp;T " Lima "', [(2, 10), (13, 17)])]

    def test_in_a_saved_page(self, sameas, jsonl, tmp_path):
        class Page(html.parser.HTMLParser):
            def handle_data(self, data):
                if 'id="documents"' in (self.get_starttag_text() or "") and data.strip():
                    self.documents = json.loads(data)

        assert sameas("link", jsonl(DOCUMENTS), "-o", tmp_path / "out.html").code == 0
        (page := Page()).feed((tmp_path / "out.html").read_text("utf-8"))
        assert spans(page.documents) == EXPECTED

    def test_over_http(self, http):
        assert spans(http.post("/api/link", json=one).json() for one in DOCUMENTS) == EXPECTED
        assert spans(http.post("/api/link/batch", json={"documents": DOCUMENTS}).json()["documents"]) == EXPECTED

    def test_as_nif_over_http(self, http, tmp_path):
        pytest.importorskip("pyoxigraph")
        for document, expected in zip(DOCUMENTS, EXPECTED, strict=True):
            write_corpus([document | {"mentions": []}], path := tmp_path / "one.ttl", "nif")
            path.write_bytes(http.post("/nif", content=path.read_bytes()).content)
            assert spans(read_documents(path)) == [expected]

    def test_in_spacy(self):
        docs = spacy_with().pipe(NAMES)
        assert [(doc.text, [(e.start_char, e.end_char) for e in doc.ents]) for doc in docs] == EXPECTED


def test_blank_texts_keep_their_place_in_a_batch(gazetteer, sameas, jsonl, http):
    texts, expected = ["", " \r\n", "Rome\n\n\n"], [("", []), (" \r\n", []), ("Rome\n\n\n", [(0, 4)])]
    assert spans(gazetteer.link_all(texts)) == expected
    assert spans(lines(sameas("link", jsonl([{"text": text} for text in texts]), "--cluster-nil"))) == expected
    assert spans(http.post("/api/link/batch", json={"documents": texts}).json()["documents"]) == expected


@pytest.mark.parametrize("coherence", COHERENCES)
@pytest.mark.parametrize("text", ["Xqzzyk", " ", "?!", "\ud83c"])
def test_a_span_without_candidates_is_nil(coherence, text):
    (mention,) = Linker(coherence=coherence).link(text, [(0, len(text))])["mentions"]
    assert (mention["entity"], mention["name"], mention["candidates"]) == (None, None, [])


@pytest.mark.parametrize(("start", "end"), [(3, 1), (2, 9), (4, 5), (-1, 2), (2, 2)])
def test_a_bad_span_is_an_error_that_names_it_and_its_document(gazetteer, sameas, jsonl, http, start, end):
    document = {"id": "d7", "text": "Lima", "mentions": [{"start": start, "end": end}]}
    with pytest.raises(SameasError, match=(message := f"document 'd7': the span {start}-{end} ")):
        gazetteer.link(document)
    outcome, response = sameas("link", jsonl([document])), http.post("/api/link", json=document)
    assert (outcome.code, response.status_code) == (2, 400)
    assert message in outcome.err and message in response.json()["error"]


def test_aliases_that_overlap_give_mentions_that_do_not(tmp_path):
    kb = KnowledgeBase.build(pa.table({"id": ["ny", "ym"], "name": ["New York", "York Minster"]}), path=tmp_path / "kb")
    text = "the New York Minster replica"
    names = found(Linker(kb), text)
    assert names[0] == "New York" and set(names[1:]) <= {"Minster"}
    assert [entity.text for entity in spacy_with(kb=str(tmp_path / "kb"))(text).ents] == names


def test_a_name_may_hold_a_sentence_break(linker_of):
    linker, text = linker_of("Panic! At the Disco", "New York"), "I saw Panic! At the Disco. It was new. York was not."
    assert linker.link(text, [(6, 25)])["mentions"][0]["entity"] == "Panic! At the Disco"
    assert found(linker, text)[0] == "Panic! At the Disco" and "new. York" not in found(linker, text)


def test_a_long_text_is_linked_to_its_end(gazetteer):
    towns = ["Oslo", "Lima", "Quito", "Accra"]
    text = " ".join(f"We reached {towns[day % 4]} on day {day}." for day in range(20_000)) + " Then Paris, Texas."
    entities = found(gazetteer, text, "entity")
    assert (len(entities), entities[-2], None in entities) == (20_002, "4717560", False)


def test_the_work_grows_linearly_with_the_distinct_names_of_a_text(monkeypatch):
    """The model is quadratic in the names that it decides together."""
    linker, work = Linker(), []
    towns, decide = sorted({linker.kb[id]["name"] for id in sorted(linker.kb)[:3000]}), LocalModel.__call__

    def counted(local_model, passage, candidates):
        work[-1] += len(passage.names) ** 2
        return decide(local_model, passage, candidates)

    monkeypatch.setattr(LocalModel, "__call__", counted)
    for size in (300, 2400):
        work.append(0)
        linker.link(" ".join(f"We reached {town} by noon." for town in towns[:size]))
    assert 6 < work[1] / work[0] < 11


def test_a_context_that_does_not_fit_lowers_confidence(linker_of):
    linker = linker_of("Ana Reyes", description=["Singer whose first album won two awards"])
    texts = "Our plumber Ana Reyes fixed the boiler.", "Ana Reyes has a new album."
    low, high = (found(linker, text, "candidates")[0][0]["probability"] for text in texts)
    assert low < high - 0.15


@pytest.mark.parametrize("person", ["Tova Brandt", "Tova Acme", "Brandt"])
def test_an_unknown_person_beside_a_known_institute_is_nil(linker_of, person):
    mentions = linker_of("Acme Institute").link(f"Then {person} of Acme Institute spoke.")["mentions"]
    assert [(m["text"], m["entity"]) for m in mentions] == [(person, None), ("Acme Institute", "Acme Institute")]


@pytest.mark.parametrize("coherence", COHERENCES)
def test_an_ambiguous_name_has_sorted_probabilities_that_sum_to_at_most_one(coherence):
    mentions = Linker(coherence=coherence, candidates=99).link("Springfield, Paris and San Jose")["mentions"]
    assert len(mentions) == 3
    for mention in mentions:
        shares = [candidate["probability"] for candidate in mention["candidates"]]
        assert len(shares) > 1 and shares == sorted(shares, reverse=True) and shares[0] == mention["confidence"]
        assert 0.7 < sum(shares) + mention["nil_probability"] <= 1


@pytest.fixture
def drugs(sameas, tmp_path):
    (tmp_path / "drugs.csv").write_text("id,name\n01,Aspirin\n02,Ibuprofen\n03,Vitamin C\n", "utf-8")
    assert sameas("kb", "build", tmp_path / "drugs.csv", "-o", tmp_path / "kb").code == 0
    return tmp_path / "kb"


def test_one_command_makes_a_usable_kb_of_three_rows(sameas, drugs, tmp_path):
    assert lines(sameas("kb", "info", drugs))[0]["entities"] == 3
    assert [match["id"] for match in lines(sameas("kb", "lookup", drugs, "asprin"))] == ["01"]
    sameas("link", "--kb", drugs, "--text", "Take aspirin and vitamin C.", "-o", out := tmp_path / "out.csv")
    assert [row["entity"] for row in csv.DictReader(out.read_text("utf-8").splitlines())] == ["01", "03"]


def test_adding_renaming_and_removing_take_effect_with_no_rebuild(sameas, drugs, tmp_path):
    def after(*change):
        assert sameas("kb", "update", drugs, *change).code == 0
        (document,) = lines(sameas("link", "--kb", drugs, "--text", "Take codeine or morphine."))
        return {mention["text"]: mention["entity"] for mention in document["mentions"]}

    base = {path: path.stat().st_mtime_ns for path in drugs.glob("base-*/*")}
    for name in ("codeine", "morphine"):
        (tmp_path / "change.csv").write_text(f"id,name\n04,{name.title()}\n", "utf-8")
        assert after(tmp_path / "change.csv") == {name: "04"}
    assert after("--remove", "04") == {}
    assert base and base == {path: path.stat().st_mtime_ns for path in drugs.glob("base-*/*")}


def test_memory_for_a_sentence_does_not_grow_with_the_kb(tmp_path):
    peaks = []
    for size in (4_000, 40_000):
        names = ["Ana Reyes", *(f"Firm{number} Holdings" for number in range(size))]
        kb = KnowledgeBase.build(pa.table({"id": names, "name": names}), path=tmp_path / str(size))
        Linker(kb).link("Ana Reyes sang in Lima.")
        tracemalloc.start()
        assert found(Linker(kb), "Ana Reyes sang in Lima.", "entity") == ["Ana Reyes", None]
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 2 * peaks[0]


def test_an_answer_depends_on_no_batch_thread_worker_or_hash_seed(gazetteer, sameas, jsonl, monkeypatch):
    texts = ["Cambridge faces Boston.", "Cambridge is near London", "Springfield and Newton, Mass. are not in Georgia"]
    alone = [Linker().link(text) for text in texts]
    assert list(gazetteer.link_all(texts[::-1]))[::-1] == alone
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(gazetteer.link, texts * 20)) == alone * 20
    monkeypatch.setattr("sameas.linking.workers.SECONDS_ALONE", 0)
    many = [{"id": number, "text": text} for number, text in enumerate(texts * 100)]
    expected = [document | answer for document, answer in zip(many, alone * 100, strict=True)]
    assert all(lines(sameas("link", jsonl(many), "--threads", threads)) == expected for threads in (1, 2))
    command = [sys.executable, "-m", "sameas", "link", "--text", texts[-1]]
    for seed in "12":
        output = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True, check=True)
        assert json.loads(output.stdout) == alone[-1]
