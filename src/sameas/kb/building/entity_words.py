"""What linking knows of entities by words. Each function works on any few entities, for a build or an update."""

from collections.abc import Sequence

import numpy as np

from sameas.kb.store.bags import Bags, WordSet, summed_pairs
from sameas.kb.store.baseline import odds_against, resolve
from sameas.kb.store.graph import Graph
from sameas.kb.store.names import NameIndex
from sameas.kb.store.segment import Segment
from sameas.kb.store.spotting import spot
from sameas.kb.store.vocabulary import Vocabulary
from sameas.runtime.ragged import flatten, gather, owners_of
from sameas.text.words import code, content_codes, fold, stems

_NAME_WORDS, _NEIGHBOUR_WORDS, _TEXT_WORDS = 12, 64, 128

Uses = tuple[np.ndarray, ...]
"""Which of the entities, a word, and how much the entity uses it."""


def whole_text(description: str, text: str) -> str:
    return f"{description}\n{text}".strip()


def name_bags(names: Sequence[str], index: NameIndex) -> Bags:
    first, words = flatten([list({code(word) for word in stems(fold(name))}) for name in names])
    return Bags.of(len(names), owners_of(first), words, index.rarity(words), _NAME_WORDS).normalised()


def neighbour_uses(graph: Graph, name_words: Bags, entities: np.ndarray) -> Uses:
    owner, neighbour = graph.stated(entities)
    which, position = gather(name_words.first, neighbour)
    return summed_pairs(owner[which], name_words.word[position], name_words.weight[position])


def neighbour_bags(rows: int, uses: Uses, vocabulary: Vocabulary, entities: int) -> Bags:
    owner, word, weight = uses
    rarity = _rarity(vocabulary.holders[vocabulary.rows(word)], entities)
    return Bags.of(rows, owner, word, np.sqrt(weight) * rarity, _NEIGHBOUR_WORDS).normalised()


def text_uses(texts: Sequence[str], counted: Uses, name_words: Bags, entities: np.ndarray) -> Uses:
    """`counted` has the words that a source counted itself."""
    first, words = flatten([content_codes(text) for text in texts])
    owner, word, uses = summed_pairs(
        *map(np.concatenate, zip((owners_of(first), words, np.ones(len(words))), counted, strict=True))
    )
    which, position = gather(name_words.first, entities)
    # An entity's name is in every text that mentions it, rightly or not.
    telling = ~np.isin(owner << 31 | word, which << 31 | name_words.word[position])
    return owner[telling], word[telling], uses[telling]


def text_bags(rows: int, uses: Uses, vocabulary: Vocabulary, texts: int, words: float) -> tuple[Bags, Bags]:
    """The weighted words and their odds, in a KB with this many texts and words in them."""
    owner, word, count = uses
    known = vocabulary.rows(word)
    weights = np.where(count < 1, count, 1 + np.log(count)) * _rarity(vocabulary.holders[known], texts)
    odds = odds_against(owner, count, vocabulary.uses[known], words)
    return Bags.of(rows, owner, word, weights, _TEXT_WORDS).normalised(), Bags.of(rows, owner, word, odds, _TEXT_WORDS)


def _rarity(holders: np.ndarray, bags: int) -> np.ndarray:
    return np.log((bags + 10) / np.minimum(holders, bags))


def mentions_in(kb: Segment, texts: Sequence[str], entities: np.ndarray, proper_names: bool) -> tuple[np.ndarray, ...]:
    """The paper's third source of edges, what the local model finds in each entity's text: source, target, count."""
    found: list[list[int]] = []
    for text in texts:
        keys = [name.key for name in spot(text, [kb.names], proper_names)] if text else []
        found.append(resolve(kb, np.array(keys), WordSet(content_codes(text))).tolist() if keys else [])
    first, targets = flatten(found)
    sources = entities[owners_of(first)]
    return summed_pairs(sources[sources != targets], targets[sources != targets])
