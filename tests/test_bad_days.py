"""Each writing command, stopped or failing at one change to the disk after another."""

import errno
import gc
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from benchmarks.running.writing_commands import COMMANDS, contents, is_whole, litter, run, watching
from sameas import KnowledgeBase
from sameas.formats.storage import drafts
from sameas.kb.store import segment


@pytest.fixture(scope="module")
def kb(examples, tmp_path_factory):
    KnowledgeBase.build(examples / "mercury" / "kb", path=(path := tmp_path_factory.mktemp("given") / "kb"))
    return path


@dataclass
class Trial:
    command: str
    kb: Path
    home: Path
    old: dict
    new: dict
    steps: list
    """Each change that the command makes."""
    images: list
    """What a kill would leave, at some of them."""

    def start_from(self, image):
        shutil.rmtree(self.folder)
        shutil.copytree(self.home / image, self.folder)
        for path in self.folder.rglob("*"):  # a draft that is moments old may yet be a live writer's
            os.utime(path, (10**9, 10**9))

    @property
    def folder(self):
        return self.home / "work"

    def run(self):
        return run(self.command, self.folder, self.kb)

    def assert_a_rerun_succeeds(self):
        assert self.run() == 0
        assert contents(self.folder) == self.new
        assert not litter(self.folder)


def spread(items, count):
    """With the last, since the end is where the old gives way to the new."""
    return items[:: -max(1, len(items) // count)]


@pytest.fixture(scope="module", params=COMMANDS)
def trial(request, kb, tmp_path_factory):
    if request.param == "review":
        pytest.importorskip("fastapi")
    command, home = COMMANDS[request.param], tmp_path_factory.mktemp("trial")
    (folder := home / "work").mkdir()
    assert run(command.earlier, folder, kb) == 0
    shutil.copytree(folder, home / "old")
    old, steps, images = contents(folder), [], []

    def keep_image(operation, path, *_):
        steps.append(operation)
        if len(steps) % 40 == 0 or request.param[:2] != "kb" or (operation == "replace" and "my.kb" in str(_[0])):
            images.append(f"image-{len(steps)}")
            shutil.copytree(folder, home / images[-1], ignore=shutil.ignore_patterns("*lock"))

    with watching(keep_image):
        assert run(command.now, folder, kb) == 0
    assert contents(folder) != old and not litter(folder)
    return Trial(command.now, kb, home, old, contents(folder), steps, images)


def test_a_kill_leaves_each_output_whole_and_a_rerun_succeeds(trial):
    assert len(trial.images) >= 3
    for image in trial.images:
        assert is_whole(trial.home / image, trial.old, trial.new), image
    for image in spread(trial.images, 3):
        trial.start_from(image)
        trial.assert_a_rerun_succeeds()


def test_a_full_disk_gives_one_line_and_loses_nothing(trial, capfd):
    for last in spread([number for number, step in enumerate(trial.steps) if step == "fsync"], 2):
        steps = []

        def fill_up(operation, *_, last=last, steps=steps):
            steps.append(operation)
            if len(steps) >= last and operation in ("open", "fsync", "mkdir"):
                raise OSError(errno.ENOSPC, "No space left on device")

        trial.start_from("old")
        capfd.readouterr()
        with watching(fill_up):
            code = trial.run()
        message = capfd.readouterr().err
        assert (code, message.count("\n")) == (2, 1) and "No space" in message or contents(trial.folder) == trial.new
        assert is_whole(trial.folder, trial.old, trial.new)
        assert set(litter(trial.folder)) <= {"out.parquet.checkpoint"}  # kept for the rerun
    trial.assert_a_rerun_succeeds()


def test_a_build_that_is_killed_while_it_clears_up_is_not_resumed(kb, tmp_path):
    seems_resumable = []

    def look(operation, path, *_):
        if operation == "unlink" and Path(path).name == "report.json":
            seems_resumable.append(any(tmp_path.glob("my.kb/.sameas-build/plan-*")))

    with watching(look):
        assert run(COMMANDS["kb build"].now, tmp_path, kb) == 0
    assert seems_resumable and not any(seems_resumable)


def test_updates_at_the_same_time_are_all_kept(kb, tmp_path):
    shutil.copytree(kb, path := tmp_path / "kb")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: KnowledgeBase(path).update({"id": name, "name": name}), ["Io", "Rhea", "Titan"]))
    assert {"Io", "Rhea", "Titan", "nasa"} <= set(KnowledgeBase(path)) and not litter(tmp_path)


def in_use():
    regions = Path("/proc/self/maps").read_text().splitlines()
    mapped = {line.split(None, 5)[-1] for line in regions}
    return mapped | {os.path.realpath(descriptor) for descriptor in Path("/proc/self/fd").iterdir()}


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc; Windows needs no imitation")
def test_it_works_where_a_file_in_use_cannot_be_replaced_or_deleted(trial, monkeypatch):
    def as_windows(operation, *paths):
        if operation == "fsync" and os.path.isdir(paths[0]):  # noqa: PTH112
            raise PermissionError(errno.EACCES, "Access is denied")
        if operation in ("unlink", "rename", "replace", "open"):
            used = in_use()
            for path in (os.path.realpath(path) for path in paths[: 1 + (operation != "open")]):
                if operation == "open" and os.path.isdir(path):  # noqa: PTH112
                    continue  # a temporary file without a name
                if not path.endswith("lock") and any(f"{one}/".startswith(f"{path}/") for one in used):
                    raise PermissionError(errno.EACCES, "The file is in use", path)

    monkeypatch.setattr(drafts, "fcntl", None)
    monkeypatch.setattr(segment, "_LARGEST_READ", 200)  # mapped, as in a large KB
    monkeypatch.setattr(shutil, "_use_fd_functions", False, raising=False)
    trial.start_from("old")
    readers = [KnowledgeBase(path) for path in trial.folder.glob("*.kb")]
    gc.disable()  # what only a collection would close stays open
    try:
        with watching(as_windows):
            assert trial.run() == 0
    finally:
        gc.enable()
    assert contents(trial.folder) == trial.new
    assert all(reader.lookup(reader[next(iter(reader))]["name"]) for reader in readers)
    assert all(name.startswith(("my.kb/base-", "my.kb/overlay-")) for name in litter(trial.folder))
