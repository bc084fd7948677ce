import bz2
import hashlib
import os
import random
import re
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from sameas import KnowledgeBase, SameasError
from sameas.kb.download import transfer, wikimedia
from sameas.kb.download.wikimedia import download_wiki

THIS_MONTH = datetime.now(UTC).date().replace(day=1)
LAST_MONTH = (THIS_MONTH - timedelta(1)).replace(day=1)
NOISE = random.Random(0).randbytes(50_000)


class Site(ThreadingHTTPServer):
    """Wikimedia's layout on loopback. `faults` says how to answer the next requests for a dump."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.requests = {}, [], []
        self.retry_after = "7"

    def publish(self, month, *parts, wiki="simplewiki", finished=True):
        folder = f"/other/mediawiki_content_current/{wiki}/{month}/xml/bzip2"
        named = {f"{wiki}-{month}-p{number}p{number}.xml.bz2": part for number, part in enumerate(parts, 1)}
        self.files |= {f"{folder}/{name}": part for name, part in named.items()}
        if finished:
            lines = [f"{hashlib.sha256(part).hexdigest()}  {name}\n" for name, part in named.items()]
            self.files[f"{folder}/SHA256SUMS"] = "".join(lines).encode()
        return folder

    def ranges(self):
        return [headers["Range"] for path, headers in self.requests if path.endswith(".bz2")]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.requests.append((self.path, self.headers))
        if self.path not in site.files:
            return self.send_error(404)
        data = site.files[self.path]
        fault = site.faults.pop(0) if site.faults and self.path.endswith(".bz2") else None
        if isinstance(fault, int):
            return self.answer(fault, b"", {"Retry-After": site.retry_after})
        if fault == "garble":
            data = data[::-1]
        if not self.headers["Range"] or fault == "no ranges":
            return self.answer(200, data, {}, fault)
        start = int(re.fullmatch(r"bytes=(\d+)-", self.headers["Range"])[1])
        if start >= len(data):
            return self.send_error(416)
        return self.answer(206, data[start:], {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"}, fault)

    def answer(self, status, data, headers, fault=None):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(data)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data[:1000] if fault in ("break", "stall") else data)
        if fault == "stall":
            self.rfile.read(1)  # until the client is gone

    def log_message(self, *arguments):
        pass


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(transfer, "sleep", taken.append)
    return taken


@pytest.fixture
def site(monkeypatch, tmp_path, pauses):
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(wikimedia, "WIKIMEDIA", server.url)
        monkeypatch.setattr(wikimedia, "chosen_folder", lambda: tmp_path)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def fetch(name="wikipedia:simple"):
    return [path.read_bytes() for path in download_wiki(name, contact="kb@example.org")]


def test_the_newest_finished_export_is_fetched_once(site):
    site.publish(LAST_MONTH, b"one", b"two")
    site.publish(THIS_MONTH, b"unfinished", finished=False)
    assert fetch() == fetch() == [b"one", b"two"]
    assert site.ranges() == [None, None]


def test_a_new_export_replaces_the_old_one(site, tmp_path):
    site.publish(LAST_MONTH, b"old")
    fetch()
    site.publish(THIS_MONTH, b"new")
    assert fetch() == [b"new"]
    assert len(list(tmp_path.rglob("*.bz2"))) == 1


def test_every_request_names_the_program_and_a_contact(site):
    site.publish(THIS_MONTH, b"x", wiki="zh_min_nanwiki")
    fetch("wikipedia:zh-min-nan")
    (agent,) = {headers["User-Agent"] for _, headers in site.requests}
    assert re.fullmatch(r"sameas-bot/\S+ \(kb@example\.org\) Python-urllib/\S+", agent)


@pytest.mark.parametrize("contact", [None, "me@example.org\r\nX-Other: 1"])
def test_nothing_is_asked_of_wikimedia_without_a_usable_contact(site, contact):
    with pytest.raises(SameasError, match="contact"):
        download_wiki("wikipedia:simple", contact)
    assert not site.requests


def test_a_mirror_needs_no_contact(site):
    folder = site.publish(THIS_MONTH, b"x")
    site.files = {f"/mirror{path}": data for path, data in site.files.items()}
    assert download_wiki("wikipedia:simple", mirror=f"{site.url}/mirror/")[0].read_bytes() == b"x"
    assert site.requests[0][0] == f"/mirror{folder}/SHA256SUMS"


def test_a_connection_that_keeps_breaking_still_gets_there(site):
    site.publish(THIS_MONTH, NOISE)
    site.faults = ["break"] * 8
    assert fetch() == [NOISE]
    assert site.ranges() == [None, *(f"bytes={1000 * number}-" for number in range(1, 9))]


@pytest.mark.parametrize("fault", [None, "no ranges"])
def test_a_later_run_goes_on_from_where_one_gave_up(site, pauses, fault):
    site.publish(THIS_MONTH, NOISE)
    site.faults = ["break", 429, 503, 503, 503, fault]
    with pytest.raises(SameasError, match="503.*goes on from where it stopped"):
        fetch()
    assert pauses == [1, 7, 7, 15]
    assert fetch() == [NOISE]
    assert site.ranges()[-1] == "bytes=1000-"


@pytest.mark.parametrize(
    ("header", "pause"),
    [
        ("Wed, 01 Jan 2025 00:00:40 GMT", 40),
        ("Wednesday, 01-Jan-25 00:00:40 GMT", 40),
        ("Wed Jan  1 00:00:40 2025", 40),
        ("Tue, 31 Dec 2024 23:00:00 GMT", 1),
        ("Wed, 01 Jan 99999 00:00:40 GMT", 1),
        ("40 ", 40),
        ("soon", 1),
    ],
)
def test_the_server_may_ask_for_seconds_or_a_date(site, pauses, monkeypatch, header, pause):
    monkeypatch.setattr(transfer, "time", datetime(2025, 1, 1, tzinfo=UTC).timestamp)
    site.publish(THIS_MONTH, b"x")
    site.faults, site.retry_after = [429], header
    assert (fetch(), pauses) == ([b"x"], [pause])


def test_a_server_that_asks_for_a_long_wait_is_left_alone(site):
    site.publish(THIS_MONTH, b"x")
    site.faults, site.retry_after = [503], "Fri, 01 Jan 2100 00:00:00 GMT"
    with pytest.raises(SameasError, match="503.*later"):
        fetch()
    assert len(site.ranges()) == 1


@pytest.mark.parametrize(
    ("name", "wiki"),
    [("be-tarask", "be_x_old"), ("be-x-old", "be_x_old"), ("yue", "zh_yue"), ("nb", "no"), ("als", "als")],
)
def test_a_wiki_is_found_by_its_address_or_its_language(site, name, wiki):
    site.publish(THIS_MONTH, b"x", wiki=f"{wiki}wiki")
    assert fetch(f"wikipedia:{name}") == [b"x"]


def test_nothing_is_downloaded_for_a_build_that_would_replace_another_kb(site, tmp_path):
    KnowledgeBase.build([{"id": "1", "name": "Oslo"}], path=tmp_path / "kb")
    with pytest.raises(SameasError, match="--replace"):
        KnowledgeBase.build("wikipedia:simple", path=tmp_path / "kb", contact="kb@example.org")
    assert not site.requests


def test_a_killed_download_goes_on(site, tmp_path):
    site.publish(THIS_MONTH, NOISE)
    site.faults = ["stall"]
    script = f"from sameas.kb.download.wikimedia import *; download_wiki('wikipedia:simple', mirror='{site.url}')"
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ | {"SAMEAS_CACHE_DIR": str(tmp_path)}) as run:
        while run.poll() is None and not any(path.stat().st_size == 1000 for path in tmp_path.rglob("*.part")):
            time.sleep(0.01)
        run.kill()
    assert fetch() == [NOISE]
    assert site.ranges() == [None, "bytes=1000-"]


def test_a_full_disk_is_explained_and_what_arrived_is_kept(site):
    resource = pytest.importorskip("resource")
    site.publish(THIS_MONTH, NOISE)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(NOISE) - 1, limits[1]))
    try:
        with pytest.raises(SameasError, match="Make room on the disk"):
            fetch()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert fetch() == [NOISE]
    assert site.ranges() == [None, f"bytes={len(NOISE) - 1}-"]


def test_without_the_network_the_last_whole_export_is_used(site, pauses, tmp_path, caplog, monkeypatch):
    def offline(*arguments, **options):
        raise OSError("Network is unreachable")

    site.publish(LAST_MONTH, b"one", b"two")
    fetch()
    site.publish(THIS_MONTH, b"three", b"four")
    site.faults = [None, 403]
    with pytest.raises(SameasError, match="403"):
        fetch()
    monkeypatch.setattr(transfer, "urlopen", offline)
    assert fetch() == [b"one", b"two"]
    assert "cannot be reached" in caplog.text and not pauses
    next(tmp_path.glob(f"dumps/*/{LAST_MONTH}/*.bz2")).unlink()
    with pytest.raises(SameasError, match="Network is unreachable"):
        fetch()


def test_a_file_that_arrived_whole_but_unchecked_is_not_fetched_again(site):
    site.publish(THIS_MONTH, NOISE)
    (path,) = download_wiki("wikipedia:simple", "kb@example.org")
    path.rename(f"{path}.part")
    assert fetch() == [NOISE]
    assert site.ranges() == [None, f"bytes={len(NOISE)}-"]


def test_wrong_bytes_are_never_kept(site, tmp_path):
    site.publish(THIS_MONTH, NOISE)
    site.faults = ["garble"] * 3
    with pytest.raises(SameasError, match="checksum"):
        fetch()
    assert not list(tmp_path.rglob("*.bz2*"))
    assert fetch() == [NOISE]


@pytest.mark.parametrize("line", [f"{'0' * 64}  ../../outside.xml.bz2", "<html>Sign in to this network</html>", ""])
def test_a_listing_that_is_none_is_refused(site, line):
    site.files[f"{site.publish(THIS_MONTH)}/SHA256SUMS"] = line.encode()
    with pytest.raises(SameasError, match="SHA256SUMS"):
        fetch()
    assert not site.ranges()


@pytest.mark.parametrize(("name", "message"), [("wikipedia:xx", "no finished export"), ("wikipedia:../x", "names no")])
def test_a_wrong_name_is_explained(site, name, message):
    with pytest.raises(SameasError, match=message):
        fetch(name)


@pytest.mark.parametrize("mirror", ["127.0.0.1", "http://[127.0.0.1", "http://127.0.0.1:port"])
def test_a_mirror_that_is_no_address_is_refused(site, mirror):
    with pytest.raises(SameasError, match="not a web address"):
        download_wiki("wikipedia:simple", mirror=mirror)


def part(number, title, text):
    return bz2.compress(
        f"""<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">
        <siteinfo><dbname>simplewiki</dbname><namespaces><namespace key="0" /></namespaces></siteinfo>
        <page><title>{title}</title><ns>0</ns><id>{number}</id><revision><text>{text}</text></revision></page>
        </mediawiki>""".encode()
    )


def test_one_command_goes_from_a_name_to_a_kb(site, sameas, tmp_path, monkeypatch):
    monkeypatch.delenv("SAMEAS_CONTACT", raising=False)
    site.publish(THIS_MONTH, part(1, "Oslo", "A city in [[Norway|Noreg]]."), part(2, "Norway", "It has [[Oslo]]."))
    site.files = {f"/mirror{path}": data for path, data in site.files.items()}
    command = ("kb", "build", "wikipedia:simple", "--mirror", f"{site.url}/mirror", "-o", tmp_path / "simple.kb")
    site.faults = [None, 403]
    refused = sameas(*command)
    assert (refused.code, "403" in refused.err, (tmp_path / "simple.kb").exists()) == (2, True, False)
    outcome = sameas(*command)
    assert outcome.code == 0, outcome.err
    assert len(site.ranges()) == 3
    kb = KnowledgeBase(tmp_path / "simple.kb")
    assert (sorted(kb), kb.lookup("Noreg")[0]["id"]) == (["Norway", "Oslo"], "Norway")
