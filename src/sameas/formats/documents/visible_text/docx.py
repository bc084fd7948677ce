"""The text of a Word document, as it reads once its tracked changes are accepted."""

import io
import lzma
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.documents.visible_text.flow import Gap, laid_out, superscript
from sameas.formats.encodings import decode
from sameas.formats.xml_elements import local_name, xml_records

_ROOTS = ("Relationships", "document", "footnotes", "endnotes", "hdr", "ftr", "styles")
_AFTER_THE_BODY = ("footnotes", "endnotes", "header", "footer")
_LEFT_OUT = frozenset(["del", "moveFrom", "pPr", "rt"])  # pPr holds tab stops, and rt a phonetic guide
_ON = ("on", "true", "1")
_GAPS = {"p": Gap.PARAGRAPH, "tc": Gap.CELL, "tr": Gap.ROW}
_CHARACTERS: dict[str, str | Gap] = {
    "br": Gap.LINE,
    "cr": Gap.LINE,
    "tab": Gap.TAB,
    "ptab": Gap.TAB,
    "noBreakHyphen": "-",
}
# What zipfile and its codecs raise for a damaged, locked or absent part.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, LookupError, ValueError)


def docx_text(data: bytes, name: str) -> str:
    """The body, then footnotes and endnotes, then each different header and footer."""
    try:
        package = _Package(data, name)
        main = package.related("", "officeDocument")[0]
        parts = [main, *(part for kind in _AFTER_THE_BODY for part in package.related(main, kind))]
        hiding = _hiding_styles([style for part in package.related(main, "styles") for style in package.records(part)])
        texts = [
            laid_out(piece for record in package.records(part) for piece in _pieces(_styled(record, hiding)))
            for part in parts
        ]
    except SameasError:
        raise
    except _DAMAGE as error:
        raise SameasError(
            f"{name}: this is not a whole Word document. Save it as docx, PDF or text, with no password; "
            "or unpack it, if it is a zip of files."
        ) from error
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


class _Package:
    """A zip of XML parts, which name each other in lists of relationships."""

    def __init__(self, data: bytes, name: str) -> None:
        self._archive, self._name = zipfile.ZipFile(io.BytesIO(data)), name
        self._growth = limits.unpacking(name, "Split it, or save it as text.", len(data))

    def related(self, part: str, kind: str) -> list[str]:
        """The parts of that kind. `part` is "" for the package itself."""
        folder, file = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        if listing not in self._archive.namelist():
            return []
        targets = (one.attrib["Target"] for one in self.records(listing) if one.attrib["Type"].endswith(f"/{kind}"))
        return sorted({posixpath.normpath(posixpath.join(folder, target)).lstrip("/") for target in targets})

    def records(self, part: str) -> Iterator[Element]:
        """Its paragraphs and rows, styles or relationships. Tags lose their prefixes, which each program chooses."""
        self._growth.add(self._archive.getinfo(part).file_size)  # zipfile reads no more than this
        place = f"{self._name}, {part}"
        for _, record in xml_records([decode(self._archive.read(part), place)], place, _is_record):
            for element in record.iter():
                element.tag = local_name(element.tag)
            yield record


def _is_record(path: list[str]) -> bool:
    tags = [local_name(tag) for tag in path]
    if tags[0] not in _ROOTS:
        raise ValueError(f"no part of a Word document is a <{tags[0]}>")
    return tags[-1] in ("p", "tr", "AlternateContent", "Relationship", "style")


def _setting(element: Element, path: str) -> str | None:
    """The value of a property, which is "on" if it is there without one."""
    if (found := element.find(path)) is None:
        return None
    return next((value for key, value in found.items() if local_name(key) == "val"), "on")


def _hiding_styles(styles: list[Element]) -> set[str]:
    """The ids of those that hide text, by their own setting or by that of the nearest base that has one."""
    hiding: list[str] = []
    heirs: dict[str | None, list[str]] = {}
    for style in styles:
        name = next((value for key, value in style.items() if local_name(key) == "styleId"), "")
        if (own := _setting(style, "rPr/vanish")) is None:
            heirs.setdefault(_setting(style, "basedOn"), []).append(name)
        elif own in _ON:
            hiding.append(name)
    for name in hiding:
        hiding.extend(heirs.pop(name, []))
    return set(hiding)


def _styled(record: Element, hiding: set[str]) -> Element:
    """Marks the runs that a style hides. A run's style toggles its paragraph's, and its own setting overrules both."""
    pending = [(record, False)] if hiding else []
    while pending:
        element, inherited = pending.pop()
        if element.tag == "p":
            inherited = _setting(element, "pPr/pStyle") in hiding
        elif element.tag == "r" and inherited != (_setting(element, "rPr/rStyle") in hiding):
            SubElement(SubElement(element, "rPr"), "vanish")  # after its own, which is therefore found first
        pending.extend((child, inherited) for child in element)
    return record


def _is_hidden(element: Element) -> bool:
    if element.tag == "r":
        return _setting(element, "rPr/vanish") in _ON
    return element.tag in _LEFT_OUT or (element.tag == "tr" and element.find("trPr/del") is not None)


def _pieces(element: Element, boxes: list[Element] | None = None) -> Iterator[str | Gap]:
    """`boxes` collects a paragraph's text boxes. They follow it, since one may be anchored in the middle of a name."""
    tag = element.tag
    if tag == "t":
        yield element.text or ""
    elif tag in _CHARACTERS:
        yield _CHARACTERS[tag]
    elif tag == "txbxContent" and boxes is not None:
        boxes.append(element)
    elif tag == "r" and _setting(element, "rPr/vertAlign") == "superscript" and not _is_hidden(element):
        yield superscript("".join(text.text or "" for text in element.findall("t")))
    elif tag in _GAPS and not _is_hidden(element):
        own_boxes: list[Element] = []
        yield _GAPS[tag].before
        for child in element:
            yield from _pieces(child, own_boxes)
        for box in own_boxes:
            yield from _pieces(box)
        yield _GAPS[tag]
    elif not _is_hidden(element):
        # The alternatives hold the same content, for newer and for older programs.
        for child in element[:1] if tag == "AlternateContent" else element:
            yield from _pieces(child, boxes)
