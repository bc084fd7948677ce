"""Finding the mentions in a text that comes without them: by rules, with a trained tagger, or with spaCy."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

Span = tuple[int, int]

_WINDOW = 12_000
# Where to cut, the best first: after a paragraph, a sentence, a line, between words in lower case, at any space.
_BREAKS = (r"\n[ \r]*\n", r"[a-z]{4}\.\s|\d\.\s|。", r"\n", r" [a-z]{4,} (?=[a-z])", r"\s")
_CUTS = [re.compile(f"(?s).*(?:{pattern})") for pattern in _BREAKS]


@dataclass(frozen=True)
class Mentions:
    """The spans of a text that are to be linked, whether they were given or found."""

    spans: Sequence[Span]
    is_raw: bool = False
    """Whether their finder takes any kind of name, as the rules and spaCy do. NIL is likelier for such spans."""
    types: Mapping[Span, str] = field(default_factory=dict)
    """A recogniser's labels."""
    is_complete: bool = False
    """Whether they are all the names of the text, so that there are no others to attend to."""
    tentative: Set[Span] = frozenset()
    """Spans that are mentions only if they link."""
    fallbacks: Sequence[Span] = ()
    """Spans that become mentions if a tentative one around them is dropped."""

    def without(self, dropped: Set[Span]) -> "Mentions":
        spans, fallbacks = ([span for span in part if span not in dropped] for part in (self.spans, self.fallbacks))
        return replace(self, spans=with_others(spans, fallbacks), fallbacks=fallbacks)


MentionFinder = Callable[[str], Mentions]


def windows(text: str) -> Iterator[Span]:
    """Stretches of bounded length, cut between paragraphs or sentences where there are any."""
    start = 0
    while len(text) - start > _WINDOW:
        cuts = (cut.match(text, start + _WINDOW // 2, start + _WINDOW) for cut in _CUTS)
        end = next((found.end() for found in cuts if found), start + _WINDOW)
        yield start, end
        start = end
    yield start, len(text)


def with_others(spans: Sequence[Span], others: Sequence[Span]) -> list[Span]:
    """All of `spans`, and each of `others` that overlaps neither those nor an earlier one. The result is sorted."""
    taken, result = bytearray(max((end for _, end in (*spans, *others)), default=0)), list(spans)
    for start, end in spans:
        taken[start:end] = b"\1" * (end - start)
    for start, end in others:
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            result.append((start, end))
    return sorted(result)
