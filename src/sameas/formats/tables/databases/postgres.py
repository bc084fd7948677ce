"""PostgreSQL. Rows travel as text, which every type has and none loses anything in."""

import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from sameas.errors import import_extra
from sameas.formats.tables.cells import is_string
from sameas.formats.tables.databases.columns import as_json, declared_type, quoted, sql_rows, sql_type, table_read
from sameas.formats.tables.databases.connection import Connection
from sameas.formats.tables.databases.places import DatabaseTable
from sameas.runtime.progress import notes
from sameas.text.messages import some_of

psycopg = import_extra("psycopg", "postgres", "PostgreSQL")

_LONGEST_NAME = 63
_BLOCK_BYTES = 1 << 26
_SPELLINGS = """SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC; SET LOCAL IntervalStyle = postgres;
    SET LOCAL bytea_output = hex; SET LOCAL extra_float_digits = 3"""
_TYPE_NAME = re.compile(r'[\w ."(),\[\]]+')
_TEXT_TYPE = re.compile(r"text|character(?: varying)?(?:\((\d+)\))?")
_ARROW_TYPES = {
    "smallint": pa.int16(),
    "integer": pa.int32(),
    "bigint": pa.int64(),
    "real": pa.float32(),
    "double precision": pa.float64(),
    "date": pa.date32(),
    "timestamp without time zone": pa.timestamp("us"),
    "timestamp with time zone": pa.timestamp("us", "UTC"),
}


class Database(Connection):
    errors = (psycopg.Error,)
    TABLES = """SELECT nspname, relname, pg_table_is_visible(c.oid)
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)'"""
    SCHEMAS = "SELECT nspname FROM pg_namespace"

    def __init__(self, place: DatabaseTable, writable: bool) -> None:
        self.driver = psycopg.connect(place.address, client_encoding="utf8", fallback_application_name="sameas")
        self.driver.read_only = not writable
        self.driver.execute(_SPELLINGS)

    def _columns(self, select: str) -> tuple[list[str], list[str]]:
        """Their names and types."""
        # A prepared statement is a single one, so the query cannot end the read-only transaction.
        empty = self.driver.execute(f"{select} LIMIT 0", prepare=True)
        names, result = [column.name for column in empty.description], empty.pgresult
        types = [
            self._value("SELECT format_type(%s, %s)", result.ftype(at), result.fmod(at)) for at in range(len(names))
        ]
        return names, types

    def read(self, select: str) -> pa.Table:
        names, types = self._columns(select)
        header, text = list(map(str, range(len(names)))), pa.BufferOutputStream()
        text.write(",".join(header).encode() + b"\n")
        with self.driver.cursor().copy(f"COPY ({select}) TO STDOUT (FORMAT csv)") as rows:
            for row in rows:
                text.write(row)
        texts = pyarrow.csv.read_csv(
            text.getvalue(),
            pyarrow.csv.ReadOptions(block_size=_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(header, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        return table_read("postgres", names, types, list(map(_parsed, texts.columns, types)))

    def column_types(self, table: pa.Table) -> list[str]:
        if long := [name for name in table.column_names if len(name.encode()) > _LONGEST_NAME]:
            notes.warning(f"PostgreSQL cuts the names of columns to {_LONGEST_NAME} bytes: {some_of(long)}.")
        return list(map(self._type, table.schema, table.columns))

    def _type(self, field: pa.Field, column: pa.ChunkedArray) -> str:
        """An enumeration or an extension's type may exist only in the database that it came from."""
        own = declared_type(field, "postgres") or ""
        is_known = _TYPE_NAME.fullmatch(own) and self._value("SELECT to_regtype(%s)", own)
        return own if is_known and (not is_string(column) or self._holds(own, column)) else sql_type(field.type)

    def _holds(self, kind: str, texts: pa.ChunkedArray) -> bool:
        """A row that was added live may have any text, as for a UUID."""
        if plain := _TEXT_TYPE.fullmatch(kind):
            return not plain[1] or (pc.max(pc.utf8_length(texts)).as_py() or 0) <= int(plain[1])
        with suppress(psycopg.DataError, psycopg.IntegrityError), self.driver.transaction():
            self._value(f"SELECT count(cell::{kind}) FROM unnest(%s::text[]) cell", pc.unique(texts).to_pylist())
            return True
        return False

    def emptied(self, quoted_name: str, names: list[str], types: list[str]) -> bool:
        """With the same columns, it keeps its views, grants and indexes. Unlike DELETE, TRUNCATE cascades nowhere."""
        wanted = ", ".join(map("NULL::{} AS {}".format, types, map(quoted, names)))
        if is_same := self._columns(f"SELECT {wanted}") == self._columns(f"SELECT * FROM {quoted_name}"):
            self.driver.execute(f"TRUNCATE ONLY {quoted_name}")
        return is_same

    def insert(self, quoted_name: str, table: pa.Table) -> None:
        with self.driver.cursor().copy(f"COPY {quoted_name} FROM STDIN") as copy:
            for row in sql_rows(table):
                copy.write_row(row)

    def _value(self, query: str, *parameters: object) -> str:
        return self.driver.execute(query, parameters).fetchone()[0]


def _parsed(texts: pa.ChunkedArray, declared: str) -> pa.ChunkedArray:
    """Text stays text if Arrow has no such type, or no such value, as with a date of 'infinity'."""
    with suppress(pa.ArrowInvalid):
        match kind := re.sub(r"\(.*?\)", "", declared):
            case "boolean":
                return pc.equal(texts, "t")
            case "json" | "jsonb":
                return as_json(texts)
            case "bytea":
                return pa.array([cell and bytes.fromhex(cell[2:]) for cell in texts.to_pylist()], pa.binary())
            case "numeric":
                scale = pc.max(pc.utf8_length(pc.replace_substring_regex(texts, r"^[^.]*\.?", ""))).as_py()
                return texts.cast(pa.decimal128(38, min(scale or 0, 38)))
            case "time without time zone":
                return pc.binary_join_element_wise("1970-01-01", texts, " ").cast("timestamp[us]").cast("time64[us]")
        return texts.cast(_ARROW_TYPES.get(kind, pa.string()))
    return texts
