import httpx
import pytest

from sameas import Clusterer

MARTA = {"name": "Marta Kowalczik", "email": "marta.k@example.com", "born": "17/03/1984"}


@pytest.fixture(scope="module")
def state(tmp_path_factory, examples):
    Clusterer().run(examples / "customers.csv", state=(folder := tmp_path_factory.mktemp("state")))
    return folder


@pytest.fixture(scope="module")
def live(serving, state):
    with serving(state=state) as client:
        yield client


def test_a_row_is_searched_for_added_and_removed(live):
    (match,) = live.post("/api/state/search", json=MARTA).json()["matches"]
    assert (match["cluster"], match["row"]["town"], match["evidence"][0]["first"]) == (1, "Leeds", "Marta Kowalczik")
    placed = live.post("/api/state/rows", json=MARTA | {"id": "a/b?"}).json()
    assert placed == live.get("/api/state/rows/a/b%3F").json() and (placed["cluster"], placed["changes"]) == (1, [])
    assert [row["id"] for row in live.get("/api/state/clusters/1").json()["rows"]] == ["c01", "c03", "c13", "a/b?"]
    assert live.delete("/api/state/rows/a/b%3F").json() == {"changes": []}
    assert live.get("/api/state/changes?after=1").json()["events"] == [
        {"number": 2, "kind": "remove", "id": None, "file": None, "before": [1], "after": []}
    ]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "search", "[1]", 400),
        ("POST", "rows", "{", 400),
        ("POST", "rows", '{"name": "Ana"}', 400),
        ("GET", "rows/nobody", None, 404),
        ("DELETE", "rows/nobody", None, 404),
        ("GET", f"clusters/{10**30}", None, 404),
        ("GET", "changes?after=-1", None, 400),
    ],
)
def test_refusals_say_why_and_every_route_needs_the_token(live, method, path, body, status):
    answer = live.request(method, f"/api/state/{path}", content=body)
    assert answer.status_code == status and answer.json()["error"]
    assert httpx.request(method, answer.url, content=body, trust_env=False).status_code == 401


def test_a_server_without_a_state_says_so(client):
    answer = client.get("/api/state/changes")
    assert answer.status_code == 404 and "--state" in answer.json()["error"]


def test_a_state_that_cannot_be_written_is_no_fault_of_the_request(live, state):
    (state / "state.sqlite").rename(state / "aside")
    try:
        assert live.post("/api/state/rows", json=MARTA | {"id": "x"}).status_code == 503
    finally:
        (state / "aside").rename(state / "state.sqlite")
