"""Choosing the entities of some types, in a source whose types have subtypes."""

from collections.abc import Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from sameas.errors import SameasError
from sameas.runtime.progress import notes


def select_types(database: DuckDBPyConnection, types: Sequence[str], source: Path) -> None:
    """Make the table `selected(id)`: the types, all that lies below them, and the instances of those.

    The database holds `called(id, name)`, `below(child, parent)` and `instances(id, class)`.
    """
    database.execute(
        """CREATE TEMP TABLE roots AS SELECT DISTINCT type, id FROM (SELECT unnest(?::VARCHAR[]) AS type)
        JOIN called ON lower(type) = lower(name)""",
        [list(types)],
    )
    found = {name for (name,) in database.execute("SELECT type FROM roots").fetchall()}
    if missing := " or ".join(repr(name) for name in types if name not in found):
        message = f"{source}: it has no type called {missing}."
        if not found:
            raise SameasError(f"{message} Give a type's id, or its name in the chosen language.")
        notes.warning(message)
    database.execute(f"CREATE TEMP TABLE selected AS {members_of('SELECT id FROM roots')}")


def members_of(classes: str) -> str:
    """A query for the ids that the query `classes` gives, all that lies below them, and the instances of those."""
    return f"""
        WITH RECURSIVE classes(id) AS ({classes} UNION SELECT child FROM below JOIN classes ON parent = classes.id)
        FROM classes UNION SELECT id FROM instances WHERE class IN (FROM classes)"""
