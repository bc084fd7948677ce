"""AIDA CoNLL TSV: a token a line. The text is the tokens with a space between them, a sentence a line."""

import re
from collections.abc import Iterator
from typing import Any

from sameas.errors import SameasError
from sameas.formats.corpora.iris import entity_id, is_iri
from sameas.formats.corpora.labels import numbered_lines
from sameas.formats.documents.io import Document

_START = re.compile(r"-DOCSTART-\s*(?:\((.*)\))?\s*")
_UNTABBED = re.compile(r".([ ,;|])\s*B\1")
_YAGO_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")


def _unescaped(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", "replace")


def _entity(cells: list[str]) -> str | None:
    """`cells` start at the fourth column: YAGO's name for the entity, then its Wikipedia address."""
    if not cells or cells[0] in ("", "--NME--"):
        return None
    if len(cells) > 1 and is_iri(cells[1]):
        return entity_id(cells[1])
    return _YAGO_ESCAPES.sub(_unescaped, cells[0])


def _document(header: tuple[int, str], lines: list[tuple[int, str]], name: str, labels: bool) -> Document:
    if not (start := _START.fullmatch(header[1].strip())):
        raise SameasError(
            f"{name}, line {header[0]}: AIDA starts a document with -DOCSTART- (its id), not {header[1][:60]!r}. "
            "CoNLL 2003's own files have no links: make AIDA-YAGO2-dataset.tsv from them first."
        )
    pieces: list[str] = []
    mentions: list[dict[str, Any]] = []
    length, gap, is_open = 0, "", False
    for number, line in lines:
        token, tag, *cells = [cell.strip() for cell in line.split("\t")] + [""]
        if not token and not tag:
            gap = gap and "\n"
            continue
        if not token or tag not in ("", "O", "B", "I") or (tag == "I" and not is_open) or _UNTABBED.search(token):
            raise SameasError(
                f"{name}, line {number}: {line[:60]!r} does not fit. A line is a token, then for a mention, after tabs,"
                " B for its first token or I for a later one, the whole name, and the entity."
            )
        pieces += gap, token
        length += len(gap) + len(token)
        if tag == "B":
            label = {"entity": _entity(cells[1:])} if labels else {}
            mentions.append({"start": length - len(token), "end": length} | label)
        elif tag == "I":
            mentions[-1]["end"] = length
        gap, is_open = " ", tag in ("B", "I")
    return ({"id": start[1]} if start[1] else {}) | {"text": "".join(pieces), "mentions": mentions}


def read_aida(text: str, name: str, labels: bool = True) -> Iterator[Document]:
    # A mention without an entity is NIL, unless the file gives spans alone.
    labels = labels and re.search(r"\t *B *\t[^\t\r\n]*\t *\S", text) is not None
    is_marked = re.search(r"\t *B\b", text) is not None
    lines = list(numbered_lines(text, blank=True))
    starts = [at for at, (_, line) in enumerate(lines) if line.lstrip().startswith("-DOCSTART-")]
    for at, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        document = _document(lines[at], lines[at + 1 : stop], name, labels)
        yield document if is_marked else {key: value for key, value in document.items() if key != "mentions"}
