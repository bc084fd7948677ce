"""Adding and removing relations and links, and with them the rows of the graph at both ends."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sameas.kb.store.bags import summed_pairs
from sameas.kb.store.graph import INHERITED, INWARD, LINKS, MENTIONS, RELATIONS, HalfEdges
from sameas.kb.store.layers import places
from sameas.kb.store.segment import Segment
from sameas.kb.updating.changes import Changes, Row
from sameas.kb.updating.edit import Edit, report_absent, with_entities
from sameas.runtime.ragged import gather, offsets, span, starts

Counted = tuple[np.ndarray, ...]
"""Sources, targets and counts."""

_TRIPLE = np.dtype([("source", np.int64), ("relation", np.int64), ("target", np.int64)])


def change(edit: Edit, changes: Changes, before: Segment, gone: np.ndarray) -> np.ndarray:
    """Returns the entities whose neighbours changed."""
    old = edit.kb
    changed_pairs, related = _change_relations(edit, changes, before, gone)
    links = both_ways(LINKS, *counted(old, changes.links)).merged()
    unwanted = with_entities(before, changes.removed_links, "source", "target", removing=True)
    source, target = np.array([ends for _, ends in unwanted], np.int64).reshape(-1, 2).T
    unlinked = np.unique(_pairs(source, target))

    def changed(halves: HalfEdges) -> HalfEdges:
        pairs, counts = halves.pairs(), halves.counts
        was_linked = counts[:, LINKS] > 0
        absent = ~np.isin(source << 32 | target, pairs[was_linked])
        report_absent([row for (row, _), lacking in zip(unwanted, absent, strict=True) if lacking], "link")
        lost = np.isin(halves.owner, gone) | np.isin(halves.neighbour, gone)
        redone = lost | (places(changed_pairs, pairs) >= 0)
        counts[redone, RELATIONS], halves.kind[redone], halves.relation[redone] = 0, 0, -1
        edit.tally("text_mentions", -int(counts[lost, MENTIONS].sum()) // 2)
        counts[lost, MENTIONS] = 0
        counts[lost | (places(unlinked, pairs) >= 0), LINKS] = 0
        is_linked = counts[:, LINKS] > 0
        gained = len(links.owner) - (places(links.pairs(), pairs[is_linked]) >= 0).sum()
        edit.count("links", gained // 2, (was_linked & ~is_linked).sum() // 2)
        return HalfEdges.joined([raised(halves, links, LINKS), related])

    neighbours = old.graph.neighbour[gather(old.graph.first, gone)[1]]
    ends = np.unique(np.concatenate([changed_pairs >> 32, unlinked >> 32, links.owner, gone, neighbours]))
    rewrite(edit, ends, changed)
    return ends


def counted(kb: Segment, rows: list[Row]) -> Counted:
    found = with_entities(kb, rows, "source", "target")
    source, target = np.array([ends for _, ends in found], np.int64).reshape(-1, 2).T
    return summed_pairs(source, target, np.array([1 if row["count"] is None else row["count"] for row, _ in found]))


def both_ways(sort: int | np.ndarray, source: np.ndarray, target: np.ndarray, value: np.ndarray) -> HalfEdges:
    sorts, outward = np.tile(np.broadcast_to(sort, len(source)), 2), np.arange(2 * len(source)) < len(source)
    halves = HalfEdges.of(np.append(source, target), np.append(target, source), sorts, outward, np.tile(value, 2))
    return halves[halves.owner != halves.neighbour]


def lowered(halves: HalfEdges, by: HalfEdges, column: int) -> HalfEdges:
    """Subtract the counts in one column of the merged `by`, stopping at 0."""
    place = places(by.pairs(), halves.pairs())
    shared = place >= 0
    halves.counts[shared, column] -= np.minimum(halves.counts[shared, column], by.counts[place[shared], column])
    return halves


def raised(halves: HalfEdges, wanted: HalfEdges, column: int) -> HalfEdges:
    """Raise each count to that in the merged `wanted`. Adding them would count a repeated update twice."""
    return HalfEdges.joined([lowered(halves, wanted, column), wanted])


def rewrite(edit: Edit, owners: np.ndarray, change: Callable[[HalfEdges], HalfEdges]) -> None:
    """Replace the graph's rows of the sorted `owners` with what `change` makes of their half-edges.

    The unsearched rest of a row, which is nearly all of a hub's, is only copied.
    """
    kb = edit.kb
    graph, is_owner = kb.graph, np.zeros(len(kb.ids), bool)
    is_owner[owners] = True
    parts, searched, rests = [], [], []
    for owner in owners.tolist():
        position = span(graph.first, owner)
        row = HalfEdges.at(graph, np.full(position.stop - position.start, owner), position)
        was_searched = np.arange(len(row.owner)) < graph.searched.item(owner)
        active = was_searched | is_owner[row.neighbour]
        parts.append(row[active])
        searched.append(was_searched[active])
        rests.append([part[~active] for part in (row.neighbour, row.counts, row.kind, row.relation)])
    halves = HalfEdges.joined(parts or [HalfEdges.at(graph, owners, owners)])
    # The other end of an edge may not search it, so whatever this end searched must stay searched.
    was_searched = np.sort(halves.pairs()[np.concatenate([np.zeros(0, bool), *searched])])
    halves = change(halves).merged()
    halves = halves[halves.counts.any(1) | (halves.kind > 0)]
    rows, rewritten = owners.searchsorted(halves.owner), places(owners, halves.neighbour)
    copied = np.array([len(rest[0]) for rest in rests], np.int64)
    lengths, degrees = np.bincount(rows, minlength=len(owners)) + copied, graph.degree(halves.neighbour)
    degrees[rewritten >= 0] = lengths[rewritten[rewritten >= 0]]
    ranked = replace(halves, owner=rows).as_rows(
        len(owners), degrees, places(was_searched, halves.pairs()) >= 0, copied
    )
    columns = [
        np.concatenate([head[:0], *(x for n, rest in enumerate(rests) for x in (head[span(ranked.first, n)], rest[c]))])
        for c, head in enumerate((ranked.neighbour, ranked.counts, ranked.kind, ranked.relation))
    ]
    del rests
    edit.overlay.set_rows("graph.first", owners, starts(lengths), *columns)
    edit.overlay.set("graph.searched", owners, ranked.searched)


def _change_relations(edit: Edit, changes: Changes, before: Segment, gone: np.ndarray) -> tuple[np.ndarray, HalfEdges]:
    """The pairs, both ways, whose relations changed, and their half-edges now."""
    old, stated = edit.kb, [row for row in changes.relations if row["relation"]]
    numbers = edit.labels("relation_names", [row["relation"] for row in stated])

    def triples(found: list[tuple[Row, list[int]]]) -> np.ndarray:
        return np.array([(s, numbers.get(row["relation"], -1), t) for row, (s, t) in found], _TRIPLE)

    unwanted = with_entities(before, changes.removed_relations, "source", "target", removing=True)
    added, removed = triples(with_entities(old, stated, "source", "target")), triples(unwanted)
    sources = np.unique(np.concatenate([added["source"], removed["source"], gone, _pointing_at(old, gone)]))
    had = _stated(old, sources)
    report_absent(
        [row for (row, _), known in zip(unwanted, np.isin(removed, had), strict=True) if not known], "relation"
    )
    kept = had[~np.isin(had, removed) & ~np.isin(had["source"], gone) & ~np.isin(had["target"], gone)]
    now = np.union1d(kept, added)
    edit.count("relations", len(now) - len(kept), len(had) - len(kept))
    first = offsets(sources.searchsorted(now["source"]), len(sources))
    edit.overlay.set_rows("relations.first", sources, first, now["relation"], now["target"])

    new, differing = edit.kb, np.setxor1d(had, now)
    onward = _stated(old, _pointing_at(old, np.unique(differing["source"])))
    inheriting = onward["source"][np.isin(_with_relation(onward, "target"), _with_relation(differing, "source"))]
    affected = np.union1d(differing["source"], inheriting)
    # An entity that is removed and added again has lost its edges, even those of relations that it gets back.
    differing = np.concatenate([differing, added, np.setxor1d(_inherited(old, affected), _inherited(new, affected))])
    if len(gone):
        through = _inherited(new, np.union1d(sources, _pointing_at(new, sources)))
        differing = np.append(differing, through[np.isin(through["source"], gone) | np.isin(through["target"], gone)])
    pairs = np.unique(_pairs(differing["source"], differing["target"]))
    ends = np.unique(pairs >> 32)
    parts = [
        both_ways(sort, found["source"], found["target"], found["relation"])
        for sort, found in ((RELATIONS, _stated(new, ends)), (INHERITED, _inherited(new, ends)))
    ]
    halves = HalfEdges.joined(parts)
    return pairs, halves[places(pairs, halves.pairs()) >= 0]


def _pairs(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each pair in both directions, packed as `HalfEdges.pairs` packs them."""
    return np.append(source << 32 | target, target << 32 | source)


