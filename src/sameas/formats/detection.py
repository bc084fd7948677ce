"""Which format a file is in: by its first bytes where they leave no doubt, and otherwise by its suffix."""

import re
from enum import StrEnum

from sameas.errors import SameasError
from sameas.formats.storage.files import DATABASES, StrPath, display_name, format_suffix, is_stream, read_bytes


class Format(StrEnum):
    DELIMITED = "CSV"
    WORKBOOK = "a workbook"
    HTML = "HTML"
    PARQUET = "Parquet"
    JSON_LINES = "JSON Lines"
    BIBTEX = "BibTeX"
    RIS = "RIS"
    PUBMED = "PubMed"
    ENDNOTE = "EndNote XML"


BIBLIOGRAPHIES = (Format.BIBTEX, Format.RIS, Format.PUBMED, Format.ENDNOTE)
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SUFFIXES = {
    **dict.fromkeys([".csv", ".tsv", ".tab"], Format.DELIMITED),
    **dict.fromkeys(JSON_SUFFIXES, Format.JSON_LINES),
    **dict.fromkeys([".parquet", ".pq"], Format.PARQUET),
    **dict.fromkeys([".bib", ".bibtex"], Format.BIBTEX),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], Format.WORKBOOK),
    **{".ris": Format.RIS, ".nbib": Format.PUBMED, ".xml": Format.ENDNOTE},
}

_HEAD_BYTES = 1 << 16
_BINARY_SIGNATURES = {
    re.compile(rb"PAR1[\x00-\x1f]"): Format.PARQUET,
    re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0"): Format.WORKBOOK,
}
_UNREADABLE = {
    re.compile(rb"%PDF-"): "a PDF",
    re.compile(rb"\s*(<\?[^<>]*>\s*)*<(ss:)?Workbook\b"): "an Excel 2003 XML spreadsheet",
    re.compile(rb"MIME-Version:"): "a web archive",
}
_HTML = re.compile(
    rb"\s*(<(\?xml|!--)[^<>]*>\s*)*<(!doctype html|html|head|body|meta|style|div|table)\b", re.IGNORECASE
)
_HTML_TABLE = re.compile(rb"<table\b[^<>]*>\s*<(tr|thead|tbody|caption|col)", re.IGNORECASE)
_TEXT_SIGNATURES = {
    re.compile(rb'\s*(\[\s*)?\{\s*"'): Format.JSON_LINES,
    re.compile(rb"\s*<(\?xml|xml>|!DOCTYPE)"): Format.ENDNOTE,
    re.compile(rb"\s*PMID- "): Format.PUBMED,
    re.compile(rb"(?s:.*?[\r\n])??TY  - "): Format.RIS,
    re.compile(rb"(?s:.*?[\r\n])??[ \t]*@[A-Za-z]+\s*\{"): Format.BIBTEX,
}


def as_ascii(head: bytes) -> bytes:
    """Drop the byte-order mark and zero bytes, so that ASCII looks the same in UTF-8, UTF-16 and UTF-32."""
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")


def detect_format(data: bytes, name: str) -> Format:
    """`data` is the file's decompressed bytes, or their start."""
    if binary := next((kind for signature, kind in _BINARY_SIGNATURES.items() if signature.match(data)), None):
        return binary
    if any(signature.match(data) for signature in DATABASES.values()):
        raise SameasError(
            f"{name}: this is a database, which cannot be uploaded, piped or compressed. Give a command the database's "
            "own file, or save its table as Parquet or CSV."
        )
    head = as_ascii(data[:_HEAD_BYTES])
    for signature, description in _UNREADABLE.items():
        if signature.match(head):
            raise SameasError(f"{name}: this is {description}, which cannot be read. Save its table as xlsx or CSV.")
    if _HTML.match(head) or (format_suffix(name) in (".xls", ".html", ".htm") and _HTML_TABLE.search(head)):
        return Format.HTML
    # Many programs' "Excel" export is text under the name .xls.
    by_suffix = None if format_suffix(name) == ".xls" else SUFFIXES.get(format_suffix(name))
    if by_suffix in (Format.DELIMITED, Format.JSON_LINES, Format.PARQUET, Format.WORKBOOK):
        return by_suffix
    by_content = next((kind for signature, kind in _TEXT_SIGNATURES.items() if signature.match(head)), None)
    return by_content or by_suffix or Format.DELIMITED


def file_format(path: StrPath) -> Format | None:
    """None for a pipe, since reading its start would consume it."""
    return None if is_stream(path) else detect_format(read_bytes(path, _HEAD_BYTES), display_name(path))
