"""Opening files to read, compressed or not, and writing them so that a failure loses nothing."""

import bz2
import gzip
import io
import lzma
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.encodings import decode
from sameas.formats.storage.drafts import FolderTaken, drafted_file, drafted_folder, visible_names
from sameas.runtime.progress import notes

StrPath = str | os.PathLike[str]

_SIGNATURES = {
    ".gz": re.compile(rb"\x1f\x8b\x08"),
    ".bz2": re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"),
    ".xz": re.compile(rb"\xfd7zXZ\x00"),
    ".zst": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
}
_SIGNATURE_BYTES = 10
DATABASES = {"sqlite": re.compile(rb"SQLite format 3\0"), "duckdb": re.compile(rb"(?s).{8}DUCK..\0\0")}
_BUFFER_BYTES = 1 << 18


def display_name(path: StrPath) -> str:
    """What a message calls the file."""
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def empty_file(name: StrPath) -> SameasError:
    return SameasError(f"{name}: the file is empty. Check that it was saved or exported in full.")


def format_suffix(path: StrPath) -> str:
    """The lower-case suffix that names the format: ".csv" for "People.CSV.gz"."""
    name = Path(Path(path).name.lower())
    return (Path(name.stem) if name.suffix in _SIGNATURES else name).suffix


class _Source(io.RawIOBase):
    """Reads `head`, then `stream`. Only errors of that stream are reported as a damaged file."""

    def __init__(self, stream: Any, name: str, head: bytes = b"", packed: "_Source | None" = None) -> None:
        """`packed` is the compressed input of `stream`, whose size limits the output."""
        self._read = stream.read1 if isinstance(stream, io.BufferedIOBase) else stream.read
        self._name = name
        self._head = head
        self._packed, self._growth = packed, limits.unpacking(name)
        self.size_read = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._head:
            data, self._head = self._head[: len(buffer)], self._head[len(buffer) :]
        else:
            try:
                data = self._read(len(buffer))
            except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
                raise SameasError(
                    f"{self._name}: the file is cut short or damaged ({error}). Copy or download it again."
                ) from error
        self.size_read += len(data)
        if self._packed:
            self._growth.size = self._packed.size_read
            self._growth.add(len(data))
        buffer[: len(data)] = data
        return len(data)


def _open_for_reading(path: StrPath) -> BinaryIO:
    if Path(path).is_dir():
        raise SameasError(f"{path}: this is a folder. Give the name of a file.")
    try:
        return Path(path).open("rb")
    except FileNotFoundError:
        raise SameasError(f"{path}: there is no such file. Check the name and the folder.") from None
    except OSError as error:
        raise SameasError(f"{path}: cannot read it ({error.strerror}). Check the name and its permissions.") from error


def _codec(stream: Any, suffix: str, mode: str) -> Any:
    if suffix == ".gz":
        # No name or time in the header, so that equal content gives equal files.
        return gzip.GzipFile("", mode, compresslevel=6, fileobj=stream, mtime=0)
    if suffix == ".zst":
        import pyarrow as pa

        return (pa.CompressedInputStream if mode == "rb" else pa.CompressedOutputStream)(stream, "zstd")
    return (bz2.open if suffix == ".bz2" else lzma.open)(stream, mode)


@contextmanager
def open_binary(path: StrPath) -> Iterator[BinaryIO]:
    """The file's bytes, decompressed if their start says so. "-" is standard input. The stream can `peek`."""
    name = display_name(path)
    with ExitStack() as stack:
        stream = sys.stdin.buffer if os.fspath(path) == "-" else stack.enter_context(_open_for_reading(path))
        head = stream.read(_SIGNATURE_BYTES)
        if stream.seekable():
            stream.seek(-len(head), os.SEEK_CUR)
        else:
            stream = io.BufferedReader(_Source(stream, name, head), _BUFFER_BYTES)
        for suffix, signature in _SIGNATURES.items():
            if signature.match(head):
                packed = _Source(stream, name)
                unpacked = stack.enter_context(_codec(io.BufferedReader(packed), suffix, "rb"))
                stream = io.BufferedReader(_Source(unpacked, name, packed=packed), _BUFFER_BYTES)
        yield stream


def read_bytes(path: StrPath, size: int = -1) -> bytes:
    """The decompressed content, or its first `size` bytes."""
    with open_binary(path) as stream:
        return stream.read(size)


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """The whole file, without its byte-order mark and with its line ends as they are."""
    return decode(read_bytes(path), display_name(path), encoding)


def database_engine(path: StrPath) -> str | None:
    """By the first bytes of a regular file."""
    with suppress(OSError), Path(path).open("rb") as file:
        head = file.read(16)
        return next((engine for engine, signature in DATABASES.items() if signature.match(head)), None)
    return None


def _is_standard_output(path: StrPath | None) -> bool:
    return path is None or os.fspath(path) in ("-", "/dev/stdout", "/dev/fd/1")


def is_stream(name: StrPath) -> bool:
    """Whether this is "-", a pipe, a device or an inherited descriptor, which can be read once and not replaced."""
    path = Path(name)
    special = not path.is_file() or path.parent.as_posix() in ("/dev", "/dev/fd", "/proc/self/fd")
    return os.fspath(name) == "-" or (special and path.exists() and not path.is_dir())


