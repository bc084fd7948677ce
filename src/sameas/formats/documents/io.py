"""What a document must hold, and documents as JSON Lines. `formats.corpora` reads and writes the other formats."""

import codecs
import io
import json
from collections.abc import Iterable, Iterator
from itertools import count
from numbers import Real
from typing import Any, BinaryIO

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.encodings import decode
from sameas.formats.json_values import SPACE, check_depth, json_values
from sameas.formats.storage.files import StrPath, atomic_output

Document = dict[str, Any]

_EXAMPLE = '{"id": "d1", "text": "Cambridge faces Boston."}'


def parse_documents(
    stream: BinaryIO, name: str, encoding: str | None = None, labels: bool = True
) -> Iterator[Document]:
    is_empty = True
    for line, value in _values(_lines(stream, name, encoding), name):
        for document in value if isinstance(value, list) else [value]:
            is_empty = False
            yield checked(document, f"{name}, line {line}", labels)
    if is_empty:
        raise SameasError(f"{name}: there are no documents in it. Each line should hold one, such as {_EXAMPLE}.")


def _lines(stream: BinaryIO, name: str, encoding: str | None) -> Iterator[str]:
    for number in count(1):
        line = stream.readline(limits.LONGEST_LINE + 1)
        if len(line) > limits.LONGEST_LINE:
            fix = "Put each document on a line of its own."
            raise limits.too_large(f"{name}, line {number}", "the line", limits.LONGEST_LINE, fix)
        is_wide = number == 1 and (b"\0" in line or line.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)))
        if not line or encoding or is_wide:
            break
        try:
            yield line.decode()
        except UnicodeDecodeError:
            break
    yield from io.StringIO(decode(line + stream.read(), name, encoding) if line else "")


def _values(lines: Iterator[str], name: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value with its line. Lines stream; anything laid out otherwise is read whole."""
    for number, line in enumerate(lines, 1):
        if SPACE.fullmatch(line):
            continue
        try:
            value = json.loads(line.lstrip("\ufeff"))
        except (ValueError, RecursionError):
            fix = f"Each line should hold one whole document, such as {_EXAMPLE}."
            yield from json_values(line + "".join(lines), name, json.JSONDecoder(), fix, number)
        else:
            check_depth(value, line, f"{name}, line {number}")
            yield number, value


def checked(document: Any, place: str, labels: bool = True) -> Document:
    """The document, with whole-number offsets, or an error that starts with `place`.

    Without `labels`, each mention's "entity" is left unread.
    """
    if not isinstance(document, dict):
        raise SameasError(f"{place}: a document must be an object, such as {_EXAMPLE}.")
    if "id" in document:
        place = f"{place}, document {document['id']!r}"
    text = document.get("text")
    if not isinstance(text, str):
        keys = ", ".join(map(str, document)) or "none"
        cause = 'its "text" is not a string' if "text" in document else f'it has no "text" key (its keys: {keys})'
        raise SameasError(f"{place}: {cause}. A document looks like {_EXAMPLE}.")
    if len(text) > limits.LONGEST_DOCUMENT:
        raise SameasError(
            f"{place}: the text has {len(text):,} characters, and the limit is {limits.LONGEST_DOCUMENT:,}. "
            "Split it into several documents."
        )
    if "mentions" not in document:
        return document
    if not isinstance(document["mentions"], list):
        raise SameasError(f'{place}: "mentions" must be a list. Leave the key out to have the names found.')
    mentions = [_checked_span(mention, len(text), place) for mention in document["mentions"]]
    return document | {"mentions": [_checked_label(mention, place) for mention in mentions] if labels else mentions}


def _is_whole(value: Any) -> bool:
    if isinstance(value, str):
        return value.isdecimal() and len(value) < 19
    return isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0


def _checked_span(mention: Any, length: int, place: str) -> dict[str, Any]:
    start, end = (mention.get("start"), mention.get("end")) if isinstance(mention, dict) else (None, None)
    if type(start) is not int or type(end) is not int:
        if start is None or end is None or not (_is_whole(start) and _is_whole(end)):
            raise SameasError(
                f'{place}: the mention {str(mention)[:80]} needs whole numbers for "start" and "end", '
                'such as {"start": 0, "end": 9}.'
            )
        start, end = int(start), int(end)
        mention = mention | {"start": start, "end": end}
    if not 0 <= start < end <= length:
        cause = "is reversed" if end < start else "is empty" if end == start else "lies outside the text"
        raise SameasError(
            f"{place}: the span {start}-{end} {cause}. The text has {length} characters; "
            "offsets count code points from 0, and the end is exclusive."
        )
    return mention


def _checked_label(mention: dict[str, Any], place: str) -> dict[str, Any]:
    entity = mention.get("entity")
    if entity is None or isinstance(entity, str):
        return mention
    if not _is_whole(entity):
        span = f"{mention['start']}-{mention['end']}"
        raise SameasError(f'{place}: the "entity" of the span {span} must be an id, or null if the KB lacks it.')
    return mention | {"entity": str(int(entity))}


def write_documents(documents: Iterable[Document], path: StrPath | None) -> None:
    """One document a line. None is standard output."""
    encoder = json.JSONEncoder(ensure_ascii=False, default=str)
    with atomic_output(path) as stream:
        for document in documents:
            # A lone surrogate comes out as its JSON escape.
            stream.write(encoder.encode(document).encode(errors="backslashreplace") + b"\n")
