"""Checking another program's offsets against the name that should be at them."""

import html
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

Span = tuple[int, int]

_MOST_EXPANSION = 10


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", html.unescape(name)).split())


def holds_name(text: str, span: Span, name: str) -> bool:
    """Whether the span holds the name, which may be broken over lines or have escaped signs there."""
    if not 0 <= span[0] < span[1] <= min(len(text), span[0] + _MOST_EXPANSION * (len(name) + 100)):
        return False
    found = text[span[0] : span[1]]
    return found == name or (found == found.strip() and _plain(found) == _plain(name))


@lru_cache(1)
def _other_offsets(text: str) -> list[np.ndarray]:
    """Each position as counted in UTF-16 units, in bytes, without CRs, and with a CR before each LF."""
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    units = 1 + (points > 0xFFFF)
    widths = units, units + (points > 0x7F) + (points > 0x7FF), points != ord("\r"), 1 + (points == ord("\n"))
    return [np.concatenate([[0], np.cumsum(width)]) for width in widths]


def _recounted(text: str, span: Span) -> Iterator[Span]:
    yield span
    for offsets in _other_offsets(text):
        if 0 <= span[0] < span[1] <= int(offsets[-1]):
            start, end = int(offsets.searchsorted(span[0], "right")) - 1, int(offsets.searchsorted(span[1]))
            if (offsets[start], offsets[end]) == span:
                yield start, end


def anchored(text: str, span: Span, name: str) -> Span | None:
    """The span in code points, by whichever way of counting makes it hold the name. None if no way does."""
    return next((found for found in _recounted(text, span) if holds_name(text, found, name)), None)
