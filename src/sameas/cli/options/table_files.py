"""The tables that a command was given: what each is called, and which sheet of it is meant."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sameas.errors import SameasError
from sameas.formats.options import ReadOptions

if TYPE_CHECKING:
    import pyarrow as pa

_SHEET_FOR_EACH = "Give --sheet once for all workbooks, or once for each in their order."


@dataclass(frozen=True)
class TableFiles:
    paths: list[Path]
    sheets: list[str] | None
    """One for all workbooks, or one for each."""
    options: ReadOptions

    @property
    def shared_options(self) -> ReadOptions:
        """The options for readers that take one sheet name for all files."""
        if len(set(self.sheets or ())) > 1:
            raise SameasError("Authors and Spark read the same sheet of every workbook. Give --sheet once.")
        return replace(self.options, sheet=self.sheets[0] if self.sheets else None)

    def read(self) -> "dict[str, pa.Table]":
        from sameas.formats.tables.io import read_table
        from sameas.runtime.progress import task

        sheets = self._sheet_of_each()
        tables = {}
        with task("Reading"):
            for (name, path), sheet in zip(named_files(self.paths, sheets).items(), sheets, strict=True):
                try:
                    tables[name] = read_table(path, replace(self.options, sheet=sheet))
                except SameasError as error:
                    if "sheet" in str(error) and len(self._workbooks()) > max(len(self.sheets or ()), 1):
                        raise SameasError(f"{error} {_SHEET_FOR_EACH}") from error
                    raise
        return tables

    def _workbooks(self) -> list[int]:
        from sameas.formats.detection import SUFFIXES, Format
        from sameas.formats.storage.files import format_suffix

        return [at for at, path in enumerate(self.paths) if SUFFIXES.get(format_suffix(path)) is Format.WORKBOOK]

    def _sheet_of_each(self) -> list[str | None]:
        if not self.sheets or len(self.sheets) == 1:
            return [self.shared_options.sheet] * len(self.paths)
        workbooks = self._workbooks()
        if len(workbooks) != len(self.sheets):
            found = f"--sheet is given {len(self.sheets)} times, and the number of workbooks is {len(workbooks)}."
            raise SameasError(f"{found} {_SHEET_FOR_EACH} To read two sheets of a workbook, name it twice.")
        sheet_at = dict(zip(workbooks, self.sheets, strict=True))
        return [sheet_at.get(at) for at in range(len(self.paths))]


def named_files(files: list[Path], sheets: list[str | None] | None = None) -> dict[str, Path]:
    """Each file under its own name; under its path where two have one name; as FILE#SHEET if it is read twice."""
    from sameas.formats.storage.files import display_name, format_suffix

    sheets = sheets or [None] * len(files)
    places = [Path(file).resolve() for file in files]
    for (path, _), times in Counter(zip(places, sheets, strict=True)).items():
        if times > 1:
            other = ", or give --sheet twice to read two of its sheets" if format_suffix(path) == ".xlsx" else ""
            raise SameasError(f"{path}: the file is given twice. Give it once{other}.")
    names, readings = [Path(file).name for file in files], Counter(places)
    namesakes = Counter(Path(file).name for file in dict(zip(places, files, strict=True)).values())
    return {
        display_name(name if namesakes[name] == 1 else file) + f"#{sheet}" * (readings[place] > 1): file
        for file, name, place, sheet in zip(files, names, places, sheets, strict=True)
    }
