"""Files that earlier versions wrote must open, and give the right answers, for ever. Mend the code, never the files."""

import csv
import io
import json
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from sameas import AuthorClusterer, KnowledgeBase, Linker, Resolver
from sameas.formats.storage import versions
from sameas.formats.tables.io import read_table
from sameas.linking.calibration.confidence import NIL_FEATURES
from sameas.linking.feature_sets import FEATURE_SETS
from sameas.linking.features.table import local_names
from sameas.linking.model.storage import load_model
from sameas.linking.model.weights import built_in
from tests.stored.make import CUSTOMERS, FORMATS, HERE, PAPERS, folder_of


def each(kind, name):
    """That example, in every version of the format."""
    examples = [folder_of(kind, version) / name for version in range(1, kind.version + 1)]
    return pytest.mark.parametrize("example", examples, ids=lambda path: f"{path.parent.name}/{path.name}")


def entities(linker, text):
    return [mention["entity"] for mention in linker.link(text)["mentions"]]


def clusters(outcome):
    assert outcome.code == 0 and "warning" not in outcome.err, outcome.err
    return {row["id"]: row["cluster"] for row in csv.DictReader(io.StringIO(outcome.out))}


def test_every_version_of_every_format_has_an_example():
    wanted = {folder_of(kind, version) for kind in FORMATS for version in range(1, kind.version + 1)}
    stored = {file.parent for file in HERE.glob("*-[0-9]*/*")}
    assert stored == wanted, "Run python -m tests.stored.make, and test here what it makes."


@each(versions.KB, "updated.tar.xz")
def test_a_kb_with_updates(example, copy_of):
    kb = KnowledgeBase(copy_of(example))
    assert len(kb) == 19 and "queen-chess" not in kb and kb["mercury-records"]["type"] == "organisation"
    assert [relation["name"] for relation in kb["venus-planet"]["relations"]] == ["Solar System"]
    assert [kb.lookup(name)[0]["id"] for name in ("QUICKSILVER", "Farokh Bulsarra", "Mercury Recrods")] == [
        *("mercury-element", "freddie-mercury", "mercury-records")
    ]
    assert entities(Linker(kb), "Mercury sang in Queen.") == ["freddie-mercury", "queen-band"]
    assert entities(Linker(kb), "Mercury is a toxic liquid metal.") == ["mercury-element"]
    kb.update({"id": "saturn", "name": "Saturn"}, remove="nasa")
    assert entities(Linker(kb), "We saw Saturn.") == ["saturn"] and "nasa" not in kb and "mercury-records" in kb


def test_a_kb_with_an_encoder(copy_of):
    linker = Linker(copy_of(HERE / "kb-2" / "updated.tar.xz"), nil_threshold=1)
    assert linker.link("hydrargyrum", [(0, 11)])["mentions"][0]["entity"] == "mercury-element"


@each(versions.KB, "own-linker.tar.xz")
def test_a_kb_with_its_own_linker(example, copy_of):
    linker = Linker(copy_of(example))
    assert linker.pipeline.model.local != built_in().local
    assert set(linker.pipeline.model.local) <= set(local_names([]))
    assert entities(linker, "We read of the toxic metal in Sparky.") == ["Mercury_(element)"]
    assert entities(linker, "We read of the messenger of trade in Mercury.") == ["Mercury_(god)"]


@pytest.fixture
def mercury(copy_of):
    return KnowledgeBase(copy_of(HERE / "kb-1" / "updated.tar.xz"))


def assert_it_links_as_taught(linker):
    text = "We read of the metal in Sparky. We read of the messenger trade in Mercury. It came with Cinnabar."
    assert entities(linker, text) == ["mercury-element", "mercury-god"]
    assert entities(Linker(linker.kb), text)[-1] == "cinnabar"


@each(versions.LINK_MODEL, "linear.model")
def test_a_linear_link_model(example, mercury):
    assert_it_links_as_taught(Linker(mercury, example))


