"""A cluster for every NIL mention of a stream of linked documents."""

import hashlib
import json
import tempfile
from array import array
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from sameas.clustering.constraints.links import Constraints
from sameas.clustering.pipeline import find_clusters
from sameas.clustering.settings import Settings
from sameas.errors import SameasError
from sameas.formats.documents.io import Document
from sameas.linking.workers import batches_of
from sameas.nil.grouping import NameDomain, Referents
from sameas.nil.names import Kind, read_name
from sameas.nil.places import well_known_place
from sameas.nil.referents import Referent, referents
from sameas.runtime.parallel import thread_count
from sameas.runtime.processes import process_map
from sameas.runtime.progress import notes
from sameas.text.words import fold, storable

_SLUG_LENGTH = 40
_BATCH_CHARACTERS = 100_000
_READ_KEYS = ("start", "end", "text", "entity", "type")


def by_string(documents: Iterable[Document], taken: Container[str]) -> Iterator[Document]:
    """The baseline of Globerson et al.: mentions that are typed alike are one entity."""

    def answer(mention: dict[str, Any]) -> dict[str, Any]:
        name = storable(mention["text"])
        return {"cluster": _new_id(name, _digest(name, 8), taken), "cluster_name": name, "cluster_confidence": None}

    return (_answered(document, answer) for document in documents)


def by_sampler(
    documents: Iterable[Document], taken: Container[str], seed: int = 0, threads: int | None = None
) -> Iterator[Document]:
    """No id is one of `taken`. The documents are read twice, so a stream of them waits in a temporary file."""
    collection = _Collection()
    with _Spool() as spool:
        stream = documents if isinstance(documents, Sequence) else map(spool.write, documents)
        batches = batches_of(filter(_has_nil, map(_essentials, stream)), _BATCH_CHARACTERS)
        for found, origins in chain.from_iterable(process_map(_read, batches, thread_count(threads))):
            collection.add(found, origins)
        answers = collection.answers(taken, seed, threads)
        for document in documents if isinstance(documents, Sequence) else spool.read():
            yield _answered(document, lambda mention: next(answers))


def _essentials(document: Document) -> Document:
    """Candidates and reasons would cost more to send to a worker than its work does."""
    mentions = [{key: one[key] for key in _READ_KEYS if key in one} for one in document["mentions"]]
    return {"text": document["text"], "mentions": mentions}


def _has_nil(document: Document) -> bool:
    return any(mention["entity"] is None for mention in document["mentions"])


def _read(documents: list[Document]) -> list[tuple[list[Referent], list[int]]]:
    """Each document's referents, and for each a hash of the text and its place there."""
    results = []
    for document in documents:
        found, source = referents(document), _digest(document["text"], 8)
        starts = (document["mentions"][one.mentions[0]]["start"] for one in found)
        results.append((found, [int(_digest(f"{source} {start}", 8), 16) for start in starts]))
    return results


def _answered(document: Document, answer: Callable[[dict[str, Any]], dict[str, Any]]) -> Document:
    mentions = [one | answer(one) if one["entity"] is None else one for one in document["mentions"]]
    return document | {"mentions": mentions}


class _Collection:
    def __init__(self) -> None:
        self._referents = Referents()
        self._referent_of = array("i")
        """For each NIL mention."""
        self._origin = array("Q")
        """For each referent."""

    def add(self, found: list[Referent], origins: list[int]) -> None:
        places = {place: number for number, one in enumerate(found, len(self._referents)) for place in one.mentions}
        self._referent_of.extend(places[place] for place in sorted(places))
        self._origin.extend(origins)
        self._referents.add(found)

    def answers(self, taken: Container[str], seed: int, threads: int | None) -> Iterator[dict[str, Any]]:
        """For each NIL mention in turn."""
        domain, count = NameDomain(self._referents, Settings(seed=seed, threads=threads)), len(self._referents)
        labels, confidence = (
            map(np.ndarray.tolist, find_clusters(domain, Constraints.none(count))) if count else ([], [])
        )
        uses: list[dict[str, int]] = [{} for _ in range(max(labels, default=-1) + 1)]
        founders: dict[int, tuple[str, int]] = {}
        for label, text, origin in zip(labels, self._referents.texts(), self._origin, strict=True):
            uses[label][text] = uses[label].get(text, 0) + 1
            founders.setdefault(label, (text, origin))
        names = [best_name(counts) for counts in uses]
        # An id comes from the cluster's first mention, so it survives a run with further documents at the end.
        ids, given = {}, set[str]()
        for label, (text, origin) in founders.items():
            ids[label] = _new_id(text, f"{origin:016x}"[:6], taken, given)
            given.add(ids[label])
        notes.info(f"Unknown names: {len(self._referent_of):,} mentions in {len(ids):,} clusters.")
        for referent in self._referent_of:
            label = labels[referent]
            yield {
                "cluster": ids[label],
                "cluster_name": names[label],
                "cluster_confidence": round(confidence[referent], 3),
            }


def best_name(uses: dict[str, int]) -> str:
    """A full name before a short one or an adjective, and then the commonest."""

    def merit(text: str) -> tuple:
        name = read_name(text)
        is_full = len(name.words) > 1 and not (name.person and not name.person.first)
        is_adjective = bool(name.region) and name.kind != Kind.PLACE
        is_plain = not text.isupper() and not (name.person and "," in text)
        return not is_adjective, is_full, is_plain, uses[text], not name.is_titled, len(text), text

    return _given_name_first(storable(" ".join(max(uses, key=merit).split())))


def _given_name_first(text: str) -> str:
    """For "Okafor, Ngozi", but not "Atlanta, Georgia"."""
    name, (family, _, given) = read_name(text), text.partition(", ")
    if name.kind != Kind.PERSON or not name.person or not given or "," in given or well_known_place(given):
        return text
    return f"{given} {family}" if read_name(f"{given} {family}").person == name.person else text


def _digest(text: str, size: int) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=size).hexdigest()


def _new_id(name: str, mark: str, *taken: Container[str]) -> str:
    slug = "-".join(word for word in fold(name).split() if word.isalnum())[:_SLUG_LENGTH].strip("-")
    while any(f"{slug or 'name'}-{mark}" in ids for ids in taken):
        mark = _digest(mark, len(mark) // 2)
    return f"{slug or 'name'}-{mark}"


class _Spool:
    """Documents on disk, in a file that goes when it is closed or the process ends."""

    def __enter__(self) -> "_Spool":
        self._file: Any = None
        self._encoder = json.JSONEncoder(default=str, separators=(",", ":"))
        return self

    def __exit__(self, *_: object) -> None:
        if self._file:
            with suppress(OSError):  # a full disk, which `write` has reported
                self._file.close()

    def write(self, document: Document) -> Document:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.write(self._encoder.encode(document).encode() + b"\n")
            self._file.flush()
        except OSError as error:
            raise SameasError(
                f"The linked documents could not be kept in the temporary folder ({error.strerror or error}). "
                "Make room there, or set TMPDIR to a folder that has room for a copy of the output."
            ) from error
        return document

    def read(self) -> Iterator[Document]:
        if self._file:
            self._file.seek(0)
            yield from map(json.loads, self._file)
