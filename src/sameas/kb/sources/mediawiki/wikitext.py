"""A compiled scanner of wikitext: each page's prose, its links to articles and the templates that it uses.

Templates are not expanded. They, references and captions leave no prose, but the links inside them are kept.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sameas.formats.limits import DEEPEST_WIKITEXT
from sameas.kb.sources.mediawiki.brackets import (
    AMPERSAND,
    BANG,
    BRACE,
    CLOSE,
    COLON,
    DASH,
    END_BRACE,
    EQUALS,
    HASH,
    LESS,
    NEWLINE,
    OPEN,
    PIPE,
    PLUS,
    QUOTE,
    SEMICOLON,
    SLASH,
    SPACE,
    STAR,
    UNDERSCORE,
    is_letter,
    match_brackets,
    read_tag,
)
from sameas.kb.sources.mediawiki.lexicon import BLOCK, INVISIBLE, LITERAL, OPAQUE, SCHEME, meaning, trail_letters
from sameas.kb.sources.mediawiki.titles import ARTICLE, BROKEN, put_character, put_title, read_entity, read_link
from sameas.runtime.jit import bare_kernel, inlined_subroutine, subroutine

PROSE, ENTRY, ITEM, CELL, ASIDE = range(5)
"""Where a link stands: in a paragraph, at the head of a list's item, later in one, in a table, or outside the text."""

_MARKUP = np.isin(np.arange(256), list(b"\n!&'<=[]_{|"))
_PADDING = b"\n" * 8
_LONGEST_EXTERNAL_LINK, _LONGEST_SWITCH, _LONGEST_TEMPLATE_NAME = 1000, 60, 100
_SHORTEST_PARAGRAPH = 20
_TEXT, _TARGETS, _ANCHORS, _TEMPLATES, _LINKS, _LEAD = range(6)


class _Output(NamedTuple):
    text: np.ndarray
    targets: np.ndarray
    anchors: np.ndarray
    templates: np.ndarray
    links: np.ndarray
    """(links + 1, 4): the ends of the target and the anchor, the anchor's start in its page's text, and the place."""
    sizes: np.ndarray
    """How much of each of those is filled, and then where the last page's first paragraph starts."""


