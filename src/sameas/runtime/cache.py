"""The folder for what can be made again: compiled code, the gazetteer's index, word lists, checked files."""

import os
import re
import shutil
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

_DAY = 24 * 60 * 60
_KEPT_UNUSED = 30 * _DAY
# The user may have chosen a folder that holds other things too.
_OURS = re.compile(r"(kernel|gazetteer|lexicon|checked)-[0-9a-f]{16,}(\.json|\.[0-9a-f]+\.tmp)?")


def chosen_folder() -> Path:
    """The user's setting, or the system's place for caches. It may not exist, or not be writable."""
    return Path(os.environ.get("SAMEAS_CACHE_DIR") or platformdirs.user_cache_dir("sameas", appauthor=False)).absolute()


@cache
def cache_root() -> Path | None:
    """The first usable folder. Cached code is run, so a folder in the shared temporary space must be the user's own."""
    with suppress(OSError):
        return _prepared(chosen_folder())
    with suppress(OSError):
        owner = os.getuid() if hasattr(os, "getuid") else None
        folder = _prepared(Path(tempfile.gettempdir(), f"sameas-cache-{owner or 0}"))
        if owner in (None, folder.lstat().st_uid):
            return folder
    return None


def _prepared(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Not `tempfile`, which on Windows tries new names for ever in a folder that refuses them.
    probe = folder / f"checked-{os.urandom(8).hex()}"
    probe.touch()
    probe.unlink()
    return folder


def cached_bytes(name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gave in an earlier run. A copy that fails its checksum is made again."""
    if not (root := cache_root()):
        return make()
    with suppress(OSError):
        stored = (root / name).read_bytes()
        if stored[:4] == _checksum(data := stored[4:]) and data:
            mark_used(root / name)
            return data
    data, draft = make(), root / f"{name}.{os.urandom(4).hex()}.tmp"
    with suppress(OSError):
        draft.write_bytes(_checksum(data) + data)
        draft.replace(root / name)
    return data


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def mark_used(entry: Path) -> None:
    """Keep an entry from `remove_unused`."""
    with suppress(OSError):
        if time.time() - entry.stat().st_mtime > _DAY:
            os.utime(entry)


@cache
def remove_unused(root: Path) -> None:
    """Delete what no install has used for a month. Once in a process is enough."""
    with suppress(OSError):
        for entry in list(root.iterdir()):
            with suppress(OSError):
                if _OURS.fullmatch(entry.name) and time.time() - entry.lstat().st_mtime > _KEPT_UNUSED:
                    shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
