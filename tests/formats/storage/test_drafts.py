import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sameas import SameasError
from sameas.formats.storage import drafts
from sameas.formats.storage.files import atomic_folder, atomic_output


def write(path, content):
    with atomic_output(path) as stream:
        stream.write(content)


def test_the_next_writer_removes_what_dead_ones_left_and_nothing_else(tmp_path):
    (tmp_path / ".out.0123abcd.tmp").write_text("half")
    (tmp_path / ".out.89abcdef.tmp" / "new").mkdir(parents=True)
    (tmp_path / ".out.89abcdef.tmp" / "held").touch()
    (tmp_path / ".out.mine.tmp").write_text("the user's")
    for path in tmp_path.rglob("*"):
        os.utime(path, (10**9, 10**9))
    with atomic_output(tmp_path / "out") as slow:
        slow.write(b"slow")
        write(tmp_path / "out", b"quick")
    assert (tmp_path / "out").read_bytes() == b"slow"
    assert sorted(path.name for path in tmp_path.iterdir()) == [".out.mine.tmp", "out"]


def test_writers_at_the_same_time_leave_one_whole_file(tmp_path):
    versions = [bytes([number]) * 50_000 for number in range(100)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda content: write(tmp_path / "out", content), versions))
    assert [path.read_bytes() in versions for path in tmp_path.iterdir()] == [True]


def test_of_two_writers_of_a_folder_the_later_is_refused(tmp_path):
    with pytest.raises(SameasError, match="exists already"), atomic_folder(tmp_path / "out") as slow:
        write(slow / "a", b"slow")
        with atomic_folder(tmp_path / "out") as quick:
            write(quick / "a", b"quick")
        assert (slow / "a").exists()
    assert [path.read_bytes() for path in tmp_path.glob("*/*")] == [b"quick"]


@pytest.mark.parametrize("refusals", [2, 10**9])
def test_a_reader_on_windows_is_given_a_moment(tmp_path, monkeypatch, refusals):
    write(tmp_path / "out", b"old")
    answers, replace = iter(range(refusals)), os.replace

    def as_windows(source, target):
        if next(answers, None) is not None:
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(Path, "replace", as_windows)
    if refusals > 2:
        monkeypatch.setattr(drafts, "SECONDS_FOR_READERS", 0.1)
        with pytest.raises(SameasError, match="no other program has it open"):
            write(tmp_path / "out", b"new")
    else:
        write(tmp_path / "out", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old" if refusals > 2 else b"new"]
