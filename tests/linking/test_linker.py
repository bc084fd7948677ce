import json
import unicodedata

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sameas import KnowledgeBase, Linker, SameasError, evaluate
from sameas.formats.corpora.reading import read_documents

COHERENCES = ["attention", "star", "single-link", "none"]
BOSTON = "Cambridge lies across the river from Boston, Massachusetts"
LONDON = "Cambridge is an hour from London and Oxford"


def found(linker, text, key="text"):
    return [mention[key] for mention in linker.link(text)["mentions"]]


def answer(linker, text, name):
    start = text.rindex(name)
    return linker.link(text, [(start, start + len(name))])["mentions"][0]


@pytest.mark.parametrize("coherence", COHERENCES[:3])
def test_coherence_tells_the_cambridges_apart(coherence):
    linker = Linker(coherence=coherence)
    assert (found(linker, BOSTON, "entity")[0], found(linker, LONDON, "entity")[0]) == ("4931972", "2653941")


def test_an_answer_shows_what_it_attended_to(gazetteer):
    focus = found(gazetteer, BOSTON, "focus")[0]
    assert {(BOSTON[f["start"] : f["end"]], f["edge"], f["weight"]) for f in focus} == {
        ("Boston", "near", 1),
        ("Massachusetts", "in", 1),
    }
    assert found(Linker(coherence="none"), BOSTON, "focus") == [[], [], []]


def test_one_given_span_attends_to_names_that_were_not_given(gazetteer):
    assert answer(gazetteer, BOSTON, "Cambridge")["entity"] == "4931972"


def test_a_qualifier_splits_a_repeated_name(gazetteer):
    text = "From Portland, Maine to Portland, Oregon, and on to Springfield, Ill. and Paris, Texas."
    states = [
        {r["name"] for r in gazetteer.kb[town]["relations"] if r["relation"] == "in"}
        for town in found(gazetteer, text, "entity")[::2]
    ]
    assert states == [{"Maine"}, {"Oregon"}, {"Illinois"}, {"Texas"}]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Oslo is cold.\tI left Oslo.\tOslo again.", ["Oslo"] * 3),
        ("🎉🎉 Lima", ["Lima"]),
        ("İzmir, Straße, Lima", ["İzmir", "Straße", "Lima"]),
        ("Bogota\u0301\r\nand\r\nLima", ["Bogota\u0301", "Lima"]),
        ('Marks & Spencer, AT&amp;T and "Lima"', ["Marks & Spencer", "AT&amp;T", "Lima"]),
        ("half \ud83c a pair in Lima\0", ["Lima"]),
        ("Nice weather for reading in March, or so most of us say.", []),
        ("We flew to Nice from the U.S. in May.", ["Nice", "U.S."]),
    ],
)
def test_offsets_slice_back_to_the_names(gazetteer, text, names):
    linked = gazetteer.link(text)
    assert [text[m["start"] : m["end"]] for m in linked["mentions"]] == [m["text"] for m in linked["mentions"]] == names
    assert linked["text"] == text and all(mention["entity"] for mention in linked["mentions"][-1:])


def test_given_spans_are_answered_in_order_and_other_keys_are_kept(gazetteer):
    spans = [
        {"start": 9, "end": 13, "note": 1},
        {"start": 0, "end": 8},
        {"start": 4, "end": 8},
        {"start": 9, "end": 13},
    ]
    document = {"source": "x", "text": "New York Lima", "mentions": spans}
    before = json.dumps(document)
    linked = gazetteer.link(document)
    assert [mention["text"] for mention in linked["mentions"]] == ["Lima", "New York", "York", "Lima"]
    assert (linked["source"], linked["mentions"][0]["note"], json.dumps(document)) == ("x", 1, before)
    assert gazetteer.link({"text": "Lima", "mentions": []})["mentions"] == []


def test_labels_never_reach_an_answer(gazetteer):
    labelled = {"text": "Paris", "mentions": [{"start": 0, "end": 5, "entity": "4717560", "cluster": "gold"}]}
    assert gazetteer.link(labelled) == gazetteer.link("Paris", [(0, 5)])


def test_a_qualifier_works_wherever_a_long_text_is_cut(gazetteer):
    for lead in range(397, 402):
        assert found(gazetteer, "Oslo. " * lead + "Paris, Texas.", "entity")[-2] == "4717560"


