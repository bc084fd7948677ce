"""Moves for sampling. Each is reversible by itself, with its proposal ratio, so any mixture of them is too."""

import math

from sameas.inference.mcmc.partitions.clusters import listed, member, put_at, vacant
from sameas.inference.mcmc.partitions.conflicts import NOBODY, rival
from sameas.inference.mcmc.partitions.graph import Graph
from sameas.inference.mcmc.partitions.proposals import (
    State,
    can_merge,
    propose_eviction,
    propose_merge,
    propose_move,
    propose_split,
)
from sameas.inference.mcmc.partitions.sketch import base
from sameas.inference.mcmc.randomness import below, uniform
from sameas.jit import bare_kernel
from sameas.runtime.numba_patches.structs import Float32s, Float64s, Int32s, Struct
from sameas.subroutines import subroutine

_LEAVE = 0.4  # how often a neighbour move proposes to stand alone
_LEAST_APPEAL = 0.02  # so that every neighbour is proposed now and then


class Guide(Struct):
    """How readily each neighbour is proposed. Fixed while the chain runs, or the ratios would be wrong."""

    appeal: Float32s  # [neighbour entry]
    total: Float64s  # [item]


@bare_kernel
def weigh_neighbours(guide: Guide, graph: Graph, temperature: float) -> None:
    for item in range(graph.count):
        guide.total[item] = 0.0
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            odds = graph.scores[entry] / temperature
            guide.appeal[entry] = _LEAST_APPEAL + 0.5 + 0.5 * odds / math.sqrt(4.0 + odds * odds)  # a cheap sigmoid
            guide.total[item] += guide.appeal[entry]


@subroutine
def _pick_neighbour(state: State, guide: Guide, item: int) -> int:
    """A neighbour in proportion to its appeal, or the item itself if it has none."""
    graph = state.graph
    remaining = uniform(state.random) * guide.total[item]
    for entry in range(graph.offsets[item], graph.offsets[item + 1]):
        remaining -= guide.appeal[entry]
        if remaining < 0:
            return graph.items[entry]
    return item


@subroutine
def _chance(state: State, guide: Guide, item: int, cluster: int, ignoring: int) -> float:
    """The probability that `_pick_neighbour` lands in a cluster, on anyone but `ignoring`."""
    graph, label, appeal = state.graph, state.clusters.label, 0.0
    for entry in range(graph.offsets[item], graph.offsets[item + 1]):
        other = graph.items[entry]
        appeal += guide.appeal[entry] * ((label[other] == cluster) & (other != ignoring))
    return appeal / guide.total[item] if appeal > 0 else 0.0


@subroutine
def random_move(state: State, item: int) -> None:
    """The slides' move: one item to any other cluster of its part, or to a new one. Its own reverse, at equal odds."""
    clusters = state.clusters
    source, occupied = clusters.label[item], clusters.occupied[clusters.part[item]]
    alone = clusters.size[source] == 1
    target = listed(clusters, item, below(state.random, occupied - alone))
    if target == source:
        target = listed(clusters, item, occupied - alone)
    if rival(state.tags, clusters, item, target, NOBODY) == NOBODY:
        propose_move(state, item, target, 0.0)


@subroutine
def neighbour_move(state: State, guide: Guide, item: int) -> None:
    """One item to the cluster of a neighbour, or to a new one."""
    clusters = state.clusters
    source = clusters.label[item]
    alone = clusters.size[source] == 1
    if not alone and uniform(state.random) < _LEAVE:
        target, forward = vacant(clusters, item), _LEAVE
        reverse = _chance(state, guide, item, source, NOBODY)
    else:
        target = clusters.label[_pick_neighbour(state, guide, item)]
        if target == source or rival(state.tags, clusters, item, target, NOBODY) != NOBODY:
            return
        forward = _chance(state, guide, item, target, NOBODY) * (1.0 if alone else 1 - _LEAVE)
        reverse = _LEAVE if alone else _chance(state, guide, item, source, NOBODY) * (1 - _LEAVE)
    if reverse > 0:
        propose_move(state, item, target, math.log(reverse / forward))


