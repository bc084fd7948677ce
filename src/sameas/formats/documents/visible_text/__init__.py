"""The text that a reader sees in a web page, a PDF or a Word document. Each parser is loaded when it is needed."""

import re
from enum import StrEnum

from sameas.formats.encodings import head_text


class Markup(StrEnum):
    HTML = "HTML"
    PDF = "PDF"
    DOCX = "docx"


SUFFIXES = {**dict.fromkeys([".html", ".htm", ".xhtml"], Markup.HTML), ".pdf": Markup.PDF, ".docx": Markup.DOCX}

_STARTS_AS_HTML = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->)*+<(?:!doctype\s+html|html)[\s>]", re.IGNORECASE | re.DOTALL)


def markup_of(head: bytes, suffix: str) -> Markup | None:
    """By the file's first bytes, or else its suffix. A .txt file that quotes HTML is still plain text."""
    if head.startswith(b"%PDF-"):
        return Markup.PDF
    if head.startswith(b"PK\3\4"):
        return Markup.DOCX
    if suffix != ".txt" and _STARTS_AS_HTML.match(head_text(head)):
        return Markup.HTML
    return SUFFIXES.get(suffix)


def visible_text(markup: Markup, data: bytes, name: str, encoding: str | None = None) -> str:
    match markup:
        case Markup.HTML:
            from sameas.formats.documents.visible_text.html import html_text

            return html_text(data, name, encoding)
        case Markup.PDF:
            from sameas.formats.documents.visible_text.pdf import pdf_text

            return pdf_text(data, name)
        case Markup.DOCX:
            from sameas.formats.documents.visible_text.docx import docx_text

            return docx_text(data, name)
