"""What capital letters say about where names begin and end, whether or not the KB has them."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from sameas.linking.mentions import Span
from sameas.text.english import CALENDAR_WORDS, COMMON_WORDS, FUNCTION_WORDS
from sameas.text.english_vocabulary import (
    HEADS,
    LEGAL_FORMS,
    NOT_NAMES,
    OPENERS,
    PARTICLES,
    REGIONS,
    TITLES,
    is_everyday,
)
from sameas.text.languages import language_of
from sameas.text.lexicon import lexicon
from sameas.text.words import WORD

_LONGEST_NAME, _SHORTEST_HEADLINE = 8, 4
_SENTENCE_BREAK = re.compile(r"[.!?:…][\s\"'”’»)\]]|[\t\"“„«¿¡•|*#>]|\n\s*\n|\s(?:--?|[–—])\s|\s['‘]")
_JOINS = re.compile(r"[ \xa0'’-]| & |&|&amp;| &amp; ")
_JOINS_BY_WORD = re.compile(r" (?:of(?: the)?|for) ")
_JOINS_BY_PARTICLE = re.compile(rf" (?:(?:{'|'.join(sorted(PARTICLES))})[ -]|[dl]['’]){{1,2}}")
_CLIPPED_WORDS = frozenset(["st", "ste", "mt", "ft", "mr", "mrs", "ms", "dr", "prof", "gen", "gov", "sen", "rep"])
_CLIPPED_WORDS |= {"rev", "lt", "col", "sgt", "capt", "maj", "det", "adm", "cpl", "sens", "reps", "sr", "sra"}
_NEVER_IN_NAMES = (FUNCTION_WORDS - {"will", "s"}) | CALENDAR_WORDS | {"if", "how", "what", "when", "why", "not", "my"}
_CLIPPED_MONTHS = frozenset(["jan", "feb", "mar", "apr", "aug", "sep", "sept", "oct", "nov", "dec"])
_NUMBERED = re.compile(r"-\d{1,5}[A-Za-z]{0,3}\b(?![-.,]\d)")
_DATE_FOLLOWS = re.compile(r" ?[.\d]")
_ONLY_TITLES = TITLES - {"bishop", "general", "justice", "king", "lord", "pope", "prince", "queen", "singer"}
_LOWER_IN_HEADLINES = FUNCTION_WORDS | {"a", "after", "over", "near", "off", "out", "up", "vs", "t"}
_MONTHS_AND_NAMES = frozenset(["april", "may", "june", "august"])
_FOREIGN_FULL_NAME = re.compile(r"(?<![ァ-ヺー])[ァ-ヺー]{2,}(?:[・＝][ァ-ヺー]{2,})+")


class Part(NamedTuple):
    """A name that the KB has, or any other word with a capital."""

    start: int
    end: int
    word: str
    """In lower case."""
    is_known: bool
    is_forced: bool
    """Whether it would have a capital even if it were no name."""


class Capitals:
    """A text's words, and which of their capitals mean something."""

    def __init__(self, text: str) -> None:
        self.text, self.words = text, list(WORD.finditer(text))
        self.language, self.is_caseless = language_of(text), text.islower()
        self.lexicon = lexicon(self.language)
        self.lower_case = {word[0] for word in self.words if word[0].islower()}
        self.opens = [True, *map(self._breaks, self.words, self.words[1:])][: len(self.words)]
        self.in_headline = self._headlines()
        # German gives every noun a capital.
        self.nouns_have_them = self.language == "de"

    @cached_property
    def chosen(self) -> set[str]:
        """The words, in lower case, that somewhere have a capital which nothing else explains."""
        if self.nouns_have_them:
            return set()
        flagged = zip(self.words, self.opens, self.in_headline, strict=True)
        return {word[0].lower() for word, opens, loud in flagged if not (opens or loud) and word[0][0].isupper()}

    @cached_property
    def _forced(self) -> set[int]:
        flagged = zip(self.words, self.opens, self.in_headline, strict=True)
        return {word.start() for word, opens, loud in flagged if opens or loud or self.nouns_have_them}

    def is_everyday(self, word: str) -> bool:
        return is_everyday(word, self.language)

    def is_idle(self, start: int, end: int) -> bool:
        """Whether the span is an everyday word whose capital its place explains."""
        word = self.text[start:end].lower()
        return start in self._forced and word not in self.chosen and self.is_everyday(word)

    def is_plain(self, start: int, end: int) -> bool:
        """Whether nothing in how the span is typed shows it to be a name."""
        typed = self.text[start:end]
        if any(map(str.isdigit, typed)) or not typed[1:].islower():
            return False
        if typed.islower() or start not in self._forced or typed.lower() in self.chosen:
            return typed.islower()
        entry = self.lexicon.word(typed)
        return " " in typed or (entry.is_ordinary and entry.given + entry.family < 2)

    def is_mid_sentence(self, word: str) -> bool:
        """Whether the word somewhere has a capital straight after a word in lower case, or after a title."""
        return word in self._mid_sentence

    @cached_property
    def _mid_sentence(self) -> set[str]:
        pairs = zip(self.words, self.words[1:], strict=False)
        return self.chosen & {
            word[0].lower()
            for before, word in pairs
            if word[0][0].isupper()
            and (before[0].lower() in TITLES or (before[0].islower() and before.end() + 1 == word.start()))
        }

    def _breaks(self, before: re.Match[str], word: re.Match[str]) -> bool:
        gap = self.text[before.end() : word.start()]
        if gap == " " or (gap in (". ", ".") and _is_clipped(before[0])):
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
            is_loud = not any(word.islower() and len(word) > 4 for word in words) and _reads_as_headline(words)
            flags += [is_loud] * len(words)
        return flags


