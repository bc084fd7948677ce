"""Looking for the best partition: the chain at temperature 0, where proposal ratios do not matter.

So proposals can be as pointed as we like. Each item and cluster tries the clusters that its neighbours favour, best
first, and tries them again only once something there has changed.
"""

import numpy as np

from sameas.inference.mcmc.partitions.clusters import member, put_at, transfer, vacant
from sameas.inference.mcmc.partitions.conflicts import NOBODY, rival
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
from sameas.inference.mcmc.partitions.sweeps import Sweep, must_pause, resume
from sameas.inference.mcmc.randomness import below
from sameas.jit import bare_kernel
from sameas.runtime.numba_patches.structs import Bytes, Float64s, Int32s, Int64s, Struct
from sameas.subroutines import subroutine

_CHOICES = 8  # the most clusters that one item or cluster tries in a sweep
_SPLIT_PROBES = 12  # members compared in looking for two that repel
_SPLIT_TRIES = 2


class Agenda(Struct):
    """What is worth trying, and scratch space for ranking it."""

    due: Bytes  # [item] whether its cluster or a neighbour's changed in the last sweep
    since: int = 0  # the clock when the last sweep began
    item_tried: Int64s  # [item] the clock when it last tried to move
    cluster_tried: Int64s  # [cluster] the same, for merging and splitting
    support: Float64s  # [cluster] the sum of the positive scores of the neighbours there
    choices: Int32s  # the clusters with any support
    count: int = 0


def new_agenda(count: int) -> Agenda:
    return Agenda(
        due=np.zeros(count, np.uint8),
        item_tried=np.zeros(count, np.int64),
        cluster_tried=np.zeros(count, np.int64),
        support=np.zeros(count),
        choices=np.zeros(count, np.int32),
    )


@bare_kernel
def start_from(state: State, leader: Int32s) -> None:
    """From singletons, put each item with its leader. One that would meet a rival there stays alone."""
    clusters = state.clusters
    for item in range(clusters.count):
        target = clusters.label[leader[item]]
        if leader[item] != item and rival(state.tags, clusters, item, target, NOBODY) == NOBODY:
            transfer(clusters, item, target, 1)


@bare_kernel
def search_sweep(state: State, sweep: Sweep, agenda: Agenda) -> bool:
    """Carry on a sweep over the items and then the clusters. True once it is complete."""
    clusters, count = state.clusters, state.clusters.count
    guided = sweep.neighbour + sweep.merge_split > 0
    if sweep.step == 0 and guided:
        _review(state, agenda)
    resume(sweep, state)
    while sweep.step < (2 * count if sweep.merge_split > 0 else count):
        if sweep.step >= count:
            _improve_cluster(state, agenda, sweep.step - count)
        elif not guided:
            random_move(state, below(state.random, clusters.count))
        elif sweep.neighbour > 0 and agenda.due[sweep.step]:
            _improve_item(state, agenda, sweep.step, sweep.swap > 0)
        sweep.step += 1
        if must_pause(sweep, state):
            return False
    return True


@subroutine
def _review(state: State, agenda: Agenda) -> None:
    clusters, graph = state.clusters, state.graph
    for item in range(clusters.count):
        agenda.due[item] = agenda.since == 0
    if agenda.since > 0:
        for item in range(clusters.count):
            if clusters.changed[clusters.label[item]] > agenda.since:
                agenda.due[item] = 1
                for entry in range(graph.offsets[item], graph.offsets[item + 1]):
                    agenda.due[graph.items[entry]] |= graph.scores[entry] > 0
    agenda.since = clusters.clock


@subroutine
def _canvass(state: State, agenda: Agenda, item: int) -> None:
    """Add the support of an item's neighbours to their clusters."""
    graph, label = state.graph, state.clusters.label
    for entry in range(graph.offsets[item], graph.offsets[item + 1]):
        cluster = label[graph.items[entry]]
        if graph.scores[entry] > 0 and cluster != label[item]:
            if agenda.support[cluster] == 0:
                agenda.choices[agenda.count] = cluster
                agenda.count += 1
            agenda.support[cluster] += graph.scores[entry]


