"""Any bibliography as entries, and as a table."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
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
    """For BibTeX, none until it is `interpreted`."""

    def interpreted(self) -> "Bibliography":
        return replace(self, entries=bibtex_entries(self.blocks, self.name)) if self.format == Format.BIBTEX else self


def is_bibliography(path: StrPath) -> bool:
    return file_format(path) in BIBLIOGRAPHIES


def encoding_of(head: bytes, options: ReadOptions) -> str | None:
    return options.encoding or xml_encoding(head)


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
    text = decode(data, name, encoding_of(data, options))
    blocks = list(split_blocks(text, name)) if kind == Format.BIBTEX else []
    tagged = [] if kind == Format.BIBTEX else list(tagged_entries(kind, [text], name))
    if not tagged and not blocks:
        raise no_entries(name, kind)
    own, stem = [entry.key for entry in tagged] or [block.key for block in blocks if block.is_entry], key_stem(name)
    return Bibliography(kind, name, [key or f"{stem}-{number}" for number, key in enumerate(own, 1)], blocks, tagged)


def read_bibliography(data: bytes, name: str, options: ReadOptions) -> pa.Table:
    bibliography = parse_bibliography(data, name, options).interpreted()
    ids = distinct_keys(bibliography.keys)
    if renamed := [new for new, key in zip(ids, bibliography.keys, strict=True) if new != key]:
        notes.info(f"{name}: entries that repeat a key have the ids {some_of(renamed)}.")
    columns = {column: [entry.fields[column] for entry in bibliography.entries] for column in COLUMNS}
    # The link to a published work mostly says which database it was found in.
    columns["url"] = [
        "" if entry.fields["venue"] or entry.fields["doi"] else entry.fields["url"] for entry in bibliography.entries
    ]
    return string_table(["id", *columns], [ids, *columns.values()])
