"""Candidates by meaning, for a name that the KB does not have as typed."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from sameas.kb.store.meanings import Meanings
from sameas.linking.candidates.derived import is_about
from sameas.linking.candidates.matcher import Form, NameMatcher

_NEAREST_KEYS, _LEAST_SIMILARITY, _CACHED_NAMES = 32, 0.4, 1 << 13
# A key that was compared never gets 0, which stands for a name that was not encoded.
_FLOOR = 0.01


class MeaningSearch:
    def __init__(self, matcher: NameMatcher, meanings: Meanings) -> None:
        self._keys, self._meanings, self._encoder = matcher.kb.names.keys, meanings, meanings.encoder
        # Labels may teach that a term does mean one that is only about it.
        self._drops_topics = matcher.derives and len(matcher.indexes) == 1
        self._search = lru_cache(_CACHED_NAMES)(self._nearest)

    def is_wanted(self, forms: Sequence[Form]) -> bool:
        """A name that the KB has, in any of its forms, is linked just as it is without an encoder."""
        return forms[-1].query is not None and not any(form.key in self._keys or form.entity >= 0 for form in forms)

    def __call__(self, key: str, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The keys that are nearest to `key` and those that other routes `found`, with their similarities to it."""
        vector, nearest = self._search(key)
        keys = np.union1d(nearest, found)
        return keys, self._similarities(vector, keys)

    def _nearest(self, key: str) -> tuple[np.ndarray, np.ndarray]:
        [vector] = self._encoder.encode([key])
        keys = self._meanings.nearest(vector, _NEAREST_KEYS)
        keys = keys[self._similarities(vector, keys) >= _LEAST_SIMILARITY]
        if self._drops_topics:
            keys = keys[np.array([not is_about(self._keys.restore_key(other), key) for other in keys.tolist()], bool)]
        return vector, keys

    def _similarities(self, vector: np.ndarray, keys: np.ndarray) -> np.ndarray:
        return np.clip(self._encoder.similarity(self._meanings.cosines(vector, keys)), _FLOOR, 1)
