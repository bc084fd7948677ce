import datetime
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pyarrow as pa
import pytest

from sameas import AuthorClusterer, Change, Clusterer, Resolver, SameasError
from sameas.clustering.live.storage.database import Database
from tests.clustering.live.rows import (
    ADA,
    ADA_AGAIN,
    BOTH,
    CROWD,
    HOME,
    PERPETUA,
    PERPETUA_AGAIN,
    WORK,
    clusters_in,
    index_of,
    select,
)
from tests.clustering.tables import groups


def made(folder, rows, **options):
    Clusterer(**options).run(rows if isinstance(rows, dict) else pa.Table.from_pylist(rows), state=folder)
    return Resolver(folder)


def test_a_search_gives_the_cluster_with_reasons_and_stores_nothing(resolver):
    (match,) = resolver.search({"First": "Adaeze", "last": "Whitlok", "born": datetime.date(1971, 4, 9), "town": pd.NA})
    assert (match.cluster, match.id, match.row) == (
        resolver.find("ada").cluster,
        "ada",
        ADA,
    ) and match.probability > 0.9
    found = {item.about: (item.first, item.second, item.weight > 0) for item in match.evidence}
    assert (found["last"], found["town"]) == (("Whitlok", "Whitlock", True), ("", "Marlow", False))
    assert resolver.search(PERPETUA) == resolver.search({}) == resolver.changes() == []


@pytest.mark.parametrize("crowd", [12, 1000])
def test_a_given_name_or_a_town_alone_is_no_match(tmp_path, crowd):
    again = [row | {"id": f"{row['id']} again", "street": ""} for row in CROWD[:7]]
    with made(tmp_path, [*CROWD[:crowd], *again, ADA]) as resolver:
        ada = resolver.find("ada").cluster
        for columns in (["first"], ["last"], ["town"], ["town", "postcode"], ["born"]):
            row = {column: ADA[column] for column in columns}
            assert sum(match.probability for match in resolver.search(row)) < 0.5
            one, other = (resolver.add(row | {"id": name}) for name in ("one", "other"))
            assert len({ada, one.cluster, other.cluster}) == 3 and one.confidence < 1
            resolver.remove("one"), resolver.remove("other")
        for columns in (["email"], ["phone"], ["first", "last"]):
            row = {column: ADA[column] for column in columns}
            assert [match.id for match in resolver.search(row) if match.probability > 0.5] == ["ada"]
            assert resolver.add(row | {"id": "one"}).cluster == ada
            resolver.remove("one")


def test_a_whole_row_is_no_match_for_a_stored_given_name(resolver):
    bare = resolver.add({"id": "bare", "first": "Perpetua"})
    assert resolver.search(PERPETUA)[0].probability < 0.5 and resolver.add(PERPETUA).cluster != bare.cluster


def test_clusters_that_fit_equally_share_the_probability(tmp_path):
    twins = [ADA, ADA | {"id": "twin"}]
    Clusterer().run(pa.Table.from_pylist(CROWD + twins), state=tmp_path, cannot_link=[("ada", "twin")])
    with Resolver(tmp_path) as resolver:
        assert [match.probability for match in resolver.search(ADA_AGAIN)] == [0.5, 0.5]
        assert len(resolver.search(ADA_AGAIN, limit=1)) == 1
        resolver.add(ADA_AGAIN)
        assert resolver.find("ada").cluster != resolver.find("twin").cluster


def test_a_pair_weighs_what_it_does_in_a_batch_run(resolver, state):
    searched = [*CROWD[:30], ADA]
    batch = Clusterer().run(pa.Table.from_pylist([*CROWD, ADA, HOME, WORK]), state=state)
    for row in searched:
        match = resolver.search(row)[0]
        assert match.evidence == batch.explain(row["id"], match.id).evidence


def test_rows_join_pair_up_bridge_and_split(resolver, state):
    before = clusters_in(state)
    home, work, unused = before["home"], before["work"], max(before.values()) + 1
    assert [resolver.add(row).cluster for row in (ADA_AGAIN, PERPETUA, PERPETUA_AGAIN)] == [
        before["ada"],
        unused,
        unused,
    ]
    bridge = resolver.add(BOTH)
    assert (bridge.cluster, bridge.changes) == (home, [Change((home, work), (home,))]) and bridge.confidence > 0.5
    assert resolver.successor(work) == resolver.successor(home) == home and resolver.rows(work) == [HOME, WORK, BOTH]
    assert resolver.remove("both") == [Change((home,), (home, unused + 1))]
    after = clusters_in(state)
    assert [name for name in before if before[name] != after[name]] == ["work"]
    assert [(event.kind, event.id, event.before, event.after) for event in resolver.changes(3)] == [
        ("move", "work", (work,), (home,)),
        ("add", None, (), (home,)),
        ("merge", None, (home, work), (home,)),
        ("remove", None, (home,), ()),
        ("move", "work", (home,), (unused + 1,)),
        ("split", None, (home,), (home, unused + 1)),
    ]
    assert [event.number for event in resolver.changes(1, limit=2)] == [2, 3]


