"""`sameas kb`."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from sameas.cli.options.clustering import EncoderName, Semantic
from sameas.cli.options.tables import Encoding, HeaderRow, Queries, Separator, Sheet, Tables
from sameas.cli.terminal import Quiet, Seed, Threads, printable, reporting, stdout, wants_readable_view
from sameas.errors import SameasError
from sameas.formats.options import ReadOptions
from sameas.formats.tables.databases.places import chosen_tables
from sameas.runtime.progress import notes
from sameas.views.entities import gloss

kb = typer.Typer(no_args_is_help=True, help="Build, update and inspect knowledge bases.")

Kb = Annotated[Path, typer.Argument(metavar="KB", help='A built KB, or "gazetteer" for the built-in one.')]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as when piped.")]
Replace = Annotated[bool, typer.Option("--replace", help="Let -o write over a different KB, or one with updates.")]
Languages = Annotated[
    list[str] | None,
    typer.Option("--language", metavar="CODE", help="Take names in this language. Repeat it, the preferred one first."),
]


@kb.command()
def build(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="KB", help="The folder to write.")],
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="Tables, a MediaWiki or Wikidata dump, RDF, OBO or a TAC KB; their folder; or wikipedia:LANGUAGE.",
        ),
    ] = None,
    replace: Replace = False,
    languages: Languages = None,
    types: Annotated[
        list[str] | None,
        typer.Option("--type", metavar="TYPE", help="Keep only entities of this type. Can be repeated."),
    ] = None,
    most_linked: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Keep a wiki's N most linked articles, and answer NIL for the rest."),
    ] = None,
    memory: Annotated[str, typer.Option(metavar="SIZE", help="The most to use; the rest goes to disk.")] = "4GB",
    train: Annotated[bool, typer.Option(help="Let a wiki train its own linker from its links.")] = True,
    semantic: Semantic = False,
    encoder: EncoderName = None,
    empty: Annotated[bool, typer.Option("--empty", help="Make a KB with no entities, to fill by updates.")] = False,
    contact: Annotated[
        str | None,
        typer.Option(
            envvar="SAMEAS_CONTACT",
            metavar="ADDRESS",
            help="Your email address or web page, which Wikimedia asks of programs that download.",
        ),
    ] = None,
    mirror: Annotated[
        str | None, typer.Option(envvar="SAMEAS_MIRROR", metavar="URL", help="Download from this mirror of Wikimedia.")
    ] = None,
    tables: Tables = None,
    queries: Queries = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    separator: Separator = None,
    header_row: HeaderRow = None,
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Build a KB. A table with the columns id and name is enough. Run a stopped build again, and it goes on."""
    # The matrices are small, so BLAS's other threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from sameas.kb.knowledge_base import KnowledgeBase

    if empty == bool(sources):
        raise SameasError("Give either the sources to build from, or --empty for a KB with no entities.")
    with reporting(quiet):
        built = KnowledgeBase.build(
            *chosen_tables(sources or (), tables, queries),
            path=output,
            replace=replace,
            languages=languages or (),
            types=types or (),
            most_linked=most_linked,
            memory=memory,
            threads=threads,
            train=train,
            semantic=semantic,
            encoder=encoder,
            seed=seed,
            contact=contact,
            mirror=mirror,
            read_options=ReadOptions(sheet=sheet, encoding=encoding, separator=separator, header_row=header_row),
        )
        facts = built.info()
        counts = ", ".join(f"{part} {facts[part]:,}" for part in ("entities", "aliases", "links", "relations"))
        notes.info(f"Built {output}: {counts}.")


@kb.command()
def update(
    path: Kb,
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="SOURCE", help='As for build. A row whose column "action" says remove is removed.'),
    ] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="ID", help="Remove this entity. Can be repeated.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="KB", help="Write a changed copy, and leave KB as it is.")
    ] = None,
    replace: Replace = False,
    languages: Languages = None,
    tables: Tables = None,
    queries: Queries = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    separator: Separator = None,
    header_row: HeaderRow = None,
    quiet: Quiet = False,
) -> None:
    """Add, change and remove entities, aliases, links and relations, all or nothing, without building again."""
    from sameas.kb.knowledge_base import KnowledgeBase
    from sameas.kb.updating import update as write_changes

    if not (sources or remove or output):
        raise SameasError("There is nothing to do. Give a table of changes, or --remove ID.")
    with reporting(quiet):
        opened, options = (
            KnowledgeBase(path),
            ReadOptions(sheet=sheet, encoding=encoding, separator=separator, header_row=header_row),
        )
        changes = chosen_tables(sources or (), tables, queries)
        if output:
            done = write_changes(
                opened.snapshot.folder, output, changes, remove or (), languages or (), options, replace
            )
        else:
            done = opened.update(*changes, remove=remove or (), languages=languages or (), read_options=options)
        counts = ", ".join(f"{what.replace('_', ' ')} {count:,}" for what, count in done.items())
        notes.info(f"{'Wrote' if output else 'Updated'} {output or path}: {counts or 'nothing added or removed'}.")


@kb.command()
def check(path: Kb, quiet: Quiet = False) -> None:
    """Read all of a KB's files, and compare them with their checksums."""
    from sameas.kb.knowledge_base import KnowledgeBase
    from sameas.kb.store.folder import open_folder

    with reporting(quiet):
        open_folder(KnowledgeBase(path).snapshot.folder, thorough=True)
        notes.info(f"{path} is sound.")


@kb.command()
def info(path: Kb, as_json: AsJson = False, quiet: Quiet = False) -> None:
    """Say what a KB holds."""
    from sameas.kb.knowledge_base import KnowledgeBase

    with reporting(quiet):
        facts = KnowledgeBase(path).info()
    if as_json or not wants_readable_view():
        print(json.dumps(facts))
        return
    for name, value in facts.items():
        if name == "types":
            value = [f"{kind} ({count:,})" for kind, count in value.items()]
        stdout.print(f"{name.replace('_', ' '):17}{printable(_shown(value))}")


def _shown(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{name.replace('_', ' ')} {_shown(part)}" for name, part in value.items()]
    if isinstance(value, list):
        return ", ".join(map(_shown, value)) or "none"
    return f"{value:,}" if isinstance(value, int) else f"{value:.4g}" if isinstance(value, float) else str(value)


@kb.command()
def lookup(
    path: Kb,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Case, accents and punctuation do not matter.")],
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="Entities to list.")] = 10,
    as_json: AsJson = False,
    quiet: Quiet = False,
) -> None:
    """List the entities of a name, or of names spelt like it."""
    from rich.table import Table
    from rich.text import Text

    from sameas.kb.knowledge_base import KnowledgeBase

    with reporting(quiet):
        kb = KnowledgeBase(path)
        matches = kb.lookup(name, limit=limit)
        if not matches:
            notes.info(f"The KB has no name like {name!r}.")
        elif matches[0]["similarity"] < 1:
            notes.info(f"The KB has no name {name!r}. These are spelt like it.")
    if as_json or not wants_readable_view():
        for match in matches:
            print(json.dumps(match))
    elif matches:
        table = Table(box=None, header_style="dim")
        for title in ("id", "name", "", "prior"):
            table.add_column(title, overflow="fold")
        for match in matches:
            cells = (match["id"], match["name"], gloss(kb, match["id"]), f"{match['prior']:.3f}")
            table.add_row(*(Text(printable(cell)) for cell in cells))
        stdout.print(table)
