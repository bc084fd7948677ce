"""`sameas train cluster`."""

from pathlib import Path
from typing import Annotated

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
from sameas.cli.options.tables import Encoding, HeaderRow, Separator, Sheets
from sameas.cli.terminal import Quiet, Threads, reporting
from sameas.runtime.progress import notes


def train_cluster(
    files: Files,
    labels: Annotated[
        Path,
        typer.Option(metavar="FILE", help="For some rows: id,cluster; pairs as left,right,match; or review decisions."),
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
    sheets: Sheets = None,
    encoding: Encoding = None,
    separator: Separator = None,
    header_row: HeaderRow = None,
    threads: Threads = None,
    quiet: Quiet = False,
) -> None:
    """Learn what a match looks like from labelled rows or pairs, for `sameas cluster --model`."""
    from sameas.clustering.clusterer import Clusterer
    from sameas.clustering.constraints.decisions import holds_decisions
    from sameas.clustering.constraints.labels import Given
    from sameas.formats.storage.files import check_destination, refuse_overwrite
    from sameas.formats.tables.io import ReadOptions, read_table

    check_destination(output)
    refuse_overwrite(output, [*files, labels, model])
    inputs = TableFiles(files, sheets, ReadOptions(encoding=encoding, separator=separator, header_row=header_row))
    with reporting(quiet):
        if rows_are is RowsAre.AUTHORS:
            from sameas.clustering.domains.authors.clusterer import AuthorClusterer

            refuse_options(rows_are, key=key, entity=entity != "auto", kind=kinds)
            authors = AuthorClusterer(
                model, id=id_column, ignore=ignore or (), distinct_within=distinct_within, threads=threads
            )
            authors._fit(files, Given(str(labels), read_table(labels)), inputs.shared_options).save(output)
            notes.info("Wrote %s. Use it with: sameas cluster FILE --as authors --model %s", output, output)
            return
        tables = inputs.read()
        clusterer = Clusterer(
            model,
            id=id_column,
            ignore=ignore or (),
            key=key or (),
            entity=entity,
            kind=kinds or (),
            distinct_within=distinct_within,
            threads=threads,
        )
        given = labels if holds_decisions(labels) else Given(str(labels), read_table(labels))
        clusterer.fit(tables, given).save(output)
        notes.info("Wrote %s. Use it with: sameas cluster FILE --model %s", output, output)
