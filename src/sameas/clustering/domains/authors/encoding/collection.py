"""The user's bibliographies or tables: as mentions to cluster, and as the rows to give back."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.domains.authors.encoding.columns import Columns, find_columns
from sameas.clustering.domains.authors.encoding.lists import flattened
from sameas.clustering.domains.authors.encoding.mentions import (
    MENTION_SCHEMA,
    describe_papers,
    describe_rows,
    with_sources,
)
from sameas.clustering.domains.authors.encoding.paper_tables import holds_papers, papers_in
from sameas.clustering.rows import Rows, gather_rows
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, single_chunk, string_array, string_scalar
from sameas.formats.bibliographies import is_bibliography
from sameas.formats.bibliographies.entries import distinct_keys
from sameas.formats.bibliographies.papers import PAPER_SCHEMA, read_papers
from sameas.formats.storage.files import StrPath, display_name
from sameas.formats.tables.databases.places import located
from sameas.formats.tables.io import ReadOptions, as_arrow, read_table
from sameas.formats.tables.layout import find_column
from sameas.runtime.memory import release_memory
from sameas.runtime.parallel import ordered_map
from sameas.runtime.progress import notes, task
from sameas.text.messages import counted, some_of

_PAPERS_AT_ONCE = 250_000  # a word is looked up once in each such run, so longer ones are quicker
_IN_PAPERS = {"title": "title", "venue": "venue", "year": "year", "affiliation": "affiliations", "orcid": "orcids"}


@dataclass(frozen=True)
class Collection:
    mentions: pa.Table
    """MENTION_SCHEMA and perhaps SOURCE, each column in one chunk."""
    columns: Columns
    """The columns of `rows` that were evidence."""
    original: Any
    """The first table as the user gave it; None for files."""
    _make_rows: Callable[[], Rows]
    rows_are_original: bool = False
    """Whether `original` is all the input, and has a row for each mention."""

    @cached_property
    def rows(self) -> Rows:
        """A row for each mention. It repeats each title for every author, so it is made only after clustering."""
        release_memory()
        return self._make_rows()

    def distinct_within(self, column: str) -> "Collection":
        """The same, but mentions that share a value in this column are different people."""
        rows = self.rows
        texts = rows.text(rows.column_name(column, "to keep rows apart by"))
        return replace(self, mentions=with_sources(self.mentions, texts), _make_rows=lambda: rows)


def collect(
    sources: Any,
    id_column: str | None,
    ignore: Sequence[str],
    options: ReadOptions | None,
    threads: int | None,
    compact: bool = False,
) -> Collection:
    """From a table or a path, or a list or dict of them.

    compact: in `rows`, a paper's title, venue and year may be dictionary-encoded, and not repeated for each author.
    """
    named = _by_name(sources)
    paths = {name: source for name, source in named.items() if isinstance(source, str | os.PathLike)}
    bibliographies = {name: path for name, path in paths.items() if is_bibliography(path)}
    if len(bibliographies) == len(named) and id_column not in (None, "id"):
        raise SameasError(f"{some_of(list(named))}: a bibliography's authors have the ids KEY#POSITION. Drop --id.")
    with task("Reading") if len(bibliographies) < len(named) else nullcontext():
        tables = {
            name: read_table(source, options) if name in paths else as_arrow(source, id_column or "id")
            for name, source in named.items()
            if name not in bibliographies
        }
        of_papers = {name: tables.pop(name) for name in list(tables) if holds_papers(tables[name])}
        # A table of mentions takes --id for itself.
        batches, ignore = _paper_tables(of_papers, None if tables else id_column, ignore)
    batches |= _read_bibliographies(bibliographies, options, threads)
    papers = {name: _with_distinct_keys(name, batches.pop(name)) for name in named if name not in tables}
    original = None if paths else next(iter(named.values()))
    if not tables:
        return _from_papers(papers, original, ignore, threads, compact)
    with task("Reading names and titles"):
        shared = _columns_of(tables)
        tables = {name: _with_headers(name, table, shared, ignore) for name, table in tables.items()}
        columns = _columns_of(tables)
        tables |= {name: _in_columns(some, columns) for name, some in papers.items()}
        rows = gather_rows({name: tables[name] for name in named}, id_column)
        ignored = {rows.column_name(name, "to ignore") for name in ignore}
        columns = find_columns([name for name in rows.table.column_names if name not in ignored], rows.described)
        _warn_of_lists(rows, columns)
        mentions = describe_rows(rows.table, columns).combine_chunks()
    return Collection(mentions, columns, original, lambda: rows, len(named) == 1 and not paths)


def mention_rows_of(path: StrPath, options: ReadOptions, papers_at_once: int) -> Iterator[pa.Table]:
    """A bibliography's rows, a few at a time."""
    papers = _with_distinct_keys(str(path), [batch for _, batch in read_papers([path], options)])
    absent = [column for column in ("affiliation", "orcid") if not _has_text(papers[_IN_PAPERS[column]])]
    for start in range(0, len(papers), papers_at_once):
        yield _mention_rows(papers.slice(start, papers_at_once)).drop_columns(absent)


