"""A review on disk: its table, how that is read and clustered, and the decisions."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, model_validator

from sameas.formats.detection import SUFFIXES
from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import atomic_output, format_suffix
from sameas.formats.storage.versions import REVIEW, checksum, is_altered
from sameas.server.messages import Refusal

MOST_FILES = 20
_SECONDS_FOR_LOCK = 5
_FLAGS = re.compile(r"--(id|sheet|encoding|separator|header-row|ignore)\b")

FileName = Annotated[str, Field(min_length=1, max_length=255)]


class Tuning(BaseModel):
    """The options that an open review can change."""

    entity: str = "auto"
    kind: list[str] = Field(default=[], description="Each as COLUMN=KIND.")
    ignore: list[str] = []
    distinct_within: str | None = None
    strictness: float = Field(default=0, ge=-50, le=50)


class Options(Tuning):
    """A review's options, which mean the same as those of `sameas cluster` and `sameas match`."""

    name: FileName = Field("table.csv", description="For display, and to tell the format.")
    others: list[FileName] = Field(default=[], max_length=MOST_FILES - 1, description="The names of any further files.")
    rows_are: Literal["records", "authors", "match"] = "records"
    id: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = Field(default=None, ge=0, le=1_000_000)

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if self.rows_are == "match" and len(self.names) != 2:
            raise ValueError("matching takes two tables")
        if len(set(self.names)) < len(self.names):
            raise ValueError("two of the files have one name. Rename one")
        return self

    @property
    def names(self) -> list[str]:
        return [self.name, *self.others]

    @property
    def title(self) -> str:
        return (" to " if self.rows_are == "match" else ", ").join(self.names)

    @property
    def tuning(self) -> dict[str, Any]:
        """Those that are not at their defaults."""
        return self.model_dump(include=set(Tuning.model_fields), exclude_defaults=True)

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(
            sheet=self.sheet, encoding=self.encoding, separator=self.separator, header_row=self.header_row
        )

    def review_id(self, tables: list[Path]) -> str:
        """The same for the same rows under the same ids, so that uploading a table again resumes its review."""
        digests = []
        for table in tables:
            with table.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256"))
        digest = digests[0]
        # Listed one by one, so that a new reading option changes no stored review's id.
        options = [_suffix(self.name), self.id, self.sheet, self.encoding, self.separator, self.header_row]
        options += [self.rows_are] * (self.rows_are != "records")
        options += [*self.names, *(other.hexdigest() for other in digests)] * bool(self.others)
        digest.update(json.dumps(options).encode())
        return digest.hexdigest()[:16]


def _suffix(name: str) -> str:
    """The only part of an uploaded file's name that is used in a path."""
    suffix = format_suffix(name)
    return suffix if suffix in SUFFIXES else ""


class Run(BaseModel):
    """What is needed to reproduce a review's clusters."""

    options: Options
    obeyed: int = 0
    """How many decisions the run took as constraints. Later decisions are applied to its clusters afterwards."""
    is_trained: bool = False
    rows: int = 0
    columns: list[str] = []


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

    @property
    def audit_file(self) -> Path:
        return self.path / "audit.json"

    @property
    def changed(self) -> float:
        for file in (self.decisions_file, self.run_file):
            with suppress(OSError):
                return file.stat().st_mtime
        return 0

    def table_files(self, options: Options) -> dict[str, Path]:
        return {
            name: self.path / f"table{f'-{number}' * (number > 1)}{_suffix(name)}"
            for number, name in enumerate(options.names, 1)
        }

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

    def for_the_page(self, message: Any, options: Options) -> str:
        """A message without the server's paths, and with the page's options in place of the command's flags."""
        text = _FLAGS.sub(lambda flag: f"the option “{flag[1].replace('-', ' ').capitalize()}”", str(message))
        for name, path in reversed(self.table_files(options).items()):
            text = text.replace(str(path), name)
        text = re.sub(r"\b(its|another|the right) the option", "the option", text).replace(
            ". the option", ". The option"
        )
        return text.replace(str(self.path), self.path.name)


def stored_reviews(home: Path) -> list[Folder]:
    """The most recently changed first."""
    folders = [Folder(path.parent) for path in home.glob(f"{'[0-9a-f]' * 16}/review.json")]
    return sorted(folders, key=lambda folder: -folder.changed)
