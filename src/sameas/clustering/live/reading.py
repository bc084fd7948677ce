"""Putting rows into the standard forms that the state's other rows have."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.columns.fields import Field
from sameas.clustering.columns.kinds.general import KEY
from sameas.clustering.columns.selection import FieldSpec
from sameas.clustering.rows import Rows, is_filled
from sameas.formats.arrays import from_numpy, string_array, string_scalar
from sameas.runtime.text_hashing import text_hashes
from sameas.text.scripts import depends_on_column

_EXAMPLES_OF_FIGURES = 24  # enough to show the order of day and month, or the decimal sign


def records_of(fields: Sequence[Field], rows: int) -> pa.Array:
    """Each row's standard forms, with tabs between them."""
    nothing, tab = string_array([""]).cast(pa.large_string()), string_scalar("\t").cast(pa.large_string())
    columns = [pa.concat_arrays([nothing, field.values]).take(from_numpy(field.value_of_row + 1)) for field in fields]
    return pc.binary_join_element_wise(*columns, tab) if columns else string_array([""] * rows)


def fields_of(records: Sequence[str], specs: Sequence[FieldSpec]) -> list[Field]:
    """The reverse, for a few records."""
    fields = []
    for spec, forms in zip(specs, zip(*(record.split("\t") for record in records), strict=True), strict=True):
        number = {value: place for place, value in enumerate(sorted({"", *forms}), -1)}
        value_of_row = np.array([number[form] for form in forms], np.int32)
        fields.append(Field(*spec, string_array(list(number)[1:]).cast(pa.large_string()), value_of_row))
    return fields


def sources_of(rows: Rows, column: str | None) -> np.ndarray:
    """[rows]: a hash of the value within which rows stay apart, or 0."""
    if column is None:
        return np.zeros(len(rows), np.int64)
    texts = pc.utf8_trim_whitespace(rows.text(column))
    return np.where(is_filled(texts), text_hashes(texts), 0)


class Reading(NamedTuple):
    """How one field is read. Some kinds read a cell by the rest of its column, for which a sample stands."""

    spec: FieldSpec
    known: dict[str, str]
    """The sample's cells, with the forms that the whole column gave them."""
    examples: dict[str, int]
    """Its commonest cells, with their counts."""

    @classmethod
    def of(cls, spec: FieldSpec, cells: list[str], forms: Sequence[str], scale: float) -> "Reading":
        """`scale` is the table's size over the sample's."""
        if not (spec.kind.reads_whole_column or spec.kind is KEY or depends_on_column(cells)):
            return cls(spec, {}, {})
        common = Counter(cells).most_common(None if spec.kind.comparison.by_words else _EXAMPLES_OF_FIGURES)
        examples = {cell: round(count * scale) if count > 1 else 1 for cell, count in common}
        return cls(spec, dict(zip(cells, forms, strict=True)), examples)

    def forms(self, rows: Rows) -> list[str]:
        cells = rows.text(*self.spec.columns).to_pylist()
        if not (new := [cell for cell in dict.fromkeys(cells) if cell not in self.known]):
            return [self.known[cell] for cell in cells]
        counts = np.array([1] * len(new) + list(self.examples.values()))
        read = dict(zip(new, self.spec.kind.read([*new, *self.examples], counts)[0], strict=False))
        return [self.known[cell] if cell in self.known else read[cell] for cell in cells]
