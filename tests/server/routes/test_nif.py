import pytest

oxigraph = pytest.importorskip("pyoxigraph")

NIF = "http://persistence.uni-leipzig.org/nlp2rdf/ontologies/nif-core#"
DOCUMENT = "http://www.aksw.org/gerbil/NifWebService/request_7"
HEADERS = {"Content-Type": "application/x-turtle;charset=UTF-8", "Accept": "application/x-turtle"}
TEXT = '🎉 Zxqv & "Paris", Texas'


def string(start, end, rest):
    return f"""<{DOCUMENT}#char={start},{end}> a nif:RFC5147String , nif:String ;
        nif:beginIndex "{start}"^^xsd:nonNegativeInteger ; nif:endIndex "{end}"^^xsd:nonNegativeInteger ; {rest} .
    """


def annotate(client, *spans):
    """The entity of each span in the answer, read by a parser that is strict about Turtle."""
    request = f"@prefix nif: <{NIF}> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"
    request += string(0, len(TEXT), f"a nif:Context ; nif:isString '''{TEXT}'''^^xsd:string")
    for start, end in spans:
        request += string(start, end, f"a nif:Phrase ; nif:referenceContext <{DOCUMENT}#char=0,{len(TEXT)}>")
    response = client.post("/nif", content=request.encode(), headers=HEADERS)
    assert response.headers["content-type"].startswith("application/x-turtle")
    nodes = {}
    for triple in oxigraph.parse(response.content, oxigraph.RdfFormat.TURTLE):
        nodes.setdefault(triple.subject.value, {})[triple.predicate.value.partition("#")[2]] = triple.object.value
    context = f"{DOCUMENT}#char=0,{len(TEXT)}"
    assert nodes.pop(context)["isString"] == TEXT
    assert {node["referenceContext"] for node in nodes.values()} == {context}
    return {TEXT[int(node["beginIndex"]) : int(node["endIndex"])]: node["taIdentRef"] for node in nodes.values()}


def test_given_spans_are_answered_and_no_others(client):
    answers = annotate(client, (2, 6), (10, 15))
    assert answers.pop("Zxqv").startswith("http://aksw.org/notInWiki/")
    assert answers == {"Paris": "https://sws.geonames.org/4717560/"}


def test_without_spans_names_are_found(client):
    assert annotate(client)["Texas"] == "https://sws.geonames.org/4736286/"


@pytest.mark.parametrize(("body", "cause"), [("", "no text"), ("<a> <b>", "not valid RDF")])
def test_a_malformed_request_is_told_the_cause(client, body, cause):
    response = client.post("/nif", content=body, headers=HEADERS)
    assert response.status_code == 400
    assert cause in response.json()["error"]
