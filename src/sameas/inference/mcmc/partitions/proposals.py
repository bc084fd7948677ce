"""The changes that a move can propose. Each names the factors that it touches, stands trial, and is made if accepted.

Every change is a few *sides*: all the pairs between two runs of members, gained or lost.
"""

import numpy as np

from sameas.inference.mcmc.acceptance import Trial, begin, conclude, new_trial, next_term, observe, wants_all
from sameas.inference.mcmc.estimators import Estimator
from sameas.inference.mcmc.partitions.clusters import Clusters, member, put_at, transfer, vacant
from sameas.inference.mcmc.partitions.conflicts import NOBODY, Tags, rival
from sameas.inference.mcmc.partitions.graph import Graph, are_neighbours
from sameas.inference.mcmc.partitions.pairs import Pairs, pair_score
from sameas.inference.mcmc.partitions.sketch import Sketch, base, softness
from sameas.inference.mcmc.randomness import Random, stream
from sameas.runtime.numba_patches.structs import PADDED, Float64s, Int64s, Struct
from sameas.subroutines import subroutine


class State(Struct):
    """All that a move needs."""

    clusters: Clusters
    graph: Graph
    tags: Tags
    pairs: Pairs
    trial: Trial
    random: Random
    sketch: Sketch
    sketched: int = 0  # 1 to score by the sketch, and never call the factor
    visited: int = 0  # members gone through for merges and splits, as a measure of work
    leaning: Float64s  # [item] scratch for splits, all 0 between them

    # [side] the proposal: where its two runs start in `clusters.members`, the second's length, and +1 or -1.
    # The second run always starts a cluster.
    left: Int64s
    right: Int64s
    columns: Int64s
    sign: Float64s

    # An item's bond is the sum of its factors with the rest of its cluster: what it would lose by leaving.
    reuse_bonds: int = 0
    bond: Float64s  # [item]
    bond_time: Int64s  # [item] the clock when it was summed


def new_state(
    clusters: Clusters, graph: Graph, tags: Tags, pairs: Pairs, sketch: Sketch, estimator: Estimator, seeds: tuple
) -> State:
    return State(
        clusters=clusters,
        graph=graph,
        tags=tags,
        pairs=pairs,
        trial=new_trial(estimator, *seeds),
        random=stream(*seeds, 3),
        sketch=sketch,
        leaning=np.zeros(clusters.count),
        left=np.zeros(PADDED, np.int64),
        right=np.zeros(PADDED, np.int64),
        columns=np.zeros(PADDED, np.int64),
        sign=np.zeros(PADDED),
        bond=np.zeros(clusters.count),
        bond_time=np.zeros(clusters.count, np.int64),
    )


@subroutine
def _term(state: State, item: int, other: int) -> float:
    if state.sketched:
        return base(state.sketch, item, other)
    return pair_score(state.pairs, item, other) * softness(state.sketch, item, other)


@subroutine
def _add_side(state: State, sign: float, left: int, rows: int, right: int, columns: int) -> None:
    trial = state.trial
    side = trial.sides
    state.sign[side], state.left[side], state.right[side], state.columns[side] = sign, left, right, columns
    trial.size[side], trial.extra[side], trial.known[side] = rows * columns, 0, 0.0
    trial.sides += 1


@subroutine
def _add_item_side(state: State, sign: float, item: int, cluster: int, count: int) -> None:
    """The pairs between an item and the first `count` members of a cluster."""
    clusters = state.clusters
    place = clusters.start[clusters.label[item]] + clusters.slot[item]
    _add_side(state, sign, place, 1, clusters.start[cluster], count)


