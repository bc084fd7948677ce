"""Keys that a name may stand for, though the KB does not have it as typed."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from itertools import islice

from sameas.kb.store.segment import Segment
from sameas.text.abbreviations import acronyms
from sameas.text.languages import ENGLISH
from sameas.text.typos import unswapped

_KEPT = 4
_KEYS_READ = 100
IRREGULAR_DEMONYMS = ENGLISH.section("irregular_demonyms")
_DEMONYM_ENDINGS, _SHORT_WORDS = ENGLISH.listed("demonym_endings"), ENGLISH.section("short_words")
_LONG_WORDS = {word: short for short, word in _SHORT_WORDS.items()}


def may_be_demonym(word: str) -> bool:
    """Whether a word in lower case has the shape of one for a place's people."""
    return word in IRREGULAR_DEMONYMS or bool(ENGLISH.patterns["demonym"].fullmatch(word))


class Variants:
    def __init__(self, kb: Segment) -> None:
        self._keys, self._postings, self._standing = kb.names.keys, kb.names.postings, kb.names.standing
        self._kb, self._prominent = kb, kb.prominent[0].split("\n")
        by_letter = defaultdict(list)
        for key in self._prominent:
            by_letter[key[:1]].append(key)
        self._by_letter = {letter: "\n".join(keys) for letter, keys in by_letter.items()}

    @cached_property
    def _by_initials(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for key in self._prominent:
            for form in acronyms(key):
                found[form].append(key)
        return found

    def _best(self, keys: list[str], keep: int = _KEPT) -> list[int]:
        if not keys:
            return []
        numbers = [number for number in map(self._keys.get, dict.fromkeys(keys)) if number is not None]
        return sorted(numbers, key=self._standing.item, reverse=True)[:keep]

    def _prominent_from(self, start: str) -> list[str]:
        return self._prominent[bisect_left(self._prominent, start) : bisect_left(self._prominent, start + "\U0010ffff")]

    def is_prominent(self, key: str) -> bool:
        place = bisect_left(self._prominent, key)
        return self._prominent[place : place + 1] == [key]

    def respelt(self, key: str) -> list[int]:
        """Other spellings, as in "Mt. Pleasant" for Mount Pleasant, "the Hague" for Hague, "De Kalb" for DeKalb."""
        words = key.split()
        if len(words) < 2:
            return []
        forms = [
            *(" ".join(others.get(word, word) for word in words) for others in (_SHORT_WORDS, _LONG_WORDS)),
            key.replace(" ", ""),
            key.removeprefix("the "),
        ]
        return self._best([form for form in (*forms, key.removesuffix(" s")) if form != key])

    def mistyped(self, key: str) -> list[int]:
        return self._best(unswapped(key))

    def clipped(self, key: str) -> list[int]:
        """As in "Calif." and "W. Va.": each word keeps its first letter, and its next ones or its last."""
        words = key.split()
        if not 0 < len(words) <= 3 or len(key) > 10:
            return []
        patterns = [
            rf"(?:{re.escape(word)}\w*|{r'[a-z]*'.join(map(re.escape, word))})" if word.isalpha() else re.escape(word)
            for word in words
        ]
        found = re.findall(rf"^{' '.join(patterns)}$", self._by_letter.get(key[0], ""), re.MULTILINE)
        return self._best([other for other in found if other != key], 3 * _KEPT)

    def acronym(self, key: str, has_and: bool = False) -> list[int]:
        """With an ampersand, "T&T" may be Trinidad and Tobago, but "H&M" is not Heroica Matamoros."""
        keys = self._by_initials.get(key.replace(" ", ""), [])
        return self._best(
            [other for other in keys if not has_and or " and " in other or self._has_and(other)], 2 * _KEPT
        )

    def _has_and(self, key: str) -> bool:
        """Whether its entity's name has an ampersand, which keys leave out."""
        bearers = self._kb.names.entity[self._postings(self._keys[key]) if key in self._keys else slice(0)]
        return any("&" in self._kb.name[entity] for entity in bearers[:_KEPT])

    def adjective(self, key: str) -> list[int]:
        """The places that a demonym may be of, as Canada is for "Canadians"."""
        singular = key.removesuffix("s")
        if irregular := IRREGULAR_DEMONYMS.get(key) or IRREGULAR_DEMONYMS.get(singular):
            return self._best([irregular])
        found = [singular] if singular != key else []
        for ending in filter(singular.endswith, _DEMONYM_ENDINGS):
            if len(root := singular.removesuffix(ending)) >= 3:
                found += [root] if len(root) > 3 else []
                found += [other for other in self._prominent_from(root) if len(other) <= len(root) + 2]
        if len(singular) > 4:
            found += [
                other for other in self._prominent_from(singular) if other[len(singular) :] in ENGLISH.land_endings
            ]
        return self._best([other for other in found if other != key])

    def longer(self, key: str) -> list[int]:
        """As in "Madison" for Madison County: names with one more word."""
        start = f"{key} "
        found = [n for other, n in islice(self._keys.iteritems(start), _KEYS_READ) if " " not in other[len(start) :]]
        if len(found) < 2:
            return found
        most_shared = sorted(found, key=lambda number: (postings := self._postings(number)).start - postings.stop)
        return list({*most_shared[:2], *sorted(found, key=self._standing.item, reverse=True)[:2]})

    def shorter(self, key: str) -> list[int]:
        """As in "Greer Station" for Greer: the longest names at either end."""
        words = key.split()[:12]
        found = []
        for ends in ([words[cut:] for cut in range(1, len(words))], [words[:-cut] for cut in range(1, len(words))]):
            parts = (" ".join(part) for part in ends if not ENGLISH.function.issuperset(part))
            found += list(islice((part for part in parts if len(part) > 2 and part in self._keys), 2))
        return self._best(found)
