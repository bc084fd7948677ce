"""Runs of words that all belong to one name of the KB, in any case and order.

Capitals do not mark them, and many are no mentions. So they are only proposed, and are reported if they link.
"""

import re
from collections.abc import Iterator

from sameas.linking.candidates.matcher import NameMatcher
from sameas.linking.candidates.routes import Route
from sameas.linking.mentions import Span
from sameas.linking.mentions.capitals import Capitals
from sameas.text.figures.model_numbers import is_model_number, singular_model
from sameas.text.languages import ENGLISH
from sameas.text.legal_forms import legal_words
from sameas.text.words import UNSPACED, fold, fold_word

_LONGEST = 12
_JOINS = re.compile(r"[ \xa0]?[-/&'’+][ \xa0]?|[ \xa0]{1,2}|\.| &amp; |\" ")
_INITIALS = re.compile(r"(?:[A-Z](?:&?[A-Z]){1,5}|[a-z](?:&?[a-z]){1,5})\b")
_MOST_KEYS, _FREQUENT_ZIPF, _FUNCTION_ZIPF = 40, 3.8, 5.7


class Phrases:
    def __init__(self, matcher: NameMatcher) -> None:
        self._keys, self._proper_names = matcher.kb.names.keys, matcher.proper_names
        self._variants, self._derived = matcher.variants, matcher.derived

    def __call__(self, capitals: Capitals) -> Iterator[Span]:
        """The longest at each place, from left to right."""
        words, number = capitals.words, 0
        folded = [fold_word(word[0]) for word in words]
        while number < len(words):
            word, last = words[number], None
            if capitals.text.startswith("&", word.end()) or not self._is_stop_word(capitals, word[0]):
                runs = reversed(list(self._runs(capitals, folded, number)))
                last = next((run[0] for run in runs if self._is_specific(capitals, folded, number, *run)), None)
                if last is not None:
                    yield word.start(), words[last].end()
                elif (found := _INITIALS.match(capitals.text, word.start())) and self._is_acronym(capitals, found[0]):
                    yield found.span()
            number = 1 + (number if last is None else last)

    def _is_stop_word(self, capitals: Capitals, typed: str) -> bool:
        """A function word starts no phrase. Nor, if the KB has proper names, does a frequent word in lower case."""
        if not self._proper_names or capitals.is_caseless or not typed.islower():
            return typed in ENGLISH.function
        return (entry := capitals.lexicon.word(typed)).is_only_ordinary and entry.zipf >= _FREQUENT_ZIPF

    def _is_acronym(self, capitals: Capitals, typed: str) -> bool:
        """Whether it abbreviates a key, for words that the other rules miss, such as "WHO", "L&G" or "nasa"."""
        if "&" in typed and any(derivation[Route.BARE] for _, derivation in self._derived(fold(typed))):
            return True
        if typed.islower() and (len(typed) < 3 or self._proper_names or capitals.lexicon.word(typed).is_ordinary):
            return False
        return bool(self._variants.acronym(typed.lower().replace("&", ""), "&" in typed))

    def _runs(self, capitals: Capitals, folded: list[str], first: int) -> Iterator[tuple[int, frozenset[int]]]:
        """The last word of each run from `first`, and the keys that hold all its words."""
        words, keys, number = capitals.words, None, first
        if folded[first] in ENGLISH.function or UNSPACED.match(folded[first]):
            return

        def goes_on(place: int) -> bool:
            gap = (capitals.text, words[place].end(), words[place + 1].start()) if place + 1 < len(words) else None
            return bool(gap and _JOINS.fullmatch(*gap))

        while number < first + _LONGEST:
            if (word := singular_model(folded[number])) not in ENGLISH.inside_names:
                if goes_on(number) and self._derived.is_split(word, folded[number + 1]):
                    word, number = word + folded[number + 1], number + 1
                found = self._derived.words.keys_with(word).keys
                if not (keys := found if keys is None else keys & found):
                    return
                yield number, keys
            elif not self._may_join(folded[first : number + 1]):
                return
            if not goes_on(number):
                return
            number += 1

    def _may_join(self, words: list[str]) -> bool:
        """Whether a phrase may go on past the small word that ends `words`: a key has it there, or people add it."""
        if words[-1] in ENGLISH.added_to_names or words[-2:] == ["of", "the"]:
            return True
        return self._opens_key(" ".join(words))

    def _is_specific(self, capitals: Capitals, folded: list[str], first: int, last: int, keys: frozenset[int]) -> bool:
        """Whether a run of words is specific enough to propose. `keys` are those that hold all its words."""
        typed = capitals.text[capitals.words[first].start() : capitals.words[last].end()]
        words = [word for word in folded[first : last + 1] if word not in ENGLISH.inside_names]
        is_key = " ".join(folded[first : last + 1]) in self._keys
        if len(typed) < 2 or all(word in ENGLISH.calendar or word.isdigit() for word in words):
            return is_key and typed.isdigit() and len(typed) > 4
        if typed.islower() and ENGLISH.common.issuperset(words) and not (is_key and capitals.is_caseless):
            return False
        if len(words) > 1:
            return is_key or len(keys) <= _MOST_KEYS or self._derived.is_whole(keys, len(words))
        if capitals.lexicon.word(words[0]).zipf > _FUNCTION_ZIPF and not typed.isupper():
            return False
        is_ordinary = capitals.lexicon.word(words[0]).is_only_ordinary
        if is_key:
            return not (self._proper_names and typed.islower() and is_ordinary and not capitals.is_caseless)
        return self._is_short_name(capitals, words[0], typed, keys)

    def _is_short_name(self, capitals: Capitals, word: str, typed: str, keys: frozenset[int]) -> bool:
        """Whether one word may stand for a longer name that has it."""
        entry, exact = capitals.lexicon.word(word), self._derived.words.keys_with(word).exact
        if (entry.is_ordinary and not exact) or word in legal_words() or word in ENGLISH.common:
            return False
        if typed.isupper() and self._opens_key(word):  # 3M
            return len(keys) <= _MOST_KEYS
        if len(word) < 3 or not (word.isalpha() or is_model_number(singular_model(word))):
            return False
        if self._derived.is_whole(exact or keys, 1):
            return not (self._proper_names and entry.is_only_ordinary)
        if entry.is_only_ordinary and not (entry.family and word in capitals.marked):
            return self._derived.is_small and (entry.zipf < _FREQUENT_ZIPF or self._opens_key(word))
        return len(keys) <= _MOST_KEYS

    def _opens_key(self, start: str) -> bool:
        return any(next(self._keys.iteritems(f"{article}{start} "), None) for article in ("", "the "))
