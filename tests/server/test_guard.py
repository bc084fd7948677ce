import http.client
import os
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from sameas import SameasError
from sameas.server import app
from sameas.server.access import Access, stored_seed

TOKEN = "a-secret-for-the-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
ROME = {"text": "Rome"}
FOREIGN = [
    {"Origin": "https://site.example"},
    {"Origin": "http://127.0.0.1:3333"},
    {"Origin": "null"},
    {"Sec-Fetch-Site": "cross-site"},
    {"Sec-Fetch-Site": "same-site"},
]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.7", "box.example"])
def test_listening_beyond_loopback_needs_a_token_or_an_opt_out(sameas, monkeypatch, host):
    def never_listen(host, port):
        raise SameasError("would listen")

    monkeypatch.setattr(app, "listen", never_listen)
    monkeypatch.delenv("SAMEAS_TOKEN", raising=False)
    refused = sameas("serve", "--host", host)
    assert refused.code == 2
    assert "--no-token" in refused.err
    assert "16 characters" in sameas("serve", "--host", host, "--token", "").err
    for permission in (["--token", TOKEN], ["--no-token"], ["--host", "localhost"]):
        assert "would listen" in sameas("serve", "--host", host, *permission).err


@pytest.mark.parametrize("name", ["nothing.js", "..%2Fapp.py", "%2E%2E", "%00", "%2Fapp.py", "a" * 5000, ""], ids=len)
def test_only_the_pages_own_files_are_served(client, name):
    response = client.get(f"/static/{name}")
    assert (response.status_code, list(response.json())) == (404, ["error"])


def test_a_port_in_use_is_named(sameas, client):
    refused = sameas("serve", "--port", client.base_url.port)
    assert refused.code == 2
    assert f"port {client.base_url.port}" in refused.err


@pytest.mark.parametrize(
    ("access", "host", "known"),
    [
        (Access(), "LOCALHOST:8000", True),
        (Access(), "[::1]:8000", True),
        (Access(), "localhost.site.example", False),
        (Access(), "127.0.0.1@site.example", False),
        (Access(), "192.0.2.7", False),
        (Access(), "", False),
        (Access(names=("Box.example",)), "box.example:443", True),
        (Access("0.0.0.0", no_token=True), "192.0.2.7:8000", True),
        (Access("0.0.0.0", no_token=True), "site.example", False),
        (Access("0.0.0.0", TOKEN), "box.example", True),
        (Access("0.0.0.0", TOKEN), 'box"><b>', False),
    ],
)
def test_which_names_the_server_goes_by(access, host, known):
    assert access.knows_host(host) is known


@pytest.mark.parametrize("headers", [{"Host": "site.example"}, *FOREIGN])
def test_another_website_can_neither_read_nor_write(client, headers):
    for method in ("GET", "POST", "DELETE", "OPTIONS"):
        response = client.request(method, "/page/reviews", headers=headers)
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize("access", [Access(), Access("0.0.0.0", no_token=True), Access(token=TOKEN)])
def test_reviews_always_need_the_token(serving, access):
    with serving(access=access) as client:
        assert client.get("/page/reviews").json() == {"reviews": []}
        del client.headers["authorization"]
        for route in app.review_routes.routes.routes:
            (method,), path = route.methods, route.path.format(id="0" * 16, row=0, name="decisions.json")
            for given in ({}, {"Authorization": ""}, {"Authorization": f"Bearer {access.key}"}):
                assert client.request(method, path, headers=given).status_code == 401
            assert client.request(method, f"/key/{access.key}{path}").status_code == 401
        for path in ("/", "/page/about", "/openapi.json", "/reconcile"):
            assert access.secret not in client.get(path).text
            assert access.key not in client.get(path).text


def test_another_website_needs_a_secret_for_the_users_own_kb(serving, odd_kb):
    access = Access()
    paths = ["", "?callback=f", '?queries={"q":{"query":"Sydney"}}', "/preview?id=../up", "/suggest/entity?prefix=S"]
    with serving(odd_kb, access) as client:
        token = {"Authorization": client.headers.pop("authorization")}
        for path in (f"/reconcile{path}" for path in paths):
            local = client.get(path)
            assert (local.status_code, local.headers["x-frame-options"]) == (200, "DENY")
            assert "access-control-allow-origin" not in local.headers
            for foreign in FOREIGN:
                assert client.get(path, headers=foreign).status_code == 403
                assert client.get(f"/key/{Access().key}{path}", headers=foreign).status_code == 403
                for allowed in (
                    client.get(f"/key/{access.key}{path}", headers=foreign),
                    client.get(path, headers=foreign | token),
                ):
                    assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (200, "*")
                    assert "x-frame-options" not in allowed.headers
        assert client.post("/reconcile", data={"queries": "{}"}, headers=FOREIGN[0]).status_code == 403
        assert client.options("/reconcile", headers=FOREIGN[0]).headers["access-control-allow-origin"] == "*"


