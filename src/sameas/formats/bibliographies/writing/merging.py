"""Giving a kept entry what only its dropped duplicates have, and changing nothing else in its text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count

from sameas.formats.bibliographies.bibtex.entries import field_value
from sameas.formats.bibliographies.bibtex.syntax import Block
from sameas.formats.bibliographies.entries import Entry
from sameas.formats.bibliographies.latex import balanced, split_outside_braces
from sameas.formats.bibliographies.ris import tag_of, with_tags
from sameas.formats.bibliographies.writing.annotations import annotations_of, as_fields, as_tags, lacking, separator

Edit = tuple[int, int, str]
"""The start and end of a span, and the text that replaces it."""

_BIBDESK_FILE = "bdsk-file-"


def _is_same_version(kept: Entry, dropped: Entry) -> bool:
    """A cluster may hold a preprint and its article, or two editions, and each has a DOI of its own."""
    both = [column for column, text in kept.fields.items() if text and dropped.fields[column]]
    agreeing = {column for column in both if kept.fields[column].casefold() == dropped.fields[column].casefold()}
    if not agreeing >= {"type", "year", "volume", "pages", "edition", "doi"}.intersection(both):
        return False
    is_in_no_venue = not kept.fields["venue"] and not dropped.fields["venue"]
    return (
        "doi" in agreeing
        or {"volume", "pages"} <= agreeing
        or ("year" in agreeing and ("venue" in agreeing or is_in_no_venue))
    )


def _fillers(kept: Entry, dropped: Sequence[Entry]) -> dict[str, Entry]:
    """For the DOI, URL and abstract, if the kept entry lacks them: the entry to take each from."""
    versions = [entry for entry in dropped if _is_same_version(kept, entry)]
    dois = {entry.fields["doi"] for entry in [kept, *versions]} - {""}
    if len(dois) > 1:
        return {}
    # If there is a DOI, skip the URL: it mostly points to the database that the work was found in.
    columns = [column for column in ("doi" if dois else "url", "abstract") if not kept.fields[column]]
    return {column: entry for column in columns for entry in reversed(versions) if entry.fields[column]}


def merged_ris(text: str, kept: Entry, dropped: Sequence[Entry], is_converted: bool) -> str:
    """Add what the duplicates have to `text`, the kept entry in RIS. A converted entry also gets its own notes."""
    own, donors = ([], [kept, *dropped]) if is_converted else (annotations_of(kept), dropped)
    gained = as_tags(lacking(own, chain.from_iterable(map(annotations_of, donors)), has_groups=False))
    filled = [(tag_of(column), entry.fields[column]) for column, entry in _fillers(kept, dropped).items()]
    return with_tags(text, filled + gained)


def bibtex_gains(kept: Entry, dropped: Sequence[Entry], is_converted: bool) -> dict[str, str]:
    """For each field, the text to add to it, which starts with a separator if the field has text already."""
    own, donors = ([], [kept, *dropped]) if is_converted else (annotations_of(kept), dropped)
    values = dict(reversed(list(kept.raw)))
    items: dict[str, list[str]] = defaultdict(list)
    free = (field for number in count(1) if (field := f"{_BIBDESK_FILE}{number}") not in values)
    for field, item in as_fields(lacking(own, chain.from_iterable(map(annotations_of, donors)), has_groups=True)):
        items[next(free) if field.startswith(_BIBDESK_FILE) else field].append(item)
    gains = {}
    for column, entry in _fillers(kept, dropped).items():
        if column not in values:
            latex = dict(entry.raw).get(column) if column == "abstract" else None
            gains[column] = balanced(latex) if latex else field_value(column, entry.fields[column])
    for field, texts in items.items():
        between = separator(field, values.get(field, ""))
        if between == ", ":  # braces keep a keyword with a comma in one piece
            texts = [f"{{{text}}}" if len(split_outside_braces(text, ",")) > 1 else text for text in texts]
        is_open = field in values and not values[field].rstrip().endswith(between.strip() or between)
        gains[field] = between * is_open + between.join(texts)
    return gains


def field_edits(block: Block, gains: dict[str, str]) -> Iterator[Edit]:
    """The edits that add each text to its field. A new field comes last, indented like the one before it."""
    if not gains:
        return
    end = max((value.span[1] for value in block.fields.values()), default=block.key_span[1])
    indents = re.findall(r"\n[ \t]*(?=[\w-]+\s*=)", block.text[:end])
    added = ""
    for field, text in gains.items():
        if field not in block.fields:
            added += f",{indents[-1] if indents else ' '}{field} = {{{text}}}"
            continue
        parts, (start, stop) = block.fields[field]
        if len(parts) == 1 and not parts[0][1]:
            yield start, stop, f"{{{parts[0][0]}{text}}}"
        else:  # macros stay as they are
            yield stop, stop, f" # {{{text}}}"
    yield end, end, added
