"""One record for each cluster, which never mixes the parts of two addresses, names or other composite values."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.columns.composites import Heading, find_composites
from sameas.clustering.columns.fields import Column
from sameas.clustering.columns.kinds.kind import Kind, Trait, folded_forms
from sameas.clustering.columns.recognition import recognise
from sameas.clustering.columns.selection import FieldSpec
from sameas.clustering.comparisons.sizes import SIZES
from sameas.clustering.results.representatives import best_of_each
from sameas.clustering.rows import Rows, is_filled
from sameas.formats.arrays import from_numpy, sorted_distinct, string_array, to_numpy
from sameas.text.languages import meanings

_FILLER = re.compile(r"x{3,}|0{3,}|9{4,}|\d*(\d)\1{6,}|0?1234567890?")
"""What people type into a field that may not be left empty."""


class _Cells(NamedTuple):
    """One column of the merged table. Arrays are [rows]."""

    name: str
    values: pa.Array | pa.ChunkedArray
    kind: Kind
    is_placeholder: np.ndarray
    has_text: np.ndarray
    """Whether the cell is neither empty nor a placeholder."""
    has_value: np.ndarray
    """Whether its kind can read it too, which for "on request" as a price it cannot."""
    value: np.ndarray
    """A number for the value as it is compared, or -1 without one."""
    votes: np.ndarray
    """How many rows of the cluster have the same value; 0 without one."""
    spelling_votes: np.ndarray
    length: np.ndarray
    """Of the value as it is compared."""


def _votes(clusters: np.ndarray, values: np.ndarray) -> np.ndarray:
    _, group, counts = np.unique(clusters.astype(np.int64) << 32 | values, return_inverse=True, return_counts=True)
    return counts[group]


def _says_nothing(folded: str, kind: Kind) -> bool:
    squeezed = folded.replace(" ", "")
    is_filler = kind.comparison is not SIZES and _FILLER.fullmatch(squeezed)
    return bool(not squeezed or is_filler or squeezed in meanings("placeholders"))


def _read(rows: Rows, clusters: np.ndarray, names: tuple[str, ...], kind: Kind | None) -> _Cells:
    texts = rows.text(*names)
    column = Column(names, texts)
    cells, counts, spelling = column.sample.cells, column.sample.counts, column.cell_of_row
    kind = kind or recognise(column.sample, names[0])
    folded = folded_forms(cells, counts)[0]
    forms = string_array(kind.forms(cells, counts)[0] if column.sample.raw else folded)
    length = to_numpy(pc.utf8_length(forms))[spelling]
    has_text = np.array([not _says_nothing(text, kind) for text in folded], bool)[spelling]
    has_value = has_text & (length > 0)
    value = sorted_distinct(forms)[1][spelling]
    return _Cells(
        name=names[0],
        values=texts if len(names) > 1 else rows.table[names[0]],
        kind=kind,
        is_placeholder=is_filled(texts) & ~has_text,
        has_text=has_text,
        has_value=has_value,
        value=np.where(has_value, value, -1),
        votes=has_value * _votes(clusters, value),
        spelling_votes=has_value * _votes(clusters, spelling),
        length=has_value * length,
    )


def _read_all(rows: Rows, clusters: np.ndarray, fields: Sequence[FieldSpec]) -> list[_Cells]:
    """Without the id. Columns that files call by different names become one, under the first name."""
    headers = rows.table.column_names
    field_of = {name: field for field in fields if set(field.columns) <= set(headers) for name in field.columns}
    specs = [field_of.get(name, ((name,), None)) for name in headers]
    return [
        _read(rows, clusters, names, kind)
        for name, (names, kind) in zip(headers, specs, strict=True)
        if name == names[0] and name != rows.id_column
    ]


def _merits(columns: Sequence[_Cells], count: int) -> list[np.ndarray]:
    """What makes a row the one to take these columns from: the most values, the commonest, and the longest names."""
    merits = np.zeros((5, count), np.int64)
    for column in columns:
        is_name = Trait.NAMING in column.kind.traits
        merits += (column.has_value, column.votes, column.has_text, column.spelling_votes, column.length * is_name)
    return list(merits)


def _completed(
    best: np.ndarray, group: Sequence[_Cells], cluster_of: np.ndarray, merits: list[np.ndarray]
) -> np.ndarray:
    """A chosen row yields to one that has all its values and more, so that a lone town does not replace an address."""
    for _ in group[1:]:
        own = best[cluster_of]
        agrees = np.all([~each.has_value[own] | (each.value == each.value[own]) for each in group], axis=0)
        is_fuller = agrees & np.any([each.has_value & ~each.has_value[own] for each in group], axis=0)
        if not is_fuller.any():
            break
        fuller = best_of_each(cluster_of, is_fuller * 1, *merits)
        best = np.where(is_fuller[fuller], fuller, best)
    return best


def merged_columns(
    rows: Rows, clusters: np.ndarray, fields: Sequence[FieldSpec], rules: Sequence[np.ndarray] = ()
) -> tuple[dict[str, pa.ChunkedArray], dict[str, np.ndarray]]:
    """For each cluster in order, each column's value; and the row that it came from, or -1 for no value.

    Among the rows that have a value, the user's `rules` choose first. The id is that of the row which they rank first;
    or else which gives the first group of columns, or is fullest.
    """
    columns = _read_all(rows, clusters, fields)
    composites = find_composites([Heading(c.name, c.kind, 2 * c.has_value.sum() < len(rows)) for c in columns])
    groups = [[columns[place] for place in group] for group in composites.groups]
    overall = [*_merits(columns, len(rows)), sum((column.length for column in columns), np.zeros(len(rows), np.int64))]
    main = best_of_each(clusters, *rules, *_merits(groups[0] if groups else [], len(rows)), *overall)
    is_main = np.bincount(main, minlength=len(rows))

    def merits_for(group: Sequence[_Cells]) -> list[np.ndarray]:
        says_something = np.max([1 * column.has_value + column.has_text for column in group], axis=0)
        return [*([says_something, *rules] if rules else []), *_merits(group, len(rows)), is_main, overall[0]]

    chosen = {column.name: best_of_each(clusters, *merits_for([column])) for column in columns}
    could_be_filled = {column.name: column.has_value[chosen[column.name]] for column in columns}
    if unknown := [columns[place] for place in composites.unknown]:
        best = best_of_each(clusters, *merits_for(unknown))
        chosen |= {each.name: np.where(each.has_value[best], best, chosen[each.name]) for each in unknown}
    for group in groups:
        best = best_of_each(clusters, *(merits := merits_for(group)))
        if rules:  # otherwise it is the fullest already
            best = _completed(best, group, np.unique(clusters, return_inverse=True)[1], merits)
        chosen |= dict.fromkeys([column.name for column in group], best)

    merged = {rows.id_column: rows.table[rows.id_column].take(from_numpy(main))} if rows.id_column else {}
    origins = {}
    for column in columns:
        best = chosen[column.name]
        # A placeholder that came with its group's row would seem to have beaten another row's value.
        is_dropped = column.is_placeholder[best] & could_be_filled[column.name]
        merged[column.name] = column.values.take(from_numpy(best, ~is_dropped))
        origins[column.name] = np.where((column.has_text | column.is_placeholder)[best] & ~is_dropped, best, -1)
    added = {name: column.take(from_numpy(main)) for name, column in rows.added_columns().items()}
    return {name: merged[name] for name in rows.table.column_names if name in merged} | added, origins
