"""Neighbour lists, and their connected components, which are called parts and are sampled independently."""

import numpy as np

from sameas.runtime.jit import bare_kernel, subroutine
from sameas.runtime.numba_patches.structs import Float32s, Int32s, Int64s, Struct
from sameas.runtime.parallel import ordered_map


class Graph(Struct):
    """Item i's neighbours are `items[offsets[i]:offsets[i + 1]]`, with factors `scores`."""

    count: int
    offsets: Int64s
    items: Int32s
    scores: Float32s
    scored: int  # whether `scores` has been filled


@subroutine
def are_neighbours(graph: Graph, item: int, other: int) -> bool:
    """Whether the pair is listed. The graph must come from `two_sided`, as only the shorter list is searched."""
    if graph.offsets[item + 1] - graph.offsets[item] > graph.offsets[other + 1] - graph.offsets[other]:
        item, other = other, item
    found = 0
    for entry in range(graph.offsets[item], graph.offsets[item + 1]):
        found += graph.items[entry] == other
    return found > 0


def independent_parts(graph: Graph, leader: Int32s, threads: int) -> tuple[Int64s, Int64s]:
    """The items of all parts of two or more, sorted by part, and the offsets of the parts among them.

    Within a part, items that score highly together are made adjacent, which keeps a sweep in the CPU's cache.
    """
    parts, groups = np.tile(np.arange(graph.count, dtype=np.int32), (2, 1))
    jobs = [
        lambda: _label_parts(graph, leader, parts),
        lambda: _label_close_groups(graph, np.zeros(graph.count, np.float32), groups),
    ]
    list(ordered_map(lambda job: job(), jobs, threads))
    sizes = np.bincount(parts, minlength=graph.count)
    order = np.flatnonzero(sizes[parts] > 1)
    key = parts[order].astype(np.int64) << 32 | groups[order]
    return order[np.argsort(key, kind="stable")], np.append(0, sizes[sizes > 1].cumsum())


@subroutine
def _root(parent: Int32s, item: int) -> int:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@subroutine
def _unite(parent: Int32s, first: int, second: int) -> None:
    first, second = _root(parent, first), _root(parent, second)
    parent[max(first, second)] = min(first, second)


@bare_kernel
def _label_parts(graph: Graph, leader: Int32s, parent: Int32s) -> None:
    """Union-find over the neighbours and the initial clusters. `parent` ends as the least item of each part."""
    for item in range(graph.count):
        _unite(parent, item, leader[item])
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            if parent[item] != parent[graph.items[entry]]:
                _unite(parent, item, graph.items[entry])
    for item in range(graph.count):
        parent[item] = parent[parent[item]]


@bare_kernel
def _label_close_groups(graph: Graph, mean: Float32s, parent: Int32s) -> None:
    """Union-find over the pairs that score above half of both items' mean scores, with negative ones counted as 0."""
    for item in range(graph.count if graph.scored else 0):
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            if graph.scores[entry] > 0:
                mean[item] += graph.scores[entry] / (graph.offsets[item + 1] - graph.offsets[item])
    for item in range(graph.count if graph.scored else 0):
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            other = graph.items[entry]
            strong = graph.scores[entry] > 0.5 * max(mean[item], mean[other])
            if strong & (parent[item] != parent[other]):
                _unite(parent, item, other)
    for item in range(graph.count):
        parent[item] = parent[parent[item]]


def two_sided(graph: Graph, chosen: Int64s, position: Int32s) -> Graph:
    """The lists of some whole parts, renumbered from 0, with each pair listed once at both of its ends.

    `position[chosen]` must be consecutive numbers.
    """
    count, entries = len(chosen), 2 * int((graph.offsets[chosen + 1] - graph.offsets[chosen]).sum())
    target = Graph(
        count=count,
        offsets=np.zeros(count + 1, np.int64),
        items=np.empty(entries, np.int32),
        scores=np.empty(entries, np.float32),
        scored=graph.scored,
    )
    _mirror(graph, target, chosen, position, int(position[chosen[0]]) if count else 0, np.zeros(count, np.int64))
    kept = target.offsets[-1]
    if kept < 0.75 * entries:
        target.items = target.items[:kept].copy()
        target.scores = target.scores[:kept].copy()
    return target


@bare_kernel
def _mirror(source: Graph, target: Graph, chosen: Int64s, position: Int32s, shift: int, fill: Int64s) -> None:
    """Target item t is the source's `chosen[t]`, and source item s is the target's `position[s] - shift`."""
    for item in range(target.count):
        for entry in range(source.offsets[chosen[item]], source.offsets[chosen[item] + 1]):
            target.offsets[item + 1] += 1
            target.offsets[position[source.items[entry]] - shift + 1] += 1
    for item in range(target.count):
        fill[item] = target.offsets[item]
        target.offsets[item + 1] += target.offsets[item]
    for item in range(target.count):
        for entry in range(source.offsets[chosen[item]], source.offsets[chosen[item] + 1]):
            other = position[source.items[entry]] - shift
            score = source.scores[entry] if source.scored else 0.0
            target.items[fill[item]], target.scores[fill[item]] = other, score
            fill[item] += 1
            target.items[fill[other]], target.scores[fill[other]] = item, score
            fill[other] += 1
    # Drop duplicate entries. From here `fill[other]` is -1 - item if `other` has been seen in the list of `item`.
    kept = first = 0
    for item in range(target.count):
        fill[item] = -1 - item
        last = target.offsets[item + 1]
        for entry in range(first, last):
            other = target.items[entry]
            if fill[other] != -1 - item:
                fill[other] = -1 - item
                target.items[kept], target.scores[kept] = other, target.scores[entry]
                kept += 1
        first, target.offsets[item + 1] = last, kept
