"""`sameas cluster` for whole rows."""

from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sameas.cli.clustering import cluster_view
from sameas.cli.clustering.outputs import Outputs
from sameas.cli.options.table_files import TableFiles
from sameas.cli.terminal import wants_readable_view
from sameas.clustering.results.clustering import Clustering
from sameas.clustering.results.representatives import fullest_rows
from sameas.formats.arrays import string_table
from sameas.formats.tables.io import write_table


def cluster_records(
    running: AbstractContextManager[Clustering],
    files: TableFiles,
    outputs: Outputs,
    explain: tuple[str, str] | None,
    quiet: bool,
) -> None:
    with running as clustering:
        explanation = clustering.explain(*explain) if explain else None
        wants_rows = not (outputs.rows or outputs.bibliography or explain)
        shown = wants_rows and wants_readable_view()
        if not quiet:
            cluster_view.say_columns(clustering._prepared)
        if outputs.bibliography:
            _write_bibliography(clustering, files, outputs.bibliography, outputs)
        if outputs.summary:
            clustering.save_html(outputs.summary)
        outputs.write(clustering, lambda: _report(clustering), rows_to_stdout=wants_rows and not shown)
        if explanation:
            cluster_view.show_explanation(explanation)
        elif shown:
            cluster_view.show_clusters(clustering)
    if not quiet:
        cluster_view.say_summary(clustering, outputs)


def _write_bibliography(clustering: Clustering, files: TableFiles, path: Path, outputs: Outputs) -> None:
    """Each cluster keeps its fullest entry, which takes over the notes, files and keywords of the others."""
    from sameas.formats.bibliographies import write_deduplicated

    rows = clustering._prepared.rows
    names = rows.files.to_pylist()
    file_of_row = np.array([rows.file_names.index(name) for name in names], np.int64)
    position = np.arange(len(rows)) - np.searchsorted(file_of_row, file_of_row)
    kept = fullest_rows(rows, clustering.clusters)
    keep = [position[kept[file_of_row[kept] == file]].tolist() for file in range(len(files.paths))]
    keeper = kept[np.unique(clustering.clusters, return_inverse=True)[1]]
    places = list(zip(file_of_row.tolist(), position.tolist(), strict=True))
    keepers = [places[row] for row in keeper]
    dropped = {place: other for place, other in zip(places, keepers, strict=True) if place != other}
    keys = write_deduplicated(files.paths, keep, path, files.options, dropped)
    kept_keys = [keys[file][row] for file, row in keepers]
    key_map = string_table(["file", "old_key", "kept_key"], [names, rows.text("id").to_pylist(), kept_keys])
    write_table(key_map, outputs.key_map, outputs.guard_formulas)


def _report(clustering: Clustering) -> dict[str, Any]:
    sampler = asdict(clustering.report) | {"trace": clustering.report.trace.tolist()}
    return {
        "rows": len(clustering.clusters),
        "clusters": len(np.unique(clustering.clusters)),
        "entity": clustering._prepared.model.entity,
        "columns": [{"columns": columns, "kind": kind.name} for columns, kind in clustering._prepared.model.fields],
        "ignored": clustering._prepared.ignored,
        "update": clustering.update and asdict(clustering.update),
        "sampler": sampler,
    }
