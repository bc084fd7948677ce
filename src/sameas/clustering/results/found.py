"""What a domain found among rows, and the questions about it that only the domain can answer."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from sameas.clustering.constraints.links import Constraints
from sameas.clustering.results.explanation import Explanation
from sameas.clustering.rows import Rows
from sameas.formats.storage.files import StrPath
from sameas.inference.mcmc.report import Report


class Description(NamedTuple):
    """What was compared, in words."""

    entity: str | None
    compared: list[str]
    ignored: dict[str, str]
    """For each other column, why it was not."""

    def lines(self) -> list[str]:
        each_row = f"Each row is {self.entity}. " if self.entity else ""
        lines = [f"{each_row}Comparing {', '.join(self.compared) or 'nothing: no column has values to compare'}."]
        for why in dict.fromkeys(self.ignored.values()):
            lines.append(f"Ignoring {', '.join(name for name, own in self.ignored.items() if own == why)} ({why}).")
        return lines


class Found(ABC):
    """Rows are numbers here, from 0. `clusters` are the ids that they have been given."""

    labels: np.ndarray
    """[rows]: equal for the rows of one cluster."""
    confidence: np.ndarray
    resampled: int
    """How many rows' clusters this run decided."""
    rows: Rows
    original: Any
    """The first table as the user gave it."""
    rows_are_original: bool
    """Whether that table is all the input, and has just these rows."""
    constraints: Constraints
    columns: list[tuple[str, ...]]
    """Those that were compared. Columns of different files that hold the same thing come together."""
    report: Report
    doubtful_below: float
    """A lower confidence than this is worth a look."""

    @abstractmethod
    def described(self) -> Description: ...

    @abstractmethod
    def explain(self, clusters: np.ndarray, first: int, second: int) -> Explanation: ...

    def probability(self, clusters: np.ndarray, first: int, second: int) -> float:
        """That two rows are one entity."""
        return self.explain(clusters, first, second).probability

    def alike(self, row: int, others: np.ndarray) -> list[set[tuple[str, ...]]]:
        """For each other row, the columns in which it counts as the same as this one, or as missing."""
        return [set() for _ in others]

    @abstractmethod
    def closeness(self, members: np.ndarray) -> np.ndarray:
        """[rows]: higher for those that are more like one of these, and -inf for those that could not join them."""

    def alternatives(self, clusters: np.ndarray, chosen: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """[chosen, count]: other clusters that each row may belong with, padded with 0; and their probabilities."""
        return np.zeros((len(chosen), count), np.int64), np.zeros((len(chosen), count))

    @abstractmethod
    def save_model(self, path: StrPath) -> None: ...
