from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from sameas.linking.mentions import Mentions
from sameas.linking.mentions.rules import Rules

TEXT = "Rain fell in Paris, and Dallas stayed dry. Texas needs more."


def test_no_stage_changes_what_an_earlier_one_made(league, trained):
    def frozen(stage):
        def run(*given):
            made = stage(*given)
            for part in made if isinstance(made, list) else (made, getattr(made, "candidates", None)):
                for value in getattr(part, "__dict__", {}).values():
                    if isinstance(value, np.ndarray):
                        value.flags.writeable = False
            return made

        return run

    pipeline, retriever = trained.pipeline, copy(trained.pipeline.retriever)
    retriever.find_candidates, retriever.candidates = frozen(retriever.find_candidates), frozen(retriever.candidates)
    strict = replace(pipeline, retriever=retriever, prune=frozen(pipeline.prune), score=frozen(pipeline.score))
    for document in league.unseen:
        assert strict.find_and_link(document["text"]) == pipeline.find_and_link(document["text"]) != {}


def test_a_list_of_documents_gets_the_answers_that_each_gets_alone(league, trained):
    documents = [*league.unseen, {"text": "", "mentions": []}, {"text": league.unseen[0]["text"]}, *league.unseen]
    assert list(trained.link_all(documents)) == [trained.link(document) for document in documents]


def test_any_function_can_find_the_mentions(gazetteer):
    pipeline = replace(gazetteer.pipeline, find_mentions=lambda text: Mentions([(24, 30)]))
    assert [answer["name"] for answer in pipeline.find_and_link(TEXT).values()] == ["Dallas"]


def test_a_text_that_the_rules_searched_is_not_searched_again(gazetteer, monkeypatch):
    monkeypatch.setattr(Rules, "context", lambda *_: pytest.fail("searched again"))
    assert len(gazetteer.link("Rain fell in Paris.")["mentions"]) == 1


def test_a_lone_given_span_attends_to_the_other_names_of_its_text(gazetteer):
    (mention,) = gazetteer.link(TEXT, [(24, 30)])["mentions"]
    assert "Texas" in [one["text"] for one in mention["focus"]]
