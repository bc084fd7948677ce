"""MediaWiki's XML dumps, as in section 6.2.1 of the paper on multi-focal attention.

`dump` reads the XML, and `pages` scans each page's `wikitext` into prose and links. `resolving` follows redirects.
Once all titles are known, `counting` finds aliases and words, and `tables` adds them up to the KB's tables.
`sample` chooses the articles to keep, and those to train on. Each table is deleted once nothing more will read it.
"""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from sameas.errors import SameasError
from sameas.formats.encodings import head_text
from sameas.formats.storage.blocks import line_blocks
from sameas.formats.xml_elements import has_root
from sameas.kb.sources.mediawiki import dump
from sameas.kb.sources.mediawiki.counting.counts import count_pages
from sameas.kb.sources.mediawiki.counting.phrases import ALIAS, PREFIX, TITLE, phrases_of, write_table
from sameas.kb.sources.mediawiki.counting.tokens import tokenise
from sameas.kb.sources.mediawiki.dump import Stretch
from sameas.kb.sources.mediawiki.pages import scan_stretch
from sameas.kb.sources.mediawiki.resolving import BASE_TITLE, resolve_links, resolve_outward, resolve_titles
from sameas.kb.sources.mediawiki.sample import choose_roles, write_sample
from sameas.kb.sources.mediawiki.tables import Pages, write_tables
from sameas.kb.sources.options import Options
from sameas.kb.workspace import Step, Workspace, scalar
from sameas.runtime.progress import notes, task

_LEAST_MEMORY = 1 << 30
_ROWS = 100_000
_HITS_A_RANGE = 8_000_000
_PHRASES, _UNPACKED = "phrases.npy", "dump.xml"
_ALIASES = f"""
    SELECT alias, max(kind)::BIGINT AS kind FROM (
        SELECT alias, {TITLE} AS kind FROM wiki_names
        UNION ALL SELECT {BASE_TITLE.format("title")}, {ALIAS} FROM wiki_articles
        UNION ALL SELECT anchor, if(entity IS NULL, {PREFIX}, {ALIAS}) FROM wiki_links WHERE anchor != ''
    ) GROUP BY ALL
"""


def recognises(head: bytes) -> bool:
    return has_root(head_text(head), "mediawiki")


def extract(paths: list[Path], workspace: Workspace, options: Options) -> None:
    if workspace.memory < _LEAST_MEMORY and not options.updating:
        raise SameasError(f"{paths[0]}: a wiki cannot be built in less than 1GB of memory. Give a larger --memory.")
    scanned = workspace.run("scanned", partial(_scan, paths, workspace))
    _delete(workspace, _UNPACKED)
    capitalises, scans = scanned["capitalises"], scanned["steps"]
    _resolve(workspace, paths[0], capitalises)
    if options.updating:
        workspace.run_sql("outward", partial(resolve_outward, capitalises=capitalises))
    with task("Choosing pages"):
        has_draft = workspace.run_sql("roles", partial(choose_roles, options=options))["has_draft"]
        if options.train:
            workspace.run_sql("sample", write_sample)
    with task("Gathering names"):
        workspace.run_sql("phrases", _hash_aliases)
        workspace.run_sql("phrase-table", _write_phrase_table)
    counts = {f"counts-{number}": partial(_count, workspace, scan) for number, scan in enumerate(scans)}
    workspace.run_all("Counting words and names", counts)
    workspace.discard("wiki_pages", "wiki_templates", "wiki_titles", "wiki_articles", "wiki_entries")
    _delete(workspace, _PHRASES)
    ranges = _ranges([workspace.facts(name)["hits"] for name in counts])
    write_tables(workspace, ranges, "", "true", "true" if has_draft else "NOT is_held", "true")
    if has_draft:
        write_tables(workspace, ranges, "draft_", "NOT is_hidden", "NOT is_held", "NOT is_held")
    workspace.discard(
        *(f"wiki_{table}" for table in ("roles", "links", "names", "phrases", "hits", "words", "contexts"))
    )