def _reads_as_headline(words: list[str]) -> bool:
    capitalised = [word for word in words if word[0].isupper()]
    if len(capitalised) > 1 and all(map(str.isupper, capitalised)) and not any(map(str.islower, words)):
        return True
    if len(capitalised) < _SHORTEST_HEADLINE or any(w.islower() and w not in _LOWER_IN_HEADLINES for w in words):
        return False
    return 4 * sum(_is_plain(word.lower()) for word in capitalised[1:] if word.istitle()) >= len(capitalised) - 1


def _is_plain(word: str) -> bool:
    """An everyday word that is seldom part of a name."""
    return is_everyday(word) and not any(word in kind for kind in (HEADS, OPENERS, TITLES, CALENDAR_WORDS))


def _is_clipped(word: str) -> bool:
    return word[0].isupper() and (len(word) == 1 or word.lower() in _CLIPPED_WORDS)


def _is_given_name(part: Part) -> bool:
    entry = lexicon().word(part.word.partition(" ")[0])
    return entry.given > (2 if entry.is_ordinary or part.is_known else 0)


def _known_and_between(parts: list[Part]) -> Iterator[Span]:
    """The KB's names, and what reads as a full name between them."""
    for is_known, grouped in groupby(parts, lambda part: part.is_known):
        group = list(grouped)
        if is_known:
            yield from ((part.start, part.end) for part in group)
        elif 1 < len(group) <= _LONGEST_NAME and not any(is_everyday(part.word) for part in group):
            yield group[0].start, group[-1].end


