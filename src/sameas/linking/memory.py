"""What training documents teach about particular names and entities. It is kept by id, so it suits any KB."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sameas.kb.store.bags import Bags, summed_pairs
from sameas.kb.store.baseline import word_odds
from sameas.kb.store.names import Aliases, NameIndex
from sameas.kb.store.segment import Segment
from sameas.linking.passages import Passage
from sameas.runtime.ragged import flatten, gather
from sameas.text.words import storable

NIL, UNLABELLED = -1, -2

_WORDS_KEPT = 200


@dataclass(frozen=True)
class Labelled:
    passage: Passage
    labels: list[Counter[int]]
    """For each name, how many of its mentions have each entity's number, or NIL."""

    @cached_property
    def gold(self) -> np.ndarray:
        return np.array([max(sorted(votes), key=votes.__getitem__) if votes else UNLABELLED for votes in self.labels])

    @cached_property
    def weights(self) -> np.ndarray:
        """Repeats of a name matter more than one mention, and teach less than as many different ones."""
        return np.sqrt([votes.total() for votes in self.labels])

    @cached_property
    def in_kb(self) -> int:
        return sum(votes.total() - votes[NIL] for votes in self.labels)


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
    odds: Bags
    rejected: dict[str, list[int]]
    """For `unknown` keys, the id codes of the entities that bore them then. A label says nothing against later ones."""

    @classmethod
    def of(cls, kb: Segment, examples: Iterable[Labelled]) -> "Memory":
        aliases, unknown = Counter[tuple[str, int]](), Counter[str]()
        entities, words = [], []
        for example in examples:
            names = example.passage.names
            seen = {
                (name.definition or name.text, name.text, name.key, entity)
                for name, votes in zip(names, example.labels, strict=True)
                for entity in votes
            }
            aliases.update({(storable(text), e) for full, short, _, e in seen if e != NIL for text in (full, short)})
            unknown.update({key for _, _, key, entity in seen if entity == NIL})
            entities.append(list({entity for *_, entity in seen} - {NIL}))
            words.append(example.passage.words.words.tolist())
        first_entity, entity = flatten(entities)
        first_word, word = flatten(words)
        known, place, uses = np.unique(entity, return_inverse=True, return_counts=True)
        which, position = gather(first_word, np.arange(len(words)).repeat(np.diff(first_entity)))
        owner, used, together = summed_pairs(place[which], word[position])
        vocabulary, holders = np.unique(word, return_counts=True)
        rarity = np.log((len(words) + 1) / holders[vocabulary.searchsorted(used)])
        places = {number: place for place, number in enumerate(known.tolist())}
        return cls(
            [kb.ids.restore_key(number) for number in known.tolist()],
            uses,
            sorted((text, places[number], count) for (text, number), count in aliases.items()),
            dict(sorted(unknown.items())),
            Bags.of(len(known), owner, used, together * rarity, _WORDS_KEPT).normalised(),
            word_odds(len(known), owner, used, together, 2 * _WORDS_KEPT),
            {key: kb.id_code[found[0]].tolist() for key in sorted(unknown) if (found := _bearers(kb, key))},
        )


def _bearers(kb: Segment, key: str) -> tuple[np.ndarray, np.ndarray] | None:
    number = kb.names.keys.get(key)
    return None if number is None else kb.names.bearers(number)


class Recall:
    """A memory in one KB's numbering, without the entities that this KB lacks.

    A name that was labelled NIL, and that a new entity bears now, counts as labelled with that entity.
    """

    def __init__(self, memory: Memory, kb: Segment) -> None:
        self.memory = memory
        numbers = np.array([kb.ids.get(id, -1) for id in memory.ids], np.int64)
        self.missing = int((numbers < 0).sum())
        order = numbers.argsort()
        self._numbers, self._places = np.append(numbers[order], len(kb.ids)), np.append(order, -1)
        self.names = None
        kept = [(text, int(numbers[place]), count) for text, place, count in memory.aliases if numbers[place] >= 0]
        gained = list(_gained_names(memory, kb))
        settled, self._gained_uses = {key for key, _, _ in gained}, dict[int, float]()
        self.unknown = {key: count for key, count in memory.unknown.items() if key not in settled}
        for _, entity, count in gained:
            self._gained_uses[entity] = max(self._gained_uses.get(entity, 1), count)
        if taught := [*kept, *gained]:
            texts, bearers, counts = zip(*taught, strict=True)
            aliases = Aliases(texts, np.array(bearers), np.array(counts, float), np.zeros(len(taught), np.uint32))
            self.names = NameIndex.of(aliases, kb.popularity[aliases.entity], like=kb.names)

    def places(self, entities: np.ndarray) -> np.ndarray:
        """Each entity's row in the memory, or -1."""
        found = self._numbers.searchsorted(entities)
        return np.where(self._numbers[found] == entities, self._places[found], -1)

    def are_gained(self, entities: np.ndarray) -> np.ndarray:
        """Whether each came after training, and bears a name that was labelled NIL."""
        if not self._gained_uses:
            return np.zeros(len(entities), bool)
        return np.array([entity in self._gained_uses for entity in entities.tolist()], bool)

    def uses(self, entities: np.ndarray, places: np.ndarray) -> np.ndarray:
        """The passages in which each was a label."""
        uses = np.append(self.memory.uses, 0)[places]
        if self._gained_uses:
            uses = uses + [self._gained_uses.get(entity, 0) for entity in entities.tolist()]
        return uses


def _gained_names(memory: Memory, kb: Segment) -> Iterator[tuple[str, int, float]]:
    """Each unknown key's new bearers, which share its count."""
    for key, count in memory.unknown.items():
        if found := _bearers(kb, key):
            entities, counts = found
            is_new = ~np.isin(kb.id_code[entities], memory.rejected.get(key, []))
            shares = counts[is_new] + 1
            for entity, share in zip(entities[is_new].tolist(), (shares / shares.sum()).tolist(), strict=True):
                yield key, entity, count * share
