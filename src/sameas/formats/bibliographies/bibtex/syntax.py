"""Splitting BibTeX into blocks. Each keeps its text and the places of its keys, so that it can be written again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sameas.formats.bibliographies.bibtex.scanner import FIRST_FIELD, Scan, scan

Span = tuple[int, int]

NOT_ENTRIES = ("string", "preamble", "comment", "xdata")
"""biblatex's @xdata holds fields for entries to inherit, and is no work itself."""


class Value(NamedTuple):
    parts: list[tuple[str, bool]]
    """The pieces joined by #, each with whether it is a macro's name."""
    span: Span


@dataclass
class Block:
    kind: str
    """In lower case: one of NOT_ENTRIES, or the type of an entry."""
    text: str
    key: str
    key_span: Span
    """In `text`, as are the spans of values."""
    _scan: Scan
    _origin: int
    _field_numbers: range

    @cached_property
    def fields(self) -> dict[str, Value]:
        """Made on demand, as writing an entry again seldom needs them."""
        found, origin, numbers = self._scan, self._origin, self._field_numbers
        offsets, values = _character_offsets(self.text.encode()), dict[str, Value]()
        rows = found.fields[numbers.start : numbers.stop].tolist()
        for number, (start, stop, name_start, name_end, _) in zip(numbers, rows, strict=True):
            label = found.data[name_start:name_end].decode().lower()
            # BibTeX takes the first of a repeated field. The others still need their macros.
            label = f"{label} {number}" if label in values else label
            values[label] = Value(found.value(number), (offsets[start - origin], offsets[stop - origin]))
        return values

    @property
    def is_entry(self) -> bool:
        return self.kind not in NOT_ENTRIES

    def macros(self) -> set[str]:
        return {text.lower() for value in self.fields.values() for text, is_macro in value.parts if is_macro}


def _character_offsets(source: bytes) -> Sequence[int]:
    """For each offset in bytes."""
    if source.isascii():
        return range(len(source) + 1)
    return [0, *np.cumsum(np.frombuffer(source, np.uint8) & 0xC0 != 0x80).tolist()]


def split_blocks(text: str, name: str) -> Iterator[Block]:
    found = scan(text.encode(errors="replace"), name)
    data, blocks = found.data, found.blocks.tolist()
    for (origin, end, kind, kind_end, key, key_end, first), following in zip(blocks, blocks[1:], strict=False):
        source = data[origin:end]
        key_span = len(data[origin:key].decode()), len(data[origin:key_end].decode())
        texts = data[kind:kind_end].decode().lower(), source.decode(), data[key:key_end].decode()
        yield Block(*texts, key_span, found, origin, range(first, following[FIRST_FIELD]))