@subroutine
def _shortlist(agenda: Agenda) -> int:
    """Put the best supported clusters first in `choices`, say how many to try, and clear the scratch space."""
    choices, count = agenda.choices, min(agenda.count, _CHOICES)
    for place in range(count):
        for later in range(place + 1, agenda.count):
            if agenda.support[choices[later]] > agenda.support[choices[place]]:
                choices[place], choices[later] = choices[later], choices[place]
    for place in range(agenda.count):
        agenda.support[choices[place]] = 0.0
    agenda.count = 0
    return count


@subroutine
def _improve_item(state: State, agenda: Agenda, item: int, may_evict: bool) -> None:
    clusters, tried = state.clusters, agenda.item_tried[item]
    agenda.item_tried[item] = clusters.clock
    _canvass(state, agenda, item)
    for place in range(_shortlist(agenda)):
        source, target = clusters.label[item], agenda.choices[place]
        if target == source or max(clusters.changed[source], clusters.changed[target]) <= tried:
            continue
        other = rival(state.tags, clusters, item, target, NOBODY)
        if other == NOBODY:
            propose_move(state, item, target, 0.0)
        elif other >= 0 and may_evict and clusters.size[target] > 1 and _evict(state, item, other):
            return
    source = clusters.label[item]
    if clusters.size[source] > 1 and clusters.changed[source] > tried:
        propose_move(state, item, vacant(clusters, item), 0.0)


@subroutine
def _evict(state: State, item: int, other: int) -> bool:
    """Try to take a rival's place, sending it to the best neighbour that would have it, or else to be alone."""
    clusters, graph = state.clusters, state.graph
    refuge, best = vacant(clusters, item), 0.0
    for entry in range(graph.offsets[other], graph.offsets[other + 1]):
        cluster = clusters.label[graph.items[entry]]
        welcome = graph.scores[entry] > best and cluster != clusters.label[other]
        if welcome and rival(state.tags, clusters, other, cluster, item) == NOBODY:
            refuge, best = cluster, graph.scores[entry]
    if propose_eviction(state, item, other, refuge, 0.0):
        return True
    return best > 0 and propose_eviction(state, item, other, vacant(clusters, item), 0.0)


@subroutine
def _improve_cluster(state: State, agenda: Agenda, cluster: int) -> None:
    clusters, tried = state.clusters, agenda.cluster_tried[cluster]
    if clusters.size[cluster] == 0:
        return
    agenda.cluster_tried[cluster] = clusters.clock
    if clusters.size[cluster] > 3 and clusters.changed[cluster] > tried:
        for _ in range(_SPLIT_TRIES):
            _split(state, cluster)
    for slot in range(clusters.size[cluster]):
        if agenda.due[member(clusters, cluster, slot)]:
            _canvass(state, agenda, member(clusters, cluster, slot))
    anchor = member(clusters, cluster, 0)
    for place in range(_shortlist(agenda)):
        own, target = clusters.label[anchor], agenda.choices[place]
        changed = max(clusters.changed[own], clusters.changed[target])
        if changed > tried and can_merge(state, own, target):
            propose_merge(state, own, target, 0.0)


@subroutine
def _most_distant(state: State, item: int) -> int:
    """Of a few others in an item's cluster, the one that it repels most; NOBODY if it repels none."""
    clusters = state.clusters
    cluster = clusters.label[item]
    size, distant, least = clusters.size[cluster], NOBODY, 0.0
    for probe in range(min(size, _SPLIT_PROBES)):
        other = member(clusters, cluster, probe if size <= _SPLIT_PROBES else below(state.random, size))
        score = pair_score(state.pairs, item, other) if other != item else 0.0
        if score < least:
            distant, least = other, score
    return distant


@subroutine
def _split(state: State, cluster: int) -> None:
    """Find two members that repel, and try dividing the rest by which of them they prefer."""
    clusters, size = state.clusters, state.clusters.size[cluster]
    anchor = _most_distant(state, member(clusters, cluster, below(state.random, size)))
    other_anchor = _most_distant(state, anchor) if anchor != NOBODY else NOBODY
    if other_anchor == NOBODY:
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
