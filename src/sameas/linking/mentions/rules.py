"""The mentions of a text, found with no training."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from sameas.kb.baseline.spotting import spot
from sameas.linking.candidates.matcher import NameMatcher
from sameas.linking.candidates.variants import IRREGULAR_DEMONYMS, may_be_demonym
from sameas.linking.mentions import Mentions, Span, windows, with_others
from sameas.linking.mentions.capitals import Capitals
from sameas.linking.mentions.foreign import inflected_names, ordinary_words
from sameas.linking.mentions.phrases import Phrases
from sameas.linking.mentions.products import is_correspondent, models, references
from sameas.linking.mentions.proper_names import NameFinder
from sameas.runtime.ragged import gather
from sameas.text.abbreviations import definitions
from sameas.text.languages import ENGLISH
from sameas.text.words import WORD, fold

_MOST_ENTITIES = 40
_CACHED_NAMES = 1 << 14
CLIPPED = ENGLISH.patterns["clipped_place"]
_QUALIFIER = re.compile(f", ({CLIPPED.pattern})")
_ADDRESS = re.compile(r"(?:https?://|www\.)[!#-;=?-~]+|(?<![\w.+-])[A-Za-z0-9._+-]{1,64}@[A-Za-z0-9-]+\.[A-Za-z0-9.-]+")
_DIGIT = re.compile(r"\d")


class Rules:
    def __init__(self, matcher: NameMatcher) -> None:
        self.matcher, self.kb, self._has_products = matcher, matcher.kb, matcher.has_products
        # Anchor counts say which phrases are mentions, so a KB that has them needs no guesses.
        self._find_phrases = None if matcher.title_sources else Phrases(matcher)
        self.is_demonym = lru_cache(_CACHED_NAMES)(self._is_demonym)

    def __call__(self, text: str) -> Mentions:
        names, phrases, tentative = [], [], set()
        for offset, stop in windows(text):
            capitals = Capitals(text[offset:stop])
            found = self._in_window(capitals)
            more, codes = self._phrases(capitals, found), references(capitals)
            if capitals.language is not ENGLISH:
                ordinary = ordinary_words(capitals, self.matcher)
                found, more = ([span for span in spans if span not in ordinary] for spans in (found, more))
            plain = [
                span for span in found if capitals.is_unmarked(*span) or any(_overlap(span, code) for code in codes)
            ]
            # NIL names become drafts of new entries, and a customer's name should not enter a catalogue.
            plain += [span for span in found if self._has_products and is_correspondent(capitals, *span)]
            names += [(offset + start, offset + end) for start, end in found]
            phrases += [(offset + start, offset + end) for start, end in more]
            tentative |= {(offset + start, offset + end) for start, end in (*plain, *more)}
        names = with_others(names, list(_defined(text, names + phrases)))
        spans = with_others(phrases, names)
        return Mentions(spans, is_raw=True, is_complete=True, tentative=tentative, fallbacks=names)

    def names(self, text: str) -> list[Span]:
        """The mentions without the phrases that are only proposed."""
        return list(self(text).fallbacks)

    def context(self, text: str) -> list[Span]:
        """The KB's names, for a few given or tagged mentions to attend to.

        They are evidence and never answers, so even the "Boston" of "Boston Police" counts.
        """
        known = [(found.start, found.end) for found in spot(text, [self.kb.names], self.matcher.proper_names)]
        return with_others(known, [*self._clipped(text, known), *_defined(text, known)])

    def _in_window(self, capitals: Capitals) -> list[Span]:
        """The KB's names and other proper names in one window. None overlaps another."""
        text = capitals.text
        known = list(self._known(capitals))
        if capitals.language is not ENGLISH:
            inflected = [span for span in inflected_names(capitals, self.matcher) if not self._is_word(capitals, span)]
            known = with_others([], sorted([*known, *inflected], key=lambda span: (span[0], -span[1])))
        known = with_others(self._clipped(text, known), known)
        names = list(NameFinder(capitals, self._are_related, self.is_demonym)(known))
        names += models(capitals) if _DIGIT.search(text) else ()
        longest_first = sorted(names, key=lambda span: (span[0] - span[1], span))
        addresses = _addresses(text)
        return sorted(set(with_others(addresses, longest_first)).difference(addresses))

    def for_tagger(self, capitals: Capitals) -> list[Span]:
        """The spans that a tagger starts from. Products are typed in any case, so their phrases count as names."""
        names = self._in_window(capitals)
        phrases = self._phrases(capitals, names) if self._has_products else []
        return with_others([span for span in phrases if " " in capitals.text[slice(*span)]], names)

    def _phrases(self, capitals: Capitals, names: list[Span]) -> list[Span]:
        """The phrases that neither equal a name nor begin or end inside one."""
        if not self._find_phrases:
            return []
        inside, named = bytearray(len(capitals.text) + 1), set(names)
        for start, end in names:
            inside[start + 1 : end] = b"\1" * (end - start - 1)
        for start, end in _addresses(capitals.text):
            inside[start : end + 1] = b"\1" * (end - start + 1)
        return [(a, b) for a, b in self._find_phrases(capitals) if not (inside[a] or inside[b] or (a, b) in named)]

    def _known(self, capitals: Capitals) -> Iterator[Span]:
        text = capitals.text
        for found in spot(text, self.matcher.indexes, self.matcher.proper_names, capitals.words):
            if not self._is_word(capitals, (found.start, found.end)):
                word = text[found.start : found.end]
                has_article = word.startswith("the ") and fold(word[4:]) in self.kb.names.keys
                yield found.start + 4 * has_article, found.end

    def _is_word(self, capitals: Capitals, span: Span) -> bool:
        """Almost any word that can open a sentence is also some town's name. Those are proposed as phrases."""
        return self.matcher.proper_names and capitals.is_incidental(*span)

    def _clipped(self, text: str, known: list[Span]) -> list[Span]:
        matches = (_QUALIFIER.match(text, end) for _, end in known)
        return [
            found.span(1)
            for found in matches
            if found and not self._is_whole_name(found[1]) and self.matcher.variants.clipped(fold(found[1]))
        ]

    def _is_whole_name(self, clipped: str) -> bool:
        """The full stop of "Columbus, Ohio." ends the sentence."""
        key = fold(clipped)
        return key in self.kb.names.keys and self.matcher.variants.is_prominent(key)

    def _is_demonym(self, word: str) -> bool:
        return word in IRREGULAR_DEMONYMS or bool(may_be_demonym(word) and self.matcher.variants.adjective(fold(word)))

    def _are_related(self, name: str, other: str) -> bool:
        """Whether the KB relates an entity of one name to one of the other, as in "Austin Texas"."""
        entities, graph = self._entities(name), self.kb.graph
        _, position = gather(graph.first, entities, graph.searched[entities])
        stated = position[graph.kind[position] > 0]
        return bool(np.isin(graph.neighbour[stated], self._entities(other)[:2]).any())

    def _entities(self, name: str) -> np.ndarray:
        """The likeliest entities that have this name."""
        names = self.kb.names
        key = names.keys.get(fold(name))
        return np.zeros(0, np.int32) if key is None else names.entity[names.postings(key)][:_MOST_ENTITIES]


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _addresses(text: str) -> list[Span]:
    return [found.span() for found in _ADDRESS.finditer(text)] if "@" in text or "/" in text else []


def _defined(text: str, names: list[Span]) -> Iterator[Span]:
    """Each use of an abbreviation that the text defines for a name."""
    ends = {end for _, end in names}
    known_from = {short: end for short, (_, end) in definitions(text).items() if end in ends}
    for word in WORD.finditer(text) if known_from else ():
        if known_from.get(word[0], len(text)) <= word.start():
            yield word.span()