def test_the_nil_threshold_moves_the_answer():
    doubted, trusted = (answer(Linker(nil_threshold=threshold), "Lima", "Lima") for threshold in (0, 1))
    assert (doubted["entity"], doubted["confidence"]) == (None, doubted["nil_probability"])
    assert trusted["entity"] == doubted["candidates"][0]["entity"]


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("SAO PAULO", "São Paulo"),
        (unicodedata.normalize("NFD", "Zürich"), "Zürich"),
        ("Canadians", "Canada"),
        ("Dutch", "The Netherlands"),
        ("Calif.", "California"),
        ("W. Va.", "West Virginia"),
        ("Ft. Worth", "Fort Worth"),
        ("Philadelpia", "Philadelphia"),
        ("Cambrigde", "Cambridge"),
    ],
)
def test_names_that_the_gazetteer_lacks_as_typed(gazetteer, typed, name):
    assert answer(gazetteer, typed, typed)["name"] == name


def test_a_word_in_full_finds_a_name_that_abbreviates_it(gazetteer):
    found = answer(gazetteer, "We moved to Saint Petersburg, Florida.", "Saint Petersburg")
    assert found["description"] == "town in Florida, United States"


@pytest.mark.parametrize(
    ("text", "typed", "name"),
    [
        ("two kidney tumours", "kidney tumours", "Tumor, Kidney"),
        ("type II diabetes", "type II diabetes", "Diabetes, Type 2"),
        ("Wilson disease (WD) is rare. WD harms the liver.", "WD", "Wilson Disease"),
        ("WD is rare.", "WD", "Wolman Disease"),
    ],
)
def test_terms_that_a_vocabulary_lacks_as_typed(linker_of, text, typed, name):
    names = (
        "Tumor, Kidney",
        "Kidney Stone",
        "Diabetes, Type 1",
        "Diabetes, Type 2",
        "Wilson Disease",
        "Wolman Disease",
    )
    assert answer(linker_of(*names, aliases=["", "", "", "", "", "WD"]), text, typed)["entity"] == name


def test_a_surname_follows_the_full_name(linker_of):
    linker = linker_of("Ana Reyes", "Luis Reyes", popularity=[1, 9])
    assert found(linker, "Ana Reyes sang. Later, Reyes left.", "entity") == ["Ana Reyes"] * 2


def test_answers_can_be_restricted_to_one_alias_source():
    entities = pa.table({"id": ["a", "b", "c"], "name": ["Java", "Java", "Bali"], "popularity": [1e6, 1, 1]})
    kb = KnowledgeBase.build(entities, pa.table({"alias": ["Java"], "id": ["b"], "source": ["curated"]}))
    assert found(Linker(kb), "Java and Bali", "entity") == ["a", "c"]
    assert found(Linker(kb, alias_source="curated"), "Java and Bali", "entity") == ["b", None]
    with pytest.raises(SameasError, match="names, curated"):
        Linker(kb, alias_source="other")


def test_the_example_is_linked_without_training(mercury, examples):
    gold = list(read_documents(examples / "mercury" / "labelled.jsonl"))
    assert evaluate(gold, list(Linker(mercury).link_all(gold)))["overall_accuracy"] > 0.9


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_comes_back_as_its_own_kind(gazetteer, frame):
    table = frame({"id": ["007", "b", "c"], "note": ["to Lima", None, "Oslo"]})
    mentions = gazetteer.link_table(table, "note")
    assert type(mentions) is type(table)
    assert pa.table(mentions).select(["row", "id", "start", "name"]).to_pylist() == [
        {"row": 0, "id": "007", "start": 3, "name": "Lima"},
        {"row": 2, "id": "c", "start": 0, "name": "Oslo"},
    ]


def test_a_name_that_only_shares_a_word_with_an_alias_is_nil(linker_of):
    assert answer(linker_of("Brandt", "Acme Institute"), "Tova Brandt spoke.", "Tova Brandt")["entity"] is None


def test_arguments_of_the_wrong_shape_are_explained_at_once():
    linker = Linker()
    with pytest.raises(SameasError, match="link_table"):
        linker.link_all(pd.DataFrame({"note": ["Lima"]}))
    with pytest.raises(SameasError, match="For one"):
        linker.link_all("Lima")
    with pytest.raises(SameasError, match="pairs"):
        linker.link("Lima", spans=(0, 4))


def test_a_frames_text_column_may_have_a_number_for_a_name():
    assert list(Linker().link_table(pd.DataFrame(["Lima"]), 0)["text"]) == ["Lima"]


@pytest.mark.parametrize("name", ["AT&T", "H&M", "B&Q"])
def test_initials_resemble_no_town(gazetteer, name):
    assert answer(gazetteer, name, name)["entity"] is None


def test_an_unknown_model_number_is_found_whole(gazetteer):
    assert found(gazetteer, "We flew an F-16 and sold the XR-500 in Lima.") == ["F-16", "XR-500", "Lima"]
