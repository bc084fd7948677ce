"""The manual's pages, taken apart."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

_BLOCK = re.compile(r"^(?:<!-- ([a-z ]+?)(?:: (.+?))? -->\n)?( *)```([^\n]*)\n((?s:.*?))^\3```$", re.MULTILINE)


@dataclass(frozen=True)
class Block:
    """A fenced block. A comment on the line above it, `<!-- marker: detail -->`, says how it is to be treated."""

    place: str
    language: str
    text: str
    marker: str | None
    detail: str | None


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    text = text_of(page)
    for found in _BLOCK.finditer(text):
        marker, detail, indent, language, body = found.groups()
        line = text.count("\n", 0, found.start()) + 1
        yield Block(f"{page.name}:{line}", language, re.sub(rf"(?m)^{indent}", "", body), marker, detail)


def prose(page):
    return _BLOCK.sub("", text_of(page))


def code_spans(text):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


def matches(shown, real):
    """Spacing and ruled lines are free, and `...` stands for any text."""
    shown, real = shown.replace("─", ""), real.replace("─", "")
    pieces = [" ".join(piece.split()) for piece in shown.split("...")]
    return re.fullmatch(".*".join(map(re.escape, pieces)), " ".join(real.split())) is not None
