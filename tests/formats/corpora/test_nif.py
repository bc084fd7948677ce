import json

import pyoxigraph
import pytest

from sameas import SameasError, evaluate
from sameas.formats.corpora.nif import read_nif, write_nif
from sameas.formats.corpora.reading import read_documents
from sameas.formats.options import ReadOptions
from sameas.linking.inputs.files import input_documents

PREFIXES = """@prefix nif: <http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#> .
@prefix its: <http://www.w3.org/2005/11/its/rdf#> .
"""
CONTEXT = "http://example.org/request_0#char=0,15"


def turtle(*strings):
    """Each string is its offsets and what else is said of it."""
    lines = [
        f"<http://example.org/s{number}> nif:referenceContext <{CONTEXT}> ; nif:beginIndex {start} ; "
        f"nif:endIndex {end} ; {more} ."
        for number, (start, end, more) in enumerate(strings)
    ]
    return "\n".join([PREFIXES, *lines, f'<{CONTEXT}> a nif:Context ; nif:isString "🎉 AT&T in Lima."@en .'])


def mentions(*strings, **options):
    return read_nif(turtle(*strings), "in.ttl", **options)[0].get("mentions")


def test_labels_are_ids_or_clusters_in_the_order_of_the_text():
    strings = (
        (10, 14, "its:taIdentRef <http://aksw.org/notInWiki/Lima_2> ; its:taConfidence 0.5"),
        (2, 6, "its:taIdentRef <http://dbpedia.org/resource/AT%26T>"),
        (0, 15, "a nif:Sentence"),
    )
    assert mentions(*strings) == [
        {"start": 2, "end": 6, "entity": "AT&T", "iri": "http://dbpedia.org/resource/AT%26T"},
        {"start": 10, "end": 14, "entity": None, "cluster": "Lima_2", "confidence": 0.5},
    ]
    assert mentions(*strings, labels=False) == [{"start": 2, "end": 6}, {"start": 10, "end": 14}]


def test_a_text_without_marked_strings_leaves_them_to_be_found():
    assert mentions() is None


def test_the_most_confident_annotation_unit_is_the_label():
    units = (f"[ its:taIdentRef <http://www.wikidata.org/entity/Q{n}> ; its:taConfidence 0.{n} ]" for n in (1, 7, 2))
    assert mentions((10, 14, f"nif:annotationUnit {', '.join(units)}"))[0]["entity"] == "Q7"


def test_any_of_several_iris_is_right():
    both = "its:taIdentRef <http://dbpedia.org/resource/Lima>, <http://www.wikidata.org/entity/Q2868>"
    gold = read_nif(turtle((10, 14, both)), "gold")
    for entity, accuracy in (("Lima", 1), ("Q2868", 1), ("https://en.wikipedia.org/wiki/Lima", 1), ("Peru", 0)):
        answer = gold[0] | {"mentions": [{"start": 10, "end": 14, "entity": entity}]}
        assert evaluate(gold, [answer])["in_kb_accuracy"] == accuracy


