import csv
import gzip
import io
import json
import sys

import pytest

TEXT = '🎉 Smith & co, AT&amp;T and "Lima"\r\nthen Bogota\u0301'


def documents(outcome):
    assert outcome.code == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


@pytest.mark.parametrize("way", ["option", "file", "utf-16", "gzip", "stdin", "jsonl", "jsonl on stdin", "column"])
def test_text_and_offsets_are_the_same_through_every_input(sameas, tmp_path, monkeypatch, way):
    table = io.StringIO()
    csv.writer(table).writerows([("id", "body"), ("007", TEXT)])
    line = json.dumps({"text": TEXT}).encode()
    name, data, arguments = {
        "option": (None, b"", ["--text", TEXT]),
        "file": ("a.txt", TEXT.encode(), []),
        "utf-16": ("a.txt", TEXT.encode("utf-16"), []),
        "gzip": ("a.txt.gz", gzip.compress(TEXT.encode()), []),
        "stdin": (None, TEXT.encode(), []),
        "jsonl": ("a.jsonl", line, []),
        "jsonl on stdin": (None, line, ["-"]),
        "column": ("a.csv", table.getvalue().encode(), ["--text-column", "body"]),
    }[way]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
    if name:
        (tmp_path / name).write_bytes(data)
        arguments.append(tmp_path / name)
    (document,) = documents(sameas("link", *arguments))
    assert document["text"] == TEXT
    assert [TEXT[m["start"] : m["end"]] for m in document["mentions"]] == ["Smith", "AT&amp;T", "Lima", "Bogota\u0301"]


@pytest.mark.parametrize("scorer", ["linear", "boosted"])
def test_build_train_link_and_evaluate_the_example(sameas, examples, tmp_path, scorer):
    kb, model, out, labelled = (
        tmp_path / "kb",
        tmp_path / "model",
        tmp_path / "out.jsonl",
        examples / "mercury/labelled.jsonl",
    )
    sameas("kb", "build", examples / "mercury/kb", "-o", kb)
    training = sameas("train", "link", labelled, "--kb", kb, "--scorer", scorer, "-o", model)
    assert "Held-out in-KB accuracy" in training.err and ("Too few" in training.err) == (scorer == "boosted")
    sameas("link", labelled, "--kb", kb, "--model", model, "-o", out)
    assert json.loads(sameas("evaluate", labelled, out, "--json").out)["overall_accuracy"] > 0.9


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("missing.txt", None, "no such file"),
        ("empty.txt", b"", "empty"),
        ("empty.jsonl", b"\n", "no documents"),
        ("bad.jsonl", b'{"text": "Lima"}\n{"text": ', "line 2"),
        ("table.csv", b"id,body\n1,Lima\n", "--text-column"),
        ("paper.pdf", b"%PDF-1.7", "not a whole PDF"),
        ("old.doc", b"\xd0\xcf\x11\xe0", "Save it as docx"),
    ],
)
def test_bad_input_is_explained_and_the_old_output_survives(sameas, tmp_path, name, data, message):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    (out := tmp_path / "out.jsonl").write_text("earlier")
    before = sorted(tmp_path.iterdir())
    outcome = sameas("link", tmp_path / name, "-o", out)
    assert outcome.code == 2 and name in outcome.err and message in outcome.err
    assert (out.read_text(), sorted(tmp_path.iterdir())) == ("earlier", before)


def test_an_input_is_never_overwritten(sameas, tmp_path):
    (path := tmp_path / "gold.jsonl").write_text('{"text": "Lima"}')
    assert sameas("link", path, "-o", path).code == sameas("train", "link", path, "-o", path).code == 2
    assert path.read_text() == '{"text": "Lima"}'


def test_a_terminal_gets_reasons_and_obeys_nothing_in_the_text(sameas, monkeypatch):
    monkeypatch.setattr("sameas.cli.linking.outputs.wants_readable_view", lambda: True)
    shown = sameas("link", "--text", "[bold]\x1b[2J Cambridge, Massachusetts").out
    assert "[bold]" in shown and "\x1b" not in shown and "is in" in shown


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_indented_json_from_a_pipe_is_not_taken_for_text(sameas, monkeypatch, encoding):
    data = json.dumps([{"text": "Lima"}, {"text": "Oslo"}], indent=4).encode(encoding)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Pipe(data))))
    assert [document["text"] for document in documents(sameas("link"))] == ["Lima", "Oslo"]


@pytest.mark.parametrize(
    ("name", "data", "options", "text"),
    [
        ("a.txt", b"PAR1 is a receptor.", [], "PAR1 is a receptor."),
        ("a.jsonl", '{"text": "São"}'.encode("cp850"), ["--encoding", "cp850"], "São"),
        ("a.jsonl", b'{"text": "Lima", "mentions": [{"start": 0, "end": 4, "entity": ["a", "b"]}]}', [], "Lima"),
    ],
    ids=["a start like Parquet's", "a named encoding", "a label that is no id"],
)
def test_unusual_but_sound_input_is_linked(sameas, tmp_path, name, data, options, text):
    (tmp_path / name).write_bytes(data)
    assert documents(sameas("link", tmp_path / name, *options))[0]["text"] == text


def test_every_cell_of_a_row_is_kept(sameas, tmp_path):
    (path := tmp_path / "a.csv").write_text("id,ID,text,text_column,body\na,b,c,d,Lima\n")
    (document,) = documents(sameas("link", path, "--text-column", "body"))
    del document["mentions"]
    assert document == {"id": "a", "ID": "b", "text_column_column": "c", "text_column": "d", "text": "Lima"}


def test_a_missing_file_or_an_unwritable_format_stops_the_job_before_any_answer(sameas, tmp_path):
    (path := tmp_path / "a.txt").write_text("Lima")
    for arguments in ([tmp_path / "missing.txt"], ["-o", tmp_path / "out.xls"]):
        outcome = sameas("link", path, *arguments)
        assert (outcome.code, outcome.out, list(tmp_path.iterdir())) == (2, "", [path])


def test_the_gazetteer_and_the_built_in_weights_can_be_named(sameas):
    named = sameas("link", "--kb", "gazetteer", "--model", "built-in", "--text", "Paris, Texas")
    assert documents(named) == documents(sameas("link", "--text", "Paris, Texas"))


def test_a_description_loses_its_full_stop_before_the_id(sameas, tmp_path, monkeypatch):
    (tmp_path / "kb.csv").write_text("id,name,description\na,Acme,A firm.\nb,Borax,In the U.S.\n")
    sameas("kb", "build", tmp_path / "kb.csv", "-o", tmp_path / "kb")
    monkeypatch.setattr("sameas.cli.linking.outputs.wants_readable_view", lambda: True)
    shown = sameas("link", "--kb", tmp_path / "kb", "--text", "Acme sells Borax").out
    assert "A firm, id=a" in shown and "In the U.S., id=b" in shown
