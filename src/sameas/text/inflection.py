"""The forms that a word may be an inflection or a respelling of.

simplemma's dictionary knows changes of stem, as in "Pradze" for Praga. It lacks most names, so the regular endings of
each language's file are tried too. Some results are no words: the caller keeps those that a KB has.
"""

from functools import cache, lru_cache

import marisa_trie

from sameas.text.languages import Language
from sameas.text.lexicon import cached_list, frequent_words, lexicon
from sameas.text.words import fold_word

_SHORTEST_STEM, _SHORTEST_WORD = 3, 3
_CACHED_WORDS = 1 << 16


@lru_cache(_CACHED_WORDS)
def base_forms(typed: str, language: Language) -> tuple[str, ...]:
    """Folded, and starting with the word itself."""
    word, spelling = fold_word(typed), language.section("spelling")
    forms = [word]
    if len(word) >= _SHORTEST_WORD and (typed.islower() or spelling.get("declines_names")):
        forms += _lemmas_of(word, language) if typed.islower() or not _is_feminine(typed, language) else ()
        forms += [
            word.removesuffix(ending) + base
            for ending, base in _endings(language)
            if word.endswith(ending) and len(word) - len(ending) + len(base) >= _SHORTEST_STEM
        ]
    for letter, digraph in spelling.get("digraphs", {}).items():
        plain = fold_word(letter)
        forms += [form.replace(digraph, plain) for form in forms if digraph in form]
        forms += [form.replace(plain, digraph) for form in forms if letter in typed.lower()]
    return tuple(dict.fromkeys(forms))


def is_common_noun(typed: str, language: Language) -> bool:
    """For a language whose nouns all have capitals: whether it is also a verb, or has a plural that names lack."""
    word = fold_word(typed)
    plurals = (word + ending for ending in language.section("spelling").get("plurals", "").split())
    return lexicon(language).word(word).is_ordinary or any(word in _lemmas_of(form, language) for form in plurals)


def _is_feminine(typed: str, language: Language) -> bool:
    """The dictionary lists a woman's surname under the man's."""
    return typed.lower().endswith(tuple(language.section("spelling").get("feminine_surnames", "").split()))


@cache
def _endings(language: Language) -> list[tuple[str, str]]:
    """Pairs of an inflected ending and the ending of the base form."""
    return [
        (fold_word(ending).lstrip("-"), fold_word(base).lstrip("-"))
        for base, endings in language.section("endings").items()
        for ending in endings.split()
    ]


def _lemmas_of(word: str, language: Language) -> list[str]:
    return [lemma.decode() for lemma in _lemmas(language.code).get(word, ())]


@cache
def _lemmas(code: str) -> marisa_trie.BytesTrie:
    """Of the language's frequent words only. The whole Polish dictionary takes seconds and 400 MB to load."""

    def build() -> bytes:
        from simplemma.strategies import DefaultDictionaryFactory

        dictionary = DefaultDictionaryFactory().get_dictionary(code)
        lemmas = ((word, dictionary.get(form)) for word, _ in frequent_words(code) for form in (word, word.title()))
        pairs = {(fold_word(word), fold_word(lemma)) for word, lemma in lemmas if lemma}
        return marisa_trie.BytesTrie((word, lemma.encode()) for word, lemma in pairs if word != lemma).tobytes()

    trie = marisa_trie.BytesTrie()
    trie.frombytes(cached_list("lemmas", code, build, __name__))
    return trie
