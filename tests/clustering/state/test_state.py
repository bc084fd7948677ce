from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from benchmarks.clustering.people import people
from sameas import Clusterer, SameasError
from sameas.clustering.live.batch import store
from sameas.clustering.state.folder import locked
from sameas.clustering.state.ids import Change, changes_between, inherit_ids
from tests.clustering.tables import groups, table, with_ids

HEADER = "id|first|last|born|street|town|postcode|phone|email"
OLD = [
    "ada|Adaeze|Whitlock|1971-04-09|18 Tannery Lane|Marlow|04471|0311 555 8124|a.whitlock@example.com",
    "home|Ivo|Quennell||77 Saltings Road|Tenby|31907||",
    "work|||1959-12-22||||0642 555 1730|ivo.q@example.org",
]
NEW = [
    "ada2|Adaeze|Whitlok|1971-04-09|18 Tannery Ln|Marlow|04471|0311 555 8124|",
    "new1|Perpetua|Oyelaran|1990-06-30|2 Chandlers Yard|Rye|55012|0277 555 6402|p.oye@example.net",
    "new2|Perpetua|Oyelaran|1990-06-30|2 Chandlers Yd|Rye|55012||p.oye@example.net",
    "both|Ivo|Quennell|1959-12-22|77 Saltings Road|Tenby|31907|0642 555 1730|ivo.q@example.org",
]
CROWD = with_ids(people(1_000)[0])


def rows(*lines):
    return pa.concat_tables([CROWD, table(HEADER, *lines)])


def by_id(result):
    return dict(zip(result.table["id"].to_pylist(), result.clusters.tolist(), strict=True))


@pytest.fixture
def run(tmp_path):
    return lambda data, options=None, **more: Clusterer(**options or {}).run(data, state=tmp_path / "state", **more)


def test_new_rows_join_pair_up_and_bridge(run):
    before = by_id(run(rows(*OLD)))
    result = run(rows(*NEW, *OLD))
    after = by_id(result)
    assert before["home"] != before["work"]
    assert after["ada2"] == before["ada"]
    assert after["new1"] == after["new2"] > max(before.values())
    assert after["home"] == after["work"] == after["both"] == before["home"]
    assert result.update.changes == [Change((before["home"], before["work"]), (before["home"],))]
    assert all(after[name] == before[name] for name in before if name != "work")
    assert (result.update.added, result.update.changed, result.update.removed) == (4, 0, 0)
    assert result.update.resampled < 15


def test_removing_the_bridge_splits_and_no_id_is_reused(run):
    before = by_id(run(rows(*OLD, *NEW)))
    result = run(rows(*OLD))
    after = by_id(result)
    assert result.update.changes == [Change((before["home"],), (before["home"], max(before.values()) + 1))]
    assert after["home"] != after["work"]


def test_a_changed_row_moves(run):
    before = by_id(run(rows(*OLD, *NEW)))
    result = run(rows(*OLD, NEW[1].replace("new1", "ada2"), *NEW[1:]))
    assert by_id(result)["ada2"] == before["new1"] != by_id(result)["ada"] == before["ada"]
    assert result.update.changed == 1


def test_an_unchanged_table_resamples_nothing_and_still_answers(run):
    first, second = run(rows(*OLD, *NEW)), run(rows(*OLD, *NEW))
    assert second.update.resampled == 0
    assert second.table == first.table
    assert second.probability("ada", "ada2") > 0.9 > 0.1 > second.probability("ada", "new1")
    assert second.doubtful()["id"] == first.doubtful()["id"]


def test_only_new_rows_need_add(run):
    run(rows(*OLD))
    with pytest.raises(SameasError, match="--add"):
        run(table(HEADER, *NEW))
    after = by_id(run(table(HEADER, *NEW), add=True))
    assert len(after) == len(CROWD) + len(OLD) + len(NEW)
    assert after["ada2"] == after["ada"]
    assert len(run(table(HEADER, *NEW), allow_removals=True).clusters) == len(NEW)


