"""A document's unknown names, grouped by what they refer to, each with its fullest name and its surroundings."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sameas.formats.documents.io import Document
from sameas.linking.mentions.capitals import Capitals
from sameas.linking.mentions.proper_names import NameFinder
from sameas.nil.names import Kind, kind_of_type, read_name, sex_of
from sameas.nil.places import Place, well_known_place
from sameas.text.abbreviations import definitions
from sameas.text.languages import ENGLISH
from sameas.text.person_names import compatible
from sameas.text.words import WORD, code, fold_word, stem

CONTEXT_SIZE = 64
PROPER = 1
"""The lowest bit of a context code: it is of a capitalised word or a linked entity."""

_MENTIONS_READ, _WORDS_EITHER_SIDE, _PROPER_NEARNESS = 8, 150, 3
_WINDOW = np.arange(2 * _WORDS_EITHER_SIDE)[:, None]
_DISTANCE = np.abs(_WINDOW - _WORDS_EITHER_SIDE).astype(np.int16)
_WORD_BEFORE = re.compile(r"(?:(\w+)|\b([A-Z][a-z]{1,3})\.) $")
_AFTER_COMMA = re.compile(r" ?, ((?:[A-Z]\.)+|[A-Z][a-z]+(?: [A-Z][a-z]+)?)(\.?)")
_NEAREST, _HEADLINE = 8, 300


@dataclass(slots=True)
class Referent:
    text: str
    """The fullest name that the document gives it."""
    mentions: list[int] = field(default_factory=list)
    """Places in the document's list."""
    kind: Kind = Kind.UNKNOWN
    region: Place | None = None
    """The Oregon of "Portland, Oregon"."""
    sex: str = ""
    context: list[int] = field(default_factory=list)


class _Named(NamedTuple):
    """A name in the text, whether or not it is a mention."""

    start: int
    text: str
    kind: Kind
    is_marked: bool = False
    sex: str = ""


def referents(document: Document) -> list[Referent]:
    """Every NIL mention is in exactly one."""
    text, mentions = document["text"], document["mentions"]
    unknown = [number for number, mention in enumerate(mentions) if mention["entity"] is None]
    if not unknown:
        return []
    capitals = Capitals(text)
    named = [_named(text, mention["start"], mention["end"], mention.get("type"), True) for mention in mentions]
    fullest = _LongerNames(text, [*named, *(_named(text, *span) for span in _unmarked_names(capitals, mentions))])

    by_name: dict[tuple[str, str], list[tuple[int, _Named, Place | None]]] = defaultdict(list)
    sexes: dict[str, str] = {}
    for number in unknown:
        short, full = named[number], fullest(named[number])
        # The first title to say so tells a name's sex. After Mr. Okafor, Mrs. Okafor is someone else.
        if (sex := full.sex or short.sex) and sexes.setdefault(read_name(full.text).key, sex) != (short.sex or sex):
            full = short
        key = read_name(full.text).key
        is_other = short.sex and sexes.setdefault(key, short.sex) != short.sex
        region = _region(text, mentions[number]["end"]) if _can_be_in_region(full) else None
        by_name[key, short.sex if is_other else ""].append((number, full, region))

    found: list[Referent] = []
    for (key, sex), uses in by_name.items():
        by_region: dict[Place | None, Referent] = {}
        region = next((region for _, _, region in uses if region), None)
        for number, full, stated in uses:
            region = stated or region
            referent = by_region.setdefault(region, Referent(full.text, region=region, sex=sex or sexes.get(key, "")))
            referent.mentions.append(number)
            referent.kind = referent.kind or full.kind or named[number].kind or (Kind.PLACE if region else Kind.UNKNOWN)
        found += by_region.values()
    _add_contexts(found, capitals.words, mentions)
    return found


def _named(text: str, start: int, end: int, type: object = None, is_marked: bool = False) -> _Named:
    sex = read_name(text[start:end]).sex or sex_of([_word_before(text, start)])
    return _Named(start, text[start:end], kind_at(text, start, end, type), is_marked, sex)


def _word_before(text: str, start: int) -> str:
    found = _WORD_BEFORE.search(text, max(0, start - 16), start)
    return (found[1] or found[2]).lower() if found else ""


def kind_at(text: str, start: int, end: int, type: object = None) -> Kind:
    """What a span names, by a tagger's `type`, a title before it, or its own words."""
    name = read_name(text[start:end])
    is_titled = name.person and _word_before(text, start) in ENGLISH.titles
    return kind_of_type(type) or (Kind.PERSON if is_titled else name.kind)


def _can_be_in_region(named: _Named) -> bool:
    name = read_name(named.text)
    return named.kind in (Kind.UNKNOWN, Kind.PLACE) and not name.region


def _region(text: str, end: int) -> Place | None:
    found = _AFTER_COMMA.match(text, end)
    place = found and (well_known_place(found[1]) or well_known_place(found[1] + found[2]))
    return place if place and place.is_region and place.is_named else None


def _unmarked_names(capitals: Capitals, mentions: list[dict]) -> Iterator[tuple[int, int]]:
    """Names of several words that hold at most one marked word. Often only a query's span is marked."""
    text = capitals.text
    marked = bytearray(len(text))
    for mention in mentions:
        start, end = mention["start"], mention["end"]
        marked[start] = 2 if " " in text[start:end] else max(marked[start], 1)
    for start, end in NameFinder(capitals, lambda name, other: False, lambda word: False)([]):
        if " " in text[start:end] and sum(marked[start:end]) < 2:
            yield start, end


