"""The main paths of both views in a stock Firefox, which Playwright cannot drive."""

import json
import shutil

import pytest

driver = pytest.importorskip("marionette_driver")
errors, Keys = driver.errors, driver.keys.Keys

SECONDS = 600  # a review may have to compile


class Firefox:
    def __init__(self, session, downloads):
        self.session, self.downloads = session, downloads

    def until(self, condition):
        passing = (errors.NoSuchElementException, errors.StaleElementException, errors.ElementClickInterceptedException)
        return driver.Wait(self.session, SECONDS, ignored_exceptions=passing).until(lambda _: condition())

    def find(self, selector, words=""):
        script = (
            "return [...document.querySelectorAll(arguments[0])].find(one => one.textContent.includes(arguments[1]))"
        )
        return self.until(lambda: self.session.execute_script(script, [selector, words]))

    def click(self, words, selector="button:enabled"):
        self.find("body:not(:has([aria-busy=true]))")
        self.until(lambda: self.find(selector, words).click() is None)

    def press(self, key):
        self.session.actions.sequence("key", "keyboard").send_keys(key).perform()

    def saved(self, pattern):
        def finished():
            is_done = not any(self.downloads.glob("*.part"))
            return is_done and b"".join(file.read_bytes() for file in self.downloads.glob(pattern))

        return self.until(finished).decode()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("there is no Firefox on the PATH")
    folder = tmp_path_factory.mktemp("firefox")
    prefs = {
        "network.dns.disabled": True,  # left alone, it calls its maker's hosts
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
    }
    session = driver.marionette.Marionette(
        bin=program, app="fxdesktop", port=0, headless=True, prefs=prefs, workspace=folder, gecko_log=folder / "log"
    )
    try:
        session.start_session({"strictFileInteractability": False})
        yield Firefox(session, folder)
    finally:
        session.cleanup()
        session.instance.profile.restore = False  # or it tidies up again while Python shuts down, and fails


@pytest.fixture(scope="module")
def address(serving, printed_address):
    with serving() as client:
        yield printed_address(client)


def test_link(firefox, address):
    text = "🎉 Cambridge faces Boston. We ate at zxqv"
    firefox.session.navigate(address)
    firefox.find("textarea").send_keys(text + Keys.CONTROL + Keys.ENTER)
    firefox.find(".ties", "Cambridge is near Boston")
    firefox.click("Boston", ".mention")
    for key in "xu0":
        firefox.press(key)
    firefox.session.execute_script(
        "const end = document.querySelector('.sheet .text').lastChild;"
        "getSelection().setBaseAndExtent(end, end.length - 4, end, end.length)"
    )
    firefox.click("Add a name")
    firefox.find(".panel h2", "zxqv")
    firefox.find("textarea").send_keys(" today." + Keys.CONTROL + Keys.ENTER)
    firefox.find(".edit-notice", "2 corrections followed the edit")
    firefox.session.refresh()
    firefox.find(".labelled", "Boston")
    firefox.click("Export")
    document = json.loads(firefox.saved("*.jsonl"))
    assert document["text"] == f"{text} today."
    marks = [(text[one["start"] : one["end"]], "entity" in one) for one in document["mentions"]]
    assert marks == [("Cambridge", False), ("Boston", True), ("zxqv", False)]


def test_review(firefox, address, examples):
    firefox.session.navigate(f"{address}#review")
    firefox.find("input[type=file]").send_keys(str(examples / "customers.csv"))
    firefox.click("Confirm")
    firefox.find("main", "1 reviewed")
    firefox.session.refresh()
    firefox.click("Download")
    firefox.click("Every row", "dialog button")
    rows = firefox.saved("*.csv").splitlines()
    assert len(rows) == 21 and any(row.endswith("true") for row in rows)
