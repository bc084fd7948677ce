"""A KB with a sentence encoder, from its build to its answers."""

import json
import shutil
import sys

import numpy as np
import pytest

from sameas import KnowledgeBase, Linker, SameasError
from sameas.kb.store import meanings
from sameas.text.encoder import Encoder
from tests.text.encoders import SYNONYMS, write_encoder

ORGANS, TROUBLES = SYNONYMS[:4], SYNONYMS[5:8]
ROWS = [{"id": f"{organ}-{trouble}", "name": f"{organ} {trouble}"} for organ, _ in ORGANS for trouble, _ in TROUBLES]


@pytest.fixture
def encoder(tmp_path):
    return write_encoder(tmp_path / "synonyms")


@pytest.fixture(params=["exact", "approximate"])
def kb(request, encoder, tmp_path, monkeypatch):
    """It has more keys than a search asks for, and its encoder's folder is gone."""
    if request.param == "approximate":
        monkeypatch.setattr(meanings, "MOST_SEARCHED_EXACTLY", 0)
    others = [{"id": f"other-{number}", "name": f"quicksilver poisoning {number}"} for number in range(60)]
    built = KnowledgeBase.build(ROWS + others, path=tmp_path / "my.kb", semantic=True, encoder=encoder)
    shutil.rmtree(encoder)
    return built


def answer(linker, name):
    return linker.link(f"She has {name} now.", [(8, 8 + len(name))])["mentions"][0]


def listed(kb, name):
    return [candidate["entity"] for candidate in answer(Linker(kb), name)["candidates"]]


def test_a_synonym_is_found_only_with_an_encoder(kb):
    assert answer(Linker(kb, nil_threshold=1), "renal insufficiency")["entity"] == "kidney-failure"
    assert listed(KnowledgeBase.build(ROWS), "renal insufficiency") == []
    assert listed(kb, "dermal exanthem") == listed(kb, "wug") == []
    assert kb.info()["encoder"] == "synonyms"


def test_an_abbreviation_is_encoded_as_the_text_defines_it(kb):
    text = "She has hepatic neoplasm (HN). The HN grew."
    assert Linker(kb, nil_threshold=1).link(text, [(35, 37)])["mentions"][0]["entity"] == "liver-tumour"


def test_a_name_that_the_kb_has_links_as_without_an_encoder(encoder):
    linkers = Linker(KnowledgeBase.build(ROWS, semantic=True, encoder=encoder)), Linker(KnowledgeBase.build(ROWS))
    assert answer(linkers[0], "kidney stone") == answer(linkers[1], "kidney stone")


def test_it_follows_updates_and_copies(kb, tmp_path):
    kb.update({"id": "rash", "name": "skin rash"}, remove="kidney-failure")
    kb.update({"id": "wart", "name": "skin tumour"})
    copy = kb.copy(tmp_path / "copy.kb")
    shutil.rmtree(tmp_path / "my.kb")
    for one in (kb, copy):
        assert [listed(one, name)[0] for name in ("dermal exanthem", "dermal neoplasm")] == ["rash", "wart"]
        assert "kidney-failure" not in listed(one, "renal insufficiency")
    copy.update({"id": "again", "name": "kidney failure"}, remove="rash")
    assert listed(copy, "renal insufficiency")[0] == "again" and "rash" not in listed(copy, "dermal exanthem")


def test_an_empty_kb_is_filled_by_updates(encoder):
    kb = KnowledgeBase.build(semantic=True, encoder=encoder)
    assert listed(kb, "cardiac calculus") == []
    kb.update(ROWS)
    assert listed(kb, "cardiac calculus")[0] == "heart-stone"


def test_the_search_agrees_with_comparing_every_key(kb):
    found, keys = kb.snapshot.meanings, np.arange(len(kb.snapshot.segment.names.keys))
    for vector in found.encoder.encode(["renal insufficiency", "hepatic", "calculus neoplasm"]):
        every = np.sort(found.cosines(vector, keys))[::-1]
        assert found.cosines(vector, found.nearest(vector, 3)) == pytest.approx(every[:3])


