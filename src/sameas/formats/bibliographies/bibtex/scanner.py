"""The compiled BibTeX scanner. It finds the byte offsets of blocks, fields and values, and interprets nothing."""

import re
from dataclasses import dataclass

import numpy as np

from sameas.errors import SameasError
from sameas.formats.encodings import line_count
from sameas.formats.limits import DEEPEST
from sameas.runtime.jit import bare_kernel, subroutine
from sameas.runtime.progress import notes

START, END, KIND, KIND_END, KEY, KEY_END, FIRST_FIELD = range(7)
"""The columns of `Scan.blocks`. The rows of `Scan.fields` and `Scan.parts` also begin with START and END."""
NAME, NAME_END, FIRST_PART = range(2, 5)
IS_MACRO = 2

_BLOCKS, _FIELDS, _PARTS, _COMMENTED_OUT, _PLACE, _BLOCK = range(6)
_FULL, _UNBALANCED, _NO_VALUE, _NO_FIELD, _NO_BRACE = range(-1, -6, -1)
_CAUSES = {
    _UNBALANCED: f"the braces or quotes of this value do not balance, or are nested more than {DEEPEST} deep",
    _NO_VALUE: "a value is missing",
    _NO_FIELD: "expected a field such as year = 1999, or the end of the entry",
}
_OPEN, _CLOSE, _LEFT, _RIGHT, _QUOTE, _COMMA, _EQUALS, _HASH, _PERCENT, _AT, _BACKSLASH = b'{}()",=#%@\\'
_SPACE, _CR, _LF = b" \r\n"
_COMMENT, _PREAMBLE, _STRING = (np.frombuffer(word, np.uint8) for word in (b"comment", b"preamble", b"string"))
_ENDS_NAME = np.isin(np.arange(256), list(b'"#%(),={}@'))
_ENDS_KEY = np.isin(np.arange(256), list(b",{}=\r\n"))
_IN_WORD = np.array([byte > 0x7F or chr(byte).isalnum() or chr(byte) == "_" for byte in range(256)])
_COMMENTED_ENTRY = re.compile(rb"%+\s*@(?!string|comment|preamble)\w+\s*[{(][^\r\n]*", re.IGNORECASE)


@subroutine
def _at(data: np.ndarray, position: int) -> int:
    return np.int64(data[position]) if 0 <= position < len(data) else -1  # type: ignore[return-value]


@subroutine
def _space_width(data: np.ndarray, position: int) -> int:
    """The length in bytes of the space at `position`, or 0. Pasted entries have no-break and typographic spaces."""
    byte = _at(data, position)
    if byte <= _SPACE:
        return 1 if byte == _SPACE or 9 <= byte <= 13 else 0
    if byte == 0xC2:
        return 2 if _at(data, position + 1) == 0xA0 else 0
    if (byte == 0xE2 or byte == 0xE3) and _at(data, position + 1) == 0x80:
        last = _at(data, position + 2)
        return 3 if last == 0x80 or (byte == 0xE2 and (last <= 0x8A or last == 0xA8 or last == 0xAF)) else 0
    return 0


@subroutine
def _after_spaces(data: np.ndarray, position: int) -> int:
    while _space_width(data, position) > 0:
        position += _space_width(data, position)
    return position


@subroutine
def _line_end(data: np.ndarray, position: int) -> int:
    while position < len(data) and data[position] != _LF and data[position] != _CR:
        position += 1
    return position


@subroutine
def _after_gap(data: np.ndarray, position: int) -> int:
    position = _after_spaces(data, position)
    while _at(data, position) == _PERCENT:
        position = _after_spaces(data, _line_end(data, position))
    return position


@subroutine
def _name_end(data: np.ndarray, position: int) -> int:
    while position < len(data) and not _ENDS_NAME[data[position]] and not _space_width(data, position):
        position += 1
    return position


@subroutine
def _equals_word(data: np.ndarray, start: int, end: int, word: np.ndarray) -> bool:
    same = end - start == len(word)
    for offset in range(len(word) if same else 0):
        same = same and data[start + offset] | 32 == word[offset]
    return same


@subroutine
def _closing(data: np.ndarray, opening: int, escapes: bool) -> int:
    """Where the brace or quote at `opening` is closed, or -1."""
    closer = _QUOTE if data[opening] == _QUOTE else _CLOSE
    depth, position = 0, opening + 1
    while position < len(data) and 0 <= depth < DEEPEST:
        byte = data[position]
        if byte == closer and depth == 0:
            return position
        depth += (byte == _OPEN) - (byte == _CLOSE)
        position += 2 if escapes and byte == _BACKSLASH else 1
    return -1


