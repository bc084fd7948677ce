"""TAC KBP link files: a query's id and its entity, then by year a type, a confidence, or notes on the query."""

import re
from typing import Any

from sameas.errors import SameasError
from sameas.formats.corpora.labels import TAC_TYPES, numbered_lines, read_link
from sameas.formats.corpora.recognition import is_links_header

Links = dict[str, dict[str, Any]]

_NUMBER = re.compile(r"-?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")


def read_links(text: str, name: str) -> Links:
    """The label of each query. Of several answers to one, the most confident counts."""
    answers: dict[str, list[dict[str, Any]]] = {}
    for number, line in numbered_lines(text):
        if is_links_header(line):
            continue
        cells = [cell.strip() for cell in line.split("\t")] if "\t" in line.strip() else line.split()
        if len(cells) < 2 or not all(cells[:2]):
            raise SameasError(
                f"{name}, line {number}: {line[:60]!r} does not fit. A line has a query's id, a tab, and an entity's "
                "id or NIL."
            )
        numbers = (float(cell.replace(",", ".")) for cell in cells[2:4] if _NUMBER.fullmatch(cell))
        confidence = next(({"confidence": number} for number in numbers), {})
        kind = next(({"type": cell} for cell in cells[2:4] if cell in TAC_TYPES), {})
        answers.setdefault(cells[0], []).append(read_link(cells[1]) | kind | confidence)
    links = {}
    for query, labels in answers.items():
        links[query] = best = max(labels, key=lambda label: label.get("confidence", 0))
        tied = (label for label in labels if label.get("confidence") == best.get("confidence"))
        if len({(label["entity"], label.get("cluster")) for label in tied}) > 1:
            raise SameasError(f"{name}: the query {query!r} has two answers, and neither is more confident. Keep one.")
    return links
