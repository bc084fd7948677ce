"""The cells of an xlsx workbook, as text. openpyxl finds the parts and styles; its own cells are slow to make."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser, fromstring
from xml.parsers.expat import ExpatError

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE, is_date_format, is_timedelta_format
from openpyxl.styles.stylesheet import Stylesheet
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_excel, from_ISO8601
from openpyxl.xml.constants import ARC_STYLE, SHARED_STRINGS, SHEET_MAIN_NS

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.layout import Row
from sameas.formats.number_formats import shown
from sameas.formats.xml_guard import check_tree, refuse_doctype

SAVE_AGAIN = "Open it in a spreadsheet and save it again."

_SAVE_AS_CSV = "Save its table as CSV."
_DATA, _VALUE, _FORMULA, _INLINE, _TEXT, _RUN = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("sheetData", "v", "f", "is", "t", "r")
)
_ESCAPED = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")
_DIMENSION = re.compile(rb'<dimension ref="\w+:[A-Z]+(\d{1,7})"')
_BYTES_AT_ONCE = 1 << 15


class Sheet(NamedTuple):
    title: str
    is_visible: bool
    part: str


class _GuardedArchive(zipfile.ZipFile):
    """Checks each part that is opened. Pictures, which are left alone, may have a DOCTYPE."""

    def open(self, name: Any, *arguments: Any, **options: Any) -> IO[bytes]:
        with super().open(name) as part, suppress(ExpatError):  # what is not XML fails when it is parsed
            refusal = f"its part {part.name} has a DOCTYPE, which no workbook does. {SAVE_AGAIN}"
            refuse_doctype(iter(partial(part.read, 1 << 12), b""), str(self.filename), refusal)
        return super().open(name, *arguments, **options)

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        check_tree(xml := super().read(name, pwd), f"{self.filename}, {name}")
        return xml


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


def _string(item: Element) -> str:
    """Plain, or in runs of several fonts. A phonetic guide is no part of it."""
    if len(item) == 1 and item[0].tag == _TEXT:
        return _unescaped(item[0].text or "")
    return _unescaped("".join(holder.findtext(_TEXT, "") for holder in (item, *item.findall(_RUN))))


def _open_depth(element: Element) -> int:
    """Of a growing tree, whose open elements are each the last child of the one before."""
    depth = 0
    while len(element):
        element, depth = element[-1], depth + 1
    return depth


class Workbook:
    def __init__(self, data: bytes, name: str) -> None:
        self._name, self._archive = name, _GuardedArchive(io.BytesIO(data))
        self._archive.filename = name
        if "[Content_Types].xml" not in self._archive.namelist():
            raise SameasError(f"{name}: this is a zip archive, but no xlsx workbook. Unpack it, or save it as xlsx.")
        self.size = sum(member.file_size for member in self._archive.infolist())
        """Unpacked. zipfile reads no more of a part than its stated size."""
        if self.size > limits.LARGEST_WORKBOOK:
            raise limits.too_large(name, "unpacked, the workbook", limits.LARGEST_WORKBOOK, _SAVE_AS_CSV)
        limits.unpacking(name, _SAVE_AS_CSV, len(data)).add(self.size)
        reader = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
        reader.archive = self._archive
        reader.read_manifest()
        reader.read_workbook()
        self.sheets = [
            Sheet(sheet.name, sheet.state in (None, "visible"), relation.target)
            for sheet, relation in reader.parser.find_sheets()
            if relation.target in reader.valid_files and "chartsheet" not in relation.Type
        ]
        self.lacks_results = False
        """Whether a formula that was met so far was saved without its result."""
        strings = reader.package.find(SHARED_STRINGS)
        self._strings = [] if strings is None else list(map(_string, self._children(strings.PartName[1:], "*")))
        self._epoch, self._formats = reader.wb.epoch, self._number_formats()
        self._shown = lru_cache(1 << 16)(self._show)

    def recorded_rows(self, sheet: Sheet) -> int | None:
        """Good for a progress bar only, since some programs record the wrong size."""
        with self._archive.open(sheet.part) as part:
            return int(found[1]) if (found := _DIMENSION.search(part.read(1 << 12))) else None

    def rows(self, sheet: Sheet) -> Iterator[tuple[Row, list[tuple[int, str]]]]:
        """Each row with a value; and the position and number format of those of its cells that are numbers or dates."""
        # A workbook stores a repeated text once, and an empty cell not at all.
        cells, characters = limits.padding(self._name, self.size), limits.unpacking(self._name, _SAVE_AS_CSV, self.size)
        number = 0
        for row in self._children(sheet.part, f"*/{_DATA}"):
            number = int(float(row.get("r") or number + 1))
            texts, formats = self._cells(row)
            if texts:
                cells.add(len(texts))
                characters.add(sum(map(len, texts)))
                yield Row(number, texts), formats

    def _cells(self, row: Element) -> tuple[list[str], list[tuple[int, str]]]:
        texts: list[str] = []
        formats, position = [], -1
        for cell in row:
            place, kind = cell.get("r"), cell.get("t", "n")
            position = column_index_from_string(place.rstrip("0123456789")) - 1 if place else position + 1
            if kind == "inlineStr":
                text = "" if (item := cell.find(_INLINE)) is None else _string(item)
            elif not (text := cell.findtext(_VALUE, "")):
                self.lacks_results |= kind != "str" and cell.find(_FORMULA) is not None
            elif kind == "s":
                text = self._strings[int(text)]
            elif kind in ("n", "d"):
                number_format = self._formats.get(cell.get("s", "0"), "General")
                text = self._shown(text, kind, number_format)
                formats.append((position, number_format))
            else:
                text = shown(bool(int(text)), "") if kind == "b" else _unescaped(text)
            if text and position < len(texts):
                texts[position] = text
            elif text:
                texts += [""] * (position - len(texts))
                texts.append(text)
        return texts, formats

    def _show(self, stored: str, kind: str, number_format: str) -> str:
        if kind == "d":
            return shown(from_ISO8601(stored), number_format)
        value = int(stored) if stored.lstrip("-").isdecimal() else float(stored)
        if number_format != "General" and is_date_format(number_format):
            with suppress(OverflowError, ValueError):
                return shown(from_excel(value, self._epoch, is_timedelta_format(number_format)), number_format)
            return shown(value, "General")
        return shown(value, number_format)

    def _number_formats(self) -> dict[str, str]:
        """By the number of the style, as a cell gives it."""
        if ARC_STYLE not in self._archive.namelist():
            return {}
        styles = Stylesheet.from_tree(fromstring(self._archive.read(ARC_STYLE)))
        known = BUILTIN_FORMATS | dict(enumerate(styles.number_formats, BUILTIN_FORMATS_MAX_SIZE))
        return {str(number): known.get(style.numFmtId) or "General" for number, style in enumerate(styles.cell_styles)}

    def _children(self, part: str, path: str) -> Iterator[Element]:
        """Those of the element at `path`, each taken out of the growing tree once it is whole."""
        builder = TreeBuilder()
        document, parser, held = builder.start("document", {}), XMLParser(target=builder), 0
        with self._archive.open(part) as stream:
            while data := stream.read(_BYTES_AT_ONCE):
                parser.feed(data)
                held += len(data)
                if _open_depth(document) > limits.DEEPEST:
                    raise limits.too_deep(f"{self._name}, {part}", "the XML")
                if (parent := document.find(path)) is not None and len(parent) > 1:
                    yield from parent[:-1]
                    del parent[:-1]
                    held = 0
                root = document[0] if len(document) else None
                if root is not None and parent not in (None, root) and parent is not root[-1]:
                    while stream.read(1 << 20):  # no cells follow, but the checksum is at the end
                        pass
                    break
                if held > limits.LARGEST_RECORD:
                    raise limits.too_large(self._name, f"a record of {part}", limits.LARGEST_RECORD, _SAVE_AS_CSV)
            else:
                parser.close()
        yield from document.iterfind(f"{path}/*")
