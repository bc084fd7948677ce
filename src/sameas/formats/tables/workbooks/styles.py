"""What calamine does not report of an xlsx sheet: number formats, hidden cells, and formulas with no result."""

import posixpath
import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sameas.formats import limits
from sameas.formats.encodings import decode
from sameas.formats.tables.workbooks.number_formats import BUILT_IN, is_date_format
from sameas.formats.xml_elements import local_name, xml_records

_TAG = r"<(?:\w+:)?"
_HIDDEN = r"""(?=[^<>]*\shidden=["'](?:1|true))"""
_HIDDEN_ROW = re.compile(rf"""{_TAG}row{_HIDDEN}[^<>]*\sr=["'](\d{{1,7}})""".encode())
_HIDDEN_COLUMNS = re.compile(rf"""{_TAG}col{_HIDDEN}(?=[^<>]*min=.(\d{{1,5}}))[^<>]*max=.(\d{{1,5}})""".encode())
_FORMULA = rf"{_TAG}f\b[^<>]*(?:/>|(?<!/)>[^<]*<[^<>]*>)"
_NO_RESULT = re.compile(rf"""{_TAG}c(?![^<>]*t=.str)\s[^<>]*>{_FORMULA}(?:{_TAG}v[\s/]*>)?</""".encode())
_STYLED = rf"""{_TAG}c(?=[^<>]*\ss=["'](\d+))[^<>]*\sr=["']([A-Z]{{1,3}})(\d{{1,7}})[^<>]*(?<!/)>"""
_NEGATIVE = rf"(?:(?:{_FORMULA})?{_TAG}v>(-\d{{1,6}}(?:\.\d+)?)<)?"


@dataclass
class Styles:
    """Rows count from 1, and columns from 0."""

    number_formats: dict[int, dict[int, str]] = field(default_factory=dict)
    """By row and column, where a cell has one."""
    early_dates: dict[tuple[int, int], datetime] = field(default_factory=dict)
    """Those stored as negative numbers, which calamine reads as times of day."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: list[range] = field(default_factory=list)
    lacks_results: bool = False


def _read(archive: zipfile.ZipFile, part: str) -> bytes:
    if (xml := archive.read(part)).find(b"<!DOCTYPE", 0, 4096) >= 0:
        raise zipfile.BadZipFile(f"its part {part} has a DOCTYPE, which no workbook does")
    return xml


def _attributes(archive: zipfile.ZipFile, part: str, parent: str) -> list[dict[str, str]]:
    """The attributes of each child of the `parent` element, without namespace prefixes."""
    if part not in archive.namelist():
        return []
    place, xml = f"{archive.filename}, {part}", _read(archive, part)
    limits.check_elements(xml, place, "Remove most of them.")
    children = xml_records([decode(xml, place)], place, lambda path: len(path) > 1 and local_name(path[-2]) == parent)
    return [{local_name(key): value for key, value in child.items()} for _, child in children]


def _sheet_part(archive: zipfile.ZipFile, title: str) -> str | None:
    ids = [sheet.get("id") for sheet in _attributes(archive, "xl/workbook.xml", "sheets") if sheet.get("name") == title]
    relations = _attributes(archive, "xl/_rels/workbook.xml.rels", "Relationships")
    parts = (posixpath.join("/xl", relation["Target"])[1:] for relation in relations if relation["Id"] in ids)
    return next((part for part in parts if part in archive.namelist()), None)


def _formats_of_styles(archive: zipfile.ZipFile) -> dict[bytes, str]:
    own = {one["numFmtId"]: one["formatCode"] for one in _attributes(archive, "xl/styles.xml", "numFmts")}
    styles = enumerate(_attributes(archive, "xl/styles.xml", "cellXfs"))
    codes = {b"%d" % number: (BUILT_IN | own).get(style.get("numFmtId", "")) for number, style in styles}
    return {style: code for style, code in codes.items() if code and code not in ("General", "@")}


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def sheet_styles(archive: zipfile.ZipFile, title: str) -> Styles | None:
    """The sheet is searched rather than parsed, since a second parse would take several times as long as calamine's."""
    if (part := _sheet_part(archive, title)) is None:
        return None
    xml, styles = _read(archive, part), Styles()
    if codes := _formats_of_styles(archive):
        is_1904 = re.search(rb"date1904=.(1|true)", _read(archive, "xl/workbook.xml"))
        epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30)
        for style, letters, row, days in re.findall((_STYLED + _NEGATIVE).encode(), xml):
            if style in codes:
                styles.number_formats.setdefault(int(row), {})[_column(letters)] = codes[style]
                if days and is_date_format(codes[style]):
                    with suppress(OverflowError):
                        seconds = round(float(days) * 86_400)
                        styles.early_dates[int(row), _column(letters)] = epoch + timedelta(seconds=seconds)
    styles.lacks_results = bool(re.search(rb"[<:]f[ >]", xml) and _NO_RESULT.search(xml))
    if b"hidden=" in xml:
        styles.hidden_rows = set(map(int, _HIDDEN_ROW.findall(xml)))
        styles.hidden_columns = [range(int(first) - 1, int(last)) for first, last in _HIDDEN_COLUMNS.findall(xml)]
    return styles
