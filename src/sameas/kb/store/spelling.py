"""Finding the keys that are spelt most like a name: cosines of character trigrams, weighted by IDF."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sameas.kb.store.bags import frozen
from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import offsets, opens_run

_GRAM_BITS = 17
GRAMS = 1 << _GRAM_BITS
# A search reads the rarest trigrams' postings up to this budget, so its cost does not grow with the KB.
_POSTINGS_READ = 4000
_SLOTS = 1 << 13
_RESCORED = 48
_POSTINGS_SHARED = 20_000

Query = tuple[np.ndarray, np.ndarray]
"""Ragged rows of trigrams, the rarest first."""


def trigrams(names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The distinct trigrams within the words of each name: the names' numbers, sorted, and the trigrams' hashes."""
    letters = np.frombuffer(f" {' '.join(names)} ".encode("utf-32-le"), np.uint32)
    owners = np.arange(len(names)).repeat([len(name) + 1 for name in names])[: len(letters) - 2]
    hashes = ((letters[:-2] * 8191 + letters[1:-1]) * 8191 + letters[2:]) * np.uint32(2654435761) >> 32 - _GRAM_BITS
    pairs = np.sort((owners << _GRAM_BITS | hashes)[letters[1:-1] != ord(" ")])
    pairs = pairs[opens_run(pairs)]
    return pairs >> _GRAM_BITS, pairs & GRAMS - 1


def idf(frequency: np.ndarray, keys: int) -> np.ndarray:
    """The smoothed IDF of words or trigrams, given how many of the keys have each."""
    return np.log((keys + 100) / (np.minimum(frequency, keys) + 5))


