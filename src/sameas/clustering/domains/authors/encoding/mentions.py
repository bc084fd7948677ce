"""Author mentions as rows of numbers that can be clustered anywhere, with no other row at hand.

A row depends only on the paper's content, never on its key, its id or its place in the input.
"""

import re
from collections.abc import Callable
from hashlib import blake2b
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.domains.authors.encoding.columns import Columns, find_columns
from sameas.clustering.domains.authors.encoding.lists import flattened, is_list, list_column, list_hashes
from sameas.clustering.domains.authors.encoding.name_keys import block_of, name_from_text, name_text
from sameas.clustering.domains.authors.encoding.names import Names, read_names
from sameas.formats.arrays import Column, encoded, from_numpy, single_chunk, string_array, string_scalar, to_numpy
from sameas.formats.tables.cells import text_column
from sameas.runtime.hashing import mixed
from sameas.runtime.ragged import Lists, gather, occurrence, opens_run, ranks, starts
from sameas.text.languages import missing_values
from sameas.text.person_names import compatible, split_names
from sameas.text.words import code, content_codes, fold

MENTION_SCHEMA = pa.schema(
    {
        "block": pa.int64(),  # surname and initial; 0 for a row without a name
        "name_key": pa.int64(),
        "name": pa.string(),
        "paper": pa.int64(),  # 0 where too little is known to tell papers apart
        "namesake": pa.int32(),  # how many authors of the paper have this very name and come earlier
        "orcid": pa.int64(),  # 0 for none, as for the year and the venue
        "year": pa.int32(),
        "venue": pa.int32(),
        "venue_words": pa.list_(pa.int32()),
        "words": pa.list_(pa.int32()),
        "affiliation": pa.list_(pa.int32()),
        "coauthors": pa.list_(pa.int64()),
    }
)
SOURCE = "source"
"""An optional further column, int64. Mentions that share a value other than 0 are different people."""
APART = "apart"
"""Another, a list of int64 from 0. Two mentions that share a number are different people."""
MOST_COAUTHORS = 50
"""A longer list is cut to this many, chosen by hash so that two lists keep the same people."""

_ORCID = re.compile(r"(\d{4})-?(\d{4})-?(\d{4})-?(\d{3})[\dXx]")
_YEAR = re.compile(r"(?<!\d)(?:1[5-9]|20)\d\d")


class _Authors(NamedTuple):
    keys: Lists
    """Each paper's authors."""
    hashes: np.ndarray

    @classmethod
    def of(cls, start: np.ndarray, names: Names) -> "_Authors":
        # With lengths in the hash, two copies of a paper that differ in a middle name count as two papers.
        # Otherwise the two spellings would be two authors of one paper, and could never be joined.
        lengths = to_numpy(pc.binary_length(names.texts))
        return cls(Lists(start, names.keys), list_hashes(Lists(start, mixed(names.keys, lengths))))


class _Works(NamedTuple):
    year: np.ndarray
    venue: np.ndarray
    venue_words: Lists
    words: Lists


def describe_papers(papers: pa.Table) -> pa.Table:
    """One row for each of the `authors` of each paper. The other columns of PAPER_SCHEMA may be absent."""
    start, written = flattened(papers["authors"])
    names = read_names(text_column(written))
    listed = _Authors.of(start, names)
    paper = listed.keys.owners

    def of_authors(column: str) -> pa.Array:
        return text_column(flattened(papers[column])[1]) if column in papers.column_names else _blank(len(paper))

    works = _works(*(_text(papers, column) for column in ("title", "venue", "year")))
    namesake = occurrence(mixed(paper, names.spellings))
    return _assembled(names, paper, namesake, works, listed, of_authors("affiliations"), of_authors("orcids"))


