import os
import tempfile
import time

import pytest

from sameas.runtime.cache import cache_root, mark_used, remove_unused

HASH = "0123456789abcdef"


@pytest.fixture
def find_root(monkeypatch, tmp_path):
    def find(chosen, temporary=tmp_path):
        monkeypatch.setenv("SAMEAS_CACHE_DIR", str(chosen))
        monkeypatch.setattr(tempfile, "tempdir", str(temporary))
        return cache_root.__wrapped__()

    return find


def test_the_chosen_folder_is_made_and_survives_a_change_of_directory(find_root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_root("a/cache") == tmp_path / "a" / "cache"
    assert not list((tmp_path / "a" / "cache").iterdir())


def test_an_unusable_folder_falls_back_to_the_temporary_one_and_then_to_none(find_root, tmp_path):
    (tmp_path / "file").touch()
    assert find_root(tmp_path / "file" / "cache").parent == tmp_path
    assert find_root(tmp_path / "file" / "cache", temporary=tmp_path / "file") is None


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="each user has a temporary folder of their own")
def test_a_temporary_folder_of_another_user_is_not_trusted(find_root, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(os, "getuid", lambda: tmp_path.stat().st_uid + 1)
    assert find_root(tmp_path / "file" / "cache") is None


def test_only_our_own_entries_that_went_unused_for_a_month_are_removed(tmp_path):
    (tmp_path / f"gazetteer-{HASH}" / "base").mkdir(parents=True)
    (tmp_path / "dumps").mkdir()
    stale = [f"kernel-{HASH * 2}", f"kernel-{HASH * 2}.0a0a0a0a.tmp", f"checked-{HASH}.json"]
    used, recent = f"kernel-{'a' * 32}", f"kernel-{'b' * 32}"
    for name in (*stale, used, recent, "kernel-notes.txt"):
        (tmp_path / name).touch()
    for entry in tmp_path.iterdir():
        then = time.time() - (29 if entry.name == recent else 31) * 86400
        os.utime(entry, (then, then))
    mark_used(tmp_path / used)
    remove_unused(tmp_path)
    assert {entry.name for entry in tmp_path.iterdir()} == {used, recent, "dumps", "kernel-notes.txt"}
