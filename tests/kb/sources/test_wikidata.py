import json

import pytest

from sameas.formats.storage.blocks import Block
from sameas.kb.sources import wikidata
from sameas.kb.sources.wikidata.items import entity_blocks, read_block


def entity(id, labels, aliases=(), title=None, **claims):
    def statement(target):
        number, _, rank = target[1:].partition(" ")
        value = {"type": "wikibase-entityid", "value": {"entity-type": "item", "numeric-id": int(number)}}
        return {"mainsnak": {"snaktype": "value", "datavalue": value}, "rank": rank or "normal"}

    return {
        "type": "property" if id[0] == "P" else "item",
        "id": id,
        "labels": {code: {"language": code, "value": label} for code, label in labels.items()},
        "descriptions": {"en": {"language": "en", "value": f"about {id}"}},
        "aliases": {"en": [{"language": "en", "value": alias} for alias in aliases]} if aliases else [],
        "claims": {name: [*map(statement, targets), UNKNOWN_VALUE] for name, targets in claims.items()},
        "sitelinks": {"enwiki": {"site": "enwiki", "title": title}} if title else {},
    }


UNKNOWN_VALUE = {"mainsnak": {"snaktype": "somevalue"}, "rank": "normal"}
ENTITIES = [
    entity("Q1", {"en": "Cologne", "de": "Köln"}, ["Colonia"], "Cologne", P31=["Q4", "Q5 preferred"], P206=["Q2"]),
    entity("Q2", {"en": "Rhine", "de": "Rhein"}, [], "Rhine (river)", P206=["Q3 deprecated"]),
    entity("Q3", {"mul": "Bonn"}, P31=["Q4"]),
    entity("Q4", {"en": "town"}),
    entity("Q5", {"en": "big city"}, P279=["Q4"]),
    entity("Q6", {"en": "Cologne"}, P31=["Q4167410"]),
    entity("Q7", {"fr": "Moselle"}),
    entity("P206", {"en": "on the bank of"}),
]
DUMP = "[\n" + ",\n".join(map(json.dumps, ENTITIES)) + "\n]\n"
PAGES = {"Cologne": "A city on the [[Rhine]].", "Rhine": "It flows past [[Cologne]].", "Eau de Cologne": "A scent."}
WIKI = (
    '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11" xml:lang="en">\n'
    "<siteinfo><dbname>enwiki</dbname><case>first-letter</case></siteinfo>\n"
    + "".join(
        f"<page>\n<title>{title}</title><ns>0</ns><id>{number}</id><revision><text>{text}</text></revision>\n</page>\n"
        for number, (title, text) in enumerate(PAGES.items(), 11)
    )
    + "</mediawiki>\n"
)
PAGE_PROPS = """-- Host: db    Database: enwiki
INSERT INTO `page_props` VALUES
(13,'defaultsort','(13,\\'wikibase_item\\',\\'Q3\\',',NULL),
(12,'wikibase_item','Q2',NULL);
"""


def relations(entity):
    return [(relation["relation"], relation["target"]) for relation in entity["relations"]]


@pytest.mark.parametrize(
    "text",
    [
        DUMP,
        DUMP.replace("\n", "\r\n"),
        "\n".join(map(json.dumps, ENTITIES)),
        json.dumps(ENTITIES),
        json.dumps(ENTITIES, indent=2),
        json.dumps({"entities": {entity["id"]: entity for entity in ENTITIES}}),
    ],
    ids=["dump", "crlf", "lines", "one line", "indented", "api"],
)
def test_items_become_entities_in_every_layout(built, saved, text):
    kb = built(saved(text))
    assert [kb[id]["name"] for id in sorted(kb)] == ["Cologne", "Rhine", "Bonn", "town", "big city"]
    (cologne,) = kb.lookup("Colonia")
    assert (cologne["id"], cologne["type"], cologne["description"]) == ("Q1", "big city", "about Q1")
    assert ("on the bank of", "Q2") in relations(cologne)
    assert not kb["Q2"]["relations"]


def read(path):
    data = b"".join(block.data for block in entity_blocks(path, 1 << 20, None))
    return read_block(Block(1, data), ("en",), "enwiki")


ANSWER = {"warnings": {}, "entities": {"-1": {"missing": ""}} | {entity["id"]: entity for entity in ENTITIES}}


@pytest.mark.parametrize(
    "text",
    [
        DUMP.replace("\n", "\r"),
        json.dumps(ANSWER),
        json.dumps(ANSWER, indent=2),
        "".join(json.dumps({"entities": {entity["id"]: entity}}) + "\n" for entity in ENTITIES),
    ],
    ids=["cr", "api with warnings", "api indented", "an answer a line"],
)
def test_other_layouts_give_the_same_rows(saved, text):
    assert read(saved(text)) == read(saved(DUMP))


def test_an_unknown_kind_of_entity_is_reported_but_a_lexeme_is_not(saved):
    rows = read(saved(DUMP.replace('"item", "id": "Q1"', '"Item", "id": "Q1"').replace('"property"', '"lexeme"')))
    assert ([line for line, _ in rows.faults], len(rows.tables["wikidata_items"])) == ([2], 6)


def test_wikimedias_own_pages_are_no_entities(built, saved):
    internal = [
        entity("Q10", {"en": "John Smith"}, P31=["Q22808320"]),  # a class that this subset lacks
        entity("Q11", {"en": "Victoria"}, P31=["Q12"]),
        entity("Q12", {"en": "ship disambiguation page"}, P279=["Q13"]),
        entity("Q13", {"en": "vehicle disambiguation page"}, P279=["Q4167410", "Q12"]),
        entity("Q14", {"en": "list of towns"}, P31=["Q13406463"]),
    ]
    kb = built(saved(json.dumps([*internal, entity("Q15", {"en": "John Smith"}, P31=["Q4167410 deprecated"])])))
    assert list(kb) == ["Q15"]
    assert "such as disambiguation pages: 5" in kb.said


