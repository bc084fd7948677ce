"""Tables of texts in, and tables of mentions out."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.cells import cell_text
from sameas.formats.documents import Document
from sameas.formats.layout import find_column
from sameas.formats.tables import text_column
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


def table_documents(table: pa.Table, column: str, name: str, id: str | None = None) -> Iterator[Document]:
    """A document for each row, with the row's other cells as text.

    Its `id` is from the column `id`; else from one called id, or a first one like `ticket_id`; else its number from 1.
    """
    titles = table.column_names
    found, id_title = _column(titles, column, name), _column(titles, id, name) if id else _usual_id(titles, column)
    # Other columns keep out of the way of the keys that a document gives a meaning to.
    keys = {title: title for title in titles}
    for title in {"text", "mentions", *["id"] * (id_title != "id")} & keys.keys():
        while keys[title] in titles:
            keys[title] += "_column"
    if id_title and id_title == find_column(titles, "id"):
        keys[id_title] = "id"
    keys[found] = "text"
    number = 0
    for batch in table.to_batches(1000):
        for cells in zip(*(text_column(cells).to_pylist() for cells in batch.columns), strict=True):
            number += 1
            document = dict(zip(keys.values(), cells, strict=True))
            yield {"id": document[keys[id_title]] if id_title else str(number)} | document


def _column(titles: list[str], wanted: str, name: str) -> str:
    if (found := find_column(titles, wanted)) is None:
        raise SameasError(f"{name}: there is no column {wanted!r}. Its columns are {', '.join(titles)}.")
    return found


def _usual_id(titles: list[str], text: str) -> str | None:
    found = find_column(titles, "id") or (titles[0] if _ENDS_IN_ID.search(titles[0]) else None)
    return None if found == find_column(titles, text) else found


def mention_table(documents: Iterable[Document], clustered: bool = False, first_row: int = 0) -> pa.Table:
    """`row` is the document's place in the input, from `first_row`."""
    schema = pa.schema([*_MENTION_COLUMNS, *(_CLUSTER_COLUMNS if clustered else ())])
    columns: dict[str, list] = {name: [] for name in schema.names}
    for row, document in enumerate(documents, first_row):
        origin = {"row": row, "id": storable(cell_text(document.get("id", row + 1)))}
        for mention in document["mentions"]:
            values = mention | origin | {"text": storable(mention["text"])}
            for name, column in columns.items():
                column.append(values.get(name))
    return pa.table(columns, schema)


def mention_tables(documents: Iterable[Document], clustered: bool) -> Iterator[pa.Table]:
    """`mention_table` in one part or more, so that a stream is never held whole."""
    waiting = iter(documents)
    for row in count(0, _DOCUMENTS_A_PART):
        first = list(islice(waiting, 1))
        if row and not first:
            return
        yield mention_table(chain(first, islice(waiting, _DOCUMENTS_A_PART - 1)), clustered, row)
