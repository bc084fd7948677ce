"""Bibliographies of any size, streamed as batches of papers with their authors."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from sameas.errors import SameasError
from sameas.formats.arrays import string_array
from sameas.formats.bibliographies.bibtex.batches import bibtex_batches
from sameas.formats.bibliographies.entries import Entry
from sameas.formats.bibliographies.paper_batches import PAPER_SCHEMA, batch_of
from sameas.formats.bibliographies.reading import key_stem, no_entries, tagged_entries
from sameas.formats.detection import BIBLIOGRAPHIES, Format, detect_format
from sameas.formats.encodings import utf8_pieces, xml_encoding
from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import StrPath, display_name, open_binary
from sameas.runtime.parallel import ordered_streams

__all__ = ["PAPER_SCHEMA", "read_papers"]

_BYTES_AT_ONCE = 1 << 21
_ENTRIES_AT_ONCE = 10_000
_BATCHES_AHEAD = 16


def _in_batches(entries: Iterable[Entry]) -> Iterator[pa.RecordBatch]:
    entries = iter(entries)
    while some := list(islice(entries, _ENTRIES_AT_ONCE)):
        yield batch_of(some)


def _keyed(batch: pa.RecordBatch, name: str, entries_before: int) -> pa.RecordBatch:
    if pc.min(pc.binary_length(batch["key"])).as_py():
        return batch
    keys, stem = enumerate(batch["key"].to_pylist(), entries_before + 1), key_stem(name)
    return batch.set_column(0, "key", string_array([key or f"{stem}-{number}" for number, key in keys]))


def _papers(number: int, path: StrPath, options: ReadOptions) -> Iterator[tuple[int, pa.RecordBatch]]:
    name, entries = display_name(path), 0
    with open_binary(path) as stream:
        head = stream.read(_BYTES_AT_ONCE)
        kind = detect_format(head, name)
        if kind not in BIBLIOGRAPHIES:
            raise SameasError(f"{name}: this is {kind}, not a bibliography. Give BibTeX, RIS, PubMed or XML files.")
        raw = chain([head], iter(partial(stream.read, _BYTES_AT_ONCE), b""))
        pieces = utf8_pieces(raw, name, options.encoding or xml_encoding(head))
        if kind == Format.BIBTEX:
            batches = bibtex_batches(pieces, name)
        else:
            batches = _in_batches(tagged_entries(kind, (piece.decode() for piece in pieces), name))
        for batch in filter(len, batches):
            yield number, _keyed(batch, name, entries)
            entries += len(batch)
    if not entries:
        raise no_entries(name, kind)


def read_papers(
    paths: Sequence[StrPath], options: ReadOptions | None = None, threads: int | None = None
) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Batches of PAPER_SCHEMA in the order of the files and their entries, each with its file's place in `paths`.

    Files are read side by side. Keys may repeat; an entry without one gets the file's name and its position.
    """
    files = (_papers(number, path, options or ReadOptions()) for number, path in enumerate(paths))
    return ordered_streams(files, threads, _BATCHES_AHEAD)