@dataclass(frozen=True)
class SpellingIndex:
    squared_rarity: np.ndarray
    """The square of each trigram's IDF."""
    first_posting: np.ndarray
    posting: np.ndarray
    """The keys that hold each trigram."""
    first_gram: np.ndarray
    gram: np.ndarray
    """The trigrams of each key."""
    length: np.ndarray
    """The length of each key's vector."""

    @classmethod
    def of(cls, names: Sequence[str], like: "SpellingIndex | None" = None) -> "SpellingIndex":
        """With `like`, its IDFs are used, so that the two indexes' cosines can be compared."""
        keys, grams = trigrams(names)
        first_posting = offsets(grams, GRAMS)
        squared = like.squared_rarity if like else idf(np.diff(first_posting), len(names)) ** 2
        return cls(
            frozen(squared, np.float32),
            frozen(first_posting),
            frozen(np.sort(grams << 32 | keys) & 0xFFFFFFFF, np.int32),
            frozen(offsets(keys, len(names))),
            frozen(grams, np.int32),
            frozen(np.sqrt(np.bincount(keys, squared[grams], len(names))), np.float32),
        )

    def query(self, names: Sequence[str]) -> Query:
        owners, grams = trigrams(names)
        return offsets(owners, len(names)), grams[np.lexsort((-self.squared_rarity[grams], owners))]

    def sharing(self, word: str, grams: int) -> np.ndarray:
        """Keys that have one of the word's rarest `grams` trigrams. With 1, every trigram must be in the index."""
        letters, keys = (
            np.frombuffer(f" {word} ".encode("utf-32"), np.uint32, offset=4),
            np.empty(_POSTINGS_SHARED, np.int32),
        )
        return keys[: _share(letters, grams, self.first_posting, self.posting, len(self.length), keys)]

    def nearest(self, query: Query, keep: int, least: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Up to `keep` keys for each name, with a cosine of at least `least`: (name's number, key, cosine)."""
        shape = (len(query[0]) - 1, min(_RESCORED, 4 * keep))
        keys, cosines = np.zeros(shape, np.int64), np.zeros(shape)
        _search(
            *query,
            self.squared_rarity,
            self.first_posting,
            self.posting,
            self.first_gram,
            self.gram,
            self.length,
            np.full(_SLOTS, -1, np.int32),
            np.empty(_SLOTS, np.float32),
            np.empty(_POSTINGS_READ, np.int32),
            np.zeros(GRAMS, np.uint8),
            keys,
            cosines,
        )
        best = (-cosines).argsort(1, kind="stable")[:, :keep]
        which, place = (cosines[np.arange(len(best))[:, None], best] >= least).nonzero()
        return which, keys[which, best[which, place]], cosines[which, best[which, place]]


@bare_kernel
def _share(letters: np.ndarray, grams: int, first: np.ndarray, posting: np.ndarray, size: int, keys: np.ndarray) -> int:
    """Fill `keys`, and return how many there are. The hash is that of `trigrams`."""
    count, last = 0, GRAMS - 1
    for _ in range(grams):
        rarest = 1 << 62
        for i in range(len(letters) - 2):
            gram = ((letters[i] * 8191 + letters[i + 1]) * 8191 + letters[i + 2]) * 2654435761
            gram = gram >> 32 - _GRAM_BITS & GRAMS - 1
            rank = (first[gram + 1] - first[gram]) * GRAMS + gram
            if grams == 1 and rank < GRAMS:
                return 0
            if last < rank < rarest:
                rarest = rank
        if rarest == 1 << 62:
            break
        last, start = rarest, max(first[rarest % GRAMS], 0)
        for p in range(start, min(start + min(rarest // GRAMS, len(keys) // grams), len(posting))):
            keys[count] = posting[p]
            count += 0 <= posting[p] < size
    return count


@bare_kernel
def _search(
    first: np.ndarray,
    grams: np.ndarray,
    squared: np.ndarray,
    first_posting: np.ndarray,
    posting: np.ndarray,
    first_gram: np.ndarray,
    gram: np.ndarray,
    length: np.ndarray,
    slot_key: np.ndarray,
    slot_total: np.ndarray,
    used: np.ndarray,
    wanted: np.ndarray,
    keys: np.ndarray,
    cosines: np.ndarray,
) -> None:
    """For each name, add up partial scores from the posting lists, and then find the exact cosines of the best keys.

    Every index is checked in case a file is damaged, since a large KB is not fully checked on opening.
    """
    for name in range(len(first) - 1):
        count, budget, own = 0, _POSTINGS_READ, 0.0
        for g in range(first[name], first[name + 1]):
            wanted[grams[g]] = 1
            own += squared[grams[g]]
            start, stop = max(first_posting[grams[g]], 0), min(first_posting[grams[g] + 1], len(posting))
            stop = max(start, stop)
            if stop - start > budget:
                stop = start + budget if count == 0 else start
            budget -= stop - start
            for p in range(start, stop):
                if not 0 <= posting[p] < len(length):
                    continue
                slot = posting[p] * 40503 & _SLOTS - 1
                while slot_key[slot] >= 0 and slot_key[slot] != posting[p]:
                    slot = slot + 1 & _SLOTS - 1
                if slot_key[slot] < 0:
                    slot_key[slot], slot_total[slot], used[count] = posting[p], 0.0, slot
                    count += 1
                slot_total[slot] += squared[grams[g]]
        best, scores = keys[name], cosines[name]
        for u in range(count):
            key = slot_key[used[u]]
            slot_key[used[u]] = -1
            score, place = slot_total[used[u]] / length[key], len(best) - 1
            if score > scores[place]:
                while place > 0 and scores[place - 1] < score:
                    best[place], scores[place] = best[place - 1], scores[place - 1]
                    place -= 1
                best[place], scores[place] = key, score
        for place in range(count if count < len(best) else len(best)):
            shared = 0.0
            start = max(first_gram[best[place]], 0)
            for p in range(start, max(start, min(first_gram[best[place] + 1], len(gram)))):
                shared += wanted[gram[p] & GRAMS - 1] * squared[gram[p] & GRAMS - 1]
            scores[place] = shared / (length[best[place]] * own**0.5)
        for g in range(first[name], first[name + 1]):
            wanted[grams[g]] = 0
