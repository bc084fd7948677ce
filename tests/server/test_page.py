"""The page, in headless Chromium."""

import csv
import re

import openpyxl
import pytest

from sameas import KnowledgeBase
from sameas.server.access import Access
from sameas.server.routes import previews

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)

IN_ENGLAND = "2653941"


def link(page, text):
    page.get_by_label("Text to link").fill(text)
    page.keyboard.press("Control+Enter")


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    return download.value.path().read_text(encoding="utf-8")


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    return page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_token_is_asked_for_and_text_stays_text(page, serving, odd_kb, markup):
    with serving(odd_kb, Access(token="a-secret-for-the-tests", body_bytes=500)) as client:
        page.goto(str(client.base_url))
        page.get_by_label("Token").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That is not the token.")
        page.keyboard.type("a-secret-for-the-tests\n")
        link(page, "Sydney " * 100)
        expect(page.get_by_role("alert")).to_contain_text("over the limit")
        link(page, f"Thunder played in Sydney {markup}")
        page.locator(".mention").first.click()
        for part in (".text", ".candidate.answer", ".relation"):
            expect(page.locator(part).first).to_contain_text(markup)
    link(page, "Sydney")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")


def test_the_printed_address_opens_reviews_in_every_tab_and_no_other_does(page, client, printed_address):
    def lists_reviews(tab, address):
        with tab.expect_response("**/page/reviews?") as answer:
            tab.goto(address) if address else tab.reload()
        return answer.value.ok

    plain = f"{client.base_url}/#review"
    assert not lists_reviews(page, plain)
    expect(page.get_by_text("Open the address that sameas serve printed")).to_be_visible()
    page.get_by_role("link", name="Link").click()
    link(page, "Nairobi is large.")
    expect(page.locator(".mention")).to_have_text(["Nairobi"])

    assert lists_reviews(page, f"{printed_address(client)}#review")
    expect(page).to_have_url(plain)
    assert lists_reviews(page, None)
    assert lists_reviews(page.context.new_page(), plain)
    assert not page.context.cookies()


def test_a_page_on_another_port_reads_the_users_kb_only_with_the_key(page, client, serving, odd_kb):
    access = Access()
    with serving(odd_kb, access) as own:
        # The other server's preview stands for another website, once its policy is lifted.
        other = page.context.browser.new_page(bypass_csp=True)
        other.goto(f"{client.base_url}/reconcile/preview?id={IN_ENGLAND}")
        read = "address => fetch(address).then(answer => answer.text(), () => 'refused')"
        embed = "([tag, src]) => document.body.append(Object.assign(document.createElement(tag), {src}))"
        for key, status in [("", 403), (f"/key/{access.key}", 200)]:
            preview = f"{own.base_url}{key}/reconcile/preview?id=../up"
            assert ("Sydney" in other.evaluate(read, preview)) is (status == 200)
            with other.expect_response(preview) as answer:
                other.evaluate(embed, ["iframe", preview])
            assert answer.value.status == status
        other.close()


ODD_IDS = [
    *(
        f"http://example.org/{end}"
        for end in ("thes", "thes#ferry", "thes#top", "thes#a b", "thes#a%20b", "thes#é#\"'<")
    ),
    *("empty#", "#first", "AT", "AT&T", "AT&T#x+y", "C++", "a b", "a+b", "a%2Bb", "100%", "a?id=b", "../up/", "東京"),
]


@pytest.fixture(scope="module")
def odd_ids_kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ids")
    with (folder / "entities.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id", "name"], *([id, f"Thing {n}"] for n, id in enumerate(ODD_IDS))])
    KnowledgeBase.build(folder / "entities.csv", path=folder / "ids.kb")
    return folder / "ids.kb"


@pytest.mark.parametrize("most_fragments", [previews.MOST_FRAGMENTS, 2])
def test_every_id_is_shown_as_openrefine_asks_for_it(page, serving, odd_ids_kb, monkeypatch, most_fragments):
    monkeypatch.setattr(previews, "MOST_FRAGMENTS", most_fragments)
    access = Access()
    with serving(odd_ids_kb, access) as client:
        manifest = client.get(f"/key/{access.key}/reconcile").json()
        fill = "([template, id]) => encodeURI(template.replace('{{id}}', id))"
        frame = (
            "src => document.body.replaceChildren(Object.assign(document.createElement('iframe'), {sandbox: '', src}))"
        )
        other = page.context.browser.new_page(bypass_csp=True)
        other.goto(f"{client.base_url}/api/health")
        for number, id in enumerate(ODD_IDS):
            name, is_crowded = f"Thing {number}", most_fragments == 2 and "thes" in id
            other.evaluate(frame, other.evaluate(fill, [manifest["preview"]["url"], id]))
            shown = other.frame_locator("iframe").locator("section:visible")
            expect(shown).to_contain_text("Click the name" if is_crowded else name + id)

            page.goto("about:blank")
            page.goto(page.evaluate(fill, [manifest["view"]["url"], id]), wait_until="commit")
            if is_crowded and "#" not in id:
                page.locator("summary").click()
            expect(page.locator("h1:visible")).to_have_text(name)
            assert f"<h1>{name}</h1>" in client.get("/reconcile/preview", params={"id": id, "other": 1}).text
        other.close()


