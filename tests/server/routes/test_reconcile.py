import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

PARIS, PARIS_TEXAS, GEORGIA, GEORGIA_STATE = "2988507", "4717560", "614540", "4197000"


def reconcile(client, **queries):
    response = client.post("/reconcile", data={"queries": json.dumps(queries)})
    assert response.status_code == 200, response.text
    return {key: answer["result"] for key, answer in response.json().items()}


def best(client, query, **rest):
    return reconcile(client, q={"query": query, **rest})["q"][0]


def test_every_address_in_the_manifest_answers(client):
    manifest = client.get("/reconcile").json()
    assert manifest["versions"] == ["0.2"]
    assert {"name", "identifierSpace", "schemaSpace"} <= manifest.keys()
    assert {"id": "town", "name": "town"} in manifest["defaultTypes"]
    for kind in ("view", "preview"):
        page = client.get(manifest[kind]["url"].replace("{{id}}", PARIS_TEXAS))
        assert "Texas" in page.text
        assert "frame-ancestors" not in page.headers["content-security-policy"]
    for kind, prefix, id in [("entity", "Paris", PARIS), ("type", "us", "US state"), ("property", "ne", "near")]:
        service = manifest["suggest"][kind]
        found = client.get(service["service_url"] + service["service_path"], params={"prefix": prefix}).json()
        assert found["result"][0]["id"] == id


def test_the_cursor_skips_suggestions(client):
    first, later = (client.get(f"/reconcile/suggest/entity?prefix=San&cursor={n}").json()["result"] for n in (0, 5))
    assert later[:5] == first[5:10]


def test_candidates_are_sorted_limited_and_the_same_by_get(client):
    query = {"query": "Springfield", "limit": 3}
    result = reconcile(client, q=query)["q"]
    assert [candidate["score"] for candidate in result] == sorted((c["score"] for c in result), reverse=True)
    assert [(c["name"], c["match"], c["type"][0]["id"]) for c in result] == [("Springfield", False, "town")] * 3
    assert client.get("/reconcile", params={"queries": json.dumps({"q": query})}).json() == {"q": {"result": result}}


@pytest.mark.parametrize("value", ["Texas", [7, True, "Texas"], {"id": "4736286"}, {"id": "Q1439", "name": "Texas"}])
def test_the_other_columns_are_context(client, value):
    found = best(client, "Paris", properties=[{"pid": "sameas:context", "v": value}])
    assert (found["id"], found["match"]) == (PARIS_TEXAS, True)


def test_a_cell_can_hold_its_own_context(client):
    for cell, id in [("Paris, Texas", PARIS_TEXAS), ("Paris (Texas)", PARIS_TEXAS), ("Paris, France", PARIS)]:
        found = best(client, cell)
        assert (found["id"], found["match"]) == (id, True)
    for cell in ("Paris, Peru", "Paris, Maria"):
        assert not any(found["match"] for found in reconcile(client, q={"query": cell})["q"])


def test_queries_in_a_batch_are_independent(client):
    together = reconcile(client, a={"query": "Paris"}, b={"query": "Texas"})
    assert together["a"] == reconcile(client, a={"query": "Paris"})["a"]
    assert together["a"][0]["id"] == PARIS


@pytest.mark.parametrize("name", ["Jamaica", "Georgia", "Luxembourg", "Mexico", "Texas", "Londn", "Paris, Texas"])
@pytest.mark.parametrize("properties", [[], [{"pid": "in", "v": "United States"}]])
def test_a_type_hides_candidates_and_changes_no_score_or_match(client, name, properties):
    query = {"query": name, "properties": properties, "limit": 100}
    untyped = reconcile(client, q=query)["q"]
    for type in ("town", "US state", "country"):
        expected = [found for found in untyped if found["type"][0]["id"] == type]
        assert reconcile(client, q=query | {"type": type})["q"] == expected


def test_a_country_in_a_column_of_towns_is_not_matched_to_a_town(client):
    town = best(client, "Jamaica", type="town")
    assert "New York" in town["description"]
    assert not town["match"] and town["score"] < 10
    assert best(client, "Jamaica", type="town", properties=[{"pid": "in", "v": "New York"}])["match"]
    assert best(client, "Nairobi", type="town")["match"]


def test_types_can_be_named_in_every_form(client):
    for types, id in [("US state", GEORGIA_STATE), (["country", "continent"], GEORGIA), ([{"id": "country"}], GEORGIA)]:
        assert best(client, "Georgia", type=types, type_strict="should")["id"] == id
    assert best(client, "Paris", type="sameas:entity") == best(client, "Paris")


def test_a_relation_of_the_kb_counts_for_more_than_context(client):
    scores = [best(client, "Paris", properties=[{"pid": pid, "v": "Texas"}]) for pid in ("in", "state")]
    assert [found["features"][-1]["value"] for found in scores] == [1, 0]
    assert scores[0]["score"] > scores[1]["score"]


def test_an_id_finds_its_entity_and_no_name_finds_nothing(client):
    assert (best(client, PARIS_TEXAS)["id"], best(client, PARIS_TEXAS)["score"]) == (PARIS_TEXAS, 100)
    empty = reconcile(client, a={"query": " "}, b={"query": "Qqxzv"}, c={"properties": [{"pid": "in", "v": "Texas"}]})
    assert empty == {"a": [], "b": [], "c": []}


@pytest.mark.parametrize(
    ("queries", "status", "cause"),
    [
        ("{", 400, "not valid JSON"),
        ("[]", 400, "dictionary"),
        ('{"q3": {}}', 400, "q3"),
        ('{"q3": {"query": "Rome", "limit": 0}}', 400, "q3.limit"),
        ('{"q3": {"query": "Rome", "properties": [{"pid": "in"}]}}', 400, "properties.0.v"),
        (json.dumps({number: {"query": "Rome"} for number in range(51)}), 413, "50"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_malformed_batch_is_told_the_cause(client, queries, status, cause):
    response = client.post("/reconcile", data={"queries": queries})
    assert response.status_code == status
    assert cause in response.json()["error"]


_TEXT = st.one_of(st.sampled_from(["Paris", "Texas", "in", "town", PARIS, ", ", "\ud83d", "\0"]), st.text(max_size=8))
_VALUE = st.one_of(_TEXT, st.integers(), st.booleans(), st.none(), st.fixed_dictionaries({"id": _TEXT, "name": _TEXT}))
_PROPERTIES = st.lists(st.fixed_dictionaries({"pid": _TEXT, "v": _VALUE | st.lists(_VALUE, max_size=3)}), max_size=3)


@settings(deadline=None)
@given(st.fixed_dictionaries({"query": _TEXT}, optional={"type": _TEXT | st.lists(_TEXT), "properties": _PROPERTIES}))
def test_any_well_formed_query_is_answered(client, query):
    result = reconcile(client, q=query)["q"]
    assert sum(candidate["score"] for candidate in result) <= 100.05


def test_a_preview_keeps_text_as_text(serving, odd_kb):
    with serving(odd_kb) as client:
        page = client.get(f"/reconcile/preview?id={quote('bands/AC DC?#1', safe='')}").text
    assert "<img" not in page
    assert page.count("&lt;img") == 5
