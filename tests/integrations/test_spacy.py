import gc
import json
import multiprocessing
import pickle
import shutil
import subprocess
import sys

import pytest

from sameas import KnowledgeBase, Linker, SameasError

spacy = pytest.importorskip("spacy")

BOSTON = "Cambridge lies across the river from Boston, Massachusetts"
LABELS = {"Cambridge": "GPE", "Boston": "GPE", "London": "GPE", "Tova Brandt": "PERSON", "NASA": "ORG", "1999": "DATE"}


def recogniser():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": label, "pattern": name} for name, label in LABELS.items()])
    return nlp


def linking(nlp=None, **config):
    nlp = recogniser() if nlp is None else nlp
    nlp.add_pipe("sameas", config=config)
    return nlp


def ids(doc):
    return [(entity.text, entity.kb_id_) for entity in doc.ents]


def test_entities_get_ids_and_keep_their_labels():
    doc = linking()(f"🎉 {BOSTON}, Tova Brandt told NASA in 1999.")
    expected = [("Cambridge", "4931972"), ("Boston", "4930956"), ("Tova Brandt", "NIL"), ("NASA", "NIL"), ("1999", "")]
    assert ids(doc) == expected
    assert [entity.label_ for entity in doc.ents] == ["GPE", "GPE", "PERSON", "ORG", "DATE"]
    assert "Boston" in {focus["text"] for focus in doc.ents[0]._.sameas["focus"]}
    assert doc.ents[-1]._.sameas is None


def test_labels_choose_what_is_linked_and_ids_can_be_kept():
    assert ids(linking(labels=["PERSON"])("Tova Brandt in Boston")) == [("Tova Brandt", "NIL"), ("Boston", "")]
    for overwrite, expected in ((True, "4930956"), (False, "mine")):
        nlp = linking(spacy.blank("en"), overwrite=overwrite)
        doc = nlp.make_doc("Boston")
        doc.ents = [spacy.tokens.Span(doc, 0, 1, "GPE", kb_id="mine")]
        assert ids(nlp(doc)) == [("Boston", expected)]


@pytest.mark.parametrize(
    "text",
    [
        "Oslo is cold.\tI left Oslo.\tOslo again.",
        "🎉🎉 Lima",
        "İzmir, Straße, Lima",
        "Bogota\u0301\r\nLima",
        "",
        " \r\n",
    ],
)
def test_found_entities_are_the_linkers_own(text):
    expected = [(m["start"], m["end"], m["entity"] or "NIL") for m in Linker().link(text)["mentions"]]
    assert [(e.start_char, e.end_char, e.kb_id_) for e in linking(spacy.blank("en"))(text).ents] == expected


def test_pipe_answers_as_a_call_does():
    nlp, texts = linking(), [BOSTON, "", "Cambridge is an hour from London"] * 3
    assert [ids(doc) for doc in nlp.pipe(texts, batch_size=2)] == [ids(nlp(text)) for text in texts]


def test_spawned_workers_answer_alike(monkeypatch):
    monkeypatch.setattr(spacy.language, "mp", multiprocessing.get_context("spawn"))
    nlp = linking()
    alone = nlp(BOSTON)
    (shared,) = nlp.pipe([BOSTON], n_process=2)
    assert (ids(shared), shared.ents[0]._.sameas["name"]) == (ids(alone), "Cambridge")


def test_a_saved_pipeline_needs_neither_its_sources_nor_an_import(tmp_path, examples):
    source, text = tmp_path / "source", "Mercury wrote the song for Queen."
    kb = KnowledgeBase.build(examples / "mercury" / "kb", path=tmp_path / "kb")
    source.mkdir()
    Linker.train(examples / "mercury" / "labelled.jsonl", kb.copy(source / "kb"), threads=1).save(source / "model")
    nlp = linking(spacy.blank("en"), kb=str(source / "kb"), model=str(source / "model"), candidates=1)
    expected, packed = [entity._.sameas for entity in nlp(text).ents], nlp.to_bytes()
    nlp.to_disk(tmp_path / "saved")
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved")
    config = nlp.config
    del nlp
    shutil.rmtree(source)
    script = (
        "import json, spacy, sys; print(json.dumps([e._.sameas for e in spacy.load(sys.argv[1])(sys.argv[2]).ents]))"
    )
    output = subprocess.run([sys.executable, "-c", script, tmp_path / "saved", text], capture_output=True, check=True)
    assert json.loads(output.stdout) == expected and all(answer["entity"] for answer in expected) and expected
    restored = spacy.blank("en").from_config(config).from_bytes(packed)
    assert [entity._.sameas for entity in restored(text).ents] == expected


