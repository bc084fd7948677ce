import itertools
import logging
from dataclasses import replace

import numpy as np
import pytest

from sameas import Linker
from sameas.linking.mentions import windows
from sameas.linking.mentions.tagger.decoding import Tagger
from sameas.linking.mentions.tagger.lattice import Lattices
from sameas.linking.model.storage import save_model
from sameas.linking.model.weights import built_in
from sameas.linking.training.tagging import train_tagger

TOWNS = ["Oslo", "Lima", "Quito", "Accra", "Hanoi", "Dakar", "Kyoto", "Perth", "Turin", "Bergen"]
PEOPLE = ["Tova Brandt", "Una Quill", "Ivo Marsh", "Edda Voss", "Arlo Finch", "Nia Okoro"]


def only_towns(town, person):
    """Marked as a collection of toponyms is: inside longer names too, and no people."""
    text = f"On Monday {person} called the {town} Fire Department."
    start = text.index(town)
    return {"text": text, "mentions": [{"start": start, "end": start + len(town)}]}


def found(finder, text):
    return [text[start:end] for start, end in finder(text).spans]


@pytest.fixture(scope="module")
def rules(gazetteer):
    return gazetteer.pipeline.find_mentions


@pytest.fixture(scope="module")
def tagger(rules):
    weights, report = train_tagger(
        rules, lambda text: [], [only_towns(*pair) for pair in itertools.product(TOWNS, PEOPLE)] * 2, 0
    )
    assert report["held_out_span_f1"] == {"rules": 0, "tagger": 1}
    return Tagger(rules, weights)


def test_the_tagger_marks_new_names_as_the_documents_did(rules, tagger):
    text = "On Friday Lena Holt called the Nairobi Fire Department."
    assert (found(rules, text), found(tagger, text)) == (
        ["Lena Holt", "Nairobi Fire Department"],
        ["Nairobi"],
    )


@pytest.mark.parametrize("text", ["", " \r\n", "\t", "?", "\ud83c", "\n\n\n", "東京"])
def test_a_text_without_names_has_no_mentions(tagger, text):
    assert tagger(text).spans == []


def test_a_long_text_is_tagged_to_its_end(tagger):
    text = "🎉 " + " ".join(only_towns(TOWNS[n % 10], PEOPLE[n % 6])["text"] for n in range(500))
    assert len(list(windows(text))) > 2 and found(tagger, text) == TOWNS * 50


def test_row_slopes_are_the_gradient_of_the_scores(rules):
    lattice, random = Lattices(rules)("Ana left the Oslo Fire Department, Norway."), np.random.default_rng(0)
    weights = random.normal(size=len(lattice.slots))
    slopes = random.normal(size=lattice.scores(weights).shape)
    slopes[np.add.outer(*map(np.arange, slopes.shape)) >= len(slopes)] = 0
    gradient = lattice.row_slopes(slopes).repeat(np.diff(lattice.first))
    assert np.sum(slopes * lattice.scores(weights)) == pytest.approx(gradient @ weights)


def test_documents_that_mark_a_name_once_teach_no_tagger(rules, caplog):
    documents = [{"text": f"{t} is old. I like {t}.", "mentions": [{"start": 0, "end": len(t)}]} for t in TOWNS * 11]
    with caplog.at_level(logging.INFO, "sameas"):
        assert train_tagger(rules, lambda text: [], documents, 0) == (None, {})
    assert "unmarked" in caplog.text


def test_a_saved_model_keeps_its_tagger_and_the_rules_stay_available(tagger, tmp_path):
    save_model(replace(built_in(), tagger=tagger._weights), tmp_path / "model")
    text = "On Friday Lena Holt called the Nairobi Fire Department."
    names = {
        how: [mention["name"] for mention in Linker(None, tmp_path / "model", mentions=how).link(text)["mentions"]]
        for how in ("auto", "rules")
    }
    assert names == {"auto": ["Nairobi"], "rules": [None, None]}


def test_a_name_that_is_added_after_training_is_found(gazetteer, tagger):
    kb, model, text = gazetteer.kb.copy(), replace(built_in(), tagger=tagger._weights), "Una Quill called Oslo."
    kb.update([{"id": "other", "name": "Quux Hollow"}])
    assert "Una Quill" not in [mention["text"] for mention in Linker(kb, model).link(text)["mentions"]]
    kb.update([{"id": "una", "name": "Una Quill"}])
    assert Linker(kb, model).link(text)["mentions"][0]["entity"] == "una"


def test_training_compares_the_tagger_with_the_rules(trained):
    scores = trained.pipeline.model.training["held_out_span_f1"]
    assert scores["tagger"] > scores["rules"] and trained.pipeline.model.tagger is not None
