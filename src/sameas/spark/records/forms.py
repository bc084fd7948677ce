"""Deciding once what each column holds, and putting every task's cells into the same standard forms."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sameas.clustering.columns.entities import Entity
from sameas.clustering.columns.fields import Field
from sameas.clustering.columns.kinds.kind import Kind
from sameas.clustering.columns.selection import read_fields, select_fields
from sameas.clustering.model.weights import Model
from sameas.clustering.rows import Rows
from sameas.formats.arrays import from_numpy, single_chunk, sorted_distinct, string_array

_MOST_EXAMPLES = 5_000


@dataclass(frozen=True)
class Reading:
    """How one field is read."""

    columns: tuple[str, ...]
    kind: Kind
    examples: dict[str, int]
    """Cells of the sample with their counts. They settle, for all tasks, whether 1/2/03 is in January."""
    ambiguity: str | None

    def forms(self, rows: Rows) -> pa.Array:
        distinct, cell_of_row = sorted_distinct(rows.text(*self.columns))
        cells = distinct.to_pylist()
        known = self.examples | {cell: 0 for cell in cells if cell not in self.examples}
        forms = self.kind.forms(list(known), np.array(list(known.values())))[0]
        form_of = dict(zip(known, forms, strict=True))
        return string_array([form_of[cell] for cell in cells]).take(from_numpy(cell_of_row))


@dataclass(frozen=True)
class Readings:
    fields: list[Reading]
    ignored: dict[str, str]
    entity: Entity | None

    @property
    def names(self) -> list[str]:
        """Of the fields' columns in Spark."""
        return [f"form{number}" for number in range(len(self.fields))]

    def as_fields(self, records: pa.Table) -> list[Field]:
        fields = []
        for reading, name in zip(self.fields, self.names, strict=True):
            # The empty form sorts first, so dropping it leaves missing cells at -1.
            parts = (string_array([""]), single_chunk(records[name]))
            forms = pa.concat_arrays([part.cast(pa.large_string()) for part in parts])
            values, value_of_row = sorted_distinct(forms)
            fields.append(Field(reading.columns, reading.kind, values[1:], value_of_row[1:] - 1))
        return fields


def _reading(rows: Rows, field: Field) -> Reading:
    if not field.kind.reads_whole_column:
        return Reading(field.columns, field.kind, {}, None)
    distinct, cell_of_row = sorted_distinct(rows.text(*field.columns))
    cells, counts = distinct.to_pylist(), np.bincount(cell_of_row)
    stride = len(cells) // _MOST_EXAMPLES + 1
    common = counts > counts.sum() / _MOST_EXAMPLES
    chosen = np.flatnonzero(common | (np.arange(len(cells)) % stride == 0)).tolist()
    examples = {cells[place]: int(counts[place]) * (1 if common[place] else stride) for place in chosen}
    return Reading(field.columns, field.kind, examples, field.kind.forms(cells, counts)[1])


def choose_readings(
    sample: Rows,
    model: Model | None,
    left_out: set[str],
    kinds: Mapping[str, Kind],
    entity: Entity | None,
    across_files: bool,
) -> Readings:
    if model is not None:
        return Readings([_reading(sample, field) for field in read_fields(sample, model.fields, 1)], {}, model.entity)
    chosen = select_fields(sample, left_out, kinds, entity, across_files and len(sample.file_names) > 1, 1)
    return Readings([_reading(sample, field) for field in chosen.fields], chosen.ignored, chosen.entity)