@subroutine
def _take_neighbours(state: State, side: int) -> None:
    """Add up the side's pairs of neighbours, whose scores are at hand, and leave only the rest to be subsampled."""
    clusters, graph, trial, columns = state.clusters, state.graph, state.trial, state.columns[side]
    if trial.size[side] == 0:
        return
    cluster = clusters.label[clusters.members[state.right[side]]]
    sketch, total, count = state.sketch, 0.0, 0
    for row in range(trial.size[side] // columns):
        item = clusters.members[state.left[side] + row]
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            other = graph.items[entry]
            inside = (clusters.label[other] == cluster) & (clusters.slot[other] < columns)
            score = sketch.residual[entry] if state.sketched else graph.scores[entry] * softness(sketch, item, other)
            total += score * inside
            count += inside
    state.pairs.examined += count
    trial.known[side] = state.sign[side] * total
    if not state.sketched:  # in a sketch they have a base like every other pair
        trial.size[side] -= count
        trial.extra[side] = count


@subroutine
def _stands_trial(state: State, log_ratio: float) -> bool:
    trial, members = state.trial, state.clusters.members
    if state.sketched or (trial.neighbours_first and state.graph.scored and not wants_all(trial)):
        for side in range(trial.sides):
            _take_neighbours(state, side)
    if begin(trial, log_ratio):
        for side in range(trial.sides):
            total, left, right, columns = 0.0, state.left[side], state.right[side], state.columns[side]
            for row in range(trial.size[side] // max(1, columns)):
                item = members[left + row]
                for column in range(columns):
                    total += _term(state, item, members[right + column])
            trial.total[side] = state.sign[side] * total
        conclude(trial)
    else:
        while next_term(trial):
            side = trial.side
            row = trial.index // state.columns[side]
            column = trial.index - row * state.columns[side]
            item, other = members[state.left[side] + row], members[state.right[side] + column]
            if trial.extra[side] == 0 or not are_neighbours(state.graph, item, other):
                observe(trial, state.sign[side] * _term(state, item, other))
    trial.sides = 0
    return trial.accepted != 0


@subroutine
def propose_move(state: State, item: int, target: int, log_ratio: float) -> bool:
    """Move one item to another cluster, perhaps an empty one, where it has no rival."""
    clusters, trial = state.clusters, state.trial
    source = clusters.label[item]
    put_at(clusters, item, 0)
    _add_item_side(state, 1.0, item, target, clusters.size[target])
    remembered = state.reuse_bonds and state.bond_time[item] >= clusters.changed[source]
    _add_item_side(state, -1.0, item, source, 0 if remembered else clusters.size[source] - 1)
    if remembered:
        trial.known[1] = -state.bond[item]
    accepted = _stands_trial(state, log_ratio)
    if accepted:
        transfer(clusters, source, target, 1)
    stays = 0 if accepted else 1
    if trial.drawn[stays] == trial.size[stays]:
        state.bond[item] = state.sign[stays] * (trial.known[stays] + trial.total[stays])
        state.bond_time[item] = clusters.clock
    return accepted


@subroutine
def propose_eviction(state: State, item: int, evicted: int, refuge: int, log_ratio: float) -> bool:
    """Put an item in the place of its rival, who goes to `refuge`. If that is where the item was, they swap."""
    clusters = state.clusters
    source, target = clusters.label[item], clusters.label[evicted]
    put_at(clusters, item, 0)
    put_at(clusters, evicted, 0)
    _add_item_side(state, 1.0, item, target, clusters.size[target] - 1)
    _add_item_side(state, -1.0, evicted, target, clusters.size[target] - 1)
    _add_item_side(state, 1.0, evicted, refuge, clusters.size[refuge] - (refuge == source))
    _add_item_side(state, -1.0, item, source, clusters.size[source] - 1)
    if not _stands_trial(state, log_ratio):
        return False
    transfer(clusters, target, refuge, 1)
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
            if rival(state.tags, clusters, member(clusters, first, slot), second, NOBODY) != NOBODY:
                return False
    return True


@subroutine
def propose_merge(state: State, first: int, second: int, log_ratio: float) -> bool:
    """Join two clusters that `can_merge`."""
    clusters = state.clusters
    if clusters.size[first] > clusters.size[second]:
        first, second = second, first
    count = clusters.size[first]
    _add_side(state, 1.0, clusters.start[first], count, clusters.start[second], clusters.size[second])
    if not _stands_trial(state, log_ratio):
        return False
    transfer(clusters, first, second, count)
    return True


@subroutine
def propose_split(state: State, cluster: int, count: int, log_ratio: float) -> bool:
    """Make a new cluster of the last `count` members of one."""
    clusters = state.clusters
    start, staying = clusters.start[cluster], clusters.size[cluster] - count
    _add_side(state, 1.0, start, 0, start, 0)  # it gains nothing
    _add_side(state, -1.0, start + staying, count, start, staying)
    if not _stands_trial(state, log_ratio):
        return False
    transfer(clusters, cluster, vacant(clusters, cluster), count)
    return True
