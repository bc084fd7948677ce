"""Labels in the ids of a reference KB, such as TAC's, restated in those of the larger KB that is trained."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from sameas.formats.documents.io import Document
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.reference.answers import counterpart
from sameas.runtime.progress import notes

_NAMESAKES = 1000


def in_larger(documents: Iterable[Document], kb: KnowledgeBase, reference: KnowledgeBase) -> Iterator[Document]:
    """A NIL label is dropped, since `kb` may well have the entity."""
    labelled = lost = 0

    @cache
    def original(entity: str, name: str) -> str | None:
        names = [reference[entity]["name"], name] if entity in reference else []
        ids = (match["id"] for one in names for match in kb.lookup(one, limit=_NAMESAKES))
        return next((id for id in ids if counterpart(id, reference) == entity), None)

    def restated(mention: dict[str, Any], text: str) -> dict[str, Any]:
        nonlocal labelled, lost
        span = {"start": mention["start"], "end": mention["end"]}
        if mention.get("entity") is None:
            return span
        entity = original(mention["entity"], text[span["start"] : span["end"]])
        labelled += 1
        lost += entity is None
        return span if entity is None else span | {"entity": entity}

    for document in documents:
        yield document | {"mentions": [restated(one, document["text"]) for one in document.get("mentions", ())]}
    if lost:
        notes.warning(
            f"The entities of {lost:,} of {labelled:,} labels are not in both KBs. Those labels are not used."
        )
