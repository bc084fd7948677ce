"""From bytes to text, whatever program saved them."""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.progress import notes

# UTF-32 comes first, since its mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# Commonest first, which settles ties.
_LATIN = ("cp1252", "cp1250", "mac_roman", "cp850")
_OTHER_SCRIPTS = ("cp1251", "gb18030", "cp932", "cp949", "big5", "euc_jp", "cp1253", "cp1255", "cp1256", "koi8_r")
_USUAL_SIGNS = "€£°«»§©®™±×·•…–—‘’“”„¿¡½¼¾²³´\u00a0"
_SIGNS_INSIDE_WORDS = "’–—…´·\u00a0"
_WORD = re.compile(rb"[A-Za-z\x80-\xff]+")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c]")
_XML_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*encoding\s*=\s*["'](?!utf)([\w-]+)""", re.IGNORECASE)
_NO_CHARACTER_SETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7")
_SAMPLE_LINES = 2000
_LONG_LINE = 1 << 22


def declared_encoding(data: bytes) -> str | None:
    """What a byte-order mark says, or the zero bytes of UTF-16 without one."""
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    head = data[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 8, 8 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def xml_encoding(head: bytes) -> str | None:
    """What an XML declaration names, unless that is a form of Unicode, which the bytes themselves show."""
    return found[1].decode() if (found := _XML_ENCODING.match(head)) else None


def _is_utf8(data: bytes) -> bool:
    if data.isascii():
        return True
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(data), 1 << 20):
            decoder.decode(data[start : start + (1 << 20)])
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _is_garbled(word: str) -> bool:
    """Whether no language in Latin letters would write this."""
    if re.search(r"[^\x00-\x7f]{4}|[ƒˆˇ]", word) or (len(word) > 1 and not re.search("[A-Za-z]", word)):
        return True
    for position, (before, letter, after) in enumerate(zip(f" {word}", word, f"{word[1:]} ", strict=False)):
        if letter.isascii():
            continue
        if letter.isalpha():
            if letter.isupper() and (before.islower() or (position and before.isalpha() and after.islower())):
                return True
        elif letter not in _USUAL_SIGNS or (before.isalpha() and after.isalpha() and letter not in _SIGNS_INSIDE_WORDS):
            return True
    return any(sign in "£€°§" and letter.islower() for sign, letter in pairwise(word))


def _legacy_encoding(lines: list[bytes]) -> str:
    words = {word for line in lines for word in _WORD.findall(line) if not word.isascii()}
    garbled = {name: sum(_is_garbled(word.decode(name, "replace")) for word in words) for name in _LATIN}
    latin = min(_LATIN, key=garbled.__getitem__)
    if garbled[latin] <= len(words) / 3:
        return latin
    # Good at telling scripts apart, but it mistakes one Latin code page for another when accents are few.
    from charset_normalizer import from_bytes

    telling = b" ".join(word for line in lines for word in re.split(rb"[,;\t ]", line) if not word.isascii())
    matches = from_bytes(telling, cp_isolation=list(_OTHER_SCRIPTS), threshold=0.5)
    best = min(matches, key=lambda m: (m.chaos - m.coherence, _OTHER_SCRIPTS.index(m.encoding)), default=None)
    return best.encoding if best else latin


def _decode_line(line: bytes, encoding: str) -> str:
    try:
        return line.decode(encoding)
    except UnicodeDecodeError:
        return line.decode("latin-1")  # has a character for every byte, so nothing is lost


def _guess(data: bytes, name: str, lines_before: int = 0) -> tuple[str, bool]:
    """The encoding of what is not UTF-8, and whether other lines are."""
    head = data[:4096]
    if len(_CONTROL.findall(head)) > len(head) / 50:
        raise SameasError(f"{name}: this is not a text file. Export it from its program as CSV or plain text.")
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
    sample = list(islice((line for line in lines if not line.isascii()), _SAMPLE_LINES))
    legacy = [line for line in sample if not _is_utf8(line)]
    encoding = _legacy_encoding(legacy)
    mixed = len(legacy) < 0.7 * len(sample)
    first = next(number for number, line in enumerate(lines) if not _is_utf8(line))
    shown = _decode_line(lines[first], encoding)
    start = max(0, next((at for at, letter in enumerate(shown) if not letter.isascii()), 0) - 15)
    example = unicodedata.normalize("NFC", shown[start : start + 40].strip())
    notes.warning(
        f"{name} is {'only partly' if mixed else 'not'} UTF-8, so {'the rest' if mixed else 'it'} was read as "
        f"{encoding}. If {example!r} in line {lines_before + first + 1} looks wrong, name the encoding or save "
        "the file as UTF-8."
    )
    return encoding, mixed


