import gzip
import json

import pytest

from sameas import SameasError
from sameas.formats.corpora.reading import read_documents
from sameas.formats.documents.io import write_documents

DOCUMENTS = [
    {"id": "a", "text": "Zürich \u2028 & <b>\r\n", "mentions": [{"start": 0, "end": 6, "entity": "007"}], "kept": [1]},
    {"text": ""},
]
LINES = "".join(json.dumps(document, ensure_ascii=False) + "\n" for document in DOCUMENTS)


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode(),
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace("\n", "\r\n\r\n").encode(),
        gzip.compress(LINES.encode()),
        json.dumps(DOCUMENTS, indent=2).encode(),
        LINES.replace('"end": 6', '"end": 6.0').encode(),
    ],
    ids=["plain", "mark", "utf-16", "blank lines", "gzip", "array", "float offset"],
)
def test_documents_are_the_same_however_saved(tmp_path, data):
    (path := tmp_path / "d.jsonl").write_bytes(data)
    assert list(read_documents(path)) == DOCUMENTS


def test_written_documents_read_back_even_with_a_lone_surrogate(tmp_path):
    documents = [*DOCUMENTS, {"text": "half \ud83c of a pair"}]
    write_documents(documents, tmp_path / "d.jsonl.gz")
    assert list(read_documents(tmp_path / "d.jsonl.gz")) == documents


def test_a_numeric_entity_is_an_id(tmp_path):
    (path := tmp_path / "d.jsonl").write_text('{"text": "ab", "mentions": [{"start": 0, "end": 1, "entity": 42}]}')
    assert next(read_documents(path))["mentions"][0]["entity"] == "42"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "ab"', "line 2: this is not valid JSON"),
        ('"ab"', "line 2: a document must be an object"),
        ('{"id": "x", "body": "ab"}', "line 2, document 'x': it has no \"text\" key .its keys: id, body"),
        ('{"text": 3}', "not a string"),
        ('{"text": "ab", "mentions": null}', "must be a list"),
        ('{"text": "ab", "mentions": [{"start": 0}]}', "needs whole numbers"),
        ('{"text": "ab", "mentions": [{"start": 0, "end": true}]}', "needs whole numbers"),
        ('{"id": "x", "text": "ab", "mentions": [{"start": 2, "end": 1}]}', "'x': the span 2-1 is reversed"),
        ('{"id": "x", "text": "ab", "mentions": [{"start": 1, "end": 3}]}', "'x': the span 1-3 lies outside"),
        ('{"text": "ab", "mentions": [{"start": 0, "end": 1, "entity": []}]}', "must be an id"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, line, message):
    (path := tmp_path / "d.jsonl").write_text(f'{{"text": "fine"}}\n{line}\n')
    with pytest.raises(SameasError, match=message):
        list(read_documents(path))
