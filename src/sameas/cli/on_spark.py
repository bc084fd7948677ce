"""What `sameas cluster` and `sameas link` do with --spark-master."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sameas.errors import SameasError
from sameas.formats.options import ReadOptions
from sameas.runtime.progress import notes, task

if TYPE_CHECKING:
    from sameas.cli.clustering.outputs import Outputs
    from sameas.linking.inputs.files import Inputs

_PANEL = "Apache Spark"

SparkMaster = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="Run on Spark: spark://HOST:7077, yarn, local[*]. An -o with no suffix is then a folder of parts.",
        rich_help_panel=_PANEL,
    ),
]
SparkConf = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="A Spark property. Can be repeated.", rich_help_panel=_PANEL),
]
PartitionSize = Annotated[
    int | None,
    typer.Option(
        min=16, metavar="N", help="The most rows that a task clusters.", show_default="100000", rich_help_panel=_PANEL
    ),
]
SampleSize = Annotated[
    int | None,
    typer.Option(
        min=100,
        metavar="N",
        help="What to fit the model on.",
        show_default="200000 records, 400000 papers",
        rich_help_panel=_PANEL,
    ),
]


def refuse(with_master: bool, **given: object) -> None:
    """Fail if any of these options was given."""
    for name in (name for name, value in given.items() if value):
        cause = "does not work with" if with_master else "goes with"
        fix = "Leave one of them out" if with_master else "Add that, or leave it out"
        raise SameasError(f"--{name.replace('_', '-')} {cause} --spark-master. {fix}.")


def _properties(given: list[str] | None) -> dict[str, str]:
    for text in given or ():
        if "=" not in text:
            raise SameasError(f"--spark-conf {text}: write it as KEY=VALUE, such as spark.executor.memory=4g.")
    return dict(text.split("=", 1) for text in given or ())


def cluster_on_spark(
    master: str,
    properties: list[str] | None,
    files: list[Path],
    read_options: ReadOptions,
    outputs: "Outputs",
    settings: dict[str, Any],
    partition_size: int | None,
    sample_size: int | None,
) -> None:
    from sameas.cli.options.table_files import named_files
    from sameas.spark.clustering import PARTITION_SIZE, Job, task_options
    from sameas.spark.files.chunks import check_places
    from sameas.spark.files.tables import cluster_files
    from sameas.spark.session import spark_session

    if outputs.bibliography:
        raise SameasError(f"{outputs.bibliography}: on Spark the result is a table. End the name in .csv or .parquet.")
    job = Job(task_options(**settings), partition_size or PARTITION_SIZE, sample_size, outputs.model)
    check_places(files, outputs.rows)
    named = named_files(files)
    with spark_session(master, _properties(properties)) as session:
        cluster_files(session, named, read_options, job, outputs.rows, outputs.guard_formulas)


@contextmanager
def linked_on_spark(
    master: str,
    properties: list[str] | None,
    linker: Any,
    settings: dict[str, Any],
    inputs: "Inputs",
    output: Path | None,
    for_the_driver: dict[str, object],
) -> Iterator[Iterable[dict[str, Any]] | None]:
    """The answers in order, or None if executors have written a folder. Options `for_the_driver` need one file."""
    from sameas.spark.files.chunks import check_places, is_folder_of_parts
    from sameas.spark.files.documents import documents_of, link_files, write_folder
    from sameas.spark.session import spark_session

    check_places([file for file in inputs.files if file not in inputs.in_folders], output)
    in_parts = is_folder_of_parts(output)
    if in_parts and (name := next((name for name, value in for_the_driver.items() if value), None)):
        raise SameasError(f"{output}: --{name.replace('_', '-')} needs one file, not a folder. Give the name a suffix.")
    with spark_session(master, _properties(properties)) as session:
        linked = link_files(session, linker, settings, inputs)
        if output is not None and in_parts:
            with task("Linking"):
                write_folder(linked, output)
            notes.info("Wrote %s.", output)
        yield None if in_parts else documents_of(linked)


def linking_on_spark(
    master: str,
    properties: list[str] | None,
    linker: Any,
    settings: dict[str, Any],
    documents: Iterable[dict[str, Any]],
) -> Iterator[dict[str, Any]]:
    """As `linker.link_all`, for documents that the driver has made."""
    from sameas.spark.files.documents import documents_of, link_documents
    from sameas.spark.session import spark_session

    with spark_session(master, _properties(properties)) as session:
        yield from documents_of(link_documents(session, linker, settings, documents))
