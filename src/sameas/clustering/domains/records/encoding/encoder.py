"""From fields to records. Equal rows, values and words are each stored once.

Everything is numbered in sorted order, so the order of the input cannot affect a result.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from sameas.clustering.columns.fields import Field
from sameas.clustering.columns.kinds.addresses import COORDINATE
from sameas.clustering.comparisons.registry import COMPARISONS
from sameas.clustering.comparisons.sizes import SIZES
from sameas.clustering.comparisons.words import WORDS
from sameas.clustering.domains.records.encoding.records import MISSING, Counts, Records, count, rated
from sameas.clustering.domains.records.encoding.vocabulary import split_values
from sameas.formats.arrays import single_chunk, to_numpy
from sameas.runtime.ragged import distinct, gather, grouped, starts

Counter = Callable[[list[Field], Records], Counts]

_ROWS_A_BATCH = 4096


def encode(fields: list[Field], told_apart: np.ndarray, counter: Counter | None = None) -> tuple[Records, np.ndarray]:
    """The records, and each row's record. Equal rows stay separate records where they differ in `told_apart` [rows].

    counter: gives the whole table's counts, if these rows are only a part of it.
    """
    first_value = first_values(fields)
    cells = np.empty((len(told_apart), len(fields)), np.int32)
    for position, field in enumerate(fields):
        cells[:, position] = np.where(field.value_of_row < 0, MISSING, field.value_of_row + first_value[position])
    record_of_row = row_groups([*cells.T, told_apart])
    row_of_record = np.empty(record_of_row.max(initial=-1) + 1, np.int64)
    row_of_record[record_of_row] = np.arange(len(cells))
    cells = cells[row_of_record]

    values = single_chunk(pa.chunked_array([field.values for field in fields], pa.large_string()))
    is_text = np.array([field.kind.comparison is WORDS for field in fields], bool)
    words = split_values(values, np.repeat(is_text, np.diff(first_value)))
    value_size = np.zeros(len(values))
    for position, field in enumerate(fields):
        if field.kind.comparison is SIZES:
            value_size[first_value[position] : first_value[position + 1]] = _sizes(field)

    joined_start, joined_order = grouped(words.joined_value, len(values))
    row_start, row_words = _row_sets(
        cells, (words.value_start, words.entry_word), (joined_start, words.joined_word[joined_order])
    )
    has_quantity = words.entry_quantity >= 0
    quantities, quantity_of_entry = np.unique(words.entry_quantity[has_quantity], return_inverse=True)
    quantity_start, row_quantities = _row_sets(cells, (starts(has_quantity)[words.value_start], quantity_of_entry))
    records = Records(
        cells=cells,
        comparison=np.array([COMPARISONS.index(field.kind.comparison) for field in fields], np.uint8),
        value_start=words.value_start,
        value_size=value_size,
        entry_word=words.entry_word,
        words=words.vocabulary,
        row_start=row_start,
        row_words=row_words,
        row_quantity_start=quantity_start,
        row_quantities=quantities[row_quantities],
    )
    counts = counter(fields, records) if counter else count(records, first_value)
    return rated(records, first_value, counts), record_of_row


def first_values(fields: list[Field]) -> np.ndarray:
    """[F + 1]: where each field's values begin among all."""
    return starts(np.array([len(field.values) for field in fields], np.int64))


def row_groups(columns: list[np.ndarray]) -> np.ndarray:
    """int32 [rows]: a number for each distinct row of these columns, in their sorted order."""
    order = np.lexsort(columns[::-1])
    is_new = np.zeros(len(order), bool)
    for column in columns:
        ordered = column[order]
        is_new[1:] |= ordered[1:] != ordered[:-1]
    group = np.empty(len(order), np.int32)
    group[order] = np.cumsum(is_new)
    return group


def _sizes(field: Field) -> np.ndarray:
    """Sizes are compared by ratio. For degrees it is the distance that matters: 0.2% then stands for about 100 m."""
    numbers = to_numpy(field.values.cast("f8"))
    return np.exp(2 * np.clip(numbers, -300, 300)) if field.kind is COORDINATE else numbers


def _row_sets(cells: np.ndarray, *lists: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each row in turn, the distinct members of its values' lists, ascending. Lists are `(start, members)`."""
    lengths, found = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
    for first in range(0, len(cells), _ROWS_A_BATCH):
        batch = cells[first : first + _ROWS_A_BATCH]
        rows, columns = np.nonzero(batch != MISSING)
        keys = []
        for start, members in lists:
            cell, positions = gather(start, batch[rows, columns])
            keys.append(rows[cell] << 32 | members[positions])
        row, member = np.divmod(distinct(np.concatenate(keys)), 1 << 32)
        lengths.append(np.bincount(row, minlength=len(batch)))
        found.append(member.astype(np.int32))
    return starts(np.concatenate(lengths)), np.concatenate(found)
