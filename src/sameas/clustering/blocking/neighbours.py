"""Each row's most similar rows, found through an inverted index at a bounded cost a row.

A row's keys are its words, their beginnings and endings (which survive a typo), and its whole values. A value also has
the word that its first two spell, as "sun rise" has "sunrise". The rows under a key are listed so that those sharing
other keys too stand together, and a search reads only a window of a long list.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sameas.clustering.domains.records.encoding.records import MISSING, Records
from sameas.runtime.hashing import looked_up
from sameas.runtime.jit import bare_kernel, inlined_subroutine
from sameas.runtime.parallel import ordered_map, spans
from sameas.runtime.progress import task
from sameas.runtime.ragged import starts
from sameas.runtime.text_hashing import span_hashes

AFFIX = 4
_ORDERINGS = 6
_ROWS_A_JOB = 2048


class _Index(NamedTuple):
    row_start: np.ndarray  # int64 [R + 1], into row_keys
    row_keys: np.ndarray  # int32: the keys that a row shares with another, rarest first
    row_places: np.ndarray  # int32: where the row stands in that key's list
    row_scale: np.ndarray  # float32 [R]: one over the root of the weight of all its keys
    key_start: np.ndarray  # int64 [keys + 1], into key_rows
    key_rows: np.ndarray  # int32
    key_weight: np.ndarray  # float32 [keys]


@dataclass(frozen=True)
class NeighbourSearch:
    index: _Index
    sources: np.ndarray  # int32 [R]: rows of one source are never neighbours
    threads: int | None

    @property
    def window(self) -> int:
        """How many rows are read under one key. Small tables can afford more."""
        return int(np.clip(1_500_000 // max(len(self.index.row_scale), 1), 48, 256))

    @property
    def crowded_rows(self) -> int:
        """How many rows have no key rare enough for a good part of its list to be read."""
        start = self.index.row_start
        rarest = self.index.row_keys[start[:-1][np.diff(start) > 0]]
        return int((np.diff(self.index.key_start)[rarest] > 4 * self.window).sum())

    def among(self, is_wanted: np.ndarray) -> "NeighbourSearch":
        """A search that finds only these rows, whatever their source."""
        index = self.index._replace(row_scale=self.index.row_scale * is_wanted)
        return replace(self, index=index, sources=np.arange(len(is_wanted), dtype=np.int32))

    def nearest(self, rows: np.ndarray, count: int, groups: np.ndarray | None = None, windows: int = 16) -> np.ndarray:
        """int32 [rows, count]: the nearest rows outside each row's own group, best first, padded with -1.

        A search reads as many rows as fill `windows`, under the rarest keys.
        """
        total = len(self.index.row_scale)
        groups = np.arange(total, dtype=np.int32) if groups is None else groups.astype(np.int32)
        rows = rows.astype(np.int32)
        found = np.full((len(rows), count), -1, np.int32)
        budget = windows * self.window
        rows_a_job = max(_ROWS_A_JOB, total // 256)  # each job clears an array of all rows

        def search(span: tuple[int, int]) -> int:
            job = slice(*span)
            scratch = (np.zeros(total, np.float32), np.empty(2 * budget, np.int32), np.empty(count, np.float32))
            _search(self.index, rows[job], self.sources, groups, self.window, budget, *scratch, found[job])
            return span[1] - span[0]

        with task("Finding similar rows", len(rows)) as advance:
            for done in ordered_map(search, spans(len(rows), rows_a_job), self.threads):
                advance(done)
        return found


def build_search(records: Records, sources: np.ndarray, threads: int | None) -> NeighbourSearch:
    rows = len(records.cells)
    word_keys, first_value_key = _word_keys(records)
    keys = first_value_key + len(records.value_rarity)
    row_start = np.zeros(rows + 1, np.int64)
    joined = _joined_keys(records)
    row_keys = np.empty(3 * len(records.row_words) + 2 * records.cells.size, np.int32)
    count = np.zeros(keys, np.int64)
    _list_keys(records, word_keys, joined, first_value_key, np.full(keys, -1, np.int32), count, row_start, row_keys)

    weight = np.log1p(rows / np.maximum(count, 1)).astype(np.float32)
    weight[len(records.words.sort) :] *= 0.5  # affixes and whole values repeat what the words say
    row_scale = np.empty(rows, np.float32)
    _keep_shared_keys(count, weight, row_start, row_keys, row_scale)
    row_keys.resize(row_start[-1], refcheck=False)

    key_start = starts(count * (count > 1))
    del count, word_keys, joined
    index = _Index(row_start, row_keys, np.empty_like(row_keys), row_scale, key_start, np.empty_like(row_keys), weight)
    filled = np.zeros(keys, np.int32)

    def post(ordering: int) -> None:
        # A weighted min-hash: rows with the same rare keys tend to get the same signature.
        hashes = np.random.default_rng(ordering).exponential(size=keys).astype(np.float32) / weight
        signatures = np.empty(rows, np.int64)
        _min_hash(index, hashes.view(np.int32), ordering, signatures)  # positive floats sort as their bits do
        _post(index, np.argsort(signatures, kind="stable"), ordering, filled)

    list(ordered_map(post, range(_ORDERINGS), threads))
    return NeighbourSearch(index, sources.astype(np.int32), threads)


def affix_lengths(word_lengths: np.ndarray) -> np.ndarray:
    return np.clip(word_lengths // 4 * 2, AFFIX - (word_lengths < 6), 2 * AFFIX)


def _word_keys(records: Records) -> tuple[np.ndarray, int]:
    """int32 [W, 3]: the keys of each word, its beginning and its ending, or -1. Also the number of keys."""
    words = len(records.words.sort)
    lengths = np.diff(records.words.start)
    keys = np.full((words, 3), -1, np.int32)
    keys[:, 0] = np.arange(words)
    chosen = np.flatnonzero(lengths >= AFFIX)
    size = affix_lengths(lengths[chosen])
    for column, first in ((1, records.words.start[chosen]), (2, records.words.start[chosen + 1] - size)):
        hashed = np.zeros(len(chosen), np.uint64)
        for offset in range(2 * AFFIX):
            letter = records.words.letters[first + np.minimum(offset, size - 1)]
            hashed = (hashed ^ letter) * np.uint64(0x9E3779B97F4A7C15)
        distinct, key = np.unique(hashed, return_inverse=True)
        keys[chosen, column] = words + key
        words += len(distinct)
    return keys, words


def _joined_keys(records: Records) -> np.ndarray:
    """int32 [V]: the word that each value's first two words spell, or -1."""
    start, letters = records.words.start, records.words.letters
    words, values = span_hashes(letters, start[:-1], start[1:]), np.flatnonzero(np.diff(records.value_start) > 1)
    first, second = (records.entry_word[records.value_start[values] + place] for place in (0, 1))
    order, keys = np.argsort(words), np.full(len(records.value_rarity), -1, np.int32)
    joined = span_hashes(letters, start[second], start[second + 1], after=words[first])
    keys[values] = looked_up(words[order], order, joined, -1)
    return keys


