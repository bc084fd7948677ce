"""What the commands that work on records have in common."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sameas.errors import SameasError


class Sampling(StrEnum):
    AUTO = "auto"
    EXACT = "exact"
    UNIFORM = "uniform"
    CONFIDENCE = "confidence"
    SCREENED = "screened"
    SEQUENTIAL = "sequential"


class RowsAre(StrEnum):
    RECORDS = "records"
    AUTHORS = "authors"


class EntityChoice(StrEnum):
    AUTO = "auto"
    PERSON = "person"
    HOUSEHOLD = "household"
    ORGANISATION = "organisation"
    PRODUCT = "product"
    PUBLICATION = "publication"
    PLACE = "place"
    EVENT = "event"


KNOWLEDGE = "What you know"

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        help="CSV, TSV, xlsx, Parquet, JSON Lines, BibTeX, RIS, EndNote XML or a database; - for standard input.",
        show_default=False,
    ),
]
As = Annotated[RowsAre, typer.Option("--as", help="What to cluster: whole rows, or the authors that they name.")]
IdColumn = Annotated[
    str | None,
    typer.Option(
        "--id", metavar="COLUMN", help="The column that identifies a row, if not 'id'.", rich_help_panel=KNOWLEDGE
    ),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="A column that is no evidence. Can be repeated.", rich_help_panel=KNOWLEDGE),
]
Key = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN",
        help="Different values here mean different things. Can be repeated.",
        rich_help_panel=KNOWLEDGE,
    ),
]
Entity = Annotated[EntityChoice, typer.Option(help="What a row is.", rich_help_panel=KNOWLEDGE)]
Kinds = Annotated[
    list[str] | None,
    typer.Option(
        "--kind",
        metavar="COLUMN=KIND",
        help="What a column holds, such as nm=surname. Can be repeated.",
        rich_help_panel=KNOWLEDGE,
    ),
]
DistinctWithin = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN",
        help="Keep apart rows with the same value here: their source has no duplicates. 'file' means each input file.",
        rich_help_panel=KNOWLEDGE,
    ),
]
ModelFile = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="A saved or trained model to use.", rich_help_panel=KNOWLEDGE),
]
Strictness = Annotated[
    float, typer.Option(metavar="X", help="Above 0, fewer wrong matches; below 0, fewer missed ones. Try 2 or -2.")
]
Semantic = Annotated[
    bool, typer.Option("--semantic", help="Also match names by meaning. It downloads a sentence encoder once.")
]
EncoderName = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_FOLDER", help="With --semantic, another ONNX encoder: a Hub name or a folder."),
]


def refuse_options(rows_are: RowsAre, **given: object) -> None:
    """Fail if any of these options, which do not apply to such rows, was given."""
    for name, value in given.items():
        if value:
            option = "--" + name.replace("_", "-")
            raise SameasError(f"{option} does not apply with --as {rows_are.value}. Leave it out, or change --as.")
