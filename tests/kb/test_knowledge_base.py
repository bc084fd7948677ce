import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sameas.kb
from sameas import KnowledgeBase, SameasError
from sameas.kb.store.graph import MENTIONS
from sameas.kb.store.spelling import SpellingIndex

ENTITIES = "id,name,aliases,popularity\n007,Bond,James Bond|JB,5\nNA,Namibia,,\n1e5,Bond (finance),,50\n"


def build(folder, **tables):
    (source := folder / "tables").mkdir(exist_ok=True)
    for name, text in tables.items():
        (source / f"{name}.csv").write_text(text, encoding="utf-8")
    return KnowledgeBase.build(source, path=folder / "kb")


def ids(matches):
    return [match["id"] for match in matches]


def test_ids_stay_as_typed_and_names_are_found_however_typed(tmp_path):
    build(tmp_path, entities=ENTITIES)
    kb = KnowledgeBase(tmp_path / "kb")
    assert ids(kb.lookup("BOND")) == ["1e5", "007"]
    assert ids(kb.lookup("james-bond")) == ["007"]
    assert (ids(kb.lookup("Namibias")), kb.lookup("zzz"), kb.lookup("")) == (["NA"], [], [])
    assert (len(kb), "NA" in kb, "7" in kb, kb["NA"]["popularity"]) == (3, True, False, None)
    assert sorted(kb) == ["007", "1e5", "NA"]


def test_alias_counts_from_several_sources_add_up_and_outweigh_popularity(tmp_path):
    anchors = "alias,id,count,source\nBond,007,6,anchors\nBond,007,3,redirects\n"
    kb = build(tmp_path, entities=ENTITIES, aliases=anchors)
    assert kb.info()["alias_sources"] == ["names", "aliases", "anchors", "redirects"]
    assert kb.lookup("Bond")[0]["prior"] == pytest.approx((9 + 6 / 57) / 10, abs=1e-4)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_kb_is_built_from_frames(frame):
    entities = frame({"id": [1, 2], "name": ["Paris", "France"], "aliases": [["Lutetia"], []], "area": [1.5, 9]})
    kb = KnowledgeBase.build(entities, frame({"source": [1], "relation": ["in"], "target": [2]}))
    assert kb.lookup("Lutetia")[0]["relations"] == [{"relation": "in", "target": "2", "name": "France"}]
    assert kb.info()["numeric_columns"] == ["area"]


def test_mentions_in_an_entitys_text_become_edges_as_the_local_model_resolves_them():
    kb = KnowledgeBase.build(
        pd.DataFrame(
            [
                ("planet", "Mercury", "A planet in orbit, with craters", 4),
                ("metal", "Mercury", "A toxic liquid metal", 5),
                ("probe", "Messenger", "It went into orbit round Mercury, and mapped the craters of Mercury.", 1),
            ],
            columns=["id", "name", "text", "popularity"],
        )
    ).snapshot.segment
    start, stop = kb.graph.first[kb.ids["probe"] :][:2]
    assert kb.graph.neighbour[start:stop].tolist() == [kb.ids["planet"]]
    assert kb.graph.counts[start, MENTIONS] == 2


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"entities": "id,colour\n1,a\n"}, "columns are id, colour, but entities need id, name"),
        ({"entities": "id,name\n1,a\n1,b\n"}, "data row 2: the id '1' is already used"),
        ({"entities": "id,name\n1,a\n2,\n"}, "data row 2: the name is empty"),
        ({"entities": "id,name\n"}, "no entities"),
        ({"entities": ""}, "empty"),
        ({"entities": "id,name,popularity\n1,a,lots\n"}, "data row 1: the popularity 'lots'"),
        ({"entities": ENTITIES, "links": "source,target\n7,100000\n"}, "the source '7' is not the id of an entity"),
        ({"links": "source,target\n1,2\n"}, "no entities"),
        ({}, "no KB tables"),
    ],
)
def test_bad_tables_are_explained_and_leave_nothing(tmp_path, tables, message):
    with pytest.raises(SameasError, match=message):
        build(tmp_path, **tables)
    assert not (tmp_path / "kb").exists()


def test_a_few_unknown_ids_are_reported_and_left_out(tmp_path, caplog):
    kb = build(tmp_path, entities=ENTITIES, links="source,target\n007,NA\n007,gone\n")
    assert kb.info()["links"] == 1
    assert "'gone' is not the id of an entity" in caplog.text


