"""Web pages, PDF, docx, folders and several text columns."""

import csv
import gzip
import json
import shutil
from pathlib import Path

import pytest

FAULTS = Path(__file__).parents[2] / "linking" / "faults"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def documents(outcome):
    assert outcome.code == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


def rows(path, *columns):
    return [
        tuple(row[name] for name in columns) for row in csv.DictReader(Path(path).read_text("utf-8-sig").splitlines())
    ]


@pytest.mark.parametrize("renamed", [False, True])
@pytest.mark.parametrize(
    ("name", "text", "places"),
    [
        ("page.html", "Floods hit São Paulo and New York, and Zürich.", ["São Paulo", "New York", "Zürich"]),
        ("report.pdf", "Floods hit Paris and Lyon.", ["Paris", "Lyon"]),
        ("report.docx", "Floods hit Paris and Lyon.", ["Paris", "Lyon"]),
    ],
)
def test_offsets_count_the_visible_text(sameas, name, text, places, renamed):
    write({"download": gzip.compress((FAULTS / name).read_bytes())})
    outcome = sameas("link", *["download" if renamed else FAULTS / name] * 2)
    document, _ = documents(outcome)
    assert document["text"] == text
    assert [text[m["start"] : m["end"]] for m in document["mentions"] if m["entity"]] == places
    assert outcome.err.count("extracted text") == 1


def test_a_folder_gives_its_documents_in_order_and_says_what_it_left_out(sameas):
    write({"in/b.txt": "Lima", "in/a/b.txt": "Oslo", "in/a/c.HTM": "<p>Rome", "in/z.md.gz": gzip.compress(b"Bern")})
    write({"in/.git/d.txt": "a", "in/._b.txt": "a", "in/~$report.docx": "a", "in/logo.png": "a", "in/empty.txt": ""})
    write({"in/cut.pdf": "%PDF-1.7"})
    shutil.copy(FAULTS / "report.docx", "in")
    Path("in/a/circle").symlink_to("..")
    outcome = sameas("link", "in", "-q")
    ids = ["in/a/b.txt", "in/a/c.HTM", "in/b.txt", "in/report.docx", "in/z.md.gz"]
    assert [document["id"] for document in documents(outcome)] == ids
    assert "empty.txt, logo.png" in outcome.err and "in/cut.pdf: this is not a whole PDF" in outcome.err
    assert "~$" not in outcome.err


def test_answers_in_the_folder_are_not_linked_again_and_a_document_is_not_overwritten(sameas):
    write({"a.txt": "Lima", "page.html": "<p>Oslo"})
    for output in ("out.jsonl", "out.jsonl", "out.csv", "out.csv"):
        outcome = sameas("link", ".", "-o", output)
        assert outcome.code == 0 and output not in outcome.err
    assert rows("out.csv", "id", "text") == [("a.txt", "Lima"), ("page.html", "Oslo")]
    outcome = sameas("link", ".", "-o", "page.html")
    assert outcome.code == 2 and "overwrite" in outcome.err and Path("page.html").read_text() == "<p>Oslo"


@pytest.mark.parametrize(
    ("files", "message"), [({"in/a.csv": "note\nLima"}, "--text-column"), ({"in/a.pdf": "%PDF-"}, "no document")]
)
def test_a_folder_with_nothing_to_link_is_an_error(sameas, files, message):
    write(files)
    outcome = sameas("link", "in", "-o", "out.csv")
    assert outcome.code == 2 and message in outcome.err and not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"in/a.csv": "id,note\n1,Lima\n", "in/b.csv": "id,note\n1,Oslo\n"}, ["--text-column", "note"]),
        ({"in/a.jsonl": '{"id": 1, "text": "Lima"}', "in/b.jsonl": '{"id": 1, "text": "Oslo"}'}, []),
    ],
)
def test_a_mention_names_its_file_where_ids_do_not(sameas, files, options):
    write(files)
    assert sameas("link", "in", *options, "-o", "out.csv").code == 0
    assert rows("out.csv", "id", "source_file") == [("1", name) for name in files]


def test_every_text_column_is_linked_as_one_document(sameas):
    write({"a.csv": 'id,subject,text\n7,Trip to Paris,"We drove through Texas, to Dallas."\n8,,Lima\n9,New,York\n'})
    arguments = ("link", "a.csv", "--text-column", "subject", "--text-column", "text", "--text-column", "Subject")
    first, second, third = documents(sameas(*arguments))
    assert first["text"] == "Trip to Paris | We drove through Texas, to Dallas."
    assert "Texas" in first["mentions"][0]["description"]
    assert (second["text"], second["subject"], second["text_column"]) == ("Lima", "", "Lima")
    assert "New York" not in [mention["name"] for mention in third["mentions"]]
    sameas(*arguments, "-o", "out.csv")
    assert rows("out.csv", "id", "source_column", "start", "end", "text")[:4] == [
        ("7", "subject", "8", "13", "Paris"),
        ("7", "text", "17", "22", "Texas"),
        ("7", "text", "27", "33", "Dallas"),
        ("8", "text", "0", "4", "Lima"),
    ]
    assert "no column 'body'" in sameas(*arguments, "--text-column", "body").err