def check_destination(path: StrPath | None) -> None:
    """Fail now if `atomic_output` could not write there."""
    if path is None or _is_standard_output(path):
        return
    target = Path(path)
    folder = Path(os.path.realpath(target)).parent
    if target.is_dir():
        raise SameasError(f"{path}: this is a folder. Give the name of a file to write.")
    if is_stream(target):
        return
    if not folder.is_dir():
        raise SameasError(f"{path}: there is no folder {folder}. Create it, or write somewhere else.")
    if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise SameasError(f"{path}: you may not write there. Change its permissions, or write somewhere else.")


@contextmanager
def _explaining_write_errors(path: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SameasError(
            f"{path}: could not write it ({error.strerror or error}). "
            "Check that the disk has room and that no other program has it open."
        ) from error


@contextmanager
def atomic_output(path: StrPath | None) -> Iterator[BinaryIO]:
    """A stream whose bytes, compressed as the suffix says, replace `path` only if the block ends well.

    None is standard output. That, pipes and devices are written as the bytes come.
    """
    if path is None or _is_standard_output(path):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    check_destination(path)
    target = Path(path)
    with _explaining_write_errors(path), ExitStack() as stack:
        opened = target.open("ab") if is_stream(target) else drafted_file(Path(os.path.realpath(target)))
        stream = stack.enter_context(opened)
        if target.suffix.lower() in _SIGNATURES:
            stream = stack.enter_context(_codec(stream, target.suffix.lower(), "wb"))
        yield stream


def _taken(folder: StrPath) -> SameasError:
    return SameasError(f"{folder}: this exists already, and may hold edits. Remove it, or name a new folder.")


def check_folder(folder: StrPath, own_names: str) -> None:
    """Fail now if `atomic_folder` certainly would. `own_names` is a pattern for its sorted, space-joined names."""
    path = Path(os.path.realpath(folder))
    if not path.parent.is_dir():
        raise SameasError(f"{folder}: there is no folder {path.parent}. Create it, or write somewhere else.")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.R_OK)):
        raise SameasError(f"{folder}: you may not write there. Change its permissions, or write somewhere else.")
    if path.exists() and not path.is_dir():
        raise _taken(folder)
    if path.exists() and any(path.iterdir()):
        if not re.fullmatch(own_names, " ".join(sorted(visible_names(path)))):
            raise _taken(folder)
        notes.warning(
            f"{folder}: this exists, and is never replaced. The run will fail unless it gives the same files."
        )


@contextmanager
def atomic_folder(path: StrPath) -> Iterator[Path]:
    """A folder to fill, which becomes `path` only if the block ends well.

    Files that are there may have been edited, so they are never replaced. If they are the same, as when a command is
    run again after a kill, that is no error.
    """
    try:
        with _explaining_write_errors(path), drafted_folder(Path(os.path.realpath(path))) as draft:
            try:
                yield draft
            except SameasError as error:
                raise SameasError(str(error).replace(str(draft), os.fspath(path))) from error
    except FolderTaken:
        raise _taken(path) from None


def _status(path: StrPath, standard: Any) -> os.stat_result | None:
    """The status of a regular file, or else None. For "-", that of the file that the shell redirected."""
    with suppress(OSError, ValueError, AttributeError):
        status = os.fstat(standard.fileno()) if os.fspath(path) == "-" else Path(path).stat()
        if stat.S_ISREG(status.st_mode):
            return status
    return None


def _is_inside(path: StrPath, folder: StrPath) -> bool:
    target = Path(os.path.realpath(path))
    return Path(folder).is_dir() and any(one.exists() and one.samefile(folder) for one in (target, *target.parents))


def refuse_overwrite(output: StrPath | None, inputs: Iterable[StrPath | None]) -> None:
    """Fail if `output` is one of the `inputs`, under whatever name; a file in one that is a folder; or a database."""
    to_shell = output is None or _is_standard_output(output)
    if (written := _status("-" if output is None or to_shell else output, sys.stdout)) is None:
        return
    if output is not None and not to_shell and database_engine(output):
        raise SameasError(f"{output}: writing a file there would overwrite a database. Choose another name.")
    for source in filter(None, inputs):
        if (read := _status(source, sys.stdin)) and os.path.samestat(read, written):
            raise SameasError(
                f"{'standard output' if to_shell else output}: writing there would overwrite the input"
                f"{'' if os.fspath(source) == '-' else f' {source}'}. Choose another name."
            )
        if output is not None and not to_shell and _is_inside(output, source):
            raise SameasError(f"{output}: writing there would overwrite a file of {source}. Write somewhere else.")


def refuse_inside(output: StrPath | None, stores: Iterable[StrPath | None]) -> None:
    """Fail if `output` is in one of these folders, which are for sameas alone."""
    if output is None or _is_standard_output(output):
        return
    for store in filter(None, stores):
        if _is_inside(output, store):
            raise SameasError(f"{output}: this is inside {store}, and could damage it. Write somewhere else.")
