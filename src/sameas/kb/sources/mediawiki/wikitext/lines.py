"""Markup that depends on where a line starts: lists, headings, rules and tables."""

import numpy as np

from sameas.kb.sources.mediawiki.wikitext.brackets import (
    BANG,
    BRACE,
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
    SEMICOLON,
    SPACE,
    STAR,
)
from sameas.kb.sources.mediawiki.wikitext.output import CELL, ITEM, PROSE
from sameas.runtime.jit import subroutine


@subroutine
def line_start(text: np.ndarray, i: int, stop: int, ends: np.ndarray, tables: int) -> tuple[int, int, int, int]:
    """Where a line's text starts; where a heading's closing "=" start, or 0; the depth of tables; its links' place."""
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
        return cell_start(text, i + 1 + (following == PLUS), stop, ends), 0, tables, place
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
def cell_start(text: np.ndarray, start: int, stop: int, ends: np.ndarray) -> int:
    """Where a cell's text starts, after any attributes."""
    i = start
    while i < stop and text[i] != NEWLINE and text[i] != OPEN and not (text[i] == BANG and text[i + 1] == BANG):
        if text[i] == PIPE:
            return start if text[i + 1] == PIPE else i + 1
        i = ends[i] if ends[i] else i + 1
    return start
