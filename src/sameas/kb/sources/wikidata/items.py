"""Wikidata's JSON, as rows of items, their names and their statements about other items."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import msgspec
import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats import limits
from sameas.formats.storage.blocks import Block, line_blocks

ANY_LANGUAGE = "mul"
"""Wikidata's code for a name that most languages share. Those languages then have no label of their own."""

_TEXT = pa.string()
SCHEMAS = {
    "wikidata_items": pa.schema(
        {"item": _TEXT, "name": _TEXT, "description": _TEXT, "title": _TEXT, "sitelinks": pa.int32()}
    ),
    "wikidata_names": pa.schema({"item": _TEXT, "alias": _TEXT}),
    "wikidata_statements": pa.schema({"item": _TEXT, "property": _TEXT, "target": _TEXT, "place": pa.int32()}),
}

_LINE_PER_ENTITY = re.compile(rb"\s*+(\[[ \t]*+[\r\n])?\s*+\{[^\r\n]*\},?[ \t]*([\r\n]|$)")
_ITEM_VALUE = "wikibase-entityid"


class _Term(msgspec.Struct, gc=False):
    value: str


class _Sitelink(msgspec.Struct, gc=False):
    title: str


class _EntityId(msgspec.Struct, gc=False):
    kind: str = msgspec.field(default="item", name="entity-type")
    number: int | None = msgspec.field(default=None, name="numeric-id")
    id: str | None = None


class _Value(msgspec.Struct, gc=False):
    type: str
    value: msgspec.Raw


class _Snak(msgspec.Struct, gc=False):
    datavalue: _Value | None = None


class _Statement(msgspec.Struct, gc=False):
    mainsnak: _Snak
    rank: str = "normal"


class _Entity(msgspec.Struct, gc=False):
    """Only what is named here is parsed. Older dumps write an empty map as []."""

    id: str
    type: Literal["item", "property", "lexeme", "form", "sense", "mediainfo"] = "item"
    labels: dict[str, msgspec.Raw] | tuple[()] = ()
    descriptions: dict[str, msgspec.Raw] | tuple[()] = ()
    aliases: dict[str, msgspec.Raw] | tuple[()] = ()
    sitelinks: dict[str, msgspec.Raw] | tuple[()] = ()
    claims: dict[str, list[_Statement]] | tuple[()] = ()


class _ResponseEntity(_Entity, gc=False):
    id: str = ""
    """Empty for a title that was asked for and has no item."""


class _Response(msgspec.Struct, gc=False):
    """A response of the API, or of Special:EntityData."""

    entities: dict[str, _ResponseEntity]


@dataclass(frozen=True)
class Rows:
    tables: dict[str, pa.Table]
    faults: list[tuple[int, str]]
    """The lines that are no entity, and why."""


def entity_blocks(path: Path, size: int, encoding: str | None) -> Iterator[Block]:
    """Blocks with an entity on each line, as in a dump, from that or any other layout of the JSON."""
    blocks = line_blocks(path, size, encoding)
    last = first = next(blocks)
    if first.data.strip() == b"[" and (second := next(blocks, None)):
        first = Block(1, first.data + second.data)
    if not _LINE_PER_ENTITY.match(first.data):
        yield Block(1, b"\n".join(_entities_in_document(chain([first], blocks), path)))
        return
    for block in chain([first], blocks):
        last = block if block.data.strip() else last
        yield block
    lines = last.data.rstrip().splitlines()
    if not (lines[-1].endswith(b"]") if first.data.lstrip().startswith(b"[") else _is_json(lines[-1].rstrip(b","))):
        raise SameasError(
            f"{path}, line {last.first_line + len(lines) - 1:,}: the file is cut short. Copy or download it again. "
            "To build from the start of a dump, keep whole lines and end them with a line holding ]."
        )


def _is_json(data: bytes) -> bool:
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return False
    return True


def _entities_in_document(blocks: Iterator[Block], path: Path) -> list[bytes]:
    data = bytearray()
    for block in blocks:
        data += block.data
        if len(data) > limits.LONGEST_LINE:
            raise SameasError(f"{path}: a file this large must have one entity on each line, as Wikidata's dumps do.")
    try:
        found: Any = msgspec.json.decode(data, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        raise SameasError(f"{path}: this is not whole Wikidata JSON ({error}). Copy or download it again.") from None
    return [bytes(entity).translate(None, b"\r\n") for entity in (found if isinstance(found, list) else [data])]


def _entities(line: bytes) -> list[_Entity]:
    try:
        return [_decoder(_Entity).decode(line)]
    except msgspec.ValidationError:
        if b'"entities"' not in line:
            raise
        return [entity for entity in _decoder(_Response).decode(line).entities.values() if entity.id]


def read_block(block: Block, languages: tuple[str, ...], site: str) -> Rows:
    """`title` is the item's page on `site`, and `place` orders the values of one property, best first."""
    rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in SCHEMAS}
    faults = []
    for number, line in enumerate(block.data.split(b"\n" if b"\n" in block.data else b"\r"), block.first_line):
        if not (line := line.strip(b"[], \t\r")):
            continue
        try:
            for entity in _entities(line):
                if entity.type in ("item", "property"):
                    for table, new in zip(rows.values(), _rows(entity, languages, site), strict=True):
                        table += new
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            faults.append((number, str(error)))
    return Rows({name: _table(rows[name], schema) for name, schema in SCHEMAS.items()}, faults)


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind)


def _table(rows: list[tuple[Any, ...]], schema: pa.Schema) -> pa.Table:
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()


def _picked(values: Any, keys: tuple[str, ...], kind: Any) -> list[Any]:
    return [_decoder(kind).decode(values[key]) for key in keys if key in values]


def _rows(entity: _Entity, languages: tuple[str, ...], site: str) -> tuple[list[tuple[Any, ...]], ...]:
    languages = (*languages, ANY_LANGUAGE)
    title = next((link.title for link in _picked(entity.sitelinks, (site,), _Sitelink)), None)
    names = [label.value for label in _picked(entity.labels, languages, _Term)] + ([title] if title else [])
    aliases = [alias.value for group in _picked(entity.aliases, languages, list[_Term]) for alias in group]
    description = next((text.value for text in _picked(entity.descriptions, languages, _Term)), None)
    return (
        [(entity.id, names[0] if names else None, description, title, len(entity.sitelinks))],
        [(entity.id, alias) for alias in dict.fromkeys(names + aliases)],
        list(_statements(entity)),
    )


def _statements(entity: _Entity) -> Iterator[tuple[str, str, str, int]]:
    for name, statements in (entity.claims or {}).items():
        for place, statement in enumerate(statements, 1):
            value = statement.mainsnak.datavalue
            if value and value.type == _ITEM_VALUE and statement.rank != "deprecated":
                target = _decoder(_EntityId).decode(value.value)
                if target.kind == "item":
                    yield (
                        entity.id,
                        name,
                        target.id or f"Q{target.number}",
                        0 if statement.rank == "preferred" else place,
                    )
