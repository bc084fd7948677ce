"""Files as numbered chunks of bytes, which Spark moves about without giving their values types of its own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from sameas.errors import SameasError
from sameas.formats.storage.files import atomic_folder, check_folder, format_suffix, is_stream, open_binary
from sameas.formats.tables.databases.places import DatabaseTable
from sameas.spark.frames import kept

CHUNK = "file int, chunk int, rows long, data binary, head binary"
Chunk = tuple[int, bytes, bytes]
"""The number of rows, the rows as bytes, and a small head for the driver: a few rows, or warnings."""

_SCHEMA = pa.schema(
    {"file": pa.int32(), "chunk": pa.int32(), "rows": pa.int64()} | dict.fromkeys(["data", "head"], pa.binary())
)


def check_places(paths: Sequence[Path], output: Path | None) -> None:
    """Check the inputs and the output before Spark starts."""
    for place in (*paths, output):
        if isinstance(place, DatabaseTable):
            raise SameasError(f"{place}: on Spark, the commands take files. Read it by JDBC, and call sameas.spark.")
    if output is not None and is_folder_of_parts(output):
        check_folder(output, r"(part-\S+ ?)+")
    for path in paths:
        if str(path) == "-" or is_stream(path):
            raise SameasError(f"{path}: executors cannot read a pipe. Save it as a file that they can reach.")
        with open_binary(path):
            pass


def read_chunks(
    session: SparkSession, paths: Sequence[Path], read: Callable[[int, Path], Iterable[Chunk]]
) -> DataFrame:
    """CHUNK. One task reads a whole file, so many small files are read sooner than one large one."""
    folder = Path.cwd()

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for file in (file for batch in batches for file in batch["id"].to_pylist()):
            if not (path := folder / paths[file]).exists():
                raise SameasError(f"{path}: an executor cannot find this file. Put it where every machine can.")
            for number, chunk in enumerate(read(file, path)):
                yield pa.record_batch([[value] for value in (file, number, *chunk)], _SCHEMA)

    tasks = min(len(paths), 4 * session.sparkContext.defaultParallelism)
    return kept(session.range(len(paths), numPartitions=tasks).mapInArrow(run, CHUNK))


def spread(chunks: DataFrame) -> DataFrame:
    """A few chunks a task, since Spark hands a task thousands of rows at once however large they are."""
    return chunks.repartition(chunks.count() // 2 + 1, "file", "chunk")


def in_order(results: DataFrame) -> Iterator[bytes]:
    """The `data` of each chunk, which the driver holds a few at a time."""
    results = kept(results.select("file", "chunk", "data"))
    ordered = results.repartitionByRange(results.count() // 8 + 1, "file", "chunk").sortWithinPartitions(
        "file", "chunk"
    )
    for row in ordered.toLocalIterator(prefetchPartitions=True):
        yield bytes(row["data"])


def is_folder_of_parts(output: Path | None) -> bool:
    return output is not None and str(output) != "-" and not is_stream(output) and not format_suffix(output)


def write_parts(results: DataFrame, output: Path, suffix: str, write: Callable[[bytes, Path], None]) -> None:
    """Executors write a file for each chunk. The folder gets its name only when all are there."""

    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for row in (row for batch in batches for row in batch.to_pylist()):
            if not draft.is_dir():
                raise SameasError(
                    f"{output.absolute().parent}: an executor cannot find this folder. Write where every machine can."
                )
            name = f"part-{row['file']:06}-{row['chunk']:06}{suffix}"
            write(row["data"], draft / name)
            yield pa.record_batch({"name": [name]})

    with atomic_folder(output) as draft:
        written = {row["name"] for row in results.mapInArrow(run, "name string").collect()}
        for leftover in {entry.name for entry in draft.iterdir()} - written:  # from a task that was killed
            (draft / leftover).unlink()
