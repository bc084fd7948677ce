"""Reading links: their kinds, their targets, and where their text ends."""

import numpy as np

from sameas.kb.sources.mediawiki.wikitext.brackets import (
    AMPERSAND,
    BRACE,
    CLOSE,
    COLON,
    DASH,
    DOT,
    END_BRACE,
    HASH,
    LESS,
    MORE,
    NEWLINE,
    OPEN,
    PERCENT,
    PIPE,
    SEMICOLON,
    SLASH,
    SPACE,
    UNDERSCORE,
    is_digit,
    is_letter,
)
from sameas.kb.sources.mediawiki.wikitext.lexicon import (
    ELSEWHERE,
    ENTITY,
    EXTENSION,
    INVISIBLE,
    NAMESPACE,
    SCHEME,
    meaning,
)
from sameas.runtime.jit import inlined_subroutine, subroutine

ARTICLE, BROKEN = 0, 3
"""Kinds of link. The other two are INVISIBLE and ELSEWHERE."""

_LONGEST_TARGET, _LONGEST_EXTERNAL_LINK = 600, 1000
_ILLEGAL = np.isin(np.arange(256), [NEWLINE, OPEN, CLOSE, LESS, MORE, END_BRACE])


@inlined_subroutine
def _hex_digit(byte: int) -> int:
    return byte - 48 if is_digit(byte) else (byte | 32) - 87 if 97 <= byte | 32 <= 102 else -1


@subroutine
def read_entity(text: np.ndarray, start: int, stop: int, words: np.ndarray) -> tuple[int, int]:
    """The code point of a character reference such as "&nbsp;", or 0; and its end."""
    end = start + 1 + (text[start + 1] == HASH)
    while end < min(stop, start + 12) and (is_letter(text[end]) or is_digit(text[end])):
        end += 1
    if end >= stop or text[end] != SEMICOLON:
        return 0, 0
    if text[start + 1] != HASH:
        return meaning(words, ENTITY, text, start + 1, end), end + 1
    point, base = 0, 16 if text[start + 2] | 32 == 120 else 10
    for i in range(start + 2 + (base == 16), end):
        if not 0 <= _hex_digit(text[i]) < base:
            return 0, 0
        point = point * base + _hex_digit(text[i])
    return (0 if point < SPACE or point > 0x10FFFF or 0xD800 <= point < 0xE000 else point), end + 1


@subroutine
def put_character(out: np.ndarray, size: int, point: int) -> int:
    """Append UTF-8, and return the new size."""
    if point < 0x80 or point == 0xA0:
        out[size] = SPACE if point == 0xA0 else point
        return size + 1
    more = 1 if point < 0x800 else 2 if point < 0x10000 else 3
    out[size] = (0xFF80 >> more & 0xFF) | point >> 6 * more
    for i in range(1, more + 1):
        out[size + i] = 0x80 | (point >> 6 * (more - i) & 0x3F)
    return size + more + 1


@subroutine
def read_link(text: np.ndarray, start: int, stop: int, words: np.ndarray, ends: np.ndarray) -> tuple[int, int, int]:
    """For what stands between "[[" and "]]": its kind, and the start and end of its target."""
    while start < stop and text[start] == SPACE:
        start += 1
    is_forced = text[start] == COLON
    start += is_forced
    end, colon, dot, is_computed = start, 0, 0, False
    while end < stop and text[end] != PIPE:
        if ends[end] and text[end] != OPEN:
            end, is_computed = ends[end], True
            continue
        if _ILLEGAL[text[end]] or text[end] == BRACE or end - start > _LONGEST_TARGET:
            return BROKEN, 0, 0
        colon = end if text[end] == COLON and not colon else colon
        dot = end if text[end] == DOT else dot
        end += 1
    if end == start or end > stop:
        return BROKEN, 0, 0
    kind = ELSEWHERE if is_computed else ARTICLE
    if colon:
        prefix, last = colon, end
        while prefix > start and text[prefix - 1] == SPACE:
            prefix -= 1
        while text[last - 1] == SPACE:
            last -= 1
        small = start
        while 97 <= text[small] <= 122 or text[small] == DASH:
            small += 1
        namespace = meaning(words, NAMESPACE, text, start, prefix)
        if namespace:
            kind = namespace
        elif dot > colon and meaning(words, EXTENSION, text, dot + 1, last):
            # A dump lists only one name for each namespace, and files go by several.
            kind = INVISIBLE
        elif small == colon and text[colon + 1] != SPACE:
            # A link to another wiki. Without a label it is an interlanguage link, which shows no text.
            kind = INVISIBLE if end == stop and colon - start > 1 else ELSEWHERE
    return (ELSEWHERE if is_forced and kind == INVISIBLE else kind), start, end


@subroutine
def put_title(text: np.ndarray, start: int, stop: int, words: np.ndarray, out: np.ndarray, size: int) -> int:
    """Append a target without its section, its escapes and its spare spaces, and return the new size."""
    first, i = size, start
    while i < stop and text[i] != HASH:
        point, end = read_entity(text, i, stop, words) if text[i] == AMPERSAND else (0, 0)
        if point == HASH:
            break
        if point:
            size, i = put_character(out, size, point), end
        elif text[i] == PERCENT and i + 2 < stop and _hex_digit(text[i + 1]) >= 0 and _hex_digit(text[i + 2]) >= 0:
            out[size] = _hex_digit(text[i + 1]) * 16 + _hex_digit(text[i + 2])
            size, i = size + 1, i + 3
        elif text[i] == 0xC2 and text[i + 1] == 0xA0:
            out[size] = SPACE
            size, i = size + 1, i + 2
        elif text[i] == 0xE2 and text[i + 1] == 0x80 and text[i + 2] | 1 == 0x8F:  # a mark of writing direction
            i += 3
            continue
        else:
            out[size] = text[i]
            size, i = size + 1, i + 1
        if out[size - 1] <= SPACE or out[size - 1] == UNDERSCORE:
            out[size - 1] = SPACE
            size -= size - 1 == first or out[size - 2] == SPACE
    return size - (size > first and out[size - 1] == SPACE)


@subroutine
def trail_end(text: np.ndarray, i: int, trails: np.ndarray) -> int:
    """The end of the letters that continue a link's text, as in "[[bus]]es"."""
    while True:
        point, width = int(text[i]), 1
        if point >= 0xF0:
            return i
        if point >= 0xE0:
            point, width = (point & 0xF) << 12 | (text[i + 1] & 0x3F) << 6 | text[i + 2] & 0x3F, 3
        elif point >= 0xC0:
            point, width = (point & 0x1F) << 6 | text[i + 1] & 0x3F, 2
        if not trails[point]:
            return i
        i += width


@subroutine
def url_end(text: np.ndarray, start: int, words: np.ndarray) -> int:
    """The end of the URL at `start` and of the space after it, or 0 if there is no URL."""
    i = start
    while is_letter(text[i]):
        i += 1
    if not (text[start] == SLASH and text[start + 1] == SLASH) and not (
        text[i] == COLON and meaning(words, SCHEME, text, start, i)
    ):
        return 0
    while text[i] > SPACE and text[i] != CLOSE and text[i] != OPEN and text[i] != LESS and text[i] != BRACE:
        i += 1
    return i + (text[i] == SPACE)


@subroutine
def external_link_end(text: np.ndarray, i: int, stop: int, ends: np.ndarray) -> int:
    limit = min(stop, i + _LONGEST_EXTERNAL_LINK)
    while i < limit and text[i] != NEWLINE:
        if text[i] == CLOSE:
            return i
        i = ends[i] if ends[i] else i + 1
    return -1