def scan(pages: Sequence[bytes], words: np.ndarray) -> pa.Table:
    """A row for each page: `text`, `templates` joined by "|", and `links` of `target`, `anchor`, `start` and `place`.

    `words` is the wiki's `lexicon`. `start` counts bytes of `text`, and means nothing for a link that stands ASIDE.
    `lead` is the byte at which the first paragraph starts, or -1.
    """
    joined = _PADDING.join([*pages, b""])
    text = np.frombuffer(joined, np.uint8)
    first = np.cumsum([0, *(len(page) + len(_PADDING) for page in pages)])
    buffers = (np.empty(len(text), np.uint8) for _ in range(4))
    out = _Output(*buffers, np.zeros((len(text) // 5 + 2, 4), np.int32), np.zeros(6, np.int64))  # type: ignore[call-arg]
    filled = np.zeros((len(first), 6), np.int32)
    ends, stacks = np.zeros(len(text), np.int32), np.empty((3, DEEPEST_WIKITEXT), np.int64)
    _scan_pages(text, first, words, trail_letters(), ends, stacks, out, filled)
    links = out.links[: out.sizes[_LINKS] + 1]
    fields = {
        "target": _titles(links[:, 0], out.targets),
        "anchor": _strings(links[:, 1], out.anchors),
        "start": pa.array(links[1:, 2]),
        "place": pa.array(links[1:, 3].astype(np.int8)),
    }
    return pa.table(
        {
            "text": _strings(filled[:, _TEXT], out.text),
            "lead": filled[1:, _LEAD],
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
    """Percent signs can spell bytes that are not UTF-8."""
    titles = _strings(first, utf8)
    try:
        titles.validate(full=True)
    except pa.ArrowInvalid:
        return pa.array([title.decode(errors="replace") for title in titles.view(pa.binary()).to_pylist()])
    return titles


@bare_kernel
def _scan_pages(
    text: np.ndarray,
    first: np.ndarray,
    words: np.ndarray,
    trails: np.ndarray,
    ends: np.ndarray,
    stacks: np.ndarray,
    out: _Output,
    filled: np.ndarray,
) -> None:
    for page in range(len(first) - 1):
        start, stop = first[page], first[page + 1] - len(_PADDING)
        match_brackets(text, start, stop, words, ends, stacks)
        _scan_page(text, start, stop, words, trails, ends, out)
        for part in range(6):
            filled[page + 1, part] = out.sizes[part]


@subroutine
def _scan_page(
    text: np.ndarray, start: int, stop: int, words: np.ndarray, trails: np.ndarray, ends: np.ndarray, out: _Output
) -> None:
    prose = out.text
    size = origin = out.sizes[_TEXT]
    # What is written while `hidden` lies ahead is taken back, once its links have been noted.
    hidden = shown = 0
    label_end = label = target = target_end = 0
    external_end, heading_end, tables = -1, 0, 0
    is_header, place, line = False, PROSE, start
    line_origin, is_paragraph, lead = size, False, -1
    i = start
    while i < stop:
        if label_end and i >= label_end:
            i, label_end = max(i, label_end + 2), 0
            if target_end:
                end = _trail(text, i, trails)
                size, i = _copy(text, i, end, prose, size), end
                where = ASIDE if hidden else ENTRY if place == ITEM and label - line_origin < 4 else place
                _note_link(text, target, target_end, words, out, label, size, origin, where)
            continue
        if hidden and i >= hidden:
            size, hidden = shown, 0
        byte = text[i]
        if i == line and not hidden and not label_end:
            if lead < 0 and is_paragraph and size - line_origin > _SHORTEST_PARAGRAPH:
                lead = line_origin - origin
            i, heading_end, tables, place = _line_start(text, i, stop, ends, tables)
            is_header, is_paragraph, line_origin, line = byte == BANG, i == line and place == PROSE, size, -1
        elif not _MARKUP[byte]:
            limit = hidden if hidden else stop
            while i < limit and not _MARKUP[text[i]]:
                prose[size] = text[i]
                size, i = size + 1, i + 1
        elif byte == OPEN and ends[i]:
            kind, title, title_end = read_link(text, i + 2, ends[i] - 2, words, ends)
            if kind == BROKEN:
                size, i = _copy(text, i, i + 2, prose, size), i + 2
            elif kind == INVISIBLE:
                if label_end:
                    i = ends[i]
                    continue
                if not hidden:
                    hidden, shown = ends[i], size
                i = title_end
            else:
                # Of two nested links, only the inner one is a link.
                label_end, label, target, target_end = ends[i] - 2, size, title, title_end * (kind == ARTICLE)
                i = title_end + 1 if title_end + 1 < label_end else title
                if title_end + 1 == label_end:
                    size, i = _copy(text, title, title_end, prose, size), label_end
        elif byte == BRACE and ends[i]:
            if label_end:
                i = ends[i]
                continue
            if not hidden:
                hidden, shown = ends[i], size
                _note_template(text, i + 2, ends[i] - 2, words, out)
            i += 2
        elif byte == LESS:
            kind, _, end = read_tag(text, i, stop, words)
            if ends[i] and kind == LITERAL:
                closing = ends[i] - 1
                while text[closing] != LESS:
                    closing -= 1
                size, i = _copy_plain(text, end, closing, words, prose, size), ends[i]
            elif ends[i] and (not kind or kind == OPAQUE or label_end):
                i = ends[i]
            elif kind:
                if ends[i] and not hidden:
                    hidden, shown = ends[i], size
                elif kind == BLOCK:
                    size = put_character(prose, size, SPACE)
                i = end
            else:
                size, i = put_character(prose, size, byte), i + 1
        elif byte == AMPERSAND:
            point, end = read_entity(text, i, stop, words)
            size, i = put_character(prose, size, point if point else byte), end if point else i + 1
        elif byte == QUOTE and text[i + 1] == QUOTE:
            end = i
            while text[end] == QUOTE:
                end += 1
            # Two, three and five are styles. Any more are apostrophes.
            size, i = _copy(text, i, i + (1 if end - i == 4 else end - i - 5), prose, size), end
        elif byte == OPEN and not hidden and not label_end and i > external_end and _url_end(text, i + 1, words):
            end = _url_end(text, i + 1, words)
            external_end = _external_link_end(text, end, stop, ends)
            size, i = (size, end) if external_end >= 0 else (put_character(prose, size, byte), i + 1)
        elif byte == CLOSE and i == external_end:
            i += 1
        elif byte == EQUALS and i == heading_end and heading_end:
            while text[i] == EQUALS:
                i += 1
        elif byte == UNDERSCORE and text[i + 1] == UNDERSCORE and not hidden and _switch_end(text, i + 2):
            end = _switch_end(text, i + 2)
            _note_template(text, i + 2, end - 2, words, out)
            i = end
        elif (
            tables
            and not hidden
            and not label_end
            and text[i + 1] == byte
            and (byte == PIPE or (byte == BANG and is_header))
        ):
            size, i = put_character(prose, size, NEWLINE), _cell_start(text, i + 2, stop, ends)
        else:
            size, i = put_character(prose, size, SPACE if byte == NEWLINE and label_end else byte), i + 1
            line = i if byte == NEWLINE else line
    out.sizes[_TEXT] = shown if hidden else size
    out.sizes[_LEAD] = line_origin - origin if lead < 0 and is_paragraph else lead


@inlined_subroutine
def _copy(text: np.ndarray, start: int, stop: int, out: np.ndarray, size: int) -> int:
    for i in range(start, stop):
        out[size] = text[i]
        size += 1
    return size


@subroutine
def _copy_plain(text: np.ndarray, start: int, stop: int, words: np.ndarray, out: np.ndarray, size: int) -> int:
    while start < stop:
        point, end = read_entity(text, start, stop, words) if text[start] == AMPERSAND else (0, 0)
        if point:
            size, start = put_character(out, size, point), end
        else:
            size, start = _copy(text, start, start + 1, out, size), start + 1
    return size


@subroutine
def _trail(text: np.ndarray, i: int, trails: np.ndarray) -> int:
    while True:
        point, width = int(text[i]), 1
        if point >= 0xF0:
            return i
        if point >= 0xE0:
            point, width = (point & 0xF) << 12 | (text[i + 1] & 0x3F) << 6 | text[i + 2] & 0x3F, 3
        elif point >= 0xC0:
            point, width = (point & 0x1F) << 6 | text[i + 1] & 0x3F, 2
        if not trails[point]:
            return i
        i += width


@subroutine
def _note_link(
    text: np.ndarray,
    target: int,
    target_end: int,
    words: np.ndarray,
    out: _Output,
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
    sizes[_TARGETS], sizes[_ANCHORS] = title_end, _copy(out.text, start, stop, out.anchors, sizes[_ANCHORS])
    sizes[_LINKS] += 1
    row = sizes[_LINKS]
    out.links[row, 0], out.links[row, 1], out.links[row, 2], out.links[row, 3] = (
        title_end,
        sizes[_ANCHORS],
        start - origin,
        place,
    )


@subroutine
def _note_template(text: np.ndarray, start: int, stop: int, words: np.ndarray, out: _Output) -> None:
    end = start
    while end < stop and text[end] != PIPE and text[end] != LESS and text[end] != BRACE:
        end += 1
    if end - start <= _LONGEST_TEMPLATE_NAME:
        size = put_title(text, start, end, words, out.templates, out.sizes[_TEMPLATES])
        out.sizes[_TEMPLATES] = put_character(out.templates, size, PIPE)


@subroutine
def _line_start(text: np.ndarray, i: int, stop: int, ends: np.ndarray, tables: int) -> tuple[int, int, int, int]:
    """The start of a line's text and of a heading's closing signs, the depth of tables, and its links' place."""
    start = i
    while i < stop and (
        text[i] == STAR or text[i] == HASH or text[i] == COLON or text[i] == SEMICOLON or text[i] == SPACE
    ):
        i += 1
    place = CELL if tables else ITEM if text[start] == STAR or text[start] == HASH else PROSE
    byte, following = text[i], text[i + 1]
    if byte == BRACE and following == PIPE:
        return _line_end(text, i, stop, ends), 0, tables + 1, place
    if tables and byte == PIPE and following == END_BRACE:
        return i + 2, 0, tables - 1, place
    if tables and byte == PIPE and following == DASH:
        return _line_end(text, i, stop, ends), 0, tables, place
    if tables and byte in (PIPE, BANG):
        return _cell_start(text, i + 1 + (following == PLUS), stop, ends), 0, tables, place
    if byte == DASH and following == DASH and text[i + 2] == DASH and text[i + 3] == DASH:
        while text[i] == DASH:
            i += 1
    elif byte == EQUALS and i == start:
        end = ahead = i
        while ahead < stop and text[ahead] != NEWLINE:
            is_blank = text[ahead] <= SPACE or (text[ahead] == LESS and text[ahead + 1] == BANG)
            ahead = ends[ahead] if ends[ahead] else ahead + 1
            end = end if is_blank else ahead
        if text[end - 1] == EQUALS:
            while text[i] == EQUALS:
                i += 1
            while end > i and text[end - 1] == EQUALS:
                end -= 1
            return i, end, tables, place
    return i, 0, tables, place


@subroutine
def _line_end(text: np.ndarray, i: int, stop: int, ends: np.ndarray) -> int:
    while i < stop and text[i] != NEWLINE:
        i = ends[i] if ends[i] else i + 1
    return i


@subroutine
def _cell_start(text: np.ndarray, start: int, stop: int, ends: np.ndarray) -> int:
    """Past a cell's attributes, if it has any."""
    i = start
    while i < stop and text[i] != NEWLINE and text[i] != OPEN and not (text[i] == BANG and text[i + 1] == BANG):
        if text[i] == PIPE:
            return start if text[i + 1] == PIPE else i + 1
        i = ends[i] if ends[i] else i + 1
    return start


@subroutine
def _url_end(text: np.ndarray, start: int, words: np.ndarray) -> int:
    i = start
    while is_letter(text[i]):
        i += 1
    if not (text[start] == SLASH and text[start + 1] == SLASH) and not (
        text[i] == COLON and meaning(words, SCHEME, text, start, i)
    ):
        return 0
    while text[i] > SPACE and text[i] != CLOSE and text[i] != OPEN and text[i] != LESS and text[i] != BRACE:
        i += 1
    return i + (text[i] == SPACE)


@subroutine
def _external_link_end(text: np.ndarray, i: int, stop: int, ends: np.ndarray) -> int:
    limit = min(stop, i + _LONGEST_EXTERNAL_LINK)
    while i < limit and text[i] != NEWLINE:
        if text[i] == CLOSE:
            return i
        i = ends[i] if ends[i] else i + 1
    return -1


@subroutine
def _switch_end(text: np.ndarray, start: int) -> int:
    """The end of a switch such as "__NOTOC__", or 0."""
    i = start
    while i < start + _LONGEST_SWITCH and (
        65 <= text[i] <= 90 or text[i] >= 0x80 or (text[i] == UNDERSCORE and text[i + 1] != UNDERSCORE)
    ):
        i += 1
    return i + 2 if i > start and text[i] == UNDERSCORE and text[i + 1] == UNDERSCORE else 0
