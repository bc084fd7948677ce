import pytest

from sameas import SameasError, evaluate
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.corpora.reading import read_documents

SOURCE = """<DOC>
<DOCID> Lima_01.LDC2009T13 </DOCID>
<TEXT><post author="Okafor">
Limassol 🎉 is not Lima, and Lima has no AT&amp;T or Port
  Authority.
</TEXT>
</DOC>
"""
FIRST, SECOND = SOURCE.index("Lima,"), SOURCE.index("Lima has")


def query(key, name, *offsets, document="Lima_01.LDC2009T13"):
    where = "<beg>{}</beg><end>{}</end>".format(*offsets) if offsets else ""
    return f'<query id="{key}"><name>{name}</name><docid>{document}</docid>{where}</query>\n'


@pytest.fixture
def write(tmp_path):
    (tmp_path / "source_documents").mkdir()
    (tmp_path / "source_documents" / "Lima_01.sgm").write_bytes(SOURCE.encode())

    def queries(*elements):
        (path := tmp_path / "queries.xml").write_text(
            f"<?xml version='1.0'?>\n<kbpentlink>\n{''.join(elements)}</kbpentlink>"
        )
        return path

    return queries


def read(path, **options):
    return list(read_documents(path, CorpusOptions(**{"labels": False} | options)))


@pytest.mark.parametrize(
    ("name", "offsets", "start", "found", "warning"),
    [
        ("Lima", (SECOND, SECOND + 3), SECOND, "Lima", ""),
        ("Lima", (SECOND, SECOND + 4), SECOND, "Lima", ""),
        ("Lima", (SECOND + 3, SECOND + 6), SECOND, "Lima", ""),
        ("Lima", (SECOND + 9, SECOND + 12), SECOND, "Lima", "are not at their offsets"),
        ("Lima", (), FIRST, "Lima", ""),
        ("LIMA", (), FIRST, "Lima", ""),
        ("AT&amp;T", (), SOURCE.index("AT&"), "AT&amp;T", ""),
        ("Port Authority", (), SOURCE.index("Port"), "Port\n  Authority", ""),
        ("Okafor", (), SOURCE.index("Okafor"), "Okafor", ""),
        ("Quito", (), len(SOURCE) + 1, "Quito", "are not in their documents"),
    ],
    ids=["inclusive", "exclusive", "bytes", "astray", "absent", "case", "escaped", "broken", "attribute", "missing"],
)
def test_offsets_are_checked_against_the_name(write, caplog, name, offsets, start, found, warning):
    (document,) = read(write(query("a", name, *offsets), query("b", "Limassol")))
    assert document["mentions"][0] == {"start": start, "end": start + len(found), "query": "a"}
    assert document["text"][start : start + len(found)] == found
    assert "DOC" not in document["text"]
    assert warning in caplog.text if warning else "WARNING" not in caplog.text


def test_sources_saved_with_crlf_or_many_to_a_file(write, tmp_path, caplog):
    path = write(query("a", "Lima", SECOND, SECOND + 3))
    (many := tmp_path / "collection").write_bytes(f'<DOC id="x">\nLima</DOC>\n{SOURCE}'.replace("\n", "\r\n").encode())
    (document,) = read(path, sources=many)
    assert document["text"][document["mentions"][0]["start"] :].startswith("Lima has")
    assert "WARNING" not in caplog.text


def test_the_gold_beside_the_queries_is_found_and_answers_are_not_taken_for_it(write, tmp_path):
    path = write(query("a", "Lima"), query("b", "Okafor"))
    (tmp_path / "answers.tab").write_text("a\tE0000002\tGPE\t0.9\nb\tNIL1\tPER\t0.8\n")
    (plain := tmp_path / "plain.tab").write_text("a E0000002\nb NIL\n")
    (gold := tmp_path / "gold.tab").write_text(
        "query_id\tentity_id\ttype\na\tE0000001\tGPE\tNW\tNO\nb\tNIL7\tPER\tWB\tNO\n"
    )
    with pytest.raises(SameasError, match="its gold could be any of"):
        read(path, labels=True)
    assert evaluate(path, plain)["overall_accuracy"] == 0.5
    plain.unlink()
    for labelled in (path, gold):
        mentions = read(labelled, labels=True)[0]["mentions"]
        assert [(one["entity"], one.get("cluster")) for one in mentions] == [("E0000001", None), (None, "NIL7")]
        assert [set(one) for one in read(labelled)[0]["mentions"]] == [{"start", "end", "query"}] * 2


@pytest.mark.parametrize(
    ("elements", "message"),
    [
        ([query("a", "Lima"), query("a", "Lima")], "line 4: the id 'a' is that of an earlier query"),
        ([query("a", "")], "line 3: a <query> needs"),
        ([query("a", "Lima", 9, "x")], "line 3: the query 'a' has <beg> '9' and <end> 'x'"),
        ([query("a", "AT&T")], "line 3: the XML is damaged"),
        ([query("a", "Lima", document="gone")], "not beside it: 'gone'"),
        ([query("a", "Quito")], "right source documents"),
        ([], "there is no <query>"),
    ],
)
def test_faults_are_named(write, elements, message):
    with pytest.raises(SameasError, match=message):
        read(write(*elements))


def test_external_entities_are_refused(tmp_path):
    (path := tmp_path / "q.xml").write_text(
        f'<!DOCTYPE k [<!ENTITY a SYSTEM "b">]><kbpentlink>{query("q", "&a;")}</kbpentlink>'
    )
    with pytest.raises(SameasError, match="is external"):
        read(path)


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ("a\tE0000001\n", "lacks 1 of the 2 queries of .*gold.tab: 'b'"),
        ("a\tE0000001\nb\tNIL\nb\tE0000001\n", "the query 'b' has two answers"),
        ("a\tE0000001\nb\n", "line 2: 'b' does not fit"),
        ("d\t0\t3\tE0000001\n", "only by the ids of TAC queries"),
    ],
)
def test_link_files_that_do_not_match_up_are_refused(tmp_path, answers, message):
    (gold := tmp_path / "gold.tab").write_text("a\tE0000001\nb\tNIL1\n")
    (predicted := tmp_path / "out.tab").write_text(answers)
    with pytest.raises(SameasError, match=message):
        evaluate(gold, predicted)


@pytest.mark.parametrize(("year", "queries", "nil", "framed"), [(2011, 2250, 1126, 0), (2012, 2226, 1049, 2224)])
def test_the_real_queries_and_gold(shared_data, year, queries, nil, framed):
    path = shared_data / "formats" / "tac" / f"tac_{year}_kbp_english_evaluation_entity_linking_queries.xml"
    mentions = [mention for document in read(path, labels=True, texts=False) for mention in document["mentions"]]
    assert (len(mentions), sum(mention["entity"] is None for mention in mentions)) == (queries, nil)
    assert sum(one["end"] - one["start"] == len(one["text"]) for one in mentions if "start" in one) == framed