@each(versions.LINK_MODEL, "linear.model")
def test_the_cues_of_a_link_model_are_still_hashed_to_their_weights(example, mercury):
    def confidence(model):
        (mention,) = Linker(mercury, model).link("We read of the trade in Mercury.")["mentions"]
        assert mention["entity"] == "mercury-god"
        return mention["confidence"]

    model = load_model(example)
    assert confidence(model) > confidence(replace(model, cue_weights=model.cue_weights * 0))


@each(versions.LINK_MODEL, "boosted.model")
def test_a_boosted_link_model(example, mercury):
    assert_it_links_as_taught(linker := Linker(mercury, example))
    trees = linker.pipeline.model.trees
    flat = replace(trees, value=trees.value * (trees.feature >= 0))
    text = "We read of Mercury and of Venus."
    assert linker.link(text) != Linker(mercury, replace(linker.pipeline.model, trees=flat)).link(text)


@each(versions.LINK_MODEL, "linear.model")
def test_every_weight_of_a_link_model_still_has_its_feature(example):
    """The weight of a feature that was renamed would be dropped in silence."""
    model = load_model(example)
    features = FEATURE_SETS[model.feature_set]
    local, edges = features.local_names(model.numeric_columns), features.edge_names
    assert model.local and set(model.local) <= set(local_names(model.numeric_columns))
    for coherence in filter(None, (model.attention, model.star)):
        assert set(coherence.local) <= set(local) and set(coherence.edges) <= set(edges)
    for calibration in model.calibrations.values():
        assert {*calibration.nil, *calibration.missed} <= set(NIL_FEATURES)


@each(versions.CLUSTER_MODEL, "model.json")
def test_a_cluster_model(example, sameas, tmp_path):
    found = clusters(sameas("cluster", CUSTOMERS, "--model", example, "--save-model", tmp_path / "again.json"))
    assert found["c01"] == found["c03"] == found["c13"] != found["c02"]
    assert found["c08"] == found["c11"] and found["c10"] != found["c12"]
    assert json.loads((tmp_path / "again.json").read_bytes())["prior"] == json.loads(example.read_bytes())["prior"]


@each(versions.AUTHORS_MODEL, "model.json")
def test_an_authors_model(example, sameas):
    found = clusters(sameas("cluster", PAPERS, "--as", "authors", "--model", example))
    assert found["reef19#1"] == found["reef22#2"] != found["cache18#1"] == found["cache20#2"]
    assert found["reef20#3"] == found["reef23#1"] != found["verse20#1"] == found["verse21#2"]


@each(versions.STATE, "state.tar.xz")
def test_a_state(example, copy_of, sameas, tmp_path):
    lines = CUSTOMERS.read_text(encoding="utf-8").splitlines()
    (tmp_path / "new.csv").write_text(f"{lines[0]}\n{lines[1].replace('c01', 'new')}\n", encoding="utf-8")
    found = clusters(sameas("cluster", tmp_path / "new.csv", "--add", "--state", copy_of(example)))
    assert len(found) == 21 and found["new"] == found["c01"] == found["c03"] and found["c02"] == found["c04"]
    assert found["c14"] == "1" != found["c01"]


@each(versions.STATE, "state.tar.xz")
def test_a_state_opens_whole_for_live_changes(example, copy_of):
    state, customers = copy_of(example), read_table(CUSTOMERS).to_pylist()
    kept = pq.read_table(state / "state.parquet").to_pylist() if (state / "state.parquet").exists() else []
    with Resolver(state) as resolver:
        found = {row["id"]: resolver.find(row["id"]) for row in customers}
        assert all(
            (found[row["id"]].cluster, found[row["id"]].confidence) == (row["cluster"], row["confidence"])
            for row in kept
        )
        assert all(row in resolver.rows(found[row["id"]].cluster) for row in customers) and found["c14"].cluster == 1
        assert resolver.add(customers[0] | {"id": "new", "name": "Marta Kowalczik"}).cluster == found["c01"].cluster
        resolver.add(customers[3] | {"town": "Hull"})
        assert resolver.find("c04").cluster == resolver.find("c02").cluster  # which only its must-link pair can say
        resolver.remove("c19")
        assert not any(b"Achterberg" in file.read_bytes() for file in state.iterdir())
    assert not (state / "state.parquet").exists()


