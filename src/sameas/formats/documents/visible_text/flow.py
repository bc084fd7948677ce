"""Laying pieces of text out as paragraphs, lines and cells."""

import re
from collections.abc import Iterable
from enum import IntEnum


class Gap(IntEnum):
    """What lies between two pieces of text. Where several meet, the widest counts."""

    SPACE = 1
    TAB = 2
    LINE = 3
    PARAGRAPH = 4
    CELL = 5
    ROW = 6

    @property
    def before(self) -> "Gap":
        """What opens an element that this gap closes. Nothing marks the start of a table's first cell."""
        return min(self, Gap.PARAGRAPH)


BETWEEN_CELLS = " | "
"""A name may run over any white space, so that would make one city of the cells "New" and "York"."""

_WRITTEN = {
    Gap.SPACE: " ",
    Gap.TAB: "\t",
    Gap.LINE: "\n",
    Gap.PARAGRAPH: "\n\n",
    Gap.CELL: BETWEEN_CELLS,
    Gap.ROW: " |\n",
}
_INVISIBLE = re.compile("[\N{SOFT HYPHEN}\N{ZERO WIDTH SPACE}\N{WORD JOINER}\N{ZERO WIDTH NO-BREAK SPACE}]")


def without_invisible(text: str) -> str:
    """Hints about where a line may break would split a name."""
    return _INVISIBLE.sub("", text)


def superscript(text: str) -> str:
    """The number of a note or an affiliation is no part of the name that it touches."""
    return f" {text} " if text[:1].isdigit() else text


def laid_out(pieces: Iterable[str | Gap]) -> str:
    """White space within the pieces becomes single spaces."""
    written: list[str] = []
    gap = 0
    for piece in pieces:
        if isinstance(piece, Gap):
            gap = max(gap, piece)
            continue
        text = without_invisible(piece)
        if text[:1].isspace():
            gap = max(gap, Gap.SPACE)
        if words := text.split():
            if written and gap:
                written.append(_WRITTEN[Gap(gap)])
            written.append(" ".join(words))
            gap = Gap.SPACE if text[-1].isspace() else 0
    return "".join(written)
