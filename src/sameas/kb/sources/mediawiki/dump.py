"""The pages of an XML dump, read in independent stretches so that workers can share a file.

A stretch is a range of the file's bytes. It owns the pages that start in it, and reads on to the end of the last.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.encodings import encoding_of, head_text, xml_encoding
from sameas.formats.storage.bzip2 import read_blocks
from sameas.formats.storage.files import open_binary
from sameas.formats.xml_elements import has_root

STRETCH_BYTES = 16 << 20
"""The XML in one stretch. In a bzip2 file it takes about a quarter of that."""

_HEAD_BYTES, _READ_BYTES = 1 << 20, 1 << 20
_PAGE, _PAGE_END = b"<page>", b"</page>"
_LANGUAGE = re.compile(r"""<mediawiki\s[^<>]*xml:lang=["']([\w-]+)""")
_COMMENTS = re.compile(rb"<!--.*?-->|(<!--.*)", re.DOTALL)
# Parts that were joined with `cat` keep their own ends and heads.
_NEXT_PART = re.compile(
    rb"</mediawiki>\s*(?:<\?xml[^>]*>\s*)?<mediawiki[^>]*>\s*(?:<siteinfo>.*</siteinfo>)?", re.DOTALL
)
_TITLE = re.compile(rb"<title>([^<]{1,300})</title>")
_NO_DOCTYPE = "a MediaWiki dump starts with <mediawiki>, and has no DOCTYPE. Export it again."
_TOO_DEEP = "/".join("*" * limits.DEEPEST)
_ILLEGAL_IN_TITLE = re.compile(r"[\x00-\x1f]")


@dataclass(frozen=True)
class Site:
    dbname: str | None
    language: str | None
    namespaces: dict[str, int]
    capitalises: bool
    """Whether "[[paris]]" leads to "Paris"."""


@dataclass(frozen=True)
class Stretch:
    path: Path
    name: str
    """What messages call the file, which `path` may be an unpacked copy of."""
    site: Site
    is_bzip2: bool
    start: int
    stop: int


class Page(NamedTuple):
    id: int | None
    title: str
    namespace: int
    redirect: str | None
    text: str


def _head(path: Path) -> bytes:
    head = b""
    with open_binary(path) as stream:
        while _PAGE not in head and len(head) < _HEAD_BYTES and (more := stream.read(1 << 12)):
            head += more
    return head


def read_site(path: Path) -> Site:
    head = head_text(_head(path)).partition("<page>")[0]
    # Pages are parsed one at a time, so a DTD in the head would be ignored. It is refused instead.
    if "<!DOCTYPE" in head or not has_root(head, "mediawiki"):
        raise SameasError(f"{path}: {_NO_DOCTYPE}")
    start, end = head.find("<siteinfo>"), head.find("</siteinfo>")
    try:
        info = ElementTree.fromstring(f"{head[start:end]}</siteinfo>" if start >= 0 else "<siteinfo/>")
        namespaces = {entry.text or "": int(entry.get("key", "")) for entry in info.iter("namespace")}
    except (ElementTree.ParseError, ValueError) as error:
        raise SameasError(
            f"{path}: its <siteinfo> is cut short or damaged ({error}). Copy or download it again."
        ) from error
    language = _LANGUAGE.search(head)
    return Site(
        info.findtext("dbname"), language and language[1], namespaces, info.findtext("case") != "case-sensitive"
    )


def can_seek(path: Path) -> bool:
    """Whether the file is UTF-8, and plain or bzip2. Any other must be unpacked before it is cut into stretches."""
    with path.open("rb") as file:
        start = file.read(16)
    head = _head(path)
    is_utf8 = encoding_of(head) in (None, "utf-8") and xml_encoding(head) is None
    return is_utf8 and (start.startswith(b"BZh") or head.startswith(start))


def stretches(path: Path, name: str, site: Site) -> list[Stretch]:
    with path.open("rb") as file:
        is_bzip2 = file.read(3) == b"BZh"
    size, step = path.stat().st_size, STRETCH_BYTES // (4 if is_bzip2 else 1)
    return [Stretch(path, name, site, is_bzip2, start, min(start + step, size)) for start in range(0, size, step)]


def read_pages(stretch: Stretch, skip: Callable[[str, str], None]) -> Iterator[Page]:
    """A page that cannot be read goes to `skip`, with its place and the cause. Damage between pages is an error."""
    for byte, xml in _elements(stretch):
        try:
            if len(xml) > limits.MOST_ELEMENTS and xml.count(b"<") - xml.count(b"</") > limits.MOST_ELEMENTS:
                raise ValueError(f"it has over {limits.MOST_ELEMENTS:,} XML elements")
            page = ElementTree.fromstring(xml)
            if xml.count(b"<") > limits.DEEPEST and page.find(_TOO_DEEP) is not None:
                raise ValueError(f"it is nested too deeply, by more than {limits.DEEPEST} levels")
            yield _page(page, stretch.site)
        except (ElementTree.ParseError, ValueError) as error:
            if b"\0\0\0\0" in xml:
                raise _broken(stretch, byte, xml, "has a gap of zero bytes in") from None
            is_utf8 = xml.decode(errors="ignore").encode() == xml
            cause = str(error) if is_utf8 else "it is not UTF-8. Save the file as UTF-8, or copy it again"
            skip(f"{stretch.name}, {_place(stretch, byte, xml)}", cause)


