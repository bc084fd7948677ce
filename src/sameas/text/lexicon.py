"""What a language says of a word: how frequent it is, and whether it is an ordinary word or a person's name.

The lists come from wordfreq, simplemma and Faker. They are slow to import, so they are merged once into the cache.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules
from typing import NamedTuple

import marisa_trie

from sameas.runtime.cache import cached_bytes
from sameas.text.languages import ENGLISH, Language
from sameas.text.words import fold_word, storable

_SOURCES = ("wordfreq", "simplemma", "faker", __name__, "sameas.text.words")
_LEAST_ZIPF, _EVERYDAY_ZIPF = 1.8, 3.0
_CACHED_WORDS = 1 << 16


class Word(NamedTuple):
    zipf: float = 0.0
    """The decimal logarithm of its uses in a billion words, in any case."""
    is_ordinary: bool = False
    """Whether the dictionary has it in lower case."""
    is_proper: bool = False
    """Whether the dictionary has it with a capital."""
    given: int = 0
    family: int = 0
    """How many countries' lists have it as a given name, and as a surname."""

    @property
    def is_only_ordinary(self) -> bool:
        return self.is_ordinary and not self.is_proper


class Lexicon:
    def __init__(self, language: str) -> None:
        self._words = marisa_trie.RecordTrie("B??BB")
        self._words.frombytes(cached_list("lexicon", language, lambda: _merged(language)))
        self.word = lru_cache(_CACHED_WORDS)(self._look_up)

    def _look_up(self, typed: str) -> Word:
        for tenths, *rest in self._words.get(storable(fold_word(typed)), ()):
            return Word(tenths / 10, *rest)
        return Word()


@cache
def _lexicon(code: str) -> Lexicon:
    return Lexicon(code)


def lexicon(language: Language = ENGLISH) -> Lexicon:
    return _lexicon(language.code)


@lru_cache(_CACHED_WORDS)
def is_everyday(word: str, language: Language = ENGLISH) -> bool:
    """Whether a word in lower case is a frequent one of the dictionary, and not also a usual given name."""
    entry = lexicon(language).word(word)
    return word in language.everyday or (entry.is_only_ordinary and entry.zipf >= _EVERYDAY_ZIPF and entry.given < 2)


def cached_list(name: str, language: str, build: Callable[[], bytes], *modules: str) -> bytes:
    """What `build` makes of the word lists. It is made again if they change, or one of these `modules` does."""
    stamps = [Path(spec.origin or "").stat() for spec in map(find_spec, (*_SOURCES, *modules)) if spec]
    digest = hashlib.sha256(repr([name, language, *((stamp.st_size, stamp.st_mtime) for stamp in stamps)]).encode())
    return cached_bytes(f"lexicon-{digest.hexdigest()[:16]}", build)


def frequent_words(language: str, wordlist: str = "best") -> Iterator[tuple[str, float]]:
    """In lower case, with their Zipf frequencies, the commonest first."""
    import wordfreq

    for centibels, listed in enumerate(wordfreq.get_frequency_list(language, wordlist)):
        if (zipf := 9 - centibels / 100) < _LEAST_ZIPF:
            return
        yield from ((word, zipf) for word in listed)


def _merged(language: str) -> bytes:
    from simplemma.strategies import DefaultDictionaryFactory

    lemmas, words = DefaultDictionaryFactory().get_dictionary(language), dict[str, tuple[int, bool, bool]]()
    for word, zipf in frequent_words(language):
        entry = round(10 * zipf), lemmas.get(word, "").islower(), lemmas.get(word.title(), "").istitle()
        words.setdefault(fold_word(word), entry)
    given, family = _person_names("first_names"), _person_names("last_names")
    rows = (
        (word, (*words.get(word, (0, False, False)), given[word], family[word])) for word in {*words, *given, *family}
    )
    return marisa_trie.RecordTrie("B??BB", rows).tobytes()


@cache
def _person_names(kind: str) -> Counter[str]:
    people, counts = import_module("faker.providers.person"), Counter[str]()
    for locale in iter_modules(people.__path__):
        provider = import_module(f"{people.__name__}.{locale.name}").Provider
        if not isinstance(names := getattr(provider, kind), property):
            counts.update({fold_word(name) for name in names})
    return counts
