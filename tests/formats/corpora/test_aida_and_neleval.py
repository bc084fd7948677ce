import gzip
import json

import pytest

from sameas import SameasError
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.corpora.reading import read_documents
from sameas.formats.corpora.recognition import corpus_kind

AIDA = """-DOCSTART- (1 Ferry)
"
São\tB\tSão Paulo\tS\\u00e3o_Paulo
Paulo\tI\tSão Paulo\tS\\u00e3o_Paulo
AT&T\tB\tAT&T\tAT\\u0026T\thttp://en.wikipedia.org/wiki/AT%26T\t17\t/m/0

Okafor\tB\tOkafor\t--NME--

-DOCSTART- (2testb Rain)
Rain
"""
DOCUMENTS = [
    {
        "id": "1 Ferry",
        "text": '" São Paulo AT&T\nOkafor',
        "mentions": [
            {"start": 2, "end": 11, "entity": "São_Paulo"},
            {"start": 12, "end": 16, "entity": "AT&T"},
            {"start": 17, "end": 23, "entity": None},
        ],
    },
    {"id": "2testb Rain", "text": "Rain", "mentions": []},
]


def read(folder, content, **options):
    (folder / "corpus").write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_documents(folder / "corpus", CorpusOptions(**options)))


@pytest.mark.parametrize(
    "content",
    [AIDA, AIDA.replace("\n", "\r\n").encode("utf-8-sig"), AIDA.encode("utf-16"), gzip.compress(AIDA.encode())],
    ids=["plain", "Windows", "UTF-16", "gzip"],
)
def test_aida_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == DOCUMENTS


def test_convert_takes_one_part_of_aida(sameas, tmp_path):
    (path := tmp_path / "aida.tsv").write_bytes(AIDA.encode())
    assert json.loads(sameas("convert", path, "--only", "testb").out) == DOCUMENTS[1]
    assert "No document has an id that matches 'testa'" in sameas("convert", path, "--only", "testa").err


@pytest.mark.parametrize("content", ["-DOCSTART- (d)\nOslo\tB\tOslo\n", "d\t0\t3\n"])
def test_spans_alone_are_unlabelled_and_not_nil(tmp_path, content):
    assert read(tmp_path, content, texts=False)[0]["mentions"] == [{"start": 0, "end": 4}]


def test_neleval_ends_are_inclusive_and_the_best_candidate_is_the_answer(tmp_path):
    (tmp_path / "d.txt").write_text("Oslo and Ann")
    oslo, ann = read(tmp_path, "d\t0\t3\ta\t0.2\tGPE\tb\t0.7\tGPE\nd\t9\t11\tNIL7\t1.0\tPER\n")[0]["mentions"]
    assert (oslo["end"], oslo["entity"], [one["entity"] for one in oslo["candidates"]]) == (4, "b", ["b", "a"])
    assert ann == {"start": 9, "end": 12, "entity": None, "cluster": "NIL7", "type": "PER", "confidence": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("-DOCSTART- -X- -X- O\n\nEU NNP B-NP B-ORG\n", "line 1: .*CoNLL 2003's own files have no links"),
        ("-DOCSTART- (d)\nthe\nCat\tI\tCat\tCat\n", "line 3: 'Cat"),
        ("-DOCSTART- (d)\nCat;B;Cat;Cat\n", "line 2: .*after tabs"),
        ("d,0,1,a\n", "no format of documents starts with 'd,0,1,a'"),
        ("d\t0\t1\ta\nd\t0\tx\ta\n", "line 2: 'd 0 x a' does not fit"),
        ("d\t0\t1\ta\tPER\t1.0\n", "line 1: .*a score such as 0.9"),
        ("d\t0\t4\ta\n", "ends are inclusive.*0-5 lies outside the text"),
        ("e\t0\t3\ta\n", "1 of its 1 documents are not beside it: 'e'.*--sources"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    (tmp_path / "d.txt").write_text("Oslo")
    with pytest.raises(SameasError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    "content",
    [
        "id\tyear\tcluster\n1\t1999\t0\n2\t1999\t0\n",
        "query_id\tcluster\nEL1\tNIL1\n",
        "NIF is at http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core# today.",
        "Result NIL\nThe match ended in a draw.\nNobody scored.",
        "We read <kbpentlink> files.",
        "",
    ],
)
def test_tables_and_prose_are_not_taken_for_corpora(content):
    assert corpus_kind(content.encode()) is None
