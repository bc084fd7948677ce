"""From a typed word to the keys that contain it. The trigram index's postings serve as the inverted index."""

from functools import cache, lru_cache
from itertools import accumulate
from string import ascii_lowercase
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike

from sameas.kb.store.bags import frozen
from sameas.kb.store.names import NameIndex
from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import gather, offsets
from sameas.text.figures.model_numbers import spaced
from sameas.text.languages import ENGLISH
from sameas.text.lexicon import lexicon
from sameas.text.words import code, stem

_CACHED_WORDS = 1 << 16
_SHORTEST_TYPO, _LONGEST_TYPO, _SHORTEST_ROOT = 5, 24, 5
_NONE = frozenset[int]()
_ENDINGS = (*ENGLISH.listed("term_endings"), "")


class Postings(NamedTuple):
    keys: frozenset[int]
    """Those with the word as typed, or with one of `others`."""
    exact: frozenset[int]
    others: frozenset[int]
    """The codes of the KB's words that it may be a typo for, or share its root with."""


class WordIndex:
    def __init__(self, names: NameIndex, has_terms: bool) -> None:
        """With `has_terms`, words also match by their roots, as in "enlarged liver" and "liver enlargement"."""
        self._names, self._has_terms = names, has_terms
        self.keys_with = lru_cache(_CACHED_WORDS)(self._look_up)

    def keys_with_exactly(self, word: str) -> frozenset[int]:
        return self._containing(typed := stem(word), [code(typed)], 1)[0]

    def _look_up(self, word: str) -> Postings:
        """For a folded word. An unknown one is tried as a typo, and a dictionary word with other endings."""
        typed, entry = stem(word), lexicon().word(word)
        exact = self.keys_with_exactly(word)
        parts = spaced(word).split() if len(word) <= _LONGEST_TYPO and not word.isalpha() else []
        for cut in accumulate(map(len, parts[:-1])):
            if start := self.keys_with(word[:cut]).exact:  # the key may have "xr200" as "xr 200"
                exact |= start & self.keys_with(word[cut:]).exact
        keys = others = _NONE
        if word.isalpha() and _SHORTEST_TYPO <= len(typed) <= _LONGEST_TYPO:
            if not (exact or entry.is_ordinary or entry.is_proper or entry.given):
                keys, others = self._containing(typed, typo_codes(typed), 5)
            elif self._has_terms and entry.is_ordinary:
                root = next(
                    r for e in _ENDINGS if typed.endswith(e) and len(r := typed.removesuffix(e)) >= _SHORTEST_ROOT
                )
                keys, others = self._containing(root, [code(root + ending) for ending in _ENDINGS], 2)
        return Postings(exact | keys if keys else exact, exact, others)

    def _containing(self, like: str, wanted: ArrayLike, grams: int) -> tuple[frozenset[int], frozenset[int]]:
        """The keys with a `wanted` word code, among those with the rarest trigrams of `like`; and which they have."""
        keys = self._names.spellings.sharing(like, grams)
        if not len(keys):
            return _NONE, _NONE
        first, word, rows = self._names.first_word, self._names.word, keys.astype(np.int64)
        if not isinstance(first, np.ndarray):  # an updated KB's rows are not in one array
            which, position = gather(first, rows)
            first, word, rows = frozen(offsets(which, len(rows))), frozen(word[position]), np.arange(len(rows))
        codes = np.asarray(wanted, np.int32)
        holds, is_found = np.zeros(len(rows), bool), np.zeros(len(codes), bool)
        _find(first, word, rows, codes, np.empty(16 << len(codes).bit_length(), np.int16), holds, is_found)
        return frozenset(keys[holds].tolist()), frozenset(codes[is_found].tolist())


def typo_codes(word: str) -> np.ndarray:
    """The `code` of each form in `typos.one_edit_away`, without writing out the 26 that differ only in one letter."""
    rows = []
    for cut in range(1, len(word) + 1):
        head, tail = crc32(word[:cut].encode()), word[cut:]
        swapped = tail[1:2] + tail[:1] + tail[2:]
        for rest, other in ((tail.encode(), swapped), (tail[1:].encode(), tail[1:])):
            rows.append((crc32(other.encode(), head), crc32(b"a" + rest, head), len(rest)))
    others, with_a, following = np.array(rows).T
    return np.append(others, with_a[:, None] ^ _letter_changes().take(following, 0)) & 0x7FFFFFFE


@cache
def _letter_changes() -> np.ndarray:
    """A CRC is linear: turning an "a" into another letter flips bits that depend only on how many bytes follow."""
    ends = map(bytes, range(4 * _LONGEST_TYPO))
    sums = np.array([[crc32(letter.encode() + end) for letter in ascii_lowercase] for end in ends])
    return sums ^ sums[:, :1]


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
    for slot in range(len(table)):
        table[slot] = -1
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