def test_a_changed_row_moves_and_an_unchanged_one_is_no_event(resolver):
    first, second = (
        resolver.add(PERPETUA),
        resolver.add({"id": "x", "first": "Perpetua", "last": "Velde", "born": "1950-01-01"}),
    )
    assert resolver.add(PERPETUA) == first and len(resolver.changes()) == 2
    assert resolver.add(PERPETUA_AGAIN | {"id": "x"}).cluster == first.cluster == resolver.successor(second.cluster)
    assert [event.kind for event in resolver.changes(2)] == ["change", "merge"]


def test_a_returning_row_gets_its_id_back_and_another_entity_never_does(resolver):
    cluster = resolver.find("ada").cluster
    resolver.remove("ada")
    assert (resolver.find("ada"), resolver.successor(cluster), resolver.rows(cluster)) == (None, None, [])
    assert resolver.add(PERPETUA | {"id": "ada"}).cluster > cluster
    assert resolver.add(ADA | {"phone": ""}).cluster == cluster


def test_the_index_after_any_changes_is_that_of_a_first_run(tmp_path):
    """And no file has a trace of what was removed or replaced, though the state is still open."""
    chance, rows = random.Random(0), {row["id"]: row | {"note": f"mark{row['id']}x"} for row in CROWD[:400]}
    with made(tmp_path / "live", list(rows.values()), ignore="note") as resolver:
        gone = []
        for name in chance.sample(sorted(rows), 150):
            gone.append(rows.pop(name))
            if chance.random() < 0.2:
                rows[name] = chance.choice(CROWD[:600]) | {"id": name, "note": ""}
                resolver.add(rows[name])
            else:
                resolver.remove(name)
        content, kept = b"".join(file.read_bytes() for file in (tmp_path / "live").iterdir()), str(rows)
        values = {row[column] for row in gone for column in ("note", "email")}
        assert (
            len(values) > 250 and [value for value in values if value not in kept and value.encode() in content] == []
        )
        assert all(row["note"].encode() in content for row in rows.values())
    made(tmp_path / "batch", list(rows.values()), ignore="note").close()
    assert index_of(tmp_path / "live") == index_of(tmp_path / "batch")


def test_rows_added_one_at_a_time_cluster_as_in_a_batch_run(tmp_path):
    with made(tmp_path, CROWD[100:]) as resolver, ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda row: (resolver.search(row), resolver.add(row)), CROWD[:100]))
        live = groups([resolver.find(row["id"]).cluster for row in CROWD])
    assert live == groups(Clusterer().run(pa.Table.from_pylist(CROWD)).clusters)


def test_a_new_cell_is_read_by_the_conventions_of_its_column(tmp_path):
    def written(row, order):
        return row | {"born": row["born"] and "/".join((row["born"].split("-") * 3)[part] for part in order)}

    for name, order in (("american", (1, 2, 0)), ("british", (2, 1, 0))):
        with made(tmp_path / name, [written(row, order) for row in CROWD[:200]] + [ADA]) as resolver:
            evidence = resolver.search(written(ADA_AGAIN, order))[0].evidence
            assert [item.finding for item in evidence if item.about == "born"] == ["same"]


def test_files_that_share_ids_and_stay_apart(tmp_path):
    files = {"north": pa.Table.from_pylist([*CROWD[:150], ADA]), "south": pa.Table.from_pylist(CROWD[:100])}
    with made(tmp_path, files, distinct_within="file") as resolver:
        with pytest.raises(SameasError, match="has no 'file'"):
            resolver.add(ADA_AGAIN)
        with pytest.raises(SameasError, match="such as 'north:r1'"):
            resolver.remove("r1")
        assert resolver.search(ADA_AGAIN | {"file": "north"}) == []
        assert resolver.add(ADA | {"file": "south"}).cluster == resolver.find("north:ada").cluster
        resolver.add(ADA_AGAIN | {"file": "south"})
        assert len(resolver.rows(resolver.find("north:ada").cluster)) == 2
        resolver.remove("south:r1")
        assert resolver.find("r1") == resolver.find("north:r1")


def test_a_row_of_one_file_is_not_replaced_by_a_row_of_another(tmp_path):
    files = {"north": pa.Table.from_pylist(CROWD[:50]), "south": pa.Table.from_pylist([ADA])}
    with made(tmp_path, files) as resolver:
        with pytest.raises(SameasError, match="that of a row of south, not of north"):
            resolver.add(PERPETUA | {"id": "ada", "file": "north"})
        assert resolver.rows(resolver.add(ADA | {"town": "Hull"}).cluster) == [ADA | {"town": "Hull", "file": "south"}]


