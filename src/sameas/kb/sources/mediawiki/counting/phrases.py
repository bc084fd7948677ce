"""Finding every alias in running text. A phrase is known by a hash of its folded words."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sameas.kb.sources.mediawiki.counting.tokens import Tokens
from sameas.runtime.jit import bare_kernel, inlined_subroutine

LONGEST = 12
"""Aliases of more words than this are not looked for."""

PREFIX, ALIAS, TITLE = 0, 1, 3
"""The low bits of an entry: it only starts an alias, it is one, or it is also the title of a page."""

_KIND_BITS = 3


@inlined_subroutine
def _extended(phrase: int, word: int) -> int:
    mixed = (phrase ^ phrase >> 29) * 0x2545F4914F6CDD1D + word
    return (mixed ^ mixed >> 31) * 0x1B03738712FAD5C9 >> 1 & 0x7FFF_FFFF_FFFF_FFFC


@inlined_subroutine
def _slot(table: np.ndarray, phrase: int) -> int:
    slot = (phrase >> 32) * len(table) >> 31
    while table[slot] and table[slot] & ~_KIND_BITS != phrase:
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


def phrases_of(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """Each text as one phrase, or 0 if it is too long or empty; and the phrases that those start with."""
    prefixes = np.zeros(len(tokens.word), np.int64)
    _hash_prefixes(tokens.first, tokens.word, prefixes)
    sizes, last = np.diff(tokens.first), tokens.first[1:] - 1
    whole = np.zeros(len(sizes), np.int64)
    whole[sizes > 0] = prefixes[last[sizes > 0]]
    prefixes[last[sizes > 0]] = 0
    return whole, np.unique(prefixes[prefixes > 0])


def write_table(path: Path, size: int, entries: Iterable[np.ndarray]) -> None:
    """An open hash table of `size` phrases, with their kinds in their low bits. Sorted entries fill it in order."""
    table = np.lib.format.open_memmap(path, "w+", np.int64, (size * 3 // 2 + 2,))
    for batch in entries:
        _insert(np.asarray(table), np.array(batch))
    table.flush()


def find_phrases(tokens: Tokens, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The text and the phrase of each occurrence of an alias, unless it lies inside a longer title."""
    room = len(tokens.word) + LONGEST
    while True:
        texts, found = np.empty(room, np.int32), np.empty(room, np.int64)
        if (count := _find(tokens.first, tokens.word, table, texts, found)) >= 0:
            return texts[:count], found[:count]
        room *= 4


@bare_kernel
def _hash_prefixes(first: np.ndarray, word: np.ndarray, prefixes: np.ndarray) -> None:
    for text in range(len(first) - 1):
        if first[text + 1] - first[text] <= LONGEST:
            phrase = 0
            for i in range(first[text], first[text + 1]):
                phrase = _extended(phrase, word[i])
                prefixes[i] = phrase


@bare_kernel
def _insert(table: np.ndarray, entries: np.ndarray) -> None:
    for i in range(len(entries)):
        table[_slot(table, entries[i] & ~_KIND_BITS)] |= entries[i]


@bare_kernel
def _find(first: np.ndarray, word: np.ndarray, table: np.ndarray, texts: np.ndarray, found: np.ndarray) -> int:
    """-1 if there is too little room."""
    count = covered = 0
    for text in range(len(first) - 1):
        for start in range(first[text], first[text + 1]):
            if count + LONGEST > len(found):
                return -1
            phrase, kept = 0, count
            for last in range(start, min(start + LONGEST, first[text + 1])):
                phrase = _extended(phrase, word[last])
                entry = table[_slot(table, phrase)]
                if not entry:
                    break
                if entry & ALIAS and last >= covered:
                    if entry & _KIND_BITS == TITLE:
                        count, covered = kept, last + 1
                    texts[count], found[count] = text, phrase
                    count += 1
    return count
