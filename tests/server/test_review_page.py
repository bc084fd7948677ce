"""The Review view, in headless Chromium."""

import codecs
import csv
import io
import json
import re

import pytest

from sameas.formats.arrays import string_table
from sameas.formats.tables.io import write_table

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)


class Reviewer:
    def __init__(self, page, address):
        self.page, self.address = page, address
        self.ours = page.locator(".rows tbody:not(.nearby) th[scope=row]")
        self.figures, self.dialog = page.locator(".figures"), page.get_by_role("dialog")

    def choose(self, **files):
        self.page.goto(f"{self.address}#review")
        named = [(name.replace("_", "."), text) for name, text in files.items()]
        given = [(name, text.encode() if isinstance(text, str) else text) for name, text in named]
        self.page.set_input_files(".drop input", [{"name": n, "mimeType": "text/csv", "buffer": b} for n, b in given])

    def open(self, **files):
        self.choose(**files)
        self.wait()

    def wait(self):
        expect(self.figures).to_be_visible(timeout=600_000)  # it may have to compile
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def button(self, name):
        return (self.dialog if self.dialog.count() else self.page).get_by_role("button", name=name).first

    def click(self, *names):
        for name in names:
            expect(self.page.locator("[aria-busy=true]")).to_have_count(0)
            self.button(name).click()

    def said(self, words):
        expect(self.page.locator("#toast")).to_contain_text(words)
        self.wait()

    def search(self, words):
        self.page.get_by_role("button", name="All", exact=True).click()
        with self.page.expect_response(re.compile(f"search={words.replace(' ', '.')}&")) as listed:
            self.page.get_by_label("Search the rows").fill(words)
        expect(self.page.locator("tr[aria-current] th")).to_contain_text(listed.value.json()["clusters"][0]["id"][-1])
        expect(self.page.locator(".cluster h2")).to_have_text(
            f"Cluster {listed.value.json()['clusters'][0]['cluster']}"
        )
        self.page.keyboard.press("Enter")
        self.wait()

    def find(self, words):
        self.click("Find a row")
        self.page.keyboard.type(f"{words}\n")
        expect(self.page.locator("tr[aria-current]")).to_contain_text(words)

    def tick(self, *ids):
        for id in ids:
            self.page.get_by_label(f"Row {id}", exact=True).check()

    def download(self, title):
        self.click("Download")
        with self.page.expect_download() as download:
            self.click(title)
        return download.value.path().read_bytes()

    def rows(self, title="Every row, as CSV"):
        return list(csv.DictReader(io.StringIO(self.download(title).decode("utf-8-sig"))))

    def groups(self, *ids):
        """These rows, as they are clustered."""
        cluster = {row["id"]: row["cluster"] for row in self.rows()}
        return sorted({" ".join(id for id in ids if cluster[id] == cluster[one]) for one in ids})

    def add(self, decisions):
        self.click("Run again")
        with self.page.expect_file_chooser() as chooser:
            self.click("Add decisions")
        chooser.value.set_files({"name": "decisions.json", "mimeType": "application/json", "buffer": decisions})


@pytest.fixture
def user(page, serving, printed_address):
    with serving() as client:
        yield Reviewer(page, printed_address(client))


@pytest.fixture(scope="module")
def customers(examples):
    return (examples / "customers.csv").read_text(encoding="utf-8")


def test_a_confirmed_cluster_stays_apart_from_all_of_a_large_one_when_a_column_is_ignored(user, customers):
    line = "{},Ana Reyes,ana@example.com,0114 496 0001,{} Moor Road,Hull,{}\n"
    elder = "".join(line.format(f"e{n}", f"Flat {n} 9", "1950-02-03") for n in range(8))
    table = customers + elder + line.format("y1", 9, "1991-10-27") + line.format("y2", 9, "27 Oct 1991")
    ids = ["y1", "y2", *(f"e{n}" for n in range(8))]
    user.open(people_csv=table)
    user.search("y1")
    user.find("e5")
    expect(user.page.locator(".nearby").first).to_contain_text("and 6 more rows")

    def ignore_born():
        user.click("Columns")
        expect(user.dialog.get_by_label("Each row is")).to_contain_text("a person (automatic)")
        user.dialog.get_by_label("Kind of born").select_option("ignore it")
        user.click("Run with these")
        user.said("The run changed")

    user.click("Confirm")
    user.said("Confirmed")
    user.click("Columns")
    expect(user.dialog.locator(".column", has_text="born").get_by_role("img")).to_be_visible()
    user.dialog.get_by_label("Kind of town").select_option("category")
    user.click("Run with these")
    user.said("The run changed")
    ignore_born()
    assert user.groups(*ids) == [" ".join(ids[2:]), "y1 y2"]
    user.search("y1")
    expect(user.page.locator(".nearby").first).to_contain_text("You kept it apart")
    user.click("Undo")
    user.said("Undid")
    assert user.groups(*ids) == [" ".join(ids)], "only the decision kept them apart"

    user.open(people_csv=table)
    user.click("Columns")
    expect(user.dialog.get_by_label("Kind of born")).to_have_value("ignored")
    expect(user.dialog.get_by_label("Kind of town")).to_have_value("category")


