"""Real databases for tests, reached through their own drivers."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import duckdb
import psycopg
import pytest

SECRET = "hunter2"
PASSWORD = f"{SECRET}@/ #{SECRET}"


@contextmanager
def postgres_server():
    """Debian's PostgreSQL, on loopback in a folder of its own. Gives its address."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None) or pytest.skip("PostgreSQL is missing")
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "password").write_text(PASSWORD)
        as_user = {"cwd": folder}
        if os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(folder, "nobody")
            as_user["user"] = "nobody"
        setup = ["-U", "ana", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([programs / "initdb", *setup, "data"], check=True, capture_output=True, **as_user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        settings = [
            "-h",
            "127.0.0.1",
            "-p",
            str(port),
            "-k",
            "",
            "-F",
            "-c",
            "DateStyle=German",
            "-c",
            "TimeZone=Japan",
        ]
        command = [programs / "postgres", "-D", "data", *settings]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, **as_user) as server:
            try:
                status = Path(folder, "data", "postmaster.pid")
                while not (status.exists() and {str(port), "ready"} <= set(status.read_text().split())):
                    assert server.poll() is None, "PostgreSQL did not start"
                    time.sleep(0.02)
                yield f"postgresql://ana:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
            finally:
                server.send_signal(signal.SIGINT)


@dataclass
class Database:
    engine: str
    address: str

    def sql(self, *statements):
        """Commits them, and gives the rows of the last."""
        connect = {"sqlite": sqlite3.connect, "duckdb": duckdb.connect, "postgres": psycopg.connect}[self.engine]
        with closing(connect(self.address)) as connection:
            for statement in statements:
                cursor = connection.execute(statement)
            rows = cursor.fetchall() if cursor.description else None
            connection.commit()
            return rows

    def types(self, table):
        if self.engine == "postgres":
            columns = f"pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum"
            return self.sql(f"SELECT attname, format_type(atttypid, atttypmod) FROM {columns}")
        return self.sql(f"SELECT name, type FROM pragma_table_info('{table}')")

    def has(self, table):
        try:
            return self.sql(f"SELECT * FROM {table}") is not None
        except (sqlite3.OperationalError, duckdb.CatalogException, psycopg.errors.UndefinedTable):
            return False
