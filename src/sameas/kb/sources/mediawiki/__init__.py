"""MediaWiki's XML dumps, as in section 6.2.1 of the paper on multi-focal attention.

The first pass scans each page into prose and links. Once all titles are known, the second counts aliases and words.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from sameas.kb.sources import Options
from sameas.kb.sources.mediawiki.dump import is_dump

if TYPE_CHECKING:
    from sameas.kb.building.workspace import Workspace


def recognises(head: bytes) -> bool:
    return is_dump(head)


def extract(paths: list[Path], workspace: "Workspace", options: Options) -> None:
    from sameas.kb.sources.mediawiki.extraction import extract_wiki

    extract_wiki(paths, workspace, options.updating)
