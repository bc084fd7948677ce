"""A state's folder: a lock, and Parquet files that each have a manifest and a checksum, and are replaced atomically."""

import io
import json
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.arrays import arrow_copy
from sameas.formats.storage.drafts import visible_names
from sameas.formats.storage.files import StrPath, atomic_output
from sameas.formats.storage.versions import STATE, Document, StoredFormat

_FILE = "state.parquet"
LEDGER_FILE = "state.ids.parquet"
DATABASE_FILE = "state.sqlite"
_LOCK = "state.lock"
_MARK = "state.saved"
"""Tells a state whose file has been lost from a new one."""
_ADDRESS = re.compile(r"[\w+]{2,}:[/\\]")
_PRIVATE_FOLDER, PRIVATE_FILE = 0o700, 0o600
# The footer has the whole file's CRC-32 after this, as eight hexadecimal digits that count as zeros.
_CRC_LABEL, _NO_CRC = b"sameas file crc32 ", b"0" * 8


class Unavailable(SameasError):
    """The state cannot be read or written, through no fault of the row in hand."""


@contextmanager
def locked(folder: StrPath) -> Iterator[None]:
    """No other run can use the folder until the block ends."""
    import filelock  # slow to import, and most runs have no state

    path = Path(folder)
    if _ADDRESS.match(os.fspath(folder)):  # or a folder would be named after its password
        raise SameasError("A state is kept in a folder on a local disk, not at an address. Name a folder.")
    if path.exists() and not path.is_dir():
        raise SameasError(f"{folder}: this is a file. Give the state a folder of its own.")
    path.mkdir(_PRIVATE_FOLDER, parents=True, exist_ok=True)
    lock = filelock.FileLock(path / _LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise SameasError(f"{folder}: another run is using this state. Wait for it to end.") from None
    try:
        if not (path / LEDGER_FILE).exists():  # only at first, so that modes which the owner sets later are kept
            _make_private(path)
        yield
    finally:
        lock.release()


def _make_private(folder: Path) -> None:
    """A folder that holds other things too keeps its own mode."""
    with suppress(OSError):  # a disk without permissions, or another owner's files
        own = {_FILE, _LOCK, _MARK} & (names := visible_names(folder))
        for name in own:
            (folder / name).chmod(PRIVATE_FILE)
        if own == names:
            folder.chmod(_PRIVATE_FOLDER)


def write_state(folder: StrPath, kind: StoredFormat, table: pa.Table, about: Document, name: str = _FILE) -> None:
    import pyarrow.parquet as pq

    manifest, packed = json.dumps(kind.header | about).encode(), io.BytesIO()
    with pq.ParquetWriter(packed, table.schema, compression="zstd") as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({b"sameas": manifest, b"sameas.crc32": _CRC_LABEL + _NO_CRC})
    content = bytearray(packed.getbuffer())
    place, crc = _crc(content)
    content[place] = crc
    path = Path(folder, name)
    with atomic_output(path) as stream:
        if sys.platform != "win32" and not path.exists():
            with suppress(OSError):  # a disk without permissions
                os.fchmod(stream.fileno(), PRIVATE_FILE)
        stream.write(content)
    if name == _FILE:
        _mark(folder)


def supersede_table(folder: StrPath) -> None:
    """Once the database has been saved: the table of version 1 would keep the values of rows that are removed."""
    _mark(folder)
    if Path(folder, _FILE).exists():
        Path(folder, _FILE).unlink(missing_ok=True)


def _mark(folder: StrPath) -> None:
    with suppress(OSError):
        Path(folder, _MARK).touch(PRIVATE_FILE)


def damaged(path: StrPath, cause: str) -> SameasError:
    return Unavailable(
        f"{path}: the state is damaged: {cause}. Restore it from a copy, or delete the folder to start again."
    )


def _crc(content: bytes | bytearray) -> tuple[slice, bytes]:
    """Where the checksum is, and what it should be. Parquet's own leave out the columns' names and types."""
    start = content.rfind(_CRC_LABEL) + len(_CRC_LABEL)
    stop, view = start + len(_NO_CRC), memoryview(content)
    return slice(start, stop), b"%08x" % zlib.crc32(view[stop:], zlib.crc32(_NO_CRC, zlib.crc32(view[:start])))


def read_state(folder: StrPath, kind: StoredFormat, name: str = _FILE) -> tuple[pa.Table, Document] | None:
    """The table and the manifest, or None if nothing has been saved there."""
    import pyarrow.parquet as pq

    path = Path(folder, name)
    other_domain = SameasError(
        f"{folder}: this state was made with another --as. Give that one, or name another folder."
    )
    if not path.exists():
        if name != _FILE or not Path(folder, _MARK).exists():
            return None
        has_database = Path(folder, DATABASE_FILE).exists()
        if has_database and kind != STATE:
            raise other_domain
        raise damaged(
            folder,
            f"{DATABASE_FILE} is empty" if has_database else f"{_FILE} is missing, and there is no {DATABASE_FILE}",
        )
    content = path.read_bytes()
    place, crc = _crc(content)
    if content[place] != crc:
        raise damaged(path, "it does not match its checksum")
    file = pq.ParquetFile(pa.BufferReader(arrow_copy(pa.py_buffer(content))))
    manifest = json.loads(file.metadata.metadata[b"sameas"])
    if not kind.is_of(manifest):
        raise other_domain
    kind.check_version(manifest, path)
    return file.read(), manifest
