"""Batch runs and live changes on one state."""

import datetime
import decimal
import random
import shutil
from contextlib import closing

import pyarrow as pa
import pytest

from sameas import Clusterer, Resolver, SameasError
from sameas.clustering.domains.records.domain import RecordDomain
from sameas.clustering.live.batch import store
from sameas.clustering.live.batch.store import RecordStore
from sameas.clustering.live.storage.database import Database
from sameas.clustering.state.folder import read_state, write_state
from sameas.formats.storage.versions import STATE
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
from tests.stored.make import CUSTOMERS, HERE


@pytest.fixture
def night(state):
    def run(*rows, options=None, **more):
        table = pa.Table.from_pylist([*([] if more.get("add") else CROWD), *rows])
        result = Clusterer(**options or {}).run(table, state=state, **more)
        assert more.get("add") or result.table["id"] == table["id"]
        return dict(zip(result.table["id"].to_pylist(), result.clusters.tolist(), strict=True))

    return run


def test_an_input_that_has_caught_up_changes_nothing(resolver, night, state, caplog):
    for row in (ADA_AGAIN, PERPETUA, BOTH, HOME | {"town": "Tenbee"}):
        resolver.add(row)
    resolver.remove("ada")
    before, events = clusters_in(state), resolver.changes()
    assert night(ADA_AGAIN, PERPETUA, BOTH, HOME | {"town": "Tenbee"}, WORK) == before == clusters_in(state)
    assert resolver.changes() == events and not caplog.text and select(state, "SELECT * FROM overrides") == []


def test_a_live_row_stays_until_the_input_has_had_it(resolver, night):
    placed = resolver.add(PERPETUA)
    for _ in range(2):
        assert "new1" not in night(ADA, HOME, WORK) and resolver.find("new1") == placed
    assert night(ADA_AGAIN, add=True)["new1"] == placed.cluster
    assert night(ADA, HOME, WORK, PERPETUA_AGAIN) and resolver.find("new2").cluster == placed.cluster
    night(ADA, HOME, WORK, PERPETUA)
    night(ADA, HOME, WORK)
    assert resolver.find("new1") is None


def test_a_removed_row_stays_out_until_the_input_has_lacked_it(resolver, night, state, caplog):
    cluster = resolver.find("ada").cluster
    resolver.remove("ada")
    for row in (ADA, ADA | {"town": "Hull"}):
        assert night(row, HOME, WORK)["ada"] == cluster and resolver.find("ada") is None
    assert "out of date about 1 row changed or removed live: 'ada'" in caplog.text
    assert not any(b"Whitlock" in file.read_bytes() for file in state.iterdir())
    night(HOME, WORK)
    assert night(ADA, HOME, WORK)["ada"] == cluster == resolver.find("ada").cluster


def test_a_live_edit_stays_until_the_input_has_another(resolver, night):
    cluster = resolver.add(ADA | {"town": "Hull"}).cluster
    night(ADA, HOME, WORK)
    assert resolver.rows(cluster)[0]["town"] == "Hull"
    night(ADA | {"town": "York"}, HOME, WORK)
    assert resolver.rows(cluster)[0]["town"] == "York"


@pytest.mark.parametrize("options", [None, {"ignore": "postcode"}], ids=["same model", "new model"])
@pytest.mark.parametrize("moment", [(RecordDomain, "sample"), (store.RecordStore, "save")], ids=["early", "late"])
def test_changes_during_a_run_are_kept_and_meet_its_rows(resolver, night, state, monkeypatch, moment, options):
    def meanwhile(*arguments):
        given.update((row["id"], resolver.add(row).cluster) for row in (PERPETUA, BOTH, {"id": "lone", "last": "Zyx"}))
        resolver.remove("ada")
        return step(*arguments)

    given, step = {}, getattr(*moment)
    monkeypatch.setattr(*moment, meanwhile)
    written = night(ADA, HOME, WORK, PERPETUA_AGAIN, options=options)
    now = clusters_in(state)
    assert "ada" not in now and now["new1"] == now["new2"] and now["home"] == now["work"] == now["both"]
    assert not {given["new1"], given["lone"]} & set(written.values())
    assert all(resolver.successor(cluster) == now[name] for name, cluster in (written | given).items() if name != "ada")
    assert ("postcode" in [item.about for item in resolver.search(PERPETUA)[0].evidence]) == (options is None)


def test_the_feed_keeps_a_copy_in_step_and_the_index_stays_exact(resolver, night, state, tmp_path):
    chance, copy, position = random.Random(1), clusters_in(state), 0
    source = {row["id"]: row for row in (ADA, HOME, WORK)}
    for step in range(60):
        name, row = f"n{chance.randrange(8)}", chance.choice([ADA_AGAIN, BOTH, PERPETUA, PERPETUA_AGAIN, *CROWD[:2]])
        source[name] = row | {"id": name}
        if step % 10 == 9:
            night(*chance.sample(list(source.values()), len(source) - 2))
        elif chance.random() < 0.7:
            resolver.add(source[name])
        elif resolver.find(name):
            resolver.remove(source.pop(name)["id"])
        events = resolver.changes(position)
        position += len(events)
        named = {cluster for event in events for cluster in event.before + event.after}
        copy = {name: cluster for name, cluster in copy.items() if cluster not in named}
        copy |= {row["id"]: resolver.successor(cluster) for cluster in named for row in resolver.rows(cluster)}
        assert copy == clusters_in(state)
    rows = [row for cluster in set(copy.values()) for row in resolver.rows(cluster)]
    Clusterer().run(pa.Table.from_pylist(rows), state=tmp_path / "fresh")
    assert index_of(state) == index_of(tmp_path / "fresh")