def test_decisions_follow_their_rows_and_reach_no_others(user, customers, tmp_path):
    _, *lines = csv.reader(io.StringIO(customers))
    header = ["Customer ID", "name", "email", "phone", "address", "town", "born"]
    march = [[f"{n:05}", *cells[1:]] for n, cells in enumerate(lines, 1)]

    def workbook(rows):
        write_table(string_table(header, list(zip(*rows, strict=True))), tmp_path / "table.xlsx")
        return (tmp_path / "table.xlsx").read_bytes()

    user.open(march_xlsx=workbook(march))
    user.search("Kowalcyk")
    user.click("Split off row 00013")
    user.said("Split 1 row")
    user.search("samw")
    user.find("Durham")
    user.click("Merge with cluster")
    user.said("Merged")
    decisions = user.download("Your decisions")

    april = [["00021", "Ada Quill", "", "", "", "Ely", ""], *([*cells] for cells in reversed(march))]
    april[-12][3] = "0191 498 0000"
    user.open(april_xlsx=workbook(april))
    expect(user.page.locator(".offer")).to_contain_text("march.xlsx earlier. 2 of its 2 decisions fit")
    user.click("Use its decisions")
    user.said("Added 2 of 2")
    assert user.groups("00001", "00010", "00012", "00013") == ["00001", "00010 00012", "00013"]

    # The same ids, but only Marta's are still the same people.
    others = [[cells[0], *march[n if n in (0, 2, 12) else 18][1:]] for n, cells in enumerate(march)]
    user.open(others_xlsx=workbook(others))
    user.add(decisions)
    expect(user.dialog).to_contain_text("1 of 2 decisions fit")
    user.click("Add 1 decision")
    user.said("Added 1 of 2")
    assert [row["id"] for row in user.rows() if row["reviewed"] == "true"] == ["00013"]
    user.add(decisions)
    expect(user.dialog).to_contain_text("already has them all")


def test_buttons_do_what_they_say_once_and_a_failure_is_in_sight(user, customers):
    page, marta = user.page, ("c01", "c03", "c13")
    user.open(customers_csv=customers)
    user.search("marta")
    expect(page.locator(".rows mark")).to_have_text(["Kowalcyk"])  # not Rd, +44, n/a or the other form of a date
    expect(page.locator(".evidence")).not_to_contain_text(re.compile("prior|log-odds|rarity"))
    for button, outcome, boxes, groups in [
        ("Split off 2 rows", "Each stands alone", 3, ["c01", "c03", "c13"]),
        ("Split off 2 rows", "together", 2, ["c01", "c03 c13"]),
        ("Confirm 2 ticked", "what is ticked", 2, ["c01", "c03 c13"]),
    ]:
        user.tick("c03", "c13")
        user.button(button).dblclick()
        expect(user.button(outcome).locator(".group")).to_have_count(boxes)
        user.click(outcome)
        user.said("Saved")
        assert user.groups(*marta) == groups
        user.click("Undo")
        user.said("Undid")
        expect(user.ours).to_have_count(3)
    user.find("Glasgow")
    user.tick("c13", "c11")
    user.click("Merge…", "only what is ticked")
    user.said("Merged 2 rows")
    assert user.groups(*marta, "c08", "c11") == ["c01 c03", "c08", "c13 c11"]
    user.click("Undo")
    user.said("Undid")

    def double_click(name):
        """Slowly enough for the first click's outcome to be shown before the second."""
        user.button(name).hover()
        for count in (1, 2):
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            user.wait()

    page.reload()
    for name, reviewed in [("Confirm", 1), ("Confirm", 2), ("Undo", 1), ("Undo", 0), ("Redo", 1)]:
        user.wait()
        double_click(name)
        expect(user.figures).to_contain_text(f"{reviewed} reviewed")
    assert len(json.loads(user.download("Your decisions"))["decisions"]) == 1
    assert user.download("Every row, as CSV").startswith(codecs.BOM_UTF8 + b"id,")

    page.reload()
    user.wait()
    # Time stands still, so however busy the machine is, the second press comes at once.
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3600)
    for key, is_held, reviewed in [("c", False, 2), ("c", True, 3), ("Enter", True, 4), ("Enter", False, 5)]:
        user.button("Confirm").focus()
        for _ in range(2):
            page.keyboard.down(key)
            user.wait()
            page.clock.run_for(1000) if is_held else page.keyboard.up(key)
        page.keyboard.up(key)
        page.clock.run_for(1000)
        expect(user.figures).to_contain_text(f"{reviewed} reviewed")
    page.clock.resume()

    page.set_viewport_size({"width": 800, "height": 400})
    page.route("**/decisions?*", lambda route: route.abort())
    page.mouse.wheel(0, 300)
    user.click("Confirm")
    expect(page.get_by_role("alert")).to_contain_text("was not saved")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(page.locator("#toast")).to_be_empty()

    # A restarted server has a new token.
    page.unroute("**/decisions?*")
    page.evaluate("localStorage.setItem('sameas token', 'old')")
    user.click("Confirm")
    expect(page.get_by_label("Token")).to_be_visible()
    expect(page.locator("#toast")).to_contain_text("was not saved")
    page.context.new_page().goto(user.address)
    expect(user.figures).to_contain_text("5 reviewed")


