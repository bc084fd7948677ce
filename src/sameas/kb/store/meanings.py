"""The vectors of a KB's names, and the search for the names that mean most nearly what a text does."""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sameas.kb.store.layers import Patched, places
from sameas.runtime.parallel import spans
from sameas.runtime.progress import task
from sameas.text.encoder import Encoder, semantic_library

FILES = "meanings"
ADDED = f"{FILES}.added"
"""The overlay's part: the vectors of the keys that updates added, in the order of their numbers."""
# Up to this many keys, an exact search takes less time than encoding the query does.
MOST_SEARCHED_EXACTLY = 15_000
_KEYS_A_STEP = 1024


@dataclass(frozen=True)
class StoredMeanings:
    """What the base holds. With the encoder's own files in it, a KB needs no download wherever it is taken."""

    model: np.ndarray
    tokenizer: np.ndarray
    vectors: np.ndarray
    """(keys, dimensions), as `quantised` gives them."""
    graph: np.ndarray
    """The bytes of USearch's HNSW index of the vectors. A small KB has none, and is searched exactly."""


def quantised(vectors: np.ndarray) -> np.ndarray:
    """A byte for each number. Only directions matter, so each vector is scaled to fill the range."""
    return np.rint(vectors * 127 / np.maximum(np.abs(vectors).max(1, keepdims=True), 1e-12)).astype(np.int8)


class Meanings:
    """Threads may share one. It needs the `semantic` extra only once it encodes or searches."""

    def __init__(self, name: str, stored: StoredMeanings, overlay_parts: dict[str, Any]) -> None:
        self._name, self._stored, self._lock = name, stored, threading.Lock()
        self.added = overlay_parts.get(ADDED, stored.vectors[:0])
        self._removed = overlay_parts.get("names.keys.removed", np.zeros(0, np.int64))
        self._vectors = Patched(stored.vectors, self.added)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self._name, self._stored.model.tobytes(), self._stored.tokenizer.tobytes())

    def cosines(self, vector: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Between one of the encoder's vectors and each key's."""
        stored = self._vectors[keys].astype(np.float32)
        return (stored * vector).sum(1) / np.maximum(np.linalg.norm(stored, axis=1), 1)

    def nearest(self, vector: np.ndarray, count: int) -> np.ndarray:
        """The numbers of up to `count` keys, the nearest first."""
        query, base = quantised(vector[None])[0], self._stored.vectors
        wanted = count + min(len(self._removed), 4 * count)
        if len(self._stored.graph):
            with self._lock:  # searches that run at once would share USearch's buffers
                old = self._graph.search(query, wanted, threads=1).keys.astype(np.int64)
        else:
            old = _exact_search(base, query, wanted)
        keys = np.concatenate([old, len(base) + _exact_search(self.added, query, wanted)])
        keys = keys[places(self._removed, keys) < 0]
        return keys[np.lexsort((keys, -self.cosines(vector, keys)))[:count]]

    @cached_property
    def _graph(self) -> Any:
        index = semantic_library("usearch.index").Index
        return index.restore(self._stored.graph.data, view=True, enable_key_lookups=False)


def _exact_search(vectors: np.ndarray, query: np.ndarray, count: int) -> np.ndarray:
    if len(vectors) <= count:
        return np.arange(len(vectors))
    usearch = semantic_library("usearch.index")
    return usearch.search(vectors, query, count, usearch.MetricKind.Cos, exact=True, threads=1).keys.astype(np.int64)


def hnsw_index(vectors: np.ndarray) -> Any:
    index = semantic_library("usearch.index").Index(ndim=vectors.shape[1], metric="cos", dtype="i8")
    with task("Indexing their meanings", len(vectors)) as advance:
        for start, stop in spans(len(vectors), _KEYS_A_STEP):
            # With more threads, the graph would differ from build to build.
            index.add(np.arange(start, stop), vectors[start:stop], threads=1)
            advance(stop - start)
    return index


def nearest_among_themselves(vectors: np.ndarray, count: int) -> np.ndarray:
    """[vectors, up to count]: the places of each one's nearest, itself included."""
    usearch, small = semantic_library("usearch.index"), quantised(vectors)
    if len(small) <= count:
        return np.tile(np.arange(len(small)), (len(small), 1))
    if len(small) > MOST_SEARCHED_EXACTLY:
        found = hnsw_index(small).search(small, count, threads=1)
    else:
        found = usearch.search(small, small, count, usearch.MetricKind.Cos, exact=True, threads=1)
    return np.where(np.arange(count) < found.counts[:, None], found.keys, np.arange(len(small))[:, None]).astype(int)
