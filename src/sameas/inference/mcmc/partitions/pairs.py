"""The factor of a pair of items, with a cache whose size is linear in the number of items."""

import math

import numpy as np

from sameas.inference.mcmc.acceptance import bounded
from sameas.inference.mcmc.partitions.graph import Graph
from sameas.runtime.jit import bare_kernel, subroutine
from sameas.runtime.numba_patches.callbacks import Callback, call
from sameas.runtime.numba_patches.structs import Float32s, Int32s, Int64s, Struct

_PROBES = 8
_SPARE_SLOTS, _MOST_SPARE = 1 << 19, 96  # slots for pairs that are not neighbours: per chain, and per item


class Pairs(Struct):
    """Each item has a small hash table of scores. A pair is stored under one of its items: see `_owns`."""

    factor: Callback
    original: Int64s  # [item] its number in the model, which the factor is called with
    reuse: int
    row: Int64s  # [item + 1] where its table starts; the length is a power of two
    # Keys and scores alternate in one array, so a look-up reads one cache line. A key is the other item + 1; 0 is free.
    partner: Int32s
    score: Float32s  # a view that starts one word later, so that a key and its score have the same index
    examined: int = 0
    evaluations: int = 0
    failed_first: int = -1  # the first pair whose factor was NaN
    failed_second: int = -1


def new_pairs(factor: Callback, original: Int64s, graph: Graph, part_sizes: Int64s | None) -> Pairs:
    """Size each table for an item's neighbours and some more, up to its whole part. None turns the cache off."""
    row = np.zeros(1, np.int64)
    if part_sizes is not None:
        spare = min(_MOST_SPARE, max(4, _SPARE_SLOTS // max(1, graph.count)))
        wanted = np.minimum(np.diff(graph.offsets) + spare, np.repeat(part_sizes, part_sizes))
        row = np.append(0, np.cumsum(2 << np.frexp(wanted - 1)[1].astype(np.int64)))
    tables = np.zeros(row[-1] + 1, np.int32)
    return Pairs(
        factor=factor,
        original=original,
        reuse=part_sizes is not None,
        row=row,
        partner=tables,
        score=tables[1:].view(np.float32),
    )


@subroutine
def _slot(pairs: Pairs, owner: int, other: int) -> int:
    """Where the pair is, or else a free slot, or else one to overwrite."""
    row, mask = pairs.row[owner], pairs.row[owner + 1] - pairs.row[owner] - 2
    for probe in range(_PROBES):
        slot = row + ((other + 2 * probe) & mask)  # keys are mostly every second number, so they rarely collide
        if pairs.partner[slot] == other + 1 or pairs.partner[slot] == 0:
            break
    return slot


@subroutine
def _owns(item: int, other: int) -> bool:
    """Whether `item` stores the pair. Choosing by parity gives each item about half of its pairs."""
    return (item < other) == ((item + other) & 1 == 0)


@subroutine
def _evaluate(pairs: Pairs, item: int, other: int) -> float:
    """Call the factor. The score is rounded to single precision, so that it equals its cached copy."""
    pairs.evaluations += 1
    score = call(pairs.factor, pairs.original[item], pairs.original[other])
    if math.isnan(score) and pairs.failed_first < 0:
        pairs.failed_first, pairs.failed_second = pairs.original[item], pairs.original[other]
    return np.float64(np.float32(bounded(score)))


@subroutine
def pair_score(pairs: Pairs, item: int, other: int) -> float:
    pairs.examined += 1
    if not pairs.reuse:
        return _evaluate(pairs, item, other)
    owner = item if _owns(item, other) else other
    partner = item + other - owner
    slot = _slot(pairs, owner, partner)
    if pairs.partner[slot] != partner + 1:
        pairs.partner[slot], pairs.score[slot] = partner + 1, _evaluate(pairs, owner, partner)
    return pairs.score[slot]


@bare_kernel
def cache_neighbours(pairs: Pairs, graph: Graph, first: int, last: int) -> None:
    """Cache the scores that came with the neighbour lists of the items in [first, last)."""
    for item in range(first, last):
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            other = graph.items[entry]
            graph.scores[entry] = bounded(graph.scores[entry])
            if pairs.reuse and _owns(item, other):
                slot = _slot(pairs, item, other)
                pairs.partner[slot], pairs.score[slot] = other + 1, graph.scores[entry]


class ParkedScores(Struct):
    """A pair is scored at its earlier item, and the score is parked at the front of the later item's list."""

    waiting: Int32s  # [item] how many scores are parked in its list
    sender: Int32s  # [entry] the item that parked each score
    received: Float32s  # [item] scratch


def new_parked_scores(graph: Graph) -> ParkedScores:
    return ParkedScores(
        waiting=np.zeros(graph.count, np.int32),
        sender=np.empty(graph.offsets[-1], np.int32),
        received=np.empty(graph.count, np.float32),
    )


@bare_kernel
def score_neighbours(pairs: Pairs, graph: Graph, parked: ParkedScores, first: int, last: int) -> None:
    """Score the lists of the items in [first, last), each pair once. All earlier items must have been scored."""
    for item in range(first, last):
        start = graph.offsets[item]
        for entry in range(start, start + parked.waiting[item]):
            parked.received[parked.sender[entry]] = graph.scores[entry]
        for entry in range(start, graph.offsets[item + 1]):
            other = graph.items[entry]
            if other < item:
                graph.scores[entry] = parked.received[other]
            else:
                place = graph.offsets[other] + parked.waiting[other]
                graph.scores[entry] = graph.scores[place] = pair_score(pairs, item, other)
                parked.sender[place] = item
                parked.waiting[other] += 1
