"""What a state promises of its ids and its files, for records and for authors."""

import csv
import errno
import io
import os
import stat
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from sameas.clustering.live.storage.database import Database
from sameas.formats.storage import drafts

PEOPLE = [
    "Adaeze Whitlock,a.whitlock@example.com,0311 555 8124,18 Tannery Lane",
    "Ivo Quennell,ivo.q@example.org,0642 555 1730,77 Saltings Road",
    "Perpetua Oyelaran,p.oye@example.net,0277 555 6402,2 Chandlers Yard",
    "Joris Velde,jvelde@example.com,0488 555 9051,5 Kiln Street",
    "Marisol Etxeberria,marisol@example.org,0190 555 2266,31 Weir Close",
    "Tobias Ngata,t.ngata@example.net,0733 555 4978,8 Fuller Avenue",
]
ADA, IVO, PERPETUA, JORIS, MARISOL, TOBIAS = PEOPLE

needs_modes = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")


@pytest.fixture(params=["records", "authors"])
def rows_are(request):
    return request.param


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def run(sameas, tmp_path, state, rows_are):
    def run(*options, **rows):
        lines = "".join(f"{row_id},{cells}\n" for row_id, cells in rows.items())
        header = "id,name,email,phone,street" if rows_are == "records" else "id,name,affiliation,venue,title"
        (tmp_path / "in.csv").write_text(f"{header}\n{lines}")
        return sameas("cluster", tmp_path / "in.csv", "--as", rows_are, "--state", state, "-q", *options)

    return run


def ids(outcome):
    return {row["id"]: int(row["cluster"]) for row in csv.DictReader(io.StringIO(outcome.out))}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def failing(run, monkeypatch):
    """A run whose disk is full when it comes to save this file."""

    def failing(name, *options, **rows):
        def rename(source, target):
            if target.name == name:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            source.replace(target)

        def fill_the_disk(database, manifest):
            database.all("PRAGMA max_page_count = 1")
            start_run(database, manifest | {"padding": "x" * 100_000})

        start_run = Database.start_run
        with monkeypatch.context() as patch:
            if name == "state.parquet":
                patch.setattr(Database, "start_run", fill_the_disk)
            patch.setattr(drafts, "rename", rename)
            outcome = run(*options, **rows)
        assert outcome.code == 2 and "disk has room" in outcome.err
        return outcome

    return failing


@pytest.mark.parametrize("is_first_run", [True, False])
def test_ids_that_a_failed_run_wrote_stay_with_their_entities(run, failing, is_first_run):
    if not is_first_run:
        run(a=ADA, b=IVO)
    written = ids(failing("state.parquet", a=ADA, b=IVO, c=PERPETUA, d=JORIS))
    assert written == {"a": 1, "b": 2, "c": 3, "d": 4}
    assert ids(run(e=MARISOL, d=JORIS, b=IVO, a=ADA)) == {"e": 5, "d": 4, "b": 2, "a": 1}
    assert ids(run(a=ADA, b=IVO, c=PERPETUA, d=JORIS, e=MARISOL)) == written | {"e": 5}


def test_nothing_is_written_unless_its_ids_are_on_record(failing):
    assert failing("state.ids.parquet", a=ADA, b=IVO).out == ""


def test_a_failed_merge_leaves_the_ids_alone(run, failing, tmp_path):
    before = ids(run(a=ADA, b=IVO, c=PERPETUA))
    (tmp_path / "same.csv").write_text("left,right\na,b\n")
    failing("state.parquet", "--must-link", tmp_path / "same.csv", a=ADA, b=IVO, c=PERPETUA)
    assert ids(run(a=ADA, b=IVO, c=PERPETUA)) == before


def test_removals_are_reported_and_returning_rows_get_their_ids_back(run):
    first = run(a=ADA, b=IVO, c=PERPETUA, d=JORIS)
    assert first.err == "" and "removing 2 of its 4" in run(a=ADA, b=IVO).err
    assert ids(run(a=ADA, b=IVO, e=MARISOL))["e"] == 5
    assert ids(run(d=JORIS, c=PERPETUA, e=MARISOL, a=ADA, b=IVO)) == ids(first) | {"e": 5}


