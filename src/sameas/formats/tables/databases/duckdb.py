"""DuckDB, which reads and writes Arrow itself."""

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sameas.formats.tables.cells import python_values
from sameas.formats.tables.databases.columns import as_json, declared_type, table_read
from sameas.formats.tables.databases.connection import Connection
from sameas.formats.tables.databases.places import DatabaseTable

_READ_AS_TEXT = ("INTERVAL", "BIT", "BIGNUM", "TIME WITH TIME ZONE")
"""Their Arrow forms lose something, or cannot be compared."""


class Database(Connection):
    errors = (duckdb.Error,)
    TABLES = """SELECT table_schema, table_name, table_schema = 'main' FROM information_schema.tables
        WHERE table_catalog = current_database()"""
    SCHEMAS = "SELECT schema_name FROM information_schema.schemata WHERE catalog_name = current_database()"

    def __init__(self, place: DatabaseTable, writable: bool) -> None:
        # Otherwise a view in someone else's file could read this machine's files, and a query could write them.
        self.driver = duckdb.connect(place.address, not writable, {"enable_external_access": False})
        self.driver.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false").begin()

    def read(self, select: str) -> pa.Table:
        rows = self.driver.sql(select)
        types = list(map(str, rows.types))
        wanted = (f"#{at}{'::VARCHAR' * (kind in _READ_AS_TEXT)} AS c{at}" for at, kind in enumerate(types, 1))
        columns = rows.project(", ".join(wanted)).to_arrow_table().columns
        return table_read("duckdb", rows.columns, types, list(map(self._usable, columns, types)))

    def _usable(self, column: pa.ChunkedArray, kind: str) -> pa.ChunkedArray:
        if kind.startswith(("DATE", "TIMESTAMP")) and not pa.types.is_nested(column.type):
            try:
                python_values(pa.array(pc.min_max(column).values()))
            except (OverflowError, ValueError):  # 'infinity', or a year that Python lacks
                return self.driver.from_arrow(pa.table({"c": column})).project("c::VARCHAR").to_arrow_table()[0]
        return as_json(column) if kind == "JSON" else column

    def column_types(self, table: pa.Table) -> list[str]:
        rows = self.driver.from_arrow(_numbered(table))
        types = list(map(str, rows.types))
        for at, field in enumerate(table.schema):
            if (declared := declared_type(field, "duckdb")) and (own := str(self.driver.sqltype(declared))) != types[
                at
            ]:
                # A row that was added live may have any text, as for a UUID.
                misfits = rows.filter(f"c{at} IS NOT NULL AND TRY_CAST(c{at} AS {own}) IS NULL")
                types[at] = types[at] if misfits.limit(1).fetchall() else own
        return types

    def insert(self, quoted_name: str, table: pa.Table) -> None:
        self.driver.register("sameas_rows", _numbered(table))
        self.driver.execute(f"INSERT INTO {quoted_name} FROM sameas_rows")


def _numbered(table: pa.Table) -> pa.Table:
    return table.rename_columns([f"c{at}" for at in range(table.num_columns)])
