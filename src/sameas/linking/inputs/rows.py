"""A name in a cell, with other cells of its row, as a short document. `link --column` and OpenRefine share this."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from sameas.formats.documents.io import Document
from sameas.formats.documents.visible_text.flow import BETWEEN_CELLS
from sameas.kb.store.graph import INWARD, OUTWARD
from sameas.linking.candidates.matcher import NameMatcher
from sameas.runtime.ragged import gather
from sameas.text.words import content_codes, fold

_QUALIFIED = re.compile(r"([^,(]+)[,(]([^()]+)\)?")
_POSTCODE = re.compile(r" \d[\d-]{3,9}$")
_LONGEST_NAME, _LONGEST_QUALIFIER, _LONGEST_CODE = 8, 3, 4
_MOST_ENTITIES, _CACHED_CELLS = 150, 1 << 14


class RowReader:
    def __init__(self, matcher: NameMatcher) -> None:
        self._kb, self._proper_names, self._derived = matcher.kb, matcher.proper_names, matcher.derived
        self.entities = lru_cache(_CACHED_CELLS)(self._entities)
        self.bearers = lru_cache(_CACHED_CELLS)(self._bearers)
        self.parts = lru_cache(_CACHED_CELLS)(self._parts)
        self._known_words = lru_cache(_CACHED_CELLS // 8)(self._words_of_entities)

    def document(self, cell: str, names: Sequence[str] = (), words: Sequence[str] = ()) -> Document:
        """The first of its mentions is the cell's name. Short `names` are mentions too, and `words` are only text."""
        text, mentions = "", list[dict[str, int]]()
        for name in (*self.parts(cell), *filter(may_be_name, names)):
            text += ", " if text else ""
            start, text = len(text), text + self._recased(name)
            mentions.append({"start": start, "end": len(text)})
        others = [*(name for name in names if not may_be_name(name)), *words]
        text = BETWEEN_CELLS.join([text, *(other for other in others if any(map(str.isalpha, other)))])
        return {"text": text, "mentions": mentions}

    def candidates(self, cell: str, linked: Document) -> list[dict[str, Any]]:
        """Those in the answer to the cell's document, without any that the cell's own qualifier rules out."""
        name, *qualifiers = self.parts(cell)
        listed = linked["mentions"][0]["candidates"]
        if not qualifiers:
            return list(listed)
        allowed = self.related(name, qualifiers[0], is_outward=True)
        return [candidate for candidate in listed if self._kb.ids[candidate["entity"]] in allowed]

    def related(self, name: str, other: str, is_outward: bool = False) -> set[int]:
        """The entities of one name that have an edge to one of the other. If `is_outward`, a relation to it."""
        entities, others = self.bearers(name), self.entities(other)
        if not (len(entities) and len(others)):
            return set()
        # An edge is searched from one of its ends, which may be either.
        sources, targets = self._edges(entities, OUTWARD * is_outward)
        reached = self._edges(others, INWARD * is_outward)[1]
        return {*sources[np.isin(targets, others)].tolist(), *np.intersect1d(entities, reached).tolist()}

    def describes(self, cell: str, name: str) -> bool:
        """Whether the cell has a word that the KB uses of an entity of this name."""
        words = content_codes(cell)
        return bool(words) and not self._known_words(name).isdisjoint(words)

    def _edges(self, entities: np.ndarray, direction: int) -> tuple[np.ndarray, np.ndarray]:
        graph = self._kb.graph
        which, position = gather(graph.first, entities, graph.searched[entities])
        kept = graph.kind[position] & direction == direction
        return entities[which[kept]], graph.neighbour[position[kept]]

    def _entities(self, name: str) -> np.ndarray:
        """The likeliest entities that have exactly this name."""
        names = self._kb.names
        key = names.keys.get(fold(name))
        return np.zeros(0, np.int32) if key is None else names.entity[names.postings(key)][:_MOST_ENTITIES]

    def _bearers(self, name: str) -> np.ndarray:
        """Those, and the entities that it may be short for, as "Delta" is for Delta Air Lines."""
        exact, names = self.entities(name), self._kb.names
        if len(exact) and not self._derived.is_small:
            return exact
        keys = np.array([key for key, _ in self._derived(fold(name))], np.int64)
        return np.union1d(exact, names.entity[gather(names.first, keys)[1]][:_MOST_ENTITIES])

    def _parts(self, cell: str) -> tuple[str, ...]:
        """The name and its qualifiers, as in "Paris, TX". The KB must relate them: "Ford, John" is not about Ford."""
        for name, *qualifiers in () if len(self.entities(cell)) else _splits(_POSTCODE.sub("", cell)):
            if qualifiers and len(self.entities(name)) and self.related(name, qualifiers[0], is_outward=True):
                return name, *qualifiers
        return (cell,)

    def _words_of_entities(self, name: str) -> frozenset[int]:
        kb, entities = self._kb, self.bearers(name)
        types = " ".join(kb.type_names[number] for number in set(kb.type[entities].tolist()))
        bags = (bag.word[gather(bag.first, entities)[1]].tolist() for bag in (kb.text_words, kb.name_words))
        return frozenset(content_codes(types)).union(*bags).difference(content_codes(name))

    def _recased(self, name: str) -> str:
        """A cell in one case, as the KB spells it. In a table, "nice" and "NICE" are only ways of typing."""
        if not (name.islower() or name.isupper()):
            return name
        index, folded = self._kb.names, fold(name)
        if (key := index.keys.get(folded)) is not None:
            own = (self._kb.name[entity] for entity in self.entities(name).tolist())
            spellings = (name, *(one for one in own if one.lower() == name.lower()), name.title(), name.upper())
            if spelling := next((one for one in spellings if index.is_spelt(key, one)), None):
                return spelling
        return name.title() if self._proper_names and len(name) > _LONGEST_CODE else name


def may_be_name(cell: str) -> bool:
    return len(cell.split(maxsplit=_LONGEST_NAME)) <= _LONGEST_NAME and any(map(str.isalpha, cell))


def _splits(cell: str) -> Iterator[tuple[str, ...]]:
    """At commas or brackets, or else before one of the last few words."""
    if found := _QUALIFIED.fullmatch(cell):
        if name := found[1].strip():
            yield name, *filter(None, map(str.strip, found[2].split(",")))
    elif len(words := cell.split()) <= _LONGEST_NAME:
        for cut in reversed(range(max(1, len(words) - _LONGEST_QUALIFIER), len(words))):
            yield " ".join(words[:cut]), " ".join(words[cut:])
