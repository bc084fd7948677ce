"""Links to attached files. BibTeX's `file` field has `description:path:type` records; RIS has a path or URL a line."""

import re
from urllib.parse import unquote

from sameas.formats.bibliographies.latex import as_latex, is_balanced, plain_text

_URL = re.compile(r"[A-Za-z][\w+.-]+://")
# The colon of a drive or a URL is often left unescaped.
_PART = r"(?:[A-Za-z]:(?=[\\/])|(?:https?|ftp|file)://(?:/[A-Za-z]:|[^/:]+:\d+)?)?+(?:\\.|[^:\\])*+"
_RECORD = re.compile(rf"{_PART}:({_PART}):")
# JabRef and Zotero escape with a backslash, and Mendeley with LaTeX in braces.
_ESCAPE = re.compile(r"\\([\\:;$_&%#~{}])|\{\\(?:[^{}\\]|\\[ij]|\{[^{}]*\})*\}")


def path_in_record(record: str) -> str:
    record = record.replace("$\\backslash$", "\\")
    found = None if _URL.match(record) else _RECORD.match(record)
    return _ESCAPE.sub(lambda escape: escape[1] or plain_text(escape[0]), found[1] if found else record).strip()


def path_in_link(link: str) -> str:
    """A file: URL as a path, and EndNote's own link as the path in the library's .Data folder."""
    if link.startswith("file:///"):
        return unquote(re.sub(r"^file://(?:/(?=[A-Za-z]:))?", "", link))
    return re.sub(r"^internal-pdf://", "PDF/", link)


def as_record(path: str) -> str:
    escaped = re.sub(r"[\\:;$]", r"\\\g<0>", path)
    if not is_balanced(escaped):
        escaped = re.sub(r"[{}]", lambda brace: as_latex(brace[0]), escaped)
    return f":{escaped}:{'PDF' if ris_tag(path) == 'L1' else ''}"


def ris_tag(path: str) -> str:
    """L1 is for a PDF, L2 for a web page, and L4 for anything else."""
    if path.lower().endswith(".pdf"):
        return "L1"
    return "L2" if path.lower().endswith((".html", ".htm")) or path.startswith(("http://", "https://")) else "L4"
