"""The stored rows: finding them, putting them in and taking them out."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from sameas.clustering.live.storage.database import Database
from sameas.formats.arrays import string_array
from sameas.formats.tables.formulas import unguarded
from sameas.runtime.text_hashing import text_hashes

UNPLACED = -1
"""The cluster of a row that has just been put in."""


class Row(NamedTuple):
    number: int
    key: int
    file: str
    checksum: int
    record: int
    cluster: int
    confidence: float
    id: str
    cells: str


class Contents(NamedTuple):
    """Of some rows that are to be stored, by column."""

    files: Sequence[str]
    ids: Sequence[str]
    cells: Sequence[str]
    records: Sequence[int]
    sources: Sequence[int]
    clusters: Sequence[int]
    confidence: Sequence[float]


def keys_of(ids: pa.Array | Sequence[str]) -> list[int]:
    """Rows are found by a hash, so that a removed row's id is in no index."""
    return text_hashes(unguarded(ids if isinstance(ids, pa.Array) else string_array(ids))).tolist()


def checksum_of(cells: str) -> int:
    return zlib.crc32(cells.encode())


@dataclass(frozen=True)
class Table:
    database: Database

    def where(self, condition: str, *values: object) -> list[Row]:
        columns = "row, key, file, checksum, record, cluster, confidence, id, cells"
        query = f"SELECT {columns} FROM rows JOIN texts USING (text) WHERE {condition} ORDER BY row"
        return list(map(Row._make, self.database.all(query, *values)))

    def called(self, row_id: str) -> list[Row]:
        """Files may share an id."""
        return self.where("key = ?", *keys_of([row_id]))

    def members(self, clusters: list[int]) -> list[int]:
        return self.database.column("SELECT row FROM rows WHERE cluster IN ?", clusters)

    def put(self, numbers: Sequence[int], contents: Contents) -> list[int]:
        """Replace the rows with these numbers, and add a row for each 0. Gives every row's number."""
        files, ids, cells, *others = contents
        self._erase_texts([number for number in numbers if number])
        texts = self.database.take_numbers("next_text", len(numbers))
        numbers = [number or text for number, text in zip(numbers, texts, strict=True)]
        self.database.each("INSERT INTO texts VALUES (?, ?, ?)", zip(texts, ids, cells, strict=True))
        rows = zip(numbers, keys_of(ids), files, texts, map(checksum_of, cells), *others, strict=True)
        self.database.each("INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        return numbers

    def take_out(self, numbers: list[int]) -> None:
        self._erase_texts(numbers)
        self.database.all("DELETE FROM rows WHERE row IN ?", numbers)

    def _erase_texts(self, numbers: list[int]) -> None:
        if numbers:
            texts = self.database.column("SELECT text FROM rows WHERE row IN ?", numbers)
            self.database.erase("texts", texts, "id", "cells")
