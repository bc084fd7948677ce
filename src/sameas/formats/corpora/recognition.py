"""Which of the corpus formats a file is in, by its first lines."""

import re
from enum import StrEnum

from sameas.formats.encodings import head_text
from sameas.formats.rdf import syntax_of
from sameas.formats.xml_elements import has_root

HEAD_BYTES = 1 << 16


class Corpus(StrEnum):
    AIDA = "AIDA CoNLL"
    NIF = "NIF"
    NELEVAL = "neleval TSV"
    TAC_QUERIES = "TAC queries"
    TAC_LINKS = "TAC links"


_TEXT_KEY = re.compile(r'"text"\s*:')
_NELEVAL_LINE = re.compile(r"[^\t]+\t *\d+ *\t *\d+ *(\t.*)?")
_LINK_LINE = re.compile(r"[^\t]+\t[^\t]+\t(PER|ORG|GPE|LOC|FAC|UKN)\b.*|\S+[ \t]+(NIL\d*|E\d{7})([ \t].*)?")
_LINKS_HEADER = re.compile(r"query_id\t(?!.*cluster)", re.IGNORECASE)
_LINES = 20


def is_links_header(line: str) -> bool:
    return _LINKS_HEADER.match(line) is not None


def _fit(lines: list[str], pattern: re.Pattern[str]) -> bool:
    """Whether the first line (a table would have a header there) and at least half of all lines match."""
    fits = [pattern.fullmatch(line) is not None for line in lines]
    return bool(fits) and fits[0] and 2 * sum(fits) >= len(fits)


def is_nif(head: bytes) -> bool:
    text = head_text(head[:HEAD_BYTES])
    syntax = syntax_of(text) if "nif-core#" in text else None
    # JSON Lines documents may have an "@id", and speak of NIF.
    return syntax is not None and not (syntax == "JSON_LD" and _TEXT_KEY.search(text))


def corpus_kind(head: bytes) -> Corpus | None:
    text = head_text(head[:HEAD_BYTES]).lstrip()
    if text.startswith("-DOCSTART-"):
        return Corpus.AIDA
    if is_nif(head):
        return Corpus.NIF
    if has_root(text, "kbpentlink"):
        return Corpus.TAC_QUERIES
    lines = [line.rstrip() for line in re.split("[\r\n]+", text) if line.strip()][:_LINES]
    if _fit(lines, _NELEVAL_LINE):
        return Corpus.NELEVAL
    return Corpus.TAC_LINKS if lines and _fit(lines[is_links_header(lines[0]) :], _LINK_LINE) else None
