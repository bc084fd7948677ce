"""The Link view, the API's page and saved link views, in headless Chromium."""

import json
import re
import shlex
import shutil

import pytest

from sameas import Linker

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)

TEXT = "🎉🎉 Cambridge lies across the river from Boston. We ate at zxqv, and then at zxqv again."
IN_MASSACHUSETTS, IN_ENGLAND, BOSTON = "4931972", "2653941", "4930956"
OPEN = "unlabelled"


@pytest.fixture(scope="module")
def server(serving):
    with serving() as client:
        yield client


@pytest.fixture
def tab(page, server, printed_address):
    """The Link view, with no corrected texts."""
    shutil.rmtree(server.get("/page/texts").json()["folder"], ignore_errors=True)
    page.goto(printed_address(server))
    return page


def link(page, text=None):
    """Pastes over the box, or else links what it holds."""
    if text is not None:
        page.get_by_label("Text to link").fill(text)
    page.get_by_label("Text to link").press("Control+Enter")
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def name(page, text):
    return page.locator(".mention", has_text=text).first


def press(page, text, *keys):
    name(page, text).click()
    for key in keys:
        page.keyboard.press(key)


def click(page, label):
    page.get_by_role("button", name=label).first.click()


def select(page, words, occurrence=0):
    """As a drag over the words would."""
    page.locator(".sheet .text").evaluate(
        """(text, [words, occurrence]) => {
          const start = text.textContent.split(words, occurrence + 1).join(words).length;
          const place = (at) => {
            const nodes = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
            while (at > nodes.nextNode().length) at -= nodes.currentNode.length;
            return [nodes.currentNode, at];
          };
          getSelection().setBaseAndExtent(...place(start), ...place(start + words.length));
        }""",
        [words, occurrence],
    )


def export(page):
    with page.expect_download() as download:
        click(page, "Export")
    return [json.loads(line) for line in download.value.path().read_bytes().splitlines()]


def labels(page):
    """For each exported text."""
    return [
        [(document["text"][one["start"] : one["end"]], one.get("entity", OPEN)) for one in document["mentions"]]
        for document in export(page)
    ]


def holds_texts(page, count):
    expect(page.get_by_role("button", name="Corrected texts")).to_have_text(f"Corrected texts ({count})")


def test_reasons_are_plain_and_belong_to_the_answer_shown(tab):
    link(tab, TEXT)
    expect(tab.locator(".candidate.answer")).to_contain_text(re.compile(rf"{IN_MASSACHUSETTS}\d\d%"))
    expect(tab.locator(".relation")).to_have_text(["near"])
    line, ends = tab.locator(".lines path").bounding_box(), [m.bounding_box() for m in tab.locator(".mention").all()]
    assert ends[0]["x"] < line["x"] < ends[0]["x"] + ends[0]["width"]
    assert ends[1]["x"] < line["x"] + line["width"] < ends[1]["x"] + ends[1]["width"]
    tab.keyboard.press("Escape")
    tab.keyboard.press("ArrowRight")
    expect(tab.locator(".panel h2")).to_have_text("Boston")
    expect(tab.locator(".ties")).to_have_text("Cambridge is near Boston.")

    tab.get_by_role("switch").click()
    expect(tab.locator(".ties")).to_have_text(re.compile(r"It is the best known of \d with this name\."))
    tab.locator(".mention.changed").click()
    expect(tab.locator(".candidate").first).to_contain_text(IN_ENGLAND)
    expect(tab.locator(".panel .notice")).to_contain_text("With the other names: Cambridge (town in Massachusetts")

    tab.get_by_role("switch").click()
    press(tab, "Cambridge", "f")
    tab.keyboard.type(f"{IN_ENGLAND}\n")
    expect(tab.locator(".panel .badge")).to_have_text("Corrected")
    expect(tab.locator(".ties")).to_have_text(re.compile("^You chose this[^.]*. [^.]*Massachusetts[^.]*.$"))
    expect(tab.locator(".relation, .panel .notice")).to_have_count(0)


def test_a_correction_changes_no_other_answer(tab):
    def answers():
        return tab.locator(".mention").evaluate_all("all => Object.fromEntries(all.map(m => [m.textContent, m.title]))")

    link(tab, f"{TEXT} The NHS has a clinic, said Dr Patel.")
    expected = answers()
    assert expected["NHS"] == "not in the knowledge base"
    for unmarked in ("Patel", "Boston"):
        press(tab, unmarked, "x")
        del expected[unmarked]
        assert answers() == expected
    tab.reload()
    expect(tab.locator(".mention")).to_have_count(2)
    assert answers() == expected
    click(tab, "Accept all")
    assert labels(tab) == [[("Cambridge", IN_MASSACHUSETTS), ("NHS", None)]]


