"""The buffers that the scanner fills, and the Arrow table that they become."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sameas.kb.sources.mediawiki.wikitext.brackets import (
    BRACE,
    LESS,
    PIPE,
    SPACE,
)
from sameas.kb.sources.mediawiki.wikitext.links import put_character, put_title
from sameas.runtime.jit import inlined_subroutine, subroutine

PROSE, ENTRY, ITEM, CELL, ASIDE = range(5)
"""Where a link stands: in a paragraph, at the head of a list's item, later in one, in a table, or outside the text."""

TEXT, _TARGETS, _ANCHORS, _TEMPLATES, _LINKS, LEAD = range(6)
"""The entries of `Output.sizes`."""

_LONGEST_TEMPLATE_NAME = 100


class Output(NamedTuple):
    text: np.ndarray
    targets: np.ndarray
    anchors: np.ndarray
    templates: np.ndarray
    links: np.ndarray
    """(links + 1, 4): the ends of the target and the anchor, the anchor's start in its page's text, and the place."""
    sizes: np.ndarray
    """How much of each buffer is filled; and, at LEAD, where the latest page's first paragraph starts."""


def as_table(out: Output, filled: np.ndarray) -> pa.Table:
    """`filled` has a row of zeros, and then `out.sizes` as it was after each page."""
    links = out.links[: out.sizes[_LINKS] + 1]
    fields = {
        "target": _titles(links[:, 0], out.targets),
        "anchor": _strings(links[:, 1], out.anchors),
        "start": pa.array(links[1:, 2]),
        "place": pa.array(links[1:, 3].astype(np.int8)),
    }
    return pa.table(
        {
            "text": _strings(filled[:, TEXT], out.text),
            "lead": filled[1:, LEAD],
            "templates": _titles(filled[:, _TEMPLATES], out.templates),
            "links": pa.ListArray.from_arrays(
                filled[:, _LINKS], pa.StructArray.from_arrays(fields.values(), list(fields))
            ),
        }
    )


def _strings(first: np.ndarray, utf8: np.ndarray) -> pa.Array:
    return pa.StringArray.from_buffers(
        len(first) - 1, pa.py_buffer(first.copy()), pa.py_buffer(utf8[: first[-1]].copy())
    )


def _titles(first: np.ndarray, utf8: np.ndarray) -> pa.Array:
    """Percent-encoding can give bytes that are not UTF-8. Those are replaced."""
    titles = _strings(first, utf8)
    try:
        titles.validate(full=True)
    except pa.ArrowInvalid:
        return pa.array([title.decode(errors="replace") for title in titles.view(pa.binary()).to_pylist()])
    return titles


@inlined_subroutine
def copy_bytes(text: np.ndarray, start: int, stop: int, out: np.ndarray, size: int) -> int:
    for i in range(start, stop):
        out[size] = text[i]
        size += 1
    return size


@subroutine
def add_link(
    text: np.ndarray,
    target: int,
    target_end: int,
    words: np.ndarray,
    out: Output,
    start: int,
    stop: int,
    origin: int,
    place: int,
) -> None:
    while start < stop and out.text[start] <= SPACE:
        start += 1
    while start < stop and out.text[stop - 1] <= SPACE:
        stop -= 1
    sizes = out.sizes
    title_end = put_title(text, target, target_end, words, out.targets, sizes[_TARGETS])
    if title_end == sizes[_TARGETS]:  # a section of the same page
        return
    sizes[_TARGETS], sizes[_ANCHORS] = title_end, copy_bytes(out.text, start, stop, out.anchors, sizes[_ANCHORS])
    sizes[_LINKS] += 1
    row = sizes[_LINKS]
    out.links[row, 0], out.links[row, 1], out.links[row, 2], out.links[row, 3] = (
        title_end,
        sizes[_ANCHORS],
        start - origin,
        place,
    )


@subroutine
def add_template(text: np.ndarray, start: int, stop: int, words: np.ndarray, out: Output) -> None:
    end = start
    while end < stop and text[end] != PIPE and text[end] != LESS and text[end] != BRACE:
        end += 1
    if end - start <= _LONGEST_TEMPLATE_NAME:
        size = put_title(text, start, end, words, out.templates, out.sizes[_TEMPLATES])
        out.sizes[_TEMPLATES] = put_character(out.templates, size, PIPE)
