"""A compiled scanner of wikitext: each page's prose, its links to articles and the templates that it uses.

Templates are not expanded. They, references and captions leave no prose, but the links inside them are kept.
"""

from sameas.kb.sources.mediawiki.wikitext.output import ASIDE, CELL, ENTRY, ITEM, PROSE
from sameas.kb.sources.mediawiki.wikitext.scanner import scan

__all__ = ["ASIDE", "CELL", "ENTRY", "ITEM", "PROSE", "scan"]
