"""Writing TAC KBP: a link file, or a folder that also has the queries and their source documents."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.sax.saxutils import escape, quoteattr

from sameas.errors import SameasError
from sameas.formats.corpora.labels import TAC_TYPES, UNKNOWN_TYPE, LinkWriter, cell, identified, whole_characters
from sameas.formats.documents.io import Document
from sameas.formats.storage.files import atomic_folder

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Queries:
    def __init__(self) -> None:
        self._link = LinkWriter()
        self._seen: set[str] = set()

    def of(self, name: str, document: Document) -> dict[str, dict[str, Any]]:
        """Mentions by query id. One without an id is named by its span, so that any two runs agree."""
        queries = {
            cell(mention.get("query") or f"{name}:{mention['start']}-{mention['end'] - 1}", "query id"): mention
            for mention in document.get("mentions", ())
        }
        if repeated := self._seen.intersection(queries):
            raise SameasError(f"Two queries have the id {min(repeated)!r}. Write each set of queries on its own.")
        self._seen.update(queries)
        return queries

    def lines(self, queries: dict[str, dict[str, Any]]) -> Iterator[str]:
        for query, mention in queries.items():
            if "entity" in mention:
                kind = mention["type"] if mention.get("type") in TAC_TYPES else UNKNOWN_TYPE
                confidence = mention.get("confidence")
                score = f"\t{confidence}" if isinstance(confidence, int | float) else ""
                yield f"{query}\t{self._link(mention)}\t{kind}{score}\n"


def link_lines(documents: Iterable[Document]) -> Iterator[str]:
    queries = _Queries()
    for number, document in enumerate(documents, 1):
        yield from queries.lines(queries.of(str(document.get("id", number)), document))


def _query(query: str, name: str, text: str, start: int, end: int) -> str:
    fields = {"name": text[start:end], "docid": cell(name, "document id"), "beg": str(start), "end": str(end - 1)}
    body = "".join(f"    <{tag}>{escape(value)}</{tag}>\n" for tag, value in fields.items())
    return _NOT_XML.sub("\N{REPLACEMENT CHARACTER}", f"  <query id={quoteattr(query)}>\n{body}  </query>\n")


def _source_name(document: str) -> str:
    """A file name that is valid on every system. Windows treats names such as aux.txt as devices."""
    name = f"{quote(document, safe='', errors='replace')}.txt"
    return f"%{ord(name[0]):X}{name[1:]}" if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)\.", name) else name


def _fill(folder: Path, documents: Iterable[Document]) -> None:
    (sources := folder / "source_documents").mkdir(parents=True)
    queries = _Queries()
    with (folder / "queries.xml").open("xb") as xml, (folder / "links.tab").open("xb") as links:
        xml.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<kbpentlink>\n')
        for name, document in identified(documents, "TAC's format"):
            text, asked = whole_characters(document["text"]), queries.of(name, document)
            with (sources / _source_name(name)).open("xb") as source:
                # A reader drops one byte-order mark, so a text that starts with that character needs another.
                source.write(text.encode("utf-8-sig" if text.startswith("\ufeff") else "utf-8"))
            xml.writelines(_query(key, name, text, one["start"], one["end"]).encode() for key, one in asked.items())
            links.writelines(line.encode() for line in queries.lines(asked))
        xml.write(b"</kbpentlink>\n")


def write_folder(documents: Iterable[Document], folder: Path) -> None:
    """The folder appears whole or not at all."""
    with atomic_folder(folder) as draft:
        _fill(draft, documents)
