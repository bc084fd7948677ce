"""A partition that can be changed an item at a time, and whose clusters can be subsampled."""

import numpy as np

from sameas.runtime.jit import subroutine
from sameas.runtime.numba_patches.structs import Int32s, Int64s, Struct

_ROOM = 6  # entries of `members` per item; the spare ones make repacking rare


class Clusters(Struct):
    """Each cluster is a slice of `members`. A part's items are consecutive, and its clusters use the same numbers."""

    count: int  # items
    label: Int32s  # [item]
    slot: Int32s  # [item] its place in its cluster's slice
    part: Int32s  # [item or cluster] the first item of its part
    members: Int32s
    used: int  # how much of `members` has been allocated
    start: Int64s  # [cluster]
    size: Int32s  # [cluster]
    capacity: Int32s  # [cluster]
    changed: Int64s  # [cluster] the clock when it last gained or lost an item
    clock: int = 1  # goes up by 1 with every change
    ranked: Int32s  # for each part, its occupied clusters and then its empty ones
    rank: Int32s  # [cluster] its place in `ranked`
    occupied: Int32s  # [first item of a part] how many clusters it has


def singletons(part: Int32s) -> Clusters:
    count = len(part)
    items = np.arange(count, dtype=np.int32)
    members = np.zeros(_ROOM * count, np.int32)
    members[:count] = items
    return Clusters(
        count=count,
        label=items.copy(),
        slot=np.zeros(count, np.int32),
        part=part,
        members=members,
        used=count,
        start=items.astype(np.int64),
        size=np.ones(count, np.int32),
        capacity=np.ones(count, np.int32),
        changed=np.ones(count, np.int64),
        ranked=items.copy(),
        rank=items.copy(),
        occupied=np.bincount(part, minlength=count).astype(np.int32),
    )


@subroutine
def member(clusters: Clusters, cluster: int, slot: int) -> int:
    return clusters.members[clusters.start[cluster] + slot]


@subroutine
def nth_cluster(clusters: Clusters, item: int, place: int) -> int:
    """The cluster at `place` among those of an item's part, where the occupied ones come first."""
    return clusters.ranked[clusters.part[item] + place]


@subroutine
def empty_cluster(clusters: Clusters, item: int) -> int:
    """An empty cluster of an item's part. There is one unless every item is alone."""
    return nth_cluster(clusters, item, clusters.occupied[clusters.part[item]])


@subroutine
def put_at(clusters: Clusters, item: int, from_end: int) -> None:
    """Reorder an item's cluster so that `from_end` members follow it. Those about to move are kept at the end."""
    cluster = clusters.label[item]
    start, old, new = clusters.start[cluster], clusters.slot[item], clusters.size[cluster] - 1 - from_end
    other = clusters.members[start + new]
    clusters.members[start + old], clusters.slot[other] = other, old
    clusters.members[start + new], clusters.slot[item] = item, new


@subroutine
def transfer(clusters: Clusters, source: int, target: int, count: int) -> None:
    """Move the last `count` members of one cluster to another."""
    size = clusters.size[target]
    if size + count > clusters.capacity[target]:
        _relocate(clusters, target, 2 * (size + count))
    clusters.size[source] -= count
    for moved in range(count):
        item = member(clusters, source, clusters.size[source] + moved)
        clusters.members[clusters.start[target] + size + moved] = item
        clusters.label[item], clusters.slot[item] = target, size + moved
    clusters.size[target] += count
    clusters.clock += 1
    clusters.changed[source] = clusters.changed[target] = clusters.clock
    part = clusters.part[source]
    if size == 0:
        _swap_to_rank(clusters, target, part + clusters.occupied[part])
        clusters.occupied[part] += 1
    if clusters.size[source] == 0:
        clusters.occupied[part] -= 1
        _swap_to_rank(clusters, source, part + clusters.occupied[part])


@subroutine
def _swap_to_rank(clusters: Clusters, cluster: int, rank: int) -> None:
    other, old = clusters.ranked[rank], clusters.rank[cluster]
    clusters.ranked[old], clusters.rank[other] = other, old
    clusters.ranked[rank], clusters.rank[cluster] = cluster, rank


@subroutine
def _relocate(clusters: Clusters, cluster: int, capacity: int) -> None:
    """Move a cluster to a larger slice at the end of `members`, after repacking them all if there is no room."""
    if clusters.used + capacity > _ROOM * clusters.count:
        clusters.used = 0
        for other in range(clusters.count):
            clusters.start[other], clusters.capacity[other] = clusters.used, clusters.size[other]
            clusters.used += clusters.size[other]
        for item in range(clusters.count):
            clusters.members[clusters.start[clusters.label[item]] + clusters.slot[item]] = item
    for slot in range(clusters.size[cluster]):
        clusters.members[clusters.used + slot] = clusters.members[clusters.start[cluster] + slot]
    clusters.start[cluster], clusters.capacity[cluster] = clusters.used, capacity
    clusters.used += capacity