def describe_rows(rows: pa.Table, columns: Columns | None = None) -> pa.Table:
    """One row for each row. Without a column of authors, the rows of one paper are each other's coauthors."""
    columns = columns or find_columns(rows.column_names)
    written = written_names(rows, columns)
    works = _works(*(_text(rows, column) for column in (columns.title, columns.venue, columns.year)))
    own = np.arange(len(rows))
    given_paper = _each(_text(rows, columns.paper), lambda text: _hash(text) if _is_value(text) else 0)
    titled = np.where(works.words.lengths > 0, mixed(list_hashes(works.words), works.venue, works.year), own)
    group = encoded(from_numpy(np.where(given_paper != 0, given_paper, titled)))[0].astype(np.int64)
    if columns.authors:
        names, listed, times = _with_listed_authors(written, _author_lists(rows[columns.authors]), group)
        namesake = np.minimum(occurrence(mixed(group, names.spellings)), times - 1)
        paper = own
    else:
        names = read_names(written)
        # Without a paper's id, one name twice under one title is more often a repeated row than two people.
        repeats = occurrence(mixed(group, names.spellings))
        namesake = np.where(given_paper != 0, repeats, 0)
        counted = np.flatnonzero(repeats == namesake)
        counted = counted[np.argsort(group[counted], kind="stable")]
        listed, paper = _Authors.of(starts(np.bincount(group[counted])), names.take(counted)), group
        # A paper's details come from its row with the longest title.
        order = np.lexsort((titled, -works.words.lengths, group))
        first = order[opens_run(group[order])]
        works = _Works(works.year[first], works.venue[first], works.venue_words.take(first), works.words.take(first))
    return _assembled(
        names, paper, namesake, works, listed, _text(rows, columns.affiliation), _text(rows, columns.orcid)
    )


def with_sources(mentions: pa.Table, texts: pa.Array) -> pa.Table:
    """With the SOURCE column. An empty text is no source."""
    sources = _each(texts, lambda text: _hash(text) if text.strip() else 0)
    return mentions.append_column(SOURCE, from_numpy(sources))


def written_names(rows: pa.Table, columns: Columns) -> pa.Array:
    whole = _text(rows, columns.name)
    if not columns.family:
        return whole
    parts = (_text(rows, column) for column in (columns.family, columns.given))
    joined = pc.utf8_trim(pc.binary_join_element_wise(*parts, string_scalar(", ")), ", ")
    return pc.if_else(pc.binary_length(whole).cast(pa.bool_()), whole, joined)


def _assembled(
    names: Names,
    paper: np.ndarray,
    namesake: np.ndarray,
    works: _Works,
    listed: _Authors,
    affiliations: pa.Array,
    orcids: pa.Array,
) -> pa.Table:
    """`works` and `listed` are by paper; the rest is by mention."""
    known = (works.words.lengths > 0) | (listed.keys.lengths > 1)
    paper_key = (mixed(list_hashes(works.words), listed.hashes, works.venue, works.year) * known)[paper]
    affiliation_numbers, distinct = encoded(affiliations)
    columns = [
        block_of(names.keys),
        names.keys,
        names.texts,
        paper_key,
        namesake.astype(np.int32),
        _undisputed(_each(orcids, _orcid), paper, mixed(names.spellings, namesake)),
        works.year[paper].astype(np.int32),
        works.venue[paper].astype(np.int32),
        list_column(works.venue_words.take(paper)),
        list_column(works.words.take(paper)),
        list_column(_word_codes(_without_placeholders(distinct)).take(affiliation_numbers)),
        list_column(_coauthors(listed.keys, paper, names.keys)),
    ]
    arrays = [from_numpy(column) if isinstance(column, np.ndarray) else column for column in columns]
    return pa.Table.from_arrays(arrays, schema=MENTION_SCHEMA)


def _coauthors(listed: Lists, paper: np.ndarray, keys: np.ndarray) -> Lists:
    """Leaves out names of the author's own block: they are the author, or would be false evidence for a join."""
    if listed.lengths.max(initial=0) > MOST_COAUTHORS:
        owners = listed.owners
        order = np.arange(len(owners))
        long = np.flatnonzero(listed.lengths[owners] > MOST_COAUTHORS)
        order[long] = long[np.lexsort((listed.values[long], owners[long]))]
        kept = ranks(owners) < MOST_COAUTHORS
        listed = Lists.from_owners(owners[kept], listed.values[order[kept]], len(listed.lengths))
    mention, places = gather(listed.start, paper)
    others = listed.values[places]
    kept = (others != 0) & (block_of(others) != block_of(keys)[mention])
    return Lists.from_owners(mention[kept], others[kept], len(paper))


def _author_lists(column: Column) -> tuple[np.ndarray, pa.Array]:
    if is_list(column):
        start, names = flattened(column)
        return start, text_column(names)
    numbers, distinct = encoded(text_column(column))
    lists = [split_names(text) if _is_value(text) else [] for text in distinct.to_pylist()]
    start = starts(np.array([len(names) for names in lists], np.int64))
    places = gather(start, numbers)[1]
    return starts(np.diff(start)[numbers]), string_array(list(chain.from_iterable(lists))).take(from_numpy(places))


