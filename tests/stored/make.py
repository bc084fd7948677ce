"""Stores an example of each format version that has none: python -m tests.stored.make

Examples that exist are never replaced. They stand for the files that users have.
"""

import csv
import random
import shutil
import tarfile
import tempfile
from pathlib import Path

import pyarrow as pa

from sameas import AuthorClusterer, Clusterer, KnowledgeBase, Linker
from sameas.clustering.constraints.decisions import Decision, Decisions
from sameas.clustering.rows import gather_rows
from sameas.formats.storage import versions
from sameas.formats.tables.io import read_table
from tests.kb.sources.mediawiki.dumps import dump
from tests.text.encoders import write_encoder

HERE = Path(__file__).parent
MERCURY = HERE.parent.parent / "examples" / "mercury"
# Copies, since the examples may change.
CUSTOMERS, PAPERS = HERE / "inputs" / "customers.csv", HERE / "inputs" / "papers.bib"
FORMATS = [value for value in vars(versions).values() if isinstance(value, versions.StoredFormat)]


def folder_of(kind, version):
    return HERE / f"{kind.name.removeprefix('sameas ').replace(' ', '-')}-{version}"


def entities():
    with (MERCURY / "kb" / "entities.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def sentences(count):
    """(words before, name, entity), three at a time. "Sparky" is the metal, which only these labels can teach."""
    chance, known = random.Random(0), [entity for entity in entities() if entity["id"] != "cinnabar"]
    for _ in range(count):
        parts = []
        for entity in chance.sample(known, 3):
            words = chance.sample(entity["description"].lower().replace(",", "").split(), chance.choice([0, 1, 2]))
            is_nickname = entity["id"] == "mercury-element" and chance.random() < 0.5
            name = "Sparky" if is_nickname else entity["name"].partition(" (")[0]
            parts.append((f"We read of the {' '.join(words)} in ", name, entity))
        yield parts


def labelled():
    """Cinnabar is never marked, which a tagger can learn and the rules cannot."""
    for parts in sentences(200):
        text, mentions = "", []
        for before, name, entity in parts:
            start = len(text := text + before)
            mentions.append({"start": start, "end": start + len(name), "entity": entity["id"]})
            text += f"{name}. "
        yield {"text": f"{text}It came with Cinnabar.", "mentions": mentions}


def pack(folder, target):
    def anonymous(entry):
        entry.uid = entry.gid = entry.mtime = 0
        entry.uname = entry.gname = ""
        return None if entry.name.endswith(("lock", "checked.json")) else entry

    with tarfile.open(target, "w:xz") as archive:
        archive.add(folder, ".", filter=anonymous)


def kbs(folder, scratch):
    """Only a KB with an encoder is written in the newest version."""
    semantic = {"semantic": True, "encoder": write_encoder(scratch / "synonyms")}
    KnowledgeBase.build(MERCURY / "kb", path=scratch / "updated", **semantic).update(MERCURY / "changes")
    pack(scratch / "updated", folder / "updated.tar.xz")
    pages = {entity["name"]: entity["description"] for entity in entities()}
    for number, parts in enumerate(sentences(600)):
        pages[f"Note {number}"] = "\n".join(f"{before}[[{one['name']}|{name}]]." for before, name, one in parts)
    (scratch / "wiki.xml").write_bytes(dump(pages))
    assert KnowledgeBase.build(scratch / "wiki.xml", path=scratch / "wiki", threads=1, **semantic).info()["linker"]
    pack(scratch / "wiki", folder / "own-linker.tar.xz")


def link_models(folder, scratch):
    kb = KnowledgeBase.build(MERCURY / "kb")
    for scorer in ("linear", "boosted"):
        linker = Linker.train(labelled(), kb, scorer=scorer, threads=1)
        assert linker.pipeline.model.tagger is not None and (linker.pipeline.model.trees is None) == (
            scorer == "linear"
        )
        linker.save(folder / f"{scorer}.model")


def cluster_model(folder, scratch):
    labels = read_table(MERCURY.parent / "customer-labels.csv")
    Clusterer().fit(read_table(CUSTOMERS), labels).save(folder / "model.json")


def authors_model(folder, scratch):
    AuthorClusterer().run(PAPERS).save_model(folder / "model.json")


def state(folder, scratch):
    """The last rows come first, so these ids are not those of a new state."""
    customers, clusterer = read_table(CUSTOMERS), Clusterer()
    clusterer.run({"customers.csv": customers.slice(13)}, state=scratch)
    clusterer.run({"customers.csv": customers}, state=scratch, must_link=[("c02", "c04")])
    pack(scratch, folder / "state.tar.xz")


def authors_state(folder, scratch):
    AuthorClusterer().run(PAPERS, state=scratch, must_link=[("reef19#1", "cache18#1")])
    pack(scratch, folder / "state.tar.xz")


def ledger(folder, scratch):
    """The last rows came first, and have since been removed."""
    customers, clusterer = read_table(CUSTOMERS), Clusterer()
    for rows in (customers.slice(13), customers, customers.slice(0, 13)):
        clusterer.run({"customers.csv": rows}, state=scratch / "records")
    pack(scratch / "records", folder / "records.tar.xz")
    AuthorClusterer().run(PAPERS, state=scratch / "authors")
    AuthorClusterer().run(
        pa.table({"id": ["x"], "name": ["Joris Velde"]}), state=scratch / "authors", allow_removals=True
    )
    pack(scratch / "authors", folder / "authors.tar.xz")


def spacy_component(folder, scratch):
    import spacy

    KnowledgeBase.build(MERCURY / "kb", path=scratch / "kb")
    spacy.blank("en").add_pipe("sameas", config={"kb": str(scratch / "kb")}).to_disk(scratch / "saved")
    pack(scratch / "saved", folder / "component.tar.xz")


def decisions(folder, scratch):
    rows = gather_rows({"customers.csv": read_table(CUSTOMERS)}, None)
    made = [Decision("split", ["c13"], ["c01", "c03"]), Decision("merge", ["c02", "c04"], [])]
    Decisions.about(rows).holding(made, rows).save(folder / "decisions.json")


def review(folder, scratch):
    from sameas.server.review.folder import Folder, Options
    from sameas.server.review.session import Session
    from sameas.server.review.stage import Stage

    options = Options(name="customers.csv", ignore=["town"])
    shutil.copyfile(CUSTOMERS, Folder(scratch).table_files(options)[options.name])
    session = Session(Folder(scratch), Stage(), threads=1)
    session.open(options)
    session.decide(session.summary()["revision"], "merge", 1, [3])
    session.run_again(retrain=True)
    pack(scratch, folder / "review.tar.xz")


def corrected_text(folder, scratch):
    from sameas.server.corrections.changes import Change
    from sameas.server.corrections.store import CorrectedTexts

    marks = [{"start": 2, "end": 7, "entity": "4717560", "name": "Paris"}, {"start": 9, "end": 14}]
    CorrectedTexts(scratch, None).apply(Change(text="🎉 Paris, Texas", before=None, after=marks))
    pack(scratch, folder / "data.tar.xz")


MAKERS = {
    versions.KB: kbs,
    versions.LINK_MODEL: link_models,
    versions.CLUSTER_MODEL: cluster_model,
    versions.AUTHORS_MODEL: authors_model,
    versions.STATE: state,
    versions.AUTHORS_STATE: authors_state,
    versions.LEDGER: ledger,
    versions.SPACY_COMPONENT: spacy_component,
    versions.DECISIONS: decisions,
    versions.REVIEW: review,
    versions.CORRECTED_TEXT: corrected_text,
}

if __name__ == "__main__":
    for kind in FORMATS:
        if not (target := folder_of(kind, kind.version)).exists():
            with tempfile.TemporaryDirectory() as made, tempfile.TemporaryDirectory() as scratch:
                MAKERS[kind](Path(made), Path(scratch))
                shutil.copytree(made, target)
            print(target)
