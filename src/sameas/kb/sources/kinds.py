"""The kinds of source other than tables. To add one, write a module that fits `Source` and list it in `KINDS`."""

from pathlib import Path
from typing import Protocol

from sameas.kb.sources import mediawiki, obo, rdf, tac, wikidata
from sameas.kb.sources.options import Options
from sameas.kb.sources.sniffing import head_of
from sameas.kb.workspace import Workspace


class Source(Protocol):
    def recognises(self, head: bytes) -> bool:
        """Whether a file that starts so, once decompressed, is of this kind. It needs no optional library."""

    def extract(self, paths: list[Path], workspace: Workspace, options: Options) -> None:
        """Add the rows of all the files of this kind to the workspace, in steps."""


KINDS: dict[str, Source] = {"mediawiki": mediawiki, "tac": tac, "obo": obo, "rdf": rdf, "wikidata": wikidata}
"""In the order in which they are tried on a file, and read. Tables are read before them all."""


def kind_of(path: Path) -> str | None:
    """None for a file that can only be a table."""
    head = head_of(path)
    return next((kind for kind, source in KINDS.items() if source.recognises(head)), None)
