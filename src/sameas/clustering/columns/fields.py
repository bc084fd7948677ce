"""A table's columns as fields: a kind, and each row's value in standard form."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.columns.kinds.kind import Kind, Sample, Trait
from sameas.formats.arrays import sorted_distinct, string_array, to_numpy
from sameas.runtime.progress import notes


@dataclass(frozen=True)
class Field:
    columns: tuple[str, ...]
    """Several where files call one thing by different names."""
    kind: Kind
    values: pa.Array  # distinct, sorted, in standard form
    value_of_row: np.ndarray  # int32 [rows], negative where missing

    @classmethod
    def of_forms(cls, columns: tuple[str, ...], kind: Kind, forms: pa.Array) -> "Field":
        """From each row's standard form."""
        # The empty form sorts first, so dropping it leaves missing cells at -1.
        texts = pa.concat_arrays([part.cast(pa.large_string()) for part in (string_array([""]), forms)])
        values, value_of_row = sorted_distinct(texts)
        return cls(columns, kind, values[1:], value_of_row[1:] - 1)

    @property
    def is_vague(self) -> np.ndarray:
        """[rows]: whether the value is missing, or is a name with nothing but initials and a surname."""
        is_short = np.zeros(len(self.values), bool)
        if Trait.NAMING in self.kind.traits:
            # Unicode's class of letters would take a millisecond to compile, at each live change.
            has_initial = to_numpy(pc.match_substring_regex(self.values, r"^[^\d ]( |$)|^\S+( [^\d ])+$"))
            is_short = has_initial & ~to_numpy(pc.match_substring_regex(self.values, r"\S\S.* \S\S"))
        return np.append(is_short, True)[self.value_of_row]


class Column:
    """A column of text, before its kind is known."""

    def __init__(self, names: tuple[str, ...], texts: pa.Array) -> None:
        distinct, self.cell_of_row = sorted_distinct(texts)
        self.names = names
        self.sample = Sample(distinct.to_pylist(), np.bincount(self.cell_of_row, minlength=len(distinct)))

    def read_as(self, kind: Kind) -> Field:
        forms, ambiguity = kind.read(self.sample.cells, self.sample.counts)
        if ambiguity:
            notes.warning('column "%s": %s', self.names[0], ambiguity)
        cells = Field.of_forms(self.names, kind, string_array(forms))
        return replace(cells, value_of_row=cells.value_of_row[self.cell_of_row])
