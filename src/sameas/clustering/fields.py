"""A table's columns as fields: a kind, and each row's value in standard form."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.kinds import Kind, infer_kind, standard_forms
from sameas.formats.arrays import string_array, to_numpy
from sameas.progress import notes


@dataclass(frozen=True)
class Field:
    columns: tuple[str, ...]
    """Several where files call one thing by different names."""
    kind: Kind
    values: pa.Array  # distinct, sorted, in standard form
    value_of_row: np.ndarray  # int32 [rows], negative where missing
    why_ignored: str = ""


def sorted_distinct(texts: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The distinct texts in order, and each text's place among them."""
    encoded = pc.dictionary_encode(texts)
    order = pc.sort_indices(encoded.dictionary)
    place = np.empty(len(order), np.int32)
    place[to_numpy(order)] = np.arange(len(order))
    return encoded.dictionary.take(order), place[to_numpy(encoded.indices)]


def read_field(columns: tuple[str, ...], texts: pa.Array, kind: Kind | None = None) -> Field:
    """Read a column of text, working out its kind unless that is given."""
    distinct, cell_of_row = sorted_distinct(texts)
    cells, counts = distinct.to_pylist(), np.bincount(cell_of_row, minlength=len(distinct))
    kind, why_ignored = infer_kind(cells, counts, columns[0]) if kind is None else (kind, "as the model says")
    forms, ambiguity = ([""] * len(cells), None) if kind is Kind.IGNORED else standard_forms(kind, cells, counts)
    if ambiguity:
        notes.warning('column "%s": %s', columns[0], ambiguity)
    # The empty form sorts first, so dropping it leaves missing cells at -1.
    values, value_of_cell = sorted_distinct(string_array(["", *forms]).cast(pa.large_string()))
    return Field(columns, kind, values[1:], value_of_cell[1:][cell_of_row] - 1, why_ignored)
