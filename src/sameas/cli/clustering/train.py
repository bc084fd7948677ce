"""`sameas train cluster`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sameas.cli.options.clustering import (
    As,
    DistinctWithin,
    Entity,
    EntityChoice,
    Files,
    IdColumn,
    Ignore,
    Key,
    Kinds,
    ModelFile,
    RowsAre,
    refuse_options,
)
from sameas.cli.options.table_files import TableFiles
from sameas.cli.options.tables import Encoding, HeaderRow, Queries, Separator, Sheets, Tables
from sameas.cli.terminal import Quiet, Threads, reporting
from sameas.formats.tables.databases.places import chosen_tables
from sameas.runtime.progress import notes


def train_cluster(
    files: Files,
    labels: Annotated[
        Path,
        typer.Option(metavar="FILE", help="id,cluster; pairs as left,right,match; an audit's answers; or decisions."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Write the model here, as JSON.")],
    rows_are: As = RowsAre.RECORDS,
    id_column: IdColumn = None,
    ignore: Ignore = None,
    key: Key = None,
    entity: Entity = EntityChoice.AUTO,
    kinds: Kinds = None,
    distinct_within: DistinctWithin = None,
    model: ModelFile = None,
    tables: Tables = None,
    queries: Queries = None,
    sheets: Sheets = None,
    encoding: Encoding = None,
    separator: Separator = None,
    header_row: HeaderRow = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Learn what a match looks like from labelled rows or pairs, for `sameas cluster --model`."""
    from sameas.clustering.domains.records.clusterer import Clusterer
    from sameas.formats.storage.files import check_destination, refuse_overwrite
    from sameas.formats.tables.io import ReadOptions

    files = chosen_tables(files, tables, queries)
    check_destination(output)
    refuse_overwrite(output, [*files, labels, model])
    inputs = TableFiles(files, sheets, ReadOptions(encoding=encoding, separator=separator, header_row=header_row))
    with reporting(quiet):
        shared: dict[str, Any] = {"id": id_column, "ignore": ignore or (), "distinct_within": distinct_within}
        if rows_are is RowsAre.AUTHORS:
            from sameas.clustering.domains.authors.clusterer import AuthorClusterer

            refuse_options(rows_are, key=key, entity=entity != "auto", kind=kinds)
            authors = AuthorClusterer(model, **shared, threads=threads)
            authors.fit(files, labels, read_options=inputs.shared_options).save(output)
        else:
            clusterer = Clusterer(model, **shared, key=key or (), entity=entity, kind=kinds or (), threads=threads)
            clusterer.fit(inputs.read(), labels).save(output)
        flag = " --as authors" * (rows_are is RowsAre.AUTHORS)
        notes.info("Wrote %s. Use it with: sameas cluster FILE%s --model %s", output, flag, output)
