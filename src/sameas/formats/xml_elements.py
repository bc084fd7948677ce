"""The records of an XML file of any size, one at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from sameas.formats import limits
from sameas.formats.xml_guard import damaged, without_dtd

IsRecord = Callable[[list[str]], bool]
"""Given the tags from the outermost element to one that starts. It is not asked inside a record."""

_SLICE = 1 << 18


class _Walk:
    def __init__(self, name: str, is_record: IsRecord) -> None:
        self.records: list[tuple[int, Element]] = []
        self._name, self._is_record = name, is_record
        self._path: list[str] = []
        self._builder: TreeBuilder | None = None
        self._record_depth = self._record_line = self._held_from = self._fed = 0
        self._parser = expat.ParserCreate("utf-8")
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        self._parser.buffer_text = True

    def slices(self, pieces: Iterable[str]) -> Iterator[bytes]:
        """Each once it is parsed. The last is empty."""
        parts = (
            data[at : at + _SLICE] for data in without_dtd(pieces, self._name) for at in range(0, len(data), _SLICE)
        )
        for part in chain(parts, [b""]):
            try:
                self._parser.Parse(part, not part)
            except expat.ExpatError as error:
                raise damaged(self._name, error.lineno, error) from None
            self._fed += len(part)
            if self._fed - self._held_from > limits.LARGEST_RECORD:
                place = f"{self._name}, line {self._record_line if self._builder else self._parser.CurrentLineNumber}"
                raise limits.too_large(place, "a record", limits.LARGEST_RECORD, "Check its end tag, or shorten it.")
            yield part

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._path.append(tag)
        if len(self._path) > limits.DEEPEST:
            raise limits.too_deep(f"{self._name}, line {self._parser.CurrentLineNumber}", f"<{tag[:40]}>")
        if self._builder is None:
            self._held_from = self._parser.CurrentByteIndex
            if not self._is_record(self._path):
                return
            self._builder = TreeBuilder()
            self._record_depth, self._record_line = len(self._path), self._parser.CurrentLineNumber
            self._parser.CharacterDataHandler = self._builder.data
        self._builder.start(tag, attributes)

    def _end(self, tag: str) -> None:
        if self._builder is not None:
            element = self._builder.end(tag)
            if len(self._path) == self._record_depth:
                self.records.append((self._record_line, element))
                self._builder = self._parser.CharacterDataHandler = None
        self._path.pop()


def xml_records(pieces: Iterable[str], name: str, is_record: IsRecord) -> Iterator[tuple[int, Element]]:
    """Each record, and the line on which it starts. `pieces` end at white space."""
    walk = _Walk(name, is_record)
    for _ in walk.slices(pieces):
        yield from walk.records
        walk.records.clear()


def xml_elements(pieces: Iterable[str], tag: str, name: str) -> Iterator[tuple[int, Element]]:
    """`xml_records` for the outermost elements with that tag."""
    return xml_records(pieces, name, lambda path: path[-1] == tag)


def checked_xml(pieces: Iterable[str], name: str) -> Iterator[bytes]:
    """For another parser: XML without a DTD, which is well formed and within the limits as far as it has come."""
    return _Walk(name, lambda path: False).slices(pieces)