def test_a_pipeline_from_bytes_can_be_pickled_and_outlived(tmp_path, examples):
    KnowledgeBase.build(examples / "mercury" / "kb", path=tmp_path / "kb")
    nlp, text = linking(spacy.blank("en"), kb=str(tmp_path / "kb")), "Mercury wrote the song for Queen."
    expected = ids(nlp(text))
    pickled = pickle.dumps(spacy.blank("en").from_config(nlp.config).from_bytes(nlp.to_bytes()))
    shutil.rmtree(tmp_path / "kb")
    for _ in range(2):
        gc.collect()
        pickled = pickle.dumps(pickle.loads(pickled))
    gc.collect()
    assert ids(pickle.loads(pickled)(text)) == expected and "NIL" not in dict(expected).values()


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["PERSON"], [("ENTITY", ""), ("ENTITY", ""), ("ENTITY", "")]),
        (["ORG", "GPE", "LOC"], [("ENTITY", ""), ("GPE", "4930956"), ("GPE", "6254926")]),
        (["TOWN"], [("ENTITY", ""), ("TOWN", "4930956"), ("ENTITY", "")]),
        (["ENTITY"], [("ENTITY", "NIL"), ("ENTITY", "4930956"), ("ENTITY", "6254926")]),
    ],
)
def test_labels_choose_among_found_mentions_by_their_entities_types(labels, expected):
    doc = linking(spacy.blank("en"), labels=labels)("We met Tova Brandt in Boston, Massachusetts.")
    assert [(entity.label_, entity.kb_id_) for entity in doc.ents] == expected
    assert [entity._.sameas is not None for entity in doc.ents] == [bool(id) for _, id in expected]


def test_evaluate_scores_the_links():
    nlp, text = linking(), f"{BOSTON}, Tova Brandt told NASA in 1999."
    gold = recogniser()(text)
    for entity, id in zip(gold.ents, ["4931972", "4930956", "NIL", "Q23548", ""], strict=True):
        for token in entity:
            token.ent_kb_id_ = id
    scores = nlp.evaluate([spacy.training.Example(nlp.make_doc(text), gold)])
    assert [scores[f"nel_micro_{name}"] for name in "prf"] == pytest.approx([1, 2 / 3, 0.8])
    assert nlp.config["training"]["score_weights"]["nel_micro_f"] > 0


def test_a_missing_kb_is_reported_through_spacys_error_handler(tmp_path):
    nlp, errors = linking(kb=str(tmp_path / "absent")), []
    with pytest.raises(SameasError, match="absent"):
        nlp("Boston")
    nlp.set_error_handler(lambda name, component, docs, error: errors.append(name))
    assert (list(nlp.pipe(["Boston"])), errors) == ([], ["sameas"])


def test_the_command_takes_mentions_from_a_pipeline(sameas, tmp_path):
    recogniser().to_disk(tmp_path / "ner")
    linked = sameas("link", "--mentions", f"spacy:{tmp_path / 'ner'}", "--text", f"In 1999 NASA saw that {BOSTON}")
    mentions = [(mention["text"], mention["entity"]) for mention in json.loads(linked.out)["mentions"]]
    assert mentions == [("NASA", None), ("Cambridge", "4931972"), ("Boston", "4930956")]


@pytest.mark.parametrize(("name", "cause"), [("absent_pipeline", "cannot load"), ("blank:en", "finds no entities")])
def test_an_unusable_pipeline_is_explained(sameas, name, cause):
    outcome = sameas("link", "--mentions", f"spacy:{name}", "--text", "Lima")
    assert outcome.code == 2 and cause in outcome.err
