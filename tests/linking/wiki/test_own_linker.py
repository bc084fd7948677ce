import json
import random
import subprocess
import sys
from contextlib import suppress

import pytest

from sameas import KnowledgeBase, Linker, SameasError
from sameas.kb.sources import mediawiki
from sameas.kb.sources.options import Options
from sameas.kb.workspace import SCHEMAS, Workspace
from sameas.linking.wiki import held_out
from sameas.linking.wiki.prose import paragraphs
from tests.kb.sources.mediawiki.dumps import dump

TOPICS = {
    "planet": "orbit telescope comet crater astronomer eclipse",
    "band": "guitar album drummer concert singer chorus",
}
NAMES = ["Mercury", "Saturn", "Venus", "Vega", "Orion", "Atlas"]


def wiki():
    """Each name is a planet, or more seldom a band. Names that end in "ville" lead nowhere."""
    chance, pages = random.Random(0), {}
    for topic, words in TOPICS.items():
        pages |= {f"{name} ({topic})": f"{name} is a {topic}: {words}." for name in NAMES}
    for number in range(400):
        topic = "planet" if number % 3 else "band"
        lines = [
            f"The {' and '.join(chance.sample(TOPICS[topic].split(), 2))} of [[{name} ({topic})|{name}]], déjà vu."
            for name in chance.sample(NAMES, 3)
        ]
        lines.append(f"Ask in [[{chance.choice(NAMES)}ville]] or see [[Note {chance.randrange(400)}|mark{number}x]].")
        pages[f"Note {number}"] = "\n".join(lines)
    return pages


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    (path := tmp_path_factory.mktemp("wiki") / "wiki.xml").write_bytes(dump(wiki()))
    return path


@pytest.fixture(scope="module")
def kb(source):
    return KnowledgeBase.build(source, path=source.with_suffix(".kb"), threads=1)


def test_it_reports_beating_the_commonest_sense_on_held_out_pages(kb):
    scores = kb.info()["linker"]["held_out"]
    assert scores["ambiguous"]["accuracy"] > 0.95 > 0.85 > scores["ambiguous"]["commonest_sense"]
    assert scores["nil"]["accuracy"] > 0.8
    # Each page has an anchor of its own, which only a leak could resolve.
    assert scores["in_kb"]["accuracy"] < 0.85


def test_link_uses_the_model(kb, source, sameas):
    assert Linker(kb).pipeline.model.training["held_out_pages"] == kb.info()["linker"]["held_out_pages"]
    outcome = sameas("link", "--kb", source.with_suffix(".kb"), "--text", "The drummer of Saturn left Vegaville.")
    assert [mention["entity"] for mention in json.loads(outcome.out)["mentions"]] == ["Saturn_(band)", None]


def answers(kb, text):
    return [mention["entity"] for mention in Linker(kb).link(text)["mentions"]]


def test_the_model_follows_updates(kb):
    changed, text = kb.copy(), "The drummer of Saturn left Vegaville for Ringlords."
    assert answers(changed, text) == ["Saturn_(band)", None, None]
    changed.update([{"id": "new", "name": "Vegaville"}, {"id": "Atlas_(band)", "name": "Ringlords"}])
    assert answers(changed, text) == ["Saturn_(band)", "new", "Atlas_(band)"]
    changed.update(remove=["Saturn_(band)", "Saturn_(planet)"])
    assert answers(changed, text) == [None, "new", "Atlas_(band)"]
    assert Linker(changed).pipeline.model.training == Linker(kb).pipeline.model.training


def test_new_pages_keep_their_links_and_redirects_to_the_old(kb, tmp_path):
    pages = {
        "Nirvana": "A band like [[saturn_(band)|the Ringed]], [[Lyre Boys]] and [[Unwritten]].",
        "Lyre Boys": "-> Vega (band)",
        "Nowhere": "-> Unwritten",
    }
    (path := tmp_path / "new.xml").write_bytes(dump(pages))
    changed = kb.copy()
    assert changed.update(path) == {"entities_added": 1, "links_added": 2, "aliases_added": 3}
    assert [changed.lookup(name)[0]["id"] for name in ("the Ringed", "Lyre Boys")] == ["Saturn_(band)", "Vega_(band)"]
    assert changed.update(path) == {"entities_changed": 1}


