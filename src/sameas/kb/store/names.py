"""The inverted index from a folded name, called a key, to the entities that have that name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import marisa_trie
import numpy as np

from sameas.errors import SameasError
from sameas.kb.store.bags import frozen, summed_pairs
from sameas.kb.store.spelling import SpellingIndex
from sameas.runtime.ragged import flatten, offsets, opens_run, span
from sameas.text.words import code, fold, spelling_code, stems

OWN_NAME = 1
"""The bit of the first alias source, the entities' own names."""
BRAND_SOURCE, CODE_SOURCE = "product titles", "product codes"
"""The sources of the aliases that are derived from a catalogue's columns."""

WORD_SLOTS = 1 << 17
_MOST_SOURCES = 32
# Smoothing: each alias gets this many extra uses, shared among its entities by popularity.
_PRIOR_USES = 1.0
_QUALIFIED = re.compile(r"(.+)\s\(", re.DOTALL)


def own_names(name: str) -> list[str]:
    """An entity named "Mercury (planet)" is also called Mercury."""
    return [name, bare[1]] if name.endswith(")") and (bare := _QUALIFIED.match(name)) else [name]


def source_bits(sources: Sequence[str]) -> dict[str, int]:
    if len(sources) > _MOST_SOURCES:
        raise SameasError(
            f"The aliases come from {len(sources)} sources, and a KB keeps at most {_MOST_SOURCES} apart. "
            'Use fewer values in the "source" column, or remove it.'
        )
    return {source: OWN_NAME << number for number, source in enumerate(sources)}


def alias_prior(mention: np.ndarray, counts: np.ndarray, popularity: np.ndarray) -> np.ndarray:
    """p(c | m) for candidates of these mentions, from alias counts smoothed by popularity."""
    share = (popularity + 1.0) / np.bincount(mention, popularity + 1.0)[mention]
    return (counts + _PRIOR_USES * share) / (np.bincount(mention, counts)[mention] + _PRIOR_USES)


def key_words(keys: Sequence[str]) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The offsets and codes of each key's stems; and each key as stemmed text, for the spelling index."""
    stemmed = [stems(key) for key in keys]
    return *flatten([sorted(set(map(code, words))) for words in stemmed]), [" ".join(words) for words in stemmed]


def word_slots(words: np.ndarray) -> np.ndarray:
    return words >> 1 & WORD_SLOTS - 1


@dataclass(frozen=True)
class Postings:
    key: np.ndarray
    entity: np.ndarray
    count: np.ndarray
    spelling: np.ndarray
    sources: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "Postings":
        return Postings(*(part[chosen] for part in vars(self).values()))

    def ranked(self, popularity: np.ndarray) -> tuple["Postings", np.ndarray]:
        """Merge the rows of one key, entity and spelling, and sort each key's by count and then by `popularity`."""
        order = np.lexsort((self.spelling, self.key.astype(np.int64) << 32 | self.entity))
        rows = self[order]
        starts = np.flatnonzero(opens_run(rows.key) | opens_run(rows.entity) | opens_run(rows.spelling))
        count, sources = np.add.reduceat(rows.count, starts), np.bitwise_or.reduceat(rows.sources, starts)
        merged = Postings(rows.key[starts], rows.entity[starts], count, rows.spelling[starts], sources)
        popularity = popularity[order[starts]]
        order = np.lexsort((-popularity, -count, merged.key))
        return merged[order], popularity[order]


@dataclass(frozen=True)
class Aliases:
    """One row for each time that a source gives an entity a name."""

    name: Sequence[str]
    entity: np.ndarray
    count: np.ndarray
    sources: np.ndarray


@dataclass(frozen=True)
class NameIndex:
    """Folded names are keys. A key has one posting for each entity and spelling, the likeliest first."""

    keys: marisa_trie.Trie
    first: np.ndarray
    entity: np.ndarray
    count: np.ndarray
    spelling: np.ndarray
    sources: np.ndarray
    """A bit for each alias source that gives the posting."""
    standing: np.ndarray
    """(keys): the popularity of the key's most popular entity."""
    occurrences: np.ndarray
    """(keys): how often the key occurs in the sources' running text, as a link or not; 0 if that was not counted."""
    linked: np.ndarray
    """(keys): how many of those are links."""
    first_word: np.ndarray
    word: np.ndarray
    """The codes of each key's stems."""
    word_rarity: np.ndarray
    """The IDF of words among the keys, by `word_slots`."""
    spellings: SpellingIndex

    @classmethod
    def of(cls, aliases: Aliases, popularity: np.ndarray, like: "NameIndex") -> "NameIndex":
        """A small index in memory, which uses the IDFs of `like`. `popularity` is that of each row's entity."""
        folded = [fold(name) for name in aliases.name]
        keys = marisa_trie.Trie(sorted(set(folded)))
        key = np.fromiter(map(keys.key_id, folded), np.int64, len(folded))
        spelling = np.fromiter(map(spelling_code, aliases.name), np.uint32, len(folded))

        postings, popularity = Postings(key, aliases.entity, aliases.count, spelling, aliases.sources).ranked(
            popularity
        )
        first = offsets(postings.key, len(keys))
        first_word, word, stemmed = key_words([keys.restore_key(number) for number in range(len(keys))])
        return cls(
            keys,
            frozen(first),
            frozen(postings.entity, np.int32),
            frozen(postings.count, np.float32),
            frozen(postings.spelling),
            frozen(postings.sources, np.uint32),
            frozen(np.maximum.reduceat(popularity, first[:-1]), np.float32),
            frozen(np.zeros(len(keys), np.float32)),
            frozen(np.zeros(len(keys), np.float32)),
            frozen(first_word),
            frozen(word),
            like.word_rarity,
            SpellingIndex.of(stemmed, like.spellings),
        )

    def rarity(self, words: np.ndarray) -> np.ndarray:
        return self.word_rarity[word_slots(words)]

    def postings(self, key: int) -> slice:
        return span(self.first, key)

    def is_spelt(self, key: int, name: str) -> bool:
        """Whether some source spells the key exactly so, with these capitals and punctuation."""
        return spelling_code(name) in self.spelling[self.postings(key)].tolist()

    def entities_of(self, key: int) -> tuple[np.ndarray, np.ndarray]:
        """The key's distinct entities, and their counts."""
        entities = self.entity[self.postings(key)]
        _, distinct, counts = summed_pairs(np.zeros_like(entities), entities, self.count[self.postings(key)])
        return distinct, counts
