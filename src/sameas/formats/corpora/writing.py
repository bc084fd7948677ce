"""Writing documents in any format. A format is imported only if it is written, for a quick start."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from sameas.errors import SameasError
from sameas.formats.corpora.iris import check_prefix
from sameas.formats.documents.io import Document, write_documents
from sameas.formats.storage.files import atomic_output, check_destination, check_folder, format_suffix, is_stream


def _is_tac_folder(path: Path, kind: str | None) -> bool:
    return kind == "tac" and not is_stream(path) and (path.is_dir() or not path.suffix)


def output_format(path: Path | None, kind: str | None, entity_prefix: str | None = None) -> str | None:
    """`kind`, or "nif" if the suffix says so. Raises before any long work if the output cannot be written."""
    if kind is None and path is not None and format_suffix(path) in (".ttl", ".nif"):
        kind = "nif"
    check_prefix(entity_prefix)
    if path is not None and kind in (None, "tac") and format_suffix(path) == ".xml":
        raise SameasError(f"{path}: TAC queries come with their documents. Use --format tac, and name a new folder.")
    if path is not None and _is_tac_folder(path, kind):
        check_folder(path, "links.tab queries.xml source_documents")
    else:
        check_destination(path)
    return kind


def with_types(documents: Iterable[Document], type_of: Callable[[str], str | None]) -> Iterator[Document]:
    """A linked mention without a type gets its entity's, since TAC and neleval have a column for it."""
    type_of = lru_cache(1 << 16)(type_of)
    for document in documents:
        mentions = [
            mention
            if mention.get("type") or mention["entity"] is None
            else mention | {"type": type_of(mention["entity"])}
            for mention in document["mentions"]
        ]
        yield document | {"mentions": mentions}


def write_corpus(documents: Iterable[Document], path: Path | None, kind: str | None, prefix: str | None = None) -> None:
    """`kind` is "nif", "neleval" or "tac"; any other is JSON Lines. No `path` is standard output."""
    if path is not None and _is_tac_folder(path, kind):
        from sameas.formats.corpora.tac.writing import write_folder

        write_folder(documents, path)
    elif kind in ("nif", "neleval", "tac"):
        from sameas.formats.corpora.neleval import neleval_lines
        from sameas.formats.corpora.nif import nif_parts
        from sameas.formats.corpora.tac.writing import link_lines

        lines = link_lines if kind == "tac" else neleval_lines
        with atomic_output(path) as stream:
            for part in nif_parts(documents, prefix) if kind == "nif" else lines(documents):
                stream.write(part.encode())
    else:
        write_documents(documents, path)
