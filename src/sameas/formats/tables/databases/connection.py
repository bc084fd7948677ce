"""What each kind of database supplies."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import pyarrow as pa

from sameas.formats.tables.databases.places import DatabaseTable


class Connection(ABC):
    """One transaction. Unless it is `writable`, the database itself refuses every change."""

    driver: Any
    """The driver's own connection, with `execute`, `commit` and `close`."""
    errors: ClassVar[tuple[type[Exception], ...]]
    TABLES: ClassVar[str]
    """A query for each table's or view's schema and name, and whether the name alone finds it."""
    SCHEMAS: ClassVar[str]

    @abstractmethod
    def __init__(self, place: DatabaseTable, writable: bool) -> None: ...

    @abstractmethod
    def read(self, select: str) -> pa.Table: ...

    @abstractmethod
    def column_types(self, table: pa.Table) -> list[str]:
        """For CREATE TABLE."""

    def emptied(self, quoted_name: str, names: list[str], types: list[str]) -> bool:
        """Empty a table that is to be replaced by this one, if that is better than dropping it."""
        return False

    @abstractmethod
    def insert(self, quoted_name: str, table: pa.Table) -> None: ...
