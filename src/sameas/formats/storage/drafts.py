"""A file or folder is written under a hidden name beside its target, and takes the target's name when it is whole.

A writer locks its draft while it lives, so the next writer can recognise and remove a killed one's draft.
"""

import filecmp
import os
import re
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

if sys.platform == "win32":
    fcntl = None
else:
    import fcntl

SECONDS_FOR_READERS = 2.0
"""How long to retry a rename. Windows cannot replace a file that a reader or a virus scanner has open."""

_HELD = "held"
_in_progress: set[Path] = set()


class FolderTaken(Exception):
    pass


@contextmanager
def drafted_file(target: Path) -> Iterator[BinaryIO]:
    with _draft(target, is_folder=False) as (draft, file):
        with suppress(OSError):  # a new file, or a disk without permissions
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        # A second handle, since some writers close what they are given.
        with open(file.fileno(), "wb", closefd=False) as stream:
            yield stream
        os.fsync(file.fileno())
        if fcntl is None:  # Windows cannot rename an open file
            os.utime(draft)
            file.close()
        rename(draft, target)


@contextmanager
def drafted_folder(target: Path) -> Iterator[Path]:
    """A target that is not empty is never replaced: `FolderTaken` is raised, unless it has the same files."""
    with _draft(target, is_folder=True) as (draft, _):
        (content := draft / "new").mkdir()
        yield content
        if target.is_dir() and any(target.iterdir()):
            if not _are_same(content, target):
                raise FolderTaken
            return
        if target.exists():
            target.rmdir()
        rename(content, target)


def _are_same(new: Path, old: Path) -> bool:
    if not (new.is_dir() and old.is_dir()):
        return filecmp.cmp(new, old, shallow=False)
    names = visible_names(new)
    return names == visible_names(old) and all(_are_same(new / name, old / name) for name in names)


def visible_names(folder: Path) -> set[str]:
    """The folder's entries without hidden ones, such as the .DS_Store that a file manager leaves."""
    return {entry.name for entry in folder.iterdir() if not entry.name.startswith(".")}


def rename(source: Path, target: Path) -> None:
    """Rename atomically, and sync the folder so that the change survives a power cut."""
    deadline = time.monotonic() + SECONDS_FOR_READERS
    while True:
        try:
            source.replace(target)
            break
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
    sync_folder(target.parent)


def sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some disks do not offer this
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _draft(target: Path, is_folder: bool) -> Iterator[tuple[Path, BinaryIO]]:
    prefix = f".{target.name[:40]}."
    remove_abandoned(target.parent, prefix)
    while True:
        draft = target.with_name(f"{prefix}{secrets.token_hex(4)}.tmp")
        _in_progress.add(draft)
        try:
            if is_folder:
                draft.mkdir()
            with (held := draft / _HELD if is_folder else draft).open("xb", buffering=0) as file:
                if fcntl:
                    with suppress(OSError):  # a disk without locks, where nothing counts as abandoned
                        fcntl.flock(file, fcntl.LOCK_EX)
                if held.exists():  # if not, another writer removed it as abandoned before it was locked
                    yield draft, file
                    return
        finally:
            _remove(draft)
            _in_progress.remove(draft)


def remove_abandoned(folder: Path, prefix: str) -> None:
    """Remove the drafts with this prefix whose writers have died."""
    is_draft = re.compile(re.escape(prefix) + r"[0-9a-f]{8}\.tmp").fullmatch
    with suppress(OSError):
        for draft in [entry for entry in folder.iterdir() if is_draft(entry.name)]:
            held = draft / _HELD if draft.is_dir() else draft
            with suppress(OSError):
                if not held.exists():  # its writer is just starting, or was killed as it started or ended
                    if time.time() - draft.stat().st_mtime > 2 * SECONDS_FOR_READERS:
                        _remove(draft)
                elif fcntl is None:
                    # Windows refuses to delete an open file, and a writer closes its draft only to rename it.
                    if time.time() - held.stat().st_mtime > 2 * SECONDS_FOR_READERS:
                        held.unlink()
                        _remove(draft)
                else:
                    with held.open("r+b") as file:
                        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        _remove(draft)


def _remove(draft: Path) -> None:
    with suppress(OSError):
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()


def remove_own() -> None:
    """Remove this process's drafts, when it ends without unwinding, as after Ctrl-C in compiled code."""
    for draft in list(_in_progress):
        _remove(draft)
