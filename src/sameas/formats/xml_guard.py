"""What every reader of XML relies on: no parser is shown a DTD, so none can fetch anything or expand an entity."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html.entities import html5
from itertools import chain
from xml.parsers import expat

from sameas.errors import SameasError
from sameas.formats import limits

_SLICE = 1 << 16
_PROLOG = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+"
_SECTIONS = {"<![CDATA[": "]]>", "<!--": "-->", "<?": "?>"}
_REFERENCE = re.compile(r"&(?!amp;|lt;|gt;|quot;|apos;)([\w.:-]+);")
_SECTION_OR_REFERENCE = re.compile(
    rf"<(?:!\[CDATA\[.*?(?:\]\]>|\Z)|!--.*?(?:-->|\Z)|\?.*?(?:\?>|\Z))|{_REFERENCE.pattern}", re.DOTALL
)


def has_root(head: str, tag: str) -> bool:
    """Whether the text starts as XML whose outermost element fits the pattern `tag`."""
    return re.match(rf"{_PROLOG}<{tag}[\s>/]", head, re.DOTALL) is not None


def damaged(name: str, line: int, error: expat.ExpatError) -> SameasError:
    cause = expat.ErrorString(error.code)
    return SameasError(f"{name}, line {line}: the XML is damaged or cut short ({cause}). Mend it, or copy it again.")


class _RootReached(Exception):
    pass


class _Prolog:
    """Reads what comes before the outermost element, and stops there."""

    def __init__(self, name: str, encoding: str | None = None, doctype_refusal: str | None = None) -> None:
        self.entities: dict[str, str] = {}
        self.end: int | None = None
        self._name, self._doctype_refusal, self._size = name, doctype_refusal, 0
        self._parser = expat.ParserCreate(encoding)
        self._parser.StartDoctypeDeclHandler = self._doctype
        self._parser.EntityDeclHandler = self._declare
        self._parser.StartElementHandler = self._root

    def feed(self, data: bytes) -> bool:
        """Whether the prolog is over. No `data` is the end of the file."""
        try:
            self._parser.Parse(data, not data)
        except _RootReached:
            return True
        self._size += len(data)
        if self._size > limits.LARGEST_RECORD:
            what = "the XML before the first element"
            raise limits.too_large(self._name, what, limits.LARGEST_RECORD, "Remove it.")
        return False

    def _doctype(self, *_: object) -> None:
        if self._doctype_refusal:
            raise SameasError(f"{self._name}: {self._doctype_refusal}")

    def _declare(self, entity: str, is_parameter: int, value: str | None, *_: object) -> None:
        if is_parameter:  # only a DTD uses these, and the parser does not follow them
            return
        used = [_meaning(reference, self.entities) for reference in _REFERENCE.findall(value or "")]
        rest = _REFERENCE.sub("", value or "")
        if value is None or None in used or len(rest) + sum(len(text or "") for text in used) > limits.LONGEST_ENTITY:
            raise SameasError(
                f"{self._name}, line {self._parser.CurrentLineNumber}: the XML entity {entity[:40]!r} is external, "
                f"uses one not declared above it, or stands for over {limits.LONGEST_ENTITY} characters. "
                "Nothing is fetched: write out what it stands for."
            )
        text = _REFERENCE.sub(lambda found: _meaning(found[1], self.entities) or "", value)
        # As plain text on one line, it fits into any attribute and moves no line number.
        self.entities[entity] = re.sub("[\"'<\r\n]", lambda sign: f"&#{ord(sign[0])};", text)

    def _root(self, *_: object) -> None:
        self.end = self._parser.CurrentByteIndex
        raise _RootReached


def _meaning(entity: str, declared: dict[str, str]) -> str | None:
    """dblp.dtd only gives names to letters, and they are HTML's."""
    if entity in declared:
        return declared[entity]
    return "".join(f"&#{ord(letter)};" for letter in html5.get(f"{entity};", "")) or None


def refuse_doctype(pieces: Iterable[bytes], name: str, refusal: str, encoding: str | None = None) -> None:
    """For formats that never have a DTD. Raises `ExpatError` if no element is reached."""
    prolog = _Prolog(name, encoding, refusal)
    any(map(prolog.feed, chain(filter(None, pieces), [b""])))


def check_tree(xml: bytes, place: str) -> None:
    """For XML without a DTD that is parsed in one piece, since its tree can take a hundred times its size."""
    if xml.count(b"<") <= limits.DEEPEST:
        return
    depth = elements = 0

    def start(tag: str, attributes: object) -> None:
        nonlocal depth, elements
        depth, elements = depth + 1, elements + 1
        if depth > limits.DEEPEST:
            raise limits.too_deep(place, f"<{tag[:40]}>")
        if elements > limits.MOST_ELEMENTS:
            raise SameasError(f"{place}: there are over {limits.MOST_ELEMENTS:,} XML elements. Remove most of them.")

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    with suppress(expat.ExpatError):  # the parser that follows stops at the same place
        parser.Parse(xml, True)


def _after_prolog(pieces: Iterator[str], name: str) -> tuple[dict[str, str], str]:
    """The entities, and the text read so far with only the line breaks of its prolog."""
    prolog, head, blank_lines = _Prolog(name, "utf-8"), bytearray(), 0
    try:
        for piece in pieces:
            text = piece if head else piece.lstrip()  # XML allows nothing before its declaration
            blank_lines += piece.count("\n", 0, len(piece) - len(text))
            start = len(head)
            head += text.encode(errors="replace")
            if any(prolog.feed(bytes(head[at : at + _SLICE])) for at in range(start, len(head), _SLICE)):
                break
        else:
            prolog.feed(b"")
    except expat.ExpatError as error:
        raise damaged(name, error.lineno + blank_lines, error) from None
    return prolog.entities, "\n" * (blank_lines + head.count(b"\n", 0, prolog.end)) + head[prolog.end :].decode()


def without_dtd(pieces: Iterable[str], name: str) -> Iterator[bytes]:
    """The XML from its outermost element on, in UTF-8, with its entities written out and its line numbers kept.

    `pieces` must end at white space or at the file's end.
    """
    pieces = iter(pieces)
    entities, head = _after_prolog(pieces, name)
    growth, unclosed = limits.abbreviating(name, "XML entities"), ""

    def written_out(found: re.Match[str]) -> str:
        nonlocal unclosed
        if not found[1]:
            opener = next(opener for opener in _SECTIONS if found[0].startswith(opener))
            unclosed = "" if found[0].endswith(_SECTIONS[opener], len(opener)) else opener
            return found[0]
        meaning = _meaning(found[1], entities)
        growth.add(len(meaning or ""))
        return found[0] if meaning is None else meaning

    for piece in chain([head], pieces):
        growth.size += len(piece)
        opener, unclosed = unclosed, ""
        yield _SECTION_OR_REFERENCE.sub(written_out, opener + piece)[len(opener) :].encode(errors="replace")
