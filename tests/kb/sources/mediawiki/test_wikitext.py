import bz2
import re
from collections import Counter
from xml.etree import ElementTree

import mwparserfromhell
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas.kb.sources.mediawiki.wikitext import ASIDE, CELL, ENTRY, ITEM, PROSE, scan
from sameas.kb.sources.mediawiki.wikitext.lexicon import lexicon

WORDS = lexicon({"Datei": 6, "Категория": 14, "Hilfe": 12})


def scanned(wikitext):
    return scan([wikitext.encode()], WORDS).to_pylist()[0]


@pytest.mark.parametrize(
    ("wikitext", "text", "links"),
    [
        (
            "[[Paris]] and [[Paris, Texas|its namesake]]",
            "Paris and its namesake",
            "Paris=Paris;Paris, Texas=its namesake",
        ),
        ("[[bus]]es, [[bus]]<nowiki/>es, [[Bus]]'s", "buses, buses, Bus's", "bus=buses;bus=bus;Bus=Bus"),
        ("в [[Берлин]]е", "в Берлине", "Берлин=Берлине"),
        ("[[東京]]の[[서울]]은", "東京の서울은", "東京=東京;서울=서울"),
        ("[[Rome#History|old Rome]] [[#Notes|notes]]", "old Rome notes", "Rome=old Rome"),
        ("[[ New_York  City |''NYC'']]", "NYC", "New York City=NYC"),
        ("[[AT&amp;T]] [[Caf%C3%A9|x]] [[%FF|y]] [[100%]]", "AT&T x y 100%", "AT&T=AT&T;Café=x;�=y;100%=100%"),
        ("a{{box|b={{c|[[D|e]]}}|f={{{g|}}}}}h", "ah", "D=e"),
        ('a<ref name="x">[[B]] {{c</ref> d<ref name=x /> }}', "a d }}", "B=B"),
        ("[[Datei:a.png|thumb|[[B]] [https://c.org d]]]e", "e", "B=B"),
        ("[[Bild:a.JPG|mini|b]][[категория:C|d]][[fr:E]]f", "f", ""),
        ("[[:Category:A|a]] [[Hilfe:B|b]] [[wikt:c|c]] [[:fr:D|d]]", "a b c d", ""),
        (
            "[[Star Trek: Voyager]] [[:Oslo]]",
            "Star Trek: Voyager Oslo",
            "Star Trek: Voyager=Star Trek: Voyager;Oslo=Oslo",
        ),
        ("<nowiki>[[a]] &lt;</nowiki><math>[[b]]</math><!-- [[c]] -->", "[[a]] <", ""),
        ("[https://a.org the ''site''] [https://b.org] [sic]", "the site [sic]", ""),
        ("== A <!-- b --> ==\n*c\n#: d\n----\n__NOTOC__e<br>f", "A c d e f", ""),
        (
            '{| class="x"\n|+ a\n|-\n! b !! c\n|- style="y"\n| colspan=2 | d || [[E|f]]\n|}\ng | h',
            "a b c d f g | h",
            "E=f",
        ),
        ("1 < 2 &#x41;&#66;&nbsp;&bogus; &#0; <b>x</b>", "1 < 2 AB &bogus; &#0; x", ""),
        ("{{open [[A]] and [[open [[B]] end", "{{open A and [[open B end", "A=A;B=B"),
        ("[[a\nb]] ]] }} <ref>[[C]]", "[[a b]] ]] }} C", "C=C"),
        ("[[A]] <!-- never closed [[B]]", "A", "A=A"),
        ("[[{{PAGENAME}}|a]] [[]] [[|b]]", "a [[]] [[|b]]", ""),
    ],
)
def test_markup(wikitext, text, links):
    page = scanned(wikitext)
    assert " ".join(page["text"].split()) == text
    assert ";".join(f"{link['target']}={link['anchor']}" for link in page["links"]) == links


def test_places_templates_and_the_first_paragraph():
    page = scanned(
        "{{Info_box|[[A]] {{inner}}}}\n: For other uses of this name, see elsewhere.\n"
        "{|\n| [[B]] is in a cell with many words\n|}\n"
        "'''C''' is a town on the river [[D]].\n* [[E]], near [[F]]\n__DISAMBIG__"
    )
    assert [link["place"] for link in page["links"]] == [ASIDE, CELL, PROSE, ENTRY, ITEM]
    assert page["templates"] == "Info box|DISAMBIG|"
    assert page["text"][page["lead"] :].startswith("C is a town")


PIECES = (
    "[[ ]] [ ] {{ }} { } | || ! {| |} <ref> </ref> <nowiki> </nowiki> <!-- --> "
    "< > '' = __A__ &amp; &# %C3 a é 東 File: : # http://"
)


@settings(max_examples=300, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from([*PIECES.split(), " ", "\n"]), max_size=40).map("".join), min_size=1, max_size=4)
)
def test_any_markup_gives_valid_text_that_neighbours_do_not_affect(pages):
    table = scan([page.encode() for page in pages], WORDS)
    table.validate(full=True)
    assert table.to_pylist() == [scanned(page) for page in pages]
    for page in table.to_pylist():
        for link in page["links"]:
            assert link["place"] == ASIDE or page["text"].encode()[link["start"] :].startswith(link["anchor"].encode())


@pytest.mark.parametrize("opener", ["[[", "{{", "<ref>", "<nowiki>", "[[a|", "[http://a ", "{{a|[[b]]", "<a", "[http:"])
def test_a_page_of_unclosed_markup_keeps_its_last_link(opener):
    assert scanned(f"{opener * 100_000}\n[[End]]")["links"][-1]["target"] == "End"


@pytest.mark.parametrize(
    "markup",
    ["<chem>a<gallery>b</gallery>c", "<indicator>a<math>b</math>c", "<ref><math></ref>a<math>b</math>c"],
)
def test_an_unclosed_tag_changes_no_other(markup):
    assert scanned(markup)["text"] == "ac"


@pytest.mark.parametrize(
    "name", ["enwiki-pages-articles-sample", "enwiki-table-markup", "dbpedia-minidump-fr", "dbpedia-minidump-ru"]
)
def test_real_pages_agree_with_mwparserfromhell(shared_data, name):
    dump = ElementTree.fromstring(bz2.decompress((shared_data / "formats/mediawiki" / f"{name}.xml.bz2").read_bytes()))
    links, their_links, words, their_words = Counter(), Counter(), Counter(), Counter()
    for element in dump.iterfind(".//{*}text"):
        page, tree = scanned(element.text), mwparserfromhell.parse(element.text)
        links.update(link["target"] for link in page["links"] if ":" not in link["target"])
        for link in tree.filter_wikilinks():
            title = " ".join(link.title.strip_code().partition("#")[0].replace("_", " ").split())
            their_links.update([title] if title and ":" not in title else [])
        # It keeps the text of references and captions.
        for node in tree.filter(recursive=False):
            if str(node).startswith(("<ref", "<gallery")) or re.match(r"\[\[[^|\]]+:", str(node)):
                tree.remove(node, recursive=False)
        words.update(re.findall(r"\w+", page["text"]))
        their_words.update(re.findall(r"\w+", tree.strip_code()))
    # It does not look for links in galleries.
    assert (links & their_links).total() >= max(0.995 * their_links.total(), 0.96 * links.total()) > 0
    assert (words & their_words).total() >= 0.9 * max(words.total(), their_words.total())