def _scan(paths: list[Path], workspace: Workspace, step: Step) -> None:
    stretches = [stretch for number, path in enumerate(paths) for stretch in _stretches(path, number, workspace)]
    if len(wikis := sorted({stretch.site.dbname for stretch in stretches if stretch.site.dbname})) > 1:
        notes.warning(f"The dumps are of different wikis ({', '.join(wikis)}). A title in several is one entity.")
    scans = {f"pages-{number}": partial(scan_stretch, stretch, number) for number, stretch in enumerate(stretches)}
    workspace.run_all("Reading pages", scans)
    step.facts |= {"capitalises": all(stretch.site.capitalises for stretch in stretches), "steps": list(scans)}


def _delete(workspace: Workspace, name: str) -> None:
    for path in workspace.folder.glob(f"steps/*/{name}"):
        path.unlink()


def _ranges(hits: list[int]) -> list[Pages]:
    """Runs of stretches with a bounded number of occurrences of aliases, given those of each stretch."""
    cuts = np.flatnonzero(np.diff(np.cumsum(hits) // _HITS_A_RANGE)) + 1
    return list(pairwise(stretch << 32 for stretch in [0, *cuts.tolist(), len(hits)]))


def _stretches(path: Path, number: int, workspace: Workspace) -> list[Stretch]:
    if dump.can_seek(path):
        return dump.stretches(path, str(path), dump.read_site(path))
    dump.read_site(path)  # fails on a bad head before the long work of unpacking
    with task(f"Unpacking {path.name}"):
        workspace.run(f"unpacked-{number}", partial(_unpack, path))
    copy = workspace.step_folder(f"unpacked-{number}") / _UNPACKED
    return dump.stretches(copy, str(path), dump.read_site(copy))


def _unpack(path: Path, step: Step) -> None:
    with (step.folder / _UNPACKED).open("wb") as file:
        file.writelines(block.data for block in line_blocks(path))


def _resolve(workspace: Workspace, path: Path, capitalises: bool) -> None:
    with task("Following redirects and links", 2) as advance:
        titles = partial(resolve_titles, capitalises=capitalises, has_templates=bool(workspace.parts("wiki_templates")))
        has_pages = workspace.is_done("titles") or workspace.parts("wiki_pages")
        facts = workspace.run_sql("titles", titles) if has_pages else {}
        if not facts.get("articles"):
            skipped, examples = workspace.skipped()
            cause = f" {skipped:,} could not be read, such as {examples[0]}." if skipped else ""
            raise SameasError(f"{path}: none of its pages is an article.{cause} Use a pages-articles dump.")
        advance(1)
        workspace.run_sql("targets", partial(resolve_links, capitalises=capitalises))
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


def _hash_aliases(database: DuckDBPyConnection, step: Step) -> None:
    """Write `wiki_phrases`, the hash of each alias, and `wiki_entries`, what the phrase table is to hold."""
    for aliases in database.sql(_ALIASES).to_arrow_reader(_ROWS):
        phrase, prefixes = phrases_of(tokenise(aliases["alias"]))
        kind = aliases["kind"].to_numpy()
        step.write("wiki_phrases", pa.table({"alias": aliases["alias"], "phrase": phrase}).filter(phrase > 0))
        step.write("wiki_entries", pa.table({"entry": np.append((phrase | kind)[phrase > 0], prefixes)}))


def _write_phrase_table(database: DuckDBPyConnection, step: Step) -> None:
    size = scalar(database, "SELECT count(*) FROM wiki_entries")
    entries = database.sql("FROM wiki_entries ORDER BY entry").to_arrow_reader(_ROWS)
    write_table(step.folder / _PHRASES, size, (batch["entry"].to_numpy() for batch in entries))


def phrase_table(workspace: Workspace) -> np.ndarray:
    return np.asarray(np.load(workspace.step_folder("phrase-table") / _PHRASES, mmap_mode="r"))


def _count(workspace: Workspace, scan: str, step: Step) -> None:
    """Count in the pages that the step called `scan` wrote."""
    phrases = phrase_table(workspace)
    counted = [count_pages(pages, phrases) for pages in _pages(workspace.step_folder(scan))]
    step.facts["hits"] = sum(len(tables["wiki_hits"]) for tables in counted)
    for table in counted[0] if counted else ():
        step.write(table, pa.concat_tables(tables[table] for tables in counted))


def _pages(folder: Path) -> Iterator[pa.RecordBatch]:
    for part in folder.glob("wiki_pages.*.parquet"):
        with pq.ParquetFile(part) as file:
            for group in range(file.num_row_groups):
                yield from file.read_row_group(group, ["page", "text", "links"], use_threads=False).to_batches()