def _with_listed_authors(
    written: pa.Array, authors: tuple[np.ndarray, pa.Array], group: np.ndarray
) -> tuple[Names, _Authors, np.ndarray]:
    """Each row's name, spelt as fully as its list of authors has it; that list; and how often the name is in it."""
    start, listed_names = authors
    numbers, distinct = encoded(pa.chunked_array([written.cast(pa.string()), listed_names.cast(pa.string())]))
    names, own, listed = read_names(distinct), numbers[: len(written)].copy(), Lists(start, numbers[len(written) :])
    row = listed.owners
    same = names.spellings[listed.values] == names.spellings[own][row]
    times = np.bincount(row[same], minlength=len(own))
    has_own_row = np.isin(mixed(group[row], names.spellings[listed.values]), mixed(group, names.spellings[own]))
    similar = (block_of(names.keys)[listed.values] == block_of(names.keys)[own][row]) & ~has_own_row
    others = Lists.from_owners(row[similar], listed.values[similar], len(own))
    for mention in np.flatnonzero(others.lengths).tolist():
        candidates = [own[mention], *others.values[others.start[mention] : others.start[mention + 1]][:MOST_COAUTHORS]]
        parsed = {number: name_from_text(names.texts[number].as_py()) for number in candidates}
        fitting = {name: number for number, name in parsed.items() if compatible(name, parsed[own[mention]])}
        if all(compatible(*pair) for pair in combinations(fitting, 2)):
            own[mention] = fitting[max(fitting, key=lambda name: (bool(name.first), len(name_text(name))))]

    # A list of coauthors alone gains the author, so that all rows of a paper have the same list.
    absent = np.flatnonzero((times == 0) & (own == numbers[: len(own)]))
    owners, members = np.append(row, absent), np.append(listed.values, own[absent])
    order = np.argsort(owners, kind="stable")
    whole = _Authors.of(starts(np.bincount(owners, minlength=len(own))), names.take(members[order]))
    return names.take(own), whole, np.maximum(times, 1)


def _undisputed(orcids: np.ndarray, paper: np.ndarray, author: np.ndarray) -> np.ndarray:
    """The ORCIDs, without any that one paper gives to two of its authors."""
    rows = np.flatnonzero(orcids)
    claim = mixed(paper[rows], orcids[rows])
    order = np.lexsort((author[rows], claim))
    contested = claim[order][opens_run(claim[order], author[rows][order]) & ~opens_run(claim[order])]
    orcids[rows[np.isin(claim, contested)]] = 0
    return orcids


def _works(titles: pa.Array, venues: pa.Array, years: pa.Array) -> _Works:
    numbers, distinct = encoded(venues)
    distinct = _without_placeholders(distinct)
    venue = _each(distinct, lambda text: code(fold(re.sub(r"\d", "", text))) if text else 0)
    year = _each(years, lambda text: int(found[0]) if (found := _YEAR.search(text)) else 0)
    return _Works(year, venue[numbers], _word_codes(distinct).take(numbers), _word_codes(titles))


def _word_codes(texts: pa.Array) -> Lists:
    # Splitting and lower-casing in Arrow leaves several times fewer distinct chunks for Python.
    start, chunks = flattened(pc.ascii_split_whitespace(pc.replace_substring(pc.ascii_lower(texts), "-", " ")))
    numbers, distinct = encoded(pc.ascii_trim(chunks, "\"'(),.:;?"))
    codes = [content_codes(chunk) for chunk in distinct.to_pylist()]
    lengths = np.fromiter(map(len, codes), np.int64, len(codes))
    return Lists(starts(lengths), np.fromiter(chain.from_iterable(codes), np.int32)).take(numbers).joined(start)


def _each(texts: pa.Array, read: Callable[[str], int]) -> np.ndarray:
    numbers, distinct = encoded(texts)
    return np.array([read(text) for text in distinct.to_pylist()], np.int64)[numbers]


def _is_value(text: str) -> bool:
    return len(text) > 20 or (fold(text) not in missing_values() and any(map(str.isalnum, text)))


def _without_placeholders(texts: pa.Array) -> pa.Array:
    return string_array([text if _is_value(text) else "" for text in texts.to_pylist()])


def _orcid(text: str) -> int:
    return int("".join(found.groups())) if (found := _ORCID.search(text)) else 0


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.strip().encode(), digest_size=8).digest(), "little", signed=True)


def _blank(count: int) -> pa.Array:
    return text_column(pa.nulls(count, pa.string()))


def _text(table: pa.Table, column: str | None) -> pa.Array:
    return single_chunk(text_column(table[column])) if column in table.column_names else _blank(len(table))
