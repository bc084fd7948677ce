"""The countries and states of the built-in gazetteer, under their other names, abbreviations and adjectives."""

from functools import cache, lru_cache
from typing import NamedTuple

from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.candidates.variants import Variants
from sameas.text.words import fold

_LARGE_TOWN = 300_000
# Other regions often share their names with people.
_WELL_KNOWN = ("continent", "country", "US state")


class Place(NamedTuple):
    key: str
    """Its own name, folded."""
    type: str
    is_named: bool
    """Whether it was found by a name, and not by an adjective."""

    @property
    def is_region(self) -> bool:
        return self.type != "town"


@cache
def _gazetteer() -> tuple[KnowledgeBase, Variants]:
    kb = KnowledgeBase()
    return kb, Variants(kb.snapshot.segment)


@lru_cache(1 << 15)
def well_known_place(text: str) -> Place | None:
    """The region or large town that a name would usually mean, if it means a place."""
    kb, variants = _gazetteer()
    key, keys = fold(text), kb.snapshot.segment.names.keys
    if key in keys and (place := _place(key, True)) and (place.key == key or place.is_region):
        # The states' postal codes are more often other things' initials.
        return None if len(key) == 2 and place.type != "country" else place
    clipped = variants.clipped(key) if text.endswith(".") and text[1:2].islower() else []
    adjectives = variants.adjective(key) if len(key) > 3 else []
    for number in (*clipped, *adjectives):
        if (place := _place(keys.restore_key(number), number in clipped)) and place.is_region:
            return place
    return None


def _place(key: str, is_named: bool) -> Place | None:
    for entity in _gazetteer()[0].lookup(key, limit=3):
        if entity["type"] in _WELL_KNOWN or (entity["type"] == "town" and (entity["popularity"] or 0) >= _LARGE_TOWN):
            return Place(fold(entity["name"]), entity["type"], is_named)
    return None
