"""The documents in whatever a user gives: text, a web page, PDF, docx, JSON Lines, a corpus, a table or a folder."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from sameas.errors import SameasError
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.corpora.reading import corpus_documents
from sameas.formats.corpora.recognition import HEAD_BYTES, corpus_kind, is_nif
from sameas.formats.documents.io import Document, checked, parse_documents
from sameas.formats.documents.visible_text import SUFFIXES, Markup, markup_of, visible_text
from sameas.formats.encodings import decode
from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import StrPath, display_name, format_suffix, is_stream, open_binary
from sameas.formats.tables.databases.places import DatabaseTable
from sameas.linking.inputs.folders import files_in
from sameas.runtime.progress import notes

_ONE_DOCUMENT = (".txt", ".md", *SUFFIXES)
_DOCUMENTS = (".jsonl", ".ndjson", ".json")
_TABLES = (".csv", ".tsv", ".tab", ".parquet", ".pq", ".xlsx", ".xls", ".ods")
_STARTS_AS_JSON = re.compile(rb'[\xef\xbb\xbf\xff\xfe\s]*(\[\s*)?\{\s*"')
_MAY_YET_BE_JSON = re.compile(rb"[\xef\xbb\xbf\xff\xfe\s\0\[{]+")
_TABLE = "a table. Say which column holds the text, with --text-column, or the names, with --column"
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as docx, with no password",
    b"{\\rtf": "RTF. Save it as docx or text",
    b"PAR1\x15": _TABLE,
    **dict.fromkeys([b"\x89PNG", b"\xff\xd8\xff"], "a picture. Run text recognition (OCR) on it first"),
}


@dataclass(frozen=True)
class Inputs:
    """The files of one run, and how to read them."""

    files: list[Path]
    in_folders: frozenset[Path]
    """Those that were found and not named."""
    text_columns: Sequence[str]
    options: ReadOptions
    sources: Path | None
    id: str | None
    names_files: bool
    """Whether documents get a `source_file`, since their ids do not say which file they are from."""

    @classmethod
    def find(
        cls,
        paths: Sequence[Path],
        stores: Collection[Path],
        output: Path | None,
        text_columns: Sequence[str],
        options: ReadOptions,
        sources: Path | None,
        id: str | None,
    ) -> "Inputs":
        """Fails, before any answer is printed, if a file that is named cannot be opened."""
        # JSON Lines beside other documents are most likely earlier answers.
        kinds = [(*_TABLES, *_DOCUMENTS)] if text_columns else [_DOCUMENTS] if id else [_ONE_DOCUMENT, _DOCUMENTS]
        files: list[Path] = []
        for path in paths:
            if Path(path).is_dir():
                files += files_in(path, kinds, stores, output)
                continue
            if not (is_stream(path) or isinstance(path, DatabaseTable)):  # looking at a pipe would use it up
                with open_binary(path):
                    pass
            files.append(path)
        in_folders = frozenset(files).difference(paths)
        ids_are_names = not text_columns and all(format_suffix(file) in _ONE_DOCUMENT for file in files)
        names_files = bool(len(files) > 1 or in_folders) and not ids_are_names
        return cls(files, in_folders, text_columns, options, sources, id, names_files)

    def __iter__(self) -> Iterator[Document]:
        count = 0
        for file in self.files:
            for document in self.documents(file, file):
                count += 1
                yield document
        self.check_count(count)

    def check_count(self, documents: int) -> None:
        """Fail if every file was left out."""
        if self.in_folders and not documents:
            raise SameasError(f"{self.files[0].parent}: no document in this folder can be read. See the warnings.")

    def documents(self, file: Path, path: Path) -> Iterator[Document]:
        """Those of one of the `files`, which this process finds at `path`."""
        try:
            for document in input_documents(path, self.text_columns, self.options, self.sources, self.id):
                if document.get("id") == str(path):
                    document["id"] = str(file)
                if self.names_files:
                    document.setdefault("source_file", display_name(file))
                yield document
        except SameasError as error:
            # One scan among a thousand reports should not stop the rest.
            if file not in self.in_folders or format_suffix(file) not in _ONE_DOCUMENT:
                raise
            notes.warning(f"Left out {error}")


def input_documents(
    path: StrPath,
    text_columns: Sequence[str] | None,
    options: ReadOptions,
    sources: Path | None = None,
    id: str | None = None,
) -> Iterator[Document]:
    """`id` is the column or key whose value becomes each document's `id`."""
    name, suffix = display_name(path), format_suffix(path)
    if text_columns:
        from sameas.formats.tables.io import read_table
        from sameas.linking.inputs.tables import table_documents

        yield from table_documents(read_table(path, options), text_columns, name, id)
        return
    if isinstance(path, DatabaseTable):
        raise SameasError(f"{name}: this is {_TABLE}.")
    with open_binary(path) as stream:
        head = stream.peek(256)  # type: ignore[attr-defined]
        if _MAY_YET_BE_JSON.fullmatch(head[:256]):  # a pipe shows only its first few bytes
            head = stream.read()
            stream = io.BytesIO(head)
        is_json = suffix not in (".txt", *SUFFIXES, *_TABLES) and _STARTS_AS_JSON.match(head.replace(b"\0", b""))
        if (suffix in _DOCUMENTS or is_json) and not is_nif(head):
            yield from _json_documents(stream, name, options.encoding, id)
            return
        head = stream.read(HEAD_BYTES)
        if suffix in _TABLES and corpus_kind(head) is None:
            raise SameasError(f"{name}: this is {_TABLE}.")
        if id is not None:
            raise SameasError(f"{name}: --id is for tables and JSON Lines, and this is neither. Leave it out.")
        if kind := next((kind for start, kind in _NOT_TEXT.items() if head.startswith(start)), None):
            raise SameasError(f"{name}: this is {kind}.")
        if not head:
            raise SameasError(f"{name}: the file is empty. Check that it was saved or exported in full.")
        data = head + stream.read()
    if markup := markup_of(head, suffix):
        yield _extracted(markup, data, name, options.encoding)
        return
    corpus = corpus_documents(data, path, CorpusOptions(labels=False, sources=sources, encoding=options.encoding))
    yield from corpus or [{"id": name, "text": decode(data, name, options.encoding)}]


def _extracted(markup: Markup, data: bytes, name: str, encoding: str | None) -> Document:
    text = visible_text(markup, data, name, encoding)
    if not text:
        notes.warning(f"{name}: it shows no text. Pictures are not read, and scripts are not run.")
    return checked({"id": name, "text": text, "extracted_from": markup.value}, name)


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
