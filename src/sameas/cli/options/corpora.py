"""The options of the commands that read or write the field's corpus formats."""

from pathlib import Path
from typing import Annotated, Literal

import typer

_PANEL = "AIDA, NIF, TAC and neleval files"

Sources = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER",
        help="The texts that TAC queries or neleval lines point into.",
        show_default="beside the file",
        rich_help_panel=_PANEL,
    ),
]
OutputFormat = Annotated[
    Literal["jsonl", "nif", "tac", "neleval"] | None,
    typer.Option(
        "--format",
        help="What to write. TAC is a link file, or a folder with queries and texts if OUT has no suffix.",
        show_default="by the suffix of OUT",
        rich_help_panel=_PANEL,
    ),
]
EntityPrefix = Annotated[
    str | None,
    typer.Option(
        metavar="IRI",
        help="In NIF, what comes before an entity's id, such as http://dbpedia.org/resource/.",
        rich_help_panel=_PANEL,
    ),
]