def test_an_audit_gives_intervals_and_its_answers_are_obeyed_and_learnt_from(user, customers):
    user.open(customers_csv=customers)
    user.click("Audit")
    entity = dict.fromkeys(["c01", "c03"], 1) | dict.fromkeys(["c02", "c09", "c20"], 2)  # c13 is wrongly merged
    entity |= {"c04": 3, "c15": 3, "c05": 4, "c07": 4, "c08": 5, "c11": 5, "c17": 6, "c18": 6, "c10": 7, "c12": 7}
    seen, count = set(), user.page.locator(".audit .cluster > .row").first
    while not {("c01", "c13"), ("c03", "c13"), ("c10", "c12")} <= seen or len(seen) < 10:
        expect(count).to_contain_text(re.compile(rf"\D{len(seen)} of"))
        user.wait()
        a, b = user.ours.all_inner_texts()
        seen.add((a, b))
        user.ours.first.click()  # or the same key again would be a double tap
        user.page.keyboard.press("y" if entity.get(a, a) == entity.get(b, b) else "n")
        expect(count).to_contain_text(re.compile(rf"\D{len(seen)} of"))
        if len(seen) == 3:
            user.page.reload()
            user.click("Audit")
    results = user.page.get_by_label("Quality")
    expect(results).to_contain_text(re.compile(r"Precision.*% very likely between .*Recall.*% very likely between"))
    expect(results).to_contain_text("true recall may be lower")
    user.click("Back to the clusters")
    user.search("Kowalcyk")
    expect(user.ours).to_have_text(["c13"])
    assert user.groups("c01", "c03", "c13", "c10", "c12") == ["c01 c03", "c10 c12", "c13"]

    model = user.download("The model")
    user.click("Apply it")
    user.said("The run changed")
    expect(user.page.locator(".offer")).to_have_count(0)
    assert user.download("The model") != model


def test_a_found_row_is_shown_and_a_tall_first_row_covers_no_other(user, customers):
    words = " ".join(f"word{n}" for n in range(50))
    table = customers.replace("born\n", "born,notes\n", 1) + "".join(
        f"a{n},Ana Reyes,ana@example.com,0114 496 0001,9 Moor Road,Hull,1950-02-03,x{n}x {words}\n" for n in range(9)
    )
    user.open(notes_csv=table)
    for found in ("x1x", "x7x"):
        user.search("marta")
        user.find(found)
        user.search(found)
        cell = user.page.locator("tr[aria-current] th")
        expect(cell).to_have_text(f"a{found[1]}")
        box = cell.bounding_box()
        on_top = "([x, y]) => document.elementFromPoint(x, y).closest('tr').ariaCurrent"
        assert user.page.evaluate(on_top, [box["x"] + 5, box["y"] + 10]) == "true"


def test_two_files_can_be_matched(user, customers, examples):
    visitors = (examples / "visitors.csv").read_text(encoding="utf-8")
    user.choose(visitors_csv=visitors, customers_csv=customers)
    user.click("Match visitors.csv to customers.csv")
    user.wait()
    user.search("Noor")
    expect(user.ours).to_contain_text(["visitors.csv"])
    user.find("Cardiff")
    user.click("Merge with cluster")
    user.said("Merged")
    user.click("Run again", "Obey my decisions")
    user.said("The run changed")
    matched = [(row["match"], row["reviewed"]) for row in user.rows("its matches, as CSV")]
    assert matched == [("c14", "false"), ("c16", "false"), ("c19", "false"), ("c10", "true")]


def test_a_file_without_a_table_is_called_that(user):
    for files, words in [
        ({"letter_txt": "Dear Ann,\nThank you for the list.\nI will call on Monday.\nBob\n"}, "text, not a table"),
        ({"people_csv": "name,town\n"}, "there are no rows"),
    ]:
        user.choose(**files)
        expect(user.page.get_by_role("alert")).to_contain_text(words)
        expect(user.page.get_by_role("alert")).not_to_contain_text("--")