def test_the_selected_occurrence_is_added_and_every_corrected_text_is_exported(tab):
    link(tab, TEXT)
    select(tab, " zxqv", occurrence=1)
    click(tab, "Add a name")
    expect(tab.locator(".panel h2")).to_have_text("zxqv")
    link(tab, "Nairobi is large.")
    press(tab, "Nairobi", "x")
    link(tab, "It snows in Cambridge, and in qvzx too.")
    press(tab, "Cambridge", "1", "n")
    tab.keyboard.type("qvzx\n")
    expect(tab.locator(".panel h2")).to_have_text("qvzx")
    tab.keyboard.press("0")
    added, emptied, labelled = export(tab)
    assert added["mentions"][-1] == {"start": TEXT.rindex("zxqv"), "end": TEXT.rindex("zxqv") + 4}
    assert emptied["mentions"] == []
    assert [one["entity"] for one in labelled["mentions"]] == [IN_ENGLAND, None]
    assert Linker.train([added, emptied, *[labelled] * 5]).link(labelled["text"])["mentions"][0]["entity"] == IN_ENGLAND


def test_stray_keys_and_clicks_change_nothing(tab):
    link(tab, TEXT)
    tab.keyboard.type(" And a taxi at 10.")
    expect(tab.get_by_label("Text to link")).to_have_value(f"{TEXT} And a taxi at 10.")
    click(tab, "Link")
    expect(tab.locator(".sheet")).to_contain_text("taxi")
    tab.keyboard.type("ax1")
    expect(tab.get_by_role("button", name="Undo")).to_be_disabled()

    name(tab, "Cambridge").click()
    tab.locator(".candidate", has_text=IN_ENGLAND).dblclick()
    name(tab, "Boston").click()
    tab.get_by_role("button", name="Not a name").dblclick()
    assert labels(tab) == [[("Cambridge", IN_ENGLAND)]]
    tab.get_by_role("button", name="Undo").dblclick()
    tab.clock.pause_at(tab.evaluate("Date.now()") / 1000 + 3600)  # so that these are double taps on any machine
    press(tab, "Boston", "0", "0")
    expect(tab.locator(".labelled")).to_have_count(2)
    press(tab, "Boston", "u", "x", "x")
    assert labels(tab) == [[("Cambridge", IN_ENGLAND)]]
    click(tab, "Undo")
    tab.clock.resume()
    select(tab, "Cambridge lies")
    click(tab, "Add a name")
    expect(tab.get_by_role("dialog")).to_contain_text("overlaps what you labelled")
    tab.keyboard.press("Enter")
    assert labels(tab) == [[("Cambridge", IN_ENGLAND), ("Boston", OPEN)]]


def test_every_action_is_undone_and_redone_alone(tab):
    def overlap():
        select(tab, "Cambridge lies")
        click(tab, "Add a name")
        click(tab, "instead")

    def forget():
        click(tab, "Corrected texts")
        click(tab, "Forget all")
        click(tab, "Forget 1 text")
        holds_texts(tab, 0)

    link(tab, TEXT)
    states = []
    for act in (
        lambda: press(tab, "Cambridge", "0"),
        lambda: click(tab, "Accept all"),
        overlap,
        lambda: press(tab, "Boston", "x"),
    ):
        act()
        states.append(labels(tab))
    assert states == [
        [[("Cambridge", None), ("Boston", OPEN)]],
        [[("Cambridge", None), ("Boston", BOSTON)]],
        [[("Cambridge lies", OPEN), ("Boston", BOSTON)]],
        [[("Cambridge lies", OPEN)]],
    ]
    forget()
    expect(tab.locator(".mention")).to_have_text(["Cambridge", "Boston"])
    tab.reload()
    link(tab, "Nairobi is large.")
    for state in reversed(states):
        click(tab, "Undo")
        assert labels(tab) == state
    expect(tab.get_by_label("Text to link")).to_have_value(TEXT)
    press(tab, "Boston", "Control+z")
    holds_texts(tab, 0)
    for state in states[:2]:
        press(tab, "Boston", "r")
        assert labels(tab) == state


def test_corrections_follow_edits_and_ask_about_another_text(tab):
    link(tab, f"{TEXT} Then York, said Dr Patel.")
    press(tab, "Cambridge", "0")
    press(tab, "York", "0")
    press(tab, "Patel", "x")
    tab.reload()
    link(tab, f"\n{TEXT}\nThen York, said Dr Patel.\n")
    assert labels(tab) == [[("Cambridge", None), ("Boston", OPEN), ("York", None)]]

    box = tab.get_by_label("Text to link")
    box.evaluate("box => box.setSelectionRange(...Array(2).fill(box.value.indexOf('York')))")
    box.focus()
    tab.keyboard.type("Nairobi and New ")
    link(tab)
    expect(tab.locator(".edit-notice")).to_contain_text("2 corrections followed the edit. 1 went")
    edited = [("Cambridge", None), ("Boston", OPEN), ("Nairobi", OPEN), ("New York", OPEN)]
    assert labels(tab) == [edited]
    click(tab, "Undo")
    expect(name(tab, "York")).to_have_text("York")
    click(tab, "Redo")
    expect(name(tab, "York")).to_have_text("New York")

    text = box.input_value()
    for other in (text.replace("Cambridge", "Cambridge, Ontario,"), text.replace("Boston", "Leeds")):
        link(tab, other)
        expect(tab.locator(".labelled")).to_have_count(0)
        assert labels(tab) == [edited]
    click(tab, "Move them here")
    click(tab, "Keep the earlier version too")
    assert sorted(labels(tab)) == [edited, [("Cambridge", None), ("Leeds", OPEN), *edited[2:]]]


