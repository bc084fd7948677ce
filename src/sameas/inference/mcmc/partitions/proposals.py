"""The changes that a move can propose. Each lists the factors that it touches, is tested, and is made if accepted.

The factors are listed as strata. A stratum is all the pairs between two slices of members, either gained or lost.
"""

import numpy as np

from sameas.inference.mcmc.acceptance import (
    AcceptanceTest,
    begin,
    conclude,
    new_acceptance_test,
    next_term,
    observe,
    wants_all,
)
from sameas.inference.mcmc.estimators import Estimator
from sameas.inference.mcmc.partitions.clusters import Clusters, empty_cluster, member, put_at, transfer
from sameas.inference.mcmc.partitions.conflicts import NO_ITEM, Tags, conflicting_item
from sameas.inference.mcmc.partitions.graph import Graph, are_neighbours
from sameas.inference.mcmc.partitions.pairs import Pairs, pair_score
from sameas.inference.mcmc.partitions.sketch import Sketch, baseline, scale
from sameas.inference.mcmc.randomness import Random, stream
from sameas.runtime.jit import subroutine
from sameas.runtime.numba_patches.structs import PADDED, Float64s, Int64s, Struct


class State(Struct):
    """The state of one chain."""

    clusters: Clusters
    graph: Graph
    tags: Tags
    pairs: Pairs
    test: AcceptanceTest
    random: Random
    sketch: Sketch
    sketched: int = 0  # 1 to score by the sketch, and never call the factor
    visited: int = 0  # members visited by merges and splits, as a measure of work
    preference: Float64s  # [item] scratch for splits, all 0 between them

    # [stratum] the proposal: where its two slices start in `clusters.members`, the right one's length, and +1 or -1.
    # The right slice always starts at the first member of a cluster.
    left: Int64s
    right: Int64s
    columns: Int64s
    sign: Float64s

    # A cache of each item's sum of factors with the rest of its cluster, which is what it would lose by leaving.
    reuse_sums: int = 0
    own_sum: Float64s  # [item]
    own_sum_time: Int64s  # [item] the clock when it was summed


def new_state(
    clusters: Clusters, graph: Graph, tags: Tags, pairs: Pairs, sketch: Sketch, estimator: Estimator, seeds: tuple
) -> State:
    return State(
        clusters=clusters,
        graph=graph,
        tags=tags,
        pairs=pairs,
        test=new_acceptance_test(estimator, *seeds),
        random=stream(*seeds, 3),
        sketch=sketch,
        preference=np.zeros(clusters.count),
        left=np.zeros(PADDED, np.int64),
        right=np.zeros(PADDED, np.int64),
        columns=np.zeros(PADDED, np.int64),
        sign=np.zeros(PADDED),
        own_sum=np.zeros(clusters.count),
        own_sum_time=np.zeros(clusters.count, np.int64),
    )


@subroutine
def _term(state: State, item: int, other: int) -> float:
    if state.sketched:
        return baseline(state.sketch, item, other)
    return pair_score(state.pairs, item, other) * scale(state.sketch, item, other)


@subroutine
def _add_stratum(state: State, sign: float, left: int, rows: int, right: int, columns: int) -> None:
    test = state.test
    stratum = test.strata
    state.sign[stratum], state.left[stratum], state.right[stratum], state.columns[stratum] = sign, left, right, columns
    test.size[stratum], test.skipped[stratum], test.known[stratum] = rows * columns, 0, 0.0
    test.strata += 1


@subroutine
def _add_item_stratum(state: State, sign: float, item: int, cluster: int, count: int) -> None:
    """The pairs between an item and the first `count` members of a cluster."""
    clusters = state.clusters
    place = clusters.start[clusters.label[item]] + clusters.slot[item]
    _add_stratum(state, sign, place, 1, clusters.start[cluster], count)


