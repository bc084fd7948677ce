"""Reading documents from a file in any format."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path

from sameas.errors import SameasError
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.corpora.recognition import HEAD_BYTES, Corpus, corpus_kind, is_nif
from sameas.formats.detection import JSON_SUFFIXES
from sameas.formats.documents.io import Document, parse_documents
from sameas.formats.encodings import decode, head_text, xml_encoding
from sameas.formats.rdf import syntax_of
from sameas.formats.storage.files import StrPath, display_name, format_suffix, open_binary


def read_documents(path: StrPath, options: CorpusOptions | None = None) -> Iterator[Document]:
    """Validated documents. JSON Lines are streamed, and the other formats are read whole."""
    options, name = options or CorpusOptions(), display_name(path)
    with open_binary(path) as stream:
        head = stream.peek(1)  # type: ignore[attr-defined]
        if head.removeprefix(codecs.BOM_UTF8).startswith(b"{") and not is_nif(head):
            yield from parse_documents(stream, name, options.encoding, options.labels)
            return
        data = stream.read()
    corpus, start = corpus_documents(data, path, options), head_text(data[:HEAD_BYTES]).lstrip()
    if corpus is None and start[:1] not in "[{" and format_suffix(path) not in JSON_SUFFIXES:
        raise SameasError(
            f"{name}: no format of documents starts with {start.splitlines()[0][:60]!r}. Give JSON "
            "Lines, NIF or TAC queries; or AIDA, neleval or TAC links, with tabs and no title or quoting."
        )
    yield from corpus or parse_documents(io.BytesIO(data), name, options.encoding, options.labels)


def corpus_documents(data: bytes, path: StrPath, options: CorpusOptions) -> Iterator[Document] | None:
    """The documents in `data`, the content of `path`. None unless it is AIDA, NIF, TAC or neleval."""
    if (kind := corpus_kind(data)) is None:
        return None
    # Imported late, since most runs read no corpus and start-up time counts.
    from sameas.formats.corpora.aida import read_aida
    from sameas.formats.corpora.neleval import read_neleval
    from sameas.formats.corpora.nif import read_nif
    from sameas.formats.corpora.tac.reading import from_links, from_queries

    name = display_name(path)
    text = decode(data, name, options.encoding or xml_encoding(data))
    if kind == Corpus.AIDA:
        return read_aida(text, name, options.labels)
    if kind == Corpus.NIF:
        syntax = syntax_of(text[:HEAD_BYTES]) or "TURTLE"
        return iter(read_nif(text, name, syntax=syntax, labels=options.labels, entity_prefix=options.entity_prefix))
    read = {Corpus.NELEVAL: read_neleval, Corpus.TAC_QUERIES: from_queries, Corpus.TAC_LINKS: from_links}[kind]
    return read(text, Path(path), name, options)
