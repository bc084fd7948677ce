"""Moves for sampling. Each is reversible by itself, with its proposal ratio, so any mixture of them is too."""

import math

from sameas.inference.mcmc.partitions.clusters import empty_cluster, member, nth_cluster, put_at
from sameas.inference.mcmc.partitions.conflicts import NO_ITEM, conflicting_item
from sameas.inference.mcmc.partitions.graph import Graph
from sameas.inference.mcmc.partitions.proposals import (
    State,
    can_merge,
    propose_eviction,
    propose_merge,
    propose_move,
    propose_split,
)
from sameas.inference.mcmc.partitions.sketch import Sketch, baseline
from sameas.inference.mcmc.randomness import below, uniform
from sameas.runtime.jit import bare_kernel, subroutine
from sameas.runtime.numba_patches.structs import Float32s, Float64s, Int32s, Struct

_LEAVE = 0.4  # the share of neighbour moves that is set aside for proposing a new cluster
_LEAST_LEAVE, _LEAVE_MARGIN = 0.02, 2.0
_LEAST_WEIGHT = 0.02  # so that every neighbour can be proposed


class NeighbourWeights(Struct):
    """The proposal distribution over neighbours. It is fixed while the chain runs, as the proposal ratios assume."""

    weight: Float32s  # [neighbour entry]
    total: Float64s  # [item]
    leave: Float64s  # [item] the probability of proposing that it leaves its cluster


@bare_kernel
def weigh_neighbours(weights: NeighbourWeights, graph: Graph, sketch: Sketch, size: Int32s, temperature: float) -> None:
    """`size` is that of each item's reported cluster."""
    for item in range(graph.count):
        weights.total[item] = 0.0
        others, support = size[item] - 1, 0.0
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            odds = graph.scores[entry] / temperature
            weights.weight[entry] = _LEAST_WEIGHT + 0.5 + 0.5 * odds / math.sqrt(4.0 + odds * odds)  # a cheap sigmoid
            weights.total[item] += weights.weight[entry]
            if sketch.reported[graph.items[entry]] == sketch.reported[item]:
                others, support = others - 1, support + graph.scores[entry]
        # An item that is firmly held is seldom asked to leave, and so is accepted more often when it is.
        loss = (support + others * sketch.inside[item]) * sketch.scale[item] / temperature
        weights.leave[item] = min(_LEAVE, _LEAST_LEAVE + math.exp(_LEAVE_MARGIN - max(loss, 0.0)))


@subroutine
def _pick_neighbour(state: State, weights: NeighbourWeights, item: int) -> int:
    """A neighbour drawn in proportion to its weight, or the item itself if it has none."""
    graph = state.graph
    remaining = uniform(state.random) * weights.total[item]
    for entry in range(graph.offsets[item], graph.offsets[item + 1]):
        remaining -= weights.weight[entry]
        if remaining < 0:
            return graph.items[entry]
    return item


@subroutine
def _pick_probability(state: State, weights: NeighbourWeights, item: int, cluster: int, ignoring: int) -> float:
    """The probability that `_pick_neighbour` picks a member of `cluster` other than `ignoring`."""
    graph, label, weight = state.graph, state.clusters.label, 0.0
    for entry in range(graph.offsets[item], graph.offsets[item + 1]):
        other = graph.items[entry]
        weight += weights.weight[entry] * ((label[other] == cluster) & (other != ignoring))
    return weight / weights.total[item] if weight > 0 else 0.0


@subroutine
def random_move(state: State, item: int) -> None:
    """Move an item to any other cluster of its part, or to a new one. This is the slides' move, and is symmetric."""
    clusters = state.clusters
    source, occupied = clusters.label[item], clusters.occupied[clusters.part[item]]
    alone = clusters.size[source] == 1
    target = nth_cluster(clusters, item, below(state.random, occupied - alone))
    if target == source:
        target = nth_cluster(clusters, item, occupied - alone)
    if conflicting_item(state.tags, clusters, item, target, NO_ITEM) == NO_ITEM:
        propose_move(state, item, target, 0.0)


