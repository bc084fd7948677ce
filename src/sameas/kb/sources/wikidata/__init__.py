"""Wikidata's JSON dumps. Alone, its items are the entities. Beside a wiki, they add to that wiki's pages."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import groupby
from pathlib import Path

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.encodings import head_text
from sameas.kb.sources.options import Options
from sameas.kb.sources.sniffing import head_of
from sameas.kb.sources.wiki_codes import database_name, language_codes
from sameas.kb.sources.wikidata.entities import write_entities
from sameas.kb.sources.wikidata.items import SCHEMAS, Rows, entity_blocks, read_block
from sameas.kb.sources.wikidata.page_props import is_page_props, read_page_props
from sameas.kb.workspace import Step, Workspace
from sameas.runtime.progress import task

_ENTITY = re.compile(r'"mainsnak"\s*:|"(labels|descriptions)"\s*:\s*\{\s*"[\w-]+"\s*:\s*\{\s*"(language|value)"')
_BLOCK_BYTES = 8 << 20
_BLOCKS_IN_A_STEP = 256


def recognises(head: bytes) -> bool:
    text = head_text(head).lstrip()
    return is_page_props(head) or (text.startswith(("[", "{")) and bool(_ENTITY.search(text)))


def extract(paths: list[Path], workspace: Workspace, options: Options) -> None:
    has_wiki = bool(workspace.parts("wiki_entities"))
    site, language = _wiki(workspace, paths[0]) if has_wiki else (None, None)
    languages = tuple(code for given in options.languages or [language or "en"] for code in language_codes(given))
    for number, path in enumerate(paths):
        if not is_page_props(head_of(path)):
            own_site = database_name(language or languages[0])
            _read_items(path, f"items-{number}", workspace, languages, site or own_site, options.reading.encoding)
        elif not has_wiki:
            raise SameasError(f"{path}: page_props only joins a wiki to Wikidata. Give that wiki's XML dump too.")
        else:
            with task(f"Reading {path.name}"):
                workspace.run(f"pages-{number}", partial(read_page_props, path, site=site))
    workspace.run("tables", _declare_tables)
    with task("Joining Wikidata's items"):
        workspace.run_sql("entities", partial(write_entities, has_wiki=has_wiki, types=options.types, source=paths[0]))


def _declare_tables(step: Step) -> None:
    for table, schema in SCHEMAS.items():
        step.write(table, schema.empty_table())
    step.write("wikidata_pages", pa.schema({"page": pa.int64(), "item": pa.string()}).empty_table())


def _wiki(workspace: Workspace, path: Path) -> tuple[str | None, str | None]:
    """The database name and the language of the wiki that was read before."""
    with workspace.connect() as database:
        sites = database.execute("SELECT site, min(language) FROM wiki_entities GROUP BY site").fetchall()
    if len([site for site, _ in sites if site]) > 1:
        raise SameasError(f"{path}: Wikidata can be joined to one wiki, and several were given. Build a KB for each.")
    return max(sites, key=lambda found: found[0] or "", default=(None, None))


def _read_items(
    path: Path, name: str, workspace: Workspace, languages: tuple[str, ...], site: str, encoding: str | None
) -> None:
    if workspace.is_done(name):
        return
    blocks = enumerate(entity_blocks(path, _BLOCK_BYTES, encoding))
    parse = partial(read_block, languages=languages, site=site)
    # A resumed build decompresses the blocks of finished steps again, but does not parse them.
    for number, numbered in groupby(blocks, lambda block: block[0] // _BLOCKS_IN_A_STEP):
        done = f", after {number * _BLOCKS_IN_A_STEP * _BLOCK_BYTES >> 30:,} GB" if number else ""
        with task(f"Reading {path.name}{done}"):
            parsed = workspace.map(parse, (block for _, block in numbered))
            workspace.run(f"{name}-{number}", partial(_write_items, path, parsed))
    workspace.run(name, lambda step: None)  # marks the whole file as read


def _write_items(path: Path, parsed: Iterable[Rows], step: Step) -> None:
    found = list(parsed)
    for table in SCHEMAS:
        step.write(table, pa.concat_tables(rows.tables[table] for rows in found))
    for rows in found:
        for line, cause in rows.faults:
            step.skip(f"{path}, line {line:,}", cause)
