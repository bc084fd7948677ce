"""Writing a bibliography without its duplicates."""

from pathlib import Path

import numpy as np

from sameas.cli.options.table_files import TableFiles
from sameas.clustering.results.representatives import fullest_rows
from sameas.clustering.results.result import Result
from sameas.formats.arrays import string_table
from sameas.formats.bibliographies import write_deduplicated
from sameas.formats.tables.io import write_table


def write_bibliography(clustering: Result, files: TableFiles, path: Path, map_path: Path | None, guard: bool) -> None:
    """Each cluster keeps its fullest entry, which takes over the notes, files and keywords of the others."""
    rows = clustering.found.rows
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
    write_table(key_map, map_path, guard)
