"""Linking a column of names, each with its row as context."""

import heapq
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from sameas.errors import SameasError
from sameas.formats.documents.io import Document
from sameas.formats.tables.cells import text_column
from sameas.formats.tables.layout import find_column, free_name
from sameas.kb.built_in import country_codes
from sameas.linking.answers import Answerer
from sameas.linking.inputs.rows import RowReader
from sameas.linking.pipeline import Pipeline
from sameas.text.cells import fold_cells
from sameas.text.languages import missing_values
from sameas.text.messages import some_of

ANSWERS = pa.schema(dict.fromkeys(["entity", "entity_name", "description"], pa.string()) | {"confidence": pa.float64()})
SAMPLED_ROWS = 1000
_ROWS_AT_ONCE = 10_000
# A column of names is context if the KB relates one in eight to the row's own. Three rows are too few to tell.
_LEAST_RELATED, _TOO_FEW = 1 / 8, 3
_LONGEST_PLACEHOLDER = 20
_LEAST_CODES = 0.8

LinkAll = Callable[[Iterable[Document]], Iterable[Document]]
_Query = tuple[str, tuple[str, ...], tuple[str, ...]]
"""The arguments of `RowReader.document`."""


@dataclass(frozen=True)
class Columns:
    """The column to link, and how the others serve as its context."""

    linked: str
    names: tuple[str, ...]
    """Their cells are mentions, so they can support a candidate or rule it out."""
    words: tuple[str, ...]
    """Their cells are only text."""
    is_given: bool
    """Whether the user chose them. If not, a cell of `words` counts only if it describes a bearer of the row's name."""
    coded: tuple[str, ...]
    """They hold countries' ISO codes, which are read as the countries' names."""


def check_arguments(column: str | None, context: object, has_text_options: bool) -> None:
    if column is None and context is not None:
        raise SameasError("context goes with column. Give that too, or leave it out.")
    if column is not None and has_text_options:
        raise SameasError("column is for cells that are names, and text_column and id are for texts. Give one kind.")


def wanted_columns(titles: Sequence[str], column: str, context: str | Sequence[str] | None, source: str) -> list[str]:
    """The column to link, and then those that may be its context."""

    def found(wanted: object) -> str:
        if (title := find_column(titles, str(wanted))) is None:
            raise SameasError(f"{source}: there is no column {wanted!r}. Its columns are {some_of(titles, 20)}.")
        return title

    others = titles if context is None else [context] if isinstance(context, str) else context
    return list(dict.fromkeys(map(found, (column, *others))))


def choose_context(pipeline: Pipeline, table: pa.Table, is_given: bool) -> Columns:
    """For a table of the `wanted_columns`. If the user has `given` the context, the KB need not relate its names."""
    reader, (linked, *others) = RowReader(pipeline.retriever.matcher), table.column_names
    sample = heapq.nsmallest(SAMPLED_ROWS, {row for row in _rows(table) if row[0]}, key=_hash)
    coded = tuple(title for number, title in enumerate(table.column_names) if _is_coded(reader, sample, number))
    sample, names = list(_spelt_out(sample, table.column_names, coded)), []
    for number, title in enumerate(others, 1):
        pairs = [(reader.parts(row[0])[0], row[number]) for row in sample if row[number]]
        known = sum(len(reader.entities(cell)) > 0 for _, cell in pairs)
        testable = [(name, cell) for name, cell in pairs if len(reader.bearers(name))]
        related = sum(bool(reader.related(name, cell)) for name, cell in testable)
        needs_no_relations = is_given or len(testable) <= _TOO_FEW
        if related > _LEAST_RELATED * len(testable) or (needs_no_relations and 2 * known > len(pairs)):
            names.append(title)
    return Columns(linked, tuple(names), tuple(title for title in others if title not in names), is_given, coded)


def _is_coded(reader: RowReader, sample: list[tuple[str, ...]], number: int) -> bool:
    """Whether a column makes more sense as countries than as it is typed. DE and CA are states of the US too."""
    cells = [(row[0], row[number]) for row in sample if row[number]]
    if sum(cell.upper() in country_codes() for _, cell in cells) <= _LEAST_CODES * len(cells):
        return False
    countries = [(name, country_codes().get(cell.upper(), cell)) for name, cell in cells]

    def sense(pairs: list[tuple[str, str]]) -> tuple[int, int]:
        related = sum(bool(number and reader.related(reader.parts(name)[0], cell)) for name, cell in pairs)
        return related, sum(len(reader.entities(cell)) > 0 for _, cell in pairs)

    return sense(countries) > sense(cells)


def _spelt_out(
    rows: Iterable[tuple[str, ...]], titles: Sequence[str], coded: Sequence[str]
) -> Iterable[tuple[str, ...]]:
    if not coded:
        return rows
    names = [country_codes() if title in coded else {} for title in titles]
    return (tuple(of.get(cell.upper(), cell) for of, cell in zip(names, row, strict=True)) for row in rows)


def link_column(pipeline: Pipeline, table: pa.Table, columns: Columns, link_all: LinkAll) -> dict[str, pa.Array]:
    """The `ANSWERS` for each row, under names that the table does not use. Rows that read alike are linked once."""
    reader, numbers = RowReader(pipeline.retriever.matcher), dict[_Query, int]()
    titles = [columns.linked, *columns.names, *columns.words]
    rows = _spelt_out(_rows(table.select(titles)), titles, columns.coded)
    order = [numbers.setdefault(query, len(numbers)) for query in map(partial(_query, reader, columns), rows)]
    asked = [query for query in numbers if query[0]]
    answers: list[dict[str, Any]] = [{"confidence": 1.0}] * len(numbers)
    for query, linked in zip(asked, link_all(reader.document(*query) for query in asked), strict=True):
        nil, candidates = linked["mentions"][0]["nil_probability"], reader.candidates(query[0], linked)
        answers[numbers[query]] = _answer(pipeline.answer, candidates, nil)
    added = pa.Table.from_pylist(answers, ANSWERS).take(pa.array(order, pa.int64()))
    return {free_name(name, table.column_names): added[name].combine_chunks() for name in ANSWERS.names}


def _answer(answerer: Answerer, candidates: list[dict[str, Any]], nil: float) -> dict[str, Any]:
    answer = answerer.decide(candidates, nil)
    return answer | {"entity_name": answer["name"]}


def _query(reader: RowReader, columns: Columns, row: tuple[str, ...]) -> _Query:
    cell, names, words = row[0], row[1 : 1 + len(columns.names)], row[1 + len(columns.names) :]
    if not cell:
        return "", (), ()
    name = reader.parts(cell)[0]
    kept = [text for text in words if text and (columns.is_given or reader.describes(text, name))]
    return cell, tuple(filter(None, names)), tuple(kept)


def _rows(table: pa.Table) -> Iterator[tuple[str, ...]]:
    for batch in table.to_batches(_ROWS_AT_ONCE):
        yield from zip(*(_filled(text_column(column).to_pylist()) for column in batch.columns), strict=True)


def _filled(cells: list[str]) -> list[str]:
    """The cells with their spaces tidied. Those such as "n/a" and "-" become empty."""
    short = [cell for cell in set(cells) if len(cell) <= _LONGEST_PLACEHOLDER]
    empty = {cell for cell, folded in zip(short, fold_cells(short), strict=True) if folded in missing_values()}
    return ["" if cell in empty else " ".join(cell.split()) for cell in cells]


def _hash(row: tuple[str, ...]) -> tuple[int, tuple[str, ...]]:
    """So that the sample does not depend on the order of the rows."""
    return zlib.crc32("\t".join(row).encode()), row
