import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sameas import KnowledgeBase, Linker, SameasError
from sameas.kb.store import graph
from sameas.runtime.ragged import span

TOWNS = [
    {"id": "ma", "name": "Massachusetts", "type": "state", "popularity": 70},
    {"id": "boston", "name": "Boston", "type": "town", "popularity": 60, "description": "A port with a harbour"},
    {"id": "cambridge", "name": "Cambridge", "type": "town", "popularity": 10},
]
IN = [{"source": town, "relation": "in", "target": "ma"} for town in ("boston", "cambridge")]


@pytest.fixture(scope="module")
def towns():
    return KnowledgeBase.build(TOWNS, IN)


@pytest.fixture
def kb(towns, tmp_path):
    return towns.copy(tmp_path / "kb")


def linked(kb, text):
    return {m["text"]: m["entity"] for m in Linker(kb).link(text)["mentions"] if m["entity"]}


def removing(rows):
    return [row | {"action": "remove"} for row in rows]


def contents(kb):
    """All that does not depend on the weights of words, by id."""
    segment, found = kb.snapshot.segment, {"keys": {}}
    ids, names, edges = segment.ids, segment.names, segment.graph
    for id in kb:
        n, row = ids[id], span(edges.first, ids[id])
        parts = (edges.neighbour[row].tolist(), edges.counts[row].tolist(), edges.kind[row].tolist())
        entity = kb[id]
        entity["relations"].sort(key=str)
        found[id] = entity | {
            "edges": sorted((ids.restore_key(other), *rest) for other, *rest in zip(*parts, strict=True)),
            "standing": segment.popularity[n],
            "alias_count": segment.alias_count[n],
            "codes": (segment.id_code[n], segment.type_code[segment.type[n]]),
            "name_words": sorted(segment.name_words.word[span(segment.name_words.first, n)]),
        }
    for key, number in names.keys.iteritems():
        row = names.postings(number)
        postings = zip(map(ids.restore_key, names.entity[row].tolist()), names.count[row], strict=True)
        found["keys"][key] = sorted(postings), names.standing[number], list(names.word[span(names.first_word, number)])
    return found, {part: kb.info()[part] for part in ("entities", "aliases", "relations", "types")}


