"""Any bibliography as entries, and as a table."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.arrays import string_table
from sameas.formats.bibliographies.bibtex.entries import bibtex_entries
from sameas.formats.bibliographies.bibtex.syntax import Block, split_blocks
from sameas.formats.bibliographies.entries import COLUMNS, Entry, distinct_keys
from sameas.formats.bibliographies.ris import pubmed_entries, ris_entries
from sameas.formats.bibliographies.xml_records import xml_entries
from sameas.formats.detection import BIBLIOGRAPHIES, Format, detect_format, file_format
from sameas.formats.encodings import decode, xml_encoding
from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import StrPath
from sameas.formats.tables.databases.places import DatabaseTable
from sameas.runtime.progress import notes
from sameas.text.messages import some_of


@dataclass(frozen=True)
class Bibliography:
    format: Format
    name: str
    keys: list[str]
    """Each entry's own key, or one made from the file's name and its position. They may repeat."""
    blocks: list[Block]
    """BibTeX only."""
    entries: list[Entry]


def is_bibliography(path: StrPath) -> bool:
    return not isinstance(path, DatabaseTable) and file_format(path) in BIBLIOGRAPHIES


def key_stem(name: str) -> str:
    """What the made-up keys of a file start with."""
    return re.sub(r"[^\w-]+", "-", Path(name).name.partition(".")[0]) or "entry"


def no_entries(name: str, kind: Format) -> SameasError:
    return SameasError(f"{name}: there are no {kind} entries in it. Check its format, and export it again.")


def tagged_entries(kind: Format, texts: Iterable[str], name: str) -> Iterator[Entry]:
    """The entries of any format but BibTeX, from the file in pieces."""
    match kind:
        case Format.RIS:
            return ris_entries(texts, name)
        case Format.PUBMED:
            return pubmed_entries(texts)
        case Format.ENDNOTE:
            return xml_entries(texts, name)
    raise SameasError(f"{name}: this is {kind}, not a bibliography. Write the result as a table instead.")


def parse_bibliography(data: bytes, name: str, options: ReadOptions) -> Bibliography:
    kind = detect_format(data, name)
    text = decode(data, name, options.encoding or xml_encoding(data))
    blocks = list(split_blocks(text, name)) if kind == Format.BIBTEX else []
    entries = bibtex_entries(blocks, name) if kind == Format.BIBTEX else list(tagged_entries(kind, [text], name))
    if not entries and not blocks:
        raise no_entries(name, kind)
    stem = key_stem(name)
    keys = [entry.key or f"{stem}-{number}" for number, entry in enumerate(entries, 1)]
    return Bibliography(kind, name, keys, blocks, entries)


def read_bibliography(data: bytes, name: str, options: ReadOptions) -> pa.Table:
    bibliography = parse_bibliography(data, name, options)
    ids = distinct_keys(bibliography.keys)
    if renamed := [new for new, key in zip(ids, bibliography.keys, strict=True) if new != key]:
        notes.info(f"{name}: entries that repeat a key have the ids {some_of(renamed)}.")
    columns = {column: [entry.fields[column] for entry in bibliography.entries] for column in COLUMNS}
    # The URL of a published work mostly identifies a database and not the work, so it is no evidence.
    columns["url"] = [
        "" if entry.fields["venue"] or entry.fields["doi"] else entry.fields["url"] for entry in bibliography.entries
    ]
    return string_table(["id", *columns], [ids, *columns.values()])
