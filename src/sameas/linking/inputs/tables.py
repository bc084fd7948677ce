"""Tables of texts in, and tables of mentions out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from typing import Any

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.documents.io import Document
from sameas.formats.documents.visible_text.flow import BETWEEN_CELLS
from sameas.formats.tables.cells import cell_text, text_column
from sameas.formats.tables.layout import find_column
from sameas.text.words import storable

_DOCUMENTS_A_PART = 5000
_ENDS_IN_ID = re.compile(r"(?i:[ _-]id)$|[a-z]I[Dd]$")
_MENTION_COLUMNS = pa.schema(
    [
        ("row", pa.int64()),
        ("id", pa.string()),
        ("start", pa.int64()),
        ("end", pa.int64()),
        ("text", pa.string()),
        ("entity", pa.string()),
        ("name", pa.string()),
        ("confidence", pa.float64()),
        ("description", pa.string()),
    ]
)
_CLUSTER_COLUMNS = [("cluster", pa.string()), ("cluster_name", pa.string()), ("cluster_confidence", pa.float64())]
_SOURCE_COLUMNS = {"source_file": "source_file", "text_cells": "source_column"}
"""A document's keys, and the columns that they add."""


def table_documents(
    table: pa.Table, columns: str | Sequence[str], name: str, id: str | None = None
) -> Iterator[Document]:
    """A document for each row, with the row's other cells as text. Several `columns` are joined into one text.

    Its `id` is from the column `id`; else from one called id, or a first one like `ticket_id`; else its number from 1.
    """
    titles, wanted = table.column_names, [columns] if isinstance(columns, str) else columns
    if not (found := list(dict.fromkeys(_column(titles, column, name) for column in wanted))):
        raise SameasError(f"{name}: name a column to link. Its columns are {', '.join(titles)}.")
    id_title = _column(titles, id, name) if id else _usual_id(titles, found)
    # Other columns keep out of the way of the keys that a document gives a meaning to.
    keys = {title: title for title in titles}
    for title in {"text", "mentions", "extracted_from", *_SOURCE_COLUMNS, *["id"] * (id_title != "id")} & keys.keys():
        while keys[title] in titles:
            keys[title] += "_column"
    if id_title and id_title == find_column(titles, "id"):
        keys[id_title] = "id"
    if len(found) == 1:
        keys[found[0]] = "text"
    number = 0
    for batch in table.to_batches(1000):
        for cells in zip(*(text_column(cells).to_pylist() for cells in batch.columns), strict=True):
            number += 1
            document = dict(zip(keys.values(), cells, strict=True))
            if len(found) > 1:
                document |= _joined({title: document[keys[title]] for title in found})
            yield {"id": document[keys[id_title]] if id_title else str(number)} | document


def _joined(cells: dict[str, str]) -> Document:
    """One text, so that a row's subject can tell what a name in its body means; and where each cell is in it."""
    text, places = "", []
    for column, cell in cells.items():
        if cell:
            text += BETWEEN_CELLS if text else ""
            places.append({"column": column, "start": len(text), "end": len(text) + len(cell)})
            text += cell
    return {"text": text, "text_cells": places}


def _column(titles: list[str], wanted: str, name: str) -> str:
    if (found := find_column(titles, wanted)) is None:
        raise SameasError(f"{name}: there is no column {wanted!r}. Its columns are {', '.join(titles)}.")
    return found


def _usual_id(titles: list[str], texts: list[str]) -> str | None:
    found = find_column(titles, "id") or (titles[0] if _ENDS_IN_ID.search(titles[0]) else None)
    return None if found in texts else found


def mention_table(documents: Iterable[Document]) -> pa.Table:
    return pa.concat_tables(mention_tables(documents, clustered=False))


def mention_tables(documents: Iterable[Document], clustered: bool) -> Iterator[pa.Table]:
    """A row for each mention, in one part or more, so that a stream is never held whole."""
    waiting = iter(documents)
    first = list(islice(waiting, 1))
    sources = [(column, pa.string()) for key, column in _SOURCE_COLUMNS.items() if first and key in first[0]]
    schema = pa.schema([*_MENTION_COLUMNS, *(_CLUSTER_COLUMNS if clustered else ()), *sources])
    for row in count(0, _DOCUMENTS_A_PART):
        yield _part(chain(first, islice(waiting, _DOCUMENTS_A_PART - 1)), schema, row)
        if not (first := list(islice(waiting, 1))):
            return


def _part(documents: Iterable[Document], schema: pa.Schema, first_row: int) -> pa.Table:
    """`row` is the document's place in the input, from `first_row`."""
    columns: dict[str, list] = {name: [] for name in schema.names}
    for row, document in enumerate(documents, first_row):
        origin = {
            "row": row,
            "id": storable(cell_text(document.get("id", row + 1))),
            "source_file": storable(cell_text(document.get("source_file"))),
        }
        for mention in document["mentions"]:
            values = mention | origin | {"text": storable(mention["text"])}
            values |= _within_cell(mention, document.get("text_cells"))
            for name, column in columns.items():
                column.append(values.get(name))
    return pa.table(columns, schema)


def _within_cell(mention: dict[str, Any], cells: Any) -> dict[str, Any]:
    """The table does not show the joined text, so its offsets count in the cell."""
    for cell in cells if isinstance(cells, list) else ():
        match cell:
            case {"column": str(column), "start": int(start), "end": int(end)} if start <= mention["start"] < end:
                return {"source_column": column, "start": mention["start"] - start, "end": mention["end"] - start}
    return {}
