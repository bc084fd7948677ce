"""TAC KBP entity linking, from its three parts: queries, source documents and a link file.

There is one document for each source. Each mention has the id of its `query`.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.corpora.recognition import HEAD_BYTES, Corpus, corpus_kind
from sameas.formats.corpora.sources import source_texts
from sameas.formats.corpora.tac.links import Links, read_links
from sameas.formats.corpora.tac.queries import Locator, Query, read_queries, stated_spans
from sameas.formats.documents.io import Document
from sameas.formats.encodings import decode, xml_encoding
from sameas.formats.storage.files import format_suffix, read_bytes, read_text, refuse_overwrite
from sameas.runtime.progress import notes
from sameas.text.messages import some_of

_PLACE = re.compile(r"(.+):(\d{1,18})-(\d{1,18})")
_SUFFIXES = {Corpus.TAC_QUERIES: (".xml",), Corpus.TAC_LINKS: (".tab", ".tsv", ".txt")}


def _beside(path: Path, kind: Corpus) -> list[Path]:
    found = []
    for other in sorted(path.parent.iterdir()) if path.is_file() else ():
        with suppress(SameasError):  # skip unreadable files in the folder
            could_be = other.is_file() and format_suffix(other) in _SUFFIXES[kind]
            if could_be and corpus_kind(read_bytes(other, HEAD_BYTES)) == kind:
                found.append(other)
    return found


def _gold_links(queries: list[Query], path: Path, name: str, options: CorpusOptions) -> Links:
    """The named link file, or the gold one beside the queries. A file with confidences is taken for a system's."""
    if options.links:
        return read_links(read_text(options.links, options.encoding), str(options.links))
    asked, found = {query.id for query in queries}, {}
    for other in _beside(path, Corpus.TAC_LINKS):
        if not any(scored.exists() and other.samefile(scored) for scored in options.not_links):
            links = read_links(read_text(other, options.encoding), str(other))
            if links.keys() <= asked and not any("confidence" in label for label in links.values()):
                found[str(other)] = links
    if len(found) > 1:
        raise SameasError(f"{name}: its gold could be any of {some_of(list(found))}. Give that link file instead.")
    if not found:
        notes.warning(f"{name}: no gold link file is beside it, so its queries have no labels.")
        return {}
    ((gold, links),) = found.items()
    refuse_overwrite(options.output, [gold])
    notes.info(f"{name}: the labels are those of {gold}.")
    return links


def _documents(queries: list[Query], links: Links, path: Path, name: str, options: CorpusOptions) -> Iterator[Document]:
    if unknown := sorted(links.keys() - {query.id for query in queries}):
        raise SameasError(
            f"{options.links} answers {len(unknown):,} queries that {name} does not have: {some_of(unknown)}. "
            "Check that both are of the same year and set."
        )
    by_document: dict[str, list[Query]] = {}
    for query in queries:
        by_document.setdefault(query.document, []).append(query)

    def mention(query: Query, span: tuple[int, int] | None) -> dict[str, Any]:
        return ({"start": span[0], "end": span[1]} if span else {}) | {"query": query.id} | links.get(query.id, {})

    if not options.texts:
        stated = stated_spans(queries)
        for document, asked in by_document.items():
            yield {"id": document, "mentions": [mention(q, stated.get(q.id)) | {"text": q.name} for q in asked]}
        return
    locate, sources = Locator(name, len(queries)), source_texts(by_document, path, name, options)
    for (document, asked), source in zip(by_document.items(), sources, strict=True):
        text, spans = locate(source, asked)
        yield {"id": document, "text": text, "mentions": list(map(mention, asked, spans))}
    locate.report()


def from_queries(text: str, path: Path, name: str, options: CorpusOptions) -> Iterator[Document]:
    queries = read_queries(text, name)
    links = _gold_links(queries, path, name, options) if options.labels else {}
    if links and len(links) < len(queries):
        notes.warning(f"{name}: only {len(links):,} of its {len(queries):,} queries are in the link file.")
    return _documents(queries, links, path, name, options)


def _without_queries(links: Links) -> Iterator[Document]:
    """Documents from a link file alone. Query ids that sameas made, DOCUMENT:START-END, give the spans."""
    places = [place for query in links if (place := _PLACE.fullmatch(query))]
    if len(places) < len(links):
        return ({"id": query, "mentions": [{"query": query} | label]} for query, label in links.items())
    mentions: dict[str, list[dict[str, Any]]] = {}
    for place in places:
        mentions.setdefault(place[1], []).append({"start": int(place[2]), "end": int(place[3]) + 1} | links[place[0]])
    return ({"id": document, "mentions": listed} for document, listed in mentions.items())


def from_links(text: str, path: Path, name: str, options: CorpusOptions) -> Iterator[Document]:
    """Documents from a link file and the queries beside it. For scoring, the queries may be absent."""
    links, found = read_links(text, name), {}
    for other in _beside(path, Corpus.TAC_QUERIES):
        data = read_bytes(other)
        queries = read_queries(decode(data, str(other), options.encoding or xml_encoding(data)), str(other))
        if len(answered := [query for query in queries if query.id in links]) == len(links):
            found[other] = answered
    if len({tuple(queries) for queries in found.values()}) == 1:
        other, queries = next(iter(found.items()))
        return _documents(queries, links if options.labels else {}, other, str(other), options)
    if options.texts:
        cause = f"they could be any of {some_of(list(map(str, found)))}" if found else "none beside it has their ids"
        raise SameasError(
            f"{name}: this TAC link file needs the XML file of its queries, but {cause}. Put the two in one folder, "
            "or join them: sameas convert QUERIES --links LINKS -o OUT.jsonl."
        )
    return _without_queries(links)
