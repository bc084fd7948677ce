"""The scanner's first pass over a page: where each template, link, comment and tag ends.

Whatever is opened and never closed is plain text, as it is to MediaWiki. Knowing that in advance keeps the scan linear.
"""

import numpy as np

from sameas.formats.limits import DEEPEST_WIKITEXT
from sameas.kb.sources.mediawiki.wikitext.lexicon import ASIDE, LITERAL, PAIRED_TAG, TAG, meaning
from sameas.runtime.jit import inlined_subroutine, subroutine

NEWLINE, SPACE, BANG, HASH, PERCENT, AMPERSAND, QUOTE, STAR, DASH, DOT, SLASH = b"\n !#%&'*-./"
COLON, SEMICOLON, LESS, EQUALS, MORE, OPEN, CLOSE, UNDERSCORE, BRACE, PIPE, END_BRACE, PLUS = b":;<=>[]_{|}+"

_BRACKETS = np.isin(np.arange(256), list(b"<[]{}"))
_LONGEST_TAG = 1000


@inlined_subroutine
def is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@inlined_subroutine
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@subroutine
def read_tag(text: np.ndarray, start: int, stop: int, words: np.ndarray) -> tuple[int, int, int]:
    """The kind of the tag that opens or closes at `start`, or 0; the end of its name; and its end."""
    name = start + 1 + (text[start + 1] == SLASH)
    after = name
    while after < stop and (is_letter(text[after]) or is_digit(text[after])):
        after += 1
    if after == name or not (text[after] <= SPACE or text[after] == SLASH or text[after] == MORE):
        return 0, 0, 0
    end, limit = after, min(stop, start + _LONGEST_TAG)
    while end < limit and text[end] != MORE and text[end] != LESS:
        end += 1
    if end >= limit or text[end] != MORE:
        return 0, 0, 0
    return meaning(words, TAG, text, name, after), after, end + 1


@subroutine
def _closing_tag(text: np.ndarray, name: int, size: int, start: int, stop: int) -> int:
    """The end of the first tag from `start` that closes this name, or 0."""
    for i in range(start, stop - size - 2):
        if text[i] == LESS and text[i + 1] == SLASH:
            same = 0
            while same < size and text[i + 2 + same] | 32 == text[name + same] | 32:
                same += 1
            end = i + 2 + same
            while end < stop and text[end] <= SPACE:
                end += 1
            if same == size and end < stop and text[end] == MORE:
                return end + 1
    return 0


@subroutine
def match_brackets(
    text: np.ndarray, start: int, stop: int, words: np.ndarray, ends: np.ndarray, stacks: np.ndarray
) -> None:
    """Set `ends` at the start of each closed construct. `stacks` is scratch space of (3, DEEPEST_WIKITEXT)."""
    braces = links = 0
    # Brackets inside an aside, such as a reference, pair only with each other.
    aside_end, aside_braces, aside_links = 0, 0, 0
    lone = -1
    # A tag that is never closed, in the page or in this aside, is not looked for again.
    unclosed = unclosed_in_page = 0
    # Asides nest two deep, as <ref> does in <references>. Deeper ones are ignored, to keep the scan linear.
    inner_end = 0
    i = start
    while i < stop:
        byte = text[i]
        if not _BRACKETS[byte]:
            i += 1
            continue
        if aside_end and i >= aside_end:
            braces, links, aside_end, aside_braces, aside_links = aside_braces, aside_links, 0, 0, 0
            unclosed = unclosed_in_page
        limit = aside_end if aside_end else stop
        if byte == LESS:
            if text[i + 1] == BANG and text[i + 2] == DASH and text[i + 3] == DASH and i + 3 < limit:
                end = i + 6
                while end < limit and not (text[end] == MORE and text[end - 1] == DASH and text[end - 2] == DASH):
                    end += 1
                ends[i] = min(end + 1, limit)
                i = ends[i]
                continue
            kind, after, end = read_tag(text, i, limit, words)
            if kind < LITERAL or text[i + 1] == SLASH or text[end - 2] == SLASH or (kind == ASIDE and i < inner_end):
                i += 1
                continue
            bit = meaning(words, PAIRED_TAG, text, i + 1, after)
            if not unclosed & bit:
                ends[i] = _closing_tag(text, i + 1, after - i - 1, end, limit)
            if not ends[i]:
                unclosed |= bit
            elif kind == ASIDE and aside_end:
                inner_end = ends[i]
            elif kind == ASIDE:
                aside_end, aside_braces, aside_links, unclosed_in_page = ends[i], braces, links, unclosed
            i = end if kind == ASIDE or not ends[i] else ends[i]
            continue
        run = 1
        while i + run < limit and text[i + run] == byte:
            run += 1
        if byte == BRACE:
            if run > 1 and braces < DEEPEST_WIKITEXT:
                stacks[0, braces], stacks[1, braces] = i, run
                braces += 1
        elif byte == END_BRACE:
            left = run
            while left > 1 and braces > aside_braces:
                used = min(left, stacks[1, braces - 1], 3)
                left -= used
                stacks[1, braces - 1] -= used
                opened = stacks[0, braces - 1] + stacks[1, braces - 1]
                ends[opened] = i + run - left
                braces -= stacks[1, braces - 1] < 2
                while links > aside_links and stacks[2, links - 1] > opened:
                    links -= 1
        elif byte == OPEN:
            if run == 1:
                lone = i
            else:
                # Links nest only in captions, so a full stack is of unclosed brackets, and is emptied.
                links = aside_links if links == DEEPEST_WIKITEXT else links
                if links < DEEPEST_WIKITEXT:
                    stacks[2, links] = i + run - 2
                    links += 1
        else:
            left = run
            # In "[[File:a.png|[https://a.org b]]]" the first bracket closes the external link.
            if run != 2 and links and lone > stacks[2, links - 1]:
                left, lone = left - 1, -1
            while left > 1 and links > aside_links:
                left, links = left - 2, links - 1
                ends[stacks[2, links]] = i + run - left
        i += run
