"""Telling that a KB's files are as they were written, without reading a large KB each time that it is opened."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.formats.storage.files import atomic_output
from sameas.runtime.cache import cache_root
from sameas.runtime.progress import task

Listing = dict[str, list[int]]
"""Each file's size and CRC-32, by name."""

CHECKED = "checked.json"
ALWAYS_READ = 64 << 20
"""Up to this size, a KB is read in full on opening. Of a larger one, each opening reads the files that changed since
their last check; the tries, since damage to them can crash the library; and this many bytes more, in `_scrub`."""

_BLOCK = 1 << 20


def listing(folder: Path) -> Listing:
    return {path.name: [path.stat().st_size, _crc(path)] for path in sorted(folder.iterdir())}


def _crc(path: Path, start: int = 0, stop: int | None = None, crc: int = 0) -> int:
    stop = path.stat().st_size if stop is None else stop
    with path.open("rb") as file:
        file.seek(start)
        for place in range(start, stop, _BLOCK):
            crc = zlib.crc32(file.read(min(_BLOCK, stop - place)), crc)
    return crc


def _stamp(path: Path, crc: int) -> list[int]:
    """It changes whenever a program writes to the file."""
    status = path.stat()
    return [status.st_size, crc, status.st_mtime_ns, status.st_ctime_ns]


def _in_cache(folder: Path, kind: bytes) -> list[Path]:
    root, name = cache_root(), hashlib.sha256(kind + bytes(folder.resolve())).hexdigest()[:16]
    return [root / f"checked-{name}.json"] if root else []


def _records(folder: Path) -> list[Path]:
    """Where the stamps of the checked files are kept: in the KB, or for one that is read-only in the cache."""
    return [folder / CHECKED, *_in_cache(folder, b"stamps")]


def _read(paths: list[Path]) -> list[dict[str, Any]]:
    found = []
    for path in paths:
        with suppress(OSError, ValueError, TypeError):
            found.append(dict(json.loads(path.read_bytes())))
    return found


def _write(paths: list[Path], record: dict[str, Any]) -> None:
    """Write to the first path that can be written."""
    for path in paths:
        with suppress(SameasError):
            with atomic_output(path) as stream:
                stream.write(json.dumps(record).encode())
            return


def trust(folder: Path, files: Mapping[str, list[int]]) -> None:
    """Record that these files, which were just written, are sound."""
    with suppress(OSError):
        records = _read(_records(folder))
        known = {name: stamp for record in records for name, stamp in record.items() if (folder / name).exists()}
        stamps = known | {name: _stamp(folder / name, crc) for name, (_, crc) in files.items()}
        _write([folder / CHECKED], stamps)


def damage(folder: Path, files: Listing, thorough: bool = False) -> str | None:
    """What is wrong with the first of these files that is not as listed."""
    stamps = {}
    for name, (size, crc) in files.items():
        try:
            stamps[name] = _stamp(folder / name, crc)
        except FileNotFoundError:
            return f"{name} is missing"
        if stamps[name][0] != size:
            return f"{name} has {stamps[name][0]:,} bytes and should have {size:,}"
    is_large = sum(size for size, _ in files.values()) > ALWAYS_READ
    checked = _read(_records(folder)) if is_large and not thorough else []
    touched = [name for name in files if all(record.get(name) != stamps[name] for record in checked)]
    tries = [name for name in files if name.endswith(".marisa") and name not in touched]
    wrong = _first_wrong(folder, {name: files[name] for name in touched + tries})
    if not wrong and len(touched) < len(files):
        wrong = _scrub(folder, files)
    if wrong:
        for path in _records(folder):  # so that every later opening finds it too
            with suppress(OSError):
                path.unlink()
        return f"{wrong} does not match its checksum"
    if is_large and touched:
        _write(_records(folder), stamps)
    return None


def _first_wrong(folder: Path, files: Listing) -> str | None:
    total = sum(size for size, _ in files.values())
    is_long = total > 4 * ALWAYS_READ
    with task("Checking the KB's files", total) if is_long else nullcontext(lambda amount: None) as advance:
        for name, (size, crc) in files.items():
            if _crc(folder / name) != crc:
                return name
            advance(size)
    return None


def _scrub(folder: Path, files: Listing) -> str | None:
    """Check the next part of the files, from where the last opening stopped, since bit rot changes no time stamp."""
    paths, names = _in_cache(folder, b"turn"), sorted(files)
    name, start, crc = names[0], 0, 0
    match _read(paths):
        case [{"name": str(last), "start": int(place), "crc": int(so_far)}] if last in files:
            name, start, crc = last, min(max(place, 0), files[last][0]), so_far
    left = ALWAYS_READ
    while left > 0:
        stop = min(files[name][0], start + left)
        crc, left, start = _crc(folder / name, start, stop, crc), left - (stop - start), stop
        if stop == files[name][0]:
            # Read the whole file again, since it may be the saved partial checksum that is wrong.
            if crc != files[name][1] and _crc(folder / name) != files[name][1]:
                return name
            name, start, crc = names[(names.index(name) + 1) % len(names)], 0, 0
    _write(paths, {"name": name, "start": start, "crc": crc})
    return None
