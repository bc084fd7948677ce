"""The start of a file, by which its kind is told."""

from pathlib import Path

from sameas.formats.storage.files import open_binary

_HEAD_BYTES = 1 << 16


def head_of(path: Path) -> bytes:
    with open_binary(path) as stream:
        return stream.read(_HEAD_BYTES)
