"""From a typed word to the keys that contain it. The trigram index's postings serve as the inverted index."""

from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from sameas.kb.store.names import WORD_SLOTS, NameIndex, word_slots
from sameas.runtime.ragged import gather
from sameas.text.figures.model_numbers import spaced
from sameas.text.languages import ENGLISH
from sameas.text.lexicon import lexicon
from sameas.text.typos import one_edit_away
from sameas.text.words import code, letter_codes, stem

_CACHED_WORDS = 1 << 16
_SHORTEST_TYPO, _LONGEST_TYPO, _SHORTEST_ROOT = 5, 24, 5
_ENDINGS = (*ENGLISH.listed("term_endings"), "")


class Postings(NamedTuple):
    keys: frozenset[int]
    """Those with the word as typed, or with one of `others`."""
    exact: frozenset[int]
    others: frozenset[str] = frozenset()
    """The KB's words that it may be a typo for, or share its root with."""


class WordIndex:
    def __init__(self, names: NameIndex, has_terms: bool) -> None:
        """With `has_terms`, words also match by their roots, as in "enlarged liver" and "liver enlargement"."""
        self._names, self._has_terms = names, has_terms
        self.keys_with = lru_cache(_CACHED_WORDS)(self._look_up)

    def keys_with_exactly(self, word: str) -> frozenset[int]:
        return self._containing(typed := stem(word), {code(typed): typed}, 1)[0]

    def _look_up(self, word: str) -> Postings:
        """For a folded word. An unknown one is tried as a typo, and a dictionary word with other endings."""
        typed, entry = stem(word), lexicon().word(word)
        exact = self.keys_with_exactly(word)
        for cut in accumulate(map(len, spaced(word).split()[:-1])) if len(word) <= _LONGEST_TYPO else ():
            if start := self.keys_with(word[:cut]).exact:  # the key may have "xr200" as "xr 200"
                exact |= start & self.keys_with(word[cut:]).exact
        keys, others = frozenset[int](), frozenset[str]()
        if word.isalpha() and _SHORTEST_TYPO <= len(typed) <= _LONGEST_TYPO:
            if not (exact or entry.is_ordinary or entry.is_proper or entry.given):
                keys, others = self._containing(typed, letter_codes(one_edit_away(typed)), 5)
            elif self._has_terms and entry.is_ordinary:
                root = next(
                    r for e in _ENDINGS if typed.endswith(e) and len(r := typed.removesuffix(e)) >= _SHORTEST_ROOT
                )
                keys, others = self._containing(root, letter_codes([root + ending for ending in _ENDINGS]), 2)
        return Postings(exact | keys if keys else exact, exact, others - {typed})

    def _containing(self, like: str, wanted: dict[int, str], grams: int) -> tuple[frozenset[int], frozenset[str]]:
        """The keys with a `wanted` word, among those with the rarest trigrams of `like`; and which words they have."""
        keys = self._names.spellings.sharing(like, grams)
        if not len(keys):
            return frozenset(), frozenset()
        which, position = gather(self._names.first_word, keys)
        held = self._names.word[position]
        if len(wanted) == 1:
            likely = (held == next(iter(wanted))).nonzero()[0]
        else:
            is_wanted = np.zeros(WORD_SLOTS, bool)
            is_wanted[word_slots(np.fromiter(wanted, np.int64, len(wanted)))] = True
            likely = is_wanted.take(word_slots(held)).nonzero()[0]
            likely = likely[np.fromiter(map(wanted.__contains__, held[likely].tolist()), bool, len(likely))]
        return frozenset(keys[which[likely]].tolist()), frozenset(map(wanted.__getitem__, set(held[likely].tolist())))
