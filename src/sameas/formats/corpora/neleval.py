"""neleval's TSV: a document's id, a start, an inclusive end, then any number of (entity, score, type)."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.formats.corpora.labels import (
    UNKNOWN_TYPE,
    LinkWriter,
    cell,
    identified,
    numbered_lines,
    read_link,
    read_type,
    whole_characters,
)
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.corpora.sources import source_texts, without_markup
from sameas.formats.documents.io import Document, checked
from sameas.runtime.progress import notes


def _label(cells: list[str]) -> dict[str, Any]:
    if len(cells) < 2 or not cells[1]:
        if any(cells[3:]):
            raise ValueError
        return read_link(cells[0] if cells else "") | read_type("".join(cells[2:3]))
    scores = [float(score) for score in cells[1::3]]
    ranked = sorted(zip(cells[::3], scores, strict=True), key=lambda candidate: -candidate[1])
    if not all(map(math.isfinite, scores)):
        raise ValueError
    listed = [{"entity": link, "probability": score} for link, score in ranked if not link.startswith("NIL")]
    kind = "".join(cells[3 * scores.index(ranked[0][1]) + 2 :][:1])
    best = read_link(ranked[0][0]) | read_type(kind) | {"confidence": ranked[0][1]}
    return best | ({"candidates": listed} if ranked[1:] else {})


def _mentions(text: str, name: str, labels: bool) -> dict[str, list[dict[str, Any]]]:
    rows = [(number, [part.strip() for part in line.rstrip().split("\t")]) for number, line in numbered_lines(text)]
    # A line without an entity is NIL, unless the file gives spans alone.
    labels = labels and any(row[3:] for _, row in rows)
    mentions: dict[str, list[dict[str, Any]]] = {}
    for number, row in rows:
        try:
            document, start, end = row[0], int(row[1]), int(row[2])
            label = _label(row[3:]) if labels else {}
            if not document or not 0 <= start <= end:
                raise ValueError
        except (ValueError, IndexError):
            raise SameasError(
                f"{name}, line {number}: {' '.join(row)[:80]!r} does not fit. Between tabs, a line has a document's "
                "id, the offsets of a mention's first and last characters, an entity, a score such as 0.9, and a type."
            ) from None
        mentions.setdefault(document, []).append({"start": start, "end": end + 1} | label)
    return mentions


def read_neleval(text: str, path: Path, name: str, options: CorpusOptions) -> Iterator[Document]:
    mentions = _mentions(text, name, options.labels)
    if not options.texts:
        yield from ({"id": document, "mentions": listed} for document, listed in mentions.items())
        return
    for (document, listed), source in zip(mentions.items(), source_texts(mentions, path, name, options), strict=True):
        plain = without_markup(source, [(mention["start"], mention["end"]) for mention in listed])
        yield checked({"id": document, "text": plain, "mentions": listed}, f"{name} (whose ends are inclusive)")


def neleval_lines(documents: Iterable[Document]) -> Iterator[str]:
    link, has_labels, unlabelled = LinkWriter(), False, []
    for name, document in identified(documents, "neleval's format"):
        for mention in document.get("mentions", ()):
            span = f"{cell(name, 'document id')}\t{mention['start']}\t{mention['end'] - 1}"
            if "entity" not in mention:
                unlabelled.append(f"{span}\n")
                continue
            has_labels = True
            score = mention["confidence"] if isinstance(mention.get("confidence"), int | float) else 1.0
            kind = " ".join(whole_characters(str(mention.get("type") or "")).split()) or UNKNOWN_TYPE
            yield f"{span}\t{link(mention)}\t{score}\t{kind}\n"
    if not has_labels:
        yield from unlabelled
    elif unlabelled:
        notes.warning(f"Mentions without a label would be read as NIL, so they were left out: {len(unlabelled):,}.")
