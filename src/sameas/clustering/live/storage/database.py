"""The SQLite file of a state of records: its tables, its transactions and its errors."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sameas.clustering.state.folder import DATABASE_FILE, PRIVATE_FILE, Unavailable, damaged
from sameas.formats.storage.files import StrPath
from sameas.formats.storage.versions import STATE, Document, checksum, is_altered
from sameas.runtime.progress import notes

# All text of a row is in `texts` and `records`. SQLite leaves stray copies of entries that it moves between pages, even
# with secure_delete. So those two tables are only appended to, and an entry is erased by overwriting it in place.
_SCHEMA = """
CREATE TABLE about (manifest TEXT NOT NULL, row_order BLOB);
CREATE TABLE counters (run INTEGER, next_cluster INTEGER, next_text INTEGER, next_record INTEGER);
INSERT INTO counters VALUES (0, 1, 1, 1);
CREATE TABLE rows (
    row INTEGER PRIMARY KEY, key INTEGER, file TEXT, text INTEGER, checksum INTEGER,
    record INTEGER, source INTEGER, cluster INTEGER, confidence REAL);
CREATE INDEX rows_by_key ON rows (key);
CREATE INDEX rows_by_record ON rows (record);
CREATE INDEX rows_by_cluster ON rows (cluster);
CREATE TABLE texts (text INTEGER PRIMARY KEY, id TEXT, cells TEXT);
CREATE TABLE records (record INTEGER PRIMARY KEY, digest INTEGER, forms TEXT);
CREATE INDEX records_by_digest ON records (digest);
CREATE TABLE terms (term INTEGER PRIMARY KEY, count INTEGER, postings BLOB);
CREATE TABLE links (first INTEGER, second INTEGER, is_same INTEGER, PRIMARY KEY (first, second)) WITHOUT ROWID;
CREATE TABLE events (number INTEGER PRIMARY KEY, kind TEXT, row INTEGER, before TEXT, after TEXT);
CREATE TABLE successors (cluster INTEGER PRIMARY KEY, successor INTEGER);
CREATE TABLE overrides (key INTEGER, file TEXT, checksum INTEGER, event INTEGER, PRIMARY KEY (key, file, checksum))
    WITHOUT ROWID;
