"""Clusters of unknown names as KB tables, for a person to edit and `kb update` to take."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.documents.io import Document
from sameas.formats.storage.files import StrPath, atomic_folder
from sameas.formats.tables.io import write_table
from sameas.nil.names import Kind, read_name
from sameas.nil.referents import kind_at
from sameas.text.person_names import parse_name
from sameas.text.words import fold, storable

RELATION = "seen with"
TABLE_FILES = "aliases.csv entities.csv relations.csv"

_SENTENCES, _SENTENCE_REACH = 8, 200
_NEIGHBOURS_A_DOCUMENT, _NEIGHBOURS_COUNTED, _RELATIONS = 12, 200, 20
_SENTENCE_END = re.compile(r"(?<![A-Z])(?<![A-Z][a-z])(?<![A-Z][a-z]{2})[.!?]['\"”’]?\s|[。！？\n]")

_ENTITIES = pa.schema(dict.fromkeys(("id", "name", "type", "description", "text"), pa.string()))
_ALIASES = pa.schema({"alias": pa.string(), "id": pa.string(), "count": pa.int64()})
_RELATED = pa.schema(dict.fromkeys(("source", "relation", "target"), pa.string()))


@dataclass(slots=True)
class _Draft:
    name: str
    kind: Kind = Kind.UNKNOWN
    documents: int = 0
    aliases: Counter[str] = field(default_factory=Counter)
    sentences: list[str] = field(default_factory=list)
    seen_with: Counter[str] = field(default_factory=Counter)


class NewEntities:
    """Gathers a bounded description of each cluster from the documents that pass."""

    def __init__(self, min_documents: int = 1) -> None:
        if min_documents < 1:
            raise SameasError(f"min_documents must be 1 or more, not {min_documents}.")
        self._min_documents = min_documents
        self._drafts: dict[str, _Draft] = {}

    def passing(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            self.add(document)
            yield document

    def add(self, document: Document) -> None:
        mentions = sorted(document["mentions"], key=lambda mention: mention["start"])
        seen = set()
        for place, mention in enumerate(mentions):
            if mention["entity"] is not None:
                continue
            id = mention["cluster"]
            draft = self._drafts.get(id) or self._drafts.setdefault(id, _Draft(mention["cluster_name"]))
            draft.aliases[" ".join(mention["text"].split())] += 1
            draft.kind = draft.kind or kind_at(document["text"], mention["start"], mention["end"], mention.get("type"))
            if id not in seen:
                seen.add(id)
                draft.documents += 1
                if (
                    len(draft.sentences) < _SENTENCES
                    and (said := _sentence(document["text"], mention)) not in draft.sentences
                ):
                    draft.sentences.append(said)
                draft.seen_with.update(_neighbours(mentions, place))
                if len(draft.seen_with) > 2 * _NEIGHBOURS_COUNTED:
                    draft.seen_with = Counter(dict(draft.seen_with.most_common(_NEIGHBOURS_COUNTED)))

    def tables(self) -> dict[str, pa.Table]:
        """The most mentioned entities come first. A span of blanks names nothing."""
        kept = {
            id: one for id, one in self._drafts.items() if one.name.strip() and one.documents >= self._min_documents
        }
        entities, aliases, relations = [], [], []
        for id in sorted(kept, key=lambda id: (-kept[id].aliases.total(), id)):
            draft = kept[id]
            kind = read_name(draft.name).kind or draft.kind
            first, *others = draft.sentences
            entities.append((id, draft.name, kind.name.lower() if kind else "", first, " ".join(others)))
            aliases += [(alias, id, count) for alias, count in draft.aliases.most_common() if alias]
            aliases += [(alias, id, 0) for alias in _unseen_aliases(draft)]
            targets = [
                other for other, _ in draft.seen_with.most_common() if other in kept or other not in self._drafts
            ]
            relations += [(id, RELATION, target) for target in targets[:_RELATIONS]]
        return {
            "entities": _table(entities, _ENTITIES),
            "aliases": _table(aliases, _ALIASES),
            "relations": _table(relations, _RELATED),
        }


def _unseen_aliases(draft: _Draft) -> list[str]:
    """A person's surname, by which the next document may call them."""
    name, seen = read_name(draft.name), set(map(fold, draft.aliases))
    if not name.person or not name.is_personal or draft.kind not in (Kind.UNKNOWN, Kind.PERSON):
        return []
    surnames = [word for word in draft.name.split()[1:] if parse_name(word).family == name.person.family]
    return [word for word in surnames[-1:] if fold(word) not in seen]


def _neighbours(mentions: list[dict[str, Any]], place: int) -> list[str]:
    """The entities and clusters that are named nearest to a mention."""
    reach, start = 3 * _NEIGHBOURS_A_DOCUMENT, mentions[place]["start"]
    around = sorted(mentions[max(0, place - reach) : place + reach], key=lambda other: abs(other["start"] - start))
    ids = dict.fromkeys(other["entity"] or other["cluster"] for other in around)
    return [id for id in ids if id != mentions[place]["cluster"]][:_NEIGHBOURS_A_DOCUMENT]


def _sentence(text: str, mention: dict[str, Any]) -> str:
    low, high = max(0, mention["start"] - _SENTENCE_REACH), mention["end"] + _SENTENCE_REACH
    start = max((stop.end() for stop in _SENTENCE_END.finditer(text, low, mention["start"])), default=None)
    stop = _SENTENCE_END.search(text, mention["end"], high)
    if start is None:
        start = low and text.find(" ", low, mention["start"]) + 1 or low
    end = stop.end() if stop else high if high >= len(text) else max(text.rfind(" ", low, high), mention["end"])
    return " ".join(text[start:end].split())


def _table(rows: list[tuple], schema: pa.Schema) -> pa.Table:
    columns = zip(*rows, strict=True) if rows else [()] * len(schema)
    return pa.table(
        [[storable(cell) if isinstance(cell, str) else cell for cell in cells] for cells in columns], schema=schema
    )


def write_tables(tables: dict[str, pa.Table], folder: StrPath, guard_formulas: bool) -> None:
    """All of them or none."""
    with atomic_folder(folder) as draft:
        for name, table in tables.items():
            write_table(table, draft / f"{name}.csv", guard_formulas)