def test_a_merge_in_a_batch_run_leaves_a_successor(resolver, night):
    home, work = resolver.find("home").cluster, resolver.find("work").cluster
    night(ADA, HOME, WORK, BOTH)
    assert resolver.successor(work) == home and [event.kind for event in resolver.changes()] == ["move", "add", "merge"]


def test_the_space_of_removed_rows_is_given_back(state):
    size = (state / "state.sqlite").stat().st_size
    Clusterer().run(pa.Table.from_pylist(CROWD[:100]), state=state, allow_removals=True)
    assert (state / "state.sqlite").stat().st_size < size / 3 and len(clusters_in(state)) == 100


def test_stored_rows_keep_their_types(tmp_path):
    moment = datetime.datetime(2020, 1, 2, 3, 4, 5, 6)
    values = {"float": 0.1, "flag": False, "bytes": b"\xff\0", "text": "", "money": decimal.Decimal("1.50")}
    values |= {
        "day": moment.date(),
        "time": moment.time(),
        "moment": moment,
        "zoned": moment.replace(tzinfo=datetime.UTC),
    }
    values |= {"list": [1, None], "object": {"day": moment.date(), "tags": ["a"]}, "nothing": None}
    table = pa.Table.from_pylist([{"id": 1} | values, {"id": 2}]).append_column(
        "kind", pa.array("ab").dictionary_encode()
    )
    Clusterer().run(table, state=tmp_path)
    result = Clusterer().run(table[:0], state=tmp_path, add=True)
    assert result.table.select(table.column_names).to_pylist() == table.to_pylist() and result.update.changed == 0


def test_a_live_cell_that_does_not_fit_its_columns_type_is_kept_as_text(tmp_path):
    table = pa.Table.from_pylist([row | {"visits": 1} for row in CROWD[:50]])
    Clusterer().run(table, state=tmp_path)
    with Resolver(tmp_path) as resolver:
        resolver.add(ADA | {"visits": "007"})
        resolver.add(HOME)
    visits = Clusterer().run(table[:0], state=tmp_path, add=True).table["visits"].to_pylist()
    assert visits == ["1"] * 50 + ["007", None]


def test_a_live_value_is_spelt_as_its_column_spells_it(tmp_path):
    moment = datetime.datetime(2025, 3, 1, 9, tzinfo=datetime.UTC)
    stored = {"flag": 1, "owed": decimal.Decimal("7.50"), "seen": moment, "weight": 2.5, "ok": True, "note": None}
    table = pa.Table.from_pylist([row | stored for row in CROWD[:20]])
    Clusterer().run(table, state=tmp_path)
    given = {"flag": True, "owed": 7.5, "seen": "2025-03-01T10:00:00+01:00", "weight": "2.50", "ok": 1}
    with Resolver(tmp_path) as resolver:
        resolver.add(CROWD[0] | given | {"note": float("nan")})
        assert resolver.changes() == []


@pytest.mark.parametrize(
    "options",
    [{"ignore": ["phone", "town"]}, {"distinct_within": "town", "strictness": 2}, {"key": ["phone", "email"]}],
)
def test_the_options_of_a_first_version_are_worked_out(tmp_path, options):
    clusterer, new, old = Clusterer(**options), tmp_path / "new", tmp_path / "old"
    found = clusterer.run(CUSTOMERS, state=new)
    with closing(RecordStore(new)) as store:
        stored = store.read(clusterer.options.domain(CUSTOMERS).rows, add=False)
    manifest = {name: stored.manifest[name] for name in ("id_column", "learnt_from", "settings", "links", "model")}
    old.mkdir()
    table = stored.table.drop_columns(["row", "checksum", "record", "digest", "source"])
    write_state(old, STATE, table, manifest | {"version": 1, "next_cluster": 100})
    with Resolver(old) as resolver:
        assert [resolver.find(name).cluster for name in table["id"].to_pylist()] == found.clusters.tolist()
    with closing(Database(old)) as database, database.reading():
        kept = [database.manifest()[name] for name in ("settings", "source_column", "strictness")]
    assert kept == [manifest["settings"], options.get("distinct_within"), options.get("strictness", 0)]


def test_a_first_version_with_unknown_options_needs_one_batch_run(tmp_path):
    shutil.unpack_archive(HERE / "cluster-state-1" / "state.tar.xz", tmp_path)
    table, manifest = read_state(tmp_path, STATE)
    write_state(tmp_path, STATE, table, manifest | {"settings": "of other options"})
    with pytest.raises(SameasError, match="does not say what options"):
        Resolver(tmp_path)
    old = dict(zip(table["id"].to_pylist(), table["cluster"].to_pylist(), strict=True))
    Clusterer().run(CUSTOMERS, state=tmp_path, must_link=[("c14", "c16")])
    with Resolver(tmp_path) as resolver:
        assert resolver.successor(old["c16"]) == resolver.find("c14").cluster == old["c14"] != old["c16"]