@pytest.mark.parametrize("start", [10, 11, 13], ids=["code points", "UTF-16", "bytes"])
def test_the_anchor_settles_how_offsets_were_counted(start):
    assert mentions((start, start + 4, 'nif:anchorOf "Lima"')) == [{"start": 10, "end": 14}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (turtle((10, 13, 'nif:anchorOf "Lima"')), "frames 'Lim', not 'Lima'"),
        (turtle((10, 99, "a nif:Phrase")), "10-99 lies outside the text"),
        (turtle(('"ten"', 14, "a nif:Phrase")), "one whole number"),
        (turtle((10, 14, "a nif:Phrase"))[:-20], "line 5: this is not valid RDF"),
        (turtle((10, 14, "a nif:Phrase")).replace("0,15> ;", "0,9> ;"), "whose nif:isString is not in the file"),
        (PREFIXES, "there is no text"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(SameasError, match=f"in.ttl.*{message}"):
        read_nif(text, "in.ttl")


@pytest.mark.parametrize(
    ("entity", "prefix", "iri"),
    [
        ("AT&T_(São>)", "http://dbpedia.org/resource/", "http://dbpedia.org/resource/AT&T_(São%3E)"),
        ("3936456", "https://sws.geonames.org/", "https://sws.geonames.org/3936456/"),
        ("Q2868", None, "http://www.wikidata.org/entity/Q2868"),
        ("HP:01 %", None, "urn:sameas:entity:HP:01%20%25"),
        ("a 1", "http://example.org/kb#", "http://example.org/kb#a%201"),
    ],
)
def test_an_answer_is_strict_turtle_about_the_context_that_was_asked(entity, prefix, iri):
    (asked,) = read_nif(turtle(), "request")
    written = write_nif([asked | {"mentions": [{"start": 2, "end": 6, "entity": entity}]}], prefix)
    triples = pyoxigraph.parse(written, pyoxigraph.RdfFormat.TURTLE)
    said = {t.predicate.value.partition("#")[2]: t.object.value for t in triples if t.subject.value.endswith("=2,6")}
    assert (said["taIdentRef"], said["referenceContext"], said["anchorOf"]) == (iri, CONTEXT, "AT&T")
    assert read_nif(written, "reply", entity_prefix=prefix)[0]["mentions"][0]["entity"] == entity


@pytest.mark.parametrize("syntax", ["N_TRIPLES", "RDF_XML", "JSON_LD"])
def test_any_syntax_of_rdf_is_read(tmp_path, syntax):
    text = turtle((10, 14, "its:taIdentRef <http://dbpedia.org/resource/Lima>"))
    triples = pyoxigraph.parse(text, pyoxigraph.RdfFormat.TURTLE)
    (path := tmp_path / "corpus").write_bytes(
        pyoxigraph.serialize(triples, format=getattr(pyoxigraph.RdfFormat, syntax))
    )
    assert list(read_documents(path)) == read_nif(text, "in.ttl")
    assert list(input_documents(path, None, ReadOptions())) == read_nif(text, "in.ttl", labels=False)


def test_a_document_that_speaks_of_nif_is_not_taken_for_it(tmp_path):
    document = {"@id": "a", "text": PREFIXES}
    (path := tmp_path / "documents").write_text(json.dumps(document))
    assert list(read_documents(path)) == [document]


def test_reuters_128(shared_data, caplog):
    documents = list(read_documents(shared_data / "formats" / "nif" / "Reuters-128.ttl"))
    found = [mention for document in documents for mention in document["mentions"]]
    clusters = [mention["cluster"] for mention in found if mention["entity"] is None]
    assert (len(documents), len(found), len(clusters), len(set(clusters))) == (128, 880, 230, 145)
    assert read_nif(write_nif(documents), "again") == documents
    assert "WARNING" not in caplog.text


WHOLE = "http://example.org/request_0#char=0,4"
AS_GERBIL_WRITES = f"""{PREFIXES}<{WHOLE}> a nif:Context, nif:Phrase ; nif:isString "Lima" ; nif:anchorOf "Lima" ;
    nif:beginIndex 0 ; nif:endIndex 4 ; nif:referenceContext <{WHOLE}> """


def test_a_mention_of_the_whole_text_is_the_context_itself():
    (asked,) = read_nif(AS_GERBIL_WRITES + ".", "in.ttl")
    assert asked["mentions"] == [{"start": 0, "end": 4}]
    (gold,) = read_nif(AS_GERBIL_WRITES + "; its:taIdentRef <http://dbpedia.org/resource/Lima> .", "in.ttl")
    assert [(mention["end"], mention["entity"]) for mention in gold["mentions"]] == [(4, "Lima")]
    answer = write_nif([gold])
    assert read_nif(answer, "out.ttl") == [gold]
    assert f"nif:referenceContext <{WHOLE}>" in answer and answer.count(f"\n<{WHOLE}>\n") == 1


@pytest.mark.parametrize("more", ["a nif:Context", 'a nif:Context, nif:Sentence ; nif:anchorOf "Lima"'])
def test_a_context_that_only_refers_to_itself_is_no_mention(more):
    (document,) = read_nif(f'{PREFIXES}<{WHOLE}> nif:isString "Lima" ; nif:referenceContext <{WHOLE}> ; {more} .', "a")
    assert "mentions" not in document