def test_another_process_must_open_its_own(resolver, monkeypatch):
    monkeypatch.setattr("os.getpid", lambda: 0)
    with pytest.raises(SameasError, match="before a fork"):
        resolver.add(PERPETUA)


def test_a_change_that_contradicts_the_constraints_is_refused(tmp_path):
    table = pa.Table.from_pylist([ADA | {"shop": "a"}, HOME | {"shop": "b"}, *CROWD[:20]])
    Clusterer(distinct_within="shop").run(table, state=tmp_path, must_link=[("ada", "home")])
    with Resolver(tmp_path) as resolver:
        with pytest.raises(SameasError, match="must link would have the same 'shop'"):
            resolver.add(HOME | {"shop": "a"})
        assert resolver.changes() == []


def test_objects_are_compared_by_their_keys(tmp_path):
    def nested(row):
        return {"id": row["id"], "name": {"first": row["first"], "last": row["last"]}, "phones": [row["phone"]]}

    with made(tmp_path, list(map(nested, [*CROWD[:200], ADA]))) as resolver:
        (match,) = resolver.search(nested(ADA_AGAIN))
        assert match.row == nested(ADA) and "name.last" in [item.about for item in match.evidence]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda resolver: resolver.add({"first": "Ana", "id": " "}), "has no 'id'"),
        (lambda resolver: resolver.add(ADA | {"emial": "a@example.com"}), "no column 'emial', only 'id', 'first'"),
        (lambda resolver: resolver.search(["Ana"]), "A row is a dict"),
        (lambda resolver: resolver.search(ADA, limit=0), "limit"),
        (lambda resolver: resolver.remove("nobody"), "no row has the id 'nobody'"),
        (lambda resolver: resolver.rows("one"), "cluster"),
    ],
)
def test_bad_input_changes_nothing(resolver, call, message):
    with pytest.raises(SameasError, match=message):
        call(resolver)
    assert resolver.changes() == []


def test_odd_text_stays_text(resolver):
    row = dict.fromkeys(ADA, "'); DROP TABLE rows; --\t\0\n\U0001f600 007") | {"id": "=1+1\t'"}
    placed = resolver.add(row)
    assert resolver.rows(placed.cluster) == [row] and resolver.search(row)[0].id == row["id"]
    assert resolver.add({"id": 7, "first": "\ud800"}).cluster == resolver.find("7").cluster == placed.cluster + 1
    assert resolver.remove(row["id"]) == resolver.remove(7.0) == []


def test_only_a_state_of_records_opens(tmp_path, examples):
    with pytest.raises(SameasError, match="there is no state here"):
        Resolver(tmp_path / "absent")
    AuthorClusterer().run(examples / "papers.bib", state=tmp_path / "authors")
    with pytest.raises(SameasError, match="another --as"):
        Resolver(tmp_path / "authors")
    assert [path.name for path in tmp_path.iterdir()] == ["authors"]


def test_a_change_that_finds_the_disk_full_leaves_no_part(resolver, state, monkeypatch):
    def each(database, statement, rows):
        if "events" in statement:
            database.all("PRAGMA max_page_count = 1")
            database.all("INSERT INTO about VALUES ('', zeroblob(1000000))")
        write(database, statement, rows)

    before, write = (clusters_in(state), index_of(state)), Database.each
    with monkeypatch.context() as patch, pytest.raises(SameasError, match="disk has room"):
        patch.setattr(Database, "each", each)
        resolver.add(BOTH)
    assert (clusters_in(state), index_of(state)) == before and resolver.search(ADA)


def test_a_state_that_was_deleted_takes_no_more_rows(resolver, state):
    if sys.platform == "win32":
        pytest.skip("Windows keeps an open file")
    (state / "state.sqlite").unlink()
    with pytest.raises(SameasError, match="deleted or replaced"):
        resolver.add(PERPETUA)


ADDING = """
import itertools, sameas, sys
resolver = sameas.Resolver(sys.argv[1])
for number in itertools.count():
    row = {"id": number, "last": f"Name{number}", "phone": 7**15 + 7**9 * number}
    print(number, resolver.add(row).cluster, flush=True)
"""


def test_every_change_that_returned_survives_a_kill(state):
    with subprocess.Popen([sys.executable, "-c", ADDING, state], stdout=subprocess.PIPE, text=True) as adding:
        lines = [adding.stdout.readline() for _ in range(20)]
        adding.kill()
        answered = dict(map(str.split, lines + adding.stdout.readlines()))
    with Resolver(state) as resolver:
        assert all(resolver.find(name).cluster == resolver.successor(int(at)) for name, at in answered.items())
        assert len([event for event in resolver.changes() if event.kind == "add"]) - len(answered) in (0, 1)
    assert select(state, "PRAGMA integrity_check") == [("ok",)]
