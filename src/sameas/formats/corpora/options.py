"""How to read a corpus."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CorpusOptions:
    labels: bool = True
    """If false, mentions are bare spans, and no link file is opened."""
    texts: bool = True
    """If false, TAC and neleval documents have no text, and their source files are not opened."""
    sources: Path | None = None
    """The folder of those source files. By default, they are looked for beside the file."""
    links: Path | None = None
    """The link file of TAC queries. By default, the gold one beside them."""
    not_links: tuple[Path, ...] = ()
    """Files that are being scored, and so must not be taken for that gold."""
    output: Path | None = None
    """The output file, so that overwriting the gold link file can be refused."""
    entity_prefix: str | None = None
    encoding: str | None = None