def _page(element: ElementTree.Element, site: Site) -> Page:
    title, number = (element.findtext("title") or "").strip(), element.findtext("ns")
    if not title or _ILLEGAL_IN_TITLE.search(title):
        raise ValueError("it has no valid title")
    if number is None:
        prefix, colon, _ = title.partition(":")
        namespace = site.namespaces.get(prefix, 0) if colon else 0
    elif number.strip().lstrip("-").isdecimal():
        namespace = int(number)
    else:
        raise ValueError("its namespace is not a number")
    redirect, revisions = element.find("redirect"), element.findall("revision")
    if not revisions and redirect is None:
        raise ValueError("it has no revision")
    text = ""
    if revisions:
        latest = max(reversed(revisions), key=lambda revision: revision.findtext("timestamp") or "")
        text = latest.findtext("text") or ""
        namespace = namespace if latest.findtext("model") in (None, "wikitext") else -1
    id = (element.findtext("id") or "").strip()
    target = None if redirect is None else redirect.get("title", "")
    return Page(int(id) if id.isdecimal() and len(id) < 18 else None, title, namespace, target, text)


def _place(stretch: Stretch, byte: int, xml: bytes) -> str:
    title = _TITLE.search(xml)
    page = f'the page "{title[1].decode(errors="replace")}"' if title else "the page"
    copy = "" if stretch.name == str(stretch.path) else " of the XML"
    return f"{page} {'in the block ' if stretch.is_bzip2 else ''}at byte {byte:,}{copy}"


def _broken(stretch: Stretch, byte: int, xml: bytes, problem: str) -> SameasError:
    return SameasError(f"{stretch.name}: the dump {problem} {_place(stretch, byte, xml)}. Copy or download it again.")


def _pieces(stretch: Stretch) -> Iterator[tuple[int, bytes]]:
    """Pieces of XML from the stretch's start to the file's end, with their offsets. None crosses the stretch's end."""
    if stretch.is_bzip2:
        yield from read_blocks(stretch.path, stretch.start)
        return
    with stretch.path.open("rb") as file:
        byte = file.seek(stretch.start)
        while data := file.read(min(_READ_BYTES, stretch.stop - byte) if byte < stretch.stop else _READ_BYTES >> 4):
            yield byte, data
            byte += len(data)


def _elements(stretch: Stretch) -> Iterator[tuple[int, bytes]]:
    """Each page's offset and XML. The bytes between pages are checked too."""
    data, place = bytearray(), None
    # How much of `data` is the stretch's own.
    own = 0
    for byte, piece in _pieces(stretch):
        searched, origin = max(len(data) - len(_PAGE) + 1, place is not None), len(data)
        data += piece
        own = len(data) if byte < stretch.stop else own
        start = 0
        while (found := data.find(_PAGE, searched)) >= 0:
            if place is not None:
                yield place, _element(stretch, place, bytes(data[start:found]), False)
            elif stretch.start == 0:
                _check_head(stretch, bytes(data[:found]))
            if found >= own:
                return
            place, start, searched = byte + (0 if stretch.is_bzip2 else found - origin), found, found + 1
        del data[:start]
        own -= start
        if place is None and stretch.start and own + len(_PAGE) <= len(data):
            return
        if len(data) > limits.LARGEST_PAGE:
            raise SameasError(
                f"{stretch.name}: {_place(stretch, place or byte, bytes(data[:4096]))} takes more than "
                f"{limits.LARGEST_PAGE // limits.MB} MB. Use a dump without the history, such as pages-articles."
            )
    if place is not None:
        yield place, _element(stretch, place, bytes(data), True)
    elif stretch.start == 0:
        if not data.rstrip().endswith(b"</mediawiki>"):
            raise SameasError(
                f"{stretch.name}: the dump is cut short before its first page. Copy or download it again."
            )
        _check_head(stretch, bytes(data))


def _check_head(stretch: Stretch, head: bytes) -> None:
    if _PAGE_END in head:
        raise _broken(stretch, 0, head, "is damaged at the start of")


def _element(stretch: Stretch, byte: int, xml: bytes, is_last: bool) -> bytes:
    end = xml.find(_PAGE_END)
    if end < 0:
        raise _broken(stretch, byte, xml, "is cut short in" if is_last else "is damaged: there is no end to")
    end += len(_PAGE_END)
    if rest := xml[end:].strip():
        rest = _COMMENTS.sub(rb"\1", rest).strip()
    if is_last and not (rest.endswith(b"</mediawiki>") and _PAGE_END not in rest):
        raise _broken(stretch, byte, xml, "is cut short or damaged after")
    if not is_last and rest and not _NEXT_PART.fullmatch(rest):
        raise _broken(stretch, byte, xml, "is damaged after")
    return xml[:end]
