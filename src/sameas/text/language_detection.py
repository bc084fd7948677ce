"""Telling which language a text is in."""

from collections import Counter
from functools import cache
from itertools import chain

import marisa_trie

from sameas.text.languages import ENGLISH, Language, words_with_role
from sameas.text.lexicon import cached_list, frequent_words, lexicon
from sameas.text.words import WORD, fold_word

_SAMPLED_CHARACTERS, _SAMPLED_WORDS = 2000, 40
_ENGLISH_ZIPF, _LEAST_KNOWN = 3.0, 0.5
# In tenths of a Zipf: another language must be a thousand times as likely, since "met" is Dutch too.
_ENGLISH_LEAD = 30


def language_of(text: str) -> Language:
    """The language with most of the text's function words, if it has two. A short text may need its other words."""
    known, sample = words_with_role("function"), text[:_SAMPLED_CHARACTERS]
    votes = Counter(chain.from_iterable(filter(None, map(known.get, sample.lower().split()))))
    best = max(votes, key=lambda language: (votes[language], language is ENGLISH), default=ENGLISH)
    if votes[best] > 1:
        return best
    words = [word for word in WORD.findall(sample)[:_SAMPLED_WORDS] if word.isalpha()]
    is_sentence = sample.rstrip().endswith(tuple(".!?")) and any(map(str.islower, words)) and not votes[ENGLISH]
    # Names in Latin letters say nothing of the language of a list or of a table's row.
    telling = [word for word in words if is_sentence or word.islower() or not fold_word(word).isascii()]
    return _likeliest(words) if _looks_foreign(telling) else ENGLISH


def _looks_foreign(words: list[str]) -> bool:
    """Whether half of the longer words are rare in English."""
    entries = [lexicon().word(word) for word in words if len(word) > 3]
    return 0 < len(entries) <= 2 * sum(entry.zipf < _ENGLISH_ZIPF and not entry.is_ordinary for entry in entries)


def _likeliest(words: list[str]) -> Language:
    """By the words' frequencies. A language must know half of them, or a text in some other would be given to it."""
    zipfs, known = Counter({0: _ENGLISH_LEAD}), Counter[int]()
    for word in words:
        for number, tenths in _frequencies().get(word.casefold(), ()):
            zipfs[number] += tenths
            known[number] += 1
    best = max(range(len(_languages())), key=zipfs.__getitem__)
    return _languages()[best] if known[best] >= max(2, _LEAST_KNOWN * len(words)) else ENGLISH


@cache
def _languages() -> list[Language]:
    """Those that running text can be read in. English comes first."""
    return list(dict.fromkeys([ENGLISH, *(one for some in words_with_role("function").values() for one in some)]))


@cache
def _frequencies() -> marisa_trie.RecordTrie:
    """For each common word, the numbers of its languages, with ten times its Zipf frequency in each."""
    codes = [language.code for language in _languages()]

    def build() -> bytes:
        listed = ((number, entry) for number, code in enumerate(codes) for entry in frequent_words(code, "small"))
        rows = ((word, (number, round(10 * zipf))) for number, (word, zipf) in listed)
        return marisa_trie.RecordTrie("BB", rows).tobytes()

    trie = marisa_trie.RecordTrie("BB")
    trie.frombytes(cached_list("frequencies", " ".join(codes), build, __name__))
    return trie
