"""Clustering a table in Spark: its options, and which stages they call for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame

from sameas.clustering.domains.records.clusterer import Clusterer
from sameas.clustering.domains.records.domain import RecordDomain
from sameas.clustering.model.file import save_model
from sameas.clustering.rows import free_name
from sameas.errors import SameasError
from sameas.formats.storage.files import StrPath, check_destination
from sameas.inference.settings import require_count
from sameas.spark.frames import by_position, check_frame, numbered, plain_errors
from sameas.spark.inputs import Input, frame_input, numbered_clusters

PARTITION_SIZE = 100_000
_SMALLEST_SIZE = 16
_ROWS_SEEN = 1000


@dataclass(frozen=True)
class Options:
    rows_are: str = "records"
    model: StrPath | None = None
    id: str | None = None
    ignore: list[str] = field(default_factory=list)
    key: list[str] = field(default_factory=list)
    entity: str = "auto"
    kind: Mapping[str, str] | Iterable[str] = ()
    distinct_within: str | None = None
    strictness: float = 0.0
    sampling: str = "auto"
    seed: int = 0
    partition_size: int = PARTITION_SIZE
    sample_size: int | None = None
    save_model: StrPath | None = None

    def __post_init__(self) -> None:
        """So that a slip is found before any job runs."""
        if self.rows_are not in ("records", "authors"):
            raise SameasError(f"as_ must be 'records' or 'authors', not {self.rows_are!r}.")
        if self.rows_are == "authors" and (self.key or self.distinct_within or self.kind or self.entity != "auto"):
            raise SameasError(
                "On Spark, key, entity, kind and distinct_within are for records. Leave them out for authors."
            )
        require_count("partition_size", self.partition_size, _SMALLEST_SIZE)
        if self.sample_size is not None:
            require_count("sample_size", self.sample_size, 100)
        check_destination(self.save_model)
        self.clusterer()

    def clusterer(self) -> Any:
        common: dict[str, Any] = {"strictness": self.strictness, "sampling": self.sampling, "seed": self.seed}
        common |= {"id": self.id, "ignore": self.ignore}
        if self.rows_are == "records":
            common |= {"key": self.key, "entity": self.entity, "kind": self.kind}
            return Clusterer(self.model, distinct_within=self.distinct_within, **common)
        from sameas.clustering.domains.authors.clusterer import AuthorClusterer

        return AuthorClusterer(self.model, **common)


def _records(given: Input, options: Options) -> DataFrame:
    from sameas.spark.records.pipeline import cluster_records

    domain = RecordDomain(given.header.blank_rows(), options.clusterer().options)
    assigned, model = cluster_records(given, domain, options.partition_size, options.sample_size)
    if options.save_model:
        save_model(model, options.save_model)
    return assigned


def _authors(given: Input, options: Options) -> DataFrame:
    from sameas.clustering.domains.authors.encoding.columns import find_columns
    from sameas.clustering.domains.authors.encoding.paper_tables import holds_papers
    from sameas.spark.authors import cluster_authors

    rows, clusterer = given.header.blank_rows(), options.clusterer()
    ignored = {rows.column_name(name, "to ignore") for name in options.ignore} | {rows.id_column}
    if holds_papers(given.header.rows(given.frame.limit(_ROWS_SEEN).toArrow()).table):
        raise SameasError(
            f"{rows.described}: each row is a paper, and Spark takes one author a row. "
            "Give each author a row, under 'name', or run without Spark."
        )
    columns = find_columns([name for name in given.header.names if name not in ignored], rows.described)
    assigned = cluster_authors(given, columns, clusterer.options.settings, options.partition_size, options.sample_size)
    if options.save_model:
        clusterer.save(options.save_model)
    return assigned


def assign(given: Input, options: Options) -> DataFrame:
    """`row, cluster, confidence`."""
    if not given.count:
        return given.frame.sparkSession.createDataFrame([], "row long, cluster long, confidence double")
    return numbered_clusters((_records if options.rows_are == "records" else _authors)(given, options))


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
    ignored, keys = ([names] if isinstance(names, str) else list(names) for names in (ignore, key))
    options = Options(
        *(as_, model, id, ignored, keys, entity, kind, distinct_within, strictness, sampling, seed),
        *(partition_size, sample_size, save_model),
    )
    added = [free_name(name, frame.columns) for name in ("cluster", "confidence")]
    with plain_errors():
        rows, count = numbered(by_position(frame), "row")
        assigned = assign(frame_input(rows, frame.columns, count, id, ignored), options)
    return rows.join(assigned, "row").orderBy("row").drop("row").toDF(*frame.columns, *added)
