"""Sweeps of the reversible chain, and the overlap of its samples with the reported partition."""

from sameas.inference.mcmc.partitions.clusters import Clusters, member
from sameas.inference.mcmc.partitions.moves import (
    NeighbourWeights,
    merge_or_split,
    neighbour_move,
    random_move,
    swap_move,
)
from sameas.inference.mcmc.partitions.proposals import State
from sameas.inference.mcmc.partitions.sweeps import Sweep, must_return, renew_budget
from sameas.inference.mcmc.randomness import below, uniform
from sameas.runtime.jit import bare_kernel
from sameas.runtime.numba_patches.structs import Float64s, Int32s, Int64s, Struct

_WINDOW = 16  # items are drawn at random from a window that slides along, to stay in the CPU's cache


class Reported(Struct):
    """The partition that samples are compared with."""

    label: Int32s  # [item]
    size: Int32s  # [item] the items in its cluster
    weight: Float64s  # [item]
    cluster_weight: Float64s  # [cluster]
    shared: Float64s  # [cluster] scratch
    overlap: Float64s  # [item] summed over samples


@bare_kernel
def sample_sweep(state: State, sweep: Sweep, weights: NeighbourWeights, reported: Reported) -> bool:
    """Continue a sweep: as many steps as items, each trying every move at its rate. True once it is complete."""
    random, count = state.random, state.clusters.count
    renew_budget(sweep, state)
    while sweep.step < count:
        first = sweep.step - sweep.step % _WINDOW
        last = min(count, first + _WINDOW)
        # A fresh item for each move: the ratio of a swap assumes a uniform draw from the window.
        if uniform(random) < sweep.neighbour:
            neighbour_move(state, weights, first + below(random, last - first))
        if state.tags.count > 0 and uniform(random) < sweep.swap:
            swap_move(state, weights, first + below(random, last - first), first, last)
        if uniform(random) < sweep.random:
            random_move(state, first + below(random, last - first))
        merge_or_split(state, weights, first + below(random, last - first), sweep.merge_split, reported.size)
        sweep.step += 1
        if must_return(sweep, state):
            return False
    return True


@bare_kernel
def write_labels(clusters: Clusters, items: Int64s, labels: Int32s) -> None:
    """Write the labels in the model's numbering. This is a kernel because NumPy's indexing would hold the GIL."""
    for item in range(clusters.count):
        labels[items[item]] = items[clusters.label[item]]


@bare_kernel
def add_overlap(reported: Reported, clusters: Clusters) -> None:
    """Add 2 |R ∩ S| / (|R| + |S|) for each item's reported and sampled clusters: its B³ F1 against the sample."""
    for cluster in range(clusters.count):
        weight = 0.0
        for slot in range(clusters.size[cluster]):
            reported.shared[reported.label[member(clusters, cluster, slot)]] = 0.0
        for slot in range(clusters.size[cluster]):
            item = member(clusters, cluster, slot)
            weight += reported.weight[item]
            reported.shared[reported.label[item]] += reported.weight[item]
        for slot in range(clusters.size[cluster]):
            item = member(clusters, cluster, slot)
            label = reported.label[item]
            reported.overlap[item] += 2 * reported.shared[label] / (weight + reported.cluster_weight[label])
