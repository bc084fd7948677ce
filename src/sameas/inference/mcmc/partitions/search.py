"""Greedy search for the best partition: the chain at temperature 0.

Proposal ratios do not matter there, so proposals need not be random. Each item and cluster tries the clusters of its
highest-scoring neighbours, best first, and tries them again only after one of the two clusters has changed.
"""

import numpy as np

from sameas.inference.mcmc.partitions.clusters import empty_cluster, member, put_at, transfer
from sameas.inference.mcmc.partitions.conflicts import NO_ITEM, conflicting_item
from sameas.inference.mcmc.partitions.moves import random_move
from sameas.inference.mcmc.partitions.pairs import pair_score
from sameas.inference.mcmc.partitions.proposals import (
    State,
    can_merge,
    propose_eviction,
    propose_merge,
    propose_move,
    propose_split,
)
from sameas.inference.mcmc.partitions.sweeps import Sweep, must_return, renew_budget
from sameas.inference.mcmc.randomness import below
from sameas.runtime.jit import bare_kernel, subroutine
from sameas.runtime.numba_patches.structs import Bytes, Float64s, Int32s, Int64s, Struct

_CHOICES = 8  # the most clusters that one item or cluster tries in a sweep
_SPLIT_PROBES = 12  # members to score when looking for a pair with a negative factor
_SPLIT_TRIES = 2


class Worklist(Struct):
    """Which items and clusters need another try, and scratch space for ranking their target clusters."""

    due: Bytes  # [item] whether its cluster or a neighbour's changed in the last sweep
    since: int = 0  # the clock when the last sweep began
    item_tried: Int64s  # [item] the clock when it last tried to move
    cluster_tried: Int64s  # [cluster] the same, for merging and splitting
    support: Float64s  # [cluster] the sum of the positive scores of the neighbours there
    choices: Int32s  # the clusters with any support
    count: int = 0


def new_worklist(count: int) -> Worklist:
    return Worklist(
        due=np.zeros(count, np.uint8),
        item_tried=np.zeros(count, np.int64),
        cluster_tried=np.zeros(count, np.int64),
        support=np.zeros(count),
        choices=np.zeros(count, np.int32),
    )


@bare_kernel
def start_from(state: State, leader: Int32s) -> None:
    """From singletons, put each item with its leader. One that would conflict with a member stays alone."""
    clusters = state.clusters
    for item in range(clusters.count):
        target = clusters.label[leader[item]]
        if leader[item] != item and conflicting_item(state.tags, clusters, item, target, NO_ITEM) == NO_ITEM:
            transfer(clusters, item, target, 1)


@bare_kernel
def search_sweep(state: State, sweep: Sweep, worklist: Worklist) -> bool:
    """Continue a sweep over the items and then the clusters. True once it is complete."""
    clusters, count = state.clusters, state.clusters.count
    guided = sweep.neighbour + sweep.merge_split > 0
    if sweep.step == 0 and guided:
        _mark_due(state, worklist)
    renew_budget(sweep, state)
    while sweep.step < (2 * count if sweep.merge_split > 0 else count):
        if sweep.step >= count:
            _improve_cluster(state, worklist, sweep.step - count)
        elif not guided:
            random_move(state, below(state.random, clusters.count))
        elif sweep.neighbour > 0 and worklist.due[sweep.step]:
            _improve_item(state, worklist, sweep.step, sweep.swap > 0)
        sweep.step += 1
        if must_return(sweep, state):
            return False
    return True


@subroutine
def _mark_due(state: State, worklist: Worklist) -> None:
    clusters, graph = state.clusters, state.graph
    for item in range(clusters.count):
        worklist.due[item] = worklist.since == 0
    if worklist.since > 0:
        for item in range(clusters.count):
            if clusters.changed[clusters.label[item]] > worklist.since:
                worklist.due[item] = 1
                for entry in range(graph.offsets[item], graph.offsets[item + 1]):
                    worklist.due[graph.items[entry]] |= graph.scores[entry] > 0
    worklist.since = clusters.clock


@subroutine
def _add_support(state: State, worklist: Worklist, item: int) -> None:
    """Add the support of an item's neighbours to their clusters."""
    graph, label = state.graph, state.clusters.label
    for entry in range(graph.offsets[item], graph.offsets[item + 1]):
        cluster = label[graph.items[entry]]
        if graph.scores[entry] > 0 and cluster != label[item]:
            if worklist.support[cluster] == 0:
                worklist.choices[worklist.count] = cluster
                worklist.count += 1
            worklist.support[cluster] += graph.scores[entry]