@subroutine
def _field(data: np.ndarray, name: int, name_end: int, position: int, escapes: bool, found: tuple) -> int:
    """Record the field whose value starts at `position`. Returns its end, or a negative error code."""
    _, fields, parts, _, state = found
    row = state[_FIELDS]
    if row + 1 >= len(fields):
        return _FULL
    fields[row, START], fields[row, FIRST_PART] = position, state[_PARTS]
    fields[row, NAME], fields[row, NAME_END] = name, name_end
    while True:
        state[_PLACE], part, byte = position, state[_PARTS], _at(data, position)
        if part == len(parts):
            return _FULL
        if byte in (_OPEN, _QUOTE):
            end = _closing(data, position, escapes) + 1
            if end == 0:
                return _UNBALANCED
            parts[part, START], parts[part, END], parts[part, IS_MACRO] = position + 1, end - 1, 0
        else:
            end = _name_end(data, position)
            if end == position and byte != _COMMA and byte != _CLOSE:
                return _NO_VALUE
            parts[part, START], parts[part, END] = position, end
            parts[part, IS_MACRO] = end > position and not 48 <= byte <= 57
        state[_PARTS] += 1
        position = _after_gap(data, end)
        if _at(data, position) != _HASH:
            fields[row, END] = end
            state[_FIELDS] += 1
            return end
        position = _after_gap(data, position + 1)


@subroutine
def _key(data: np.ndarray, position: int, closer: int, block: np.ndarray) -> int:
    """Record the key, if the entry has one. Returns where the fields begin."""
    start = end = _after_spaces(data, position)
    while True:
        following = _after_spaces(data, end)
        byte = _at(data, following)
        closed = byte == closer
        if closed and closer == _RIGHT:  # a ")" is part of the key, unless it ends the line
            after = _after_spaces(data, following + 1)
            closed = after == len(data) or _line_end(data[:after], following) < after
        if byte == _COMMA or closed:
            block[KEY], block[KEY_END] = start, end
            return following
        if byte < 0 or _ENDS_KEY[byte] or _line_end(data[:following], end) < following:
            return position
        end = following + 1


@subroutine
def _body(data: np.ndarray, opening: int, escapes: bool, found: tuple) -> int:
    """Record what lies between a block's delimiters. Returns its end, or a negative error code."""
    blocks, _, _, _, state = found
    block = blocks[state[_BLOCKS]]
    closer = _CLOSE if data[opening] == _OPEN else _RIGHT
    position = block[KEY] = block[KEY_END] = opening + 1
    if _equals_word(data, block[KIND], block[KIND_END], _COMMENT):
        state[_PLACE] = opening
        if closer == _CLOSE:
            position = _closing(data, opening, escapes)
        while 0 <= position < len(data) and data[position] != closer:
            position += 1
        return position + 1 if 0 <= position < len(data) else _UNBALANCED
    if _equals_word(data, block[KIND], block[KIND_END], _PREAMBLE):
        position = _field(data, position, position, _after_spaces(data, position), escapes, found)
    elif not _equals_word(data, block[KIND], block[KIND_END], _STRING):
        position = _key(data, position, closer, block)
    while position > 0:
        name = _after_gap(data, position)
        while _at(data, name) == _COMMA:
            name = _after_gap(data, name + 1)
        end = _name_end(data, name)
        while end > name and _at(data, end) == _SPACE and _name_end(data, end + 1) > end + 1:
            end = _name_end(data, end + 1)
        equals = _after_spaces(data, end)
        if end == name or _at(data, equals) != _EQUALS:
            state[_PLACE] = name
            return name + 1 if _at(data, name) == closer else _NO_FIELD
        position = _field(data, name, end, _after_gap(data, equals + 1), escapes, found)
    return position


