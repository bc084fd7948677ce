import http.client

import pytest

from sameas import SameasError
from sameas.server import app
from sameas.server.access import Access

TOKEN = "a-secret-for-the-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
ROME = {"text": "Rome"}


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


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "site.example"},
        {"Origin": "https://site.example"},
        {"Origin": "http://127.0.0.1:3333"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_website_can_neither_read_nor_write(client, headers):
    for method in ("GET", "POST", "DELETE", "OPTIONS"):
        response = client.request(method, "/page/reviews", headers=headers)
        assert response.status_code == 403
        assert "access-control-allow-origin" not in response.headers


def test_only_reconciliation_has_cors(client):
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
        assert client.get("/api/health").status_code == 200
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Bearer {access.key}"}):
            assert client.post("/api/link", json=ROME, headers=headers).status_code == 401
        assert client.post("/api/link", json=ROME, headers=BEARER).status_code == 200
        assert client.get("/reconcile?queries={}", headers={"Authorization": TOKEN}).status_code == 200
        assert client.get("/openapi.json").json()["security"] == [{"token": []}]

        public = client.get("/reconcile")
        assert "authentication" in public.json()
        assert access.key not in public.text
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
        connection.putheader(*(("Transfer-Encoding", "chunked") if chunked else ("Content-Length", "2001")))
        connection.endheaders(b"7d1\r\n" + b" " * 2001 + b"\r\n" if chunked else None)
        response = connection.getresponse()
        assert response.status == 413
        assert b"over the limit" in response.read()
        connection.close()
        assert client.post("/api/link", content=b'{"text": "Rome"}'.ljust(1000)).status_code == 200
