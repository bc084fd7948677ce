"""A cheap test of a pair, so that most records of a key's list need be neither encoded nor compared.

It is a Fellegi-Sunter model of the letter pairs that two cells share, fitted to the real model's scores on the sample.
"""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from sameas.clustering.domains.records.problem import PLAUSIBLE
from sameas.formats.arrays import single_chunk
from sameas.runtime.jit import bare_kernel

_MOST_LOST = 0.0005
"""The share of the sample's expected matches that may fail. With too few matches to tell, every pair passes."""
_LEAST_PASSED = 0.005
"""The share of the sample's pairs that pass though they are no match. Fewer would save no time."""
_LEVELS = 10


@bare_kernel
def _set_bits(letters: np.ndarray, start: np.ndarray, signatures: np.ndarray) -> None:
    for text in range(len(signatures)):
        bits = before = np.int64(0)
        for place in range(start[text], start[text + 1]):
            bits |= 1 << ((before << 8 | letters[place]) * 0x9E3779B1 >> 26 & 63)
            before = np.int64(letters[place])
        signatures[text] = bits


def _levels(forms: pa.ChunkedArray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """0 where a cell is missing, and otherwise higher with the Jaccard index of the two cells' hashed letter pairs."""
    texts, signatures = single_chunk(forms).cast(pa.large_string()), np.empty(len(forms), np.uint64)
    _, start, letters = texts.buffers()
    start = np.frombuffer(start, np.int64)[texts.offset :]
    _set_bits(np.frombuffer(letters or b"", np.uint8), start, signatures.view(np.int64))
    one, other = signatures[first], signatures[second]
    shared = np.bitwise_count(one & other) * np.uint16(_LEVELS - 2) // np.bitwise_count(one | other).clip(1)
    return (shared + 1) * (np.minimum(one, other) > 0)


class Screen(NamedTuple):
    weights: np.ndarray  # float32 [fields, levels]
    threshold: float

    @classmethod
    def fit(cls, forms: pa.Table, first: np.ndarray, second: np.ndarray, scores: np.ndarray) -> Self:
        """From pairs of rows, and the log-odds that each is a match."""
        match = np.where(scores > PLAUSIBLE, (1 + np.tanh(scores.astype(float) / 2)) / 2, 0)
        weights = np.empty((forms.num_columns, _LEVELS), np.float32)
        if (lost := _MOST_LOST * match.sum() - 1) < 0:
            return cls(weights[:0], -np.inf)
        for field, column in enumerate(forms.columns):
            levels = _levels(column, first, second)
            m, u = (np.bincount(levels, share, _LEVELS) + 1 for share in (match, 1 - match))
            weights[field] = np.log(m / m.sum()) - np.log(u / u.sum())
        totals = cls(weights, 0).totals(forms, first, second)
        order = np.argsort(totals)
        matches, others = np.cumsum(match[order]), np.cumsum(1 - match[order])
        last = min(np.searchsorted(matches, lost), np.searchsorted(others, others[-1] - _LEAST_PASSED * len(order)))
        return cls(weights, float(totals[order[last]]))

    def totals(self, forms: pa.Table, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        totals = np.zeros(len(first), np.float32)
        for field, weights in enumerate(self.weights):
            totals += weights[_levels(forms[field], first, second)]
        return totals

    def passes(self, forms: pa.Table, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.totals(forms, first, second) >= self.threshold
