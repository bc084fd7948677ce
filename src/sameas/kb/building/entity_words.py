"""The entities' TF-IDF vectors, and the mentions in their texts. Builds and updates both make them here."""

from collections.abc import Sequence

import numpy as np

from sameas.kb.baseline.local_model import odds_against, resolve
from sameas.kb.baseline.spotting import spot
from sameas.kb.store.bags import Bags, WordSets, summed_pairs
from sameas.kb.store.graph import Graph
from sameas.kb.store.layers import places
from sameas.kb.store.names import NameIndex
from sameas.kb.store.segment import Segment
from sameas.kb.store.vocabulary import Vocabulary
from sameas.runtime.ragged import flatten, gather, owners_of
from sameas.text.words import code, content_codes, fold, stems

_NAME_WORDS, _NEIGHBOUR_WORDS, _TEXT_WORDS = 12, 64, 128

Uses = tuple[np.ndarray, ...]
"""Three arrays: a position among the entities, a word, and how much that entity uses it."""


def whole_text(description: str, text: str) -> str:
    return f"{description}\n{text}".strip()


def _name_words(names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    return flatten([list({code(word) for word in stems(fold(name))}) for name in names])


def name_bags(names: Sequence[str], index: NameIndex) -> Bags:
    first, words = _name_words(names)
    return Bags.of(len(names), owners_of(first), words, index.rarity(words), _NAME_WORDS).normalised()


def neighbour_uses(graph: Graph, name_words: Bags, entities: np.ndarray) -> Uses:
    owner, neighbour = graph.stated(entities)
    which, position = gather(name_words.first, neighbour)
    return summed_pairs(owner[which], name_words.word[position], name_words.weight[position])


def neighbour_bags(rows: int, uses: Uses, vocabulary: Vocabulary, entities: int) -> Bags:
    owner, word, weight = uses
    idf = _idf(vocabulary.holders[vocabulary.rows(word)], entities)
    return Bags.of(rows, owner, word, np.sqrt(weight) * idf, _NEIGHBOUR_WORDS).normalised()


def text_uses(texts: Sequence[str], counted: Uses, names: Sequence[str]) -> Uses:
    """`counted` has the words that a source counted itself."""
    first, words = flatten([content_codes(text) for text in texts])
    owner, word, uses = summed_pairs(
        *map(np.concatenate, zip((owners_of(first), words, np.ones(len(words))), counted, strict=True))
    )
    first, own = _name_words(names)
    # Leave out the words of the entity's name: any mention of that name has them, whichever entity it means.
    kept = np.ones(len(owner), bool)
    found = places(owner << 31 | word, owners_of(first) << 31 | own)
    kept[found[found >= 0]] = False
    return owner[kept], word[kept], uses[kept]


def text_bags(rows: int, uses: Uses, vocabulary: Vocabulary, texts: int, words: float) -> tuple[Bags, Bags]:
    """The TF-IDF vectors and the words' odds. `texts` and `words` are the totals for the KB."""
    owner, word, count = uses
    known = vocabulary.rows(word)
    weights = np.where(count < 1, count, 1 + np.log(count)) * _idf(vocabulary.holders[known], texts)
    odds = odds_against(owner, count, vocabulary.uses[known], words)
    return Bags.of(rows, owner, word, weights, _TEXT_WORDS).normalised(), Bags.of(rows, owner, word, odds, _TEXT_WORDS)


def _idf(frequency: np.ndarray, bags: int) -> np.ndarray:
    return np.log((bags + 10) / np.minimum(frequency, bags))


def mentions_in(kb: Segment, texts: Sequence[str], entities: np.ndarray, proper_names: bool) -> tuple[np.ndarray, ...]:
    """The paper's third source of edges, what the local model finds in each entity's text: source, target, count."""
    found = [[name.key for name in spot(text, [kb.names], proper_names)] if text else [] for text in texts]
    words = WordSets([content_codes(text) if keys else [] for text, keys in zip(texts, found, strict=True)])
    first, keys = flatten(found)
    sources, targets = entities[owners_of(first)], resolve(kb, keys, words, owners_of(first))
    return summed_pairs(sources[sources != targets], targets[sources != targets])
