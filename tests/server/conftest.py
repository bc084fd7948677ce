import csv
import re
import threading
from contextlib import contextmanager

import pytest

pytest.importorskip("fastapi")

import httpx

from benchmarks.server.serving import OFFLINE, find_chromium
from sameas import KnowledgeBase
from sameas.server.access import Access
from sameas.server.app import listen, make_app, make_server
from sameas.server.services import Services


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """Runs a server in a thread and gives its owner's client. It listens on loopback, whatever `access` says."""

    @contextmanager
    def run(kb=None, access=None, threads=1, data=None, state=None):
        access = access or Access()
        services = Services(kb, None, None, data or tmp_path_factory.mktemp("reviews"), access, threads, state)
        server = make_server(make_app(services))
        with listen("127.0.0.1", 0) as listener:
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                headers = {"Authorization": f"Bearer {access.secret}"}
                with httpx.Client(base_url=address, headers=headers, timeout=300, trust_env=False) as client:
                    yield client
            finally:
                server.should_exit = True
                thread.join()

    return run


@pytest.fixture(scope="session")
def client(serving):
    with serving() as client:
        yield client


@pytest.fixture(scope="session")
def printed_address():
    """Of the server that an owner's client belongs to."""
    return lambda client: f"{client.base_url}/?token={client.headers['authorization'].removeprefix('Bearer ')}"


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as running:
        if not (chromium := find_chromium(running)):
            pytest.skip("there is no Chromium: put one on the PATH, or run `playwright install chromium`")
        yield running.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def page(browser):
    """Fails its test if a script fails, markup from a user is obeyed, or anything comes from elsewhere."""
    page, faults = browser.new_context().new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    page.on("request", lambda asked: re.match("(blob:)?http://127.0.0.1|file:", asked.url) or faults.append(asked.url))
    yield page
    assert not page.locator("img[src=x]").count()
    page.context.close()
    assert not faults


@pytest.fixture(scope="session")
def markup():
    return "<img src=x onerror=\"document.title='run'\"></script><b>"


@pytest.fixture(scope="session")
def odd_kb(tmp_path_factory, markup):
    """Its ids and texts look like paths and markup."""
    folder = tmp_path_factory.mktemp("odd")
    tables = {
        "entities": [
            ["id", "name", "aliases", "type", "description"],
            ["bands/AC DC?#1", f"Thunder {markup}", "Thunder", markup, markup],
            ["../up", "Sydney", "", "", ""],
        ],
        "relations": [["source", "relation", "target"], ["bands/AC DC?#1", markup, "../up"]],
    }
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    path = tmp_path_factory.mktemp("built") / "odd.kb"
    KnowledgeBase.build(folder, path=path)
    return path
