"""The text of a PDF, with a form feed between pages."""

import re
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY  # type: ignore[import-untyped]

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.documents.visible_text.flow import without_invisible
from sameas.runtime.progress import notes

_BETWEEN_PAGES = "\n\f\n"
# PDFium joins the lines around an ASCII hyphen, which it gives as U+0002. Other hyphens keep their line break.
_BREAK = "\x02"
_OTHER_BREAKS = re.compile(r"(?<=\w)[\N{HYPHEN}\N{SOFT HYPHEN}]\n(?=\w)")
_WORD = re.compile(rf"[\w{_BREAK}-]+")
_SPACES = re.compile(r"[^\S\n]+")
_STREAM_START = re.compile(rb"(?<!end)stream\r?\n")
_BYTES_AT_ONCE = 1 << 12
_COMMON_ZIPF = 4


def pdf_text(data: bytes, name: str) -> str:
    _check_unpacked_size(data, name)
    try:
        pages = list(_pages(data, name))
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise SameasError(f"{name}: this PDF is encrypted. Open it, and save a copy with no password.") from error
        raise SameasError(f"{name}: this is not a whole PDF. Copy, download or export it again.") from error
    blank = [number for number, page in enumerate(pages, 1) if not page]
    fix = "Run text recognition (OCR) on it first."
    if len(blank) == len(pages):
        raise SameasError(f"{name}: this PDF holds no text, so it may be a scan. {fix}")
    if blank:
        notes.warning(
            f"{name}: there is no text on {len(blank):,} of its {len(pages):,} pages, first on page {blank[0]:,}. "
            f"Are they scans? {fix}"
        )
    return without_invisible(_with_whole_words(_BETWEEN_PAGES.join(pages)))


def _check_unpacked_size(data: bytes, name: str) -> None:
    """PDFium unpacks a stream whole, so each one that zlib packed is first measured here, a little at a time."""
    growth, position = limits.unpacking(name, "Split it, or save it as text.", len(data)), 0
    while start := _STREAM_START.search(data, position):
        position, unpacker = start.end(), zlib.decompressobj()
        with suppress(zlib.error):
            while position < len(data) and not unpacker.eof:
                packed = data[position : position + _BYTES_AT_ONCE]
                growth.add(len(unpacker.decompress(packed)))
                position += len(packed) - len(unpacker.unused_data)


def _pages(data: bytes, name: str) -> Iterator[str]:
    # Any number of pages can show one stream, so a small file can hold any amount of text.
    refusal = f"{name}: the text has over {limits.LONGEST_DOCUMENT:,} characters. Split it into several documents."
    length = limits.Growth(limits.Ratio(limits.LONGEST_DOCUMENT, 0), refusal)
    with pypdfium2.PdfDocument(data) as document:
        for page in document:
            with closing(page):
                text = page.get_textpage().get_text_bounded()
            length.add(len(text))
            yield _SPACES.sub(" ", text.replace("\r\n", "\n")).strip()


def _with_whole_words(text: str) -> str:
    """Dehyphenate. A hyphen at a line's end stays in "Winston-Salem", and is removed from "Phila-delphia"."""
    text = _OTHER_BREAKS.sub(_BREAK, text)
    if _BREAK not in text:
        return text
    spellings = set(_WORD.findall(text.casefold()))

    def mended(found: re.Match[str]) -> str:
        before, is_broken, after = found[0].partition(_BREAK)
        if not is_broken:
            return before
        hyphenated, joined = found[0].replace(_BREAK, "-"), found[0].replace(_BREAK, "")
        if joined.casefold() in spellings:
            return joined
        is_compound = "-" in joined or hyphenated.casefold() in spellings or _are_two_words(before, after)
        continues = after[:1].islower() or (joined.isalpha() and joined.isupper())
        return joined if continues and not is_compound else hyphenated

    return _WORD.sub(mended, text)


def _are_two_words(before: str, after: str) -> bool:
    """As in "Paris-based", and unlike "Cam-bridge": two common English words that do not make one."""
    from wordfreq import zipf_frequency

    first, second, joined = (zipf_frequency(word, "en") for word in (before, after, before + after))
    return not joined and min(first, second) >= _COMMON_ZIPF
