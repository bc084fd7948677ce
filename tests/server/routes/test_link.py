import json
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from sameas import KnowledgeBase, Linker
from sameas.server import linking

TEXT = "🎉🎉 Cambridge lies across the river from Boston,\r\nMassachusetts. AT&amp;T is in İzmir \ud83d."


def link(client, document, path="/api/link", **options):
    return client.post(path, content=json.dumps(document), params=options)


@pytest.mark.parametrize("options", [{}, {"coherence": "none"}, {"nil_threshold": 0.01, "candidates": 2}])
def test_answers_equal_the_librarys(client, options):
    document = {"id": "007", "text": TEXT, "extra": [1, None]}
    answer = link(client, document, **options).json()
    assert answer == Linker(**options).link(document)
    assert answer["mentions"][0]["start"] == 3


def test_a_batch_keeps_its_order_and_its_spans(client):
    documents = ["", " \r\n", {"text": "Rome and Oslo", "mentions": [{"start": 9, "end": 13}]}]
    answers = link(client, {"documents": documents}, "/api/link/batch").json()["documents"]
    assert [[mention["text"] for mention in answer["mentions"]] for answer in answers] == [[], [], ["Oslo"]]


def test_descriptions_are_given_only_when_asked_for(client):
    described, plain = (client.post(f"/{who}/link", json={"text": "Paris, Texas"}).json() for who in ("page", "api"))
    assert described["mentions"][0]["candidates"][0]["description"] == "town in Texas, United States"
    assert "description" not in plain["mentions"][0]["candidates"][0]


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/api/link", "", 400, "not valid JSON"),
        ("/api/link", '{"text": "Rome"', 400, "line 1 column 16"),
        ("/api/link", '{"text": "Rome", "size": NaN}', 400, "finite"),
        ("/api/link", '{"text": "Rome", "size": 1e999}', 400, "finite"),
        ("/api/link", "[" * 5000, 400, "too deeply"),
        ("/api/link", '"Rome"', 400, "must be a document"),
        ("/api/link", '{"body": "Rome"}', 400, 'no "text"'),
        ("/api/link", '{"id": "d7", "text": "Rome", "mentions": [{"start": 2, "end": 9}]}', 400, "'d7': the span 2-9"),
        ("/api/link?coherence=much", '{"text": "Rome"}', 400, "coherence"),
        ("/api/link?nil_threshold=nan", '{"text": "Rome"}', 400, "nil_threshold"),
        ("/api/link/batch", '{"documents": ["Rome", 7]}', 400, "Item 2"),
        ("/api/link/batch", json.dumps({"documents": [""] * 1001}), 413, "1,000"),
        ("/api/nothing", "", 404, "openapi.json"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_request_is_told_the_cause(client, path, body, status, cause):
    response = client.post(path, content=body)
    assert response.status_code == status
    assert cause in response.json()["error"]


@pytest.mark.parametrize("typed", ["Manchester", "manches", "Mancehster", "2643123"])
def test_entities_are_found_by_name_start_spelling_or_id(client, typed):
    found = client.get("/api/entities", params={"name": typed, "limit": 2}).json()["entities"]
    assert found[0] == client.get("/api/entities/2643123").json()


def test_an_id_may_hold_any_character(serving, odd_kb):
    with serving(odd_kb) as client:
        for id in ("bands/AC DC?#1", "../up"):
            assert client.get(f"/api/entities/{quote(id, safe='')}").json()["id"] == id
        assert client.get("/api/entities/bands").status_code == 404


def test_an_update_of_the_kb_is_served_at_once(serving, odd_kb, tmp_path):
    kb = KnowledgeBase(odd_kb).copy(tmp_path / "growing.kb")
    with serving(tmp_path / "growing.kb") as client:
        assert client.get("/api/entities/new").status_code == 404
        kb.update([{"id": "new", "name": "Tova Brandt"}], remove="../up")
        assert link(client, {"text": "Tova Brandt"}).json()["mentions"][0]["entity"] == "new"
        found = [client.get("/api/entities", params={"name": name}).json()["entities"] for name in ("Tov", "Syd")]
    assert [[entity["id"] for entity in entities] for entities in found] == [["new"], []]


def test_workers_give_each_client_its_own_answer(serving, monkeypatch):
    # A patch does not reach the workers, so this fails until one of them has taken over.
    monkeypatch.setattr(linking, "parse_json", lambda body: None)
    texts = [f"{town} is far from Lima." for town in ("Oslo", "Rome", "Quito", "Accra")] * 8
    with serving(threads=2) as client, ThreadPoolExecutor(16) as clients:
        while link(client, {"text": ""}).status_code == 400:
            time.sleep(0.1)
        answers = list(clients.map(lambda text: link(client, {"text": text}).json(), texts))
        assert link(client, {"documents": [""] * 1001}, "/api/link/batch").status_code == 413
    assert answers == list(Linker().link_all(texts))
