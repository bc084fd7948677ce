"""An approximation of the model around the reported partition, which can be scored without calling the factor.

The sketch keeps the scores of neighbours, and gives every other pair a baseline. Inside a reported cluster that is the
lower of its two items' mean scores with a few members that are not their neighbours. Between clusters it is one mean
for all pairs. Splits are proposed from the sketch under every estimator, and "auto" also samples from it.
"""

import numpy as np

from sameas.inference.mcmc.partitions.clusters import Clusters, member
from sameas.inference.mcmc.partitions.graph import Graph, are_neighbours
from sameas.inference.mcmc.partitions.pairs import Pairs, pair_score
from sameas.inference.mcmc.randomness import Random, below
from sameas.runtime.jit import bare_kernel, subroutine
from sameas.runtime.numba_patches.structs import Float32s, Int32s, Struct

_INSIDE_SCORES, _INSIDE_LOOKS = 3, 12  # per item: the most members to score, and the most to consider
_BETWEEN_SCORES = 256
_EXTREME = 50.0  # log-odds are clipped to this before averaging, so that one veto cannot dominate a mean


class Sketch(Struct):
    reported: Int32s  # [item] its reported cluster
    scale: Float32s  # [item] a pair's factor is multiplied by the lesser of its items'
    inside: Float32s  # [item] its mean score within its reported cluster
    between: float = 0.0  # the mean score between clusters
    residual: Float32s  # [neighbour entry] its score less its baseline, scaled


def blank_sketch(graph: Graph, reported: Int32s, scale: np.ndarray) -> Sketch:
    inside, residual = np.zeros(graph.count, np.float32), np.empty(graph.offsets[-1], np.float32)
    return Sketch(reported=reported, scale=scale, inside=inside, residual=residual)


@subroutine
def scale(sketch: Sketch, item: int, other: int) -> float:
    return min(sketch.scale[item], sketch.scale[other])


@subroutine
def baseline(sketch: Sketch, item: int, other: int) -> float:
    """The scaled score that the sketch gives two items that are not neighbours."""
    inside = min(sketch.inside[item], sketch.inside[other])
    together = sketch.reported[item] == sketch.reported[other]
    return scale(sketch, item, other) * (inside if together else sketch.between)


@subroutine
def _clipped(score: float) -> float:
    return min(_EXTREME, max(-_EXTREME, score))


@bare_kernel
def sketch_inside(sketch: Sketch, clusters: Clusters, graph: Graph, pairs: Pairs, first: int, last: int) -> None:
    """Fill in `inside` for the items in [first, last)."""
    for item in range(first, last):
        cluster = clusters.label[item]
        size, total, count = clusters.size[cluster], 0.0, 0
        stride = max(1, size // _INSIDE_LOOKS)
        for look in range(1, min(size, _INSIDE_LOOKS)):
            other = member(clusters, cluster, (clusters.slot[item] + look * stride) % size)
            if count < _INSIDE_SCORES and not are_neighbours(graph, item, other):
                total += _clipped(pair_score(pairs, item, other))
                count += 1
        if count == 0 and size > 1:
            total = _clipped(pair_score(pairs, item, member(clusters, cluster, (clusters.slot[item] + 1) % size)))
        sketch.inside[item] = total / max(1, count)


@bare_kernel
def finish_sketch(sketch: Sketch, clusters: Clusters, graph: Graph, pairs: Pairs, random: Random) -> None:
    """Fill in `between`, from pairs that sampling could bring together, and then the residuals."""
    total, count = 0.0, 0
    for _ in range(8 * _BETWEEN_SCORES):
        item = other = below(random, graph.count)
        for _ in range(2):
            degree = graph.offsets[other + 1] - graph.offsets[other]
            other = graph.items[graph.offsets[other] + below(random, degree)] if degree else other
        cluster = clusters.label[other]
        other = member(clusters, cluster, below(random, clusters.size[cluster]))
        if count < _BETWEEN_SCORES and cluster != clusters.label[item] and not are_neighbours(graph, item, other):
            total += _clipped(pair_score(pairs, item, other))
            count += 1
    sketch.between = min(0.0, total / count) if count else -_EXTREME
    for item in range(graph.count):
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            other = graph.items[entry]
            sketch.residual[entry] = graph.scores[entry] * scale(sketch, item, other) - baseline(sketch, item, other)