class _LongerNames:
    """Finds what a short name stands for in its own document."""

    def __init__(self, text: str, named: list[_Named]) -> None:
        self._defined = {
            read_name(short).key: _Named(start, text[start:end], Kind.ORGANISATION)
            for short, (start, end) in definitions(text).items()
        }
        self._by_short_form: dict[tuple[str, str], list[_Named]] = defaultdict(list)
        for one in sorted(named):
            for form in _short_forms(one):
                self._by_short_form[form].append(one)

    def __call__(self, named: _Named) -> _Named:
        for _ in range(2):  # "Booth", then "John Booth", then "John Erlanger Booth"
            named = self._longer(named) or named
        return named

    def _longer(self, named: _Named) -> _Named | None:
        name = read_name(named.text)
        if name.is_acronym and name.key in self._defined:
            return self._defined[name.key]
        forms = [("acronym", name.key)] if name.is_acronym else []
        if name.person:
            forms.append(("family", name.person.family))
        if not name.region:
            forms += [("given", name.key), ("part", name.key)]
        for form in forms:
            others = self._by_short_form.get(form, [])
            place = bisect_left(others, (named.start + 1,))
            nearest = [*reversed(others[max(0, place - _NEAREST) : place]), *others[place : place + _NEAREST]]
            fitting = [other for other in nearest if _fits(named, other, form[0])]
            if fitting:
                # Any other run of capitals may be two names, or a headline.
                return max(fitting, key=lambda other: other.is_marked or other.kind == Kind.PERSON)
        return None


def _short_forms(named: _Named) -> Iterator[tuple[str, str]]:
    name, kind = read_name(named.text), named.kind
    if len(name.words) < 2:
        return
    if name.person and name.person.given and kind in (Kind.UNKNOWN, Kind.PERSON):
        yield "family", name.person.family
        if kind == Kind.PERSON and name.person.first:
            yield "given", name.words[0]
    if kind != Kind.PERSON:
        yield from (("acronym", letters) for letters in name.acronyms())
    if kind == Kind.ORGANISATION or (kind == Kind.UNKNOWN and named.is_marked):
        yield from (("part", key) for key in name.beginnings())
    if kind in (Kind.UNKNOWN, Kind.ORGANISATION) and ENGLISH.joining.isdisjoint(name.words):
        yield from (("part", key) for key in name.endings())


def _fits(short: _Named, long: _Named, form: str) -> bool:
    name, longer = read_name(short.text), read_name(long.text)
    if len(longer.key) <= len(name.key) or (short.sex and long.sex and short.sex != long.sex):
        return False
    if form == "family":
        assert name.person and longer.person
        is_person = long.kind == Kind.PERSON or short.kind != Kind.PLACE
        is_ending = longer.key.endswith(name.key) and name.words[0] in ENGLISH.joining  # "Van Liemt"
        return is_person and (is_ending or compatible(name.person, longer.person))
    if form == "part":
        # A name is given in full before it is shortened, except in a headline, where all is short.
        is_after = long.start < short.start or long.start - short.start < _HEADLINE or not long.is_marked
        is_word = long.kind == Kind.ORGANISATION or not name.is_acronym  # UEFA is not the UEFA Cup
        return short.kind not in (Kind.PERSON, Kind.PLACE) and is_after and is_word
    return True


@lru_cache(1 << 16)
def _context_code(word: str) -> int:
    """0 for a word that says nothing of a text's subject."""
    folded = fold_word(word)
    if folded in ENGLISH.common or folded in ENGLISH.calendar or folded.isdigit():
        return 0
    return code(stem(folded)) & ~PROPER | word[0].isupper() if len(folded) > 1 or not folded.isascii() else 0


def _entity_code(mention: dict) -> int:
    return code(f"={mention['entity']}") | PROPER


def _add_contexts(found: list[Referent], words: list[re.Match[str]], mentions: list[dict]) -> None:
    """The words and linked entities nearest to each, apart from the words of its own name."""
    linked = [one for one in mentions if one["entity"] is not None]
    starts = np.array([*map(re.Match.start, words), *(one["start"] for one in linked)], np.int64)
    codes = np.array([*map(_context_code, map(re.Match.group, words)), *map(_entity_code, linked)], np.int64)
    order = np.lexsort((codes, starts))
    order = order[codes[order] != 0]
    starts, margin = starts[order], np.zeros(_WORDS_EITHER_SIDE, np.int64)
    codes = np.concatenate([margin, codes[order], margin])
    remoteness = np.where(codes & PROPER, 1, _PROPER_NEARNESS).astype(np.int16)
    for referent in found:
        read = [mentions[number] for number in referent.mentions[:_MENTIONS_READ]]
        positions = _WINDOW + starts.searchsorted([mention["start"] for mention in read])
        nearest = codes[positions].ravel()[(_DISTANCE * remoteness[positions]).argsort(None, kind="stable")]
        own = {0, *(_context_code(word) >> 1 for word in WORD.findall(referent.text))}
        own.update(_context_code(word) >> 1 for mention in read for word in WORD.findall(mention["text"]))
        kept: dict[int, int] = {}
        for coded in nearest.tolist():
            if coded >> 1 not in own:
                kept[coded >> 1] = coded & kept.get(coded >> 1, coded)  # "The" opens a sentence; "the" shows it
                if len(kept) == CONTEXT_SIZE:
                    break
        referent.context = sorted(kept.values())
