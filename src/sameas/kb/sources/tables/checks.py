"""Checks across a KB's tables: repeated ids, and references to ids that no entity has."""

import duckdb

from sameas.errors import SameasError
from sameas.kb.workspace import literal, scalar
from sameas.runtime.progress import notes


def check_repeats(database: duckdb.DuckDBPyConnection) -> None:
    """Different kinds of source may describe the same id, but within tables a repeated id is a mistake."""
    given = "(FROM entities UNION ALL BY NAME SELECT NULL AS place, NULL AS data_row) WHERE place IS NOT NULL"
    repeated = f"SELECT id FROM {given} GROUP BY id HAVING count(*) > 1 ORDER BY min(data_row), id LIMIT 1"
    query = f"SELECT id, place, data_row FROM {given} AND id IN ({repeated}) ORDER BY origin, data_row LIMIT 2"
    if rows := database.execute(query).fetchall():
        (id, *first), (_, *second) = rows
        raise SameasError(
            f"{second[0]}, data row {second[1]}: the id {id!r} is already used in {first[0]}, data row {first[1]}. "
            'Give each entity one row, and put its other names in an "aliases" column, split by |.'
        )


def check_references(database: duckdb.DuckDBPyConnection) -> None:
    """Report the tables' rows that name no entity."""
    for table in ("aliases", "relations", "links"):
        if "place" not in database.table(table).columns:
            continue
        for column in ("id",) if table == "aliases" else ("source", "target"):
            unknown = database.execute(f"""
                SELECT place, count(DISTINCT data_row), min(data_row), arg_min({column}, data_row) FROM {table} given
                ANTI JOIN entities ON entities.id = given.{column} WHERE place IS NOT NULL GROUP BY ALL ORDER BY ALL""")
            for place, wrong, row, cell in unknown.fetchall():
                rows = scalar(database, f"SELECT max(data_row) FROM {table} WHERE place = {literal(place)}")
                first = f"{place}, data row {row}: the {column} {cell!r} is not the id of an entity."
                if wrong == rows:
                    raise SameasError(f"{first} Nor is any other. Write the ids exactly as the entities table does.")
                notes.warning(f"{first} Rows like it were left out: {wrong:,} of {rows:,}.")
