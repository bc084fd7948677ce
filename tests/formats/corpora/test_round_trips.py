"""Offsets, texts and labels survive every format that is written."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas import evaluate
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.corpora.reading import read_documents
from sameas.formats.corpora.writing import write_corpus


def document(key, text, *labels):
    mentions, start = [], 0
    for name, entity, *cluster in labels:
        start = text.index(name, start) + len(name)
        label = {"entity": entity} | ({"cluster": cluster[0]} if cluster else {})
        mentions.append({"start": start - len(name), "end": start} | label)
    return {"id": key, "text": text, "mentions": mentions}


DOCUMENTS = [
    document("tabs", "Oslo is cold.\tI left Oslo.\tOslo again.", *[("Oslo", "007")] * 3),
    document(
        "a/b c", "🎉🎉 Lima\r\nİzmir, Straße, Sa\u0303o\r\nPaulo", ("Lima", "Q2868"), ("Sa\u0303o\r\nPaulo", "São P")
    ),
    document(
        "../signs",
        'Marks & Spencer, AT&amp;T and "Lima" <b>\\',
        ("Marks & Spencer", "M&S <100%>"),
        ("AT&amp;T", None, "x y"),
        ('"Lima"', None, "other"),
    ),
    document("http://example.org/4", "Okafor", ("Okafor", None, "x y")),
    document("aux", "\ufeff Rome\u2028\x0c\n\n\n", ("Rome", "http://example.org/rome?a=1")),
]


def spans(documents):
    return [(d["id"], d["text"], [(m["start"], m["end"], m["entity"]) for m in d["mentions"]]) for d in documents]


def through(kind, documents, folder):
    write_corpus(documents, folder / "tac", "tac")
    if kind == "tac":
        return list(read_documents(folder / "tac" / "queries.xml"))
    write_corpus(documents, folder / "out.gz", kind)
    return list(read_documents(folder / "out.gz", CorpusOptions(sources=folder / "tac" / "source_documents")))


@pytest.mark.parametrize("kind", ["nif", "tac", "neleval"])
def test_awkward_texts_come_back(kind, tmp_path, caplog):
    read = through(kind, DOCUMENTS, tmp_path)
    assert spans(read) == spans(DOCUMENTS)
    assert evaluate(DOCUMENTS, read)["b_cubed_plus"]["f1"] == 1
    assert "WARNING" not in caplog.text
    assert {path.name for path in tmp_path.iterdir()} <= {"tac", "out.gz"}
    assert (tmp_path / "tac" / "source_documents" / "%61ux.txt").exists()  # aux.txt is a device on Windows


def test_a_link_file_alone_can_be_scored_end_to_end(tmp_path):
    write_corpus(DOCUMENTS, tmp_path / "out.tab", "tac")
    gold = [DOCUMENTS[0] | {"mentions": DOCUMENTS[0]["mentions"][:1]}, *DOCUMENTS[1:]]
    scores = evaluate(gold, tmp_path / "out.tab")["end_to_end"]
    assert (scores["precision"], scores["recall"]) == (5 / 7, 1)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from(["nif", "neleval"]), st.text(st.characters(min_codepoint=1, codec="utf-8"), min_size=1), st.data()
)
def test_any_text_and_span_come_back(tmp_path_factory, kind, text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    mention = {"start": start, "end": data.draw(st.integers(start + 1, len(text))), "entity": "e"}
    documents = [{"id": "d", "text": text, "mentions": [mention]}]
    assert spans(through(kind, documents, tmp_path_factory.mktemp("any"))) == spans(documents)


@pytest.mark.parametrize("kind", ["nif", "tac", "neleval"])
def test_nil_mentions_without_a_cluster_stay_apart(kind, tmp_path):
    read = through(kind, [document("d", "Ann, Ann", ("Ann", None), ("Ann", None))], tmp_path)
    assert len({mention["cluster"] for mention in read[0]["mentions"]}) == 2


@pytest.mark.parametrize(("kind", "name"), [("nif", "out.ttl"), ("neleval", "out.tsv"), ("tac", "out")])
def test_a_repeated_id_is_refused_and_nothing_is_left(sameas, tmp_path, kind, name):
    (source := tmp_path / "in.jsonl").write_text(f"{json.dumps(DOCUMENTS[0])}\n" * 2)
    outcome = sameas("convert", source, "--format", kind, "-o", tmp_path / name)
    assert (outcome.code, list(tmp_path.iterdir())) == (2, [source])
    assert "Two documents have the id 'tabs'" in outcome.err


def test_convert_overwrites_neither_input_nor_a_folder(sameas, tmp_path):
    (source := tmp_path / "in.jsonl").write_text(json.dumps(DOCUMENTS[0]))
    assert "would overwrite the input" in sameas("convert", source, "-o", source).err
    assert "exists already" in sameas("convert", source, "--format", "tac", "-o", tmp_path).err
    assert "--format" in sameas("convert", source, "-o", tmp_path / "out.tsv").err
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(("kind", "types"), [("tac", ["PER", "UKN"]), ("neleval", ["PER", "sailing boat"])])
def test_links_are_written_with_their_entities_types(sameas, tmp_path, kind, types):
    (tmp_path / "entities.csv").write_text("id,name,type\n1,Ada Quill,PER\n2,Grey Tern,sailing boat\n")
    sameas("kb", "build", tmp_path / "entities.csv", "-o", tmp_path / "kb")
    lines = sameas("link", "--kb", tmp_path / "kb", "--text", "Ada Quill owns Grey Tern.", "--format", kind).out
    assert [line.split("\t")[2 if kind == "tac" else 5] for line in lines.splitlines()] == types
