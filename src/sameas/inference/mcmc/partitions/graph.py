"""Neighbour lists, and the independent parts that they make."""

import numpy as np

from sameas.jit import bare_kernel
from sameas.parallel import ordered_map
from sameas.runtime.numba_patches.structs import Float32s, Int32s, Int64s, Struct
from sameas.subroutines import subroutine


class Graph(Struct):
    """Item i's neighbours are `items[offsets[i]:offsets[i + 1]]`, with factors `scores`."""

    count: int
    offsets: Int64s
    items: Int32s
    scores: Float32s
    scored: int  # whether `scores` has been filled


@subroutine
def are_neighbours(graph: Graph, item: int, other: int) -> bool:
    """For lists that are `two_sided`."""
    if graph.offsets[item + 1] - graph.offsets[item] > graph.offsets[other + 1] - graph.offsets[other]:
        item, other = other, item
    found = 0
    for entry in range(graph.offsets[item], graph.offsets[item + 1]):
        found += graph.items[entry] == other
    return found > 0


class _Forests(Struct):
    """Two union-find forests over the items. A tree's root is its least item."""

    parts: Int32s
    clumps: Int32s  # joined only where the score is well above 0 for both items
    bar: Float32s  # [item] the mean of its scores, counting negative ones as 0
    leader: Int32s  # [item] the first item of its initial cluster


def independent_parts(graph: Graph, leader: Int32s, threads: int) -> tuple[Int64s, Int64s]:
    """The items that have company, part by part, and where each part starts among them (and the last ends).

    Within a part close neighbours are put side by side, so that a large part is swept through the CPU's cache.
    """
    items = np.arange(graph.count, dtype=np.int32)
    forests = _Forests(parts=items, clumps=items.copy(), bar=np.zeros(graph.count, np.float32), leader=leader)
    list(ordered_map(lambda grow: grow(forests, graph), (_grow_parts, _grow_clumps), threads))
    sizes = np.bincount(forests.parts, minlength=graph.count)
    order = np.flatnonzero(sizes[forests.parts] > 1)
    key = forests.parts[order].astype(np.int64) << 32 | forests.clumps[order]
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
def _grow_parts(forests: _Forests, graph: Graph) -> None:
    for item in range(graph.count):
        _unite(forests.parts, item, forests.leader[item])
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            if forests.parts[item] != forests.parts[graph.items[entry]]:
                _unite(forests.parts, item, graph.items[entry])
    for item in range(graph.count):
        forests.parts[item] = forests.parts[forests.parts[item]]


@bare_kernel
def _grow_clumps(forests: _Forests, graph: Graph) -> None:
    for item in range(graph.count if graph.scored else 0):
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            if graph.scores[entry] > 0:
                forests.bar[item] += graph.scores[entry] / (graph.offsets[item + 1] - graph.offsets[item])
    for item in range(graph.count if graph.scored else 0):
        for entry in range(graph.offsets[item], graph.offsets[item + 1]):
            other = graph.items[entry]
            strong = graph.scores[entry] > 0.5 * max(forests.bar[item], forests.bar[other])
            if strong & (forests.clumps[item] != forests.clumps[other]):
                _unite(forests.clumps, item, other)
    for item in range(graph.count):
        forests.clumps[item] = forests.clumps[forests.clumps[item]]


class _Copy(Struct):
    source: Graph
    target: Graph
    chosen: Int64s  # [target item] its source item
    position: Int32s  # [source item] its target item, plus `shift`
    shift: int
    fill: Int64s  # [target item] scratch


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
    shift, fill = int(position[chosen[0]]) if count else 0, np.zeros(count, np.int64)
    _mirror(_Copy(source=graph, target=target, chosen=chosen, position=position, shift=shift, fill=fill))
    kept = target.offsets[-1]
    if kept < 0.75 * entries:
        target.items = target.items[:kept].copy()
        target.scores = target.scores[:kept].copy()
    return target


@bare_kernel
def _mirror(copy: _Copy) -> None:
    source, target, fill = copy.source, copy.target, copy.fill
    for item in range(target.count):
        for entry in range(source.offsets[copy.chosen[item]], source.offsets[copy.chosen[item] + 1]):
            target.offsets[item + 1] += 1
            target.offsets[copy.position[source.items[entry]] - copy.shift + 1] += 1
    for item in range(target.count):
        fill[item] = target.offsets[item]
        target.offsets[item + 1] += target.offsets[item]
    for item in range(target.count):
        for entry in range(source.offsets[copy.chosen[item]], source.offsets[copy.chosen[item] + 1]):
            other = copy.position[source.items[entry]] - copy.shift
            score = source.scores[entry] if source.scored else 0.0
            target.items[fill[item]], target.scores[fill[item]] = other, score
            fill[item] += 1
            target.items[fill[other]], target.scores[fill[other]] = item, score
            fill[other] += 1
    # Drop repeats. `fill` now says which item last listed each one, as a negative number.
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
