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
        """The gap before an element that this gap follows. No separator comes before a table's first cell."""
        return min(self, Gap.PARAGRAPH)


BETWEEN_CELLS = " | "
"""Not just white space, which a name may span: the cells "New" and "York" would become one city."""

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
    """Remove soft hyphens and zero-width characters, which would split a name."""
    return _INVISIBLE.sub("", text)


def superscript(text: str) -> str:
    """Put spaces around the number of a footnote or an affiliation, so that it does not join a name."""
    return f" {text} " if text[:1].isdigit() else text


def laid_out(pieces: Iterable[str | Gap]) -> str:
    """Join the pieces into one text. White space within them becomes single spaces."""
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
