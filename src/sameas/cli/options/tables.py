"""The options of every command that reads or writes a table. They fill a `ReadOptions`."""

from typing import Annotated

import typer

_READING = "If a file is misread"
_DATABASES = "Databases"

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
Tables = Annotated[
    list[str] | None,
    typer.Option(
        "--table",
        metavar="NAME",
        help="The table to read from a SQLite or DuckDB file, or a postgresql:// address. Can be repeated.",
        rich_help_panel=_DATABASES,
    ),
]
Queries = Annotated[
    list[str] | None,
    typer.Option(
        "--query", metavar="SQL", help="A SELECT to read instead. Can be repeated.", rich_help_panel=_DATABASES
    ),
]
OutputTable = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The table to write, if -o is a database.", rich_help_panel=_DATABASES),
]
ReplaceTable = Annotated[
    bool, typer.Option("--replace", help="Let a result replace a table that exists.", rich_help_panel=_DATABASES)
]
GuardFormulas = Annotated[
    bool,
    typer.Option(
        "--guard-formulas/--verbatim",
        help="In CSV and TSV output, put ' before cells that a spreadsheet would run, or leave them as they are.",
    ),
]
