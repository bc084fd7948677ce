"""The formats that sameas stores. Every version that was ever released stays readable: see docs/storage.md."""

import json
import zlib
from dataclasses import dataclass
from typing import Any

from sameas.errors import SameasError
from sameas.formats.storage.files import StrPath, atomic_output, display_name, read_text

Document = dict[str, Any]


@dataclass(frozen=True)
class StoredFormat:
    name: str
    version: int
    """The version that is written. Earlier ones can still be read."""

    @property
    def header(self) -> Document:
        return {"format": self.name, "version": self.version}

    def is_of(self, document: Any) -> bool:
        return isinstance(document, dict) and document.get("format") == self.name

    def check_version(self, document: Document, place: StrPath) -> None:
        version = document.get("version")
        if type(version) is not int or version < 1:
            raise SameasError(f"{place}: this is damaged: {version!r} is no format version. Restore it from a copy.")
        if version > self.version:
            raise SameasError(
                f"{place}: this has format version {version}, and this sameas reads up to version {self.version}. "
                "Upgrade sameas."
            )


KB = StoredFormat("sameas kb", 2)
LINK_MODEL = StoredFormat("sameas link model", 2)
CLUSTER_MODEL = StoredFormat("sameas cluster model", 2)
AUTHORS_MODEL = StoredFormat("sameas authors model", 1)
STATE = StoredFormat("sameas cluster state", 2)
AUTHORS_STATE = StoredFormat("sameas authors state", 1)
LEDGER = StoredFormat("sameas cluster ledger", 1)
DECISIONS = StoredFormat("sameas review decisions", 2)
REVIEW = StoredFormat("sameas review", 2)
CORRECTED_TEXT = StoredFormat("sameas corrected text", 1)
SPACY_COMPONENT = StoredFormat("sameas spacy component", 1)


def checksum(document: Document) -> int:
    """A CRC-32 of the document's content without its "checksum". Layout and the order of keys do not matter."""
    return zlib.crc32(json.dumps(document | {"checksum": None}, sort_keys=True).encode())


def is_altered(document: Document) -> bool:
    """Whether the checksum fails. A file without one passes, so that users can edit or write it."""
    return "checksum" in document and document["checksum"] != checksum(document)


def save_editable(document: Document, path: StrPath) -> None:
    """JSON for a person to read and change."""
    text = json.dumps({"checksum": checksum(document)} | document, indent=2, ensure_ascii=False)
    with atomic_output(path) as stream:
        stream.write(text.encode() + b"\n")


def load_editable(path: StrPath) -> Any:
    """Damage cannot be told from an edit, so a changed file is refused until its checksum is deleted."""
    name = display_name(path)
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise SameasError(f"{name}, line {error.lineno}: this is not JSON ({error.msg}). Mend the line.") from error
    except RecursionError:
        raise SameasError(f"{name}: this JSON is nested too deeply to be a model. Check the name.") from None
    if isinstance(document, dict):
        if is_altered(document):
            raise SameasError(
                f"{name}: this has changed since it was saved, and no longer matches its checksum. If you edited it, "
                'delete its "checksum" line. If not, it is damaged: restore it from a copy.'
            )
        document.pop("checksum", None)
    return document