def test_a_row_may_return_with_a_cell_changed(run):
    run(a=ADA, b=IVO, c=PERPETUA)
    run(a=ADA, b=IVO)
    assert ids(run(a=ADA, b=IVO, c=PERPETUA.replace("6402", "1187")))["c"] == 3


@pytest.mark.parametrize("is_removed_first", [True, False])
def test_another_entity_under_a_used_row_id_gets_a_new_cluster_id(run, is_removed_first):
    run(a=ADA, b=IVO, c=PERPETUA)
    if is_removed_first:
        run(a=ADA, b=IVO)
    assert ids(run(a=ADA, b=IVO, c=TOBIAS))["c"] == 4
    assert ids(run(a=ADA, b=IVO, c=PERPETUA))["c"] == 3


def test_a_removed_row_leaves_only_a_few_numbers(run, state):
    run(a=ADA, b=IVO, perpetua=PERPETUA)
    assert len(pq.read_table(state / "state.ids.parquet")) == 0
    run(a=ADA, b=IVO)
    (entry,) = pq.read_table(state / "state.ids.parquet").to_pylist()
    assert entry.pop("cluster") == 3 and all(entry[name] < 256 for name in entry.keys() - {"key", "digest"})
    tables = [pq.read_table(file).to_pylist() for file in state.glob("*.parquet")]
    assert "perpetua" not in str([tables, *map(Path.read_bytes, state.iterdir())]).lower()


def test_a_table_that_was_cut_short_and_restored_is_as_before(sameas, examples, state, tmp_path):
    whole, cut = examples / "customers.csv", tmp_path / "cut.csv"
    cut.write_bytes(b"".join(whole.read_bytes().splitlines(keepends=True)[:12]))
    before, during, after = (sameas("cluster", file, "--state", state, "-q") for file in (whole, cut, whole))
    assert "removing 9 of its 20 rows" in during.err and ids(after) == ids(before)


@needs_modes
@pytest.mark.parametrize("exists", [True, False])
def test_a_state_is_private_until_its_owner_shares_it(run, state, exists):
    if exists:
        state.mkdir(0o755)
    run(a=ADA, b=IVO)
    assert mode(state) == 0o700 and {mode(file) for file in state.iterdir()} == {0o600}
    state.chmod(0o750)
    for file in state.iterdir():
        file.chmod(0o640)
    run(a=ADA, b=IVO, c=PERPETUA)
    assert mode(state) == 0o750 and {mode(file) for file in state.iterdir()} == {0o640}


@needs_modes
def test_a_folder_that_holds_other_files_keeps_its_mode(run, state):
    state.mkdir()
    state.chmod(0o755)
    (state / "notes.txt").touch()
    run(a=ADA, b=IVO)
    assert mode(state) == 0o755 and {mode(file) for file in state.glob("state.*")} == {0o600}


@needs_modes
def test_replaced_outputs_keep_their_modes(run, tmp_path, rows_are):
    names = {"-o": "out.xlsx", "--merged": "one.parquet", "--doubtful": "doubt.csv.gz", "--save-model": "model.json"}
    names |= {"--report": "report.json"} | ({"--summary": "page.html"} if rows_are == "records" else {})
    files = {option: tmp_path / name for option, name in names.items()}
    for file in files.values():
        file.touch(0o600)
    assert run(*(word for pair in files.items() for word in pair), a=ADA, b=IVO).code == 0
    assert all(file.stat().st_size and mode(file) == 0o600 for file in files.values())


def test_guarded_ids_line_up_when_an_output_is_read_back(run, sameas, tmp_path, state, rows_are):
    rows, out, gold, same = {"-abc": ADA, "@ann": IVO, "=x": JORIS}, *(tmp_path / f"{n}.csv" for n in ("o", "g", "s"))
    run("-o", out, **rows)
    assert "'-abc" in out.read_text()
    gold.write_text("id,cluster\n-abc,1\n@ann,2\n=x,3\n")
    assert sameas("evaluate", gold, out).code == sameas("evaluate", out, gold).code == 0

    again = sameas("cluster", out, "--as", rows_are, "--state", state, "-q")
    assert (again.err, ids(again)) == ("", {"'-abc": 1, "'@ann": 2, "'=x": 3})
    same.write_text("left,right\n'-abc,'@ann\n")
    assert list(ids(run("--must-link", same, **rows)).values()) == [1, 1, 3]
