"""Reading bzip2 from any block, so that many processes can share one file.

A stream's blocks are independent, but start at any bit. Each is found by its 48-bit mark and made a stream of its own.
"""

import bz2
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.runtime.jit import bare_kernel

_BLOCK, _END = 0x314159265359, 0x177245385090
_MARK_BITS, _CHECKSUM_BITS = 48, 32
_READ_BYTES = 1 << 20
_LARGEST_BLOCK_BYTES = 4 << 20


class _Packed(NamedTuple):
    """The bits from one mark to the next."""

    start: int
    size: int
    bits: int


def read_blocks(path: Path, start: int = 0) -> Iterator[tuple[int, bytes]]:
    """The byte offset and the content of each block that starts at byte `start` or later.

    An invalid first block is skipped, as its mark may be a chance match. The reader of the earlier bytes checks it.
    """
    growth = limits.unpacking(str(path))
    for byte, content in _blocks(path, start):
        growth.size = byte - start
        growth.add(len(content))
        yield byte, content


def _blocks(path: Path, start: int) -> Iterator[tuple[int, bytes]]:
    failed = None
    for number, packed in enumerate(_split(path, start)):
        if failed:
            # About once in 30 TB a mark turns up inside a block by chance.
            joined = _Packed(failed.start, failed.size + packed.size, failed.bits << packed.size | packed.bits)
            if content := _unpack(joined):
                failed = None
                yield joined.start // 8, content
                continue
            if number > 1 or not start:
                break
        content = _unpack(packed)
        failed = packed if content is None else None
        if content:
            yield packed.start // 8, content
    if failed:
        raise _damaged(path, "is damaged in the block that starts", failed.start)


def _damaged(path: Path, problem: str, bit: int) -> SameasError:
    return SameasError(f"{path}: the file {problem} at byte {bit // 8:,}. Copy or download it again.")


def _unpack(packed: _Packed) -> bytes | None:
    mark, checksum = divmod(packed.bits >> max(packed.size - _MARK_BITS - _CHECKSUM_BITS, 0), 1 << _CHECKSUM_BITS)
    if mark == _END:
        # Only padding and the next stream's "BZh9" may follow, or else a block has lost its mark.
        return b"" if packed.size < _MARK_BITS + _CHECKSUM_BITS + 8 + 32 else None
    size = packed.size + _MARK_BITS + _CHECKSUM_BITS
    stream = ((packed.bits << _MARK_BITS | _END) << _CHECKSUM_BITS | checksum) << -size % 8
    try:
        return bz2.decompress(b"BZh9" + stream.to_bytes((size + 7) // 8))
    except (OSError, ValueError):
        return None


def _split(path: Path, start: int) -> Iterator[_Packed]:
    with path.open("rb") as file:
        file.seek(origin := start)
        data, marks = b"", []
        while more := file.read(_READ_BYTES):
            data += more
            found = np.empty(len(data) // 5 + 1, np.int64)
            marks = found[: _find_marks(np.frombuffer(data, np.uint8), found)].tolist()
            for first, following in pairwise(marks):
                yield _cut(data, origin, first, following)
            if marks:
                data, origin, marks = data[marks[-1] // 8 :], origin + marks[-1] // 8, [marks[-1] % 8]
            if len(data) > _LARGEST_BLOCK_BYTES:
                raise _damaged(path, "is damaged in the block that starts", 8 * origin)
    if marks:
        tail = _cut(data, origin, marks[0], 8 * len(data))
        if tail.size < _MARK_BITS + _CHECKSUM_BITS or tail.bits >> tail.size - _MARK_BITS != _END:
            raise _damaged(path, "is cut short: it ends inside a block,", 8 * (origin + len(data)))


def _cut(data: bytes, origin: int, start: int, stop: int) -> _Packed:
    bits = int.from_bytes(data[start // 8 : (stop + 7) // 8]) >> -stop % 8
    return _Packed(8 * origin + start, stop - start, bits & (1 << stop - start) - 1)


@bare_kernel
def _find_marks(data: np.ndarray, found: np.ndarray) -> int:
    window = count = 0
    for i in range(len(data)):
        window = (window << 8 | data[i]) & (1 << 56) - 1
        for shift in range(7, -1, -1):
            mark = window >> shift & (1 << _MARK_BITS) - 1
            if (mark == _BLOCK or mark == _END) and 8 * i + 8 - shift >= _MARK_BITS:  # noqa: SIM109
                found[count] = 8 * i + 8 - shift - _MARK_BITS
                count += 1
    return count
