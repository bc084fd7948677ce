"""The options that choose a linker."""

from pathlib import Path
from typing import Annotated

import typer

LinkerKb = Annotated[
    Path | None,
    typer.Option("--kb", metavar="KB", help="A KB from `sameas kb build`.", show_default="the built-in gazetteer"),
]
LinkerModel = Annotated[
    Path | None,
    typer.Option(
        "--model", metavar="MODEL", help="From `sameas train link`.", show_default="the KB's own, or built-in"
    ),
]
