"""The tokens that the mention tagger reads: words, marks and paragraph breaks."""

import re
from collections.abc import Iterable
from functools import lru_cache

from sameas.linking.mentions import Span
from sameas.text.languages import ENGLISH, given_names
from sameas.text.lexicon import is_everyday
from sameas.text.words import WORD, code, fold_word

Stretch = tuple[int, int]
"""The numbers of a span's first token and of its last."""

LONGEST = 12
"""The most tokens in a mention."""

CACHED = 1 << 16

_TOKEN = re.compile(rf"{WORD.pattern}|\n[ \r]*\n|[\t\S]")
_KINDS = {
    "function": ENGLISH.function,
    "date": ENGLISH.calendar,
    "title": ENGLISH.titles,
    "head": ENGLISH.heads,
    "legal": ENGLISH.legal_forms,
    "region": ENGLISH.directions,
    "opener": ENGLISH.openers,
    "given": given_names(),
    "common": ENGLISH.common,
}


class Tokens:
    def __init__(self, text: str) -> None:
        found = list(_TOKEN.finditer(text))
        self.text, self.typed = text, [token[0].strip() or "\n" for token in found]
        self.starts, self.ends = [token.start() for token in found], [token.end() for token in found]
        self.starting_at = {start: number for number, start in enumerate(self.starts)}
        self._ending_at = {end: number for number, end in enumerate(self.ends)}
        # Two items of padding, which negative indices also reach from the first token.
        self.words = [*map(str.lower, self.typed), "", ""]
        self.kinds = [*map(kind, self.typed), "edge", "edge"]

    def __getitem__(self, stretch: Stretch) -> str:
        return self.text[self.starts[stretch[0]] : self.ends[stretch[1]]]

    def stretches(self, spans: Iterable[Span]) -> list[Stretch]:
        """The stretches of those spans that begin and end with a token."""
        first, last = self.starting_at, self._ending_at
        return [(first[start], last[end]) for start, end in spans if start in first and end in last]


def shape(token: str) -> str:
    if not token[0].isalnum():
        return token
    if token.isdigit():
        return f"{min(len(token), 5)} digits"
    case = "lower" if token.islower() else "upper" if token.isupper() else "title" if token.istitle() else "mixed"
    return f"{case} {min(len(token), 4 if case == 'upper' else 2)} {'.' in token} {any(map(str.isdigit, token))}"


@lru_cache(CACHED)
def kind(token: str) -> str:
    if not token[0].isalpha():
        return shape(token)
    word = fold_word(token)
    name = next((name for name, words in _KINDS.items() if word in words), "everyday" if is_everyday(word) else "rare")
    return name.title() if token[0].isupper() else name


@lru_cache(CACHED)
def feature_code(feature: object) -> int:
    """The hash of a string, or of a tuple of plain values."""
    # The cache takes True for 1, so the code must too.
    return code(ascii(feature).replace("True", "1").replace("False", "0"))
