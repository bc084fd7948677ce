"""What a kind of column is, and the sample of a column that kinds are recognised from."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto
from functools import cached_property

import numpy as np

from sameas.clustering.comparisons.levels import Comparison
from sameas.text.cells import fold_cells
from sameas.text.figures.numbers import parse_numbers, without_zero_fraction
from sameas.text.languages import missing_values
from sameas.text.scripts import in_one_script

_SAMPLE = 400

Forms = tuple[list[str], str | None]
"""Each distinct cell as it is compared, empty if it is missing; and any ambiguity in reading them."""


class Sample:
    """A column's sorted distinct cells with their counts, and a few hundred of those that are not missing."""

    def __init__(self, cells: list[str], counts: np.ndarray) -> None:
        self.cells, self.counts = cells, counts
        stride = max(1, len(cells) // _SAMPLE)
        folded = fold_cells(cells[::stride])
        present = [place for place, text in enumerate(folded) if text not in missing_values()]
        self.raw = [cells[place * stride].strip() for place in present]
        self.folded = [folded[place] for place in present]
        self.distinct = len(set(self.folded)) * stride
        self.rows = int(counts.sum())
        self.filled = int(counts[np.fromiter(map(str.strip, cells), bool, len(cells))].sum())
        # A compromise: by rows, one value could dominate the sample, and by distinct values, typos could.
        self._weights = np.sqrt(counts[::stride][present])

    def share(self, test: Callable[[str], object], texts: list[str] | None = None) -> float:
        """The weighted share of cells that pass a test. `texts` are other forms of the same cells, to test instead."""
        return float(self._weights[[bool(test(text)) for text in texts or self.raw]].sum() / self._weights.sum())

    @cached_property
    def words(self) -> float:
        return float(np.mean([text.count(" ") + 1 for text in self.folded]))

    @cached_property
    def whole(self) -> list[str]:
        """The cells, with whole numbers that were saved as floats made whole again."""
        return list(map(without_zero_fraction, self.raw))

    @cached_property
    def is_numeric(self) -> bool:
        return bool(self._weights[np.isfinite(parse_numbers(self.raw)[0])].sum() > 0.9 * self._weights.sum())

    @cached_property
    def is_worded(self) -> bool:
        return self.share(lambda text: any(map(str.isalpha, text))) > 0.7


def folded_forms(cells: list[str], counts: np.ndarray) -> Forms:
    missing = missing_values()
    return ["" if text in missing else text for text in fold_cells(cells)], None


def anything(sample: Sample) -> bool:
    return True


def is_worded(sample: Sample) -> bool:
    return sample.is_worded


class Trait(Flag):
    """How a kind's values behave. The fitted prior reads these, so they are the defaults of a kind it has not met."""

    OWN = auto()  # one entity has a value
    FEW = auto()  # a few share it, as a family does an address
    MANY = auto()
    SINGLE = auto()  # an entity has only one at a time
    FIXED = auto()  # and it does not change
    NAMING = auto()  # it is what the thing is called
    LASTING = SINGLE | FIXED


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    """Also its key among the headers in `text/languages`."""
    comparison: Comparison
    traits: Trait
    forms: Callable[[list[str], np.ndarray], Forms] = folded_forms
    """Gives the standard forms, from the distinct cells and their counts."""
    fits: Callable[[Sample], bool] = is_worded
    """Whether the values are consistent with a header that names this kind."""
    shows: Callable[[Sample], bool] | None = None
    """Whether the values alone show this kind, whatever the header."""
    part_of: str = ""
    """"name" or "address". The columns of one address share one weight."""
    tells_apart: tuple[str, ...] = ()
    """The levels at which two rows are two entities however much else they share, as twins are."""
    reads_whole_column: bool = False
    """Whether a cell's form depends on the others, as the order of day and month does."""

    def read(self, cells: list[str], counts: np.ndarray) -> Forms:
        """`forms`, in one script if they are words."""
        forms, ambiguity = self.forms(cells, counts)
        return in_one_script(forms, counts.tolist()) if self.comparison.by_words else forms, ambiguity

    def __str__(self) -> str:
        return self.name
