"""From a typed word to the keys that contain it. The trigram index's postings serve as the inverted index."""

from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from sameas.kb.store.bags import frozen
from sameas.kb.store.names import NameIndex
from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import gather, offsets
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
        return self._containing(typed := stem(word), [typed], 1)[0]

    def _look_up(self, word: str) -> Postings:
        """For a folded word. An unknown one is tried as a typo, and a dictionary word with other endings."""
        typed, entry = stem(word), lexicon().word(word)
        exact = self.keys_with_exactly(word)
        parts = spaced(word).split() if len(word) <= _LONGEST_TYPO and not word.isalpha() else []
        for cut in accumulate(map(len, parts[:-1])):
            if start := self.keys_with(word[:cut]).exact:  # the key may have "xr200" as "xr 200"
                exact |= start & self.keys_with(word[cut:]).exact
        keys, others = frozenset[int](), frozenset[str]()
        if word.isalpha() and _SHORTEST_TYPO <= len(typed) <= _LONGEST_TYPO:
            if not (exact or entry.is_ordinary or entry.is_proper or entry.given):
                keys, others = self._containing(typed, one_edit_away(typed), 5)
            elif self._has_terms and entry.is_ordinary:
                root = next(
                    r for e in _ENDINGS if typed.endswith(e) and len(r := typed.removesuffix(e)) >= _SHORTEST_ROOT
                )
                keys, others = self._containing(root, [root + ending for ending in _ENDINGS], 2)
        return Postings(exact | keys if keys else exact, exact, others - {typed})

    def _containing(self, like: str, wanted: list[str], grams: int) -> tuple[frozenset[int], frozenset[str]]:
        """The keys with a `wanted` word, among those with the rarest trigrams of `like`; and which words they have."""
        keys = self._names.spellings.sharing(like, grams)
        if not len(keys):
            return frozenset(), frozenset()
        first, word, rows = self._names.first_word, self._names.word, keys.astype(np.int64)
        if not isinstance(first, np.ndarray):  # an updated KB's rows are not in one array
            which, position = gather(first, rows)
            first, word, rows = frozen(offsets(which, len(rows))), frozen(word[position]), np.arange(len(rows))
        codes = np.array([code(wanted[0])] if len(wanted) == 1 else letter_codes(wanted), np.int32)
        holds, is_found = np.zeros(len(rows), bool), np.zeros(len(wanted), bool)
        _find(first, word, rows, codes, np.full(16 << len(codes).bit_length(), -1, np.int16), holds, is_found)
        return frozenset(keys[holds].tolist()), frozenset(map(wanted.__getitem__, is_found.nonzero()[0].tolist()))


@bare_kernel
def _find(
    first: np.ndarray,
    word: np.ndarray,
    rows: np.ndarray,
    codes: np.ndarray,
    table: np.ndarray,
    holds: np.ndarray,
    is_found: np.ndarray,
) -> None:
    """Mark the rows that hold any of the codes, and the codes that any row holds. `table` is an open hash table."""
    mask = len(table) - 1
    for place in range(len(codes)):
        slot = codes[place] >> 1 & mask
        while table[slot] >= 0:
            slot = slot + 1 & mask
        table[slot] = place
    for i in range(len(rows)):
        # Offsets are clamped in case the file is damaged, since a large KB is not fully checked on opening.
        for position in range(max(first[rows[i]], 0), max(min(first[rows[i] + 1], len(word)), 0)):
            slot = word[position] >> 1 & mask
            while table[slot] >= 0 and codes[table[slot]] != word[position]:
                slot = slot + 1 & mask
            if table[slot] >= 0:
                holds[i] = is_found[table[slot]] = True
