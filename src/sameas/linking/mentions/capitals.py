"""Which of a text's capital letters mark names, and which only open a sentence or belong to a headline."""

import re
from functools import cached_property

from sameas.text.language_detection import language_of
from sameas.text.lexicon import is_everyday, lexicon
from sameas.text.words import WORD

_SHORTEST_HEADLINE = 4
_SENTENCE_BREAK = re.compile(r"[.!?:…][\s\"'”’»)\]]|[\t\"“„«¿¡•|*#>]|\n\s*\n|\s(?:--?|[–—])\s|\s['‘]")


class Capitals:
    """A text's words, and which of their capitals mean something."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, list(WORD.finditer(text))
        self.language, self.is_caseless = language_of(text), text.islower()
        self.lexicon = lexicon(self.language)
        self.lower_case = {word[0] for word in self.words if word[0].islower()}
        # For each word, whether it opens a sentence.
        self.opens = [True, *map(self._breaks, self.words, self.words[1:])][: len(self.words)]
        self.in_headline = self._headlines()

    @cached_property
    def marked(self) -> set[str]:
        """The words, in lower case, that somewhere have a capital which nothing else explains."""
        return {word[0].lower() for word in self.words if word[0][0].isupper() and word.start() not in self.forced}

    @cached_property
    def forced(self) -> set[int]:
        """The starts of the words that would have a capital even if they were no names."""
        flagged, always = zip(self.words, self.opens, self.in_headline, strict=True), self.language.capitalises_nouns
        return {word.start() for word, opens, in_title in flagged if opens or in_title or always}

    def is_everyday(self, word: str) -> bool:
        return is_everyday(word, self.language)

    def is_incidental(self, start: int, end: int) -> bool:
        """Whether the span is an everyday word that has a capital only because of where it stands."""
        word = self.text[start:end].lower()
        return start in self.forced and word not in self.marked and self.is_everyday(word)

    def is_unmarked(self, start: int, end: int) -> bool:
        """Whether nothing in how the span is typed shows it to be a name."""
        typed = self.text[start:end]
        if any(map(str.isdigit, typed)) or not typed[1:].islower():
            return False
        if typed.islower() or start not in self.forced or typed.lower() in self.marked:
            return typed.islower()
        entry = self.lexicon.word(typed)
        return " " in typed or (entry.is_ordinary and entry.given + entry.family < 2)

    def is_mid_sentence(self, word: str) -> bool:
        """Whether the word somewhere has a capital straight after a word in lower case, or after a title."""
        return word in self._mid_sentence

    @cached_property
    def _mid_sentence(self) -> set[str]:
        pairs, titles = zip(self.words, self.words[1:], strict=False), self.language.titles
        return self.marked & {
            word[0].lower()
            for before, word in pairs
            if word[0][0].isupper()
            and (before[0].lower() in titles or (before[0].islower() and before.end() + 1 == word.start()))
        }

    def _breaks(self, before: re.Match[str], word: re.Match[str]) -> bool:
        gap = self.text[before.end() : word.start()]
        if gap == " " or (gap in (". ", ".") and self.is_clipped(before[0])):
            return False
        # A line that was wrapped ends in a word in lower case, or in a comma.
        if "\n" in gap and not before[0].islower() and "," not in gap:
            return True
        return bool(_SENTENCE_BREAK.search(gap))

    def _headlines(self) -> list[bool]:
        """For each word, whether its sentence is in Title Case or in capitals."""
        flags: list[bool] = []
        starts = [number for number, opens in enumerate(self.opens) if opens]
        for start, stop in zip(starts, [*starts[1:], len(self.words)], strict=False):
            words = [word[0] for word in self.words[start:stop]]
            is_headline = not any(word.islower() and len(word) > 4 for word in words) and self._reads_as_headline(words)
            flags += [is_headline] * len(words)
        return flags

    def _reads_as_headline(self, words: list[str]) -> bool:
        capitalised, small = [word for word in words if word[0].isupper()], self.language.lower_in_headlines
        if len(capitalised) > 1 and all(map(str.isupper, capitalised)) and not any(map(str.islower, words)):
            return True
        if len(capitalised) < _SHORTEST_HEADLINE or any(word.islower() and word not in small for word in words):
            return False
        generic = sum(self.is_generic(word.lower()) for word in capitalised[1:] if word.istitle())
        return 4 * generic >= len(capitalised) - 1

    def is_generic(self, word: str) -> bool:
        """Whether it is an everyday word that is seldom part of a name."""
        return is_everyday(word) and word not in self.language.often_in_names

    def is_clipped(self, word: str) -> bool:
        return word[0].isupper() and (len(word) == 1 or word.lower() in self.language.clipped)
