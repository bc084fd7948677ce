"""The work behind every route that links. It takes and gives bytes, so that workers do the parsing too."""

import threading
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from sameas.errors import SameasError
from sameas.formats.corpora.nif import read_nif, write_nif
from sameas.formats.encodings import decode
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.linker import Linker, linker_with
from sameas.runtime.progress import notes
from sameas.server import reconciling
from sameas.server.catalogue import Catalogue
from sameas.server.messages import Refusal, encode_json, parse_json
from sameas.views.links import for_view

MOST_DOCUMENTS = 1000
_LINKERS_KEPT = 8


class Choices(NamedTuple):
    coherence: str = "attention"
    nil_threshold: float = 0.5
    candidates: int = 5


class Linking:
    def __init__(self, kb: Path | None, model: Path | None) -> None:
        self.kb = KnowledgeBase(kb)
        self.catalogue = Catalogue(self.kb)
        usual = Linker(self.kb, model)
        other = partial(linker_with, self.kb, usual.pipeline.model)
        self._linker = lru_cache(_LINKERS_KEPT)(
            lambda choices: usual if choices == Choices() else other(**choices._asdict())
        )
        # So that the first request does not wait for the compiler.
        usual.link("Cambridge lies across the river from Boston, Massachusetts.")

    def one(self, body: bytes, choices: Choices) -> bytes:
        return encode_json(self._linked(body, choices))

    def described(self, body: bytes, choices: Choices) -> bytes:
        return encode_json(for_view(self._linked(body, choices), self.kb))

    def batch(self, body: bytes, choices: Choices) -> bytes:
        batch = parse_json(body)
        documents = batch.get("documents") if isinstance(batch, dict) else None
        if not isinstance(documents, list):
            raise SameasError('The body must list documents, as in {"documents": [{"text": "Paris, Texas"}]}.')
        if len(documents) > MOST_DOCUMENTS:
            raise Refusal(413, f"A batch holds at most {MOST_DOCUMENTS:,} documents, not {len(documents):,}. Split it.")
        return encode_json({"documents": list(self._linker(choices).link_all(documents))})

    def nif(self, body: bytes, choices: Choices, entity_prefix: str | None) -> bytes:
        documents = read_nif(decode(body, "The body"), "The body", labels=False)
        return write_nif(self._linker(choices).link_all(documents), entity_prefix).encode()

    def reconcile(self, queries: str) -> bytes:
        linker = self._linker(Choices(candidates=reconciling.CANDIDATES))
        return encode_json(reconciling.answer_batch(linker, parse_json(queries, '"queries"')))

    def _linked(self, body: bytes, choices: Choices) -> dict[str, Any]:
        document = parse_json(body)
        if not isinstance(document, dict):
            raise SameasError('The body must be a document, such as {"text": "Cambridge faces Boston."}.')
        return self._linker(choices).link(document)


class Reloader:
    """Holds a `Linking`, and opens a new one when the files of the KB or the model change."""

    def __init__(self, kb: Path | None, model: Path | None) -> None:
        self._kb, self._model, self._opening = kb, model, threading.Lock()
        self._seen = self._stamp()
        self._linking = Linking(kb, model)

    def get(self) -> Linking:
        with self._opening:
            if (stamp := self._stamp()) not in (self._seen, None):
                self._seen = stamp
                try:
                    self._linking = Linking(self._kb, self._model)
                except SameasError as error:
                    notes.warning(f"{error} Until then, the KB and the model are served as they were.")
            return self._linking

    def call(self, method: Callable[..., bytes], *arguments: Any) -> bytes:
        return method(self.get(), *arguments)

    def _stamp(self) -> list[tuple[int, int, int]] | None:
        """The files' inodes, times and sizes. Watching the model too keeps all workers on the same one."""
        try:
            watched = [path for path in (self._kb and self._kb / "manifest.json", self._model) if path]
            found = [path.stat() for path in watched if path.is_file()]
        except OSError:
            return None
        return [(status.st_ino, status.st_mtime_ns, status.st_size) for status in found]
