"""The documents in whatever file a user gives: plain text, JSON Lines, a corpus, or a column of a table."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from sameas.errors import SameasError
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.corpora.recognition import HEAD_BYTES, corpus_kind, is_nif
from sameas.formats.documents import Document, corpus_documents, parse_documents
from sameas.formats.encodings import decode
from sameas.formats.files import StrPath, display_name, format_suffix, is_stream, open_binary
from sameas.formats.options import ReadOptions

_DOCUMENTS = (".jsonl", ".ndjson", ".json")
_TABLES = (".csv", ".tsv", ".tab", ".parquet", ".pq", ".xlsx", ".xls", ".ods")
_STARTS_AS_JSON = re.compile(rb'[\xef\xbb\xbf\xff\xfe\s]*(\[\s*)?\{\s*"')
_MAY_YET_BE_JSON = re.compile(rb"[\xef\xbb\xbf\xff\xfe\s\0\[{]+")
_NOT_TEXT = (b"%PDF-", b"PK\3\4", b"PAR1\x15", b"\xd0\xcf\x11\xe0", b"{\\rtf", b"\x89PNG", b"\xff\xd8\xff")


def check_readable(path: StrPath) -> None:
    """Fail before any answer is printed if the file cannot be opened. Looking at a pipe would use it up."""
    if str(path) != "-" and not is_stream(path):
        with open_binary(path):
            pass


def input_documents(
    path: StrPath, text_column: str | None, options: ReadOptions, sources: Path | None = None, id: str | None = None
) -> Iterator[Document]:
    """`id` is the column or key whose value becomes each document's `id`."""
    name, suffix = display_name(path), format_suffix(path)
    if text_column is not None:
        from sameas.formats.tables import read_table
        from sameas.linking.tabular import table_documents

        yield from table_documents(read_table(path, options), text_column, name, id)
        return
    with open_binary(path) as stream:
        head = stream.peek(256)  # type: ignore[attr-defined]
        if _MAY_YET_BE_JSON.fullmatch(head[:256]):  # a pipe shows only its first few bytes
            head = stream.read()
            stream = io.BytesIO(head)
        is_json = suffix not in (".txt", *_TABLES) and _STARTS_AS_JSON.match(head.replace(b"\0", b""))
        if (suffix in _DOCUMENTS or is_json) and not is_nif(head):
            yield from _json_documents(stream, name, options.encoding, id)
            return
        head = stream.read(HEAD_BYTES)
        if suffix in _TABLES and corpus_kind(head) is None:
            raise SameasError(f"{name}: this is a table. Say which column holds the text, with --text-column.")
        if id is not None:
            raise SameasError(f"{name}: --id is for tables and JSON Lines, and this is neither. Leave it out.")
        if head.startswith(_NOT_TEXT):
            raise SameasError(f"{name}: this is not plain text. Save or export it as a text file.")
        if not head:
            raise SameasError(f"{name}: the file is empty. Check that it was saved or exported in full.")
        data = head + stream.read()
    corpus = corpus_documents(data, path, CorpusOptions(labels=False, sources=sources, encoding=options.encoding))
    yield from corpus or [{"id": name, "text": decode(data, name, options.encoding)}]


def _json_documents(stream: BinaryIO, name: str, encoding: str | None, id: str | None) -> Iterator[Document]:
    try:
        for number, document in enumerate(parse_documents(stream, name, encoding, labels=False), 1):
            if id is not None and id not in document:
                keys = ", ".join(document)
                raise SameasError(f"{name}, document {number}: it has no key {id!r}. Give --id one of {keys}.")
            yield document if id is None else document | {"id": document[id]}
    except SameasError as error:
        if 'no "text" key' not in str(error):
            raise
        raise SameasError(f"{error} If another key holds the text, name it with --text-column.") from None
