"""XML of any size, a record at a time. Expat fetches nothing, and this module bounds what it may build."""

import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from html.entities import html5
from itertools import chain
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from xml.sax.saxutils import XMLGenerator

from sameas.errors import SameasError
from sameas.formats import limits

IsRecord = Callable[[list[str]], bool]
"""Says whether an element is a record, given the tags from the root to it. It is not called inside a record."""

_SLICE = 1 << 18
_PROLOG = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+"
_REFERENCE = re.compile(r"&([\w.:-]+);")


def local_name(name: str) -> str:
    """A tag or an attribute's name without its namespace prefix."""
    return name.rpartition(":")[2]


def has_root(head: str, tag: str) -> bool:
    """Whether the text starts as XML whose outermost element fits the pattern `tag`."""
    return re.match(rf"{_PROLOG}<{tag}[\s>/]", head, re.DOTALL) is not None


@cache
def _named_characters() -> str:
    """Stands in for any external DTD. dblp.dtd only gives names to letters, and they are HTML's."""
    codes = {
        name[:-1]: "".join(f"&#38;#{ord(letter)};" for letter in text) for name, text in html5.items() if ";" in name
    }
    return "".join(f'<!ENTITY {name} "{code}">' for name, code in codes.items())


def _undefined(place: str, entity: str) -> SameasError:
    return SameasError(f"{place}: there is an undefined entity, {entity[:40]!r}. Write out what it stands for.")


class _Parser:
    """An Expat parser within the limits. Subclasses handle tags, and call `_release` when they hold no earlier data."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._path: list[str] = []
        self._held_from = self._held_line = self._blank_lines = 0
        self._entity_sizes: dict[str, int] = {}
        self._expat = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler, parser.SkippedEntityHandler = self._declare, self._skip
        parser.ExternalEntityRefHandler = self._external
        parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
        parser.UseForeignDTD(True)

    def parse(self, pieces: Iterable[str]) -> Iterator[None]:
        """Parse the text, yielding after each slice so that the caller can take what was built."""
        growth, fed = limits.abbreviating(self._name, "XML entities"), 0
        for text in chain(self._slices(pieces), [""]):
            growth.size = fed = fed + len(data := text.encode(errors="replace"))
            try:
                self._expat.Parse(data, not text)
            except expat.ExpatError as error:
                if "amplification" in (cause := expat.ErrorString(error.code)):  # Expat's own limit
                    raise SameasError(growth.refusal) from None
                raise SameasError(
                    f"{self._place}: the XML is damaged or cut short ({cause}). Mend it, or copy it again."
                ) from None
            for entity, uses in Counter(_REFERENCE.findall(text)).items():
                growth.add(uses * self._entity_sizes.get(entity, 0))
                # Expat would silently drop an undefined entity from an attribute.
                if not self._size(entity) and re.search(rf"<\w[^<>]*&{re.escape(entity)};", text):
                    raise _undefined(self._name, entity)
            if fed - self._held_from > limits.LARGEST_RECORD:
                place = f"{self._name}, line {self._held_line or 1}"
                raise limits.too_large(place, "a record", limits.LARGEST_RECORD, "Check its end tag, or shorten it.")
            yield

    def _slices(self, pieces: Iterable[str]) -> Iterator[str]:
        """XML allows nothing before its declaration, but files have blank lines there."""
        has_begun = False
        for piece in pieces:
            text = piece if has_begun else piece.lstrip()
            self._blank_lines += piece.count("\n", 0, len(piece) - len(text))
            has_begun |= bool(text)
            yield from (text[at : at + _SLICE] for at in range(0, len(text), _SLICE))

    @property
    def _place(self) -> str:
        return f"{self._name}, line {self._expat.CurrentLineNumber + self._blank_lines}"

    def _declare(self, entity: str, is_parameter: int, value: str | None, *_: object) -> None:
        sizes = list(map(self._size, _REFERENCE.findall(value or "")))
        size = len(_REFERENCE.sub("", value or "")) + sum(sizes)
        if not is_parameter and (value is None or 0 in sizes or size > limits.LONGEST_ENTITY):
            raise SameasError(
                f"{self._place}: the XML entity {entity[:40]!r} is external, uses one not declared above it, or stands "
                f"for over {limits.LONGEST_ENTITY} characters. Nothing is fetched: write out what it stands for."
            )
        self._entity_sizes[entity] = max(size, 1)

    def _size(self, entity: str) -> int:
        """The length of an entity's text, or 0 if it is not defined."""
        return self._entity_sizes.get(entity, len(html5.get(f"{entity};", "")))

    def _skip(self, entity: str, is_parameter: int) -> None:
        raise _undefined(self._place, entity)

    def _external(self, *_: object) -> int:
        dtd = self._expat.ExternalEntityParserCreate(None)
        dtd.EntityDeclHandler = None
        return dtd.Parse(_named_characters(), True)

    def _release(self) -> None:
        self._held_from, self._held_line = (
            self._expat.CurrentByteIndex,
            self._expat.CurrentLineNumber + self._blank_lines,
        )

    def _start(self, tag: str, attributes: Any) -> None:
        self._path.append(tag)
        if len(self._path) > limits.DEEPEST:
            raise limits.too_deep(self._place, f"<{tag[:40]}>")

    def _end(self, tag: str) -> None:
        self._path.pop()


class _Records(_Parser):
    def __init__(self, name: str, is_record: IsRecord) -> None:
        super().__init__(name)
        self.found: list[tuple[int, Element]] = []
        self._is_record, self._record_depth = is_record, 0
        self._builder: TreeBuilder | None = None

    def _start(self, tag: str, attributes: Any) -> None:
        super()._start(tag, attributes)
        if self._builder is None:
            self._release()
            if not self._is_record(self._path):
                return
            self._builder, self._record_depth = TreeBuilder(), len(self._path)
            self._expat.CharacterDataHandler = self._builder.data
        self._builder.start(tag, attributes)

    def _end(self, tag: str) -> None:
        if self._builder is not None:
            element = self._builder.end(tag)
            if len(self._path) == self._record_depth:
                self.found.append((self._held_line, element))
                self._builder = self._expat.CharacterDataHandler = None
        self._path.pop()


class _Copy(_Parser):
    def __init__(self, name: str, output: io.StringIO) -> None:
        super().__init__(name)
        self._writer = XMLGenerator(output)
        self._expat.CharacterDataHandler = self._writer.characters

    def _start(self, tag: str, attributes: Any) -> None:
        super()._start(tag, attributes)
        self._release()
        self._writer.startElement(tag, attributes)

    def _end(self, tag: str) -> None:
        super()._end(tag)
        self._writer.endElement(tag)


def xml_records(pieces: Iterable[str], name: str, is_record: IsRecord) -> Iterator[tuple[int, Element]]:
    """Each record, and the line on which it starts."""
    records = _Records(name, is_record)
    for _ in records.parse(pieces):
        yield from records.found
        records.found.clear()


def xml_elements(pieces: Iterable[str], tag: str, name: str) -> Iterator[tuple[int, Element]]:
    """`xml_records` for the outermost elements with that tag."""
    return xml_records(pieces, name, lambda path: path[-1] == tag)


def checked_xml(pieces: Iterable[str], name: str) -> Iterator[bytes]:
    """For a parser with no limits of its own: the XML without its DTD, and with its entities written out."""
    output = io.StringIO()
    for _ in _Copy(name, output).parse(pieces):
        yield output.getvalue().encode()
        output.truncate(output.seek(0))
