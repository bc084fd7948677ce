"""What holds of any text, with each way of finding and scoring names."""

import copy
import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sameas import KnowledgeBase, Linker, cluster_nil

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=40)

# Random characters alone would seldom name anything.
PIECES = st.sampled_from(
    [
        *(
            "Lima",
            "Paris",
            "New York",
            "York",
            "Springfield",
            "Ill.",
            "U.S.",
            "İzmir",
            "Sa\u0303o Paulo",
            "東京",
            "서울에서",
        ),
        *("Alton", "Borby", "Ivo Notla", "Mr.", "Mrs. Okafor", "Okafor, Ngozi", "Acme Ltd", "(NY)", "C++", "ﬁß", "½"),
        *("XR-200", "xr 300", "XR-500", "Pro", "pebble", "speakers", "wirless", "Norwave", "0070012", "a@b.org"),
        *("of", "the", "beat", "🎉", "\ud83c", "\0", "\u200b", "\u0301", "AT&amp;T"),
    ]
)
GAPS = st.sampled_from([" ", " ", " ", "", ", ", ". ", "-", "\t", "\r\n", "\n\n", " (", ") ", "\xa0"])
WORDS = st.tuples(PIECES | PIECES | st.text(st.characters(exclude_categories=()), max_size=6), GAPS).map("".join)
TEXTS = st.lists(WORDS, max_size=20).map("".join) | st.text()
VALUES = st.none() | st.integers() | st.text() | st.lists(st.booleans(), max_size=2)
KEYS = st.dictionaries(st.sampled_from(["id", "note", "entity", "cluster", "", "é"]), VALUES, max_size=3)


@pytest.fixture(scope="module", params=["attention", "single-link", "trained", "catalogue"])
def linker(request, examples):
    if request.param == "catalogue":
        return Linker(KnowledgeBase.build(examples / "shop" / "catalogue.csv"))
    return request.getfixturevalue("trained") if request.param == "trained" else Linker(coherence=request.param)


def check_answers(text, mentions):
    for mention in mentions:
        for span in (mention, *mention["focus"]):
            assert 0 <= span["start"] < span["end"] and text[span["start"] : span["end"]] == span["text"]
        shares = [candidate["probability"] for candidate in mention["candidates"]]
        assert min(shares, default=0) >= 0 <= mention["nil_probability"]
        assert sum(shares) + mention["nil_probability"] <= 1
        assert mention["confidence"] == (mention["nil_probability"] if mention["entity"] is None else max(shares))


@SEEDED
@given(text=TEXTS)
def test_found_mentions_slice_back_and_never_overlap(linker, text):
    linked = linker.link(text)
    assert linked["text"] == text
    check_answers(text, linked["mentions"])
    assert all(one["end"] <= following["start"] for one, following in pairwise(linked["mentions"]))


@SEEDED
@given(text=TEXTS.filter(bool), data=st.data())
def test_given_spans_are_answered_exactly_and_in_order(linker, text, data):
    any_span = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted).map(tuple)
    named = [(mention["start"], mention["end"]) for mention in linker.link(text)["mentions"]]
    spans = data.draw(st.lists(any_span | st.sampled_from(named) if named else any_span, max_size=6))
    document = {"text": text, "mentions": [{"start": a, "end": b, "n": n} for n, (a, b) in enumerate(spans)]}
    mentions = linker.link(document)["mentions"]
    assert [(one["n"], (one["start"], one["end"])) for one in mentions] == list(enumerate(spans))
    check_answers(text, mentions)


@SEEDED
@given(documents=st.lists(st.builds(lambda keys, text: keys | {"text": text}, KEYS, TEXTS), max_size=4))
def test_every_document_comes_out_once_with_its_other_keys(gazetteer, documents):
    before = copy.deepcopy(documents)
    linked = list(gazetteer.link_all(documents))
    clustered = cluster_nil(linked, threads=1).documents
    for results in (linked, clustered):
        assert [{key: one[key] for key in one if key != "mentions"} for one in results] == documents == before
    for plain, grouped in zip(linked, clustered, strict=True):
        for mention, other in zip(plain["mentions"], grouped["mentions"], strict=True):
            assert other | mention == other and ("cluster" in other) == (mention["entity"] is None)
    json.dumps(clustered, allow_nan=False)
