"""The visible text of a web page. No script is run, no style sheet applied and nothing fetched."""

import re
from collections.abc import Iterator
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.documents.visible_text.flow import Gap, laid_out, superscript
from sameas.formats.encodings import decode

DEEPEST_BLOCKS = 5000
"""The parser's time grows with the square of the depth."""

# From the HTML Standard's default style sheet, in its section on rendering.
_CLOSED_BLOCKS = (
    "address article aside blockquote center details dialog dir div dl fieldset figcaption figure footer form header "
    "hgroup main menu nav ol search section table ul"
)
_OTHER_BLOCKS = "caption dd dt h1 h2 h3 h4 h5 h6 hr legend li listing p plaintext pre summary xmp"
_NOT_RENDERED = "datalist noembed noframes rp script style template title"
_STAND_INS = "audio canvas desc iframe metadata noscript object video"
_NOT_IN_THE_SENTENCE = "rt select textarea"

_LEFT_OUT = frozenset(f"{_NOT_RENDERED} {_STAND_INS} {_NOT_IN_THE_SENTENCE}".split())
_GAPS = {
    **dict.fromkeys(f"{_CLOSED_BLOCKS} {_OTHER_BLOCKS}".split(), Gap.PARAGRAPH),
    **dict.fromkeys(["button", "img", "input"], Gap.SPACE),
    **dict.fromkeys(["br", "text"], Gap.LINE),  # <text> is a label in an SVG picture
    **{"td": Gap.CELL, "th": Gap.CELL, "tr": Gap.ROW},
}
_BLOCK_TAG = re.compile(rf"<(/?)(?:{_CLOSED_BLOCKS.replace(' ', '|')})[\s>]".encode(), re.IGNORECASE)
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)\b", re.IGNORECASE)
_LEGACY_CHARSET = re.compile(rb"""<meta\s[^>]*charset\s*=\s*["']?(?!utf)\w""", re.IGNORECASE)
_LATIN_1 = re.compile(rb"""charset\s*=\s*["']?(iso-?8859-1|latin-?1|us-ascii)\b""", re.IGNORECASE)
_DECLARATION_BYTES = 1024


def parse_html(data: bytes, name: str, encoding: str | None) -> LexborHTMLParser:
    """Lexbor decodes a page that declares its encoding. Any other is decoded as a text file is."""
    if encoding is None and _is_as_declared(data) and _LATIN_1.search(data[:_DECLARATION_BYTES]):
        data = data.decode("cp1252", "replace").encode()  # browsers read these labels as cp1252
    source = data if encoding is None and _is_as_declared(data) else decode(data, name, encoding)
    return LexborHTMLParser(source, encoding=True)


def html_text(data: bytes, name: str, encoding: str | None) -> str:
    _check_size(data, name)
    body = parse_html(data, name, encoding).body
    return laid_out(_pieces(body)) if body else ""


def _check_size(data: bytes, name: str) -> None:
    if len(data) > limits.LARGEST_PAGE:
        raise limits.too_large(name, "the page", limits.LARGEST_PAGE, "Split it, or save it as text.")
    limits.check_elements(data, name, "Split it, or save it as text.")
    if max(accumulate(-1 if is_end else 1 for is_end in _BLOCK_TAG.findall(data)), default=0) > DEEPEST_BLOCKS:
        raise SameasError(
            f"{name}: its blocks are nested too deeply, by more than {DEEPEST_BLOCKS:,} levels. "
            "Add the missing end tags, or save it as text."
        )


def _is_as_declared(data: bytes) -> bool:
    """Whether the page declares a legacy encoding and is not valid UTF-8. Saving often leaves a stale declaration."""
    return bool(_LEGACY_CHARSET.search(data[:_DECLARATION_BYTES])) and data.decode(errors="ignore").encode() != data


def _is_hidden(element: LexborNode) -> bool:
    attributes = element.attributes
    return (
        element.tag in _LEFT_OUT
        or attributes.get("hidden", "until-found") != "until-found"
        or (element.tag == "dialog" and "open" not in attributes)
        or _HIDING_STYLE.search(attributes.get("style") or "") is not None
    )


def _pieces(body: LexborNode) -> Iterator[str | Gap]:
    """Walk the page without recursion, since unclosed tags can nest it deeper than Python's stack allows."""
    waiting: list[LexborNode | Gap] = list(reversed([*body.iter(include_text=True)]))
    while waiting:
        node = waiting.pop()
        if isinstance(node, Gap):
            yield node
        elif node.is_text_node:
            yield from _text_pieces(node)
        elif node.is_element_node and not _is_hidden(node):
            if gap := _GAPS.get(node.tag or ""):
                yield gap.before
                waiting.append(gap)
            waiting += reversed([*node.iter(include_text=True)])


def _text_pieces(node: LexborNode) -> Iterator[str | Gap]:
    text, holder = node.text_content or "", node.parent and node.parent.tag
    if holder == "pre":
        for line in text.splitlines(keepends=True):
            yield line
            if line.endswith("\n"):
                yield Gap.LINE
    else:
        yield superscript(text) if holder == "sup" else text
