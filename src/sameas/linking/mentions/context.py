"""The other names that a few mentions can attend to, if those were given, or chosen by a tagger or by spaCy.

They are evidence and never answers, so they are found more loosely than mentions are: the "Boston" of "Boston Police"
tells as much as Boston does. With one span given in a news story, the rules are slower and a little less accurate.
"""

import re
from collections.abc import Iterator

from sameas.kb.store.spotting import spot
from sameas.linking.candidates.matcher import NameMatcher
from sameas.linking.mentions import Span, with_others
from sameas.linking.mentions.rules import QUALIFIER
from sameas.text.abbreviations import definitions
from sameas.text.languages import ENGLISH
from sameas.text.words import WORD, fold

_JOINS_WORDS = re.compile(r"[ \xa0'’-]")


def context_names(matcher: NameMatcher, text: str) -> list[Span]:
    """The KB's names, what the text later calls them, and unknown names of several words. None overlaps another."""
    spans = [(found.start, found.end) for found in spot(text, [matcher.kb.names], matcher.proper_names)]
    qualifiers = (QUALIFIER.match(text, end) for _, end in spans)
    clipped = [found.span(1) for found in qualifiers if found and matcher.variants.clipped(fold(found[1]))]
    return with_others(spans, [*clipped, *_capitalised_runs(text), *_later_forms(text, spans)])


def _later_forms(text: str, spans: list[Span]) -> Iterator[Span]:
    """Abbreviations defined for a known name, and the last word of one, as a surname is used after the full name."""
    ends = {end for _, end in spans}
    known_from = {short: end for short, (_, end) in definitions(text).items() if end in ends}
    for start, end in spans:
        words = text[start:end].split()
        if len(words) in (2, 3) and all(map(str.istitle, words)) and words[-1].lower() not in ENGLISH.common:
            known_from.setdefault(words[-1], end)
    for word in WORD.finditer(text) if known_from else ():
        if known_from.get(word[0], len(text)) <= word.start() and not _beside_capitals(text, *word.span()):
            yield word.span()


def _beside_capitals(text: str, start: int, end: int) -> bool:
    """Whether a word is part of some longer name: the "Reyes" of "Point Reyes Road"."""
    return text[end : end + 1] == " " and text[end + 1 : end + 2].isupper() and text[start:end].istitle()


def _capitalised_runs(text: str) -> Iterator[Span]:
    run: list[Span] = []
    for word in WORD.finditer(text):
        lower = word[0].lower()
        is_name = (
            word[0][0].isupper()
            and not word[0].isupper()
            and lower not in ENGLISH.common
            and lower not in ENGLISH.calendar
        )
        if run and not (is_name and _JOINS_WORDS.fullmatch(text, run[-1][1], word.start())):
            if len(run) > 1:
                yield run[0][0], run[-1][1]
            run = []
        if is_name:
            run.append(word.span())
    if len(run) > 1:
        yield run[0][0], run[-1][1]
