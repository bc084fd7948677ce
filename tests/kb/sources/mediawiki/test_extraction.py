import bz2
import gzip
from collections import Counter

import pyarrow as pa
import pytest

from sameas.errors import SameasError
from sameas.kb.sources import mediawiki
from sameas.kb.sources.kinds import kind_of
from sameas.kb.sources.mediawiki import dump as dumps
from sameas.kb.sources.mediawiki.counting.tokens import tokenise
from sameas.kb.sources.options import Options
from sameas.kb.workspace import SCHEMAS, Workspace
from sameas.text.words import WORD, content_codes, fold_word
from tests.kb.sources.mediawiki.dumps import dump

WIKI = {
    "Mercury (planet)": "'''Mercury''' ({{IPA|x}}) is the planet that is nearest to the [[sun]]. The Sun heats it.",
    "Mercury (element)": "{{Short description|Chemical element}}A metal, unlike the [[Sol|star]] or [[Unwritten]].",
    "Sun": "A star that scorches [[Mercury (planet)#Orbit|Mercury]]. Mercury circles it. See [[Mercury]], [[Sun]].",
    "Thermometer": "It holds [[quicksilver]] or [[mercury_(element)|mercury]]. It is no star. Keep it from the sun.",
    "Mercury": "In [[Sun|astronomy]] it is [[Mercury (planet)|a planet]].\n"
    "* [[Quicksilver]], in a [[thermometer]]\n{{Mehr}}",
    "Hg": "-> Mercury",
    "Quicksilver": "-> Hydrargyrum",
    "Hydrargyrum": "#REDIRECT [[Mercury (element)#Name]]",
    "Sol": "-> Sun",
    "Ping": "-> Pong",
    "Pong": "-> Ping",
    "Nowhere": "-> Unwritten",
    "Talk:Sun": "[[Sun|chatter]]",
    "Vorlage:Mehr": "-> Vorlage:Mehrdeutig",
    "Vorlage:Mehrdeutig": "{{Box}}<noinclude>{{IPA}}</noinclude>",
    "Vorlage:Box": "<includeonly>__DISAMBIG__</includeonly>",
    "Vorlage:IPA": "<noinclude>Not for {{Box}}</noinclude>",
}


def extracted(folder, *files):
    paths = []
    for number, data in enumerate(files):
        paths.append(folder / f"dump{number}")
        paths[-1].write_bytes(data)
        assert kind_of(paths[-1]) == "mediawiki"
    mediawiki.extract(paths, workspace := Workspace(folder / "work"), Options())
    with workspace.connect() as database:
        return {
            table: sorted(
                database.sql(
                    f"SELECT COLUMNS(lambda c: c NOT IN ('origin', 'file_row_number')) FROM {table}"
                ).fetchall(),
                key=str,
            )
            for table in {*SCHEMAS, "words", "wiki_entities"}
        }


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return extracted(tmp_path_factory.mktemp("wiki"), dump(WIKI))


def test_articles_are_entities(tables):
    assert [(row[0], row[3], row[-1]) for row in tables["entities"]][:2] == [
        ("Mercury_(element)", "Chemical element", 1),
        ("Mercury_(planet)", "Mercury is the planet that is nearest to the sun.", 1),
    ]
    assert [row[0] for row in tables["entities"]][2:] == ["Sun", "Thermometer"]
    assert (3, "Sun", "Sun", "testwiki", "en") in tables["wiki_entities"]


def test_aliases_come_from_titles_redirects_disambiguation_pages_and_anchors(tables):
    def of(source):
        return {(alias, id) for alias, id, _, given in tables["aliases"] if given == source}

    planet, element = "Mercury_(planet)", "Mercury_(element)"
    assert ("Mercury (planet)", planet) in of("titles")
    assert of("redirects") == {("Quicksilver", element), ("Hydrargyrum", element), ("Sol", "Sun")}
    assert of("disambiguation") == {(name, id) for name in ("Mercury", "Hg") for id in (planet, element)}
    assert of("anchors") == {
        ("sun", "Sun"),
        ("star", "Sun"),
        ("Mercury", planet),
        ("mercury", element),
        ("quicksilver", element),
    }


