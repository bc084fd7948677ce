import json
import random
import subprocess
import sys

import pytest

from sameas import KnowledgeBase, Linker
from sameas.kb.sources import mediawiki
from sameas.kb.sources.options import Options
from sameas.kb.workspace import Workspace
from sameas.linking.wiki.held_out import Split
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


def test_nothing_on_a_held_out_page_reaches_the_draft(tmp_path):
    def draft(pages, folder):
        folder.mkdir()
        (path := folder / "wiki.xml").write_bytes(dump(pages))
        mediawiki.extract([path], workspace := Workspace(folder, kind="mediawiki"), Options())
        with workspace.connect() as database:
            split, columns = Split.of(database, 0), "COLUMNS(lambda c: c NOT IN ('origin', 'file_row_number'))"
            tables = {
                table: database.sql(f"SELECT {columns} FROM ({query}) ORDER BY ALL").fetchall()
                for table, query in split.draft_queries().items()
            }
            return tables, split.documents(database)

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
