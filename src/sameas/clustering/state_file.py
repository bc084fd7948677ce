"""A state's folder: a lock, and one Parquet file with a manifest and a checksum, which is replaced atomically."""

import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock
import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.arrays import arrow_copy
from sameas.formats.files import StrPath, atomic_output
from sameas.formats.versions import Document, StoredFormat

_FILE = "state.parquet"
_LOCK = "state.lock"
_MARK = "state.saved"
"""Tells a state whose file has been lost from a new one."""
# The footer has the whole file's CRC-32 after this, as eight hexadecimal digits that count as zeros.
_CRC_LABEL, _NO_CRC = b"sameas file crc32 ", b"0" * 8


@contextmanager
def locked(folder: StrPath) -> Iterator[None]:
    """No other run can use the folder until the block ends."""
    path = Path(folder)
    if path.exists() and not path.is_dir():
        raise SameasError(f"{folder}: this is a file. Give the state a folder of its own.")
    path.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path / _LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise SameasError(f"{folder}: another run is using this state. Wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()


def write_state(folder: StrPath, kind: StoredFormat, table: pa.Table, about: Document) -> None:
    import pyarrow.parquet as pq

    manifest, packed = json.dumps(kind.header | about).encode(), io.BytesIO()
    with pq.ParquetWriter(packed, table.schema, compression="zstd") as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({b"sameas": manifest, b"sameas.crc32": _CRC_LABEL + _NO_CRC})
    content = bytearray(packed.getbuffer())
    place, crc = _crc(content)
    content[place] = crc
    with atomic_output(Path(folder, _FILE)) as stream:
        stream.write(content)
    with suppress(OSError):
        Path(folder, _MARK).touch()


def _crc(content: bytes | bytearray) -> tuple[slice, bytes]:
    """Where the checksum is, and what it should be. Parquet's own leave out the columns' names and types."""
    start = content.rfind(_CRC_LABEL) + len(_CRC_LABEL)
    stop, view = start + len(_NO_CRC), memoryview(content)
    return slice(start, stop), b"%08x" % zlib.crc32(view[stop:], zlib.crc32(_NO_CRC, zlib.crc32(view[:start])))


def read_state(folder: StrPath, kind: StoredFormat) -> tuple[pa.Table, Document] | None:
    """The table and the manifest, or None if nothing has been saved there."""
    import pyarrow.parquet as pq

    path = Path(folder, _FILE)
    if not path.exists() and not Path(folder, _MARK).exists():
        return None

    def damaged(cause: str) -> SameasError:
        return SameasError(
            f"{path}: the state is damaged: {cause}. Restore it from a copy, or delete the folder to start again."
        )

    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise damaged("this file is missing") from None
    place, crc = _crc(content)
    if content[place] != crc:
        raise damaged("it does not match its checksum")
    file = pq.ParquetFile(pa.BufferReader(arrow_copy(pa.py_buffer(content))))
    manifest = json.loads(file.metadata.metadata[b"sameas"])
    if not kind.is_of(manifest):
        raise SameasError(f"{folder}: this state was made with another --as. Give that one, or name another folder.")
    kind.check_version(manifest, path)
    return file.read(), manifest
