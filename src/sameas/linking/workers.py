"""Linking a long stream on several cores. Much of linking holds the GIL, so the workers are processes."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, tee

from sameas.errors import SameasError
from sameas.formats.documents.io import Document
from sameas.linking.linker import Linker
from sameas.runtime.parallel import thread_count
from sameas.runtime.processes import map_in_workers, process_pool
from sameas.runtime.progress import notes

# Workers take about a second to start, so a short job never starts them.
SECONDS_ALONE = 3.0
_BATCH_CHARACTERS = 50_000
_CHARACTERS_A_DOCUMENT_COSTS = 500

_Sources = tuple[int | None, int | None]
"""The checksums of a linker's KB and model."""

_workers_linker: Linker | None = None


def link_stream(
    linker: Linker, make: Callable[[], Linker], documents: Iterable[Document], threads: int | None
) -> Iterator[Document]:
    """As `linker.link_all`. Each worker calls `make` for a linker of its own; they share the KB's pages.

    A worker that finds the KB or the model changed since `linker` opened them returns None, and the parent links
    that batch itself.
    """
    waiting, workers, started = iter(documents), thread_count(threads), time.monotonic()
    for document in waiting:
        if workers > 1 and time.monotonic() - started >= SECONDS_ALONE:
            sent, kept = tee(batches_of(chain([document], waiting), _BATCH_CHARACTERS))
            pool = process_pool(workers, _start, make, _sources(linker))
            for linked in map_in_workers(pool, _link, sent, 8 * workers):
                batch = next(kept)
                yield from linked or linker.link_all(batch)
            return
        yield linker.link(document)


def batches_of(documents: Iterable[Document], characters: int) -> Iterator[list[Document]]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += len(document["text"]) + _CHARACTERS_A_DOCUMENT_COSTS
        if size >= characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _sources(linker: Linker) -> _Sources:
    kb = linker.kb.snapshot
    return None if kb.is_built_in else kb.manifest["checksum"], linker.pipeline.model.file_checksum


def _start(make: Callable[[], Linker], sources: _Sources) -> None:
    global _workers_linker
    # The parent has logged any notes about the KB and the model already.
    notes.setLevel(logging.ERROR)
    with suppress(SameasError):  # it worked for the parent, so its files have changed since
        if _sources(linker := make()) == sources:
            _workers_linker = linker


def _link(batch: list[Document]) -> list[Document] | None:
    return list(_workers_linker.link_all(batch)) if _workers_linker else None