@subroutine
def _sum_neighbours(state: State, stratum: int) -> None:
    """Add up the stratum's pairs of neighbours, whose scores are known, so that only the rest are subsampled."""
    clusters, graph, test, columns = state.clusters, state.graph, state.test, state.columns[stratum]
    if test.size[stratum] == 0:
        return
    cluster = clusters.label[clusters.members[state.right[stratum]]]
    sketch, total, count = state.sketch, 0.0, 0
    for row in range(test.size[stratum] // columns):
        item = clusters.members[state.left[stratum] + row]
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            other = graph.items[entry]
            inside = (clusters.label[other] == cluster) & (clusters.slot[other] < columns)
            score = sketch.residual[entry] if state.sketched else graph.scores[entry] * scale(sketch, item, other)
            total += score * inside
            count += inside
    state.pairs.examined += count
    test.known[stratum] = state.sign[stratum] * total
    if not state.sketched:  # a sketch has added only their residuals, and their baselines are still to come
        test.size[stratum] -= count
        test.skipped[stratum] = count


@subroutine
def _is_accepted(state: State, log_ratio: float) -> bool:
    test, members = state.test, state.clusters.members
    if state.sketched or (test.neighbours_first and state.graph.scored and not wants_all(test)):
        for stratum in range(test.strata):
            _sum_neighbours(state, stratum)
    if begin(test, log_ratio):
        for stratum in range(test.strata):
            total, left, right, columns = 0.0, state.left[stratum], state.right[stratum], state.columns[stratum]
            for row in range(test.size[stratum] // max(1, columns)):
                item = members[left + row]
                for column in range(columns):
                    total += _term(state, item, members[right + column])
            test.total[stratum] = state.sign[stratum] * total
        conclude(test)
    else:
        while next_term(test):
            stratum = test.stratum
            row = test.index // state.columns[stratum]
            column = test.index - row * state.columns[stratum]
            item, other = members[state.left[stratum] + row], members[state.right[stratum] + column]
            if test.skipped[stratum] == 0 or not are_neighbours(state.graph, item, other):
                observe(test, state.sign[stratum] * _term(state, item, other))
    test.strata = 0
    return test.accepted != 0


@subroutine
def propose_move(state: State, item: int, target: int, log_ratio: float) -> bool:
    """Move one item to another cluster, perhaps an empty one, where it has no conflict."""
    clusters, test = state.clusters, state.test
    source = clusters.label[item]
    put_at(clusters, item, 0)
    _add_item_stratum(state, 1.0, item, target, clusters.size[target])
    cached = state.reuse_sums and state.own_sum_time[item] >= clusters.changed[source]
    _add_item_stratum(state, -1.0, item, source, 0 if cached else clusters.size[source] - 1)
    if cached:
        test.known[1] = -state.own_sum[item]
    accepted = _is_accepted(state, log_ratio)
    if accepted:
        transfer(clusters, source, target, 1)
    stays = 0 if accepted else 1
    if test.drawn[stays] == test.size[stays]:
        state.own_sum[item] = state.sign[stays] * (test.known[stays] + test.total[stays])
        state.own_sum_time[item] = clusters.clock
    return accepted


@subroutine
def propose_eviction(state: State, item: int, evicted: int, destination: int, log_ratio: float) -> bool:
    """Put an item in the place of `evicted`, which goes to `destination`: the item's old cluster, in a swap."""
    clusters = state.clusters
    source, target = clusters.label[item], clusters.label[evicted]
    put_at(clusters, item, 0)
    put_at(clusters, evicted, 0)
    _add_item_stratum(state, 1.0, item, target, clusters.size[target] - 1)
    _add_item_stratum(state, -1.0, evicted, target, clusters.size[target] - 1)
    _add_item_stratum(state, 1.0, evicted, destination, clusters.size[destination] - (destination == source))
    _add_item_stratum(state, -1.0, item, source, clusters.size[source] - 1)
    if not _is_accepted(state, log_ratio):
        return False
    transfer(clusters, target, destination, 1)
    put_at(clusters, item, 0)
    transfer(clusters, source, target, 1)
    return True


@subroutine
def can_merge(state: State, first: int, second: int) -> bool:
    clusters = state.clusters
    if state.tags.count > 0:
        if clusters.size[first] > clusters.size[second]:
            first, second = second, first
        for slot in range(clusters.size[first]):
            if conflicting_item(state.tags, clusters, member(clusters, first, slot), second, NO_ITEM) != NO_ITEM:
                return False
    return True


@subroutine
def propose_merge(state: State, first: int, second: int, log_ratio: float) -> bool:
    """Join two clusters that `can_merge`."""
    clusters = state.clusters
    if clusters.size[first] > clusters.size[second]:
        first, second = second, first
    count = clusters.size[first]
    _add_stratum(state, 1.0, clusters.start[first], count, clusters.start[second], clusters.size[second])
    if not _is_accepted(state, log_ratio):
        return False
    transfer(clusters, first, second, count)
    return True


@subroutine
def propose_split(state: State, cluster: int, count: int, log_ratio: float) -> bool:
    """Make a new cluster of the last `count` members of one."""
    clusters = state.clusters
    start, staying = clusters.start[cluster], clusters.size[cluster] - count
    _add_stratum(state, 1.0, start, 0, start, 0)  # the stratum of gains is empty
    _add_stratum(state, -1.0, start + staying, count, start, staying)
    if not _is_accepted(state, log_ratio):
        return False
    transfer(clusters, cluster, empty_cluster(clusters, cluster), count)
    return True