def test_an_open_kb_keeps_its_model_when_the_folder_is_built_again(kb, tmp_path):
    opened = kb.copy(tmp_path / "kb")
    KnowledgeBase.build([{"id": "other", "name": "Saturn"}], path=tmp_path / "kb", replace=True)
    assert answers(opened, "The drummer of Saturn left.") == ["Saturn_(band)"]


def test_a_build_that_is_killed_in_training_goes_on_to_the_same_kb(kb, source, tmp_path, monkeypatch):
    def files(path):
        return {file.name: file.read_bytes() for file in path.glob("base-*/*")}

    script = (
        "import sys, sameas; from sameas.linking.wiki import own_linker;"
        "own_linker.train_counted = lambda *_: (print('training', flush=True), sys.stdin.read());"
        "sameas.KnowledgeBase.build(sys.argv[1], path=sys.argv[2], threads=1)"
    )
    command = [sys.executable, "-c", script, source, path := tmp_path / "kb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as build:
        assert build.stdout.readline() == "training\n"
        build.kill()
    monkeypatch.setattr("sameas.kb.sources.mediawiki.scan_stretch", lambda *_: pytest.fail("read again"))
    KnowledgeBase.build(source, path=path, threads=1)
    assert files(path) == files(source.with_suffix(".kb")) and "linker.model" in files(path)


def test_a_build_that_is_stopped_again_and_again_has_deleted_nothing_that_it_needs(kb, source, tmp_path, monkeypatch):
    run, finished = Workspace.run, []

    def stopping(workspace, name, work):
        if name == "linker" and "no model" not in finished:
            finished.append("no model")
            raise KeyboardInterrupt
        is_new, facts = not workspace.is_done(name), run(workspace, name, work)
        finished.extend([name] * is_new)
        if is_new and len(finished) % 5 == 0:
            raise KeyboardInterrupt
        return facts

    monkeypatch.setattr(Workspace, "run", stopping)
    while not (tmp_path / "manifest.json").exists():
        with suppress(KeyboardInterrupt):
            KnowledgeBase.build(source, path=tmp_path, threads=1)
    assert len(finished) > 50 and finished.count("pages-0") == 1
    assert KnowledgeBase(tmp_path).snapshot.manifest["files"] == kb.snapshot.manifest["files"]


def test_a_large_wiki_learns_on_its_own_kb_without_a_leak(kb, source, monkeypatch):
    monkeypatch.setattr("sameas.kb.sources.mediawiki.sample._SPARED_SHARE", 0.5)
    monkeypatch.setattr(held_out, "draft_kb", lambda *_: pytest.fail("built a draft"))
    large = KnowledgeBase.build(source, threads=1)
    test_it_reports_beating_the_commonest_sense_on_held_out_pages(large)
    assert large.info()["linker"]["held_out"]["nil"]["mentions"] == kb.info()["linker"]["held_out"]["nil"]["mentions"]
    assert sorted(large) == sorted(kb) and answers(large, "The drummer of Saturn left.") == ["Saturn_(band)"]


@pytest.mark.parametrize("training", ["--train", "--no-train"])
def test_only_the_most_linked_are_kept_and_the_names_of_the_rest_are_nil(training, tmp_path, sameas):
    pages = wiki() | {"Atlas (ship)": "A ship.", "Vega Lane": "A singer."}
    pages |= {f"Log {n}": "[[Atlas (ship)|the Argo]] and [[Vega Lane]]." for n in range(5)}
    pages |= {"Odd": "[[Atlas (planet)|the Argo]]."}
    (source := tmp_path / "wiki.xml").write_bytes(dump(pages))
    arguments = ["kb", "build", source, "-o", tmp_path / "kb", training, "--most-linked"]
    assert sameas(*arguments, "12").code == 0
    kb = KnowledgeBase(tmp_path / "kb")
    assert set(kb) == {f"{name}_({topic})" for name in NAMES for topic in TOPICS}
    assert kb["Vega_(band)"]["popularity"] == sum("[[Vega (band)|" in text for text in pages.values())

    def answer(name):
        return Linker(kb).link(f"{name} and the comet's orbit.", [(0, len(name))])["mentions"][0]

    assert answer("Saturn")["entity"] == "Saturn_(planet)" and answer("Vega Lane")["entity"] is None
    argo = answer("the Argo")
    assert argo["entity"] is None and argo["candidates"][0]["entity"] == "Atlas_(planet)"
    assert argo["candidates"][0]["probability"] < 0.25
    kb.update([{"id": "new", "name": "Vega Lane"}])
    assert answer("Vega Lane")["entity"] == "new" and answer("the Argo")["entity"] is None
    assert "--most-linked 12" in sameas(*arguments, "3").err


def test_most_linked_needs_a_wiki_and_a_number(source):
    for given, most, cause in [([{"id": "a", "name": "A"}], 5, "Give a wiki"), (source, 0, "1 or more")]:
        with pytest.raises(SameasError, match=cause):
            KnowledgeBase.build(given, most_linked=most)


def test_nothing_on_a_held_out_page_reaches_the_draft(tmp_path):
    def draft(pages, folder):
        folder.mkdir()
        (path := folder / "wiki.xml").write_bytes(dump(pages))
        mediawiki.extract([path], workspace := Workspace(folder, kind="mediawiki"), Options(train=True))
        with workspace.connect() as database:
            tables = {
                table: database.sql(f"FROM draft_{table} ORDER BY ALL").fetchall()
                for table in SCHEMAS.keys() - {"relations", "left_out"}
            }
        sample = held_out.pages(workspace)
        return tables, (sample["learning"], sample["testing"])

    tables, (learning, testing) = draft(pages := wiki(), tmp_path / "first")
    assert all(tables.values()) and len(tables["entities"]) < len(pages)
    assert learning and testing and not {page["id"] for page in learning} & {page["id"] for page in testing}
    for page in learning + testing:
        pages[page["id"].replace("_", " ")] = "Quite other words on [[Vega (band)|Saturn]], [[Note 1|the orbit]]."
        for part in paragraphs(page):
            for mention in part["mentions"]:
                anchor = part["text"][mention["start"] : mention["end"]]
                assert anchor.removesuffix("ville") in NAMES or (anchor[:4], anchor[-1]) == ("mark", "x")
    assert draft(pages, tmp_path / "second")[0] == tables


def test_a_wiki_too_small_to_train_on_still_links(tmp_path, sameas):
    xml = dump({"Oslo": "A city in [[Norway]].", "Norway": "A country.", "Bad": "BAD"}).replace(b"BAD", b"&")
    (tmp_path / "wiki.xml").write_bytes(xml)
    outcome = sameas("kb", "build", tmp_path / "wiki.xml", "-o", tmp_path / "kb")
    assert outcome.code == 0 and "too few links" in outcome.err and 'the page "Bad"' in outcome.err
    assert Linker(tmp_path / "kb").link("In Oslo.")["mentions"][0]["entity"] == "Oslo"

    (tmp_path / "wiki.xml").write_bytes(xml[:-30])
    outcome = sameas("kb", "build", tmp_path / "wiki.xml", "-o", tmp_path / "kb")
    assert outcome.code == 2 and "cut short" in outcome.err
    assert len(KnowledgeBase(tmp_path / "kb")) == 2


def test_a_cap_that_a_wiki_cannot_keep_to_is_refused(source, tmp_path, sameas):
    outcome = sameas("kb", "build", source, "-o", tmp_path / "kb", "--memory", "800MB")
    assert outcome.code == 2 and "less than 1GB" in outcome.err and not (tmp_path / "kb").exists()


def test_a_headline_is_linked_like_a_sentence(kb):
    def answer(text):
        return Linker(kb).link(text, [(15, 21)])["mentions"][0]

    plain, shouted = answer("The drummer of Saturn left."), answer("THE DRUMMER OF SATURN LEFT.")
    assert shouted["entity"] == "Saturn_(band)" and shouted["confidence"] == pytest.approx(
        plain["confidence"], abs=0.05
    )