@bare_kernel
def _list_keys(
    records: Records,
    word_keys: np.ndarray,
    joined: np.ndarray,
    first_value_key: int,
    last_row: np.ndarray,
    count: np.ndarray,
    row_start: np.ndarray,
    row_keys: np.ndarray,
) -> None:
    used = 0
    for row in range(len(records.cells)):
        for entry in range(records.row_start[row], records.row_start[row + 1]):
            for column in range(word_keys.shape[1]):
                key = word_keys[records.row_words[entry], column]
                if key >= 0 and last_row[key] != row:
                    last_row[key] = row
                    row_keys[used] = key
                    used += 1
        for field in range(records.cells.shape[1]):
            value = records.cells[row, field]
            if value != MISSING and records.value_start[value + 1] - records.value_start[value] > 1:
                row_keys[used] = first_value_key + value
                used += 1
                if joined[value] >= 0 and last_row[joined[value]] != row:
                    last_row[joined[value]] = row
                    row_keys[used] = joined[value]
                    used += 1
        row_start[row + 1] = used
    for entry in range(used):
        count[row_keys[entry]] += 1


@bare_kernel
def _keep_shared_keys(
    count: np.ndarray, weight: np.ndarray, row_start: np.ndarray, row_keys: np.ndarray, row_scale: np.ndarray
) -> None:
    """Drop, in place, the keys that only one row has, and sort each row's others by rarity."""
    used = first = 0
    for row in range(len(row_scale)):
        total = 1e-6
        for entry in range(first, row_start[row + 1]):
            key = row_keys[entry]
            total += weight[key]
            if count[key] > 1:
                place = used
                while place > row_start[row] and count[row_keys[place - 1]] > count[key]:
                    row_keys[place] = row_keys[place - 1]
                    place -= 1
                row_keys[place] = key
                used += 1
        first, row_start[row + 1] = row_start[row + 1], used
        row_scale[row] = total**-0.5


@bare_kernel
def _min_hash(index: _Index, hashes: np.ndarray, ordering: int, signatures: np.ndarray) -> None:
    for row in range(len(signatures)):
        lowest = second = 2**31 - 1
        for entry in range(index.row_start[row], index.row_start[row + 1]):
            key = index.row_keys[entry]
            # Skip the keys whose lists this ordering sorts: every row of such a list has that key.
            if key % _ORDERINGS != ordering:
                lowest, second = min(lowest, hashes[key]), min(second, max(lowest, hashes[key]))
        signatures[row] = lowest << 32 | second


@bare_kernel
def _post(index: _Index, order: np.ndarray, ordering: int, filled: np.ndarray) -> None:
    for row in order:
        for entry in range(index.row_start[row], index.row_start[row + 1]):
            key = index.row_keys[entry]
            if key % _ORDERINGS == ordering:
                index.row_places[entry] = filled[key]
                index.key_rows[index.key_start[key] + filled[key]] = row
                filled[key] += 1


@inlined_subroutine
def _insert_best(found: np.ndarray, query: int, best: np.ndarray, row: int, score: float) -> None:
    place = len(best) - 1
    while place > 0 and best[place - 1] < score:
        best[place], found[query, place] = best[place - 1], found[query, place - 1]
        place -= 1
    best[place], found[query, place] = score, row


@bare_kernel
def _search(
    index: _Index,
    rows: np.ndarray,
    sources: np.ndarray,
    groups: np.ndarray,
    window: int,
    budget: int,
    shared: np.ndarray,
    touched: np.ndarray,
    best: np.ndarray,
    found: np.ndarray,
) -> None:
    for query in range(len(rows)):
        row = rows[query]
        met = read = 0
        for entry in range(index.row_start[row], index.row_start[row + 1]):
            key = index.row_keys[entry]
            start, stop, weight = index.key_start[key], index.key_start[key + 1], index.key_weight[key]
            first = max(start, min(start + index.row_places[entry] - window // 2, stop - window))
            for posting in range(first, min(first + window, stop)):
                other = index.key_rows[posting]
                touched[met] = other
                met += shared[other] == 0
                shared[other] += weight
            read += min(window, stop - start)
            if read >= budget:
                break
        for place in range(len(best)):
            best[place] = 0
        for place in range(met):
            other = touched[place]
            score = shared[other] * index.row_scale[other]
            shared[other] = 0
            if score > best[-1] and groups[other] != groups[row] and sources[other] != sources[row]:
                _insert_best(found, query, best, other, score)
