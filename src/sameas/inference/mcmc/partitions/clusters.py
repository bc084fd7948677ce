"""A partition that can be changed an item at a time, and whose clusters can be subsampled."""

import numpy as np

from sameas.runtime.numba_patches.structs import Int32s, Int64s, Struct
from sameas.subroutines import subroutine

_ROOM = 6  # `members` holds this many entries an item, so that repacking is rare


class Clusters(Struct):
    """Each cluster is a run of `members`. The items of a part are consecutive, and their numbers name its clusters."""

    count: int  # items
    label: Int32s  # [item]
    slot: Int32s  # [item] its place in its cluster's run
    part: Int32s  # [item or cluster] the first item of its part
    members: Int32s
    used: int  # how much of `members` has been handed out
    start: Int64s  # [cluster]
    size: Int32s  # [cluster]
    capacity: Int32s  # [cluster]
    changed: Int64s  # [cluster] the clock when it last gained or lost an item
    clock: int = 1
    roster: Int32s  # for each part, its occupied clusters and then its empty ones
    rank: Int32s  # [cluster] its place in `roster`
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
        roster=items.copy(),
        rank=items.copy(),
        occupied=np.bincount(part, minlength=count).astype(np.int32),
    )


@subroutine
def member(clusters: Clusters, cluster: int, slot: int) -> int:
    return clusters.members[clusters.start[cluster] + slot]


@subroutine
def listed(clusters: Clusters, item: int, place: int) -> int:
    """The cluster at `place` in the roster of an item's part."""
    return clusters.roster[clusters.part[item] + place]


@subroutine
def vacant(clusters: Clusters, item: int) -> int:
    """An empty cluster of an item's part. There is one unless every item is alone."""
    return listed(clusters, item, clusters.occupied[clusters.part[item]])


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
        _enrol(clusters, target, part + clusters.occupied[part])
        clusters.occupied[part] += 1
    if clusters.size[source] == 0:
        clusters.occupied[part] -= 1
        _enrol(clusters, source, part + clusters.occupied[part])


@subroutine
def _enrol(clusters: Clusters, cluster: int, rank: int) -> None:
    other, old = clusters.roster[rank], clusters.rank[cluster]
    clusters.roster[old], clusters.rank[other] = other, old
    clusters.roster[rank], clusters.rank[cluster] = cluster, rank


@subroutine
def _relocate(clusters: Clusters, cluster: int, capacity: int) -> None:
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
