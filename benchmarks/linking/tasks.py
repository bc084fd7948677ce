"""A task is a KB and labelled texts. Its family is left out of a fit together."""

import csv
import gzip
import re
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from random import Random

from benchmarks.common import OUT
from sameas import KnowledgeBase, SameasError
from sameas.kb.built_in import indexing_fingerprint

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
    unmarked_types: tuple[str, ...] = ()
    """Links to these types, or to an entity marked elsewhere in the text, are not judged where nobody marked them."""
    is_strict: bool = False
    """Whether a span that is longer than the mention in it is wrong."""
    is_semantic: bool = False
    """Whether its KB has the default encoder."""

    @cached_property
    def kb(self) -> KnowledgeBase:
        if self.source is None:
            return KnowledgeBase()
        (OUT / "tasks").mkdir(parents=True, exist_ok=True)
        path = OUT / "tasks" / f"{zlib.crc32(f'{self.source} {indexing_fingerprint()}'.encode()):08x}.kb"
        path = path.with_suffix(".semantic.kb") if self.is_semantic else path
        try:
            return KnowledgeBase(path)
        except SameasError:
            return KnowledgeBase.build(self.source, path=path, threads=1, semantic=self.is_semantic)

    def truth(self, document: Document, start: int, end: int, answer: str) -> str | None | bool:
        """The entity of a span that was answered so: None for NIL, and False if that is not judged."""
        marked = [m for m in document["mentions"] if m["start"] < end and start < m["end"]]
        if any(mention.get("entity") == answer for mention in marked):
            # "Boston Police" holds a place, and is none.
            is_longer = all(end - start > m["end"] - m["start"] + 4 for m in marked)
            return None if is_longer and self.is_strict else answer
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
    """`label` takes a mention's text and entity, and gives its new entity, None, or False if it is not judged."""

    def mention_of(text: str, mention: dict) -> dict:
        start, end = mention["start"], mention["end"]
        entity = label(text[start:end], mention["entity"]) if "entity" in mention else False
        return {"start": start, "end": end} | ({} if entity is False else {"entity": entity})

    return [{"text": d["text"], "mentions": [mention_of(d["text"], m) for m in d["mentions"]]} for d in documents]


def varied(task: Task) -> Task:
    """For fitting: some long texts are cut into sentences, some are typed in one case, and some names stand alone."""
    random, documents = Random(task.name), []
    for document in task.documents:
        for part in _sentences(document) if random.random() < 0.2 else [document]:
            text, chance = part["text"], random.random()
            retyped = text.lower() if chance < 0.12 else text.upper() if chance < 0.14 else text
            is_short = len(text) < 400 and len(retyped) == len(text)
            documents += [part, part | {"text": retyped}] if is_short and retyped != text else [part]
    # A name alone is what OpenRefine and a table's cell ask for.
    names = [(d["text"][m["start"] : m["end"]], m) for d in task.documents for m in d["mentions"] if "entity" in m]
    for name, mention in random.sample(names, len(names) // 30):
        documents.append({"text": name, "mentions": [mention | {"start": 0, "end": len(name)}]})
    is_of_terms = task.name.startswith(("terms", "ontology", "products", "phenotypes"))
    return replace(task, documents=documents, is_strict=not is_of_terms)


def _sentences(document: Document) -> list[Document]:
    text, parts = document["text"], []
    cuts = [0, *(found.end() for found in re.finditer(r"[a-z]{4} ?[.!?]\s+(?=[A-Z])", text)), len(text)]
    for start, end in pairwise(cuts):
        inside = [m for m in document["mentions"] if start <= m["start"] and m["end"] <= end]
        moved = [m | {"start": m["start"] - start, "end": m["end"] - start} for m in inside]
        parts.append(document | {"text": text[start:end], "mentions": moved})
    return parts
