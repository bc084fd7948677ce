"""The table of local features: those of a candidate that do not depend on what the other names mean."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from sameas.linking.features.anchors import anchor_counts, near_context
from sameas.linking.features.cues import cue_scores
from sameas.linking.features.general import context, name_match, prior, prominence
from sameas.linking.features.meaning import meaning_match
from sameas.linking.features.pairs import Columns, Pairs
from sameas.linking.features.taught import label_counts
from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import offsets

BUILT_IN_GROUPS = (name_match, prior, context)
"""These mean the same in every KB, so the built-in model has weights for them."""
GROUPS = (*BUILT_IN_GROUPS, anchor_counts, near_context, prominence, label_counts, cue_scores, meaning_match)

FEATURES = tuple(name for group in GROUPS for name in group.names)
COLUMN = {name: column for column, name in enumerate(FEATURES)}
LABEL_COLUMNS = [COLUMN[name] for name in (*label_counts.names, *cue_scores.names)]
"""The features that come from the labels of particular names and entities."""


def local_names(numeric_columns: Sequence[str]) -> tuple[str, ...]:
    """The names of the columns of `Candidates.features`."""
    return (*FEATURES, *(f"column {name}" for name in numeric_columns))


@dataclass(frozen=True)
class Candidates:
    """One row for each candidate of each of a passage's names, sorted by name."""

    first: np.ndarray
    """Where each name's rows start."""
    owner: np.ndarray
    """Each row's name."""
    entity: np.ndarray
    sources: np.ndarray
    """The bits of the alias sources that give the name to the entity."""
    features: np.ndarray
    mention_words: tuple[np.ndarray, np.ndarray]
    """Ragged rows of each name's word codes."""

    def __getitem__(self, feature: str) -> np.ndarray:
        return self.features[:, COLUMN[feature]]

    def take(self, rows: np.ndarray) -> "Candidates":
        owner = self.owner[rows]
        kept = self.entity[rows], self.sources[rows], self.features.take(rows, 0)
        return Candidates(offsets(owner, len(self.first) - 1), owner, *kept, self.mention_words)

    def with_features(self, columns: Columns) -> "Candidates":
        features = self.features.copy()
        for name, column in columns.items():
            features[:, COLUMN[name]] = column
        return replace(self, features=features)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.first[1:] - self.first[:-1]

    def peak(self, values: np.ndarray) -> np.ndarray:
        """For each row, the largest of `values` among the candidates of its name."""
        peaks = np.array(values, np.float64, order="C")
        _spread_peaks(self.first, peaks if peaks.ndim > 1 else peaks[:, None])
        return peaks.astype(values.dtype, copy=False)

    def log_softmax(self, scores: np.ndarray) -> np.ndarray:
        shifted = scores - self.peak(scores)
        return shifted - np.log(np.bincount(self.owner, np.exp(shifted))[self.owner])

    def best(self, scores: np.ndarray) -> np.ndarray:
        """The best row of each name that has any."""
        return self.ranked(scores)[self.first[:-1][self.sizes > 0]]

    def ranked(self, scores: np.ndarray) -> np.ndarray:
        """The rows by name, the best first."""
        return np.lexsort((-scores, self.owner))


@bare_kernel
def _spread_peaks(first: np.ndarray, values: np.ndarray) -> None:
    for name in range(len(first) - 1):
        for row in range(first[name] + 1, first[name + 1]):
            for column in range(values.shape[1]):
                values[row, column] = max(values[row, column], values[row - 1, column])
        for row in range(first[name + 1] - 2, first[name] - 1, -1):
            for column in range(values.shape[1]):
                values[row, column] = values[row + 1, column]


def feature_tables(pairs: Pairs) -> list[Candidates]:
    """One for each passage of the batch."""
    numeric, owner, entity = pairs.resources.numeric_columns, pairs.owner, pairs.entity
    table = np.zeros((len(FEATURES) + len(numeric), len(entity)), np.float32)
    for group in GROUPS:
        for name, values in group.compute(pairs).items():
            table[COLUMN[name]] = values
    for column, source in enumerate(numeric, len(FEATURES)):
        if source >= 0:
            numbers = pairs.kb.numbers[entity, source]
            table[column] = np.copysign(np.log1p(np.fmax(np.abs(numbers), 0)), numbers)
    first, (first_word, words), tables = offsets(owner, len(pairs.batch.names)), pairs.mention_words, []
    for start, stop in pairwise(pairs.batch.first_name.tolist()):
        rows, names = slice(first[start], first[stop]), slice(start, stop + 1)
        said = first_word[names] - first_word[start], words[first_word[start] : first_word[stop]]
        columns = owner[rows] - start, entity[rows], pairs.matches.sources[rows], table.T[rows].copy()
        tables.append(Candidates(first[names] - first[start], *columns, said))
    return tables