def test_a_wiki_keeps_its_lists_and_loses_the_disambiguation_pages_that_wikidata_knows(built, saved):
    items = [entity("Q1", {}, title="Cologne", P31=["Q22808320"]), entity("Q2", {}, title="Rhine", P31=["Q13406463"])]
    assert sorted(built(saved(WIKI), saved(json.dumps(items)))) == ["Eau_de_Cologne", "Rhine"]


@pytest.mark.parametrize("code", ["be-tarask", "be-x-old"])
def test_a_language_whose_wiki_has_another_code_gives_its_labels_and_titles(built, saved, code):
    titled = entity("Q2", {}) | {"sitelinks": {"be_x_oldwiki": {"title": "Вільня"}}}
    kb = built(saved(json.dumps([entity("Q1", {"be-tarask": "Менск"}), titled])), "--language", code)
    assert [kb[id]["name"] for id in sorted(kb)] == ["Менск", "Вільня"]


def test_languages_come_in_the_order_given(built, saved):
    kb = built(saved(DUMP), "--language", "de", "--language", "fr")
    assert [kb[id]["name"] for id in sorted(kb)] == ["Köln", "Rhein", "Bonn", "Moselle"]


@pytest.mark.parametrize(("kind", "kept"), [("town", ["Q1", "Q3", "Q4", "Q5"]), ("Q5", ["Q1", "Q5"])])
def test_a_type_includes_its_subclasses(built, saved, kind, kept):
    assert sorted(built(saved(DUMP), "--type", kind)) == kept


def test_a_bad_line_is_reported_and_the_rest_kept(built, saved):
    kb = built(saved(DUMP.replace('"id": "Q3"', '"id" "Q3"')))
    assert len(kb) == 4
    assert "line 4" in kb.said


@pytest.mark.parametrize("text", [DUMP[:-3], DUMP[:-40], DUMP[2:-40]], ids=["at a line", "in a line", "lines"])
def test_a_dump_cut_short_is_refused(refused, saved, text):
    assert "cut short" in refused(saved(text))


def test_a_long_dump_is_read_in_steps(built, saved, monkeypatch):
    monkeypatch.setattr(wikidata, "_BLOCK_BYTES", 2000)
    monkeypatch.setattr(wikidata, "_BLOCKS_IN_A_STEP", 3)
    kb = built(saved("\n".join(json.dumps(entity(f"Q{n}", {"en": f"item {n}"}, P1=["Q1"])) for n in range(1, 101))))
    assert len(kb) == 100
    assert relations(kb["Q100"]) == [("P1", "Q1")]


def test_sitelinks_join_items_to_a_wikis_pages(built, saved):
    kb = built(saved(DUMP), saved(WIKI))
    assert {id: kb[id].get("wikidata") for id in kb} == {"Cologne": "Q1", "Rhine": None, "Eau_de_Cologne": None}
    assert (kb.lookup("Colonia")[0]["id"], kb["Cologne"]["type"]) == ("Cologne", "big city")


def test_page_props_join_a_page_that_was_renamed(built, saved):
    kb = built(saved(WIKI), saved(DUMP), saved(PAGE_PROPS))
    assert {id: kb[id].get("wikidata") for id in kb} == {"Cologne": "Q1", "Rhine": "Q2", "Eau_de_Cologne": None}
    assert relations(kb["Cologne"]) == [("on the bank of", "Rhine")]
    assert built(saved(WIKI), saved(PAGE_PROPS))["Rhine"]["wikidata"] == "Q2"


def test_a_type_narrows_a_wiki(built, saved):
    assert list(built(saved(WIKI), saved(DUMP), "--type", "town")) == ["Cologne"]


def test_page_props_that_cannot_be_used_are_refused(refused, saved):
    assert "XML dump" in refused(saved(PAGE_PROPS))
    assert "belongs to dewiki" in refused(saved(WIKI), saved(PAGE_PROPS.replace("enwiki", "dewiki")))
    assert "cut short" in refused(saved(WIKI), saved(PAGE_PROPS[:-10]))


def test_real_dumps(built, refused, shared_data):
    kb = built(shared_data / "formats/wikidata/sample_wikidata_items.json.bz2", "--language", "de")
    assert kb["Q31"]["name"] == "Belgien"
    assert ("P17", "Q183") in relations(kb["Q1711"])
    # This sample was stripped of its labels.
    assert "no item has a name" in refused(shared_data / "formats/wikidata/sample-dump-20150815.json.gz")


@pytest.mark.parametrize("extra", [[], ["enwiki-20210701-page_props.sql.gz"]])
def test_a_real_wiki_joins_its_items(built, shared_data, extra):
    folder = shared_data / "formats/mediawiki/enwiki-20210701"
    kb = built(*folder.glob("*.bz2"), *(folder / name for name in extra))
    assert kb["Samwise_Gamgee"]["wikidata"] == "Q219473"
    assert "Frodo_Baggins" in {target for _, target in relations(kb["Samwise_Gamgee"])}


@pytest.mark.parametrize("key", ["unread", "labels"])
def test_a_line_that_is_nested_too_deeply_is_left_out(key):
    deep = f'{{"id": "Q9", "{key}": {{"en": {"[" * 1_000_000}{"]" * 1_000_000}}}}}'
    rows = read_block(Block(1, f"{deep}\n{json.dumps(ENTITIES[3])}".encode()), ("en",), "enwiki")
    assert [line for line, _ in rows.faults] == [1] and rows.tables["wikidata_items"]["item"].to_pylist() == ["Q4"]
