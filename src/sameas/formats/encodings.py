"""From bytes to text. What is not UTF-8 is left to chardet."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.runtime.progress import notes

_MULTIBYTE = ("cp932", "euc_jis_2004", "cp949", "gb18030", "big5hkscs")
# The encodings that spreadsheets, editors and databases save. Adding rarer ones makes short files misread.
_CANDIDATES = (
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "cp850", "iso8859-2", "koi8-r", "cp874"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *_MULTIBYTE,
)
_XML_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*encoding\s*=\s*["'](?!utf)([\w-]+)""", re.IGNORECASE)
_NO_CHARACTER_SETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7")
_HEAD_BYTES = 32
_LONG_LINE = 1 << 22


def xml_encoding(head: bytes) -> str | None:
    """What an XML declaration names, unless that is a form of Unicode, which the bytes themselves show."""
    return found[1].decode() if (found := _XML_ENCODING.match(head)) else None


def encoding_of(data: bytes) -> str | None:
    """Guess the encoding, or None if this is not text. `data` may end inside a character."""
    if data.isascii() and b"\0" not in data[:_HEAD_BYTES]:
        return "utf-8"
    # UTF-8 with a few wrong bytes is damaged, and any other encoding would garble the rest of it.
    text = codecs.getincrementaldecoder("utf-8")("replace").decode(data)
    wrong = text.count("\ufffd") - data.count("\ufffd".encode())
    if data.count(0, 0, _HEAD_BYTES) <= len(data[:_HEAD_BYTES]) / 8 and (not wrong or _accented(text) > 3 * wrong):
        return "utf-8"
    import chardet

    # Leave out the lines of plain ASCII, which would outweigh the few that tell encodings apart.
    informative = b"".join(line for line in data[_HEAD_BYTES:].splitlines(True) if not line.isascii() or b"\0" in line)
    guesses = chardet.detect_all(
        data[:_HEAD_BYTES] + informative, True, include_encodings=_CANDIDATES, prefer_superset=True, compat_names=False
    )
    if guesses[0]["encoding"] in _MULTIBYTE:
        return guesses[0]["encoding"]
    # cp1252 is by far the commonest, so it wins a near tie, and the more so if there are few accents to go by.
    bonus = 0.03 / max(1, len(set(data[:_HEAD_BYTES] + informative) - set(range(128))))
    scores = {guess["encoding"]: guess["confidence"] for guess in guesses}
    return max(scores, key=lambda name: 1.1 * scores[name] + bonus if name == "cp1252" else scores[name])


def head_text(head: bytes) -> str:
    """The start of a file, read well enough to tell its format."""
    return head.decode(encoding_of(head) or "utf-8", "replace").removeprefix("\ufeff")


def _accented(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _detected(data: bytes, name: str) -> str:
    if (encoding := encoding_of(data)) is None:
        raise SameasError(f"{name}: this is not a text file. Export it from its program as CSV or plain text.")
    if not encoding.startswith("utf"):
        lines = (line for line in data.splitlines() if not line.isascii())
        words = re.split(r'[\s,;|"]+', b" ".join(lines)[:2000].decode(encoding, "ignore"))
        examples = ", ".join([word[:30] for word in dict.fromkeys(words) if not word.isascii()][:5])
        notes.warning(
            f"{name} is not UTF-8, so it was read as {encoding}. If {examples!r} looks wrong, give --encoding or save "
            "the file as UTF-8."
        )
    return encoding


def _decoder(encoding: str, name: str) -> codecs.IncrementalDecoder:
    try:
        b"a".decode(encoding, "ignore")  # raises for codecs that are not text encodings, such as zlib
        if codecs.lookup(encoding).name not in _NO_CHARACTER_SETS:
            return codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError):
        pass
    raise SameasError(f"{name}: {encoding!r} is not a known encoding. Try utf-8, cp1252 or utf-16.")


def _texts(pieces: Iterable[bytes], name: str, encoding: str | None) -> Iterator[str]:
    """The first piece that is not plain ASCII settles the encoding."""
    decoder, lines = _decoder(encoding or "ascii", name), 0
    for number, piece in enumerate(chain(filter(None, pieces), [b""])):
        if encoding is None and (not piece.isascii() or (number == 0 and b"\0" in piece[:_HEAD_BYTES])):
            decoder = _decoder(encoding := _detected(piece, name), name)
        try:
            text = decoder.decode(piece, final=not piece)
        except UnicodeError as error:
            line = lines + line_count(piece[: getattr(error, "start", 0)]) + 1
            raise SameasError(
                f"{name}, line {line:,}: this is not {encoding} text. Mend the line if it was pasted from another "
                "file. Otherwise give the right --encoding, or save the file as UTF-8."
            ) from None
        yield text if number else text.removeprefix("\ufeff")
        lines += line_count(piece)


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """The text of a file, without its byte-order mark. A guess at the encoding is reported."""
    return "".join(filter(None, _texts([data], name, encoding)))


def line_count(data: bytes) -> int:
    return data.count(b"\n") or data.count(b"\r")


def utf8_pieces(
    pieces: Iterable[bytes], name: str, encoding: str | None = None, whole_lines: bool = False
) -> Iterator[bytes]:
    """A file of any size as UTF-8, in pieces that end with a line.

    A line of megabytes is cut at a space, unless `whole_lines` are needed.
    """
    rest = bytearray()
    for piece in map(str.encode, _texts(pieces, name, encoding)):
        cut = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
        if not cut and not whole_lines and len(rest) + len(piece) > _LONG_LINE:
            cut = piece.rfind(b" ") + 1
        if cut:
            yield bytes(rest) + piece[:cut]
            rest.clear()
        rest += piece[cut:]
        if len(rest) > limits.LONGEST_LINE:
            raise limits.too_large(name, "a line", limits.LONGEST_LINE, "Save it with line breaks.")
    yield bytes(rest)
