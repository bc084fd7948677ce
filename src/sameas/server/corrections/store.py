"""One KB's corrected texts on disk. Each is a file that holds a training document."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import FileLock

from sameas.errors import SameasError
from sameas.formats.documents.io import Document, checked
from sameas.formats.storage.files import atomic_output
from sameas.formats.storage.versions import CORRECTED_TEXT, checksum, is_altered
from sameas.server.corrections.alignment import align
from sameas.server.corrections.changes import Change
from sameas.server.messages import Refusal
from sameas.text.words import WORD

_SECONDS_FOR_LOCK = 5
_OPENING = 160
_LEAST_SHARED = 0.5


def _id(text: str) -> str:
    return sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


class CorrectedTexts:
    def __init__(self, data: Path, kb: Path | None) -> None:
        """A KB is known by its path, since two may share a name and a rebuilt one should keep its texts."""
        name = "gazetteer" if kb is None else re.sub(r"[^\w.-]", "_", kb.resolve().name[:40])
        self.folder = data.resolve() / "texts" / (name if kb is None else f"{name}-{_id(str(kb.resolve()))[:8]}")
        self._read: dict[Path, tuple[tuple[int, ...], Document]] = {}

    def documents(self) -> list[Document]:
        """All of them, the most recently changed first."""
        found = filter(None, map(self._load, self.folder.glob(f"{'[0-9a-f]' * 16}.json")))
        return sorted(found, key=lambda document: -document["changed"])

    def listing(self) -> list[dict[str, Any]]:
        return [
            {"id": one["id"], "changed": one["changed"], "opening": one["text"].strip()[:_OPENING]}
            | {"labels": sum("entity" in mention for mention in one["mentions"])}
            for one in self.documents()
        ]

    def get(self, id: str) -> Document:
        if (document := self._load(self._path(id))) is None:
            raise Refusal(404, "This text has been edited or forgotten. Choose it from the list again.")
        return document

    def find(self, text: str, edited: str | None) -> dict[str, Any]:
        """The text's `mentions`; or else a `similar` text and how it aligns, preferably the one that was `edited`."""
        if document := self._load(self._path(_id(text))):
            return {"mentions": document["mentions"]}
        if edited and (document := self._load(self._path(_id(edited)))):
            alignment = align(edited, text)
            if alignment.of_old >= _LEAST_SHARED:
                return {"similar": document | alignment._asdict()}
        words = set(WORD.findall(text))

        def jaccard(other: Document) -> float:
            theirs = set(WORD.findall(other["text"]))
            return len(words & theirs) / max(len(words | theirs), 1)

        if document := max(self.documents(), key=jaccard, default=None):
            alignment = align(document["text"], text)
            if (alignment.of_old + alignment.of_new) / 2 >= _LEAST_SHARED:
                return {"similar": document | alignment._asdict()}
        return {}

    def apply(self, change: Change) -> bool:
        """Whether all of it was applied."""
        path = self._path(_id(change.text))
        with self._locked():
            stored = self._load(path)
            mentions, is_whole = change.applied_to(stored["mentions"] if stored else None)
            if mentions is None:
                path.unlink(missing_ok=True)
            else:
                document = CORRECTED_TEXT.header | {"text": change.text, "mentions": mentions}
                with atomic_output(path) as stream:
                    stream.write(json.dumps(document | {"checksum": checksum(document)}).encode())
                with suppress(OSError):  # a disk without permissions
                    path.chmod(0o600)
            self._read.pop(path, None)
        return is_whole

    def _path(self, id: str) -> Path:
        return self.folder / f"{id}.json"

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Against other threads, and other servers of the same KB."""
        try:
            for folder in (self.folder.parents[1], self.folder.parent, self.folder):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "lock", _SECONDS_FOR_LOCK):
                yield
        except OSError as error:
            cause = error.strerror or "another server is writing there"
            raise SameasError(f"{self.folder}: cannot write there ({cause}). Check the folder and the disk.") from error

    def _load(self, path: Path) -> Document | None:
        try:
            status = path.stat()
            stamp, known = (status.st_ino, status.st_mtime_ns, status.st_size), self._read.get(path)
            if not known or known[0] != stamp:
                known = self._read[path] = stamp, read_corrected(path) | {"id": path.stem, "changed": status.st_mtime}
            return known[1]
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise SameasError(f"{path}: cannot read it ({error.strerror}). Check its permissions.") from error


def read_corrected(path: Path) -> Document:
    with suppress(ValueError, LookupError):
        stored = json.loads(path.read_bytes())
        if CORRECTED_TEXT.is_of(stored) and stored["checksum"] is not None and not is_altered(stored):
            CORRECTED_TEXT.check_version(stored, path)
            return checked({"text": stored["text"], "mentions": stored["mentions"]}, str(path))
    raise SameasError(f"{path}: this corrected text is damaged. Restore it from a copy, or move it away.")
