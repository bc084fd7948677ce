"""Blocking across tasks: a record is posted under its rarest keys, and compared with its neighbours in each list.

One machine's search adds up all the keys that two records share, which takes the whole index in one memory.
"""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from sameas.clustering.domains.records.encoding.records import MISSING, Records
from sameas.formats.arrays import single_chunk, to_numpy
from sameas.runtime.hashing import mixed
from sameas.runtime.jit import bare_kernel
from sameas.runtime.ragged import offsets, owners_of, ranks, starts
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


def _keys_of_values(terms: Terms, frequencies: Frequencies) -> tuple[np.ndarray, ...]:
    """Each value's keys, the cheapest first: where its list starts, and the keys, their counts and their costs."""
    words, values = terms.records.entry_word, owners_of(terms.records.value_start)
    long, affixes = terms.affixes
    affix_of_word = np.full(len(terms.words), -1)
    affix_of_word[long] = np.arange(len(long))
    affixed = np.flatnonzero(affix_of_word[words] >= 0)
    phrases = np.flatnonzero(np.diff(terms.records.value_start) > 1)
    kinds = [
        (values, terms.words, words, 0.0),
        (phrases, terms.values[phrases], np.arange(len(phrases)), 0.0),
        *((values[affixed], side, affix_of_word[words[affixed]], _AFFIX_COST) for side in affixes.T),
    ]
    found = []
    for value, keys, chosen, cost in kinds:
        times = frequencies.of(keys)[chosen]
        useful = np.flatnonzero((times > 1) | (not frequencies.complete))
        found.append((value[useful], keys[chosen[useful]], times[useful], np.log(np.maximum(times[useful], 2)) + cost))
    values, keys, times, costs = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(values << 36 | _without_ties(costs, keys), stable=True)
    costs = costs[order] + _SAME_FIELD_COST * np.minimum(ranks(values[order]), 20)
    return offsets(values, len(terms.values)), keys[order], times[order], _without_ties(costs, keys[order])


def _without_ties(costs: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Ties are broken by the key, and so alike for all records."""
    return (costs * 64).astype(np.int64) << 20 | keys & 0xFFFFF


@bare_kernel
def _choose(
    heads: np.ndarray, stops: np.ndarray, keys: np.ndarray, costs: np.ndarray, start: np.ndarray, chosen: np.ndarray
) -> None:
    """Merge the lists of each record's cells, from `heads` to `stops`, until its span of `chosen` has distinct keys."""
    for record in range(len(heads)):
        place = start[record]
        while place < start[record + 1]:
            best = -1
            for field in range(heads.shape[1]):
                head = heads[record, field]
                if head < stops[record, field] and (best < 0 or costs[head] < costs[heads[record, best]]):
                    best = field
            if best < 0:
                break
            head, is_new = heads[record, best], True
            heads[record, best] += 1
            for earlier in range(start[record], place):
                is_new &= keys[chosen[earlier]] != keys[head]
            if is_new:
                chosen[place] = head
                place += 1


def _keys_allowed(records: Records) -> np.ndarray:
    words = np.zeros(records.cells.shape, np.int64)
    filled = records.cells != MISSING
    words[filled] = np.diff(records.value_start)[records.cells[filled]]
    return np.clip(np.maximum(np.diff(records.row_start) // _WORDS_A_KEY, words.max(1, initial=0)), KEYS, MOST_KEYS)


def postings(terms: Terms, frequencies: Frequencies) -> Postings:
    """Each record's rarest keys, spread over its fields, since any one field may be wrong in a duplicate."""
    value_start, keys, times, costs = _keys_of_values(terms, frequencies)
    cells, start = terms.records.cells, starts(_keys_allowed(terms.records))
    heads, stops = (np.where(cells == MISSING, 0, value_start[cells + end]) for end in (0, 1))
    chosen = np.full(start[-1], -1)
    _choose(heads, stops, keys, costs, start, chosen)
    rows, chosen = owners_of(start)[chosen >= 0], chosen[chosen >= 0]
    keys, times = keys[chosen], times[chosen]

    # A min-hash of the record's other keys, which differs from key to key.
    start = offsets(rows, len(cells))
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
