import csv
import json

import pyarrow as pa
import pytest

from sameas import KnowledgeBase, Linker, cluster_nil


@pytest.fixture(scope="module")
def shop(examples):
    return Linker(KnowledgeBase.build(examples / "shop" / "catalogue.csv"))


def links(linker, text):
    return {mention["text"]: mention["entity"] for mention in linker.link(text)["mentions"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("my xr200, his xr 300 and an sw-8", {"xr200": "NW-10021", "xr 300": "NW-10031", "sw-8": "NW-20010"}),
        ("the XR-200 Pro beats my XR-200", {"XR-200 Pro": "NW-10022", "XR-200": "NW-10021"}),
        ("return nw-10031 and 0070012", {"nw-10031": "NW-10031", "0070012": "0070012"}),
        ("a pebble mini and two pebble speakers", {"pebble mini": "AU-55210", "pebble speakers": "AU-55200"}),
        ("my breeze headphones are white", {"breeze headphones": "AU-55101"}),
        ("my breeze headphones are black", {"breeze headphones": "AU-55100"}),
        ("hearth doorbell 2 or hearth doorbell", {"hearth doorbell 2": "HE-00710", "hearth doorbell": "HE-00700"}),
        ("norwav xr300 wirless router", {"norwav xr300 wirless router": "NW-10031"}),
        ("XR-500, xr2000, xr300 pro or XR-200-B", dict.fromkeys(["XR-500", "xr2000", "xr300 pro", "XR-200-B"])),
        ("a norwave router xr500", {"xr500": None}),
        ("it was a breeze. Smart. Plug it in at 10am, 65W, 2-pack, mp3", {}),
        ("see https://example.com/xr200 or xr200@example.com", {}),
        ("Order AB12345, order no. ORD-998, RMA #RM55, serial number is SN8A: error code E42", {}),
        ("my order: XR-500. Invoice: INV2024-001", {"XR-500": None}),
        ("can I order XR-500? order number NW-10031", {"XR-500": None, "NW-10031": "NW-10031"}),
        ("Dear Mr. Brandt, it broke.\nthanks,\nDana Whitfield\nAcme Ltd", {}),
    ],
)
def test_products_as_customers_type_them(shop, text, expected):
    assert links(shop, text) == expected


def test_a_given_model_number_is_not_taken_for_its_neighbour(shop):
    answers = shop.link("xr-300 xr-3000", [(0, 6), (7, 14)])["mentions"]
    assert [one["entity"] for one in answers] == ["NW-10031", None]


def test_a_name_that_fits_several_products_has_a_low_confidence(shop):
    (mention,) = shop.link("my norwave router")["mentions"]
    assert mention["confidence"] < 0.5 and all("Router" in one["name"] for one in mention["candidates"][:3])


def test_an_accessory_does_not_take_the_model_number_of_what_it_fits():
    table = pa.table({"sku": ["a", "b"], "title": ["Wall Mount for XR-200", "Router - XR-200"]})
    (mention,) = Linker(KnowledgeBase.build(table)).link("my xr200")["mentions"]
    assert mention["entity"] == "b" and mention["confidence"] > 3 * mention["candidates"][1]["probability"]


def test_a_large_catalogue_in_title_case_is_found_in_lower_case():
    titles = ["Aurio Pebble Speaker", *(f"Part{number} Bracket" for number in range(1100))]
    kb = KnowledgeBase.build(pa.table({"id": titles, "name": titles, "brand": ["Aurio"] + [""] * 1100}))
    assert links(Linker(kb), "my pebble speaker") == {"pebble speaker": titles[0]}


def test_short_forms_follow_a_new_title_and_the_sku_stays(shop):
    kb = shop.kb.copy()
    kb.update([{"sku": "NW-10021", "title": "Norwave XQ-210 Router", "brand": "Norwave"}])
    assert links(Linker(kb), "xr200 xq210 NW-10021") == {"xr200": None, "xq210": "NW-10021", "NW-10021": "NW-10021"}


def test_a_missing_product_is_drafted_once_and_then_linked(shop):
    kb = shop.kb.copy()
    tables = cluster_nil(shop.link_all(["my xr500 router broke", "is the XR-500 router in stock?"]), kb).tables()
    (id,) = tables["entities"]["id"].to_pylist()
    kb.update(*tables.values())
    assert links(Linker(kb), "an xr 500") == {"xr 500": id}


@pytest.mark.parametrize(("title", "options"), [("ticket_id", []), ("Ticket #", ["--id", "ticket #"])])
@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_mentions_carry_the_tickets_own_id(sameas, tmp_path, title, options, suffix):
    data = f"{title},body\nT-7,Lima\n" if suffix == ".csv" else json.dumps({title: "T-7", "body": "Lima"})
    (path := tmp_path / f"tickets{suffix}").write_text(data)
    assert "--text-column" in sameas("link", path).err
    sameas("link", path, "--text-column", "body", *options, "-o", tmp_path / "out.csv")
    assert [row["id"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())] == ["T-7"]
    assert json.loads(sameas("link", path, "--text-column", "body", *options).out)[title] == "T-7"


def test_a_documents_id_may_come_from_another_key(sameas, tmp_path):
    (path := tmp_path / "a.jsonl").write_text('{"ticket": 7, "text": "Lima"}')
    assert json.loads(sameas("link", path, "--id", "ticket").out)["id"] == 7
    refused = sameas("link", path, "--id", "tiket")
    assert refused.code == 2 and "one of ticket, text" in refused.err


def test_a_few_general_words_of_a_long_title_are_a_weak_link():
    table = pa.table({"sku": ["a"], "title": ["Flat Panel Display Mount Black Finish - SG01"]})
    vague, exact = Linker(KnowledgeBase.build(table)).link("a flat panel, on my sg01")["mentions"]
    assert vague["confidence"] < 0.8 < exact["confidence"]


def test_a_name_with_a_slip_is_linked(shop):
    mentions = shop.link("my norwav sw 8 and peble speakers")["mentions"]
    assert [mention["name"] for mention in mentions] == ["Norwave SW8 Gigabit Switch", "Aurio Pebble Speaker"]


def test_a_product_is_nicknamed_and_removed_by_its_sku(shop, caplog):
    kb, removal = shop.kb.copy(), {"sku": "NW-10031", "title": "Norwave XR-300 Wireless Router", "action": "remove"}
    kb.update([{"alias": "little puck", "sku": "NW-10040"}], [removal])
    assert links(Linker(kb), "my little puck and xr300") == {"little puck": "NW-10040", "xr300": None}
    assert "WARNING" not in caplog.text
