"""The paper's local model, p(c) ∝ p(c | m) p(b | c), as far as a KB alone can give it."""

import numpy as np

from sameas.kb.store.bags import Bags, WordSets, summed_pairs
from sameas.kb.store.names import alias_prior
from sameas.kb.store.segment import Segment
from sameas.runtime.ragged import gather, opens_run

# The weight of an entity's own word distribution, mixed with the background distribution.
_OWN_WORDS = 0.02
# Added to the length of an entity's text, so that the words of a very short text do not get high odds.
_EXTRA_LENGTH = 20


def word_odds(rows: int, owner: np.ndarray, word: np.ndarray, uses: np.ndarray, keep: int) -> Bags:
    """p(word | owner) / p(word), given how often each owner uses each word."""
    _, which = np.unique(word, return_inverse=True)
    return Bags.of(rows, owner, word, odds_against(owner, uses, np.bincount(which, uses)[which], uses.sum()), keep)


def odds_against(owner: np.ndarray, uses: np.ndarray, uses_by_all: np.ndarray, words: float) -> np.ndarray:
    """The same odds, where `uses_by_all` and `words` are counts in a larger collection."""
    # Smoothing by half a use in 20,000 words keeps a small collection from making a word seem common or unique.
    return uses / (np.bincount(owner, uses)[owner] + _EXTRA_LENGTH) / ((uses_by_all + 0.5) / (words + 20_000))


def selective_context(odds: np.ndarray, words: np.ndarray) -> np.ndarray:
    """log p(b | c) up to a constant, given the sum over the context's `words` of p(word | c) / p(word).

    One word, chosen uniformly, comes from the entity and the others from the language. So the likelihood is a mean
    over words where naive Bayes has a product, and one informative word outweighs any number of irrelevant ones.
    """
    return np.log(1 - _OWN_WORDS + _OWN_WORDS * odds / np.maximum(words, 1))


def best_of_each(mention: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The position of each mention's highest score, given sorted mentions."""
    return np.lexsort((-scores, mention))[opens_run(mention)]


def resolve(kb: Segment, keys: np.ndarray, words: WordSets, texts: np.ndarray) -> np.ndarray:
    """The likeliest entity for each of these keys. `texts` gives the set of words around each."""
    which, position = gather(kb.names.first, keys, 50)
    mention, entity, counts = summed_pairs(which, kb.names.entity[position], kb.names.count[position])
    prior = alias_prior(mention, counts, kb.popularity[entity])
    context = selective_context(kb.text_odds.overlap(entity, words, texts[mention]), words.sizes[texts[mention]])
    return entity[best_of_each(mention, np.log(prior) + context)]
