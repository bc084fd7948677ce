"""A server in a process of its own, and a browser, for whatever drives the real thing."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# Left alone, Chromium calls its maker's hosts as it starts.
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def server(*options: str) -> Iterator[tuple[str, int]]:
    """Its address on loopback, with the token, and its process id."""
    with tempfile.TemporaryDirectory() as data:
        command = [sys.executable, "-m", "sameas", "serve", "--port", "0", "--data", data, "--quiet", *options]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                said = process.stderr.readline()
                if not (address := re.search(r"Serving at (\S+)", said)):
                    raise RuntimeError(said)
                yield address[1], process.pid
            finally:
                process.terminate()
                sys.stderr.write(process.stderr.read())


def find_chromium(playwright) -> str | None:
    """One on the PATH, or else Playwright's own."""
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    own = playwright.chromium.executable_path
    return next(filter(None, found), own if Path(own).exists() else None)


@contextmanager
def browser_page(width: int, height: int) -> Iterator:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(playwright), args=OFFLINE)
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(600_000)
        yield page
