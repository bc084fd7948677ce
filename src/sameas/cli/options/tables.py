"""The options of every command that reads or writes a table. They fill a `ReadOptions`."""

from typing import Annotated

import typer

_READING = "If a file is misread"

Sheet = Annotated[
    str | None, typer.Option(metavar="NAME", help="The workbook's sheet, by name or number.", rich_help_panel=_READING)
]
Sheets = Annotated[
    list[str] | None,
    typer.Option(
        "--sheet",
        metavar="NAME",
        help="The sheet, by name or number: once for all workbooks, or once for each in their order.",
        rich_help_panel=_READING,
    ),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The text encoding, such as cp1252.", rich_help_panel=_READING)
]
Separator = Annotated[
    str | None, typer.Option(metavar="CHAR", help="What separates cells, such as ';' or tab.", rich_help_panel=_READING)
]
HeaderRow = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help="The row that names the columns; 0 for none.", rich_help_panel=_READING),
]
GuardFormulas = Annotated[
    bool,
    typer.Option(
        "--guard-formulas/--verbatim",
        help="In CSV and TSV output, put ' before cells that a spreadsheet would run, or leave them as they are.",
    ),
]
