"""A review on disk: its table, how that is read and clustered, and the decisions."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from sameas.formats.detection import SUFFIXES
from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import atomic_output, format_suffix
from sameas.formats.storage.versions import REVIEW, checksum, is_altered
from sameas.server.messages import Refusal

if TYPE_CHECKING:
    import pyarrow as pa

_SECONDS_FOR_LOCK = 5


class Options(BaseModel):
    """A review's options, which mean the same as those of `sameas cluster`."""

    name: str = Field("table.csv", min_length=1, max_length=255, description="For display, and to tell the format.")
    rows_are: Literal["records", "authors"] = "records"
    id: str | None = None
    ignore: list[str] = []
    distinct_within: str | None = None
    strictness: float = Field(default=0, ge=-50, le=50)
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = Field(default=None, ge=0, le=1_000_000)

    @property
    def suffix(self) -> str:
        """The only part of the uploaded file's name that is used in a path."""
        suffix = format_suffix(self.name)
        return suffix if suffix in SUFFIXES else ""

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(
            sheet=self.sheet, encoding=self.encoding, separator=self.separator, header_row=self.header_row
        )

    def review_id(self, table: Path) -> str:
        """The same for the same rows under the same ids, so that uploading a table again resumes its review."""
        with table.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        # Listed one by one, so that a new reading option changes no stored review's id.
        options = [self.suffix, self.id, self.sheet, self.encoding, self.separator, self.header_row]
        options += [self.rows_are] * (self.rows_are != "records")
        digest.update(json.dumps(options).encode())
        return digest.hexdigest()[:16]


class Run(BaseModel):
    """What is needed to reproduce a review's clusters."""

    options: Options
    obeyed: int = 0
    """How many decisions the run took as constraints. Later decisions are applied to its clusters afterwards."""
    is_trained: bool = False
    rows: int = 0


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def run_file(self) -> Path:
        """It exists once the table has been clustered."""
        return self.path / "review.json"

    @property
    def decisions_file(self) -> Path:
        return self.path / "decisions.json"

    @property
    def model_file(self) -> Path:
        return self.path / "model.json"

    def table_file(self, options: Options) -> Path:
        return self.path / f"table{options.suffix}"

    def lock(self) -> FileLock:
        lock = FileLock(self.path / "lock", thread_local=False)
        try:
            lock.acquire(_SECONDS_FOR_LOCK)
        except Timeout:
            raise Refusal(409, "Another `sameas serve` has this review open. Use that one, or stop it.") from None
        return lock

    def make_private(self) -> None:
        """Restrict the folder to its owner, and its files too, so that they stay private when copied or moved."""
        with suppress(OSError):  # a disk without permissions
            self.path.chmod(0o700)
            for file in self.path.iterdir():
                if file.is_file():
                    file.chmod(0o600)

    def load_run(self) -> Run:
        try:
            stored = json.loads(self.run_file.read_bytes())
            if REVIEW.is_of(stored) and not is_altered(stored):
                REVIEW.check_version(stored, self.run_file)
                return Run(**stored)
        except FileNotFoundError:
            raise Refusal(404, "There is no such review. Upload its table.") from None
        except (ValueError, LookupError, TypeError):
            pass
        raise Refusal(
            409, f"{self.path.name}/review.json is damaged, or is from a newer sameas. Restore it, or upgrade."
        )

    def save_run(self, run: Run) -> None:
        stored = REVIEW.header | run.model_dump()
        with atomic_output(self.run_file) as stream:
            stream.write(json.dumps(stored | {"checksum": checksum(stored)}, indent=1).encode())
        self.make_private()

    def read_table(self, options: Options) -> "pa.Table":
        from sameas.formats.tables.io import read_table

        return read_table(self.table_file(options), options.reading)

    def without_paths(self, message: Any, options: Options) -> str:
        """A message as a client may see it."""
        return str(message).replace(str(self.table_file(options)), options.name).replace(str(self.path), self.path.name)