def _columns_of(tables: Mapping[str, pa.Table]) -> Columns:
    return find_columns([column for table in tables.values() for column in table.column_names], ", ".join(tables))


def _with_headers(name: str, table: pa.Table, shared: Columns, ignore: Sequence[str]) -> pa.Table:
    """Tables may head one kind of evidence differently. Papers' ids are left alone: a PMID is no DOI."""
    headers = table.column_names
    ignored = {find_column(headers, column) for column in ignore}
    for role, own in find_columns(headers, name).used.items():
        header = shared.used.get(role, own)
        if role != "paper" and own not in ignored and not find_column(headers, header):
            notes.info("%s: put the column %r under %r.", name, own, header)
            headers[headers.index(own)] = header
    return table.rename_columns(headers)


def _warn_of_lists(rows: Rows, columns: Columns) -> None:
    if columns.name:
        names = rows.text(columns.name)
        if len(lists := names.filter(pc.match_substring_regex(names, r"([;|]| and )\s*\pL"))):
            notes.warning(
                "%s: %r seems to list several people in %s, such as %r, but a row is read as one person. "
                "If each row is a paper, head that column 'authors'.",
                *(rows.described, columns.name, counted(len(lists), "row"), lists[0].as_py()[:80]),
            )


def _by_name(sources: Any) -> dict[str, Any]:
    if isinstance(sources, Mapping):
        return {str(name): located(source) for name, source in sources.items()}
    listed = list(map(located, sources if isinstance(sources, list | tuple) else [sources]))
    if not listed:
        raise SameasError("There is nothing to cluster. Give at least one table or file.")
    paths = [Path(source) for source in listed if isinstance(source, str | os.PathLike)]
    for path, times in Counter(path.resolve() for path in paths).items():
        if times > 1:
            raise SameasError(f"{path}: the file is given twice. Give it once.")
    names = Counter(path.name for path in paths)

    def name_of(number: int, source: Any) -> str:
        if isinstance(source, str | os.PathLike):
            return display_name(Path(source).name if names[Path(source).name] == 1 else source)
        return f"table {number}" if len(listed) > 1 else "table"

    return {name_of(number, source): source for number, source in enumerate(listed, 1)}


def _paper_tables(
    tables: Mapping[str, pa.Table], id_column: str | None, ignore: Sequence[str]
) -> tuple[dict[str, list[pa.RecordBatch]], list[str]]:
    """Their papers; and what is left to ignore, once the columns that only they have are dropped."""
    batches, dropped = {}, set[str]()
    for name, table in tables.items():
        headers = (column for column in ignore if column.casefold() not in _IN_PAPERS)
        own = {column: found for column in headers if (found := find_column(table.column_names, column))}
        batches[name] = [papers_in(table.drop_columns(list(set(own.values()))), name, id_column)]
        dropped.update(own)
    return batches, [column for column in ignore if column not in dropped]


def _read_bibliographies(
    paths: dict[str, StrPath], options: ReadOptions | None, threads: int | None
) -> dict[str, list[pa.RecordBatch]]:
    batches: list[list[pa.RecordBatch]] = [[] for _ in paths]
    if paths:
        with task("Reading", len(paths) if len(paths) > 1 else None) as advance:
            for file, batch in read_papers(list(paths.values()), options, threads):
                advance(file > 0 and not batches[file])
                batches[file].append(batch)
    return dict(zip(paths, batches, strict=True))


