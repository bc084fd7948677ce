"""64-bit hashes of texts, the same on every machine. States store them, so they must not change."""

import numpy as np
import pyarrow as pa

from sameas.runtime.hashing import mixed
from sameas.runtime.jit import bare_kernel

_OFFSET, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)


@bare_kernel
def _hash_spans(units: np.ndarray, starts: np.ndarray, stops: np.ndarray, hashes: np.ndarray) -> None:
    for span in range(len(hashes)):
        state = hashes[span]
        for position in range(starts[span], stops[span]):
            state = (state ^ np.uint64(units[position])) * _PRIME
            state ^= state >> np.uint64(29)
        hashes[span] = state


def salted(hashes: np.ndarray, salt: int) -> np.ndarray:
    return mixed(hashes, np.array([salt]))


def span_hashes(
    units: np.ndarray, starts: np.ndarray, stops: np.ndarray, after: np.ndarray | None = None
) -> np.ndarray:
    """`after` holds the hashes of texts that the spans continue."""
    hashes = np.full(len(starts), _OFFSET) if after is None else after.astype(np.uint64)
    _hash_spans(units, starts, stops, hashes)
    return hashes.view(np.int64)


def text_hashes(texts: pa.Array) -> np.ndarray:
    _, offsets, data = (texts := texts.cast(pa.large_string())).buffers()
    if not len(texts):
        return np.zeros(0, np.int64)
    bounds = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    return span_hashes(np.frombuffer(data or b"", np.uint8), bounds[:-1], bounds[1:])
