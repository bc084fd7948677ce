"""Finished partitions on disk, so that an interrupted run does not repeat them."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
from filelock import FileLock, Timeout

from sameas.errors import SameasError
from sameas.formats.storage.files import StrPath, atomic_output
from sameas.runtime.progress import notes

FORMAT = "sameas authors checkpoint"
VERSION = 1
_MANIFEST, _LOCK, _PIECES = "checkpoint.json", "checkpoint.lock", "pass-*.piece"
_DRAFTS = (".pass-*.tmp", ".checkpoint.json.*.tmp")


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def begin(self, fingerprint: str) -> None:
        """Keep the stored partitions only if they came from the same mentions and settings."""
        manifest = {"format": FORMAT, "version": VERSION, "fingerprint": fingerprint}
        pieces, path = list(self._folder.glob(_PIECES)), self._folder / _MANIFEST
        with suppress(OSError, ValueError):
            if json.loads(path.read_bytes()) == manifest:
                notes.info("Resuming from %s, which holds %d finished partitions.", self._folder, len(pieces))
                return
        if pieces:
            notes.info("%s was made from other input or settings, so the run starts afresh.", self._folder)
        for piece in pieces:
            piece.unlink()
        with atomic_output(path) as stream:
            stream.write(json.dumps(manifest).encode())

    def load(self, number: int, partition: int) -> pa.Table | None:
        """None if the partition has yet to be done, or its file is damaged."""
        try:
            stored = self._path(number, partition).read_bytes()
        except OSError:
            return None
        content = stored[:-4]
        return pa.ipc.open_file(pa.py_buffer(content)).read_all() if content and stored[-4:] == _crc(content) else None

    def save(self, number: int, partition: int, result: pa.Table) -> None:
        packed = pa.BufferOutputStream()
        with pa.ipc.new_file(packed, result.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
            writer.write_table(result)
        content = packed.getvalue().to_pybytes()
        with atomic_output(self._path(number, partition)) as stream:
            stream.write(content + _crc(content))

    def _path(self, number: int, partition: int) -> Path:
        return self._folder / _PIECES.replace("*", f"{number}-{partition}")


def _crc(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def _own_files(folder: Path) -> list[Path]:
    return [path for pattern in (_PIECES, *_DRAFTS, _MANIFEST) for path in folder.glob(pattern)]


@contextmanager
def checkpointing(path: StrPath | None, state: StrPath | None) -> Iterator[Checkpoint | None]:
    """Create and lock the folder, and remove it if the `with` block ends without an error."""
    if path is None:
        yield None
        return
    folder = Path(path)
    if state is not None and Path(state).resolve() == folder.resolve():
        raise SameasError(f"{state}: the state and the checkpoint each need a folder of their own.")
    try:
        folder.mkdir(0o700, exist_ok=True)
        if set(folder.iterdir()) - {*_own_files(folder), folder / _LOCK}:
            raise SameasError(f"{folder}: this folder holds other files. Give the checkpoint a folder of its own.")
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise SameasError(f"{folder}: another run is using this checkpoint. Wait for it, or name another.") from None
    except OSError as error:
        raise SameasError(f"{folder}: cannot keep a checkpoint there ({error.strerror}). Name another.") from error
    try:
        with lock:
            yield Checkpoint(folder)
            for file in _own_files(folder):
                file.unlink()
    finally:
        with suppress(OSError):
            (folder / _LOCK).unlink(missing_ok=True)
            if not any(folder.glob(_PIECES)):
                (folder / _MANIFEST).unlink(missing_ok=True)
                folder.rmdir()
