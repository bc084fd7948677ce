"""Deciding once what each column holds, so that every task puts its cells into the same standard forms."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from sameas.clustering.columns.entities import Entity
from sameas.clustering.columns.fields import Column, Field
from sameas.clustering.columns.selection import FieldSpec
from sameas.clustering.domains.records.domain import RecordDomain
from sameas.clustering.domains.records.found import description
from sameas.clustering.model.weights import Model
from sameas.clustering.rows import Rows
from sameas.formats.arrays import from_numpy, single_chunk, string_array
from sameas.runtime.progress import notes
from sameas.text.scripts import depends_on_column

_MOST_EXAMPLES = 5_000


@dataclass(frozen=True)
class Reading:
    """How one field is read."""

    spec: FieldSpec
    examples: dict[str, int]
    """Cells of the sample with their counts. They settle for all tasks whether, say, 1/2/03 is in January."""
    ambiguity: str | None

    @classmethod
    def of(cls, sample: Rows, spec: FieldSpec) -> Self:
        seen = Column(spec.columns, sample.text(*spec.columns)).sample
        cells, counts = seen.cells, seen.counts
        if not (spec.kind.reads_whole_column or depends_on_column(cells)):
            return cls(spec, {}, None)
        stride = len(cells) // _MOST_EXAMPLES + 1
        common = counts > counts.sum() / _MOST_EXAMPLES
        chosen = np.flatnonzero(common | (np.arange(len(cells)) % stride == 0)).tolist()
        examples = {cells[place]: int(counts[place]) * (1 if common[place] else stride) for place in chosen}
        return cls(spec, examples, spec.kind.forms(cells, counts)[1])

    def forms(self, rows: Rows) -> pa.Array:
        column = Column(self.spec.columns, rows.text(*self.spec.columns))
        known = self.examples | {cell: 0 for cell in column.sample.cells if cell not in self.examples}
        forms = self.spec.kind.read(list(known), np.array(list(known.values())))[0]
        form_of = dict(zip(known, forms, strict=True))
        return string_array([form_of[cell] for cell in column.sample.cells]).take(from_numpy(column.cell_of_row))


@dataclass(frozen=True)
class Readings:
    fields: list[Reading]
    about: Model | Entity
    """The model if one was given, and otherwise what a row is."""
    ignored: dict[str, str]

    @classmethod
    def chosen(cls, domain: RecordDomain, sample: Rows, by_file: bool) -> Self:
        fields, about, ignored = domain.read_columns(sample, by_file and len(sample.file_names) > 1)
        return cls([Reading.of(sample, FieldSpec(field.columns, field.kind)) for field in fields], about, ignored)

    @property
    def names(self) -> list[str]:
        """The fields' column names in Spark."""
        return [f"form{number}" for number in range(len(self.fields))]

    @property
    def columns(self) -> dict[str, pa.DataType]:
        """All that a record holds in Spark."""
        return dict.fromkeys(["source", *self.names], pa.string())

    def as_fields(self, records: pa.Table) -> list[Field]:
        named = zip(self.fields, self.names, strict=True)
        return [Field.of_forms(*reading.spec, single_chunk(records[name])) for reading, name in named]

    def report(self) -> None:
        """Give the notes on the driver, since nobody reads an executor's."""
        for reading in self.fields:
            if reading.ambiguity:
                notes.warning('column "%s": %s', reading.spec.columns[0], reading.ambiguity)
        entity = self.about.entity if isinstance(self.about, Model) else self.about
        notes.info("%s", " ".join(description(entity, [one.spec for one in self.fields], self.ignored).lines()))
