"""The kinds of source that a KB is built from, other than tables. Each is a module here that fits `Source`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from sameas.formats.options import ReadOptions
from sameas.formats.storage.files import open_binary
from sameas.text.words import storable

if TYPE_CHECKING:
    from sameas.kb.building.workspace import Workspace

KINDS = ("mediawiki", "tac", "obo", "rdf", "wikidata")
"""In the order in which they are tried on a file, and read. Tables are read before them all."""

_HEAD_BYTES = 1 << 16


@dataclass(frozen=True)
class Options:
    languages: tuple[str, ...] = ()
    """The languages whose names are wanted, the preferred one first. With none, the source chooses."""
    types: tuple[str, ...] = ()
    """Keep only entities of these types, where a source can tell."""
    seed: int = 0
    reading: ReadOptions = field(default_factory=ReadOptions)
    updating: bool = False
    """Whether the rows go to a KB that exists, whose entities they may refer to."""


def several(given: str | Iterable[str]) -> tuple[str, ...]:
    """An option that takes one value or many."""
    return tuple(storable(str(item)).strip() for item in ([given] if isinstance(given, str | int) else given))


class Source(Protocol):
    def recognises(self, head: bytes) -> bool:
        """Whether a file that starts so, once decompressed, is of this kind. It needs no optional library."""

    def extract(self, paths: list[Path], workspace: "Workspace", options: Options) -> None:
        """Add the rows of all the files of this kind to the workspace, in steps."""


def source(kind: str) -> Source:
    return cast(Source, import_module(f"{__name__}.{kind}"))


def head_of(path: Path) -> bytes:
    with open_binary(path) as stream:
        return stream.read(_HEAD_BYTES)


def kind_of(path: Path) -> str | None:
    """None for a file that can only be a table."""
    head = head_of(path)
    return next((kind for kind in KINDS if source(kind).recognises(head)), None)
