"""What a build or an update was given: telling the sources' kinds, and reading them all into a workspace."""

import hashlib
import os
import re
import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.formats.storage.files import is_stream
from sameas.formats.tables.databases.places import DatabaseTable, located
from sameas.kb.sources.kinds import KINDS, kind_of
from sameas.kb.sources.options import Options
from sameas.kb.sources.tables.given import GivenTable, extract_tables, given_table, may_be_table, table_in_folder
from sameas.kb.workspace import Workspace
from sameas.runtime.progress import notes

_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:([mgt])(?:i?b)?)?\s*", re.IGNORECASE)
_LEAST_MEMORY = 500 << 20


@dataclass
class Inputs:
    tables: list[GivenTable] = field(default_factory=list)
    files: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))
    """By kind of source."""

    @classmethod
    def of(cls, sources: Sequence[Any]) -> "Inputs":
        """Sources are folders, files or tables in memory."""
        inputs = cls()
        for number, given in enumerate(map(located, sources), 1):
            if is_on_disk(given) and Path(given).is_dir():
                inputs._add_folder(Path(given))
            elif is_on_disk(given) and (kind := kind_of(Path(given))):
                inputs._add_file(kind, Path(given))
            elif not isinstance(given, list) or given:
                inputs.tables.append(given_table(given, number))
        return inputs

    def _add_file(self, kind: str, path: Path) -> None:
        if any(path.samefile(other) for other in self.files[kind]):
            notes.warning(f"{path}: this file was given twice, and is read once.")
        else:
            self.files[kind].append(path)

    def _add_folder(self, folder: Path) -> None:
        """Add the tables directly in the folder, and other sources at any depth."""
        found, ignored = False, []
        for path in sorted(folder.rglob("*")):
            if not path.is_file() or any(part.startswith(".") for part in path.relative_to(folder).parts):
                continue
            if path.parent == folder and (table := table_in_folder(path)):
                self.tables.append(table)
            elif kind := kind_of(path):
                self._add_file(kind, path)
            else:
                ignored += [path.name] if path.parent == folder and may_be_table(path) else []
                continue
            found = True
        if not found:
            raise SameasError(
                f"{folder}: there are no KB tables or other sources in this folder. Name the tables entities, aliases, "
                "links and relations, as CSV, TSV, Parquet or JSON Lines, or give the files themselves."
            )
        if ignored:
            notes.warning(f"{folder}: left out {', '.join(ignored)}. Give such tables by name to include them.")

    def names(self) -> str:
        return ", ".join([table.name for table in self.tables] + [str(p) for kind in self.files.values() for p in kind])

    def fingerprint(self) -> str:
        """A hash of the files' paths, sizes and times. It is random if a source is a pipe or is in memory."""
        digest = hashlib.sha256()
        for given in [table.source for table in self.tables] + [p for kind in KINDS for p in self.files.get(kind, ())]:
            if not is_on_disk(given) or not Path(given).exists():
                return secrets.token_hex()
            status = Path(given).stat()
            digest.update(ascii((Path(given).resolve(), status.st_size, status.st_mtime_ns)).encode())
        return digest.hexdigest()

    def extract(self, workspace: Workspace, options: Options) -> None:
        extract_tables(self.tables, workspace.for_source("tables", 0), options, has_entities=bool(self.files))
        for kind, source in KINDS.items():
            if kind in self.files:
                source.extract(self.files[kind], workspace_of(kind, workspace), options)
        skipped, examples = workspace.skipped()
        if skipped:
            notes.warning(
                f"Left out {skipped:,} bad {'page or record' if skipped == 1 else 'pages or records'}"
                f"{', such as' if skipped > len(examples) else ''}:\n  " + "\n  ".join(examples)
            )


def workspace_of(kind: str, workspace: Workspace) -> Workspace:
    return workspace.for_source(kind, 1 + list(KINDS).index(kind))


def is_on_disk(source: Any) -> bool:
    """A database is not: its file's size and time do not tell whether a table has changed."""
    is_path = isinstance(source, str | os.PathLike) and not isinstance(located(source), DatabaseTable)
    return is_path and not is_stream(source)


def memory_bytes(amount: str | float) -> int:
    """From "500MB", "4 GB" or a number of gigabytes."""
    found = _SIZE.fullmatch(str(amount))
    if not found or (not found[2] and float(found[1]) > 4096):
        raise SameasError(f"The memory {amount!r} is not understood. Write it like 4GB or 800MB.")
    size = int(float(found[1]) * 1024 ** (2 + "mgt".index((found[2] or "g").lower())))
    if size < _LEAST_MEMORY:
        raise SameasError(f"A build needs at least {_LEAST_MEMORY >> 20}MB of memory, not {amount}. Allow it more.")
    return size