@pytest.mark.parametrize("seed", range(2))
def test_any_series_of_updates_gives_what_a_build_would(seed, monkeypatch):
    monkeypatch.setattr(graph, "_LEAST_SEARCHED", 1)
    draw, ids = random.Random(seed), [f"e{n}" for n in range(24)]
    entities, aliases, relations, links = {}, {}, set(), set()

    def name():
        return " ".join(draw.sample(["Alder", "Birch", "Cedar", "Larch", "(tree)"][: draw.choice([4, 4, 5])], 2))

    def tables(entities, aliases, relations, links):
        return (
            [{"id": id, **row} for id, row in entities.items()],
            [{"alias": alias, "id": id, "count": count} for (alias, id), count in aliases.items()],
            [dict(zip(("source", "relation", "target"), row, strict=True)) for row in relations],
            [dict(zip(("source", "target"), row, strict=True)) for row in links],
        )

    kb = None
    for _ in range(7):
        gone = draw.sample(sorted(entities), len(entities) // 6)
        lost = [draw.sample(sorted(rows), len(rows) // 5) for rows in (aliases, relations, links)]
        entities = {id: row for id, row in entities.items() if id not in gone}
        aliases = {key: count for key, count in aliases.items() if key[1] in entities and key not in lost[0]}
        relations = {row for row in relations - set(lost[1]) if row[0] in entities and row[2] in entities}
        links = {row for row in links - set(lost[2]) if entities.keys() >= set(row)}
        new = {id: {"name": name(), "type": draw.choice("xyz")} for id in draw.sample(ids, 9)}
        known = sorted(entities := entities | new)
        added = (
            {(draw.choice(["Oak", "Elm", "Yew", "Fir"]), draw.choice(known)): draw.randrange(9) for _ in range(4)},
            {(draw.choice(known), draw.choice(["in", "in", "near"]), draw.choice(known)) for _ in range(9)},
            {tuple(sorted(draw.sample(known, 2))) for _ in range(5)},
        )
        aliases, relations, links = aliases | added[0], relations | added[1], links | added[2]
        if kb is None:
            kb = KnowledgeBase.build(*tables(new, *added))
            continue
        unwanted = tables({}, dict.fromkeys(lost[0]), *lost[1:])
        kb.update(*tables(new, *added), *map(removing, unwanted), remove=gone)
    assert contents(kb) == contents(KnowledgeBase.build(*tables(entities, aliases, relations, links)))
    edges, numbers = kb.snapshot.segment.graph, [kb.snapshot.segment.ids[id] for id in kb]
    rows = {n: edges.neighbour[span(edges.first, n)].tolist() for n in numbers}
    seen = {frozenset((n, other)) for n, row in rows.items() for other in row[: edges.searched[n]]}
    assert seen == {frozenset((n, other)) for n, row in rows.items() for other in row}


def test_an_entity_is_added_linked_renamed_and_removed_with_no_rebuild(kb, tmp_path):
    base = {path: path.stat().st_mtime_ns for path in tmp_path.glob("kb/base-*/*")}
    text = "From Boston to Quillford, later Inkford."
    assert kb.update([{"id": "q", "name": "Quillford"}]) == {"entities_added": 1, "aliases_added": 1}
    assert linked(kb, text) == {"Boston": "boston", "Quillford": "q"}
    assert kb.lookup("Quillfords")[0]["id"] == kb.lookup("Quilford")[0]["id"] == "q"
    kb.update([{"id": "q", "name": "Inkford"}])
    assert linked(KnowledgeBase(tmp_path / "kb"), text) == {"Boston": "boston", "Inkford": "q"}
    kb.update(remove=["q", "boston"])
    assert (linked(kb, text), sorted(kb), len(kb), kb.lookup("Bostonn")) == ({}, ["cambridge", "ma"], 2, [])
    assert base == {path: path.stat().st_mtime_ns for path in tmp_path.glob("kb/base-*/*")}


def test_new_relations_and_descriptions_tell_namesakes_apart(kb):
    kb.update(
        [
            {"id": "uk", "name": "Cambridge", "popularity": 12, "description": "Punting on the river past colleges"},
            {"id": "ely", "name": "Ely", "popularity": 5},
        ],
        [{"source": "ely", "relation": "near", "target": "uk"}],
    )
    assert linked(kb, "Cambridge, Massachusetts")["Cambridge"] == "cambridge"
    (mention, _) = Linker(kb).link("Cambridge and Ely")["mentions"]
    assert (mention["entity"], mention["focus"][0]["edge"]) == ("uk", "near (reversed)")
    plain, punting = (Linker(kb).link(f"We saw Cambridge {end}")["mentions"][0] for end in ("", "by punting a river"))
    assert punting["entity"] == "uk" and punting["confidence"] > plain["confidence"]


def test_only_the_given_cells_change_and_repeating_an_update_changes_nothing(kb):
    changes = [{"id": "boston", "popularity": 99, "wikidata": "Q100"}], [{"alias": "Hub", "id": "boston", "count": 3}]
    kb.update(*changes, [{"source": "boston", "target": "cambridge", "count": 2}])
    once = contents(kb)
    kb.update(*changes, [{"source": "boston", "target": "cambridge", "count": 2}])
    assert contents(kb) == once
    wanted = TOWNS[1] | {"popularity": 99, "wikidata": "Q100"}
    assert {name: kb["boston"][name] for name in wanted} == wanted


def test_a_new_description_replaces_the_edges_of_the_old(kb):
    def mentioned():
        return [id for id, counts, _ in contents(kb)[0]["cambridge"]["edges"] if counts[graph.MENTIONS]]

    kb.update([{"id": "cambridge", "description": "It faces Boston."}])
    assert mentioned() == ["boston"]
    kb.update([{"id": "cambridge", "description": "It is in Massachusetts."}])
    assert (mentioned(), kb.info()["texts"]) == (["ma"], 2)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"id": "nowhere", "popularity": 3}], "data row 1: the KB has no entity 'nowhere'"),
        ([{"source": "new", "relation": "in", "target": "Mass"}], "the target 'Mass' is not the id of an entity"),
        ([{"id": "ma", "action": "erase"}], "the action 'erase' is not known"),
        ([{"id": "new", "name": "Twice"}], "the id 'new' is already used"),
        ([{"title": "Salem"}], "its columns are title"),
    ],
)
def test_a_bad_update_changes_nothing(kb, tmp_path, rows, message):
    before = sorted((tmp_path / "kb").iterdir())
    with pytest.raises(SameasError, match=message):
        kb.update([{"id": "new", "name": "Salem"}], rows, remove="boston")
    assert sorted(KnowledgeBase(tmp_path / "kb")) == ["boston", "cambridge", "ma"]
    assert sorted((tmp_path / "kb").iterdir()) == before


