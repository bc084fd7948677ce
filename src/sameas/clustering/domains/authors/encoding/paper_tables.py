"""Tables with one paper a row, as Zotero, Scopus, Web of Science and PubMed export them, read as bibliographies."""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.domains.authors.encoding.columns import by_headers
from sameas.clustering.domains.authors.encoding.lists import is_list
from sameas.errors import SameasError
from sameas.formats.bibliographies.entries import Entry, joined_names, shared_out, year_in
from sameas.formats.bibliographies.entries import split_names as split_joined
from sameas.formats.bibliographies.paper_batches import batch_of
from sameas.formats.bibliographies.reading import key_stem
from sameas.formats.tables.cells import text_column
from sameas.formats.tables.layout import find_column
from sameas.runtime.progress import notes
from sameas.text.languages import ENGLISH, phrases
from sameas.text.messages import some_of
from sameas.text.person_names import split_names

_OF_MENTIONS = phrases("mention_headers")
_OF_PAPERS = {
    role: (_OF_MENTIONS.get(role, []) if role != "authors" else []) + phrases("paper_headers").get(role, [])
    for role in ("authors", "id", "title", "venue", "year", "own_affiliations", "affiliation")
}
_MARKS = re.compile(r"[;|]")
_AND = ENGLISH.patterns["between_authors"]
_SCOPUS_ID = re.compile(r"\(\d+\)")


def holds_papers(table: pa.Table) -> bool:
    """Whether a row is a paper, not an author mention. A column "Author" may be either, so its cells decide."""
    of_mentions, of_papers = (by_headers(table.column_names, headers) for headers in (_OF_MENTIONS, _OF_PAPERS))
    if "authors" not in of_papers or "family" in of_mentions:
        return False
    if "name" not in of_mentions or _is_zotero(table):
        return True
    if of_mentions["name"] != of_papers["authors"] or "authors" in of_mentions:
        return False
    if is_list(column := table[of_papers["authors"]]):
        return True
    marked, with_and = (
        pc.sum(pc.match_substring_regex(text_column(column), pattern)).as_py() or 0
        for pattern in (r"[;|]\s*\pL", " and ")
    )
    return 10 * marked > len(table) or 2 * with_and > len(table)  # a stray cell is no list


def papers_in(table: pa.Table, name: str, id_column: str | None) -> pa.RecordBatch:
    """PAPER_SCHEMA. A row without an id is keyed as an entry without one is."""
    found = by_headers(table.column_names, _OF_PAPERS)
    if "authors" not in found:
        raise SameasError(f"{name}: the column of authors cannot be ignored. Leave out --ignore.")
    if id_column:
        found["id"] = find_column(table.column_names, id_column) or ""
        if not found["id"]:
            names = some_of(table.column_names, 20)
            raise SameasError(f"{name}: there is no column {id_column!r} to take ids from, only {names}.")
    if "own_affiliations" in found:
        found.pop("affiliation", None)
    notes.info("%s has one paper a row. Reading %s.", name, some_of(list(found.values()), len(found)))

    def cells(role: str) -> list[str]:
        texts = text_column(table[found[role]]).to_pylist() if role in found else [""] * len(table)
        return [" ".join(text.split()) for text in texts]

    if is_list(table[found["authors"]]):
        lists = [[str(one) for one in some or () if one] for some in table[found["authors"]].to_pylist()]
    else:
        texts = [_SCOPUS_ID.sub("", text) for text in cells("authors")]
        lists = list(map(_MARKS.split if _is_zotero(table) else _splitter(texts), texts))
    entries, stem = [], key_stem(name)
    rows = zip(lists, *map(cells, ("id", "title", "venue", "year", "own_affiliations", "affiliation")), strict=True)
    for number, (listed, key, title, venue, year, own, shared) in enumerate(rows, 1):
        authors = split_joined(joined := joined_names(map(str.strip, listed)))
        affiliations = _own_affiliations(own, authors) or shared_out(shared.split(";"), len(authors))
        fields = {"author": joined, "title": title, "venue": venue, "year": year_in(year)}
        entries.append(Entry(key or f"{stem}-{number}", fields, affiliations=affiliations))
    return batch_of(entries)


def _is_zotero(table: pa.Table) -> bool:
    return {"Key", "Item Type", "Author"} <= set(table.column_names)


def _splitter(texts: list[str]) -> Callable[[str], list[str]]:
    """The whole column shows what divides names, so that "de la Cruz, María" or "Food and Drug Agency" stays whole."""
    if any(map(_MARKS.search, texts)):
        return _MARKS.split
    commas = [run.split(",") for text in texts if not text.startswith("[") for run in _AND.split(text) if "," in run]
    surname_first = all(len(parts) == 2 for parts in commas) and any(" " not in parts[0].strip() for parts in commas)
    return _AND.split if surname_first else split_names


def _own_affiliations(text: str, authors: list[str]) -> list[str]:
    """From Scopus's "Park M., Bergen University; Ode, C., Delft". Nothing, unless each author has a part."""
    parts = text.split(";") if text else []
    if len(parts) != len(authors):
        return []
    found = []
    for part, author in zip(parts, authors, strict=True):
        pieces, own = part.split(","), set(re.findall(r"\w\w+", author.casefold()))
        while pieces and own.issuperset(re.findall(r"\w\w+", pieces[0].casefold())):
            del pieces[0]
        found.append(",".join(pieces).strip())
    return found