def test_links_mentions_and_link_probabilities(tables):
    assert tables["links"] == [
        ("Mercury_(element)", "Sun", 1),
        ("Mercury_(planet)", "Sun", 1),
        ("Sun", "Mercury_(planet)", 1),
        ("Thermometer", "Mercury_(element)", 2),
    ]
    assert {("Sun", "Mercury_(planet)", 3), ("Mercury_(planet)", "Sun", 2), ("Thermometer", "Sun", 2)} < {
        *tables["mentions"]
    }
    assert {("star", 3, 1), ("Sun", 2, 1)} < {*tables["occurrences"]}


def test_an_entity_has_the_words_of_its_page_and_those_around_its_links(tables):
    words = {word for id, word, *_ in tables["words"] if id == "Mercury_(planet)"}
    assert {*content_codes("nearest heats scorches circles")} < words
    assert not {*content_codes("metal holds")} & words


@pytest.mark.parametrize(
    "save",
    [
        lambda xml: [bz2.compress(xml)],
        lambda xml: [gzip.compress(b"\xef\xbb\xbf" + xml.replace(b"\n", b"\r\n"))],
        lambda xml: [xml.decode().encode("utf-16")],
        lambda xml: [xml[: xml.index(b"<page>\n<title>Hg")] + b"</mediawiki>", xml],
    ],
    ids=["bzip2", "gzip with BOM and CRLF", "UTF-16", "overlapping parts"],
)
def test_however_it_was_saved(tables, tmp_path, save):
    assert extracted(tmp_path, *save(dump(WIKI))) == tables


def test_a_build_goes_on_where_it_was_stopped(tables, tmp_path, monkeypatch):
    scan, scanned = mediawiki.scan_stretch, Counter()

    def scan_until_stopped(stretch, number, step):
        scanned[number] += 1
        scan(stretch, number, step)
        if scanned.total() == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(dumps, "STRETCH_BYTES", 900)
    monkeypatch.setattr(mediawiki, "scan_stretch", scan_until_stopped)
    with pytest.raises(KeyboardInterrupt):
        extracted(tmp_path, dump(WIKI))
    assert extracted(tmp_path, dump(WIKI)) == tables
    assert [scanned[number] for number in range(4)] == [1, 1, 2, 1]


def test_a_case_sensitive_wiki(tmp_path):
    xml = dump({"polish": "Not [[Polish]].", "Polish": "Not [[polish]]."}).replace(b"first-letter", b"case-sensitive")
    assert extracted(tmp_path, xml)["links"] == [("Polish", "polish", 1), ("polish", "Polish", 1)]


@pytest.mark.parametrize("pages", [{}, {"Talk:A": "a"}, {"A": "-> B"}])
def test_a_dump_without_articles(tmp_path, pages):
    with pytest.raises(SameasError, match="none of its pages is an article"):
        extracted(tmp_path, dump(pages))


def test_tokens_are_those_of_the_linker():
    texts = ["The U.S. and C++, C#; a_b São-Paulo's 1.5 end.", "", "東京タワーは高い。กรุงเทพ İzmir … U.S", "the sao ."]
    tokens = tokenise(pa.array(texts))
    folded = [fold_word(word) for text in texts for word in WORD.findall(text)]
    assert len(set(zip(folded, tokens.word.tolist(), strict=True))) == len(set(folded)) == len(set(tokens.word))
    for text, start, stop in zip(texts, tokens.first, tokens.first[1:], strict=False):
        assert [code for code in tokens.code[start:stop] if code >= 0] == content_codes(text)


def test_every_real_dump(shared_data, tmp_path):
    paths = sorted((shared_data / "formats/mediawiki").glob("**/*xml*bz2"))
    tables = extracted(tmp_path, *(path.read_bytes() for path in paths))
    ids = {row[0] for row in tables["entities"]}
    assert {
        "Anarchism",
        "ベルリン",
        "Берлин",
        "برلين",
        "Autriche",
        "Gandalf",
        "Latveja",
        "Computer_accessibility",
    } < ids
    assert {"aawiki", "bgwiki", "enwiki", "ltgwiki", None} == {row[3] for row in tables["wiki_entities"]}
    # The Latgalian wiki's own template marks this one as a disambiguation page.
    assert "Roksts" not in ids
    assert ("Kanadā", "Kanada", 3, "anchors") in tables["aliases"]
    assert any(link[:2] == ("Legolas", "Gandalf") for link in tables["links"])
    assert Workspace(tmp_path / "work").skipped() == (0, [])
