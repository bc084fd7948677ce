"""A wiki's `page_props` table, dumped as SQL, which gives the Wikidata item of each page."""

import re
from pathlib import Path

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.storage.files import open_binary
from sameas.kb.workspace import Step

_TABLE = re.compile(rb"^(CREATE TABLE|INSERT INTO) `page_props`", re.MULTILINE)
_DATABASE = re.compile(rb"^-- Host: .*Database: (\w+)", re.MULTILINE)
# Quotes inside values are escaped, so this matches whole rows only.
_ITEM = re.compile(rb"\((\d{1,18}),'wikibase_item','([Qq]\d+)',")
_BLOCK_BYTES = 8 << 20


def is_page_props(head: bytes) -> bool:
    return bool(_TABLE.search(head))


def read_page_props(path: Path, step: Step, site: str | None) -> None:
    """The file is read as bytes, since other properties hold binary values."""
    with open_binary(path) as stream:
        lines = stream.readlines(_BLOCK_BYTES)
        if site and (named := _DATABASE.search(b"".join(lines[:20]))) and named[1].decode() != site:
            raise SameasError(
                f"{path}: it belongs to {named[1].decode()}, and the dump to {site}. Use one wiki's files."
            )
        last = b""
        while lines:
            data = b"".join(lines)
            found = _ITEM.findall(data)
            pages = pa.array([int(page) for page, _ in found], pa.int64())
            items = pa.array([item.decode().upper() for _, item in found], pa.string())
            step.write("wikidata_pages", pa.table({"page": pages, "item": items}))
            last = data.rstrip().rpartition(b"\n")[2] or last
            lines = stream.readlines(_BLOCK_BYTES)
    if not (last.endswith(b";") or last.startswith(b"--")):
        raise SameasError(f"{path}: the file is cut short, inside its last statement. Copy or download it again.")