@subroutine
def swap_move(state: State, guide: Guide, item: int, first: int, last: int) -> None:
    """One item trades places with its rival in a neighbour's cluster.

    The item was drawn evenly from [first, last). If the rival could have been too, either may start the swap.
    """
    clusters = state.clusters
    neighbour = _pick_neighbour(state, guide, item)
    source, target = clusters.label[item], clusters.label[neighbour]
    other = rival(state.tags, clusters, item, target, item)
    if other < 0 or other == neighbour or rival(state.tags, clusters, other, source, item) != NOBODY:
        return
    forward, reverse = _chance(state, guide, item, target, other), _chance(state, guide, item, source, other)
    if first <= other < last:
        forward += _chance(state, guide, other, source, item)
        reverse += _chance(state, guide, other, target, item)
    if reverse > 0:
        propose_eviction(state, item, other, source, math.log(reverse / forward))


@subroutine
def _note_anchor(state: State, anchor: int, sign: float) -> None:
    """Add an anchor's residuals to `state.leaning` with a sign, or with 0 clear them."""
    graph = state.graph
    for entry in range(graph.offsets[anchor], graph.offsets[anchor + 1]):
        other = graph.items[entry]
        state.leaning[other] = state.leaning[other] + sign * state.sketch.residual[entry] if sign else 0.0


@subroutine
def _leaning(state: State, item: int, anchor: int, other_anchor: int, size: int) -> float:
    """The probability that a split of `size` items puts `item` with `anchor`, were each half like its anchor."""
    preference = state.leaning[item] + base(state.sketch, item, anchor) - base(state.sketch, item, other_anchor)
    least = 0.1 / size
    return least + (1 - 2 * least) / (1 + math.exp(min(50.0, -0.5 * size * preference / state.trial.temperature)))


@subroutine
def merge_or_split(state: State, guide: Guide, anchor: int, rate: float, reported_size: Int32s) -> None:
    """Merge the clusters of an item and a neighbour or, if they share one, split it between them.

    This costs as much as the clusters are large, so it is tried that much less often: by their reported sizes, which
    a move and its reverse see alike.
    """
    clusters, largest = state.clusters, rate / (1.0 - uniform(state.random))
    if reported_size[anchor] > largest:
        return
    other_anchor = _pick_neighbour(state, guide, anchor)
    if reported_size[other_anchor] > largest:
        return
    first, second = clusters.label[anchor], clusters.label[other_anchor]
    splitting = first == second
    if other_anchor == anchor or not (splitting or can_merge(state, first, second)):
        return
    own = clusters.size[first]
    size = own if splitting else own + clusters.size[second]
    state.visited += size
    _note_anchor(state, anchor, 1.0)
    _note_anchor(state, other_anchor, -1.0)
    # The chance of this split, drawn here, or of the one that would undo this merge.
    log_chance, chance, leaving = 0.0, 1.0, 0
    for place in range(size - 1, -1, -1):
        item = member(clusters, first, place) if place < own else member(clusters, second, place - own)
        follows = item == anchor
        if not follows and item != other_anchor:
            leaning = _leaning(state, item, anchor, other_anchor, size)
            follows = uniform(state.random) < leaning if splitting else place < own
            chance *= leaning if follows else 1 - leaning
            if chance < 1e-200:
                log_chance, chance = log_chance + math.log(chance), 1.0
        if splitting and follows:
            put_at(clusters, item, leaving)
            leaving += 1
    log_chance += math.log(chance)
    _note_anchor(state, anchor, 0.0)
    _note_anchor(state, other_anchor, 0.0)
    if splitting:
        propose_split(state, first, leaving, -log_chance)
    else:
        propose_merge(state, first, second, log_chance)
