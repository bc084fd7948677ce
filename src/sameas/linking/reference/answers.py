"""Answering in the ids of a smaller reference KB, as TAC asks, after linking against a larger one."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from sameas.formats.documents.io import Document
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.runtime.progress import notes
from sameas.text.words import fold, spelling_code

_TITLE_SOURCE = "wiki_title"


def in_reference(documents: Iterable[Document], reference: KnowledgeBase, clustered: bool) -> Iterator[Document]:
    """An entity that `reference` lacks becomes NIL and, if the documents are `clustered`, a cluster of its own."""
    restate = lru_cache(1 << 16)(lambda id: counterpart(id, reference))
    kept = lost = 0

    def restated(mention: dict[str, Any]) -> dict[str, Any]:
        nonlocal kept, lost
        listed = [one | {"entity": restate(one["entity"])} for one in mention["candidates"]]
        lacking = sum(one["probability"] for one in listed if one["entity"] is None)
        p_nil = round(mention["nil_probability"] + lacking, 4)
        answer = {
            "entity": mention["entity"] and restate(mention["entity"]),
            "nil_probability": p_nil,
            "candidates": [one for one in listed if one["entity"]],
            "focus": [one | {"entity": restate(one["entity"])} for one in mention["focus"]],
        }
        if answer["entity"]:
            kept += 1
            return mention | answer
        lost += mention["entity"] is not None
        if clustered and mention["entity"]:
            answer |= {"cluster": mention["entity"], "cluster_name": mention["name"]}
            answer |= {"cluster_confidence": mention["confidence"]}
        return mention | answer | {"name": None, "description": None, "confidence": p_nil}

    for document in documents:
        yield document | {"mentions": list(map(restated, document["mentions"]))}
    if lost and not kept:
        notes.warning(
            f"The reference KB has none of the entities that {lost:,} mentions were linked to. The two KBs must share "
            f"ids, or the reference KB must give the other's ids as aliases of the source {_TITLE_SOURCE!r}."
        )


def counterpart(id: str, reference: KnowledgeBase) -> str | None:
    """The entity with this id, or the one whose Wikipedia title it is, typed exactly: "Red Hat" is not "Red hat"."""
    if id in reference:
        return id
    segment, sources = reference.snapshot.segment, reference.snapshot.manifest["alias_sources"]
    title = id.replace("_", " ")
    key = segment.names.keys.get(fold(title))
    if key is None or _TITLE_SOURCE not in sources:
        return None
    names, rows = segment.names, segment.names.postings(key)
    is_title = (names.sources[rows] >> sources.index(_TITLE_SOURCE) & 1 > 0) & (
        names.spelling[rows] == spelling_code(title)
    )
    return next((segment.ids.restore_key(entity) for entity in names.entity[rows][is_title].tolist()), None)
