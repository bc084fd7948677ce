"""What capital letters say about where names begin and end, whether or not the KB has them."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from sameas.linking.mentions import Span
from sameas.linking.mentions.capitals import Capitals
from sameas.text.languages import ENGLISH
from sameas.text.lexicon import is_everyday, lexicon

_LONGEST_NAME = 8
_JOINS = re.compile(r"[ \xa0'’-]| & |&|&amp;| &amp; ")
_JOINS_BY_PARTICLE = re.compile(rf" (?:(?:{'|'.join(sorted(ENGLISH.particles))})[ -]|[dl]['’]){{1,2}}")
_NUMBERED = re.compile(r"-\d{1,5}[A-Za-z]{0,3}\b(?![-.,]\d)")
_DATE_FOLLOWS = re.compile(r" ?[.\d]")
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
        self, capitals: Capitals, are_related: Callable[[str, str], bool], is_demonym: Callable[[str], bool]
    ) -> None:
        """The two functions ask the KB whether two names' entities are connected, and whether a word is a demonym."""
        self._capitals, self._text, self._language = capitals, capitals.text, capitals.language
        self._are_related, self._is_demonym = are_related, is_demonym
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
        for word, opens, in_title in zip(capitals.words, capitals.opens, capitals.in_headline, strict=True):
            start, end = word.span()
            if start < free:
                continue
            is_forced = opens or in_title or self._language.capitalises_nouns
            if start in ends:
                free = ends[start]
                yield Part(start, free, text[start:free].lower(), True, is_forced)
            elif not word[0].islower() and word[0][0].isalpha() and word[0].lower() != word[0]:
                if word[0].isupper() and (numbered := _NUMBERED.match(text, end)):  # XR-500, F-16
                    end = free = numbered.end()
                lower = text[start:end].lower()
                if not (in_title and (is_everyday(lower) or (word[0].isupper() and lower not in capitals.marked))):
                    # A hyphen joins two peoples as it does two places: "Israeli-Egyptian".
                    is_paired = "-" in (text[start - 1 : start], text[end : end + 1]) and self._is_demonym(lower)
                    yield Part(start, end, lower, is_paired, is_forced)

    def _joined(self, left: Part, right: Part) -> bool:
        text, gap = self._text, self._text[left.end : right.start]
        if not (text[left.start].isupper() or not left.is_known) or not (text[right.start].isupper() or gap == "-"):
            return False
        if gap == " " and text[left.start : left.end].isupper() != text[right.start : right.end].isupper():
            # "U.S. Embassy" and "Acme GmbH" are names, but "LIMA Police said" opens with a dateline.
            return left.end - left.start <= 4 or left.word in self._language.titles or right.end - right.start <= 4
        return bool(
            _JOINS.fullmatch(gap)
            or (
                gap in (". ", ".")
                and self._capitals.is_clipped(text[left.start : left.end])
                and not self._is_new_sentence(left, right)
            )
            or (self._language.patterns["after_head"].fullmatch(gap) and left.word in self._language.heads)
            or (_JOINS_BY_PARTICLE.fullmatch(gap) and not right.is_known and not is_everyday(left.word))
        )

    def _is_new_sentence(self, left: Part, right: Part) -> bool:
        """Whether what looks like an initial ends a sentence, as in "vitamin C. Then"."""
        return len(left.word) == 1 < len(right.word) and right.word in self._language.common

    def _names_in(self, run: list[Part]) -> Iterator[Span]:
        piece, language, is_generic = list[Part](), self._language, self._capitals.is_generic
        for number, part in enumerate(run):
            rest = run[number + 1 : number + _LONGEST_NAME]
            is_title = part.word in language.titles and bool(rest)
            if is_title and not all(is_generic(other.word) or other.word in language.heads for other in rest):
                while (
                    piece
                    and not (last := piece[-1]).is_known
                    and (is_generic(last.word) or last.word in language.titles)
                ):
                    piece.pop()
            elif not self._stands_apart(part, piece, rest):
                piece.append(part)
                continue
            elif part.is_known:
                yield part.start, part.end
            yield from self._cut(piece)
            # After a title, a capital is a name's even in a headline.
            piece = []
            if is_title and not language.capitalises_nouns:
                run[number + 1] = rest[0]._replace(is_forced=False)
        yield from self._cut(piece)

    def _stands_apart(self, part: Part, piece: list[Part], rest: list[Part]) -> bool:
        """Whether a part belongs to no longer name. `piece` are the parts before it, and `rest` those after."""
        if part.word in self._language.months_and_names and (piece and _is_given_name(piece[-1])):
            return False
        if part.word in self._language.clipped_months and _DATE_FOLLOWS.match(self._text, part.end):
            return True
        if part.word == "i" or (part.word == "a" and self._text[part.end : part.end + 1] != "."):
            return not piece or bool(rest) or self._text[part.end : part.end + 2].rstrip().isalpha() or part.word == "i"
        return part.word in self._language.never_in_names and not self._text[part.start : part.end].isupper()

    def _cut(self, piece: list[Part]) -> Iterator[Span]:
        """The names in a run of parts that has no titles: the whole run, or some of its parts."""
        while piece and self._is_preamble(piece):
            if piece[0].word not in self._language.regions and (piece[0].is_known or self._is_name(piece[0])):
                yield piece[0].start, piece[0].end
            piece = piece[1:]
        while (
            len(piece) > 1
            and piece[-1].word in self._language.only_titles
            and not (piece[-1].is_known or _is_given_name(piece[0]))
        ):
            piece = piece[:-1]
        if len(piece) > 1 and piece[-1].word in self._language.generations:
            piece = piece[:-1]
        if len(piece) > 1 and self._is_whole(piece):
            if not all(part.word in self._language.not_names_or_titles or len(part.word) == 1 for part in piece):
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
        if first.word in self._language.regions:
            return len(piece) == 2 and second.is_known and second.word not in self._language.heads
        is_person = _is_given_name(second) and (len(piece) > 2 or " " in second.word)
        if is_person and (first.is_known or is_everyday(first.word) or self._is_demonym(first.word)):
            return first.word not in self._language.openers and piece[-1].word not in self._language.heads
        if first.is_known or not first.is_forced or first.word in self._language.start_names:
            return False
        if self._language.capitalises_nouns or first.word in self._language.common:
            return True
        if first.word in self._capitals.marked or not self._text[first.start : first.end].istitle():
            return False
        is_ordinary = self._capitals.is_everyday(first.word) or first.word in self._capitals.lower_case
        return is_ordinary and (
            second.is_known or piece[-1].word not in self._language.heads | self._language.legal_forms
        )

    def _is_whole(self, piece: list[Part]) -> bool:
        """Whether several parts make one name."""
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
        heads = self._language.heads
        if last.word in heads or (first.word in heads and self._text[first.end : first.end + 4] == " of "):
            return True
        return not any(" " in part.word for part in known) and (len(known) < 3 or len(known) < len(piece))

    def _is_name(self, part: Part) -> bool:
        """Whether a single word that the KB lacks is a name."""
        word, typed, capitals = part.word, self._text[part.start : part.end], self._capitals
        if len(word) < 2 or word.replace(".", "") in self._language.never_alone:
            return False
        if typed.isupper():
            return word not in self._language.common and not (len(word) > 3 and is_everyday(word))
        if typed[:-1].isupper() and typed[-1] == "s":
            return False
        if not typed.istitle():
            return True
        if word in self._language.never_alone_in_title_case or word in capitals.lower_case:
            return False
        if capitals.is_everyday(word):
            return capitals.is_mid_sentence(word)
        if not part.is_forced or word in capitals.marked or word in self._first_words:
            return True
        entry = capitals.lexicon.word(word)
        return _is_given_name(part) or not (self._language.capitalises_nouns or entry.is_only_ordinary)