def test_only_a_kb_with_an_encoder_has_the_newer_version(kb):
    plain = KnowledgeBase.build(ROWS)
    for one in (kb, plain):
        one.update({"id": "rash", "name": "skin rash"})
    assert (kb.info()["format_version"], plain.info()["format_version"]) == (2, 1)
    assert "meanings" not in json.dumps(plain.snapshot.manifest) and "encoder" not in plain.snapshot.manifest


def test_a_build_does_not_drop_the_encoder_unasked(encoder, tmp_path):
    (table := tmp_path / "terms.csv").write_text("id,name\n1,kidney stone\n")
    plain = KnowledgeBase.build(table, path=tmp_path / "plain.kb")
    KnowledgeBase.build(table, path=(path := tmp_path / "my.kb"))
    KnowledgeBase.build(table, path=path, semantic=True, encoder=encoder)
    for overwrite in (lambda: KnowledgeBase.build(table, path=path), lambda: plain.copy(path)):
        with pytest.raises(SameasError, match="discard its encoder"):
            overwrite()
    assert "encoder" not in KnowledgeBase.build(table, path=path, replace=True).info()


def test_a_bad_encoder_leaves_nothing(encoder, tmp_path):
    with pytest.raises(SameasError, match="only with --semantic"):
        KnowledgeBase.build(ROWS, path=tmp_path / "my.kb", encoder=encoder)
    with pytest.raises(SameasError, match="no such folder"):
        KnowledgeBase.build(ROWS, path=tmp_path / "my.kb", semantic=True, encoder=tmp_path / "none")
    assert not (tmp_path / "my.kb").exists()


def test_without_the_extra_it_can_be_read_but_not_linked_or_given_names(kb, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert kb.lookup("kidney stone")[0]["id"] == "kidney-stone"
    for use in (lambda: Linker(kb), lambda: kb.update({"id": "rash", "name": "skin rash"})):
        with pytest.raises(SameasError, match='"semantic" extra'):
            use()
    assert "rash" not in KnowledgeBase(kb.snapshot.folder)


def test_a_saved_or_trained_model_keeps_using_meaning(encoder, tmp_path):
    kb = KnowledgeBase.build(ROWS, semantic=True, encoder=encoder)
    names = {f"{a} {b}": f"{organ}-{trouble}" for organ, a in ORGANS[1:] for trouble, b in TROUBLES}
    labelled = [
        {"text": name, "mentions": [{"start": 0, "end": len(name), "entity": id}]} for name, id in names.items()
    ]
    for linker in (Linker(kb), Linker.train(labelled, kb, threads=1)):
        linker.save(tmp_path / "model")
        assert answer(Linker(kb, tmp_path / "model", nil_threshold=1), "renal calculus")["entity"] == "kidney-stone"
    Linker(KnowledgeBase.build(ROWS)).save(tmp_path / "model")
    assert answer(Linker(kb, tmp_path / "model"), "renal calculus")["candidates"] == []


def test_the_default_encoder_links_synonyms_and_not_strangers():
    try:
        encoder = Encoder.load()
    except SameasError as error:
        pytest.skip(str(error))
    assert np.array_equal(encoder.encode(["gout"])[0], encoder.encode(["high fever", "gout"])[1])
    names = ["kidney failure", "hair loss", "high blood pressure", "short stature", "hearing loss", "liver tumour"]
    linker = Linker(KnowledgeBase.build([{"id": name, "name": name} for name in names], semantic=True))
    assert [answer(linker, name)["entity"] for name in ("renal failure", "hepatic tumor")] == names[::5]
    assert [answer(linker, name)["entity"] for name in ("a broken leg", "asthma", "lung tumour")] == [None] * 3
    plain = Linker(KnowledgeBase.build([{"id": name, "name": name} for name in names]))
    for sibling in ("heart failure", "weight loss"):
        assert answer(linker, sibling)["nil_probability"] > answer(plain, sibling)["nil_probability"] - 0.1
