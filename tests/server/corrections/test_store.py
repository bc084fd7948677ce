import stat
import sys

import pytest

from sameas import SameasError
from sameas.server.corrections.alignment import align
from sameas.server.corrections.changes import Change
from sameas.server.corrections.store import CorrectedTexts

TEXT = "Paris and Rome and Oslo"
PARIS, ROME, OSLO = FOUND = [{"start": 0, "end": 5}, {"start": 10, "end": 14}, {"start": 19, "end": 23}]


def change(before, after):
    return Change(text=TEXT, found=FOUND, before=before, after=after)


def as_(mention, entity):
    return mention | {"entity": entity}


def test_a_stale_tab_overrules_nothing(tmp_path):
    texts = CorrectedTexts(tmp_path, None)
    assert texts.apply(change([PARIS], [as_(PARIS, "texas")]))
    assert texts.apply(change([ROME], []))
    assert not texts.apply(change(FOUND, [as_(one, "guess") for one in FOUND]))
    assert not texts.apply(change([], [{"start": 0, "end": 9}]))
    assert not texts.apply(Change(text=TEXT, before=FOUND, after=None))
    assert texts.find(TEXT, None) == {"mentions": [as_(PARIS, "texas"), as_(OSLO, "guess")]}


def test_a_change_may_come_twice_and_its_inverse_leaves_nothing(tmp_path):
    texts = CorrectedTexts(tmp_path, None)
    for before, after in [([PARIS], [as_(PARIS, None)]), ([PARIS, ROME], [{"start": 0, "end": 14}])]:
        assert texts.apply(change(before, after)) and texts.apply(change(before, after))
        assert len(texts.listing()) == 1
        assert texts.apply(change(after, before)) and not texts.listing()


def test_each_kb_has_its_own_private_texts_and_damage_is_named(tmp_path):
    texts = CorrectedTexts(tmp_path, tmp_path / "a" / "my.kb")
    texts.apply(change([ROME], []))
    assert not CorrectedTexts(tmp_path, tmp_path / "b" / "my.kb").listing()
    assert CorrectedTexts(tmp_path, tmp_path / "b" / ".." / "a" / "my.kb").listing() == texts.listing()
    (file,) = texts.folder.glob("*.json")
    if sys.platform != "win32":
        assert [stat.S_IMODE(path.stat().st_mode) for path in (texts.folder, file)] == [0o700, 0o600]
    file.write_bytes(file.read_bytes().replace(b"Rome", b"Roma "))
    for use in (texts.documents, lambda: texts.apply(change([OSLO], []))):
        with pytest.raises(SameasError, match=f"{file.name}: this corrected text is damaged"):
            use()


def test_the_routes_need_the_token_and_the_same_kb(client):
    assert client.get("/page/texts", params={"kb": "gazetteer"}).status_code == 200
    assert client.get("/page/texts", params={"kb": "my.kb-0"}).status_code == 409
    assert client.get("/page/texts/all", headers={"Authorization": ""}).status_code == 401
    outside = {"text": "Rome", "before": None, "after": [{"start": 2, "end": 5}]}
    assert client.post("/page/texts", json=outside).status_code == 400


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We saw |Paris today.", "\nWe  saw\n|Paris, today"),
        ("|Paris", "|Paris\n"),
        ("|Paris is big.", "Paris Hilton came. |Paris is big."),
        ("We flew to |Paris today.", "We drove to |Paris tonight."),
        ("Rome is old and warm. We like |Paris a lot.", "We like |Paris a lot. Rome is old and warm."),
        (
            "We saw Paris. " * 50 + "We saw |Paris. We saw Paris.",
            "Hi. " + "We saw Paris. " * 50 + "We saw |Paris. We saw Paris. Bye",
        ),
        ("我们去了|巴黎。", "昨天我们去了|巴黎和伦敦。"),
        ("It rained all day. We saw |Paris there.", "It rained all day. Ask Paris Hilton."),
    ],
)
def test_a_word_is_followed_through_an_edit(old, new):
    at, runs = old.index("|"), align(old.replace("|", ""), new.replace("|", "")).runs
    assert next((at + shift for start, end, shift in runs if start <= at < end), -1) == new.find("|")
