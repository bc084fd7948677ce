"""Making a wiki's pages more like the texts that its linker will meet.

Those are often far shorter than a page. They also name a person again by the surname, which editors never link.
"""

import re

from sameas.formats.documents.io import Document
from sameas.kb.knowledge_base import KnowledgeBase

_MOST_WORDS = 4
_OPENING = 200
"""Characters within which a page names its subject."""


def like_prose(pages: list[Document], kb: KnowledgeBase) -> list[Document]:
    """Every second page is cut into paragraphs."""
    parts = (part for number, page in enumerate(pages) for part in (paragraphs(page) if number % 2 else [page]))
    return [_with_short_names(part, kb) for part in parts]


def paragraphs(document: Document) -> list[Document]:
    """The lines that have mentions, as documents of their own."""
    found, start = [], 0
    for line in document["text"].split("\n"):
        inside = [m for m in document["mentions"] if start <= m["start"] and m["end"] <= start + len(line)]
        if inside:
            moved = [m | {"start": m["start"] - start, "end": m["end"] - start} for m in inside]
            found.append({"text": line, "mentions": moved})
        start += len(line) + 1
    return found


def _with_short_names(document: Document, kb: KnowledgeBase) -> Document:
    """The last word of a proper name gets the name's label where it next stands alone, unless it is an id itself."""
    text, mentions = document["text"], list(document["mentions"])

    def is_free(start: int, end: int) -> bool:
        return all(end <= mention["start"] or mention["end"] <= start for mention in mentions)

    for full in [*_subject(document, kb), *document["mentions"]]:
        words = text[full["start"] : full["end"]].split()
        if not 1 < len(words) <= _MOST_WORDS or not all(word[0].isupper() for word in words):
            continue
        if not (last := words[-1]).isalpha() or not last.istitle() or last in kb:
            continue
        for found in re.compile(rf"\b{last}\b").finditer(text, full["end"]):
            if is_free(*found.span()) and _stands_alone(text, *found.span()):
                mentions += [full] if is_free(full["start"], full["end"]) else []
                mentions.append({"start": found.start(), "end": found.end(), "entity": full["entity"]})
                break
    return document | {"mentions": sorted(mentions, key=lambda mention: mention["start"])}


def _subject(document: Document, kb: KnowledgeBase) -> list[Document]:
    """The mention of a page's own title, if it opens with that."""
    id = document.get("id", "")
    title = id.partition("_(")[0].replace("_", " ")
    if not title or (start := document["text"].find(title, 0, _OPENING)) < 0:
        return []
    return [{"start": start, "end": start + len(title), "entity": id if id in kb else None}]


def _stands_alone(text: str, start: int, end: int) -> bool:
    before, after = re.search(r"(\w+)[ -]\Z", text[max(0, start - 40) : start]), re.match(r"[ -](\w)", text[end:])
    return not any(word and word[1][0].isupper() for word in (before, after))
