"""The files that `sameas cluster` writes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.formats.storage.files import check_destination, format_suffix, is_stream, refuse_overwrite
from sameas.formats.tables.io import check_writable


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
    merging: dict[str, Any]
    """The options of `Clustering.merged` that were given."""

    def __post_init__(self) -> None:
        if self.merging and not self.merged:
            raise SameasError(f"--{next(iter(self.merging))} goes with merged records. Add --merged FILE.")
        self.file = self.rows if isinstance(self.rows, Path) else None
        """Where the rows go, unless that is a database."""
        self.bibliography = self.file if self.file and format_suffix(self.file) in (".bib", ".ris") else None
        if self.bibliography:
            self.rows, self.key_map = None, self.key_map or self.bibliography.with_suffix(".keys.csv")
        elif self.key_map:
            raise SameasError("--key-map goes with a de-duplicated bibliography. Add -o clean.bib or -o clean.ris.")

    @property
    def paths(self) -> list[Path]:
        paths = (self.rows, self.bibliography, self.key_map, self.merged, self.doubtful, self.model, self.report)
        return [path for path in (*paths, self.summary) if path]

    @property
    def checkpoint(self) -> Path | None:
        """The default folder for the finished work of a run on authors."""
        return self.file.with_name(f"{self.file.name}.checkpoint") if self.file and not is_stream(self.file) else None

    def check(self, files: list[Path], other_inputs: list[Path | None], state: Path | None, add: bool) -> None:
        """Fail before the long work."""
        if self.bibliography and add:
            raise SameasError(
                f"{self.bibliography}: entries are copied from the input files, so give them all and leave out --add."
            )
        tables, inputs = (self.rows, self.merged, self.doubtful, self.key_map), [*files, *other_inputs]
        for position, path in enumerate(self.paths):
            if path in tables:
                check_writable(path, inputs)
            else:
                check_destination(path)
                refuse_overwrite(path, inputs)
            if state and _is_of_state(path, state):
                raise SameasError(f"{path}: that file is part of the state. Choose another name.")
            if _folded(path) in map(_folded, self.paths[:position]):
                raise SameasError(f"{path}: two results would be written there. Give each its own file.")
        if self.bibliography:
            from sameas.formats.bibliographies import check_bibliography_writable

            check_bibliography_writable(files, self.bibliography)


def _folded(path: Path) -> Path:
    """Many disks do not tell upper from lower case."""
    return Path(str(Path(path).resolve()).casefold())


def _is_of_state(path: Path, state: Path) -> bool:
    return _folded(path).parent == _folded(state) and _folded(path).name.startswith("state.")
