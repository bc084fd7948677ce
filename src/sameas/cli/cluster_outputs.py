"""The files that `sameas cluster` writes."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sameas.errors import SameasError
from sameas.formats.arrays import string_table
from sameas.formats.files import atomic_output, check_destination, format_suffix, refuse_overwrite
from sameas.formats.tables import ReadOptions, check_writable, write_table

if TYPE_CHECKING:
    from sameas.clustering.result import Clustering


@dataclass
class Outputs:
    rows: Path | None
    merged: Path | None
    doubtful: Path | None
    key_map: Path | None
    model: Path | None
    report: Path | None
    summary: Path | None
    guard_formulas: bool

    def __post_init__(self) -> None:
        self.bibliography = self.rows if self.rows and format_suffix(self.rows) in (".bib", ".ris") else None
        if self.bibliography:
            self.rows, self.key_map = None, self.key_map or self.bibliography.with_suffix(".keys.csv")
        elif self.key_map:
            raise SameasError("--key-map goes with a de-duplicated bibliography. Add -o clean.bib or -o clean.ris.")

    @property
    def paths(self) -> list[Path]:
        paths = (self.rows, self.bibliography, self.key_map, self.merged, self.doubtful, self.model, self.report)
        return [path for path in (*paths, self.summary) if path]

    def check(self, files: list[Path], other_inputs: list[Path | None], state: Path | None, add: bool) -> None:
        """Fail before the long work."""
        if self.bibliography and add:
            raise SameasError(
                f"{self.bibliography}: entries are copied from the input files, so give them all and leave out --add."
            )
        for position, path in enumerate(self.paths):
            check_destination(path)
            refuse_overwrite(path, [*files, *other_inputs])
            if state and _is_of_state(path, state):
                raise SameasError(f"{path}: that file is part of the state. Choose another name.")
            if _folded(path) in map(_folded, self.paths[:position]):
                raise SameasError(f"{path}: two results would be written there. Give each its own file.")
        for table in (self.rows, self.merged, self.doubtful, self.key_map):
            check_writable(table)
        if self.bibliography:
            from sameas.formats.bibliographies import check_bibliography_writable

            check_bibliography_writable(files, self.bibliography)

    def write(self, clustering: "Clustering", files: list[Path], options: ReadOptions, rows_to_stdout: bool) -> None:
        if self.bibliography:
            self._write_bibliography(clustering, files, options, self.bibliography)
        elif self.rows or rows_to_stdout:
            write_table(clustering.table, self.rows, self.guard_formulas)
        if self.merged:
            write_table(clustering.merged(), self.merged, self.guard_formulas)
        if self.doubtful:
            write_table(clustering.doubtful(), self.doubtful, self.guard_formulas)
        if self.model:
            clustering.save_model(self.model)
        if self.summary:
            clustering.save_html(self.summary)
        if self.report:
            with atomic_output(self.report) as stream:
                stream.write(_report(clustering).encode())

    def _write_bibliography(
        self, clustering: "Clustering", files: list[Path], options: ReadOptions, path: Path
    ) -> None:
        """Each cluster keeps its fullest entry."""
        from sameas.clustering.merging import fullest_rows
        from sameas.formats.bibliographies import write_deduplicated

        rows = clustering._prepared.rows
        names = rows.files.to_pylist()
        file_of_row = np.array([rows.file_names.index(name) for name in names], np.int64)
        position = np.arange(len(rows)) - np.searchsorted(file_of_row, file_of_row)
        kept = fullest_rows(rows, clustering.clusters)
        keep = [position[kept[file_of_row[kept] == file]].tolist() for file in range(len(files))]
        keys = write_deduplicated(files, keep, path, options)
        keeper = kept[np.unique(clustering.clusters, return_inverse=True)[1]]
        kept_keys = [keys[file_of_row[row]][int(position[row])] for row in keeper]
        key_map = string_table(["file", "old_key", "kept_key"], [names, rows.text("id").to_pylist(), kept_keys])
        write_table(key_map, self.key_map, self.guard_formulas)


def _folded(path: Path) -> Path:
    """Many disks do not tell upper from lower case."""
    return Path(str(path.resolve()).casefold())


def _is_of_state(path: Path, state: Path) -> bool:
    return _folded(path).parent == _folded(state) and _folded(path).name.startswith("state.")


def _report(clustering: "Clustering") -> str:
    sampler = asdict(clustering.report) | {"trace": clustering.report.trace.tolist()}
    report = {
        "rows": len(clustering.clusters),
        "clusters": len(np.unique(clustering.clusters)),
        "columns": [{"columns": field.columns, "kind": field.kind} for field in clustering._prepared.model.fields],
        "ignored": clustering._prepared.ignored,
        "update": clustering.update and asdict(clustering.update),
        "sampler": sampler,
    }
    return json.dumps(report, indent=2, ensure_ascii=False) + "\n"
