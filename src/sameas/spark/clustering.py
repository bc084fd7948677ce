"""Clustering a table in Spark."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domains.authors.clusterer import AuthorClusterer
from sameas.clustering.domains.authors.domain import AuthorOptions
from sameas.clustering.domains.records.clusterer import Clusterer
from sameas.clustering.domains.records.domain import RecordOptions
from sameas.clustering.pipeline import find_clusters
from sameas.errors import SameasError
from sameas.formats.storage.files import StrPath, check_destination
from sameas.formats.tables.layout import free_name
from sameas.inference.settings import require_count
from sameas.spark.authors.domain import SparkAuthors
from sameas.spark.frames import by_position, check_frame, numbered, plain_errors
from sameas.spark.inputs import Input, frame_input
from sameas.spark.records.domain import SparkRecords

PARTITION_SIZE = 100_000


@dataclass(frozen=True)
class Job:
    """One machine's options, and the three that Spark adds. They are checked before Spark does any work."""

    options: RecordOptions | AuthorOptions
    partition_size: int = PARTITION_SIZE
    sample_size: int | None = None
    save_model: StrPath | None = None

    def __post_init__(self) -> None:
        require_count("partition_size", self.partition_size, 16)
        if self.sample_size is not None:
            require_count("sample_size", self.sample_size, 100)
        check_destination(self.save_model)

    def assign(self, given: Input) -> DataFrame:
        """`row, cluster, confidence`, with the clusters counted from 1 in order of their first rows."""
        if not given.row_count:
            return given.frame.sparkSession.createDataFrame([], "row long, cluster long, confidence double")
        domain: Any = SparkAuthors if isinstance(self.options, AuthorOptions) else SparkRecords
        rows, save_model = find_clusters(
            domain(given, self.partition_size, self.sample_size, self.options), Constraints.none(given.row_count)
        )
        if self.save_model:
            save_model(self.save_model)
        numbers = numbered(rows.groupBy("cluster").agg(sql.min("row").alias("first")).orderBy("first"), "number")[0]
        return rows.join(numbers, "cluster").select("row", sql.col("number").alias("cluster"), "confidence")


def task_options(as_: str, *, key: Any, entity: str, kind: Any, **common: Any) -> RecordOptions | AuthorOptions:
    """From the arguments of `Clusterer`. A task has one core."""
    if as_ == "records":
        return Clusterer(key=key, entity=entity, kind=kind, threads=1, **common).options
    if as_ != "authors":
        raise SameasError(f"as_ must be 'records' or 'authors', not {as_!r}.")
    if key or kind or entity != "auto" or common["distinct_within"]:
        raise SameasError(
            "On Spark, key, entity, kind and distinct_within are for records. Leave them out for authors."
        )
    return AuthorClusterer(threads=1, **common).options


def cluster(
    frame: DataFrame,
    *,
    as_: str = "records",
    model: StrPath | None = None,
    id: str | None = None,
    ignore: str | Iterable[str] = (),
    key: str | Iterable[str] = (),
    entity: str = "auto",
    kind: Mapping[str, str] | Iterable[str] = (),
    distinct_within: str | None = None,
    strictness: float = 0.0,
    sampling: str = "auto",
    seed: int = 0,
    partition_size: int = PARTITION_SIZE,
    sample_size: int | None = None,
    save_model: StrPath | None = None,
) -> DataFrame:
    """Every row once, in order and untouched, with `cluster` and `confidence`. The work is done before it returns.

    as_: "records", or "authors" for one author mention a row.
    partition_size: the most rows that a task clusters at once.
    sample_size: the records that the model is fitted on (200,000), or the papers that give topics (400,000).
    save_model: where on the driver to write the model.

    The other options are those of `sameas.Clusterer`. Paths are the driver's.
    """
    check_frame(frame)
    common: dict[str, Any] = {"model": model, "id": id, "ignore": ignore, "distinct_within": distinct_within}
    common |= {"strictness": strictness, "sampling": sampling, "seed": seed}
    job = Job(task_options(as_, key=key, entity=entity, kind=kind, **common), partition_size, sample_size, save_model)
    added = [free_name(name, frame.columns) for name in ("cluster", "confidence")]
    with plain_errors():
        rows, count = numbered(by_position(frame), "row")
        assigned = job.assign(frame_input(rows, frame.columns, count, id, job.options.ignore))
    return rows.join(assigned.hint("merge"), "row").orderBy("row").drop("row").toDF(*frame.columns, *added)
