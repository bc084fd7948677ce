"""Where `sameas link` puts its answers."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sameas.cli.linking.view import show
from sameas.cli.terminal import wants_readable_view
from sameas.errors import SameasError
from sameas.formats.documents.io import Document, write_documents
from sameas.formats.storage.files import check_destination, format_suffix, refuse_inside, refuse_overwrite
from sameas.formats.tables.databases.places import DatabaseTable
from sameas.runtime.progress import notes, task

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", ".pq", ".xlsx")
_PAGE_SUFFIXES = (".html", ".htm")


def check_output(output: Path | None, files: Sequence[Path | None], stores: Sequence[Path | None]) -> None:
    """Fail before any work. `stores` are the KBs and the model."""
    refuse_inside(output, stores)
    if isinstance(output, DatabaseTable):
        from sameas.formats.tables.io import check_writable

        check_writable(output, files)
    refuse_overwrite(output, [*files, *stores])
    if output is not None and format_suffix(output) in (".xls", ".ods"):
        raise SameasError(f"{output}: cannot write this format. End the name in .jsonl, .csv, .tsv, .xlsx or .parquet.")
    if output is not None and format_suffix(output) in (*_TABLE_SUFFIXES, *_PAGE_SUFFIXES):
        check_destination(output)


def write_answers(
    linked: Iterable[Document], output: Path | None, kb: Any, clustered: bool, guard_formulas: bool
) -> None:
    if output is None and wants_readable_view():
        for document in linked:
            show(document, kb)
    elif isinstance(output, DatabaseTable) or (output is not None and format_suffix(output) in _TABLE_SUFFIXES):
        from sameas.formats.tables.io import write_tables
        from sameas.linking.inputs.tables import mention_tables

        write_tables(mention_tables(linked, clustered), output, guard_formulas)
    elif output is not None and format_suffix(output) in _PAGE_SUFFIXES:
        from sameas.views.links import save_links

        save_links(linked, kb, output)
    else:
        write_documents(linked, output)


def explaining_offsets(documents: Iterable[Document]) -> Iterator[Document]:
    is_explained = False
    for document in documents:
        if "extracted_from" in document and not is_explained:
            is_explained = True
            notes.info(
                "For HTML, PDF and docx, start and end count characters of the extracted text, and not of the file. "
                'To see that text, write JSON Lines: it is each document\'s "text".'
            )
        yield document


def counted(documents: Iterable[Document]) -> Iterator[Document]:
    count = mentions = nil = 0
    with task("Linking"):
        for document in documents:
            count += 1
            mentions += len(document["mentions"])
            nil += sum(mention["entity"] is None for mention in document["mentions"])
            yield document
    notes.info(f"Documents: {count:,}. Mentions: {mentions - nil:,} linked, {nil:,} NIL.")
