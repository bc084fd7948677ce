"""What the formats share: lines, ids for documents, and the ids that stand for NIL."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from sameas.errors import SameasError
from sameas.formats.documents.io import Document
from sameas.runtime.progress import notes

TAC_TYPES, UNKNOWN_TYPE = ("PER", "ORG", "GPE", "LOC", "FAC"), "UKN"


def numbered_lines(text: str, blank: bool = False) -> Iterator[tuple[int, str]]:
    """Split only at CR and LF, since Unicode's other line breaks may be part of a name."""
    lines = enumerate(re.split(r"\r\n|\n|\r", text), 1)
    return ((number, line) for number, line in lines if blank or line.strip())


def cluster_of(mention: dict[str, Any]) -> str | None:
    cluster = mention.get("cluster")
    return None if cluster is None or cluster == "" else str(cluster)


def identified(documents: Iterable[Document], format_name: str) -> Iterator[tuple[str, Document]]:
    """Each document with its id, or its number from 1. In these formats, two documents of one id would merge."""
    seen = set()
    for number, document in enumerate(documents, 1):
        name = str(document.get("id", number))
        if name in seen:
            raise SameasError(
                f"Two documents have the id {name!r}, and {format_name} could not tell their mentions apart. "
                "Give each its own id, or write JSON Lines."
            )
        seen.add(name)
        yield name, document


def read_link(link: str) -> dict[str, Any]:
    """Parse the link column of TAC and neleval, which holds an entity's id, or NIL and a cluster's number."""
    if link in ("", "NIL"):
        return {"entity": None}
    return {"entity": None, "cluster": link} if link.startswith("NIL") else {"entity": link}


def read_type(kind: str) -> dict[str, Any]:
    return {} if kind in ("", UNKNOWN_TYPE) else {"type": kind}


def cell(value: object, what: str) -> str:
    text = str(value)
    if re.search("[\t\r\n\ud800-\udfff]", text) or not text or text != text.strip():
        raise SameasError(f"The {what} {text!r} cannot stand in a line with tabs. Change it, or write JSON Lines.")
    return text


class LinkWriter:
    """Writes the link column. NIL clusters are numbered in order, and a NIL mention without one gets its own."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._count = 0
        self._warned = False

    def __call__(self, mention: dict[str, Any]) -> str:
        if mention["entity"] is not None:
            entity = cell(mention["entity"], "entity")
            if entity.startswith("NIL") and not self._warned:
                self._warned = True
                notes.warning(f"In this format an id that starts with NIL, as {entity!r} does, will be read as NIL.")
            return entity
        cluster = cluster_of(mention)
        if cluster is None or cluster not in self._numbers:
            self._count += 1
        return f"NIL{self._count if cluster is None else self._numbers.setdefault(cluster, self._count):04}"


def whole_characters(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold, by one character each so that offsets still hold."""
    return re.sub("[\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", text)