def test_what_cannot_be_removed_is_reported(kb, caplog):
    aliases = [{"alias": "Boston", "id": "boston"}, {"alias": "Beantown", "id": "boston"}]
    assert kb.update(removing(aliases), removing([IN[0] | {"relation": "near"}]), remove="salem") == {}
    assert all(said in caplog.text for said in ("entity's name", "no such alias", "no such relation", "'salem'"))
    assert kb.lookup("Boston")[0]["similarity"] == 1


def test_a_linker_keeps_working_while_another_process_updates(kb, tmp_path):
    kb.update([{"id": "salem", "name": "Salem"}])
    linker = Linker(tmp_path / "kb")
    command = [sys.executable, "-m", "sameas", "kb", "update", tmp_path / "kb", "--remove", "salem"]
    subprocess.run(command, check=True, capture_output=True)
    assert linker.link("We went to Salem.")["mentions"][0]["entity"] == "salem"
    assert "salem" not in KnowledgeBase(tmp_path / "kb")


def test_no_update_is_lost_when_several_come_at_once(kb, tmp_path):
    handles = [KnowledgeBase(tmp_path / "kb") for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: handles[n].update([{"id": f"new{n}", "name": f"Town {n}"}]), range(4)))
    assert len(list(KnowledgeBase(tmp_path / "kb"))) == 7
    assert len(list(tmp_path.glob("kb/overlay-*"))) == 1


def test_an_empty_kb_links_nothing_and_grows(sameas, tmp_path):
    path = tmp_path / "kb"
    assert sameas("kb", "build", "-o", path).code == 2
    assert sameas("kb", "build", "--empty", "-o", path).code == 0
    kb = KnowledgeBase(path)
    assert (list(kb), kb.lookup("Boston"), linked(kb, "Ana Reyes is in Boston.")) == ([], [], {})
    kb.update(TOWNS, IN)
    assert linked(kb, "Cambridge faces Boston.") == {"Cambridge": "cambridge", "Boston": "boston"}


def test_the_gazetteer_is_changed_only_as_a_copy(sameas, tmp_path):
    (tmp_path / "new.csv").write_text("id,name,aliases\nq,Quillford,Quill Town\n")
    (tmp_path / "in.csv").write_text("source,relation,target\nq,in,6254926\n")
    changes = tmp_path / "new.csv", tmp_path / "in.csv"
    refused = sameas("kb", "update", "gazetteer", *changes)
    assert refused.code == 2 and "-o my.kb" in refused.err
    assert "entities added 1" in sameas("kb", "update", "gazetteer", *changes, "-o", tmp_path / "kb").err
    answer = json.loads(sameas("link", "--kb", tmp_path / "kb", "--text", "Quill Town is near Cambridge.").out)
    assert [mention["entity"] for mention in answer["mentions"]] == ["q", "4931972"]
    assert "q" not in KnowledgeBase()
    text = "Flights from Paris, Tex. to London, Ont. and the Canadian capital Ottawa."
    before, after = (Linker(kb).link(text)["mentions"] for kb in (None, tmp_path / "kb"))
    assert [m["entity"] for m in before] == [m["entity"] for m in after]
    assert np.allclose([m["confidence"] for m in before], [m["confidence"] for m in after], atol=0.01)


def test_the_example_changes_are_applied(sameas, examples, tmp_path):
    KnowledgeBase.build(examples / "mercury" / "kb", path=tmp_path / "kb")
    said = sameas("kb", "update", tmp_path / "kb", examples / "mercury" / "changes").err
    assert "entities added 1, entities removed 1, entities changed 1" in said
    kb = KnowledgeBase(tmp_path / "kb")
    assert linked(kb, "They signed with the record label Mercury.") == {"Mercury": "mercury-records"}
    assert (kb.lookup("Hg"), "queen-chess" in kb, kb["queen-band"]["name"]) == ([], False, "Queen (band)")
