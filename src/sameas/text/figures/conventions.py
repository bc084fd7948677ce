"""What reading numbers and reading dates share: both decide a column's convention from all of its values."""

import re
import unicodedata
from collections.abc import Callable, Sequence

_SAMPLE = 200


def worth_parsing(texts: Sequence[str], recognise: Callable[[str], object]) -> bool:
    """False for a long column in which hardly anything has the right shape."""
    sample = texts[:: len(texts) // _SAMPLE + 1]
    return len(texts) <= _SAMPLE or sum(recognise(text) is not None for text in sample) >= len(sample) / 20


def plain_form(text: str) -> str:
    """Full-width digits, no-break spaces and typographic dashes as their ASCII forms."""
    if not text.isascii():
        text = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", text)).replace("\u2019", "'")
    return text.strip()


def is_clear(votes: int, opposing_votes: int) -> bool:
    """Whether one convention clearly prevails, allowing for typing errors."""
    return max(votes, opposing_votes) > 9 * min(votes, opposing_votes)
