"""SQLite, in which each value has its own type, whatever its column declares."""

import sqlite3
from pathlib import Path

import pyarrow as pa

from sameas.formats.tables.databases.columns import declared_type, quoted, sql_rows, sql_type, table_read, typed
from sameas.formats.tables.databases.connection import Connection
from sameas.formats.tables.databases.places import DatabaseTable

_SECONDS_FOR_A_LOCK = 30
# Decimals and JSON are text, since a numeric column would round what looks like a number.
_TYPES = {"BIGINT": "INTEGER", "DOUBLE PRECISION": "REAL", "BYTEA": "BLOB"} | dict.fromkeys(
    ["NUMERIC", "JSONB", "INTERVAL"], "TEXT"
)
_NATIVE = {type(None), bool, int, float, str, bytes}


class Database(Connection):
    errors = (sqlite3.Error, OverflowError)
    TABLES = "SELECT 'main', name, 1 FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    SCHEMAS = "SELECT 'main'"

    def __init__(self, place: DatabaseTable, writable: bool) -> None:
        address = f"{Path(place.address).as_uri()}?mode={'rwc' if writable else 'ro'}"
        self.driver = sqlite3.connect(address, uri=True, timeout=_SECONDS_FOR_A_LOCK, isolation_level=None)
        self.driver.execute("BEGIN IMMEDIATE" if writable else "BEGIN")

    def read(self, select: str) -> pa.Table:
        # Only a view tells the declared types of a query's columns. A temporary one is not kept in the database.
        self.driver.execute(f"CREATE TEMP VIEW sameas_rows AS {select}")
        names, types = zip(*self.driver.execute("SELECT name, type FROM pragma_table_info('sameas_rows')"), strict=True)
        rows = self.driver.execute(select).fetchall()
        return table_read("sqlite", names, types, [typed([row[at] for row in rows]) for at in range(len(names))])

    def column_types(self, table: pa.Table) -> list[str]:
        return list(map(_type, table.schema))

    def insert(self, quoted_name: str, table: pa.Table) -> None:
        rows = ([value if type(value) in _NATIVE else str(value) for value in row] for row in sql_rows(table))
        self.driver.executemany(f"INSERT INTO {quoted_name} VALUES ({', '.join('?' * table.num_columns)})", rows)


def _type(field: pa.Field) -> str:
    if (declared := declared_type(field, "sqlite")) is not None:
        return declared and quoted(declared)
    return _TYPES.get(standard := sql_type(field.type), standard)
