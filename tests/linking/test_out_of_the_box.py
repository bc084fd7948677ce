"""With no labels: what the gazetteer and a user's own list link, and what they leave alone."""

import csv
from pathlib import Path

import pyarrow as pa
import pytest

from sameas import KnowledgeBase, Linker

FAULTS = Path(__file__).with_name("faults")


def rows(name):
    with (FAULTS / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def links(linker, text, key="entity"):
    return {mention["text"]: mention[key] for mention in linker.link(text)["mentions"] if mention["entity"]}


def linker_from(name):
    return Linker(KnowledgeBase.build(FAULTS / name))


@pytest.fixture(scope="module")
def companies():
    return linker_from("companies.csv")


@pytest.fixture(scope="module")
def people():
    return linker_from("people_kb.csv")


@pytest.mark.parametrize(("kb", "texts"), [("companies.csv", "company_news.csv"), ("shop.csv", "tickets.csv")])
def test_firms_and_products_are_linked_as_people_call_them(kb, texts):
    """One of each is missed: "GM" with no context, and "lumio tv"."""
    linker = linker_from(kb)
    answers = [(list(links(linker, row["text"]).values()), row["gold"]) for row in rows(texts)]
    assert [found for found, gold in answers if found != [gold]] in ([], [[]])


def test_a_products_short_names_need_no_special_column(linker_of):
    linker = linker_of("Aurora X200 Router", "Aurora X300 Router")
    assert links(linker, "My Aurora X200 is slow, and so is the x300.") == {
        "Aurora X200": "Aurora X200 Router",
        "x300": "Aurora X300 Router",
    }


@pytest.mark.parametrize(
    "text",
    [
        "We met Delta Goodrem and Harrison Ford.",
        "General Mills and Bank of Ireland reported results.",
        "She ate an apple, and missed her target.",
        "The general view is that electric cars will win.",
    ],
)
def test_a_stranger_who_shares_a_word_is_nil(companies, text):
    assert links(companies, text) == {}


@pytest.mark.parametrize("name", ["Dr. Quenby", "The surgeon M. Quenby", "Quenby"])
def test_a_person_is_linked_by_surname_or_initial(people, name):
    assert "p1" in links(people, f"{name} operated at Eastvale Hospital.").values()


@pytest.mark.parametrize(
    "text",
    [
        "Marisol Quenby, a 19-year-old violinist, won the conservatory's music prize with a Brahms sonata.",
        "Tobias Renwick, 84, a retired beekeeper, died on Monday at his farm.",
        "Oliver Quenby opened a bakery. Quenby bakes rye bread.",
    ],
)
def test_a_namesake_whom_the_text_describes_otherwise_is_nil(people, text):
    assert links(people, text) == {}


def test_short_and_mistyped_terms_are_found(shared_data):
    linker = Linker(KnowledgeBase.build(shared_data / "formats" / "rdf" / "hp.obo.gz"))
    text = "The patient has gout, acne, tics and pain, and was in a coma. She also has asthma."
    assert list(links(linker, text, "name").values()) == ["Gout", "Acne", "Tics", "Pain", "Coma", "Asthma"]
    assert links(linker, "He has siezures and liver enlargement.", "name") == {
        "siezures": "Seizure",
        "liver enlargement": "Hepatomegaly",
    }


def test_any_bearer_of_a_common_name_can_be_chosen():
    towns = [f"town{a}{b}" for a in "abcdefghijklmnopqrst" for b in "abcdefghijklmnopqrst"]
    table = {"id": towns, "name": ["Main Street Branch"] * 400, "description": [f"branch in {town}" for town in towns]}
    linker = Linker(KnowledgeBase.build(pa.table(table)))
    for town in towns[::19]:
        assert links(linker, f"I went to Main Street Branch in {town}.") == {"Main Street Branch": town}


def test_a_no_break_space_before_a_qualifier_keeps_the_short_name():
    kb = KnowledgeBase.build(FAULTS / "nbsp.csv")
    assert sorted(entity["id"] for entity in kb.lookup("Mercury")) == ["e", "p"]
    assert links(Linker(kb), "Mercury has an orbit near the Sun.") == {"Mercury": "p"}


def test_a_name_that_an_update_adds_has_its_derived_names(companies):
    kb = companies.kb.copy()
    kb.update({"id": "z", "name": "Zorvex Laboratories GmbH"}, remove="msft")
    assert links(Linker(kb), "Shares of Zorvex and Microsoft rose.") == {"Zorvex": "z"}


def test_people_and_firms_that_open_a_sentence_are_no_places(gazetteer):
    assert [row for row in rows("names.csv") if links(gazetteer, row["text"])] == []


def test_acronyms_adjectives_and_regions(gazetteer):
    found = [list(links(gazetteer, row["text"], "name").values()) for row in rows("acronyms.csv")]
    assert found == [
        *([], [], [], ["Turkey"], ["Turkey"], []),
        *(["Ontario", "Canada"], ["Australia", "Victoria", "Melbourne"], []),
    ]


@pytest.mark.parametrize(
    ("text", "described"),
    [
        ("We drove to London, Ont., last week.", "town in Ontario, Canada"),
        ("Floods hit Bavaria in May.", "region in Germany, Europe"),
        ("A jury in Cook County, Illinois, heard the case.", "county in Illinois, United States"),
        ("The fair returns to Newcastle, NSW.", "town in New South Wales, Australia"),
        ("flights from london to new york are cheap", "town in England, United Kingdom"),
        ("We drove to Paris, Kentucky, last week.", None),
        ("A fire broke out in Cairo, Ill., on Monday.", None),
    ],
)
def test_an_answer_says_which_place_it_is_and_fits_the_stated_region(gazetteer, text, described):
    assert gazetteer.link(text)["mentions"][0]["description"] == described


def test_names_side_by_side_are_each_linked(gazetteer):
    assert list(links(gazetteer, "Our offices are in London & Paris.")) == ["London", "Paris"]
    mentions = gazetteer.link("The Boston Chicago flight was late. Chicago is in Illinois.")["mentions"]
    assert [mention["name"] for mention in mentions[-2:]] == ["Chicago", "Illinois"]


def test_confidence_tells_a_sure_answer_from_a_guess(gazetteer):
    sure, guess = (
        links(gazetteer, text, "confidence") for text in ("Rain fell in Springfield, Ill.", "Off to Springfield.")
    )
    assert sure["Springfield"] > 0.9 and guess["Springfield"] < 0.6


def test_spans_that_are_given_back_get_the_answers_that_they_had(gazetteer):
    texts = [row["text"] for name in ("names.csv", "acronyms.csv") for row in rows(name)]
    for text in (*texts, " ".join(texts)):
        linked = gazetteer.link(text)
        assert gazetteer.link(linked) == linked


def test_taking_one_name_away_leaves_the_other_answers(gazetteer):
    linked = gazetteer.link("Mr. Lincoln told the UN that Emma had left Oslo for Quito with Barack Obama.")
    for place in range(len(mentions := linked["mentions"])):
        kept = mentions[:place] + mentions[place + 1 :]
        again = gazetteer.link(linked | {"mentions": kept})["mentions"]
        assert [mention["entity"] for mention in again] == [mention["entity"] for mention in kept]


def test_the_command_says_what_the_gazetteer_knows_and_which_paris(sameas, tmp_path):
    outcome = sameas("link", "--text", "Paris, Texas", "-o", tmp_path / "out.csv")
    assert "places only" in outcome.err and "sameas kb build" in outcome.err
    assert '"town in Texas, United States"' in (tmp_path / "out.csv").read_text("utf-8")
    assert "places only" not in sameas("link", "--kb", "gazetteer", "--text", "Paris").err


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Type 2 diabetes mellitus", "Pt has type 1 diabetes mellitus."),
        ("Hepatitis B", "Hepatitis A is common."),
        ("John F. Kennedy", "John R. Kennedy called."),
        ("Lactose intolerance", "Milk is rich in lactose."),
        ("Mark Baker", "I met Mary Baker today."),
    ],
)
def test_a_word_that_contradicts_the_name_makes_it_nil(linker_of, name, text):
    assert links(linker_of(name), text) == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("3M Company", "Shares of 3M fell."),
        ("AT&T Inc.", "my at&t bill is high"),
        ("Sony WH-1000XM5 Wireless Headphones", "my WH1000XM5 broke"),
    ],
)
def test_short_names_of_odd_shapes(linker_of, name, text):
    assert list(links(linker_of(name), text).values()) == [name]


def test_places_that_a_hyphen_joins(gazetteer):
    assert list(links(gazetteer, "The Israel-Iran conflict and the US-China trade war.")) == [
        "Israel",
        "Iran",
        "US",
        "China",
    ]


@pytest.mark.parametrize(("gap", "is_one"), [("\n", True), ("\u00a0", True), ("\n\n", False), ("\t", False)])
def test_a_name_ends_with_its_paragraph_or_cell(gap, is_one):
    mentions = Linker().link(f"We flew to New{gap}York and Boston.")["mentions"]
    assert ("New York" in [mention["name"] for mention in mentions]) == is_one


def test_a_soft_hyphen_is_inside_a_name():
    assert Linker().link("We flew to Amster\u00addam and Paris.")["mentions"][0]["text"] == "Amster\u00addam"
