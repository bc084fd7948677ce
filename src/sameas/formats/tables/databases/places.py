"""Where in which database a table is. Commands import this as they start, so it loads no driver."""

import os
import re
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.formats.storage.files import database_engine, is_stream

_SUFFIXES = {".sqlite": "sqlite", ".sqlite3": "sqlite", ".db": "sqlite", ".duckdb": "duckdb", ".ddb": "duckdb"}
_SCHEME = re.compile(r"postgres(ql)?(\+\w+)?:/", re.IGNORECASE)
# Stricter than libpq, which would take the rest of a password with @ or / for a host, and quote it in its error.
_ADDRESS = re.compile(
    r"(?P<scheme>[\w+]+://)((?P<user>[^:@/?]*)(:([^@/%\s]|%(?!00)[0-9A-Fa-f]{2})*)?@)?(?P<host>[^@/?#\s]*)"
    r"(?P<name>/[^@/?#]*)?(\?(\w+=([^@&=#%\s]|%(?!00)[0-9A-Fa-f]{2})*(&|(?=#|$)))*)?(?P<table>#[^@]+)?"
)
_OPTION = re.compile(r"--[\w-]+=|-o|")


@dataclass(frozen=True)
class DatabaseTable(os.PathLike):
    """It stands where the path of a table's file would, and reads as DATABASE#TABLE."""

    engine: str
    database: str
    """A file, or an address without its password and parameters."""
    address: str = field(repr=False)
    """What to connect to."""
    table: str | None = None
    """None for the only one. For a query, what to call its rows."""
    query: str | None = None
    may_replace: bool = False

    def __str__(self) -> str:
        return self.database if self.table is None else f"{self.database}#{self.table}"

    __fspath__ = __str__

    def is_beside(self, other: "DatabaseTable") -> bool:
        """Whether the two are in one database."""
        return self.address == other.address


_hidden: dict[Path, DatabaseTable] = {}


def hide_addresses(arguments: Sequence[str]) -> list[str]:
    """The command line with a harmless name for each address, so that no parser or message ever meets a password."""
    _hidden.clear()
    safe = list(arguments)
    for at, argument in enumerate(arguments):
        option = _OPTION.match(argument)[0]  # type: ignore[index]
        if _SCHEME.match(argument, len(option)) and "--text" not in (option[:-1], *arguments[at - 1 : at]):
            place = _on_server(argument[len(option) :])
            if any(other.database == place.database and not other.is_beside(place) for other in _hidden.values()):
                place = replace(place, database=f"{place.database} ({len(_hidden) + 1})")
            _hidden[Path(place)], safe[at] = place, f"{option}{place}"
    return safe


def located(source: Any) -> Any:
    """A `DatabaseTable` if the source names a database, and otherwise the source."""
    if isinstance(source, DatabaseTable) or not isinstance(source, str | os.PathLike):
        return source
    if Path(source) in _hidden:
        return _hidden[Path(source)]
    if _SCHEME.match(text := os.fspath(source)):
        return _on_server(text)
    marks = [] if os.path.exists(text) else [found.start() for found in re.finditer("#", text)]  # noqa: PTH110
    for end in [*marks, len(text)]:
        if engine := _engine_of(file := Path(text[:end])):
            return DatabaseTable(engine, text[:end], os.path.realpath(file), text[end + 1 :] or None)
    return source


def _on_server(address: str) -> DatabaseTable:
    if not (found := _ADDRESS.fullmatch(address)):
        raise SameasError(
            "A PostgreSQL address is text like postgresql://USER@HOST:PORT/NAME, and this one is not. In its password "
            "and parameters write @ as %40, / as %2F, % as %25 and a space as %20; or set PGPASSWORD."
        )
    table, user = found["table"] or "", f"{found['user']}@" if found["user"] else ""
    whole = "postgresql://" + address[found.end("scheme") : len(address) - len(table)]
    return DatabaseTable(
        "postgres", f"postgresql://{user}{found['host']}{found['name'] or ''}", whole, table[1:] or None
    )


def _engine_of(file: Path) -> str | None:
    """Closing a file drops this process's locks on it, so one that the caller may have open is not opened here."""
    by_suffix = _SUFFIXES.get(file.suffix.lower())
    if not os.path.exists(file):  # noqa: PTH110
        return by_suffix
    if is_stream(file) or file.is_dir():
        return None
    if file.suffix.lower() != ".db":
        return by_suffix or database_engine(file)
    import sqlite3

    address = f"{file.absolute().as_uri()}?immutable=1"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as connection:
        connection.execute("PRAGMA schema_version")
        return "sqlite"
    return database_engine(file)


def chosen_tables(sources: Sequence[Any], table: Any = None, query: Any = None) -> list[Any]:
    """The sources, located. Each choice is a text or a list: one for all databases, or one for each in their order.

    A single database gives as many tables as are chosen.
    """
    places = [located(source) for source in sources]
    if table and query:
        raise SameasError("Give either --table or --query. To mix them, name each table as DATABASE#TABLE.")
    if not (given := [choice] if isinstance(choice := table or query, str) else list(choice or ())):
        return places
    waiting = [at for at, place in enumerate(places) if isinstance(place, DatabaseTable) and place.table is None]
    option = "--table" if table else "--query"
    if not waiting:
        raise SameasError(
            f"{option} goes with a SQLite or DuckDB file that names no table, or a postgresql:// address."
        )
    if len(waiting) == 1:
        places[waiting[0] : waiting[0]] = [places[waiting[0]]] * (len(given) - 1)
        waiting = list(range(waiting[0], waiting[0] + len(given)))
    if len(given) not in (1, len(waiting)):
        raise SameasError(f"Give {option} once for all {len(waiting)} databases, or once for each in their order.")
    for number, (at, text) in enumerate(zip(waiting, given * len(waiting), strict=False), 1):
        label = "query" if len(given) == 1 else f"query {number}"
        places[at] = replace(places[at], table=text) if table else replace(places[at], table=label, query=text)
    return places


def chosen_output(output: Any, output_table: str | None = None, may_replace: bool = False) -> Any:
    """The output, located."""
    place = located(output)
    is_database = isinstance(place, DatabaseTable)
    if output_table and not (is_database and place.table is None):
        raise SameasError(
            "--output-table goes with -o DATABASE: a .sqlite or .duckdb file, or a postgresql:// address."
        )
    return replace(place, table=output_table or place.table, may_replace=may_replace) if is_database else place
