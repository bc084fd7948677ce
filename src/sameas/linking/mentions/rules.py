"""The mentions of a text, found with no training."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from sameas.kb.names import NameIndex
from sameas.kb.ragged import gather
from sameas.kb.segment import Segment
from sameas.kb.spotting import spot
from sameas.linking.candidates.variants import Variants
from sameas.linking.mentions import Span, windows, with_others
from sameas.linking.mentions.capitals import Capitals, NameFinder
from sameas.linking.mentions.products import Products
from sameas.text.abbreviations import definitions
from sameas.text.english import IRREGULAR_ADJECTIVES
from sameas.text.english_vocabulary import is_everyday
from sameas.text.words import WORD, fold

_BEARERS = 40
_CACHED_NAMES = 1 << 14
# The second half of "Springfield, Ill."
CLIPPED = r"(?!(?:Mr|Mrs|Ms|Dr|Jr|Sr|St|Inc|Ltd|Co|No|Gen|Sen|Rep|Gov|Rev)\.)(?:[A-Z]\. ?)?[A-Z][a-z]{1,4}\."
QUALIFIER = re.compile(f", ({CLIPPED})")
_ADDRESS = re.compile(r"(?:https?://|www\.)[!#-;=?-~]+|(?<![\w.+-])[A-Za-z0-9._+-]{1,64}@[A-Za-z0-9-]+\.[A-Za-z0-9.-]+")
_PEOPLE = re.compile(r"\w{3,}(?:(?:an|i)s?|ese|ish)")


class Rules:
    def __init__(
        self,
        kb: Segment,
        indexes: Sequence[NameIndex],
        variants: Variants,
        proper_names: bool,
        products: Products | None,
    ) -> None:
        """`indexes` are the KB's and that of any taught aliases. A catalogue has `products`."""
        self.kb, self.variants, self.products = kb, variants, products
        self._indexes, self.proper_names = indexes, proper_names
        self.is_people = lru_cache(_CACHED_NAMES)(self._is_people)

    def __call__(self, text: str) -> list[Span]:
        """The KB's names and other proper names. None overlaps another."""
        spans = [
            (offset + start, offset + end)
            for offset, stop in windows(text)
            for start, end in self.read(Capitals(text[offset:stop]))
        ]
        return with_others(spans, list(_defined(text, spans)), len(text))

    def read(self, capitals: Capitals) -> list[Span]:
        """The names in one window."""
        text = capitals.text
        known = list(self._known(capitals))
        known = with_others(self._clipped(text, known), known, len(text))
        names = list(NameFinder(capitals, self._are_related, self.is_people)(known))
        if self.products:
            names = self.products.spans(text, capitals.words, known, names)
        longest_first = sorted(names, key=lambda span: (span[0] - span[1], span))
        addresses = [found.span() for found in _ADDRESS.finditer(text)] if "@" in text or "/" in text else []
        spans = with_others(addresses, longest_first, len(text))
        return sorted(set(spans).difference(addresses))

    def _known(self, capitals: Capitals) -> Iterator[Span]:
        text, forced = capitals.text, set[int]()
        if self.proper_names:
            flagged = zip(capitals.words, capitals.opens, capitals.in_headline, strict=True)
            forced = {word.start() for word, opens, loud in flagged if opens or loud}
        for found in spot(text, self._indexes, self.proper_names, capitals.words):
            word = text[found.start : found.end].lower()
            # Among many names, some town shares almost any word that can open a sentence.
            if found.start in forced and word not in capitals.chosen and is_everyday(word):
                continue
            has_article = text.startswith("the ", found.start) and fold(word[4:]) in self.kb.names.keys
            yield found.start + 4 * has_article, found.end

    def _clipped(self, text: str, known: list[Span]) -> list[Span]:
        matches = (QUALIFIER.match(text, end) for _, end in known)
        return [
            found.span(1)
            for found in matches
            if found and not self._is_whole_name(found[1]) and self.variants.clipped(fold(found[1]))
        ]

    def _is_whole_name(self, clipped: str) -> bool:
        """The full stop of "Columbus, Ohio." ends the sentence."""
        key = fold(clipped)
        return key in self.kb.names.keys and self.variants.is_prominent(key)

    def _is_people(self, word: str) -> bool:
        if word in IRREGULAR_ADJECTIVES:
            return True
        return bool(_PEOPLE.fullmatch(word) and self.variants.adjective(fold(word)))

    def _are_related(self, name: str, other: str) -> bool:
        """As in "Austin Texas"."""
        bearers, graph = self.bearers(fold(name)), self.kb.graph
        _, position = gather(graph.first, bearers, graph.searched[bearers])
        stated = position[graph.kind[position] > 0]
        return bool(np.isin(graph.neighbour[stated], self.bearers(fold(other))[:2]).any())

    def bearers(self, key: str) -> np.ndarray:
        """The likeliest entities of a folded name."""
        names = self.kb.names
        return (
            np.zeros(0, np.int32) if key not in names.keys else names.entity[names.postings(names.keys[key])][:_BEARERS]
        )


def _defined(text: str, names: list[Span]) -> Iterator[Span]:
    """Each use of an abbreviation that the text defines for a name."""
    ends = {end for _, end in names}
    known_from = {short: end for short, (_, end) in definitions(text).items() if end in ends}
    for word in WORD.finditer(text) if known_from else ():
        if known_from.get(word[0], len(text)) <= word.start():
            yield word.span()
