"""How common each word is among a KB's entities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sameas.kb.store.bags import stable_order
from sameas.kb.store.layers import places
from sameas.runtime.ragged import opens_run


@dataclass(frozen=True)
class Vocabulary:
    word: np.ndarray
    """Sorted codes."""
    holders: np.ndarray
    """The document frequency: how many entities have the word."""
    uses: np.ndarray
    """The collection frequency: how often they use it in all."""

    @classmethod
    def of(cls, words: np.ndarray, uses: np.ndarray | None = None) -> "Vocabulary":
        """`words` has the distinct words of each entity, one entity after another."""
        if uses is None:
            word, holders = np.unique(words, return_counts=True)
            return cls(word.astype(np.int32), holders.astype(np.int32), holders.astype(float))
        return _merged([cls(words.astype(np.int32), np.ones(len(words), np.int32), uses.astype(float))])

    @classmethod
    def total(cls, parts: Iterable["Vocabulary"]) -> "Vocabulary":
        held = [cls.of(np.zeros(0, np.int32))]
        for part in parts:
            held.append(part)
            if sum(len(other.word) for other in held[1:]) > max(len(held[0].word) // 2, 1 << 20):
                held = [_merged(held)]
        return _merged(held)

    def including(self, other: "Vocabulary", words: np.ndarray) -> "Vocabulary":
        """`other`, with the counts that these `words` have here added."""
        place = places(self.word, np.unique(words))
        known = place[place >= 0]
        return _merged([other, Vocabulary(self.word[known], self.holders[known], self.uses[known])])

    def rows(self, words: np.ndarray) -> np.ndarray:
        order, rows = stable_order(words), np.empty(len(words), np.int64)
        rows[order] = self.word.searchsorted(words[order].astype(np.int32))
        return rows


def _merged(parts: Sequence[Vocabulary]) -> Vocabulary:
    word = np.concatenate([part.word for part in parts])
    order = stable_order(word)
    starts = np.flatnonzero(opens_run(word[order]))
    return Vocabulary(
        word[order[starts]],
        np.add.reduceat(np.concatenate([part.holders for part in parts])[order], starts, dtype=np.int32),
        np.add.reduceat(np.concatenate([part.uses for part in parts])[order], starts),
    )
