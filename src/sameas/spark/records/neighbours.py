"""Blocking across tasks: a record is posted under its rarest keys, and compared with its neighbours in each list.

One machine's search adds up all the keys that two records share, which takes the whole index in one memory.
"""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from sameas.clustering.domains.records.encoding.records import MISSING, Records
from sameas.formats.arrays import single_chunk, to_numpy
from sameas.runtime.hashing import mixed
from sameas.runtime.ragged import ranks, starts
from sameas.spark.records.frequencies import Frequencies, Terms

KEYS = 8
MOST_KEYS, _WORDS_A_KEY = 32, 2
"""A long text has many rare words that its duplicate lacks, so it needs more keys: one for each of its words."""
WINDOW = 8
"""The number of records after it in a list with which a record is compared."""

# The keys with the lowest costs are chosen. A key costs the log of its count, plus these.
_AFFIX_COST = 2.0
_SAME_FIELD_COST = 1.0
_SHARDS_A_PIECE = 4


class Postings(NamedTuple):
    record: np.ndarray
    key: np.ndarray
    times: np.ndarray
    """How many records have the key, or 0 if too few for it to be listed."""
    place: np.ndarray
    """Orders a key's records so that those that share other words too stand together."""

    @classmethod
    def listed(cls, column: pa.ChunkedArray) -> Self:
        """From a list of `key, times, place` for each record."""
        lists = single_chunk(column)
        return cls(*map(to_numpy, (lists.value_parent_indices(), *lists.flatten().flatten())))


def _all_keys(terms: Terms, frequencies: Frequencies) -> tuple[np.ndarray, ...]:
    """For each key of each record: the record, the field, the key, its count, and what it costs to choose it."""
    records = terms.records
    rows, fields, entries = terms.entries_of_rows()
    words = records.entry_word[entries]
    long, affixes = terms.affixes
    affix_of_word = np.full(len(terms.words), -1)
    affix_of_word[long] = np.arange(len(long))
    affixed = np.flatnonzero(affix_of_word[words] >= 0)
    value_rows, value_fields = np.nonzero(records.cells != MISSING)
    values = records.cells[value_rows, value_fields]
    phrases = np.diff(records.value_start)[values] > 1
    kinds = [
        (rows, fields, terms.words, words, 0.0),
        (value_rows[phrases], value_fields[phrases], terms.values, values[phrases], 0.0),
        *((rows[affixed], fields[affixed], side, affix_of_word[words[affixed]], _AFFIX_COST) for side in affixes.T),
    ]
    found = []
    for row, field, keys, chosen, cost in kinds:
        times = frequencies.of(keys)[chosen]
        useful = np.flatnonzero((times > 1) | (not frequencies.complete))
        costs = np.log(np.maximum(times[useful], 2)) + cost
        found.append((row[useful], field[useful], keys[chosen[useful]], times[useful], costs))
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def _by_group_and_cost(groups: np.ndarray, costs: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The order by group, then cost. Ties are broken by the key, and so alike for all records."""
    return np.argsort(groups.astype(np.int64) << 36 | (costs * 64).astype(np.int64) << 20 | keys & 0xFFFFF, stable=True)


def _keys_allowed(records: Records) -> np.ndarray:
    words = np.zeros(records.cells.shape, np.int64)
    filled = records.cells != MISSING
    words[filled] = np.diff(records.value_start)[records.cells[filled]]
    return np.clip(np.maximum(np.diff(records.row_start) // _WORDS_A_KEY, words.max(1, initial=0)), KEYS, MOST_KEYS)


def postings(terms: Terms, frequencies: Frequencies) -> Postings:
    """Each record's rarest keys, spread over its fields, since any one field may be wrong in a duplicate."""
    rows, fields, keys, times, costs = _all_keys(terms, frequencies)
    cells = rows * len(terms.fields) + fields
    order = _by_group_and_cost(cells, costs, keys)
    costs[order] += _SAME_FIELD_COST * np.minimum(ranks(cells[order]), 20)
    order = _by_group_and_cost(rows, costs, keys)
    allowed = _keys_allowed(terms.records)
    order = order[ranks(rows[order]) < 2 * allowed[rows[order]]]
    order = order[np.sort(np.unique(mixed(keys[order], rows[order]), return_index=True)[1])]
    order = order[ranks(rows[order]) < allowed[rows[order]]]
    rows, keys, times = rows[order], keys[order], times[order]

    # A min-hash of the record's other keys, which differs from key to key.
    start = starts(np.bincount(rows, minlength=len(terms.records.cells)))
    hashes = np.full((KEYS, len(rows)), 2**31 - 1)
    for offset in range(KEYS):
        other = start[rows] + offset
        there = np.flatnonzero((other < start[rows + 1]) & (other != np.arange(len(rows))))
        hashes[offset, there] = mixed(keys[other[there]], keys[there]) & (2**31 - 1)
    lowest = np.sort(hashes, axis=0)
    return Postings(rows, keys, times, lowest[0] << 31 | lowest[1])


def addresses(posted: Postings, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each posting's shard, which is its key's list or a share of a long one; and its record's `home`, or 0.

    A home is the record's rarest key, if all pairs of that list are compared. They need not be compared elsewhere too.
    """
    record, key, times, place = posted
    shards = times * _SHARDS_A_PIECE // size + 1
    rarest = np.arange(len(record)) - ranks(record)
    is_whole = (times > 0) & (times <= WINDOW + 1) & (shards == 1)
    return mixed(key, place % shards), np.where(is_whole[rarest] & (key[rarest] != key), key[rarest], 0)


def neighbouring(shard: np.ndarray, place: np.ndarray, home: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of postings to compare."""
    order, first, second = np.lexsort((place, shard)), [], []
    shard, home = shard[order], home[order]
    for gap in range(1, WINDOW + 1):
        near = np.flatnonzero((shard[gap:] == shard[:-gap]) & ((home[gap:] != home[:-gap]) | (home[gap:] == 0)))
        first.append(order[near])
        second.append(order[near + gap])
    return np.concatenate(first), np.concatenate(second)
