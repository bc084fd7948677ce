import re
from dataclasses import replace

import numpy as np
import pytest

from sameas import Linker, SameasError
from sameas.kb.baseline.spotting import spot
from sameas.text.words import fold


def check(linker, expected):
    """[Linked] and {NIL} mentions are marked in `expected`."""
    shown = text = re.sub(r"[\[\]{}]", "", expected)
    for mention in linker.link(text)["mentions"][::-1]:
        left, right = "[]" if mention["entity"] else "{}"
        shown = f"{shown[: mention['start']]}{left}{mention['text']}{right}{shown[mention['end'] :]}"
    assert shown == expected


@pytest.mark.parametrize(
    "expected",
    [
        "{Paris Hilton} met President {Barack Obama} in [Paris]. Then {Hilton} left.",
        "We saw [Massachusetts] Gov. {Deval Patrick} and Mr. {Lincoln} on Monday.",
        "She reads the {New York Times} at the {University of Oslo}, in [Oslo].",
        "It was {NASA} that bought an {iPhone}, the CEO said.",
        "Police said that {Emma} drove to [Springfield], [Ill.], and [Columbus], [Ohio].",
        "Visit [London] in May! Yesterday {Ana Reyes} flew from [Austin] [Texas] to Southern [California].",
        "Floods Hit [Paris] Suburbs As Rivers Rise",
        "FLOODS HIT [PARIS] SUBURBS",
        "[Canadians] met {J. K. Rowling}, {Theresa May}, {Martin Luther King} and {Ludwig van Beethoven}.",
        "Take vitamin C. Then see https://Example.com/Paris or write to Bob@Lima.org from [Quito].",
        "Die Stadt [Berlin] liegt an einem Fluss, und {Angela Merkel} wohnt nicht in [Hamburg].",
        "Desde [Madrid] viajamos a [Buenos Aires] con {Gabriel García Márquez}.",
    ],
)
def test_prose_with_the_gazetteer(gazetteer, expected):
    check(gazetteer, expected)


@pytest.mark.parametrize(
    "expected",
    [
        "Singer [Ana Reyes] thanked [Acme Institute] Director {Tova Brandt}. {Brandt} smiled.",
        "Shares of [Microsoft Corp] rose, and the {Ana Reyes Foundation} sold.",
        "{Brightwater Ferries Ltd} will sail. {Brightwater} has a boat at {Ellery General} too.",
        "The [Acme Institute] ([AI]) grew. [AI] hired.",
    ],
)
def test_prose_with_a_small_kb(linker_of, expected):
    check(linker_of("Ana Reyes", "Acme Institute", "Microsoft"), expected)


def test_languages_that_differ_by_a_sign_are_told_apart(linker_of):
    linker, text = linker_of("C", "C++", "C#"), "We left C# for C++, then C++17."
    assert [mention["entity"] for mention in linker.link(text)["mentions"]] == ["C#", "C++", "C++"]
    assert linker.link("plain C", [(6, 7)])["mentions"][0]["entity"] == "C"


@pytest.mark.parametrize(
    "expected",
    [
        "昨日{ジョン・スミス}は[東京タワー]と[パリ]に行った。パリティの話をした。",
        "我住在[北京]市。东北，京剧。",
        "[さいたま]に住んでいます",
        "ฉันไป[เชียงใหม่]เมื่อวาน",
        "[서울]에서 왔다. 서울대학교",
    ],
)
def test_scripts_without_spaces(linker_of, expected):
    check(linker_of("東京", "東京タワー", "パリ", "北京", "さいたま", "เชียงใหม่", "서울"), expected)


def test_link_probability_decides_what_capitals_cannot(linker_of):
    counts = {"oxygen": (60, 100), "thing": (1, 100), "Help": (5, 100), "水": (9, 10)}
    names = linker_of(*counts).kb.snapshot.segment.names
    linked, occurrences = np.array([counts[name] for name in sorted(counts, key=lambda n: names.keys[fold(n)])]).T
    text = "Help me: oxygen is a thing, as Help says. 喝水"

    def spotted(index):
        return [text[found.start : found.end] for found in spot(text, [index], False)]

    assert spotted(names) == ["oxygen", "thing", "Help"]
    assert spotted(replace(names, linked=linked, occurrences=occurrences)) == ["oxygen", "Help", "水"]


def test_a_given_span_is_doubted_as_a_found_one_is(gazetteer):
    linked = gazetteer.link("Ask Mr. Lincoln.")
    assert linked["mentions"][0]["entity"] is None and gazetteer.link("Ask Mr. Lincoln.", [(8, 15)]) == linked


def test_an_unknown_way_of_finding_mentions_is_refused():
    with pytest.raises(SameasError, match="spacy:en_core_web_sm"):
        Linker(mentions="spacy")


def test_the_plural_of_a_term_is_linked(linker_of):
    check(linker_of("kayak", "ferryboat"), "The [ferryboat] passed two [kayaks].")


def test_no_name_is_lost_where_a_long_text_is_cut(linker_of):
    linker, text = linker_of("Acme Institute"), "the Acme Institute (AI) " + "went toward Acme Institute " * 2000 + "AI"
    assert [mention["entity"] for mention in linker.link(text)["mentions"]] == ["Acme Institute"] * 2003


def test_aliases_as_a_wiki_has_them(linker_of):
    linker = linker_of("BBC", "The Smiths", "French President", aliases=["the BBC", "", ""])
    check(linker, "Mr. {Smith} told the [BBC] of [French President] {Tova Brandt}.")