@subroutine
def neighbour_move(state: State, weights: NeighbourWeights, item: int) -> None:
    """Move an item to the cluster of a neighbour, or to a new one."""
    clusters = state.clusters
    source = clusters.label[item]
    alone = clusters.size[source] == 1
    draw, leave = 1.0 if alone else uniform(state.random), weights.leave[item]
    if draw < _LEAVE:
        if draw >= leave:
            return
        target, forward = empty_cluster(clusters, item), leave
        reverse = _pick_probability(state, weights, item, source, NO_ITEM)
    else:
        target = clusters.label[_pick_neighbour(state, weights, item)]
        if target == source or conflicting_item(state.tags, clusters, item, target, NO_ITEM) != NO_ITEM:
            return
        forward = _pick_probability(state, weights, item, target, NO_ITEM) * (1.0 if alone else 1 - _LEAVE)
        reverse = leave if alone else _pick_probability(state, weights, item, source, NO_ITEM) * (1 - _LEAVE)
    if reverse > 0:
        propose_move(state, item, target, math.log(reverse / forward))


@subroutine
def swap_move(state: State, weights: NeighbourWeights, item: int, first: int, last: int) -> None:
    """Swap an item with the member of a neighbour's cluster that it conflicts with.

    The item was drawn uniformly from [first, last). If the other is in that range too, either could have proposed
    the swap, so the proposal ratio sums over both.
    """
    clusters = state.clusters
    neighbour = _pick_neighbour(state, weights, item)
    source, target = clusters.label[item], clusters.label[neighbour]
    other = conflicting_item(state.tags, clusters, item, target, item)
    if other < 0 or other == neighbour or conflicting_item(state.tags, clusters, other, source, item) != NO_ITEM:
        return
    forward, reverse = (
        _pick_probability(state, weights, item, target, other),
        _pick_probability(state, weights, item, source, other),
    )
    if first <= other < last:
        forward += _pick_probability(state, weights, other, source, item)
        reverse += _pick_probability(state, weights, other, target, item)
    if reverse > 0:
        propose_eviction(state, item, other, source, math.log(reverse / forward))


@subroutine
def _add_residuals(state: State, anchor: int, sign: float) -> None:
    """Add an anchor's residuals, times `sign`, to its neighbours' `state.preference`. A sign of 0 clears them."""
    graph = state.graph
    for entry in range(graph.offsets[anchor], graph.offsets[anchor + 1]):
        other = graph.items[entry]
        state.preference[other] = state.preference[other] + sign * state.sketch.residual[entry] if sign else 0.0


@subroutine
def _allocation_probability(state: State, item: int, anchor: int, other_anchor: int, size: int) -> float:
    """The probability that a split of `size` items puts `item` with `anchor`. Each anchor stands for its half."""
    preference = (
        state.preference[item] + baseline(state.sketch, item, anchor) - baseline(state.sketch, item, other_anchor)
    )
    least = 0.1 / size
    return least + (1 - 2 * least) / (1 + math.exp(min(50.0, -0.5 * size * preference / state.test.temperature)))


@subroutine
def merge_or_split(state: State, weights: NeighbourWeights, anchor: int, rate: float, reported_size: Int32s) -> None:
    """Merge the clusters of an item and a neighbour or, if they share one, split it between them.

    The cost grows with the size of the clusters, so the move is tried with probability `rate / size`. The sizes are
    those in the reported partition, which are the same for a move and its reverse.
    """
    clusters, largest = state.clusters, rate / (1.0 - uniform(state.random))
    if reported_size[anchor] > largest:
        return
    other_anchor = _pick_neighbour(state, weights, anchor)
    if reported_size[other_anchor] > largest:
        return
    first, second = clusters.label[anchor], clusters.label[other_anchor]
    splitting = first == second
    if other_anchor == anchor or not (splitting or can_merge(state, first, second)):
        return
    own = clusters.size[first]
    size = own if splitting else own + clusters.size[second]
    state.visited += size
    _add_residuals(state, anchor, 1.0)
    _add_residuals(state, other_anchor, -1.0)
    # Draw a split and find its probability. For a merge, find that of the split that would undo it.
    log_probability, probability, leaving = 0.0, 1.0, 0
    for place in range(size - 1, -1, -1):
        item = member(clusters, first, place) if place < own else member(clusters, second, place - own)
        follows = item == anchor
        if not follows and item != other_anchor:
            to_anchor = _allocation_probability(state, item, anchor, other_anchor, size)
            follows = uniform(state.random) < to_anchor if splitting else place < own
            probability *= to_anchor if follows else 1 - to_anchor
            if probability < 1e-200:
                log_probability, probability = log_probability + math.log(probability), 1.0
        if splitting and follows:
            put_at(clusters, item, leaving)
            leaving += 1
    log_probability += math.log(probability)
    _add_residuals(state, anchor, 0.0)
    _add_residuals(state, other_anchor, 0.0)
    if splitting:
        propose_split(state, first, leaving, -log_probability)
    else:
        propose_merge(state, first, second, log_probability)
