"""Encoding a KB's names, for a build with an encoder."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import marisa_trie
import numpy as np

from sameas.kb.store import meanings, segment
from sameas.kb.store.meanings import FILES, quantised
from sameas.kb.workspace import Workspace
from sameas.runtime.parallel import spans
from sameas.runtime.progress import task
from sameas.text.encoder import Encoder, semantic_library

_KEYS_A_STEP = 1024


def fingerprint(encoder: Encoder | None) -> str:
    """A stopped build goes on only with the same encoder."""
    return hashlib.sha256(encoder.model + encoder.tokenizer).hexdigest() if encoder else ""


def write_meanings(encoder: Encoder, arrays: Path, workspace: Workspace) -> None:
    """Add the files of `StoredMeanings` to a base's."""
    semantic_library("usearch.index")
    keys = segment.load_part(arrays, "names.keys")
    with segment.array_writer(arrays, f"{FILES}.vectors", np.int8, (encoder.dimensions,)) as append:
        for vectors in _encoded(encoder, keys, workspace):
            append(vectors)
    is_large = len(keys) > meanings.MOST_SEARCHED_EXACTLY
    graph = meanings.hnsw_index(segment.load_part(arrays, f"{FILES}.vectors")).save() if is_large else b""
    for name, content in {"model": encoder.model, "tokenizer": encoder.tokenizer, "graph": graph}.items():
        segment.save(np.frombuffer(content, np.uint8), arrays, f"{FILES}.{name}")


def _encoded(encoder: Encoder, keys: marisa_trie.Trie, workspace: Workspace) -> Iterator[np.ndarray]:
    with task("Encoding the names", len(keys)) as advance:
        for start, stop in spans(len(keys), _KEYS_A_STEP):
            yield quantised(encoder.encode([keys.restore_key(key) for key in range(start, stop)], workspace.threads))
            advance(stop - start)
