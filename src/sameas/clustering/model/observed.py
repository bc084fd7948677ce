"""The input to learning: a table's candidate pairs, and the features that do not depend on a model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sameas.clustering.blocking.linkage import Linkage
from sameas.clustering.columns.entities import Entity
from sameas.clustering.columns.kinds.kind import Trait
from sameas.clustering.columns.selection import FieldSpec
from sameas.clustering.comparisons.whole_rows import BY_RARITY, OVERLAP_STEPS, WHOLE_ROW_COMPARISONS
from sameas.clustering.domains.records.encoding.records import MISSING, SMOOTHING_ROWS, Records
from sameas.clustering.domains.records.encoding.vocabulary import LETTERS
from sameas.clustering.domains.records.pairs import Pairs, compare_pairs
from sameas.clustering.model.weights import Model, comparisons_of, senses

_RANDOM_PAIRS = 1000
_FEW_ROWS = 15
_OVERLAP_CUTS = (0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97)


class Clustered(NamedTuple):
    """A table's greedy clusters under a model."""

    model: Model
    scores: np.ndarray  # [pairs]
    labels: np.ndarray  # [R]
    matched: np.ndarray  # [pairs]: whether both records are in one cluster


@dataclass(frozen=True)
class Observed:
    fields: Sequence[FieldSpec]
    entity: Entity
    records: Records
    pairs: Pairs
    """The candidate pairs."""
    sources: np.ndarray  # [R]: records that share a number stay apart
    copies: np.ndarray  # [R]: how many rows each record stands for
    among: int
    """The number of distinct rows in the table, of which the records may be a sample."""

    def clustered(self, model: Model) -> Clustered:
        labels = self._linkage.labels(scores := self.pairs.scores(model.scorer()))
        return Clustered(model, scores, labels, labels.take(self.pairs.first) == labels.take(self.pairs.second))

    @cached_property
    def _linkage(self) -> Linkage:
        return Linkage(self.pairs.first, self.pairs.second, self.sources)

    @cached_property
    def typical_rarity(self) -> np.ndarray:
        """[C]. For a field, this is the entropy of its values."""
        rarities = [self.records.value_rarity[cells[cells != MISSING]] for cells in self.records.cells.T]
        entropies = [rarity.sum(dtype=float) / max(len(rarity), 1) for rarity in rarities]
        return np.array(
            [*entropies, *((self._unique_rarity - 1) * (each in BY_RARITY) for each in WHOLE_ROW_COMPARISONS)]
        )

    @property
    def credibility(self) -> float:
        """From 0 to 1: a factor that shrinks the statistics of a table with too few rows to estimate them."""
        return len(self.sources) ** 2 / (len(self.sources) ** 2 + _FEW_ROWS**2)

    @property
    def _unique_rarity(self) -> float:
        """The rarity of a value that only one row has."""
        return float(np.log(self.among + SMOOTHING_ROWS))

    def best_of_rows(self, scores: np.ndarray) -> np.ndarray:
        """[R]: the highest score among each record's pairs."""
        best, scores = np.full(len(self.sources), -np.inf, np.float32), scores.astype(np.float32, copy=False)
        for side in (self.pairs.first, self.pairs.second):
            np.maximum.at(best, side, scores)
        return best

    @cached_property
    def best_overlap(self) -> np.ndarray:
        return self.best_of_rows(self.pairs.outcomes[:, -1]).clip(0) / OVERLAP_STEPS

    @cached_property
    def senses(self) -> np.ndarray:
        """[C, MOST_LEVELS]."""
        return np.array(list(map(senses, comparisons_of(self.fields))))

    @cached_property
    def random_outcomes(self) -> np.ndarray:
        first, second = np.random.default_rng(0).integers(len(self.sources), size=(2, _RANDOM_PAIRS))
        return compare_pairs(self.records, first[first != second], second[first != second]).outcomes

    @cached_property
    def parts(self) -> np.ndarray:
        """[C]: the number of columns in the name or address that each is a part of."""
        wholes = Counter(field.kind.part_of for field in self.fields)
        counts = [wholes[field.kind.part_of] if field.kind.part_of else 1 for field in self.fields]
        return np.array(counts + [1] * len(WHOLE_ROW_COMPARISONS), float)

    @cached_property
    def column_numbers(self) -> np.ndarray:
        """[C, features]: each column's inputs to the prior."""
        records, numbers = self.records, np.zeros((len(self.typical_rarity), 11))
        letters, words_of_value = np.diff(records.words.start), np.diff(records.value_start)
        for place, cells in enumerate(records.cells.T):
            if len(values := cells[cells != MISSING]):
                first_words = records.entry_word[records.value_start[values]]
                numbers[place, :7] = (
                    len(values) / len(cells),
                    np.count_nonzero(np.bincount(values)) / len(values),
                    records.value_is_usual[values].mean(),
                    np.log(words_of_value[values].mean()),
                    np.log(letters[first_words].mean()) / 2,
                    (records.words.sort[first_words] != LETTERS).mean(),
                    (self.typical_rarity[place] - self._unique_rarity) / 4,
                )
        information = self.typical_rarity * numbers[:, 0]
        naming = information[: len(self.fields)] * [Trait.NAMING in field.kind.traits for field in self.fields]
        numbers[:, 7], numbers[:, 8] = np.minimum(self.typical_rarity, 10) / 5, information / max(information.sum(), 1)
        numbers[: len(naming), 9], numbers[:, 10] = (naming / max(naming.max(initial=0), 0.1)) ** 4, np.log(self.parts)
        return numbers

    @cached_property
    def table_numbers(self) -> np.ndarray:
        """The whole table's inputs to the prior."""
        rows, coverage = len(self.sources), self.column_numbers[:, 0]
        sources = int(np.count_nonzero(np.bincount(self.sources)))
        numbers = [
            np.log(np.clip(self.among, 5, 30_000)) / 5 - 1,
            np.log(1 + coverage.sum()) - 1,
            np.log(max(self.typical_rarity @ coverage**2, 1) / self._unique_rarity),
            np.log(np.mean(self.records.row_rarity) / self._unique_rarity) / 2,
            self.credibility * np.sqrt(np.mean(self.copies > 1)),
            np.log1p(np.minimum(np.count_nonzero(self.copies > 1), 20)) / 3,
            sources < rows,
            sources == 2 < rows,
        ]
        return np.append(numbers, self.credibility * shares_above(self.best_overlap, _OVERLAP_CUTS))


def shares_above(values: np.ndarray, cuts: Sequence[float]) -> np.ndarray:
    """The share of values above each cut, as a square root, so that a share of 1% is not lost."""
    return np.sqrt([np.mean(values > cut) for cut in cuts])
