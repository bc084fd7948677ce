"""The steps from a wiki's dumps to the KB's tables."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sameas.errors import SameasError
from sameas.formats.storage.blocks import line_blocks
from sameas.kb.building.workspace import Workspace
from sameas.kb.sources.mediawiki import dump
from sameas.kb.sources.mediawiki.counting import count_pages
from sameas.kb.sources.mediawiki.dump import Stretch
from sameas.kb.sources.mediawiki.pages import scan_stretch
from sameas.kb.sources.mediawiki.phrases import ALIAS, PREFIX, TITLE, phrases_of, write_table
from sameas.kb.sources.mediawiki.resolving import BASE_TITLE, resolve_links, resolve_outward, resolve_titles
from sameas.kb.sources.mediawiki.tables import kb_queries, write_counts
from sameas.kb.sources.mediawiki.tokens import tokenise
from sameas.runtime.progress import notes, task

_LEAST_MEMORY = 1 << 30
_ROWS = 100_000
_PHRASES = "phrases.npy"


def extract_wiki(paths: list[Path], workspace: Workspace, updating: bool) -> None:
    if workspace.memory < _LEAST_MEMORY and not updating:
        raise SameasError(f"{paths[0]}: a wiki cannot be built in less than 1GB of memory. Give a larger --memory.")
    stretches = [stretch for number, path in enumerate(paths) for stretch in _stretches(path, number, workspace)]
    if len(wikis := sorted({stretch.site.dbname for stretch in stretches if stretch.site.dbname})) > 1:
        notes.warning(f"The dumps are of different wikis ({', '.join(wikis)}). A title in several is one entity.")
    with task("Reading pages", sum(stretch.stop - stretch.start for stretch in stretches)) as advance:
        for size in workspace.map(partial(_scan, workspace), enumerate(stretches)):
            advance(size)
    capitalises = all(stretch.site.capitalises for stretch in stretches)
    _resolve(workspace, paths, capitalises)
    if updating:
        with workspace.step("outward") as step, workspace.connect() as database:
            resolve_outward(database, step, capitalises)
    _hash_aliases(workspace)
    with task("Counting words and names", len(stretches)) as advance:
        for _ in workspace.map(partial(_count, workspace), range(len(stretches))):
            advance(1)
    queries = kb_queries()
    with task("Adding up counts", len(queries)) as advance:
        for table, query in queries.items():
            write_counts(workspace, table, query)
            advance(1)


def _stretches(path: Path, number: int, workspace: Workspace) -> list[Stretch]:
    if dump.can_seek(path):
        return dump.stretches(path, str(path), dump.read_site(path))
    dump.read_site(path)
    name = f"unpacked-{number}"
    if not workspace.is_done(name):
        with (
            task(f"Unpacking {path.name}"),
            workspace.step(name) as step,
            (step.folder / "dump.xml").open("wb") as file,
        ):
            file.writelines(block.data for block in line_blocks(path))
    copy = workspace.step_folder(name) / "dump.xml"
    return dump.stretches(copy, str(path), dump.read_site(copy))


def _scan(workspace: Workspace, job: tuple[int, Stretch]) -> int:
    number, stretch = job
    if not workspace.is_done(f"pages-{number}"):
        with workspace.step(f"pages-{number}") as step:
            scan_stretch(stretch, number, step)
    return stretch.stop - stretch.start


def _resolve(workspace: Workspace, paths: list[Path], capitalises: bool) -> None:
    with task("Following redirects and links", 2) as advance:
        if workspace.parts("wiki_pages") and not workspace.is_done("titles"):
            with workspace.step("titles") as step, workspace.connect() as database:
                resolve_titles(database, step, capitalises, bool(workspace.parts("wiki_templates")))
        facts = workspace.facts("titles") if workspace.is_done("titles") else {}
        if not facts.get("articles"):
            skipped, examples = workspace.skipped()
            cause = f" {skipped:,} could not be read, such as {examples[0]}." if skipped else ""
            raise SameasError(f"{paths[0]}: none of its pages is an article.{cause} Use a pages-articles dump.")
        advance(1)
        if not workspace.is_done("targets"):
            with workspace.step("targets") as step, workspace.connect() as database:
                resolve_links(database, step, capitalises)
        advance(1)
    notes.info(
        "Read the wiki: articles {articles:,}, redirects {redirects:,}, "
        "disambiguation pages {disambiguation_pages:,}.".format(**facts)
    )
    if not facts["pages_with_text"]:
        notes.warning("Its pages have no text, as in a stub dump, so the KB has only names. Use a pages-articles dump.")
    if facts["looping_redirects"]:
        notes.info(f"Redirects that go round in a loop were left out: {facts['looping_redirects']:,}.")
    if facts["repeated_titles"]:
        notes.warning(f"Pages with the title of an earlier page were left out: {facts['repeated_titles']:,}.")


def _hash_aliases(workspace: Workspace) -> None:
    """Write `wiki_phrases`, the phrase of each alias, and then the table in which the second pass looks them up."""
    with task("Gathering names"):
        if not workspace.is_done("phrases"):
            query = f"""
                SELECT alias, max(kind)::BIGINT AS kind FROM (
                    SELECT alias, {TITLE} AS kind FROM wiki_names
                    UNION ALL SELECT {BASE_TITLE.format("title")}, {ALIAS} FROM wiki_articles
                    UNION ALL SELECT anchor, if(entity IS NULL, {PREFIX}, {ALIAS}) FROM wiki_links WHERE anchor != ''
                ) GROUP BY ALL
            """
            with workspace.step("phrases") as step, workspace.connect() as database:
                for aliases in database.sql(query).to_arrow_reader(_ROWS):
                    phrase, prefixes = phrases_of(tokenise(aliases["alias"]))
                    kind = aliases["kind"].to_numpy()
                    step.write(
                        "wiki_phrases", pa.table({"alias": aliases["alias"], "phrase": phrase}).filter(phrase > 0)
                    )
                    step.write("wiki_entries", pa.table({"entry": np.append((phrase | kind)[phrase > 0], prefixes)}))
        if not workspace.is_done("phrase-table"):
            with workspace.step("phrase-table") as step, workspace.connect() as database:
                [(size,)] = database.sql("SELECT count(*) FROM wiki_entries").fetchall()
                entries = database.sql("FROM wiki_entries ORDER BY entry").to_arrow_reader(_ROWS)
                write_table(step.folder / _PHRASES, size, (batch["entry"].to_numpy() for batch in entries))


def phrase_table(workspace: Workspace) -> np.ndarray:
    return np.asarray(np.load(workspace.step_folder("phrase-table") / _PHRASES, mmap_mode="r"))


def _count(workspace: Workspace, number: int) -> None:
    if workspace.is_done(f"counts-{number}"):
        return
    phrases = phrase_table(workspace)
    with workspace.step(f"counts-{number}") as step:
        counted = [count_pages(pages, phrases) for pages in _pages(workspace.step_folder(f"pages-{number}"))]
        for table in counted[0] if counted else ():
            step.write(table, pa.concat_tables(tables[table] for tables in counted))


def _pages(folder: Path) -> Iterator[pa.RecordBatch]:
    for part in folder.glob("wiki_pages.*.parquet"):
        with pq.ParquetFile(part) as file:
            for group in range(file.num_row_groups):
                yield from file.read_row_group(group, ["page", "text", "links"], use_threads=False).to_batches()
