"""The one reader of all corpus formats."""

from collections.abc import Iterable
from pathlib import Path

from sameas.formats.corpora.aida import read_aida
from sameas.formats.corpora.neleval import read_neleval
from sameas.formats.corpora.nif import read_nif
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.corpora.recognition import HEAD_BYTES, Corpus
from sameas.formats.corpora.tac import from_links, from_queries
from sameas.formats.documents.io import Document
from sameas.formats.encodings import decode, xml_encoding
from sameas.formats.rdf import syntax_of
from sameas.formats.storage.files import StrPath, display_name


def read_corpus(kind: Corpus, data: bytes, path: StrPath, options: CorpusOptions) -> Iterable[Document]:
    """`data` is all of the file at `path`."""
    name = display_name(path)
    text = decode(data, name, options.encoding or xml_encoding(data))
    if kind == Corpus.AIDA:
        return read_aida(text, name, options.labels)
    if kind == Corpus.NIF:
        syntax = syntax_of(text[:HEAD_BYTES]) or "TURTLE"
        return read_nif(text, name, syntax=syntax, labels=options.labels, entity_prefix=options.entity_prefix)
    read = {Corpus.NELEVAL: read_neleval, Corpus.TAC_QUERIES: from_queries, Corpus.TAC_LINKS: from_links}[kind]
    return read(text, Path(path), name, options)