def test_texts_are_listed_and_shared_by_tabs_and_browsers(tab, server, printed_address):
    link(tab, TEXT)
    press(tab, "Cambridge", "0")
    holds_texts(tab, 1)
    second, elsewhere = tab.context.new_page(), tab.context.browser.new_page()
    for other in (second, elsewhere):
        other.goto(printed_address(server))
        click(other, "Cambridge lies across the river from Boston. We ate")
        expect(other.locator(".labelled")).to_have_text(["Cambridge"])
    press(second, "Boston", "0")
    expect(tab.locator(".labelled")).to_have_count(2)
    click(elsewhere, "Accept all")
    assert labels(elsewhere) == [[("Cambridge", None), ("Boston", None)]]
    elsewhere.close()


def test_what_the_browser_held_is_brought_over_and_a_failed_save_waits(page, server, printed_address):
    shutil.rmtree(server.get("/page/texts").json()["folder"], ignore_errors=True)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{server.base_url}/api/health")
    held = [["Cambridge or Rome", [{"start": 0, "end": 9, "entity": IN_ENGLAND, "name": "Cambridge"}]]]
    page.evaluate("held => localStorage.setItem('sameas corrections 1 ', held)", json.dumps(held))
    page.goto(str(server.base_url))
    link(page, "Nairobi is large.")
    press(page, "Nairobi", "0")
    expect(page.get_by_role("alert")).to_contain_text("1 change not saved yet. To keep corrections, open the address")
    page.goto(printed_address(server))
    holds_texts(page, 2)
    expect(page.locator(".labelled")).to_have_text(["Nairobi"])
    assert sorted(labels(page)) == [[("Cambridge", IN_ENGLAND)], [("Nairobi", None)]]
    assert page.evaluate("localStorage.getItem('sameas corrections 1 ')") is None


@pytest.mark.parametrize("width", [1200, 360])
def test_a_long_text_keeps_the_place_and_the_actions_in_reach(tab, width):
    tab.set_viewport_size({"width": width, "height": 740})
    link(tab, "\n".join(f"On day {day} we drove from Cambridge to Boston." for day in range(60)))
    tab.locator(".mention").nth(70).evaluate(
        "name => (name.scrollIntoView({block: 'start'}), name.click(), name.focus())"
    )
    place = tab.evaluate("scrollY")
    tab.keyboard.press("x")
    expect(tab.locator(".mention").nth(70)).to_be_focused()
    for action in ("Not a name", "Add a name", "Accept all", "Undo", "Export"):
        expect(tab.get_by_role("button", name=action)).to_be_in_viewport(ratio=1)
    tab.keyboard.press("u")
    expect(tab.locator(".attended")).to_be_in_viewport()
    assert tab.evaluate("scrollY") == place
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    tab.evaluate("location.hash = 'review'")
    expect(tab.locator(".sheet")).to_have_count(0)
    tab.go_back()
    expect(tab.locator(".mention").nth(70)).to_be_in_viewport()
    tab.reload()
    expect(tab.locator(".mention").nth(70)).to_be_in_viewport()


def test_the_api_page_shows_every_route_with_examples_that_work(page, server):
    page.goto(str(server.base_url))
    page.get_by_role("link", name="API").click()
    paths = server.get("/openapi.json").json()["paths"]
    expect(page.locator("h2")).to_have_text([f"{method.upper()} {path}" for path in paths for method in paths[path]])
    examples = [shlex.split(command.replace("\\\n", "")) for command in page.locator("pre").all_text_contents()]
    assert len(examples) > 8
    for _, address, *flags in examples:
        given = dict(zip(flags[::2], flags[1::2], strict=True))
        headers = dict([given["-H"].split(": ")]) if given else {}
        answer = server.request("POST" if given else "GET", address, content=given.get("-d"), headers=headers)
        if "/api/state/" in address:
            assert "Start it with --state" in answer.json()["error"], address
        else:
            assert answer.status_code == 200, address


def test_a_saved_link_view_works_with_no_server(page, tmp_path, markup):
    Linker().link(f"{TEXT} {markup}").save_html(tmp_path / "links.html")
    page.goto((tmp_path / "links.html").as_uri())
    page.get_by_role("button", name="Boston").click()
    expect(page.locator(".ties")).to_have_text("Cambridge is near Boston.")
    expect(page.locator(".text")).to_have_text(f"{TEXT} {markup}")
