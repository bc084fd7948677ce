"""What training documents teach about particular names and entities. It is kept by id, so it suits any KB."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sameas.kb.store.bags import Bags
from sameas.kb.store.names import Aliases, NameIndex
from sameas.kb.store.segment import Segment


@dataclass(frozen=True)
class Memory:
    """Everything is counted in passages, since repeats within one are not independent."""

    ids: list[str]
    uses: np.ndarray
    aliases: list[tuple[str, int, int]]
    """A name, its entity's place in `ids`, and a count."""
    unknown: dict[str, int]
    """The keys that were labelled NIL."""
    words: Bags
    """TF-IDF of the words in each entity's passages."""
    odds: Bags
    """The same words' odds, for the selective context model."""
    rejected: dict[str, list[int]]
    """For `unknown` keys, the id codes of the entities that had the name then. A NIL label rejects only those."""


def entities_named(kb: Segment, key: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The entities that have this key as an alias, and their counts."""
    number = kb.names.keys.get(key)
    return None if number is None else kb.names.entities_of(number)


class MemoryIndex:
    """A memory in one KB's numbering, without the entities that this KB lacks.

    A name that was labelled NIL, and that a new entity has now, counts as labelled with that entity.
    """

    def __init__(self, memory: Memory, kb: Segment) -> None:
        self.memory = memory
        numbers = np.array([kb.ids.get(id, -1) for id in memory.ids], np.int64)
        self.missing = int((numbers < 0).sum())
        order = numbers.argsort()
        self._numbers, self._places = np.append(numbers[order], len(kb.ids)), np.append(order, -1)
        self.names = None
        kept = [(text, int(numbers[place]), count) for text, place, count in memory.aliases if numbers[place] >= 0]
        new = list(_new_names(memory, kb))
        resolved, self._new_uses = {key for key, _, _ in new}, dict[int, float]()
        self.unknown = {key: count for key, count in memory.unknown.items() if key not in resolved}
        for _, entity, count in new:
            self._new_uses[entity] = max(self._new_uses.get(entity, 1), count)
        if taught := [*kept, *new]:
            texts, bearers, counts = zip(*taught, strict=True)
            aliases = Aliases(texts, np.array(bearers), np.array(counts, float), np.zeros(len(taught), np.uint32))
            self.names = NameIndex.of(aliases, kb.popularity[aliases.entity], like=kb.names)

    def places(self, entities: np.ndarray) -> np.ndarray:
        """Each entity's row in the memory, or -1."""
        found = self._numbers.searchsorted(entities)
        return np.where(self._numbers[found] == entities, self._places[found], -1)

    def are_new(self, entities: np.ndarray) -> np.ndarray:
        """Whether each came after training, and has a name that was labelled NIL."""
        if not self._new_uses:
            return np.zeros(len(entities), bool)
        return np.array([entity in self._new_uses for entity in entities.tolist()], bool)

    def uses(self, entities: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The passages in which each was a label."""
        uses = np.append(self.memory.uses, 0)[places]
        if self._new_uses:
            uses = uses + [self._new_uses.get(entity, 0) for entity in entities.tolist()]
        return uses


def _new_names(memory: Memory, kb: Segment) -> Iterator[tuple[str, int, float]]:
    """For each key that was labelled NIL, the entities that have had it only since then. They share its count."""
    for key, count in memory.unknown.items():
        if found := entities_named(kb, key):
            entities, counts = found
            is_new = ~np.isin(kb.id_code[entities], memory.rejected.get(key, []))
            shares = counts[is_new] + 1
            for entity, share in zip(entities[is_new].tolist(), (shares / shares.sum()).tolist(), strict=True):
                yield key, entity, count * share