def test_rebuilding_replaces_a_kb_but_not_under_its_readers(tmp_path):
    old = build(tmp_path, entities=ENTITIES)
    new = build(tmp_path, entities="id,name\nx,Bond\n")
    assert (ids(old.lookup("Bond")), ids(new.lookup("Bond"))) == (["1e5", "007"], ["x"])
    assert len(list(tmp_path.glob("kb/base-*"))) == 1


def test_a_failed_write_keeps_the_old_kb(tmp_path, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    build(tmp_path, entities=ENTITIES)
    before = sorted((tmp_path / "kb").iterdir())
    monkeypatch.setattr(np.lib.format, "write_array_header_1_0", full_disk)
    with pytest.raises(SameasError, match="No space"):
        build(tmp_path, entities="id,name\nx,Bond\n")
    assert (len(KnowledgeBase(tmp_path / "kb")), sorted((tmp_path / "kb").iterdir())) == (3, before)


def test_another_folder_is_never_overwritten(tmp_path):
    build(tmp_path, entities=ENTITIES)
    with pytest.raises(SameasError, match="left alone"):
        KnowledgeBase.build(tmp_path / "tables", path=tmp_path / "tables")
    with pytest.raises(SameasError, match="not a built KB.*sameas kb build"):
        KnowledgeBase(tmp_path / "tables")


def test_the_gazetteer_is_small_and_has_countries_states_and_towns():
    files = (Path(sameas.kb.__file__).parent / "gazetteer").iterdir()
    assert sum(file.stat().st_size for file in files) < 3e6
    types = KnowledgeBase().info()["types"]
    assert types["country"] > 240 and types["US state"] == 51 and types["town"] > 25_000


def test_the_spelling_search_agrees_with_comparing_every_key():
    random = np.random.default_rng(0)
    names = [" ".join("".join(random.choice(list("abcdef"), 5)) for _ in range(2)) for _ in range(300)]

    def trigrams(name):
        return {f" {word} "[n : n + 3] for word in name.split() for n in range(len(word))}

    keys, queries = names[:290], names[285:]
    grams = sorted(set().union(*map(trigrams, names)))
    table = np.array([[gram in trigrams(name) for gram in grams] for name in names], float)
    table *= np.log((290 + 100) / (table[:290].sum(0) + 5))
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    expected = -np.sort(-table[285:] @ table[:290].T)[:, :3]
    index = SpellingIndex.of(keys)
    assert index.nearest(index.query(queries), 3, 0.01)[2] == pytest.approx(expected.ravel(), abs=1e-5)


def test_a_table_with_an_alias_column_is_the_entities_when_no_other_is(tmp_path, caplog):
    caplog.set_level("INFO", "sameas")
    drugs = pd.DataFrame({"id": ["1"], "name": ["Aspirin"], "alias": ["ASA"]})
    assert ids(KnowledgeBase.build(drugs).lookup("Aspirin")) == ["1"]
    assert "'alias' is not used" in caplog.text
    assert ids(KnowledgeBase.build(drugs[["id", "name"]], drugs).lookup("ASA")) == ["1"]


def test_in_a_folder_the_start_of_a_files_name_gives_its_kind(tmp_path):
    assert "9" in build(tmp_path, entities=ENTITIES, entities_more="id,name,alias\n9,Oslo,Kristiania\n")
    with pytest.raises(SameasError, match="relations need source, relation, target"):
        build(tmp_path, relations_2020="source,type,target\n007,in,NA\n")


def test_no_column_or_table_is_left_out_in_silence(tmp_path, caplog):
    caplog.set_level("INFO", "sameas")
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/relations.txt").write_text("source,relation,target\n1,is,1\n")
    kb = build(tmp_path, entities="id,name,Name\n1,Oslo,Lima\n", aliases="alias,id,counts\nKristiania,1,3\n")
    assert kb["1"]["name"] == "Oslo"
    assert all(words in caplog.text for words in ("'Name' is not used", "not used: 'counts'", "left out relations.txt"))


def test_lists_of_aliases_give_their_items_and_nothing_else(tmp_path):
    rows = [{"id": "1", "name": "Oslo", "aliases": ["Kristiania", None]}, {"id": "2", "name": "Lima", "aliases": "A|B"}]
    (path := tmp_path / "entities.jsonl").write_text("\n".join(map(json.dumps, rows)))
    more = pl.DataFrame(
        {"id": ["2"], "alias": [["Reyes", "Rimac"]]}, {"id": pl.String, "alias": pl.Array(pl.String, 2)}
    )
    kb = KnowledgeBase.build(path, more)
    assert (kb.info()["aliases"], kb.lookup("None"), kb.lookup("Rimac")[0]["alias"]) == (7, [], "rimac")
