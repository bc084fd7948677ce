import pytest

from sameas import KnowledgeBase, Linker, SameasError, cluster_nil

TEXTS = [
    "It rained. [Ngozi Okafor] joined [Ellery General=general] with [Ada Trask]. [Okafor] is a surgeon.",
    "[Ngozi Okafor] thanked [Ellery General=general].",
]


def test_tables_hold_names_counts_context_and_company(linked):
    tables = {name: table.to_pylist() for name, table in cluster_nil(linked(*TEXTS)).tables().items()}
    okafor, trask = tables["entities"]
    assert okafor["name"] == "Ngozi Okafor"
    assert okafor["description"] == "Ngozi Okafor joined Ellery General with Ada Trask."
    assert okafor["text"] == "Ngozi Okafor thanked Ellery General."
    assert [tuple(row.values()) for row in tables["aliases"]] == [
        ("Ngozi Okafor", okafor["id"], 2),
        ("Okafor", okafor["id"], 1),
        ("Ada Trask", trask["id"], 1),
        ("Trask", trask["id"], 0),
    ]
    assert [row["target"] for row in tables["relations"] if row["source"] == okafor["id"]] == ["general", trask["id"]]


def test_rare_clusters_leave_no_trace(linked):
    tables = cluster_nil(linked(*TEXTS)).tables(min_documents=2)
    assert tables["entities"]["name"].to_pylist() == ["Ngozi Okafor"]
    assert tables["relations"]["target"].to_pylist() == ["general"]


@pytest.mark.parametrize("rule", ["sampler", "string"])
def test_a_blank_span_becomes_no_entity(linked, rule):
    tables = cluster_nil(linked("[Ada Trask] met [  ] there."), rule=rule).tables()
    assert (tables["entities"]["name"].to_pylist(), len(tables["relations"])) == (["Ada Trask"], 0)


def test_saved_tables_run_no_formula_and_are_never_replaced(linked, tmp_path):
    (document,) = linked("[?SUM(A1)] met [x=-ing].")
    result, folder = cluster_nil([document | {"text": document["text"].replace("?", "=")}]), tmp_path / "new"
    result.save(folder)
    assert "'=SUM(A1)" in (folder / "aliases.csv").read_text()
    assert ",=" not in (folder / "entities.csv").read_text()
    assert (folder / "relations.csv").read_text().endswith(",'-ing\n")
    (folder / "aliases.csv").write_text("edited")
    with pytest.raises(SameasError, match="may hold edits"):
        result.save(folder)
    assert list(tmp_path.iterdir()) == [folder]


def test_names_come_back_from_saved_tables_as_they_were_typed(tmp_path):
    names = ["@harbour_cafe", "+Plus Bank", "-M- Chedid", "=LOVE", "＠Wide", "'t Zandt"]
    documents = [
        {"text": f"{name} is {word}.", "mentions": [{"start": 0, "end": len(name), "entity": None}]}
        for word in ("open", "shut")
        for name in names
    ]
    found, kb = cluster_nil(documents), KnowledgeBase.build()
    found.save(tmp_path / "new")
    kb.update(tmp_path / "new")
    entities = found.tables()["entities"].to_pylist()
    assert {entity["name"] for entity in entities} == set(names)
    for entity in entities:
        assert (kb[entity["id"]]["name"], kb[entity["id"]]["description"]) == (entity["name"], entity["description"])
        assert Linker(kb).link(entity["name"], [(0, len(entity["name"]))])["mentions"][0]["entity"] == entity["id"]


@pytest.mark.parametrize("verbatim", [False, True])
def test_ids_come_back_from_saved_tables_too(linked, tmp_path, verbatim):
    kb = KnowledgeBase.build([{"id": "-ing", "name": "Gerund"}])
    cluster_nil(linked("[@home] met [Gerund=-ing].")).save(tmp_path / "new", verbatim=verbatim)
    assert ("'" not in "".join(file.read_text() for file in tmp_path.glob("new/*"))) == verbatim
    kb.update(tmp_path / "new")
    (home,) = kb.lookup("@home")
    assert (home["name"], home["relations"][0]["target"]) == ("@home", "-ing")


def test_a_trained_model_links_a_name_that_it_learnt_was_nil(linked):
    kb = KnowledgeBase.build(
        [{"id": "lima", "name": "Lima"}, {"id": "star", "name": "Vega"}],
        [{"alias": "Vega", "id": "star", "count": 500}],
    )
    documents = linked(*(f"[Vega] sold {count} boats in [Lima=lima]." for count in range(20)))
    model = Linker.train(documents, kb).pipeline.model

    def answer():
        return Linker(kb, model).link("Vega sold boats in Lima.", [(0, 4), (19, 23)])["mentions"][0]["entity"]

    assert answer() is None
    tables = cluster_nil(documents, kb).tables()
    kb.update(*tables.values())
    assert [answer()] == tables["entities"]["id"].to_pylist()
