"""Folding table cells to bare words, so that case, accents and punctuation never count as differences."""

import html
import re
import unicodedata
from functools import cache

from sameas.runtime.cache import cached_bytes
from sameas.runtime.fingerprint import source_fingerprint

_SEPARATOR = "\x1e"
_ENTITY = re.compile(r"&#?\w{1,10};")
# A spreadsheet's errors, and the null of a database's dump.
_NO_VALUE = re.compile(r"(?<![^\x1e])(#(REF|VALUE|NAME|DIV/0|NUM|NULL|SPILL|CALC)[!?]|\\N)(?![^\x1e])")
_MARKUP = re.compile(r"</?(?:i|b|em|strong|sup|sub|inf|br|p|span)\s*/?>|\x1b\[[\d;]*m", re.IGNORECASE)
# Signs that are part of a name, as in S24+, C++ and C#.
_SIGNS = {" plus ": re.compile(r"\+(?<=[\w+]\+)(?!\w)"), " sharp ": re.compile(r"#(?<=\b[a-g]#)(?!\w)")}
UNDECOMPOSED = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
"""Letters from which Unicode normalisation takes no accent."""
_ARABIC_VARIANTS = {"ة": "ه", "ى": "ي", "ی": "ي", "ک": "ك", "ٱ": "ا"}
_STRETCH = 256
_HAN = range(0x3400, 0xA000)
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


@cache
def _simplified() -> str:
    """One form for 廣, 広 and 广, at each character's place in `_HAN`."""
    return cached_bytes(f"lexicon-{source_fingerprint(__name__)[:16]}", _simplify_all).decode()


def _simplify_all() -> bytes:
    """A character of today's Chinese stays, even if elsewhere it is a form of another."""
    from opencc_purepy import OpenCC

    traditional, simplified = OpenCC("jp2t").convert, OpenCC("t2s").convert
    letters = map(chr, _HAN)
    return "".join(one if one.encode("gb2312", "ignore") else simplified(traditional(one)) for one in letters).encode()


class _Letters(dict[int, str | None]):
    """A translation table that works out each character when it is first met."""

    def __missing__(self, code: int) -> str | None:
        letter = chr(code)
        if (
            letter in "'’ʼ\N{SOFT HYPHEN}"
            or 0x300 <= code <= 0x36F
            or 0x64B <= code <= 0x65F
            or letter in "\N{ARABIC TATWEEL}\N{ARABIC LETTER SUPERSCRIPT ALEF}"
        ):
            folded = None
        elif letter.isdecimal():
            folded = str(int(letter))
        elif letter == _SEPARATOR:
            folded = letter
        elif unicodedata.category(letter)[0] not in "LNM":
            folded = " "
        elif unicodedata.name(letter, "").startswith(_UNSPACED_SCRIPTS):
            folded = f" {_simplified()[code - _HAN.start] if code in _HAN else letter} "
        else:
            folded = UNDECOMPOSED.get(letter) or _ARABIC_VARIANTS.get(letter, letter)
        self[code] = folded
        return folded


_LETTERS = _Letters()


def fold_cells(cells: list[str]) -> list[str]:
    """Each cell as lower-case, unaccented words with single spaces between them."""
    if not cells:
        return []
    # One pass over one long string is several times faster than a pass for each cell.
    text = _SEPARATOR.join(cells)
    if text.count(_SEPARATOR) >= len(cells):
        text = _SEPARATOR.join(cell.replace(_SEPARATOR, " ") for cell in cells)
    if "#" in text or "\\" in text:
        text = _NO_VALUE.sub("", text)
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _MARKUP.sub(" ", text))
    text = unicodedata.normalize("NFKD", text).casefold()
    for word, sign in _SIGNS.items():
        text = sign.sub(word, text)
    # ASCII is translated much faster, and most stretches of most columns are ASCII.
    text = "".join([text[start : start + _STRETCH].translate(_LETTERS) for start in range(0, len(text), _STRETCH)])
    while "  " in text:
        text = text.replace("  ", " ")
    return list(map(str.strip, text.split(_SEPARATOR)))
