"""Reading a table or a query, and writing tables in one transaction."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.arrays import string_table
from sameas.formats.storage.files import check_destination
from sameas.formats.tables.databases.columns import plain, quoted
from sameas.formats.tables.databases.connection import Connection
from sameas.formats.tables.databases.places import DatabaseTable
from sameas.formats.tables.layout import check_cells, find_column
from sameas.text.messages import some_of


@contextmanager
def _connected(place: DatabaseTable, writable: bool) -> Iterator[Connection]:
    """What is not committed in the block is undone."""
    engine = import_module(f"sameas.formats.tables.databases.{place.engine}").Database
    fix = "Check that it is running or whole, that you may use it, and that no other program has locked it."
    try:
        connection = engine(place, writable)
        fix = "No table was changed." if writable else "Check the table, or that the query is one SELECT."
        with closing(connection.driver):
            yield connection
    except (*engine.errors, UnicodeError) as error:
        cause = " ".join(str(error).partition("\nLINE ")[0].split()).rstrip(".")
        raise SameasError(f"{place}: the database says: {cause}. {fix}") from None


def _is_missing(place: DatabaseTable) -> bool:
    return place.engine != "postgres" and not Path(place.address).exists()


def _tables(connection: Connection) -> dict[str, str]:
    """Quoted names, by what users may call them: TABLE if that alone finds it, and SCHEMA.TABLE."""
    rows = sorted(connection.driver.execute(connection.TABLES).fetchall())
    qualified = {f"{schema}.{name}": quoted(schema, name) for schema, name, _ in rows}
    return qualified | {name: quoted(schema, name) for schema, name, is_found in rows if is_found}


def _find(tables: dict[str, str], name: str | None) -> str | None:
    if name is None:
        return next(iter(tables.values())) if len(set(tables.values())) == 1 else None
    found = find_column(list(tables), name)
    return None if found is None else tables[found]


def read_database(place: DatabaseTable) -> pa.Table:
    if _is_missing(place):
        raise SameasError(f"{place.database}: there is no such file. Check the name and the folder.")
    with _connected(place, writable=False) as connection:
        if place.query is not None:
            source = f"(\n{place.query.strip().rstrip(';')}\n) AS query"
        elif not (source := _find(tables := _tables(connection), place.table) or ""):
            names = some_of(list({table: name for name, table in tables.items()}.values()), 20)
            cause = f"there is no table {place.table!r}" if place.table else "it is not clear which table to read"
            raise SameasError(
                f"{place.database}: {cause}. Its tables are {names}. Choose with --table NAME, or as DATABASE#NAME."
            )
        table = connection.read(f"SELECT * FROM {source}")
    check_cells(table, str(place))
    return table


def check_table_writable(place: DatabaseTable, inputs: Iterable[Any] = ()) -> None:
    """Fail before long work, by creating a new table and undoing that. `inputs` are located."""
    _check_place(place)
    if _is_missing(place):
        return
    with _connected(place, writable=True) as connection:
        tables = _tables(connection)
        read = [one for one in inputs if isinstance(one, DatabaseTable) and one.query is None]
        beside = [one for one in read if one.is_beside(place) or one.database == place.database]
        if (own := _find(tables, place.table)) and own in [_find(tables, one.table) for one in beside]:
            raise SameasError(f"{place}: writing there would overwrite the input. Choose another table.")
        if not (own and place.may_replace):
            _create(connection, place, string_table(["id"], [[]]))


def write_databases(tables: Mapping[DatabaseTable, pa.Table]) -> None:
    """The tables of one database are written in one transaction."""
    for place in tables:
        _check_place(place)
    for first in {place.address: place for place in tables}.values():
        with _connected(first, writable=True) as connection:
            for place in filter(first.is_beside, tables):
                table = plain(tables[place])
                connection.insert(_create(connection, place, table), table)
            connection.driver.commit()


def _check_place(place: DatabaseTable) -> None:
    if place.table is None:
        raise SameasError(f"{place}: say which table to write, with --output-table NAME or as DATABASE#NAME.")
    if place.engine != "postgres":
        check_destination(place.database)


def _create(connection: Connection, place: DatabaseTable, table: pa.Table) -> str:
    """Gives the new table's quoted name."""
    assert place.table is not None
    tables, types = _tables(connection), connection.column_types(table)
    if name := tables.get(place.table) if place.engine == "postgres" else _find(tables, place.table):  # by case or not
        if not place.may_replace:
            raise SameasError(
                f"{place}: this table exists. Choose another name, or pass --replace (in Python, replace=True)."
            )
        if connection.emptied(name, table.column_names, types):
            return name
        connection.driver.execute(f"DROP TABLE {name}")
    else:
        schema, _, rest = place.table.partition(".")
        is_qualified = rest and (schema,) in connection.driver.execute(connection.SCHEMAS).fetchall()
        name = quoted(schema, rest) if is_qualified else quoted(place.table)
    columns = map("{} {}".format, map(quoted, table.column_names), types)
    connection.driver.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
    return name
