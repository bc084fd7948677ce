"""What an update asks for, as rows in memory."""

import os
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from sameas.kb.building.inputs import Inputs
from sameas.kb.sources.options import Options
from sameas.kb.sources.tables.checks import check_repeats
from sameas.kb.workspace import ALIAS_SOURCE, SCHEMAS, Workspace, feature_columns
from sameas.runtime.progress import notes

Row = dict[str, Any]
"""A row from a user's table has a `place`, for messages. One from a dump or a vocabulary has none."""


@dataclass(frozen=True)
class Changes:
    entities: list[Row]
    """One for each id, with only the values that are given. Further numeric columns are in `numbers`."""
    aliases: list[Row]
    links: list[Row]
    relations: list[Row]
    mentions: list[Row]
    occurrences: list[Row]
    words: list[Row]
    removed_entities: list[Row]
    removed_aliases: list[Row]
    removed_links: list[Row]
    removed_relations: list[Row]


def place(row: Row) -> str:
    return f"{row['place']}, data row {row['data_row']}" if row.get("data_row") else row["place"]


def read_changes(inputs: Inputs, remove: Sequence[str], workspace: Workspace, options: Options) -> Changes:
    inputs.extract(workspace, options)
    with workspace.connect() as database:
        check_repeats(database)
        features = feature_columns(database, "entities")
        numbers = ", ".join(features.values())
        queries = {table: f"FROM {table}" for table in Changes.__annotations__}
        queries["entities"] = f"SELECT *, [{numbers}] AS numbers FROM entities ORDER BY origin, file_row_number"
        queries["aliases"] = f"SELECT * REPLACE ({ALIAS_SOURCE} AS source) FROM aliases WHERE alias <> ''"
        rows: dict[str, list[Row]] = {
            table: database.sql(query).to_arrow_table().to_pylist()
            if table in SCHEMAS or workspace.parts(table)
            else []
            for table, query in queries.items()
        }
    merged: dict[str, Row] = {}
    for row in rows["entities"]:
        numbered = {name: value for name, value in zip(features, row["numbers"], strict=True) if value is not None}
        given, earlier = {name: value for name, value in row.items() if value not in (None, "")}, merged.get(row["id"])
        merged[row["id"]] = given | (earlier or {}) | {"numbers": numbered | (earlier["numbers"] if earlier else {})}
    rows["entities"] = [merged[id] for id in sorted(filter(None, merged))]
    rows["removed_entities"] += [{"id": id, "place": "To be removed"} for id in remove]
    return Changes(**rows)


def without_dangling_rows(changes: Changes, known: Container[str], sources: Sequence[Any]) -> Changes:
    """Drop the rows that name unknown ids, if they are in a folder that also has a table of entities.

    A build does the same, so a user who deletes an entity's row need not also delete its aliases and links.
    """
    folders = {Path(source) for source in sources if isinstance(source, str | os.PathLike) and Path(source).is_dir()}
    with_entities = folders & {Path(place).parent for place in {row.get("place", "") for row in changes.entities}}
    is_beside_entities = cache(lambda place: bool(place) and Path(place).parent in with_entities)
    new, dangling = {row["id"] for row in changes.entities}, []

    def kept(rows: list[Row], *columns: str) -> Iterator[Row]:
        for row in rows:
            ids = [row[column] or "" for column in columns] if is_beside_entities(row.get("place")) else []
            if unknown := [id for id in ids if id not in new and id not in known]:
                dangling.append(f"{place(row)}: {unknown[0]!r} is not the id of an entity.")
            else:
                yield row

    aliases = list(kept(changes.aliases, "id"))
    links, relations = (list(kept(rows, "source", "target")) for rows in (changes.links, changes.relations))
    if dangling:
        notes.warning(f"{dangling[0]} Rows like it were left out: {len(dangling):,}.")
    return replace(changes, aliases=aliases, links=links, relations=relations)
