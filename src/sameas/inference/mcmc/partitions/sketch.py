"""A sketch of the model around the reported partition, which can be scored without calling the factor.

Points in a cluster are redundant. So the sketch keeps the scores of neighbours and gives every other pair a *base*:
inside a reported cluster, the lower of what its two items score with a few such partners; between clusters, one mean.
It guides splits under every estimator, and "auto" samples from it.
"""

import numpy as np

from sameas.inference.mcmc.partitions.clusters import Clusters, member
from sameas.inference.mcmc.partitions.graph import Graph, are_neighbours
from sameas.inference.mcmc.partitions.pairs import Pairs, pair_score
from sameas.inference.mcmc.randomness import Random, below
from sameas.jit import bare_kernel
from sameas.runtime.numba_patches.structs import Float32s, Int32s, Struct
from sameas.subroutines import subroutine

_INSIDE_SCORES, _INSIDE_LOOKS = 3, 12  # an item's partners to score, and the members to look through for them
_BETWEEN_SCORES = 256
_EXTREME = 50.0  # log-odds beyond this are cut before averaging, or one veto would speak for every pair


class Sketch(Struct):
    reported: Int32s  # [item] its reported cluster
    softness: Float32s  # [item] a pair's factor is multiplied by the lesser of its items'
    inside: Float32s  # [item]
    between: float = 0.0
    residual: Float32s  # [neighbour entry] its score less its base, softened


def blank_sketch(graph: Graph, reported: Int32s, softness: np.ndarray) -> Sketch:
    inside, residual = np.zeros(graph.count, np.float32), np.empty(graph.offsets[-1], np.float32)
    return Sketch(reported=reported, softness=softness, inside=inside, residual=residual)


@subroutine
def softness(sketch: Sketch, item: int, other: int) -> float:
    return min(sketch.softness[item], sketch.softness[other])


@subroutine
def base(sketch: Sketch, item: int, other: int) -> float:
    """Softened."""
    inside = min(sketch.inside[item], sketch.inside[other])
    together = sketch.reported[item] == sketch.reported[other]
    return softness(sketch, item, other) * (inside if together else sketch.between)


@subroutine
def _moderate(score: float) -> float:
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
                total += _moderate(pair_score(pairs, item, other))
                count += 1
        if count == 0 and size > 1:
            total = _moderate(pair_score(pairs, item, member(clusters, cluster, (clusters.slot[item] + 1) % size)))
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
            total += _moderate(pair_score(pairs, item, other))
            count += 1
    sketch.between = min(0.0, total / count) if count else -_EXTREME
    for item in range(graph.count):
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            other = graph.items[entry]
            sketch.residual[entry] = graph.scores[entry] * softness(sketch, item, other) - base(sketch, item, other)
