"""`sameas match`."""

from pathlib import Path
from typing import Annotated

import typer

from sameas.cli.options.clustering import (
    EncoderName,
    Entity,
    EntityChoice,
    IdColumn,
    Ignore,
    Key,
    Kinds,
    ModelFile,
    Semantic,
    Strictness,
)
from sameas.cli.options.table_files import TableFiles
from sameas.cli.options.tables import (
    Encoding,
    GuardFormulas,
    HeaderRow,
    OutputTable,
    Queries,
    ReplaceTable,
    Separator,
    Sheets,
    Tables,
)
from sameas.cli.terminal import Quiet, Seed, Threads, reporting, say, wants_readable_view
from sameas.errors import SameasError
from sameas.formats.tables.databases.places import chosen_output, chosen_tables


def match(
    left: Annotated[
        Path, typer.Argument(metavar="LEFT", help="The table whose rows need a match.", show_default=False)
    ],
    right: Annotated[Path, typer.Argument(metavar="RIGHT", help="The table to find them in.", show_default=False)],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write .csv, .tsv, .xlsx, .parquet or .jsonl.")
    ] = None,
    one_to_one: Annotated[bool, typer.Option("--one-to-one", help="Use each row of RIGHT at most once.")] = False,
    explain: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="LEFT_ID RIGHT_ID", help="Show why two rows were or were not matched."),
    ] = None,
    decisions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Decisions from the Review view of `sameas serve`.")
    ] = None,
    strictness: Strictness = 0.0,
    id_column: IdColumn = None,
    ignore: Ignore = None,
    key: Key = None,
    entity: Entity = EntityChoice.AUTO,
    kinds: Kinds = None,
    model: ModelFile = None,
    semantic: Semantic = False,
    encoder: EncoderName = None,
    guard_formulas: GuardFormulas = True,
    tables: Tables = None,
    queries: Queries = None,
    output_table: OutputTable = None,
    replace: ReplaceTable = False,
    sheets: Sheets = None,
    encoding: Encoding = None,
    separator: Separator = None,
    header_row: HeaderRow = None,
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Give each row of one table its best match in another, or none."""
    from sameas.cli.clustering.cluster_view import say_columns, show_explanation
    from sameas.cli.clustering.match_view import show_matches
    from sameas.cli.compiling import sampler_compiled_ahead
    from sameas.clustering.constraints.decisions import Decisions
    from sameas.clustering.constraints.labels import Given
    from sameas.clustering.domains.records.clusterer import Clusterer
    from sameas.clustering.domains.records.matching import match_tables
    from sameas.clustering.domains.records.reviewed_matches import obeying
    from sameas.formats.tables.io import ReadOptions, check_writable, write_table
    from sameas.text.messages import counted

    files, output = chosen_tables([left, right], tables, queries), chosen_output(output, output_table, replace)
    if len(files) != 2:
        raise SameasError("match takes two tables. Give --table or --query once for each database.")
    if decisions and one_to_one:
        raise SameasError("--decisions come from a review, where rows may share a match. Leave out --one-to-one.")
    check_writable(output, [*files, model, decisions])
    reviewed = Decisions.of(decisions) if decisions else None
    with reporting(quiet), sampler_compiled_ahead(threads):
        inputs = TableFiles(files, sheets, ReadOptions(encoding=encoding, separator=separator, header_row=header_row))
        first, second = (Given(*named) for named in inputs.read().items())
        clusterer = Clusterer(
            model,
            id=id_column,
            ignore=ignore or (),
            key=key or (),
            entity=entity,
            kind=kinds or (),
            semantic=semantic,
            encoder=encoder,
            strictness=strictness,
            seed=seed,
            threads=threads,
        )
        matches = match_tables(clusterer.options, first, second, one_to_one)
        if reviewed:
            matches = obeying(matches, reviewed)
        explanation = matches.explain(*explain) if explain else None
        if not quiet:
            say_columns(matches.found)
        if output or not (explain or wants_readable_view()):
            write_table(matches.added_to(first.table), output, guard_formulas)
        if explanation:
            show_explanation(explanation)
        elif output is None and wants_readable_view():
            show_matches(matches)
    if not quiet:
        say(f"{(matches.rows >= 0).sum():,} of {counted(len(matches.rows), 'row')} found a match.", "bold")
        if ties := int(matches.is_tie.sum()):
            say(f"{counted(ties, 'row')} got none because of a tie. The column 'alternatives' has the rows that fit.")
        if output:
            say(f"Wrote {output}.")
