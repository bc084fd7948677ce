"""The words of many texts at once, exactly as `text.words` reads them.

A kernel cuts the texts into chunks at ASCII punctuation and spaces. Python then reads each distinct chunk only once.
"""

import struct
import zlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import gather
from sameas.text.languages import ENGLISH
from sameas.text.words import WORD, code, fold_word, stem

_CACHED_CHUNKS = 1 << 17
_DOT = ord(".")
# Any other ASCII sign is never part of a word, and changes nothing about the words beside it.
_IN_CHUNK = np.array([byte > 127 or chr(byte).isalnum() or chr(byte) in ".+#_" for byte in range(256)])
_LOWER_CASE = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_PAIR = struct.Struct("=qq")
_cache: dict[str, bytes] = {}


@dataclass(frozen=True)
class Tokens:
    first: np.ndarray
    """(texts + 1)"""
    word: np.ndarray
    """A 63-bit hash of each folded word."""
    code: np.ndarray
    """Its content code, or -1 for a function word or a number."""
    byte: np.ndarray
    """Where its chunk starts, among the bytes of all the texts."""
    first_byte: np.ndarray
    """(texts + 1)"""


def tokenise(texts: pa.Array) -> Tokens:
    _, offsets, data = texts.buffers()
    first_byte = np.frombuffer(offsets, np.int32)[texts.offset : texts.offset + len(texts) + 1]
    utf8 = np.frombuffer(data or b"", np.uint8)
    room = first_byte[-1] - first_byte[0]
    packed, ends, starts = np.empty(room, np.uint8), np.zeros(room + 1, np.int32), np.empty(room, np.int32)
    count = _cut(utf8, first_byte, packed, ends, starts)
    chunks = pa.StringArray.from_buffers(count, pa.py_buffer(ends), pa.py_buffer(packed)).dictionary_encode()
    if len(_cache) > _CACHED_CHUNKS:
        _cache.clear()
    read = [_cache.get(chunk) or _read(chunk) for chunk in chunks.dictionary.to_pylist()]
    first = np.cumsum([0, *map(len, read)]) // _PAIR.size
    words = np.frombuffer(b"".join(read), np.int64).reshape(-1, 2)
    chunk, position = gather(first, chunks.indices.to_numpy())
    byte = starts[chunk]
    return Tokens(
        byte.searchsorted(first_byte), words[position, 0], words[position, 1].astype(np.int32), byte, first_byte
    )


def _read(chunk: str) -> bytes:
    """A hash and a code for each word."""
    packed = b""
    is_plain = chunk.isascii() and chunk.isalnum()
    for word in [chunk] if is_plain else map(fold_word, WORD.findall(chunk)):
        utf8 = word.encode()
        digest = zlib.crc32(utf8) << 31 ^ zlib.crc32(utf8[::-1], len(utf8)) * 0x2545F491
        packed += _PAIR.pack(digest, -1 if word in ENGLISH.function or word.isdigit() else code(stem(word)))
    _cache[chunk] = packed
    return packed


@bare_kernel
def _cut(utf8: np.ndarray, first: np.ndarray, packed: np.ndarray, ends: np.ndarray, starts: np.ndarray) -> int:
    count = size = 0
    for text in range(len(first) - 1):
        i, stop = first[text], first[text + 1]
        while i < stop:
            if not _IN_CHUNK[utf8[i]]:
                i += 1
                continue
            starts[count] = i
            while i < stop and _IN_CHUNK[utf8[i]]:
                packed[size] = _LOWER_CASE[utf8[i]]
                size, i = size + 1, i + 1
            # Folding drops a final dot.
            size -= packed[size - 1] == _DOT
            count += 1
            ends[count] = size
    return count