@contextmanager
def announcement(*options, **variables):
    """What `sameas serve` prints, while it runs."""
    command = [sys.executable, "-m", "sameas", "serve", "--port", "0", "--threads", "1", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8", env=os.environ | variables) as server:
        try:
            said = ""
            while "Ctrl-C" not in said and (line := server.stderr.readline()):
                said += line
            yield said
        finally:
            server.terminate()


def test_the_printed_token_is_new_each_run_and_openrefines_key_is_kept(odd_kb, tmp_path):
    tokens, keys = set(), set()
    for _ in range(2):
        with announcement("--kb", odd_kb, "--data", tmp_path) as said, httpx.Client(trust_env=False) as client:
            origin, token = re.search(r"Serving at (\S+)/\?token=(\w+)", said).groups()
            service, key = re.search(r"OpenRefine +(\S+/key/(\w+)/reconcile)", said).groups()
            assert client.get(f"{origin}/page/reviews", headers={"Authorization": f"Bearer {token}"}).is_success
            assert client.get(service, headers=FOREIGN[0]).json()["name"] == "sameas: odd.kb"
        tokens.add(token)
        keys.add(key)
    assert (len(tokens), len(keys)) == (2, 1)
    assert os.name == "nt" or (tmp_path / "openrefine.key").stat().st_mode & 0o777 == 0o600


def test_the_users_own_token_is_never_printed(tmp_path):
    with announcement("--data", tmp_path, "--token", TOKEN) as said:
        assert "Serving at" in said and "list of processes" in said and TOKEN not in said
    with announcement("--data", tmp_path, SAMEAS_TOKEN=TOKEN) as said:
        assert said.startswith("Serving at") and "token" not in said.splitlines()[0]


def test_a_key_that_cannot_be_stored_lasts_for_the_run(tmp_path, caplog):
    assert stored_seed(tmp_path) != stored_seed(tmp_path)
    assert "this run only" in caplog.text


def test_only_reconciliation_has_cors_and_the_gazetteer_needs_no_secret(client, monkeypatch):
    monkeypatch.delitem(client.headers, "authorization")
    own = client.post("/api/link", json=ROME, headers={"Origin": str(client.base_url)})
    assert own.status_code == 200
    assert "access-control-allow-origin" not in own.headers
    assert "frame-ancestors 'none'" in own.headers["content-security-policy"]
    foreign = {"Origin": "http://127.0.0.1:3333"}
    for method, path, status in [
        ("GET", "", 200),
        ("OPTIONS", "", 204),
        ("POST", "", 400),
        ("GET", "/preview?id=", 404),
    ]:
        response = client.request(method, f"/reconcile{path}", headers=foreign)
        assert (response.status_code, response.headers["access-control-allow-origin"]) == (status, "*")


def test_the_token_opens_everything_and_the_key_only_what_tools_need(serving):
    access = Access(token=TOKEN)
    with serving(access=access) as client:
        del client.headers["authorization"]
        assert client.get("/api/health").status_code == 200
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Bearer {access.key}"}):
            assert client.post("/api/link", json=ROME, headers=headers).status_code == 401
        assert client.post("/api/link", json=ROME, headers=BEARER).status_code == 200
        assert client.get("/reconcile?queries={}", headers={"Authorization": TOKEN}).status_code == 200
        assert client.get("/openapi.json").json()["security"] == [{"token": []}]

        public = client.get("/reconcile")
        assert "authentication" in public.json()
        assert "places" not in public.text and "town" not in public.text
        assert client.get("/reconcile?queries={}").status_code == 401
        assert client.get("/key/wrong/reconcile").status_code == 401
        assert client.get(f"/key/{access.key}/page/reviews").status_code == 401
        suggest = client.get(f"/key/{access.key}/reconcile").json()["suggest"]["entity"]
        assert client.get(f"{suggest['service_url']}{suggest['service_path']}?prefix=Rom").json()["result"]


@pytest.mark.parametrize(
    "path", ["/api/link", "/reconcile", "/nif", "/page/reviews", "/page/reviews/0123456789abcdef/undo"]
)
@pytest.mark.parametrize("chunked", [False, True])
def test_a_long_body_is_refused_before_it_ends(serving, path, chunked):
    with serving(access=Access(body_bytes=1000, upload_bytes=2000)) as client:
        connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=60)
        connection.putrequest("POST", path)
        connection.putheader("Authorization", client.headers["authorization"])
        connection.putheader(*(("Transfer-Encoding", "chunked") if chunked else ("Content-Length", "2001")))
        connection.endheaders(b"7d1\r\n" + b" " * 2001 + b"\r\n" if chunked else None)
        response = connection.getresponse()
        assert response.status == 413
        assert b"over the limit" in response.read()
        connection.close()
        assert client.post("/api/link", content=b'{"text": "Rome"}'.ljust(1000)).status_code == 200
