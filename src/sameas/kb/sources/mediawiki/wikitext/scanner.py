"""The scanner's main loop, which copies a page's prose and records its links."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from sameas.formats.limits import DEEPEST_WIKITEXT
from sameas.kb.sources.mediawiki.wikitext.brackets import (
    AMPERSAND,
    BANG,
    BRACE,
    CLOSE,
    EQUALS,
    LESS,
    NEWLINE,
    OPEN,
    PIPE,
    QUOTE,
    SPACE,
    UNDERSCORE,
    match_brackets,
    read_tag,
)
from sameas.kb.sources.mediawiki.wikitext.lexicon import (
    BLOCK,
    INVISIBLE,
    LITERAL,
    OPAQUE,
    trail_letters,
)
from sameas.kb.sources.mediawiki.wikitext.lines import cell_start, line_start
from sameas.kb.sources.mediawiki.wikitext.links import (
    ARTICLE,
    BROKEN,
    external_link_end,
    put_character,
    read_entity,
    read_link,
    trail_end,
    url_end,
)
from sameas.kb.sources.mediawiki.wikitext.output import (
    ASIDE,
    ENTRY,
    ITEM,
    LEAD,
    PROSE,
    TEXT,
    Output,
    add_link,
    add_template,
    as_table,
    copy_bytes,
)
from sameas.runtime.jit import bare_kernel, subroutine

_MARKUP = np.isin(np.arange(256), list(b"\n!&'<=[]_{|"))
_PADDING = b"\n" * 8
_LONGEST_SWITCH = 60
_SHORTEST_PARAGRAPH = 20


def scan(pages: Sequence[bytes], words: np.ndarray) -> pa.Table:
    """A row for each page: `text`, `templates` joined by "|", and `links` of `target`, `anchor`, `start` and `place`.

    `words` is the wiki's `lexicon`. `start` counts bytes of `text`, and means nothing for a link that stands ASIDE.
    `lead` is the byte at which the first paragraph starts, or -1.
    """
    joined = _PADDING.join([*pages, b""])
    text = np.frombuffer(joined, np.uint8)
    first = np.cumsum([0, *(len(page) + len(_PADDING) for page in pages)])
    buffers = (np.empty(len(text), np.uint8) for _ in range(4))
    out = Output(*buffers, np.zeros((len(text) // 5 + 2, 4), np.int32), np.zeros(6, np.int64))  # type: ignore[call-arg]
    filled = np.zeros((len(first), 6), np.int32)
    ends, stacks = np.zeros(len(text), np.int32), np.empty((3, DEEPEST_WIKITEXT), np.int64)
    _scan_pages(text, first, words, trail_letters(), ends, stacks, out, filled)
    return as_table(out, filled)


@bare_kernel
def _scan_pages(
    text: np.ndarray,
    first: np.ndarray,
    words: np.ndarray,
    trails: np.ndarray,
    ends: np.ndarray,
    stacks: np.ndarray,
    out: Output,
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
    text: np.ndarray, start: int, stop: int, words: np.ndarray, trails: np.ndarray, ends: np.ndarray, out: Output
) -> None:
    prose = out.text
    size = origin = out.sizes[TEXT]
    # Text before byte `hidden` is in a template, reference or caption. It is written so that its links have anchors,
    # and then the prose is cut back to the size `shown`.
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
                end = trail_end(text, i, trails)
                size, i = copy_bytes(text, i, end, prose, size), end
                where = ASIDE if hidden else ENTRY if place == ITEM and label - line_origin < 4 else place
                add_link(text, target, target_end, words, out, label, size, origin, where)
            continue
        if hidden and i >= hidden:
            size, hidden = shown, 0
        byte = text[i]
        if i == line and not hidden and not label_end:
            if lead < 0 and is_paragraph and size - line_origin > _SHORTEST_PARAGRAPH:
                lead = line_origin - origin
            i, heading_end, tables, place = line_start(text, i, stop, ends, tables)
            is_header, is_paragraph, line_origin, line = byte == BANG, i == line and place == PROSE, size, -1
        elif not _MARKUP[byte]:
            limit = hidden if hidden else stop
            while i < limit and not _MARKUP[text[i]]:
                prose[size] = text[i]
                size, i = size + 1, i + 1
        elif byte == OPEN and ends[i]:
            kind, title, title_end = read_link(text, i + 2, ends[i] - 2, words, ends)
            if kind == BROKEN:
                size, i = copy_bytes(text, i, i + 2, prose, size), i + 2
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
                    size, i = copy_bytes(text, title, title_end, prose, size), label_end
        elif byte == BRACE and ends[i]:
            if label_end:
                i = ends[i]
                continue
            if not hidden:
                hidden, shown = ends[i], size
                add_template(text, i + 2, ends[i] - 2, words, out)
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
            # Runs of two, three and five quotes mean italic and bold. Any further quotes are apostrophes.
            size, i = copy_bytes(text, i, i + (1 if end - i == 4 else end - i - 5), prose, size), end
        elif byte == OPEN and not hidden and not label_end and i > external_end and url_end(text, i + 1, words):
            end = url_end(text, i + 1, words)
            external_end = external_link_end(text, end, stop, ends)
            size, i = (size, end) if external_end >= 0 else (put_character(prose, size, byte), i + 1)
        elif byte == CLOSE and i == external_end:
            i += 1
        elif byte == EQUALS and i == heading_end and heading_end:
            while text[i] == EQUALS:
                i += 1
        elif byte == UNDERSCORE and text[i + 1] == UNDERSCORE and not hidden and _switch_end(text, i + 2):
            end = _switch_end(text, i + 2)
            add_template(text, i + 2, end - 2, words, out)
            i = end
        elif (
            tables
            and not hidden
            and not label_end
            and text[i + 1] == byte
            and (byte == PIPE or (byte == BANG and is_header))
        ):
            size, i = put_character(prose, size, NEWLINE), cell_start(text, i + 2, stop, ends)
        else:
            size, i = put_character(prose, size, SPACE if byte == NEWLINE and label_end else byte), i + 1
            line = i if byte == NEWLINE else line
    out.sizes[TEXT] = shown if hidden else size
    out.sizes[LEAD] = line_origin - origin if lead < 0 and is_paragraph else lead


@subroutine
def _copy_plain(text: np.ndarray, start: int, stop: int, words: np.ndarray, out: np.ndarray, size: int) -> int:
    while start < stop:
        point, end = read_entity(text, start, stop, words) if text[start] == AMPERSAND else (0, 0)
        if point:
            size, start = put_character(out, size, point), end
        else:
            size, start = copy_bytes(text, start, start + 1, out, size), start + 1
    return size


@subroutine
def _switch_end(text: np.ndarray, start: int) -> int:
    """The end of a switch such as "__NOTOC__", or 0."""
    i = start
    while i < start + _LONGEST_SWITCH and (
        65 <= text[i] <= 90 or text[i] >= 0x80 or (text[i] == UNDERSCORE and text[i + 1] != UNDERSCORE)
    ):
        i += 1
    return i + 2 if i > start and text[i] == UNDERSCORE and text[i + 1] == UNDERSCORE else 0
