"""The words of running text and of names, with case, accents and endings set aside."""

import re
import unicodedata
import zlib
from functools import lru_cache
from itertools import chain, filterfalse

from sameas.text.cells import UNDECOMPOSED
from sameas.text.languages import ENGLISH

# `\w` leaves out combining marks, and would cut decomposed accents and Indic vowels from their words.
_INDIC = r"\u0900-\u0963\u0966-\u0dff"
_MARKS = rf"\xad\u0300-\u036f\u0483-\u0489\u05b0-\u05bd\u064b-\u065f\u3099\u309a{_INDIC}"
_HAN = r"\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA, _KATAKANA = r"\u3041-\u3096\u309d-\u309f", r"\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"
# Thai, Lao, Burmese and Khmer: a letter, with the vowels and tones that are written before, around and after it.
_LEADING = r"\u0e40-\u0e44\u0ec0-\u0ec4"
_LETTERS = r"\u0e01-\u0e2e\u0e81-\u0eae\u1000-\u102a\u1780-\u17b3"
_TRAILING = r"\u0e30-\u0e3a\u0e45\u0e47-\u0e4e\u0eb0-\u0ebd\u0ec8-\u0ece\u102b-\u103f\u17b4-\u17d3"
_UNSPACED = _HAN + _HIRAGANA + _KATAKANA + _LEADING + _LETTERS
WORD = re.compile(
    r"[A-Za-z](?:\.[A-Za-z])+\b\.?"
    rf"|[^\W_{_UNSPACED}]+(?:[{_MARKS}]+[^\W_{_UNSPACED}]*)*(?:(?<=[A-Za-z])(?:\+\+|[#♯](?![0-9]))(?![A-Za-z+#]))?"
    rf"|[{_HAN}{_HIRAGANA}][\u3099\u309a]?|[{_KATAKANA}][{_KATAKANA}\u3099\u309a]*"
    rf"|[{_LEADING}]?[{_LETTERS}][{_TRAILING}]*"
)
"""One word each: "U.S.", "C++", "C#", a run of katakana, and any other letter of a script written without spaces."""

UNSPACED = re.compile(f"[{_UNSPACED}]")

_PLAIN = dict.fromkeys([*range(0x300, 0x370), ord("."), ord("\N{SOFT HYPHEN}")]) | str.maketrans(
    UNDECOMPOSED | {"♯": "#"}
)
_ROMAN = {
    numeral: str(value) for value, numeral in enumerate(["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"], 1)
}
_BRITISH = re.compile(r"(?<=\w{3})o(u)(?=r)|(a)(?=e\w\w)|(o)(?=e\w\w\w)")
_AROUND_WORDS = ".,;:!?()\"'"
_CACHED_WORDS = 1 << 17


@lru_cache(_CACHED_WORDS)
def fold_word(word: str) -> str:
    if word.isascii() and word.isalnum():
        return word.lower()
    return unicodedata.normalize("NFKD", word).casefold().translate(_PLAIN).replace(" ", "")


def fold(name: str) -> str:
    """A name's key in an index: "São  Paulo" and "SAO-PAULO" are both "sao paulo"."""
    if name.isascii() and name.replace(" ", "").isalnum():
        return " ".join(name.lower().split())
    return " ".join(map(fold_word, WORD.findall(name))) or storable(name.strip()).replace("\0", "")


def storable(text: str) -> str:
    """Text without lone surrogates, which UTF-8 cannot hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def spelling_code(name: str) -> int:
    """Equal for names that are typed alike, case and accents included."""
    return zlib.crc32(storable(unicodedata.normalize("NFC", " ".join(name.split()))).encode())


@lru_cache(_CACHED_WORDS)
def stem(word: str) -> str:
    """A folded word without its plural, its British spelling or its Roman numeral."""
    if word in _ROMAN:
        return _ROMAN[word]
    if len(word) > 4 and word.endswith("ies"):
        word = word[:-3] + "y"
    elif len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    may_be_british = "our" in word or "ae" in word or "oe" in word
    return _BRITISH.sub(lambda found: "o" if found[1] else "", word) if may_be_british else word


def stems(key: str) -> list[str]:
    """The stems of a folded name's content words, or of all its words if it has none."""
    words = key.split()
    return [*map(stem, filterfalse(ENGLISH.function.__contains__, words))] or [*map(stem, words)]


@lru_cache(_CACHED_WORDS)
def code(token: str) -> int:
    """A hash of 31 bits, the same in every process. The lowest bit says that the token holds a digit."""
    return zlib.crc32(storable(token).encode()) & 0x7FFFFFFE | (not token.isalpha() and any(map(str.isdigit, token)))


@lru_cache(1 << 12)
def stem_codes(key: str) -> tuple[int, ...]:
    """The distinct codes of a folded name's `stems`, sorted."""
    return tuple(sorted({*map(code, stems(key))}))


@lru_cache(_CACHED_WORDS)
def _chunk_codes(chunk: str) -> tuple[int, ...]:
    if (bare := chunk.strip(_AROUND_WORDS)).isascii() and bare.isalnum():
        word = bare.lower()
        return () if word in ENGLISH.function or word.isdigit() else (code(stem(word)),)
    words = map(fold_word, WORD.findall(chunk))
    return tuple([code(stem(word)) for word in words if word not in ENGLISH.function and not word.isdigit()])


def content_codes(text: str) -> list[int]:
    """A code for each word of running text, apart from function words and bare numbers."""
    return list(chain.from_iterable(map(_chunk_codes, text.split())))