@each(versions.LEDGER, "records.tar.xz")
def test_a_row_that_a_batch_run_removed_returns_live(example, copy_of):
    with Resolver(copy_of(example)) as resolver:
        assert resolver.add(read_table(CUSTOMERS).to_pylist()[15]).cluster == 3


def test_a_state_with_a_first_model_learns_it_again_once(copy_of, sameas):
    command = ("cluster", CUSTOMERS, "--state", copy_of(HERE / "cluster-state-1" / "state.tar.xz"))
    first, second = sameas(*command), sameas(*command)
    assert "its model is from an earlier version" in first.err and "Each row is a person" in first.err
    assert "0 rows resampled" in second.err and clusters(first) == clusters(second)


@each(versions.AUTHORS_STATE, "state.tar.xz")
def test_a_state_of_authors(example, copy_of, sameas):
    found = clusters(sameas("cluster", PAPERS, "--as", "authors", "--state", copy_of(example)))
    assert found["reef19#1"] == found["cache18#1"] != found["reef19#2"]  # which only its must-link pair can say


@each(versions.LEDGER, "records.tar.xz")
def test_a_ledger_of_removed_rows(example, copy_of, sameas):
    found = clusters(sameas("cluster", CUSTOMERS, "--state", copy_of(example)))
    assert [found[row] for row in ("c14", "c16", "c17", "c19")] == ["1", "3", "4", "5"]


@each(versions.LEDGER, "authors.tar.xz")
def test_a_ledger_of_removed_mentions(example, copy_of):
    returned = AuthorClusterer().run(PAPERS, state=copy_of(example), allow_removals=True)
    assert returned.clusters.tolist() == AuthorClusterer().run(PAPERS).clusters.tolist()


@each(versions.SPACY_COMPONENT, "component.tar.xz")
def test_a_spacy_component(example, copy_of):
    nlp = pytest.importorskip("spacy").blank("en")
    nlp.add_pipe("sameas").from_disk(copy_of(example))
    assert [entity.kb_id_ for entity in nlp("Mercury sang in Queen.").ents] == ["freddie-mercury", "queen-band"]


@each(versions.DECISIONS, "decisions.json")
def test_decisions(example, sameas):
    found = clusters(sameas("cluster", CUSTOMERS, "--decisions", example))
    assert found["c13"] != found["c01"] == found["c03"] and found["c02"] == found["c04"]


@each(versions.CORRECTED_TEXT, "data.tar.xz")
def test_a_corrected_text(example, copy_of):
    pytest.importorskip("fastapi")
    from sameas.server.corrections.store import CorrectedTexts

    found = CorrectedTexts(copy_of(example), None).find("🎉 Paris, Texas", None)
    assert found["mentions"] == [{"start": 2, "end": 7, "entity": "4717560", "name": "Paris"}, {"start": 9, "end": 14}]


@each(versions.REVIEW, "review.tar.xz")
def test_a_review(example, copy_of):
    pytest.importorskip("fastapi")
    from sameas.server.review.folder import Folder
    from sameas.server.review.session import Session
    from sameas.server.review.stage import Stage

    session = Session(Folder(copy_of(example)), Stage(), threads=1)
    session.open(None)
    summary = session.summary()
    assert (summary["decisions"], summary["trained"], summary["options"]["ignore"]) == (1, True, ["town"])
    rows = list(csv.DictReader(io.StringIO(session.download("clustered.csv").decode("utf-8-sig"))))
    assert rows[1]["cluster"] == rows[3]["cluster"] != rows[0]["cluster"] == rows[2]["cluster"]
