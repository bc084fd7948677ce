"""The names that people derive from a KB's: they leave words out, reorder them, abbreviate and mistype them.

"Ford", "M. Quenby" and "norwav router" are all made of words of a longer key. They are matched when they are met, so
every KB has them and stores nothing for them.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sameas.kb.store.names import NameIndex
from sameas.linking.candidates.routes import Route
from sameas.linking.candidates.word_index import WordIndex
from sameas.runtime.ragged import sizes
from sameas.text.figures.model_numbers import singular_model, spaced
from sameas.text.languages import ENGLISH, nicknames, words_with_role
from sameas.text.legal_forms import bare_words
from sameas.text.lexicon import lexicon
from sameas.text.words import code, stem

_KEPT, _KEPT_OF_MANY, _LONGEST_NAME = 48, 8, 12
# With fewer keys than this, a word seldom matches one of them by chance.
_SMALL_KB = 2000
_CACHED_KEYS = 1 << 15
_NICKNAMES = {name: frozenset(group) for group in nicknames() for name in group}
_COMMONEST_ZIPF, _WEIGHT_OF_NUMBER = 7.0, 4.0

Derivation = dict[Route, float]


class _Token(NamedTuple):
    """A content word of a key, or a run of letters or of digits in one."""

    stem: str
    weight: float
    is_object: bool
    is_variant: bool


class DerivedNames:
    def __init__(self, names: NameIndex, has_terms: bool) -> None:
        self._names, self.words = names, WordIndex(names, has_terms)
        self.is_small = len(names.keys) < _SMALL_KB
        self._tokens = lru_cache(_CACHED_KEYS)(lambda number: _tokens(names.keys.restore_key(number)))

    def __call__(self, key: str) -> Iterator[tuple[int, Derivation]]:
        """The keys that a folded name may be derived from, and how."""
        bare = bare_words(key)
        words = self.joined([singular_model(word) for word in bare if word not in ENGLISH.function])
        if not 0 < len(words) <= _LONGEST_NAME:
            return
        # Initials and nicknames are in no index, so they are only checked against the keys that the rest finds.
        indexed = [word for word in words[:-1] if not _is_short_given_name(word)] + words[-1:]
        keys = self.words.keys_with(indexed[0]).keys
        for word in indexed[1:]:
            keys = keys and keys & self.words.keys_with(word).keys
        if not keys:
            return
        has_form = bare[-1] != key.rpartition(" ")[2]
        small = ENGLISH.function.intersection(bare) - {"and", "s"}
        for number in self._likeliest(keys):
            whole = self._names.keys.restore_key(number)
            if max(map(len, words)) == 1 and f" {' '.join(bare)} " not in f" {whole} ":
                continue  # without its small word, AT&T is a mere letter
            if not is_about(whole, key) and (derivation := self._derivation(words, self._tokens(number))):
                if has_form and bare_words(whole)[-1] == whole.split()[-1]:
                    derivation[Route.FORM_ADDED] = 1
                derivation[Route.PADDED] = not small.issubset(whole.split())
                yield number, derivation

    def joined(self, words: list[str]) -> list[str]:
        """Join neighbouring words that the KB writes as one, such as "xr 200"."""
        result: list[str] = []
        for word in words:
            if result and self.is_split(result[-1], word):
                result[-1] += word
            else:
                result.append(word)
        return result

    def is_split(self, word: str, following: str) -> bool:
        """Whether the two are halves of one of the KB's words, as in "sw 8" and "Home Jet"."""
        if word[-1].isdigit() == following[0].isdigit() and (word[-1].isdigit() or not self.is_small):
            return False
        keys = self.words.keys_with(word + following).exact
        return bool(keys) and not (self.words.keys_with(word).exact & self.words.keys_with(following).exact & keys)

    def is_whole(self, keys: frozenset[int], words: int) -> bool:
        """Whether one of the keys has no more words than this."""
        return bool((sizes(self._names.first_word, np.fromiter(keys, np.int64)) <= words).any())

    def _likeliest(self, keys: frozenset[int]) -> list[int]:
        """All the keys, or if there are too many, the most popular and the shortest."""
        if len(keys) <= _KEPT:
            return sorted(keys)
        numbers = np.sort(np.fromiter(keys, np.int64))
        standing, lengths = -self._names.standing[numbers], sizes(self._names.first_word, numbers)
        orders = np.lexsort((lengths, standing)), np.lexsort((standing, lengths))
        return np.union1d(*(numbers[order[:_KEPT_OF_MANY]] for order in orders)).tolist()

    def _derivation(self, words: list[str], tokens: list[_Token]) -> Derivation:
        """Align the words with a key's tokens. The result is empty unless each word gets a token of its own.

        A middle initial needs none, if the key has no middle name.
        """
        found: Derivation = {}
        free, places = {place: token.stem for place, token in enumerate(tokens)}, []
        for number, word in enumerate(words):
            for part in map(stem, spaced(word).split()):
                place, route = self._place(word, part, free, number < len(words) - 1)
                if place is not None:
                    places.append(place)
                    del free[place]
                    found |= {route: 1} if route else {}
                elif not (len(word) == 1 and word.isalpha() and 0 < number < len(words) - 1 and len(free) < 2):
                    return {}
        low, high, weights = min(places), max(places), [token.weight for token in tokens]
        is_in_order = places == sorted(places)
        is_run = is_in_order and high - low + 1 == len(places)
        return found | {
            Route.DERIVED: 1,
            Route.SAID: sum(weights[place] for place in places) / sum(weights),
            Route.BARE: not free,
            Route.OPENING: is_run and low == 0,
            Route.CLOSING: is_run and high == len(tokens) - 1,
            Route.REORDERED: not is_in_order,
            Route.RAREST_SAID: max(weights[place] for place in places) == max(weights),
            Route.VARIANT_UNSAID: any(place + 1 in free and tokens[place + 1].is_variant for place in places),
            Route.OBJECT: tokens[low].is_object,
        }

    def _place(self, word: str, part: str, free: dict[int, str], is_given: bool) -> tuple[int | None, Route | None]:
        for place, token in free.items():
            if token == part:
                return place, None
        others = self.words.keys_with(word).others
        for place, token in free.items():
            if code(token) in others and token != stem(word):
                return place, Route.MENDED
            if is_given and word.isalpha() and (token[0] == word or token in map(stem, _NICKNAMES.get(word, ()))):
                return place, Route.INITIALLED
        return None, None


def is_about(key: str, name: str) -> bool:
    """Whether a key is of something that only has to do with the name, as lactose intolerance has with lactose."""
    return _is_relational(key) and not _is_relational(name)


@lru_cache(_CACHED_KEYS)
def _is_relational(key: str) -> bool:
    return not words_with_role("relational").keys().isdisjoint(map(stem, key.split()))


def _is_short_given_name(word: str) -> bool:
    return (len(word) == 1 and word.isalpha()) or word in _NICKNAMES


def _tokens(key: str) -> list[_Token]:
    tokens: list[_Token] = []
    is_object = False
    for word in bare_words(key):
        is_object |= bool(tokens) and word in ENGLISH.prepositions
        for part in spaced(word).split() if word not in ENGLISH.function else ():
            is_number = part.isdigit()
            weight = _WEIGHT_OF_NUMBER if is_number else max(_COMMONEST_ZIPF - lexicon().word(part).zipf, 0.5)
            tokens.append(
                _Token(stem(part), weight, is_object, is_number or part in ENGLISH.editions or len(part) == 1)
            )
    return tokens
