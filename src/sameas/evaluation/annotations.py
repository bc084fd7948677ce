"""The labels or answers in a file of documents, without the texts."""

import sys
from collections import Counter
from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

from sameas.errors import SameasError
from sameas.formats.corpora.iris import entity_id
from sameas.formats.corpora.labels import cluster_of

Span = tuple[int, int]


class Label(NamedTuple):
    """A mention has a span, the id of a TAC query, or both."""

    span: Span | None
    query: str | None
    text: str | None
    entity: str | None
    """None for NIL."""
    cluster: str | None
    confidence: Any
    candidates: tuple[str, ...] | None
    same_as: tuple[str, ...]
    """Other ids of the entity."""


class AnnotatedDocument(NamedTuple):
    text_hash: int | None
    """None in formats without text, which also cannot list a document that has no mentions."""
    labels: list[Label]
    unlabelled: set[Span | None]
    lists_mentions: bool

    @property
    def is_labelled(self) -> bool:
        """An empty list of mentions is a label too: the text has no names."""
        return bool(self.labels) or (self.lists_mentions and not self.unlabelled)


class Annotations(NamedTuple):
    name: str
    documents: dict[tuple[str, int], AnnotatedDocument]
    """Keyed by id and occurrence, so that documents with the same id are matched in order."""

    def labels(self) -> list[tuple[str, Label]]:
        """Each with its document's id."""
        return [(key[0], label) for key, document in self.documents.items() for label in document.labels]


def _place(mention: Any, where: str) -> tuple[Span | None, str | None]:
    if isinstance(mention, dict):
        query = mention["query"] if isinstance(mention.get("query"), str) else None
        if isinstance(mention.get("start"), Integral) and isinstance(mention.get("end"), Integral):
            return (int(mention["start"]), int(mention["end"])), query
        if query:
            return None, query
    raise SameasError(f"{where}: each mention needs whole numbers as its start and end.")


def _id(entity: Any) -> str:
    return sys.intern(entity_id(str(entity)))


def _ids(listed: Any) -> tuple[str, ...] | None:
    if not isinstance(listed, list):
        return None
    return tuple(_id(one.get("entity") if isinstance(one, dict) else one) for one in listed)


def _annotated(document: dict[str, Any], where: str) -> AnnotatedDocument:
    text = document["text"] if isinstance(document.get("text"), str) else None
    annotated = AnnotatedDocument(None if text is None else hash(text.rstrip()), [], set(), "mentions" in document)
    for mention in document.get("mentions") or ():
        span, query = _place(mention, where)
        if "entity" not in mention:
            annotated.unlabelled.add(span)
            continue
        is_nil = mention["entity"] is None
        label = Label(
            span,
            query,
            text[slice(*span)] if text and span else mention.get("text"),
            None if is_nil else _id(mention["entity"]),
            cluster_of(mention) if is_nil else None,
            mention.get("confidence"),
            _ids(mention.get("candidates")),
            _ids(mention.get("same_as")) or (),
        )
        annotated.labels.append(label)
    return annotated


def read_annotations(documents: Iterable[dict[str, Any]], name: str) -> Annotations:
    annotated = {}
    seen: Counter[str] = Counter()
    for number, document in enumerate(documents, 1):
        if not isinstance(document, dict):
            raise SameasError(f"{name}, document {number}: expected a dict, but got a {type(document).__name__}.")
        key = str(document.get("id", number))
        seen[key] += 1
        annotated[key, seen[key]] = _annotated(document, f"{name}, document {key!r}")
    return Annotations(name, annotated)