def test_review_by_keyboard(page, client, printed_address, examples, markup):
    def upload(name, content):
        page.set_input_files("input[type=file]", {"name": name, "mimeType": "text/csv", "buffer": content})

    def press(key, said):
        expect(page.locator("[aria-busy=true]")).to_have_count(0)
        page.keyboard.press(key)
        expect(page.locator("#toast")).to_contain_text(said)

    page.goto(f"{printed_address(client)}#review")
    upload("empty.csv", b"")
    expect(page.get_by_role("alert")).to_contain_text("empty.csv: the file is empty")
    table = (examples / "customers.csv").read_bytes() + b'c21,"' + markup.replace('"', '""').encode() + b'",,,,,\n'
    upload("customers.csv", table)
    ours = page.locator(".rows tbody:not(.nearby) th[scope=row]")
    expect(page.locator(".weight").first).to_be_visible(timeout=600_000)  # it may have to compile
    page.keyboard.type("/marta\n")
    expect(page.locator(".item")).to_have_count(1)
    expect(ours).to_have_count(3)
    expect(page.locator(".rows mark").first).to_be_visible()
    assert fits_a_phone(page)

    page.locator("tr", has_text="c13").click()
    press("s", "Split 1 row")
    expect(ours).to_have_count(2)
    expect(page.locator(".nearby", has_text="c13")).to_contain_text("You kept it apart")
    press("u", "Undid a split")
    expect(ours).to_have_count(3)
    page.keyboard.type("fonerror\n")
    expect(page.locator(".nearby tr[aria-current]")).to_contain_text(markup)
    press("m", "Merged")
    page.keyboard.type("/zxqv")
    expect(page.get_by_text("No cluster here has these words")).to_be_visible()

    page.reload()
    expect(page.locator(".figures")).to_contain_text("1 reviewed")
    first = page.locator(".cluster h2").text_content()
    page.keyboard.press("j")
    expect(page.locator(".cluster h2")).not_to_have_text(first)
    press("c", "Confirmed")
    page.get_by_role("button", name="Run again").click()
    page.get_by_role("button", name="Obey my decisions").click()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    page.get_by_role("button", name="Download").click()
    rows = saved(page, "Every row").splitlines()
    assert rows[1].split(",")[-3:] == rows[21].split(",")[-3:]
    assert rows[1].endswith("true")

    page.get_by_role("link", name="All tables").click()
    page.get_by_role("button", name="Delete…").first.click()
    decisions = saved(page, "Download its decisions").encode()
    upload("later.csv", table + b"c22,Ada Quill,,,,,\n")
    expect(page.locator(".figures")).to_contain_text("0 reviewed", timeout=600_000)
    page.get_by_role("button", name="Run again").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Add decisions").click()
    chooser.value.set_files({"name": "decisions.json", "mimeType": "application/json", "buffer": decisions})
    page.get_by_role("button", name="Add 2 decisions").click()
    expect(page.locator(".figures")).to_contain_text(re.compile("[12] reviewed"))


def test_review_asks_which_sheet_of_a_workbook(page, client, printed_address, tmp_path):
    book = openpyxl.Workbook(write_only=True)
    for title, people in {"Staff": ["Ana Reyes"], "<img src=x>": ["Bo Lindgren", "BO LINDGREN", "Eli Stone"]}.items():
        sheet = book.create_sheet(title)
        for row in [["name", "town"], *([name, "Hull"] for name in people)]:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    page.goto(f"{printed_address(client)}#review")
    page.set_input_files("input[type=file]", tmp_path / "book.xlsx")
    expect(page.locator(".choice")).to_have_text(["Staff", "<img src=x>"])
    page.get_by_role("button", name="<img src=x>").click()
    expect(page.locator(".rows")).to_contain_text("Lindgren", timeout=600_000)
