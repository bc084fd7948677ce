"""A task is a KB and labelled texts. Its family is left out of a fit together."""

import csv
import gzip
import re
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from benchmarks.common import OUT
from sameas import KnowledgeBase, SameasError
from sameas.kb.fingerprint import INDEXING, code_fingerprint

Document = dict
_MARKED = re.compile(r"\[([^\[\]|]+)\|([^\[\]]*)\]")


@dataclass
class Task:
    """A mention's `entity` is null if the KB lacks it. One without that key is not judged.

    Nor is an unmarked link to the entity that a document is `about`.
    """

    name: str
    family: str
    source: list[dict] | Path | None
    """The KB's rows or its folder; None for the gazetteer."""
    documents: list[Document]
    is_complete: bool = True
    """Whether a span that nobody marked is no mention of the KB."""
    unmarked_types: tuple[str, ...] = field(default=())
    """Links to these types, or to an entity marked elsewhere in the text, are not judged where nobody marked them."""

    @cached_property
    def kb(self) -> KnowledgeBase:
        if self.source is None:
            return KnowledgeBase()
        (OUT / "tasks").mkdir(parents=True, exist_ok=True)
        path = OUT / "tasks" / f"{zlib.crc32(f'{self.source} {code_fingerprint(*INDEXING)}'.encode()):08x}.kb"
        try:
            return KnowledgeBase(path)
        except SameasError:
            return KnowledgeBase.build(self.source, path=path, threads=1)

    def truth(self, document: Document, start: int, end: int, answer: str) -> str | None | bool:
        """The entity of a span that was answered so: None for NIL, and False if that is not judged."""
        marked = [m for m in document["mentions"] if m["start"] < end and start < m["end"]]
        if any(mention.get("entity") == answer for mention in marked):
            return answer
        if answer == document.get("about") or any("entity" not in mention for mention in marked):
            return False
        if marked:
            return next((m["entity"] for m in marked if (m["start"], m["end"]) == (start, end)), None)
        if self.unmarked_types and (
            self.kb[answer]["type"] in self.unmarked_types
            or any(m.get("entity") == answer for m in document["mentions"])
        ):
            return False
        return None if self.is_complete else False


def rows_of(path: Path) -> list[dict[str, str]]:
    csv.field_size_limit(1 << 24)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def from_markup(line: str) -> Document:
    """As in "[Acme|a1] hired [Bo Li|] and [Lee|?]": an entity, NIL, and a mention that is not judged."""
    text, mentions, done = "", [], 0
    for found in _MARKED.finditer(line):
        text += line[done : found.start()]
        label = {} if found[2] == "?" else {"entity": found[2] or None}
        mentions.append({"start": len(text), "end": len(text) + len(found[1])} | label)
        text, done = text + found[1], found.end()
    return {"text": text + line[done:], "mentions": mentions}


def relabelled(documents: list[Document], label) -> list[Document]:
    """`label` takes a mention's text and entity, and gives its new entity, None, or False for one that is not judged."""

    def mention_of(text: str, mention: dict) -> dict:
        start, end = mention["start"], mention["end"]
        entity = label(text[start:end], mention["entity"]) if "entity" in mention else False
        return {"start": start, "end": end} | ({} if entity is False else {"entity": entity})

    return [{"text": d["text"], "mentions": [mention_of(d["text"], m) for m in d["mentions"]]} for d in documents]
