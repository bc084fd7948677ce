"""`sameas audit`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from sameas.cli.options.clustering import (
    DistinctWithin,
    Entity,
    EntityChoice,
    IdColumn,
    Ignore,
    Key,
    Kinds,
    ModelFile,
    Strictness,
)
from sameas.cli.options.table_files import TableFiles
from sameas.cli.options.tables import (
    Encoding,
    GuardFormulas,
    HeaderRow,
    OutputTable,
    Queries,
    Separator,
    Sheets,
    Tables,
)
from sameas.cli.terminal import Quiet, Seed, Threads, reporting
from sameas.errors import SameasError
from sameas.formats.options import ReadOptions
from sameas.formats.tables.databases.places import chosen_output, chosen_tables
from sameas.runtime.progress import notes

_USAGE = "Draw questions with `sameas audit FILE -o questions.csv`, or score them with `sameas audit --answers FILE`."


def audit(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="The output of `sameas cluster`, or rows to cluster first."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the questions, as .csv or .xlsx.")
    ] = None,
    questions: Annotated[int, typer.Option(metavar="N", help="How many pairs to ask about.")] = 200,
    replace: Annotated[bool, typer.Option("--replace", help="Let -o write over earlier questions.")] = False,
    answers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The questions, with yes or no under 'match'.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the estimates as JSON.")] = False,
    strictness: Strictness = 0.0,
    id_column: IdColumn = None,
    ignore: Ignore = None,
    key: Key = None,
    entity: Entity = EntityChoice.AUTO,
    kinds: Kinds = None,
    distinct_within: DistinctWithin = None,
    model: ModelFile = None,
    guard_formulas: GuardFormulas = True,
    tables: Tables = None,
    queries: Queries = None,
    output_table: OutputTable = None,
    sheets: Sheets = None,
    encoding: Encoding = None,
    separator: Separator = None,
    header_row: HeaderRow = None,
    seed: Seed = 0,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Estimate a clustering's precision and recall from your answers about a sample of pairs."""
    from sameas.clustering.audit.api import draw_questionnaire
    from sameas.clustering.domains.records.clusterer import Clusterer
    from sameas.formats.storage.files import is_stream
    from sameas.formats.tables.io import check_writable, write_table
    from sameas.text.messages import counted

    if (files or output) if answers else (as_json or not (files and output)):
        raise SameasError(_USAGE)
    reading = ReadOptions(encoding=encoding, separator=separator, header_row=header_row)
    inputs = TableFiles(chosen_tables([answers] if answers else files or [], tables, queries), sheets, reading)
    output = chosen_output(output, output_table, replace)
    with reporting(quiet):
        if output is None:
            _print_estimates(inputs, as_json)
            return
        check_writable(output, [*inputs.paths, model])
        if Path(output).exists() and not (replace or is_stream(output)):
            raise SameasError(f"{output}: this exists, and may hold answers. Choose another name, or pass --replace.")
        clusterer = Clusterer(
            model,
            id=id_column,
            ignore=ignore or (),
            key=key or (),
            entity=entity,
            kind=kinds or (),
            distinct_within=distinct_within,
            strictness=strictness,
            seed=seed,
            threads=threads,
        )
        drawn = draw_questionnaire(inputs.read(), clusterer.options, questions)
        write_table(drawn, output, guard_formulas)
        notes.info(
            f"Wrote {counted(len(drawn), 'question')} to {output}. From the top, write yes under 'match' where the "
            f"two rows are the same thing, and otherwise no. Then run: sameas audit --answers {output}"
            if len(drawn)
            else f"No rows are merged or alike, so {output} has no questions."
        )


def _print_estimates(inputs: TableFiles, as_json: bool) -> None:
    from sameas.clustering.audit.api import as_dict
    from sameas.clustering.audit.estimates import estimate_quality
    from sameas.clustering.audit.questionnaire import read_answers
    from sameas.clustering.constraints.labels import Given

    (answers,) = inputs.read().items()
    quality = estimate_quality(read_answers(Given(*answers)))
    if as_json:
        print(json.dumps(as_dict(quality)))
        return
    unknown = "unknown: " + ("no pair matches" if quality.answered == quality.questions else "answer more questions")
    print(f"Answered:  {quality.answered:,} of {quality.questions:,}")
    print(f"Precision: {quality.precision or (unknown if quality.merged_pairs else 'no rows are merged')}")
    print(f"Recall:    {quality.recall or unknown}")
    print("", *quality.limits(), sep="\n")
