"""Splitting BibTeX into blocks. Each keeps its text and the places of its keys, so that it can be written again."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sameas.formats.bibliographies.bibtex.scanner import FIRST_FIELD, scan

Span = tuple[int, int]

NOT_ENTRIES = ("string", "preamble", "comment", "xdata")
"""biblatex's @xdata holds fields for entries to inherit, and is no work itself."""


class Value(NamedTuple):
    parts: list[tuple[str, bool]]
    """The pieces joined by #, each with whether it is a macro's name."""
    span: Span


class Block(NamedTuple):
    kind: str
    """In lower case: one of NOT_ENTRIES, or the type of an entry."""
    text: str
    key: str
    key_span: Span
    """Offsets into `text`, as are the spans of values."""
    fields: dict[str, Value]

    @property
    def is_entry(self) -> bool:
        return self.kind not in NOT_ENTRIES

    def macros(self) -> set[str]:
        return {text.lower() for value in self.fields.values() for text, is_macro in value.parts if is_macro}


def _character_offsets(source: bytes) -> Sequence[int]:
    """The offset in characters for each offset in bytes."""
    if source.isascii():
        return range(len(source) + 1)
    return [0, *np.cumsum(np.frombuffer(source, np.uint8) & 0xC0 != 0x80).tolist()]


def split_blocks(text: str, name: str) -> Iterator[Block]:
    found = scan(text.encode(errors="replace"), name)
    data = found.data
    for (origin, end, kind, kind_end, key, key_end, first), following in pairwise(found.blocks.tolist()):
        offsets, fields = _character_offsets(data[origin:end]), dict[str, Value]()
        rows = found.fields[first : following[FIRST_FIELD]].tolist()
        for number, (start, stop, name_start, name_end, _) in enumerate(rows, first):
            label = data[name_start:name_end].decode().lower()
            # BibTeX uses the first of a repeated field. The others are kept, numbered, since they may use macros.
            label = f"{label} {number}" if label in fields else label
            fields[label] = Value(found.value(number), (offsets[start - origin], offsets[stop - origin]))
        texts = data[kind:kind_end].decode().lower(), data[origin:end].decode(), data[key:key_end].decode()
        yield Block(*texts, (offsets[key - origin], offsets[key_end - origin]), fields)
