"""`sameas link` on Spark."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from sameas.formats.documents import Document, write_documents
from sameas.formats.options import ReadOptions
from sameas.linking.inputs import input_documents
from sameas.linking.linker import Linker
from sameas.linking.workers import batches_of
from sameas.spark.files.chunks import Chunk, in_order, read_chunks, spread, write_parts
from sameas.spark.shipping import received, ship

_CHARACTERS_A_CHUNK = 1_000_000


def link_files(
    session: SparkSession,
    linker: Linker,
    settings: dict[str, Any],
    paths: Sequence[Path],
    text_column: str | None,
    options: ReadOptions,
    sources: Path | None,
    id: str | None,
) -> DataFrame:
    """Chunks of linked documents, as JSON."""
    shipped, sources = ship(session.sparkContext, linker, settings), sources and sources.absolute()

    def read(file: int, path: Path) -> Iterator[Chunk]:
        # A plain text's id is its path as the user wrote it.
        documents = (
            document | {"id": str(paths[file])} if document.get("id") == str(path) else document
            for document in input_documents(path, text_column, options, sources, id)
        )
        for some in batches_of(documents, _CHARACTERS_A_CHUNK):
            yield len(some), json.dumps(some, default=str).encode(), b""

    def link(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for row in range(len(batch)):
                linked = json.dumps(list(received(shipped).link_all(json.loads(batch["data"][row].as_py()))))
                yield batch.slice(row, 1).select(["file", "chunk"]).append_column("data", [linked.encode()])

    return spread(read_chunks(session, paths, read)).mapInArrow(link, "file int, chunk int, data binary")


def documents_of(linked: DataFrame) -> Iterator[Document]:
    for data in in_order(linked):
        yield from json.loads(data)


def write_folder(linked: DataFrame, output: Path) -> None:
    write_parts(linked, output, ".jsonl", lambda data, path: write_documents(json.loads(data), path))