def _from_papers(
    files: dict[str, pa.Table], original: Any, ignore: Sequence[str], threads: int | None, compact: bool
) -> Collection:
    names = list(files)
    for column in ignore:
        if column.casefold() not in _IN_PAPERS:
            raise SameasError(f"{some_of(names)}: there is no {column!r} to ignore, only {', '.join(_IN_PAPERS)}.")
    ignored = {_IN_PAPERS[column.casefold()] for column in ignore}
    papers = pa.concat_tables(files.values())

    described = [MENTION_SCHEMA.empty_table()]
    with task("Reading names and titles", len(papers)) as advance:
        evidence = papers.drop_columns(list(ignored))
        slices = [evidence.slice(start, _PAPERS_AT_ONCE) for start in range(0, len(papers), _PAPERS_AT_ONCE)]
        for some, mentions in zip(slices, ordered_map(describe_papers, slices, threads), strict=True):
            described.append(mentions)
            advance(len(some))
    present = {role: role for role, column in _IN_PAPERS.items() if _has_text(papers[column])}
    if authorless := sum(int((np.diff(flattened(chunk)[0]) == 0).sum()) for chunk in papers["authors"].chunks):
        notes.info("Left out %s without authors.", counted(authorless, "entry", "entries"))

    def make_rows() -> Rows:
        wanted = ["id", "name", *(role for role in _IN_PAPERS if role in present or role in ("title", "venue", "year"))]
        return gather_rows({name: _mention_rows(file, compact).select(wanted) for name, file in files.items()})

    used = {role: role for role in present if _IN_PAPERS[role] not in ignored}
    return Collection(_combined(described), Columns(name="name", **used), original, make_rows)


def _combined(tables: list[pa.Table]) -> pa.Table:
    """`combine_chunks` a column at a time, letting go of each. Empties `tables`."""
    chunked = dict(zip(MENTION_SCHEMA.names, pa.concat_tables(tables).columns, strict=True))
    tables.clear()
    combined = {}
    for name in MENTION_SCHEMA.names:
        combined[name] = single_chunk(chunked.pop(name))
        release_memory()
    return pa.table(combined)


def _has_text(column: pa.ChunkedArray) -> bool:
    chunks = (chunk.flatten() if pa.types.is_list(column.type) else chunk for chunk in column.chunks)
    return any(pc.max(pc.binary_length(chunk)).as_py() for chunk in chunks)


def _with_distinct_keys(name: str, batches: list[pa.RecordBatch]) -> pa.Table:
    papers = pa.Table.from_batches(batches, PAPER_SCHEMA).combine_chunks()
    if len(pc.unique(papers["key"])) == len(papers):
        return papers
    keys = papers["key"].to_pylist()
    distinct = distinct_keys(keys)
    renamed = [new for new, key in zip(distinct, keys, strict=True) if new != key]
    notes.info("%s: entries that repeat a key have the keys %s.", name, some_of(renamed))
    return papers.set_column(0, "key", string_array(distinct))


def _mention_rows(papers: pa.Table, compact: bool = False) -> pa.Table:
    start, names = flattened(papers["authors"])
    paper = np.repeat(np.arange(len(papers)), np.diff(start))
    places, repeat = from_numpy(paper.astype(np.int32)), pa.DictionaryArray.from_arrays if compact else _taken
    positions = from_numpy(np.arange(len(paper)) - start[paper] + 1).cast(pa.string())
    return pa.table(
        {
            "id": pc.binary_join_element_wise(papers["key"].take(places), positions, string_scalar("#")),
            "name": names,
            **{column: repeat(places, single_chunk(papers[column])) for column in ("title", "venue", "year")},
            **{role: flattened(papers[_IN_PAPERS[role]])[1] for role in ("affiliation", "orcid")},
        }
    )


def _taken(places: pa.Array, values: pa.Array) -> pa.Array:
    return values.take(places)


def _in_columns(papers: pa.Table, columns: Columns) -> pa.Table:
    """A bibliography's mentions under the headers of the tables that it is given with."""
    rows = _mention_rows(papers)
    if columns.authors:
        lists = single_chunk(papers["authors"])
        joined = pc.binary_join(lists, string_scalar("; "))
        rows = rows.append_column("authors", joined.take(pc.list_parent_indices(lists)))
    headers = columns.used | {"name": columns.name or "name"}
    return rows.rename_columns([headers.get(role, role) for role in rows.column_names])
