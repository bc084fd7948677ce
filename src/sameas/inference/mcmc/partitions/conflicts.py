"""Items that share a tag are never in one cluster. This is checked before scoring, so no estimator can miss it."""

import numpy as np

from sameas.inference.mcmc.partitions.clusters import Clusters, member
from sameas.runtime.jit import subroutine
from sameas.runtime.numba_patches.structs import Int32s, Int64s, Struct

NO_ITEM, SEVERAL = -1, -2


class Tags(Struct):
    """Each item's tags, and each tag's holders."""

    count: int
    offsets: Int64s  # [item + 1]
    tags: Int32s
    holder_offsets: Int64s  # [tag + 1]
    holders: Int32s


def index_tags(items: Int64s, tags: Int64s, part: Int32s) -> Tags:
    """From (item, tag) entries in order of item. A tag is renumbered for each part, and dropped where it is unique."""
    tags = np.unique(tags, return_inverse=True)[1]
    _, tags, counts = np.unique(tags * len(part) + part[items], return_inverse=True, return_counts=True)
    shared = counts[tags] > 1
    items, tags = items[shared], tags[shared]
    return Tags(
        count=len(tags),
        offsets=np.append(0, np.bincount(items, minlength=len(part)).cumsum()),
        tags=tags.astype(np.int32),
        holder_offsets=np.append(0, np.bincount(tags).cumsum()),
        holders=items[np.argsort(tags, kind="stable")].astype(np.int32),
    )


@subroutine
def conflicting_item(tags: Tags, clusters: Clusters, item: int, cluster: int, ignoring: int) -> int:
    """The one member of `cluster`, besides `ignoring`, that shares a tag with `item`; or NO_ITEM, or SEVERAL."""
    found = NO_ITEM
    size = clusters.size[cluster]
    for entry in range(tags.offsets[item], tags.offsets[item + 1]):
        tag, holder = tags.tags[entry], NO_ITEM
        first, last = tags.holder_offsets[tag], tags.holder_offsets[tag + 1]
        # Scan the tag's holders or the cluster's members, whichever list is shorter.
        if last - first <= 2 * size:
            for place in range(first, last):
                if clusters.label[tags.holders[place]] == cluster:
                    holder = tags.holders[place]
        else:
            for slot in range(size):
                other = member(clusters, cluster, slot)
                for place in range(tags.offsets[other], tags.offsets[other + 1]):
                    if tags.tags[place] == tag:
                        holder = other
        if holder != NO_ITEM and holder != ignoring and holder != found:
            if found != NO_ITEM:
                return SEVERAL
            found = holder
    return found