class NameFinder:
    """Joins the KB's names and other capitalised words into whole names, so that "Paris Hilton" is not a town."""

    def __init__(
        self, capitals: Capitals, are_related: Callable[[str, str], bool], is_people: Callable[[str], bool]
    ) -> None:
        """The two questions are put to the KB: are these names' entities connected, and is this a place's people?"""
        self._capitals, self._text = capitals, capitals.text
        self._are_related, self._is_people = are_related, is_people
        self._first_words = set[str]()

    def __call__(self, known: list[Span]) -> Iterator[Span]:
        """`known` are sorted, and do not overlap."""
        run: list[Part] = []
        for part in self._parts(known):
            if run and not self._joined(run[-1], part):
                yield from self._names_in(run)
                run = []
            run.append(part)
        yield from self._names_in(run)
        yield from (found.span() for found in _FOREIGN_FULL_NAME.finditer(self._text))

    def _parts(self, known: list[Span]) -> Iterator[Part]:
        capitals, text, ends, free = self._capitals, self._text, dict(known), 0
        for word, opens, loud in zip(capitals.words, capitals.opens, capitals.in_headline, strict=True):
            start, end = word.span()
            if start < free:
                continue
            is_forced = opens or loud or capitals.nouns_have_them
            if start in ends:
                free = ends[start]
                yield Part(start, free, text[start:free].lower(), True, is_forced)
            elif not word[0].islower() and word[0][0].isalpha() and word[0].lower() != word[0]:
                if word[0].isupper() and (numbered := _NUMBERED.match(text, end)):  # XR-500, F-16
                    end = free = numbered.end()
                lower = text[start:end].lower()
                is_idle = loud and (is_everyday(lower) or (word[0].isupper() and lower not in capitals.chosen))
                if not is_idle:
                    # A hyphen joins two peoples as it does two places: "Israeli-Egyptian".
                    is_paired = "-" in (text[start - 1 : start], text[end : end + 1]) and self._is_people(lower)
                    yield Part(start, end, lower, is_paired, is_forced)

    def _joined(self, left: Part, right: Part) -> bool:
        text, gap = self._text, self._text[left.end : right.start]
        if not (text[left.start].isupper() or not left.is_known) or not (text[right.start].isupper() or gap == "-"):
            return False
        if gap == " " and text[left.start : left.end].isupper() != text[right.start : right.end].isupper():
            # "U.S. Embassy" and "Acme GmbH" are names, but "LIMA Police said" opens with a dateline.
            return left.end - left.start <= 4 or left.word in TITLES or right.end - right.start <= 4
        return bool(
            _JOINS.fullmatch(gap)
            or (
                gap in (". ", ".")
                and _is_clipped(text[left.start : left.end])
                and not self._is_new_sentence(left, right)
            )
            or (_JOINS_BY_WORD.fullmatch(gap) and left.word in HEADS)
            or (_JOINS_BY_PARTICLE.fullmatch(gap) and not right.is_known and not is_everyday(left.word))
        )

    def _is_new_sentence(self, left: Part, right: Part) -> bool:
        """As in "vitamin C. Then"."""
        return len(left.word) == 1 < len(right.word) and right.word in COMMON_WORDS

    def _names_in(self, run: list[Part]) -> Iterator[Span]:
        piece: list[Part] = []
        for number, part in enumerate(run):
            rest = run[number + 1 : number + _LONGEST_NAME]
            if part.word in TITLES and rest and not all(_is_plain(p.word) or p.word in HEADS for p in rest):
                while piece and not piece[-1].is_known and (_is_plain(piece[-1].word) or piece[-1].word in TITLES):
                    piece.pop()
            elif not self._stands_apart(part, piece, rest):
                piece.append(part)
                continue
            elif part.is_known:
                yield part.start, part.end
            yield from self._cut(piece)
            # After a title, a capital is a name's even in a headline.
            piece = []
            if rest and part.word in TITLES and not self._capitals.nouns_have_them:
                run[number + 1] = rest[0]._replace(is_forced=False)
        yield from self._cut(piece)

    def _stands_apart(self, part: Part, piece: list[Part], rest: list[Part]) -> bool:
        if part.word in _MONTHS_AND_NAMES and (piece and _is_given_name(piece[-1])):
            return False
        if part.word in _CLIPPED_MONTHS and _DATE_FOLLOWS.match(self._text, part.end):
            return True
        if part.word == "i" or (part.word == "a" and self._text[part.end : part.end + 1] != "."):
            return not piece or bool(rest) or self._text[part.end : part.end + 2].rstrip().isalpha() or part.word == "i"
        return part.word in _NEVER_IN_NAMES and not self._text[part.start : part.end].isupper()

    def _cut(self, piece: list[Part]) -> Iterator[Span]:
        """A run without titles, as one name or as the names that it holds."""
        while piece and self._is_preamble(piece):
            if piece[0].word not in REGIONS and (piece[0].is_known or self._is_name(piece[0])):
                yield piece[0].start, piece[0].end
            piece = piece[1:]
        while (
            len(piece) > 1 and piece[-1].word in _ONLY_TITLES and not (piece[-1].is_known or _is_given_name(piece[0]))
        ):
            piece = piece[:-1]
        if len(piece) > 1 and piece[-1].word in ("jr", "sr"):
            piece = piece[:-1]
        if len(piece) > 1 and self._is_whole(piece):
            if not all(part.word in TITLES or part.word in NOT_NAMES or len(part.word) == 1 for part in piece):
                self._first_words.add(piece[0].word)
                yield piece[0].start, piece[-1].end
        elif len(piece) == 1:
            yield from ((part.start, part.end) for part in piece if part.is_known or self._is_name(part))
        else:
            yield from _known_and_between(piece)

    def _is_preamble(self, piece: list[Part]) -> bool:
        """Whether the first word is no part of the name that follows."""
        if len(piece) < 2:
            return False
        first, second = piece[:2]
        if self._text[first.end : second.start] != " " or _is_given_name(first):
            return False
        if first.word in REGIONS:
            return len(piece) == 2 and second.is_known and second.word not in HEADS
        is_person = _is_given_name(second) and (len(piece) > 2 or " " in second.word)
        if is_person and (first.is_known or is_everyday(first.word) or self._is_people(first.word)):
            return first.word not in OPENERS and piece[-1].word not in HEADS
        if first.is_known or not first.is_forced or first.word in OPENERS or first.word in _CLIPPED_WORDS:
            return False
        if self._capitals.nouns_have_them or first.word in COMMON_WORDS:
            return True
        if first.word in self._capitals.chosen or not self._text[first.start : first.end].istitle():
            return False
        is_ordinary = self._capitals.is_everyday(first.word) or first.word in self._capitals.lower_case
        return is_ordinary and (second.is_known or piece[-1].word not in HEADS | LEGAL_FORMS)

    def _is_whole(self, piece: list[Part]) -> bool:
        first, last, known = piece[0], piece[-1], [part for part in piece if part.is_known]
        if len(piece) > _LONGEST_NAME or not known:
            return len(piece) <= _LONGEST_NAME
        if len(known) == len(piece) == 2 and self._are_related(first.word, last.word):
            return False
        if len(known) == len(piece) and re.search("[-&]", self._text[first.start : last.end]):
            return False
        if _is_given_name(first) and " " not in first.word:
            return True
        if last.is_forced:
            return False
        if last.word in HEADS or (first.word in HEADS and self._text[first.end : first.end + 4] == " of "):
            return True
        return not any(" " in part.word for part in known) and (len(known) < 3 or len(known) < len(piece))

    def _is_name(self, part: Part) -> bool:
        """Of a single word that the KB lacks."""
        word, typed, capitals = part.word, self._text[part.start : part.end], self._capitals
        if len(word) < 2 or any(word.replace(".", "") in kind for kind in (NOT_NAMES, TITLES, LEGAL_FORMS)):
            return False
        if typed.isupper():
            return word not in COMMON_WORDS and not (len(word) > 3 and is_everyday(word))
        if typed[:-1].isupper() and typed[-1] == "s":
            return False
        if not typed.istitle():
            return True
        if word in COMMON_WORDS or word in HEADS or word in _CLIPPED_WORDS or word in capitals.lower_case:
            return False
        if capitals.is_everyday(word):
            return capitals.is_mid_sentence(word)
        if not part.is_forced or word in capitals.chosen or word in self._first_words:
            return True
        entry = capitals.lexicon.word(word)
        return _is_given_name(part) or not (capitals.nouns_have_them or entry.is_only_ordinary)