CREATE TABLE departed (number INTEGER PRIMARY KEY, key INTEGER, entry TEXT);
CREATE INDEX departed_by_key ON departed (key);
CREATE VIEW clustered AS SELECT file, id, cluster, confidence, cells FROM rows JOIN texts USING (text)
"""
_SETTINGS = ("synchronous = FULL", "secure_delete = ON", "cache_size = -65536", "mmap_size = 2147418112")
_SECONDS_A_TRY, _PAUSE, _SECONDS_TO_WAIT = 0.25, 0.002, 600


class Database:
    """One connection. Threads take turns, a transaction at a time."""

    def __init__(self, folder: StrPath) -> None:
        self.path = Path(folder, DATABASE_FILE)
        self._turn, self._process, self._erases = threading.Lock(), os.getpid(), False
        with self._explaining():
            if not self.path.exists():
                self.path.touch(PRIVATE_FILE)  # SQLite gives its other files the mode of this one
            self._where, self._file = self.path.resolve(), self.path.stat()
            self._connection = sqlite3.connect(
                self._where, _SECONDS_A_TRY, isolation_level=None, check_same_thread=False
            )
            for setting in _SETTINGS:
                self._patiently(f"PRAGMA {setting}")

    def close(self) -> None:
        with self._turn:
            self._connection.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """The block sees the state of one moment, and waits for no writer."""
        with self._transaction("BEGIN"):
            self._patiently("PRAGMA schema_version")
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All of the block's changes are on disk when it ends, or none if it fails."""
        with self._transaction("BEGIN IMMEDIATE"):
            yield

    def empty_log_afterwards(self) -> None:
        """For a transaction that erases: the write-ahead log has earlier versions of the pages that it changes."""
        self._erases = True

    def all(self, query: str, *values: Any) -> list[Any]:
        """In the query, `IN ?` takes a list of numbers."""
        given = [json.dumps(value) if isinstance(value, list) else value for value in values]
        return self._connection.execute(query.replace("IN ?", "IN (SELECT value FROM json_each(?))"), given).fetchall()

    def column(self, query: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.all(query, *values)]

    def value(self, query: str, *values: Any) -> Any:
        """The first value of the first row, or None."""
        return next(iter(self.column(query, *values)), None)

    def each(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        self._connection.executemany(statement, rows)

    def batches(self, query: str, size: int) -> Iterator[list[Any]]:
        cursor = self._connection.execute(query)
        while batch := cursor.fetchmany(size):
            yield batch

    def take_numbers(self, counter: str, count: int) -> range:
        first = self.value(f"SELECT {counter} FROM counters")
        if count:
            self.all(f"UPDATE counters SET {counter} = ?", first + count)
        return range(first, first + count)

    def erase(self, table: str, numbers: list[int], *columns: str) -> None:
        """Overwrite texts with as many zeros."""
        zeros = ", ".join(f"{column} = zeroblob(length(CAST({column} AS BLOB)))" for column in columns)
        self.all(f"UPDATE {table} SET {zeros} WHERE rowid IN ?", numbers)

    @property
    def is_blank(self) -> bool:
        """Whether no run has finished saving."""
        return not self.value("SELECT count(*) FROM sqlite_master")

    def manifest(self) -> Document:
        manifest = json.loads(self.value("SELECT manifest FROM about") or "null")
        if not STATE.is_of(manifest) or "checksum" not in manifest or is_altered(manifest):
            raise damaged(self.path, "its manifest does not match its checksum")
        STATE.check_version(manifest, self.path)
        return manifest

    def start_run(self, manifest: Document) -> None:
        """Make the tables if need be, and replace the manifest."""
        for statement in _SCHEMA.split(";") if self.is_blank else ():
            self.all(statement)
        self.all("DELETE FROM about")
        self.all("INSERT INTO about VALUES (?, x'')", json.dumps(manifest | {"checksum": checksum(manifest)}))
        self.take_numbers("run", 1)

    def tidy(self) -> None:
        """After a batch run: give back the space of erased entries, once they are most of the file."""
        with self._turn, self._explaining():
            # Not before now, so that a first run writes its pages once.
            self._patiently("PRAGMA journal_mode = WAL")
            if self.value("SELECT count(*) FROM texts") > 2 * self.value("SELECT count(*) FROM rows"):
                self._patiently("DELETE FROM texts WHERE typeof(cells) = 'blob'")
                self._patiently("DELETE FROM records WHERE typeof(forms) = 'blob'")
                self._patiently("VACUUM")
            self._empty_log()

    def _empty_log(self) -> None:
        self._erases = False
        deadline = time.monotonic() + _SECONDS_TO_WAIT / 10
        while self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            if time.monotonic() > deadline:
                notes.warning("%s: a program keeps reading it, so removed values stay in its log for now.", self.path)
                return
            time.sleep(_PAUSE)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if os.getpid() != self._process:  # SQLite's locks do not pass to a child, which would then corrupt the file
            raise Unavailable(f"{self.path}: the state was opened before a fork. Make a Resolver in each process.")
        with self._turn, self._explaining():
            if not (self._where.exists() and self._where.stat().st_ino == self._file.st_ino):
                raise Unavailable(f"{self.path}: the state was deleted or replaced while it was open. Open it again.")
            try:
                self._patiently(begin)
                yield
                self._patiently("COMMIT")
            finally:
                self._connection.rollback()
            if self._erases:
                self._empty_log()

    def _patiently(self, statement: str) -> None:
        """Wait for another writer in short tries, since Ctrl-C cannot end SQLite's own wait."""
        deadline = time.monotonic() + _SECONDS_TO_WAIT
        while True:
            try:
                self.all(statement)
                return
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
            time.sleep(_PAUSE)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise damaged(self.path, "some of its text cannot be read") from error
        except sqlite3.ProgrammingError as error:
            raise Unavailable(f"{self.path}: {error} Open the state again.") from error
        except sqlite3.DatabaseError as error:
            if _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise damaged(self.path, str(error)[:80].partition(" with text")[0]) from None
            is_busy = _code(error) == sqlite3.SQLITE_BUSY
            fix = (
                "Wait for the other program to end"
                if is_busy
                else "Check that it can be written, and the disk has room"
            )
            raise Unavailable(f"{self.path}: {error}. {fix}.") from error
        except PermissionError as error:
            raise Unavailable(f"{self.path}: {error.strerror}. Check that it can be written.") from error


def _code(error: sqlite3.Error) -> int:
    """The primary result code. Python's own errors, such as text that is not UTF-8, have none."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