def _with_relation(triples: np.ndarray, end: str) -> np.ndarray:
    return triples[end] << 32 | triples["relation"]


def _pointing_at(kb: Segment, entities: np.ndarray) -> np.ndarray:
    position = gather(kb.graph.first, entities)[1]
    return np.unique(kb.graph.neighbour[position[kb.graph.kind[position] & INWARD > 0]]).astype(np.int64)


def _stated(kb: Segment, sources: np.ndarray) -> np.ndarray:
    which, position = gather(kb.relations.first, sources)
    triples = np.empty(len(which), _TRIPLE)
    triples["source"] = sources[which]
    triples["relation"], triples["target"] = kb.relations.relation[position], kb.relations.target[position]
    return triples


def _functional(triples: np.ndarray) -> np.ndarray:
    """The triples whose source has no other target for that relation."""
    _, which, uses = np.unique(_with_relation(triples, "source"), return_index=True, return_counts=True)
    return triples[which[uses == 1]]


def _inherited(kb: Segment, sources: np.ndarray) -> np.ndarray:
    """Two steps along a relation that gives each entity one target, such as "in"."""
    stated = _stated(kb, sources)
    first = _functional(stated)
    second = _functional(_stated(kb, np.unique(first["target"])))
    place = places(_with_relation(second, "source"), _with_relation(first, "target"))
    found = first[place >= 0]
    found["target"] = second["target"][place[place >= 0]]
    return found[~np.isin(found["source"] << 32 | found["target"], stated["source"] << 32 | stated["target"])]