def _decode_lines(data: bytes, encoding: str, mixed: bool) -> str:
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
    return "".join(_decode_line(line, "utf-8" if mixed and _is_utf8(line) else encoding) for line in lines)


def _check_known(encoding: str, name: str) -> None:
    try:
        b"a".decode(encoding, "ignore")  # which refuses codecs such as zlib
        is_known = codecs.lookup(encoding).name not in _NO_CHARACTER_SETS
    except (LookupError, ValueError):
        is_known = False
    if not is_known:
        raise SameasError(f"{name}: {encoding!r} is not a known encoding. Try utf-8, cp1252 or utf-16.")


def _wrong_encoding(name: str, encoding: str, error: UnicodeError, lines_before: int = 0) -> SameasError:
    before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
    line = lines_before + before.decode(encoding, "replace").count("\n") + 1
    return SameasError(
        f"{name}, line {line}: this is not {encoding} text. Name the right encoding, or save the file as UTF-8."
    )


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """The text of a file, without its byte-order mark. A guess at the encoding is reported."""
    chosen = encoding or declared_encoding(data) or "utf-8"
    _check_known(chosen, name)
    try:
        return data.decode(chosen).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        if encoding or chosen != "utf-8":
            raise _wrong_encoding(name, chosen, error) from None
    return _decode_lines(data, *_guess(data, name))


def as_utf8(data: bytes, name: str, encoding: str | None = None) -> bytes:
    """`decode`, encoded again. A file that is UTF-8 already is not copied."""
    if encoding is None and declared_encoding(data) is None and _is_utf8(data):
        return data
    return decode(data, name, encoding).encode()


def _recoded(pieces: Iterable[bytes], name: str, encoding: str) -> Iterator[bytes]:
    _check_known(encoding, name)
    decoder, lines = codecs.getincrementaldecoder(encoding)(), 0
    try:
        for piece in chain(pieces, [b""]):
            text = decoder.decode(piece, final=not piece)
            lines += text.count("\n")
            yield text.encode()
    except UnicodeError as error:
        raise _wrong_encoding(name, encoding, error, lines) from None


def _whole_lines(pieces: Iterable[bytes], name: str, whole: bool) -> Iterator[bytes]:
    rest = bytearray()
    for piece in pieces:
        cut = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
        if not cut and not whole and len(rest) + len(piece) > _LONG_LINE:
            cut = piece.rfind(b" ") + 1
        if cut:
            yield bytes(rest) + piece[:cut]
            rest.clear()
        rest += piece[cut:]
        if len(rest) > limits.LONGEST_LINE:
            raise limits.too_large(name, "a line", limits.LONGEST_LINE, "Save it with line breaks.")
    yield bytes(rest)


def line_count(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")


def utf8_pieces(
    pieces: Iterable[bytes], name: str, encoding: str | None = None, whole_lines: bool = False
) -> Iterator[bytes]:
    """`as_utf8` for a file of any size, in pieces that end with a line.

    A line of megabytes is cut at a space, unless `whole_lines` are needed.
    """
    pieces = iter(pieces)
    head = next(pieces, b"")
    declared = declared_encoding(head)
    chosen = encoding or (None if declared == "utf-8" else declared)
    pieces = chain([head], pieces)
    guess, lines = None, 0
    for piece in _whole_lines(_recoded(pieces, name, chosen) if chosen else pieces, name, whole_lines):
        if guess or not _is_utf8(piece):
            guess = guess or _guess(piece, name, lines)
            # A whole piece is not UTF-8 by accident.
            piece = _decode_lines(piece, guess[0], guess[1] or _is_utf8(piece)).encode()
        yield piece if lines else piece.removeprefix(codecs.BOM_UTF8)
        lines += line_count(piece)
