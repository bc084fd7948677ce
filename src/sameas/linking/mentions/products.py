"""Products, as customers type them: in any case, with slips, and with model numbers spaced anyhow."""

import re
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_lowercase

from sameas.kb.names import NameIndex
from sameas.linking.mentions import Span, with_others
from sameas.text.english import COMMON_WORDS
from sameas.text.english_vocabulary import LEGAL_FORMS, TITLES, is_everyday
from sameas.text.given_names import GIVEN_NAMES
from sameas.text.model_numbers import is_model_number, model_numbers, spaced
from sameas.text.words import fold, fold_word

_LONGEST_NAME, _SHORTEST_SLIP, _LONGEST_SLIP = 24, 5, 20
_CACHED = 1 << 15
_BREAKS_NAME = re.compile(r"[;!?\t\n]|[.,:]\s")
_ADDRESSES = re.compile(r"(?i)\b(?:hi|hello|dear|thanks|thank you|regards|cheers|sincerely|wishes),?\s+$")
# "Plus" and "max" are also ordinary words.
_EDITION = re.compile(r" (?:(?i:pro|mini|lite|ultra|xl|se)|Plus|PLUS|Max|MAX|II+)\b")

_PAPERWORK = r"order|invoice|ticket|rma|serial|tracking|account|reference|ref"
# "Order XR-500" may ask for a product, so without a word such as "number" it takes five digits to make a reference.
_REFERENCE = re.compile(
    rf"(?i)\b(?:(?:{_PAPERWORK})\b(?:(?: (?:number|no|id)\b\.?(?: is)?:? ?#?| ?#) ?|:? (?=(?:[a-z-]{{0,9}}\d){{5}}))"
    r"|error(?: code)?:? )[a-z-]{0,9}\d[\w-]*"
)


class Products:
    def __init__(self, names: NameIndex) -> None:
        self._names, self._keys = names, names.keys
        self._readings = lru_cache(_CACHED)(self._read)

    def spans(self, text: str, words: list[re.Match[str]], in_kb: list[Span], names: list[Span]) -> list[Span]:
        """The catalogue's products, model numbers that it lacks, and the rules' `names` that may be products."""
        models = [found.span() for found in model_numbers(text)]
        # "XR-200" is no part of "XR-200-B" or "XR-200 Pro", which are other products.
        whole = [(start, edition.end() if (edition := _EDITION.match(text, end)) else end) for start, end in models]
        inside = {place for start, end in whole for place in range(start + 1, end)}
        plain, names = set(in_kb), sorted(names, key=lambda span: (span[0] - span[1], span))
        others = (span for span in names if span in plain or _may_be_product(text, *span))
        references = {place for found in _REFERENCE.finditer(text) for place in range(*found.span())}
        unknown = [span for span in (*whole, *others) if span in plain or references.isdisjoint(range(*span))]
        found = with_others(list(self._known(text, words, inside)), unknown, len(text))
        # In "Norwave router XR-500" the number says which product it is.
        starts = {start for start, _ in models}
        return [(start, end) for start, end in found if end + 1 not in starts or _has_digit(text[start:end])]

    def meant(self, key: str) -> str | None:
        """The key that a folded name is a way of typing, if any."""
        words = key.split()
        return next((found for length, found in self._matches(words[:_LONGEST_NAME]) if length == len(words)), None)

    def _known(self, text: str, words: list[re.Match[str]], inside: set[int]) -> Iterator[Span]:
        folded, free = [fold_word(word[0]) for word in words], 0
        for number, word in enumerate(words):
            if number < free or word.start() in inside:
                continue
            for length, key in self._matches(folded[number : number + _LONGEST_NAME]):
                start, end = word.start(), words[number + length - 1].end()
                end += text.startswith(")", end) and text.count("(", start, end) > text.count(")", start, end)
                if end not in inside and self._is_name(text[start:end], key):
                    yield start, end
                    free = number + length
                    break

    def _is_name(self, typed: str, key: str) -> bool:
        """A name that is one plain word is left to the rules."""
        if " " not in key and not _has_digit(key):
            return False
        if key.isdigit():
            return typed == key and len(key) > 4
        return self._names.is_spelt(self._keys[key], typed) or not (
            _BREAKS_NAME.search(typed) or COMMON_WORDS.issuperset(key.split())
        )

    def _matches(self, words: list[str]) -> list[tuple[int, str]]:
        """The keys that the first words spell, with how many words each takes. The longest and least mended first."""
        found, waiting = [], [(0, "", 0)]
        while waiting:
            length, key, slips = waiting.pop()
            if key in self._keys:
                found.append((-length, slips, key != " ".join(words[:length]), key))
            for step in range(1, min(3, len(words) - length) + 1):
                typed = words[length : length + step]
                if step > 1 and not _is_split_model(typed):
                    continue
                for longer, is_slip in self._readings(key, "".join(typed)):
                    if slips + is_slip <= 1 + length // 2:
                        waiting.append((length + step, longer, slips + is_slip))
        # One word with a slip is too little to go by.
        return [(-length, key) for length, slips, _, key in sorted(found) if slips < -length]

    def _read(self, before: str, word: str) -> list[tuple[str, bool]]:
        """The ways in which a word continues the start of a key, and whether each mends a slip."""
        start = f"{before} " if before else ""
        forms = (word, spaced(word), word.removesuffix("s") if before and len(word) > 3 else word)
        exact = [(start + form, False) for form in dict.fromkeys(forms) if self._is_words_of_key(start + form)]
        if exact or not (_SHORTEST_SLIP <= len(word) <= _LONGEST_SLIP and word.isalpha()) or is_everyday(word):
            return exact
        return [(start + form, True) for form in self._mended(start, word) if self._is_words_of_key(start + form)]

    def _mended(self, start: str, word: str) -> list[str]:
        """The word with one slip undone, other than in its first letter."""
        forms = set()
        for cut in range(1, len(word) + 1):
            head, tail = word[:cut], word[cut:]
            if not self._starts_key(start + head):
                break
            forms |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
            forms |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
        return sorted(forms)

    def _starts_key(self, start: str) -> bool:
        return next(self._keys.iteritems(start), None) is not None

    def _is_words_of_key(self, start: str) -> bool:
        return start in self._keys or self._starts_key(f"{start} ")


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_split_model(words: list[str]) -> bool:
    """As in "sw 8" for SW8."""
    return len(words[0]) < 5 and words[0] not in COMMON_WORDS and is_model_number("".join(words))


def _may_be_product(text: str, start: int, end: int) -> bool:
    """The people and firms of greetings and signatures are not."""
    words, before = fold(text[start:end]).split() or [""], text[max(0, start - 24) : start]
    is_person = words[0] in GIVEN_NAMES or _ADDRESSES.search(before) or TITLES.intersection(fold(before).split()[-1:])
    return not (is_person or words[-1] in LEGAL_FORMS)
