"""`sameas link` on Spark."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from sameas.formats.documents.io import Document, write_documents
from sameas.linking.inputs.files import Inputs
from sameas.linking.linker import Linker
from sameas.linking.workers import batches_of
from sameas.runtime.progress import notes
from sameas.spark.files.chunks import Chunk, in_order, read_chunks, spread, write_parts
from sameas.spark.shipping import received, ship

_CHARACTERS_A_CHUNK = 1_000_000
_CHUNK = "file int, chunk int, data binary"


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextmanager
def _collected_warnings() -> Iterator[list[str]]:
    """Collect an executor's warnings, such as that a file was left out, for the driver to show."""
    handler, level = _Warnings(), notes.level
    notes.addHandler(handler)
    notes.setLevel(logging.WARNING)
    try:
        yield handler.messages
    finally:
        notes.removeHandler(handler)
        notes.setLevel(level)


def _read(session: SparkSession, inputs: Inputs) -> DataFrame:
    """Chunks of documents, as JSON."""
    inputs = replace(inputs, sources=inputs.sources and inputs.sources.absolute())

    def read(file: int, path: Path) -> Iterator[Chunk]:
        with _collected_warnings() as warnings:
            for some in batches_of(inputs.documents(inputs.files[file], path), _CHARACTERS_A_CHUNK):
                yield len(some), json.dumps(some, default=str).encode(), b""
        if warnings:
            yield 0, b"", json.dumps(warnings).encode()

    chunks = read_chunks(session, inputs.files, read)
    listed = sorted(chunks.drop("data").collect())
    for message in (message for chunk in listed if chunk["head"] for message in json.loads(chunk["head"])):
        notes.warning(message)
    inputs.check_count(sum(chunk["rows"] for chunk in listed))
    return chunks.where("rows > 0")


def link_files(session: SparkSession, linker: Linker, settings: dict[str, Any], inputs: Inputs) -> DataFrame:
    """Chunks of linked documents, as JSON."""
    return _link(session, linker, settings, _read(session, inputs))


def link_documents(
    session: SparkSession, linker: Linker, settings: dict[str, Any], documents: Iterable[Document]
) -> DataFrame:
    """The same for documents that the driver holds."""
    batches = enumerate(batches_of(documents, _CHARACTERS_A_CHUNK))
    chunks = [(0, number, json.dumps(batch).encode()) for number, batch in batches]
    return _link(session, linker, settings, session.createDataFrame(chunks, _CHUNK))


def _link(session: SparkSession, linker: Linker, settings: dict[str, Any], chunks: DataFrame) -> DataFrame:
    shipped = ship(session.sparkContext, linker, settings)

    def link(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for row in range(len(batch)):
                linked = json.dumps(list(received(shipped).link_all(json.loads(batch["data"][row].as_py()))))
                yield batch.slice(row, 1).select(["file", "chunk"]).append_column("data", [linked.encode()])

    return spread(chunks).mapInArrow(link, _CHUNK)


def documents_of(linked: DataFrame) -> Iterator[Document]:
    for data in in_order(linked):
        yield from json.loads(data)


def write_folder(linked: DataFrame, output: Path) -> None:
    write_parts(linked, output, ".jsonl", lambda data, path: write_documents(json.loads(data), path))