def test_new_constraints_are_obeyed_and_ids_kept(run):
    before = by_id(run(rows(*OLD, *NEW)))
    after = by_id(run(rows(*OLD, *NEW), cannot_link=[("ada", "ada2")]))
    assert [name for name in before if before[name] != after[name]] == ["ada2"]


def test_constraints_hold_for_later_rows(run):
    links = {"must_link": [("ada", "r0")], "cannot_link": [("home", "work")]}
    run(rows(*OLD), **links)
    after = by_id(run(rows(*OLD, *NEW), **links))
    assert after["ada"] == after["r0"]
    assert after["home"] != after["work"]


def test_growing_in_steps_gives_the_clusters_of_one_run(run):
    data = with_ids(people(3_000)[0])
    for size in (0, 10, 1_600, 2_300):
        run(data.slice(0, size))
    stepped, whole = groups(run(data).clusters), groups(Clusterer().run(data).clusters)
    assert len([group for group in stepped if group not in whole]) < 5


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (table("name", "Ana"), "no column 'id'"),
        (table("id|name", "1|Ana", "|Bo"), "data row 2: there is no 'id'"),
        (table("id|name", "1|Ana", "1|Bo"), "several rows have the id '1'"),
    ],
)
def test_a_state_needs_ids(run, data, message):
    with pytest.raises(SameasError, match=message):
        run(data)


def test_ids_go_to_the_largest_heir():
    earlier = np.array([7, 7, 7, 3, -1])
    ids = inherit_ids(np.array([0, 1, 1, 1, 2]), 9, earlier)
    assert ids.tolist() == [9, 7, 7, 7, 10]
    assert changes_between(earlier, ids) == [Change((3, 7), (7,)), Change((7,), (7, 9))]


@pytest.mark.parametrize("share", [0.0, 0.1, 0.5, 0.97])
def test_a_damaged_state_is_refused(run, tmp_path, share):
    expected = run(rows(*OLD)).table
    path = tmp_path / "state" / "state.sqlite"
    whole = path.read_bytes()
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(SameasError, match="damaged"):
        run(rows(*OLD))
    middle = whole.index(b"Quennell")
    path.write_bytes(whole[:middle] + bytes(8) + whole[middle + 8 :])
    with pytest.raises(SameasError, match="damaged"):
        run(rows(*OLD))
    path.write_bytes(whole)
    assert run(rows(*OLD)).table == expected


def test_a_newer_state_is_refused(run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store, "STATE", replace(store.STATE, version=3))
        run(rows())
    with pytest.raises(SameasError, match="format version 3"):
        run(rows())


def test_two_runs_cannot_share_a_state(run, tmp_path):
    with locked(tmp_path / "state"), pytest.raises(SameasError, match="another run"):
        run(rows())


def test_constraints_are_remembered_and_outlive_their_rows(run):
    run(rows(*OLD, *NEW), must_link=[("ada", "r0"), ("new1", "r1")])
    after = by_id(run(rows(*OLD)))
    assert after["ada"] == after["r0"]


def test_another_file_with_the_same_ids_is_added_beside_the_first(run):
    run({"north.csv": CROWD.slice(0, 50)})
    other = with_ids(CROWD.slice(500, 50).drop_columns("id"))
    update = run({"south.csv": other}, add=True).update
    assert (update.added, update.changed, update.removed) == (50, 0, 0)


def test_a_renamed_file_is_the_same_rows(run):
    run({"monday.csv": rows(*OLD)})
    assert run({"tuesday.csv": rows(*OLD)}).update.resampled == 0


def test_a_column_that_fills_up_is_taken_into_use(run):
    run(rows(*OLD).drop_columns("email").append_column("email", pa.array([""] * (len(CROWD) + len(OLD)))))
    assert ("email",) in run(rows(*OLD)).found.columns


def test_adding_keeps_the_types_of_stored_rows(run):
    def tagged(row_id):
        return pa.table({"id": [row_id], "tags": [["a", "b"]], "size": pa.array([None if row_id == 2 else 2**60 + 1])})

    run(tagged(1))
    result = run(tagged(2), add=True).table
    assert result.select(["tags", "size"]).to_pydict() == {"tags": [["a", "b"]] * 2, "size": [2**60 + 1, None]}
