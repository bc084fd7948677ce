"""The words that wikitext gives a meaning to, in hash tables that kernels can read."""

import unicodedata
from collections.abc import Mapping
from functools import cache
from html.entities import html5

import numpy as np

from sameas.runtime.jit import subroutine

NAMESPACE, TAG, ENTITY, EXTENSION, SCHEME, PAIRED_TAG = range(1, 7)
"""Kinds of word. The kind seeds the hash, so that one table holds them all. A tag whose closing tag is searched for is
also a PAIRED_TAG, whose value is a bit of its own."""

INVISIBLE, ELSEWHERE = 1, 2
"""Namespaces: files and categories, whose links leave no text; and all others but that of articles."""

INLINE, BLOCK, LITERAL, OPAQUE, ASIDE = range(1, 6)
"""Tags: those that only style or break their content; and those whose content is plain text, is not text, or is
wikitext that stands outside the prose."""

_TAGS = {
    INLINE: "abbr b bdi bdo big cite code data del dfn em font i ins kbd mark noinclude onlyinclude q rb rp rt rtc "
    "ruby s samp section small span strike strong sub sup time tt u var wbr",
    BLOCK: "blockquote br caption center dd div dl dt h1 h2 h3 h4 h5 h6 hr li ol p poem table tbody td tfoot th thead "
    "tr ul",
    LITERAL: "nowiki pre",
    OPAQUE: "categorytree ce charinsert chem graph hiero imagemap includeonly indicator inputbox mapframe maplink math "
    "score source syntaxhighlight templatedata templatestyles timeline",
    ASIDE: "gallery ref references",
}
_EXTENSIONS = "djvu flac gif jpeg jpg mid mp3 oga ogg ogv pdf png stl svg tif tiff wav webm webp xcf"
_SCHEMES = "ftp ftps git gopher http https irc ircs mailto news nntp sftp ssh svn telnet urn"
# Every wiki knows these names beside its own.
_CANONICAL = {"File": 6, "Image": 6, "Category": 14, "Template": 10, "Media": -2, "Special": -1, "Talk": 1, "User": 2}
_CANONICAL |= {"Project": 4, "Wikipedia": 4, "WP": 4, "MediaWiki": 8, "Help": 12, "Portal": 100, "Module": 828}
_SISTERS = (
    "commons meta wikibooks wikidata wikinews wikiquote wikisource wikispecies wikiversity wikivoyage wikt wiktionary"
)
_UNSPACED = (
    "CJK",
    "HIRAGANA",
    "KATAKANA",
    "HALFWIDTH",
    "HANGUL",
    "IDEOGRAPHIC",
    "THAI",
    "LAO",
    "KHMER",
    "MYANMAR",
    "TIBETAN",
)
_SLOTS = 1 << 14


@subroutine
def _slot(table: np.ndarray, kind: int, text: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    digest = kind
    for i in range(start, stop):
        byte = int(text[i])
        if kind != ENTITY and 65 <= byte <= 90:
            byte += 32
        digest = (digest * 1_000_003 + (32 if byte == 95 else byte)) & 0x7FF_FFFF_FFFF
    slot = (digest ^ digest >> 20) & _SLOTS - 1
    while table[slot, 1] and table[slot, 0] != digest:
        slot = slot + 1 & _SLOTS - 1
    return slot, digest


@subroutine
def meaning(table: np.ndarray, kind: int, text: np.ndarray, start: int, stop: int) -> int:
    """The value of a word, or 0. ASCII case matters only in character entities."""
    return table[_slot(table, kind, text, start, stop)[0], 1]


def _add(table: np.ndarray, kind: int, word: str, value: int) -> None:
    encoded = word.encode()
    slot, digest = _slot(table, kind, encoded, 0, len(encoded))  # type: ignore[arg-type]
    table[slot] = digest, value


@cache
def _shared() -> np.ndarray:
    table = np.zeros((_SLOTS, 2), np.int64)
    for name, text in html5.items():
        if name.endswith(";") and len(text) == 1:
            _add(table, ENTITY, name[:-1], ord(text))
    lists = [(TAG, names, value) for value, names in _TAGS.items()]
    for kind, words, value in [
        *lists,
        (EXTENSION, _EXTENSIONS, 1),
        (SCHEME, _SCHEMES, 1),
        (NAMESPACE, _SISTERS, ELSEWHERE),
    ]:
        for word in words.split():
            _add(table, kind, word, value)
    for number, name in enumerate(" ".join(_TAGS[kind] for kind in (LITERAL, OPAQUE, ASIDE)).split(), 1):
        _add(table, PAIRED_TAG, name, 1 << number)
    return table


def lexicon(namespaces: Mapping[str, int]) -> np.ndarray:
    """The table for a wiki with these names and numbers of namespaces."""
    table = _shared().copy()
    for name, number in [*_CANONICAL.items(), *namespaces.items()][: _SLOTS // 8]:
        for spelling in {name, name.lower(), name.upper()} if name else ():
            _add(table, NAMESPACE, spelling, INVISIBLE if number in (6, 14) else ELSEWHERE)
    return table


@cache
def trail_letters() -> np.ndarray:
    """For each code point below 65,536, whether it continues a link's text, as the "s" of "[[bus]]es" does.

    MediaWiki lists them for each language, and a dump lacks the list. They are nearly always the small letters.
    """
    return np.array(
        [
            unicodedata.category(letter) in ("Ll", "Lo", "Mn", "Mc")
            and not unicodedata.name(letter, "").startswith(_UNSPACED)
            for letter in map(chr, range(1 << 16))
        ]
    )