@subroutine
def _block(data: np.ndarray, start: int, found: tuple) -> int:
    """Record the block, if any, that the @ at `start` opens. Returns where to resume, or a negative error code."""
    blocks, _, _, _, state = found
    kind = end = _after_spaces(data, start + 1)
    while end < len(data) and _IN_WORD[data[end]] and _space_width(data, end) == 0:
        end += 1
    opening = _after_spaces(data, end)
    state[_BLOCK] = state[_PLACE] = start
    if not 97 <= _at(data, kind) | 32 <= 122 or (_at(data, opening) != _OPEN and _at(data, opening) != _LEFT):
        starts_line = start == 0 or data[start - 1] == _LF
        return _NO_BRACE if starts_line and start + 1 == kind < end and _at(data, end) == _SPACE else start + 1
    row, first_field, first_part = state[_BLOCKS], state[_FIELDS], state[_PARTS]
    if row + 1 >= len(blocks):
        return _FULL
    blocks[row, START], blocks[row, KIND], blocks[row, KIND_END], blocks[row, FIRST_FIELD] = (
        start,
        kind,
        end,
        first_field,
    )
    end = _body(data, opening, False, found)
    if end < _FULL:
        # BibTeX itself counts \" and \{ as delimiters, but many programs that write it do not.
        place, state[_FIELDS], state[_PARTS] = state[_PLACE], first_field, first_part
        retried = _body(data, opening, True, found)
        state[_PLACE], end = place, retried if retried >= _FULL else end
    if end > 0:
        blocks[row, END] = end
        state[_BLOCKS] += 1
    return end


@bare_kernel
def _scan(data: np.ndarray, position: int, stop: int, found: tuple) -> int:
    _, _, _, commented_out, state = found
    while 0 <= position < stop:
        if data[position] == _AT:
            position = _block(data, position, found)
        elif data[position] == _PERCENT and _at(data, position - 1) != _BACKSLASH:
            marked = position
            while _at(data, marked) == _PERCENT or _at(data, marked) == _SPACE:
                marked += 1
            if _at(data, marked) == _AT:
                if state[_COMMENTED_OUT] == len(commented_out):
                    return _FULL
                commented_out[state[_COMMENTED_OUT]] = position
                state[_COMMENTED_OUT] += 1
            position = _line_end(data, position)
        else:
            position += 1
    return position


@dataclass(frozen=True)
class Scan:
    """Byte offsets into `data`. `blocks` and `fields` have one extra row, which ends the last row's range."""

    data: bytes
    blocks: np.ndarray
    fields: np.ndarray
    parts: np.ndarray
    end: int
    """Where the next scan starts."""

    def value(self, field: int) -> list[tuple[str, bool]]:
        """The pieces joined by #, each with whether it is a macro's name."""
        parts = self.parts[self.fields[field, FIRST_PART] : self.fields[field + 1, FIRST_PART]].tolist()
        return [(self.data[start:end].decode(), bool(is_macro)) for start, end, is_macro in parts]


def scan(data: bytes, name: str, start: int = 0, stop: int | None = None, lines_before: int = 0) -> Scan:
    """The blocks that begin from `start` to `stop`. They may end anywhere in `data`."""
    stop = len(data) if stop is None else stop
    room, end = (stop - start) // 24 + 16, _FULL
    while end == _FULL:
        blocks, fields, parts = (np.empty((room, width), np.int64) for width in (7, 5, 3))
        commented_out, state = np.empty(room, np.int64), np.zeros(6, np.int64)
        end = _scan(np.frombuffer(data, np.uint8), start, stop, (blocks, fields, parts, commented_out, state))
        room *= 4
    if end < 0:
        line, first_line = (lines_before + line_count(data[:place]) + 1 for place in state[[_PLACE, _BLOCK]])
        kind = re.split(r"[^@\w]", data[state[_BLOCK] : state[_BLOCK] + 40].decode(errors="ignore"))[0]
        if end == _NO_BRACE:
            raise SameasError(f"{name}, line {line}: a {{ is missing after {kind}. Add it.")
        raise SameasError(
            f"{name}, line {line}: {_CAUSES[end]}, in the {kind} that starts in line {first_line}. "
            "Correct it, and check that the file is not cut short."
        )
    for place in commented_out[: state[_COMMENTED_OUT]]:
        if entry := _COMMENTED_ENTRY.match(data, place):
            notes.info(f"{name}: left out the entry that is commented out as {entry[0].decode()[:60]!r}.")
    blocks[state[_BLOCKS], FIRST_FIELD], fields[state[_FIELDS], FIRST_PART] = state[_FIELDS], state[_PARTS]
    return Scan(data, blocks[: state[_BLOCKS] + 1], fields[: state[_FIELDS] + 1], parts[: state[_PARTS]], end)