@subroutine
def _shortlist(worklist: Worklist) -> int:
    """Put the best supported clusters first in `choices`, say how many to try, and clear the scratch space."""
    choices, count = worklist.choices, min(worklist.count, _CHOICES)
    for place in range(count):
        for later in range(place + 1, worklist.count):
            if worklist.support[choices[later]] > worklist.support[choices[place]]:
                choices[place], choices[later] = choices[later], choices[place]
    for place in range(worklist.count):
        worklist.support[choices[place]] = 0.0
    worklist.count = 0
    return count


@subroutine
def _improve_item(state: State, worklist: Worklist, item: int, may_evict: bool) -> None:
    clusters, tried = state.clusters, worklist.item_tried[item]
    worklist.item_tried[item] = clusters.clock
    _add_support(state, worklist, item)
    for place in range(_shortlist(worklist)):
        source, target = clusters.label[item], worklist.choices[place]
        if target == source or max(clusters.changed[source], clusters.changed[target]) <= tried:
            continue
        other = conflicting_item(state.tags, clusters, item, target, NO_ITEM)
        if other == NO_ITEM:
            propose_move(state, item, target, 0.0)
        elif other >= 0 and may_evict and clusters.size[target] > 1 and _evict(state, item, other):
            return
    source = clusters.label[item]
    if clusters.size[source] > 1 and clusters.changed[source] > tried:
        propose_move(state, item, empty_cluster(clusters, item), 0.0)


@subroutine
def _evict(state: State, item: int, other: int) -> bool:
    """Try to replace a conflicting item, which goes to its best neighbour's cluster if it may, or else to a new one."""
    clusters, graph = state.clusters, state.graph
    destination, best = empty_cluster(clusters, item), 0.0
    for entry in range(graph.offsets[other], graph.offsets[other + 1]):
        cluster = clusters.label[graph.items[entry]]
        better = graph.scores[entry] > best and cluster != clusters.label[other]
        if better and conflicting_item(state.tags, clusters, other, cluster, item) == NO_ITEM:
            destination, best = cluster, graph.scores[entry]
    if propose_eviction(state, item, other, destination, 0.0):
        return True
    return best > 0 and propose_eviction(state, item, other, empty_cluster(clusters, item), 0.0)


@subroutine
def _improve_cluster(state: State, worklist: Worklist, cluster: int) -> None:
    clusters, tried = state.clusters, worklist.cluster_tried[cluster]
    if clusters.size[cluster] == 0:
        return
    worklist.cluster_tried[cluster] = clusters.clock
    if clusters.size[cluster] > 3 and clusters.changed[cluster] > tried:
        for _ in range(_SPLIT_TRIES):
            _split(state, cluster)
    for slot in range(clusters.size[cluster]):
        if worklist.due[member(clusters, cluster, slot)]:
            _add_support(state, worklist, member(clusters, cluster, slot))
    anchor = member(clusters, cluster, 0)
    for place in range(_shortlist(worklist)):
        own, target = clusters.label[anchor], worklist.choices[place]
        changed = max(clusters.changed[own], clusters.changed[target])
        if changed > tried and can_merge(state, own, target):
            propose_merge(state, own, target, 0.0)


@subroutine
def _most_distant(state: State, item: int) -> int:
    """Of a few others in an item's cluster, the one with the lowest factor; NO_ITEM if none is negative."""
    clusters = state.clusters
    cluster = clusters.label[item]
    size, distant, least = clusters.size[cluster], NO_ITEM, 0.0
    for probe in range(min(size, _SPLIT_PROBES)):
        other = member(clusters, cluster, probe if size <= _SPLIT_PROBES else below(state.random, size))
        score = pair_score(state.pairs, item, other) if other != item else 0.0
        if score < least:
            distant, least = other, score
    return distant


@subroutine
def _split(state: State, cluster: int) -> None:
    """Find two members with a negative factor, and propose to split the rest by which they score higher with."""
    clusters, size = state.clusters, state.clusters.size[cluster]
    anchor = _most_distant(state, member(clusters, cluster, below(state.random, size)))
    other_anchor = _most_distant(state, anchor) if anchor != NO_ITEM else NO_ITEM
    if other_anchor == NO_ITEM:
        return
    leaving = 0
    for slot in range(size - 1, -1, -1):
        item = member(clusters, cluster, slot)
        if item == anchor or (
            item != other_anchor and pair_score(state.pairs, item, anchor) > pair_score(state.pairs, item, other_anchor)
        ):
            put_at(clusters, item, leaving)
            leaving += 1
    propose_split(state, cluster, leaving, 0.0)
