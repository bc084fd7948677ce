"""`sameas evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from sameas.cli.evaluation.view import report
from sameas.cli.options.tables import Encoding, GuardFormulas, HeaderRow, Queries, Separator, Sheet, Tables
from sameas.cli.terminal import Quiet, Seed, reporting, say
from sameas.errors import SameasError
from sameas.formats.options import ReadOptions
from sameas.formats.tables.databases.places import chosen_tables
from sameas.runtime.progress import notes

_ROW_COLUMNS = ("cause", "id", "gold", "predicted", "other")
_MENTION_COLUMNS = ("cause", "document", "start", "end", "text", "gold", "predicted", "confidence", "other")


def evaluate(
    gold: Annotated[
        Path, typer.Argument(metavar="GOLD", help="Labelled documents, or a table with the columns id and cluster.")
    ],
    predicted: Annotated[
        Path, typer.Argument(metavar="PREDICTED", help="The output of link or cluster; - for standard input.")
    ],
    against: Annotated[
        Path | None, typer.Option(metavar="OTHER", help="Compare with a second system's output.")
    ] = None,
    errors: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="List each error with its cause, as a table; - for standard output."),
    ] = None,
    resamples: Annotated[
        int, typer.Option(min=0, max=10**6, metavar="N", help="For intervals and p-values; 0 for neither.")
    ] = 2000,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="The column that identifies a row.", show_default="id")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    guard_formulas: GuardFormulas = True,
    tables: Tables = None,
    queries: Queries = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    separator: Separator = None,
    header_row: HeaderRow = None,
    seed: Seed = 0,
    quiet: Quiet = False,
) -> None:
    """Score links or clusters against the right answers."""
    from sameas.evaluation.evaluate import evaluate as score
    from sameas.formats.tables.io import check_writable

    if len(sources := chosen_tables([gold, predicted, against], tables, queries)) != 3:
        raise SameasError("Give --table or --query once for each database. To read two of its tables, name it twice.")
    gold, predicted, against = sources
    is_piped = str(errors) == "-"
    if errors and not is_piped:
        check_writable(errors, sources)
    with reporting(quiet):
        scores = score(
            gold,
            predicted,
            against=against,
            errors=errors is not None,
            resamples=resamples,
            seed=seed,
            id=id_column,
            read_options=ReadOptions(sheet=sheet, encoding=encoding, separator=separator, header_row=header_row),
        )
        if errors and not (is_piped and as_json):
            columns = _ROW_COLUMNS if "rows" in scores else _MENTION_COLUMNS
            _write_errors(scores.pop("errors"), columns, None if is_piped else errors, guard_formulas)
    if as_json:
        print(json.dumps(scores))
    elif not is_piped:
        print(*report(scores), sep="\n")
    elif not quiet:
        say("\n".join(report(scores)))


def _write_errors(errors: list[dict[str, Any]], columns: tuple[str, ...], path: Path | None, guard: bool) -> None:
    import pyarrow as pa

    from sameas.formats.tables.io import write_table
    from sameas.text.words import storable

    types = {"start": pa.int64(), "end": pa.int64(), "confidence": pa.float64()}
    table = {
        column: pa.array([error[column] for error in errors], types[column])
        if column in types
        else pa.array([storable(str(error[column] or "")) for error in errors], pa.string())
        for column in columns
    }
    write_table(pa.table(table), path, guard)
    if path:
        notes.info(f"Wrote {path}. Errors: {len(errors):,}.")
