"""Must-link and cannot-link pairs of mentions.

The sampler sees one block of names at a time and joins only compatible ones, while a must-link may join Bill to
William. So the sampler gets only the cannot-links, and must-links then join the people that it has found.
"""

from collections import defaultdict
from itertools import product

import numpy as np
import pyarrow as pa

from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domains.authors.encoding.lists import list_column
from sameas.clustering.domains.authors.encoding.mentions import APART
from sameas.formats.arrays import to_numpy
from sameas.runtime.ragged import Lists

_MOST_PROPAGATED = 30  # must-linked mentions that inherit a cannot-link; `enforce_links` separates any others


def with_cannot_links(mentions: pa.Table, constraints: Constraints) -> pa.Table:
    """Add the APART column. A mention that is must-linked to one end of a pair is kept from the other end too."""
    if not len(constraints.cannot_link):
        return mentions
    block, leader = to_numpy(mentions["block"]), constraints.leader
    linked = defaultdict(list)
    for row in np.unique(constraints.must_link).tolist():
        linked[leader[row]].append(row)
    pairs = {
        (min(one, other), max(one, other))
        for a, b in constraints.cannot_link.tolist()
        for one, other in product(
            [a, *linked[leader[a]][:_MOST_PROPAGATED]], [b, *linked[leader[b]][:_MOST_PROPAGATED]]
        )
        if block[one] == block[other]
    }
    ends = np.array(sorted(pairs), np.int64).ravel()
    order = np.argsort(ends, kind="stable")
    return mentions.append_column(APART, list_column(Lists.from_owners(ends[order], order // 2, len(mentions))))


def enforce_links(people: np.ndarray, constraints: Constraints) -> np.ndarray:
    """Change the mentions' people, which are numbered from 1, into labels that obey every pair.

    Must-linked people are joined. Where that, or an ORCID, would break a cannot-link, the mention that the
    pair names leaves the person.
    """
    named = np.unique(np.append(constraints.must_link, constraints.cannot_link))
    if not len(named):
        return people
    leaders = constraints.leader[named].tolist()
    root = {leader: leader for leader in leaders}
    members = {leader: [leader] for leader in leaders}
    forbidden: dict[int, set[int]] = {leader: set() for leader in leaders}
    for a, b in constraints.leader[constraints.cannot_link].tolist():
        forbidden[a].add(b)
        forbidden[b].add(a)

    first: dict[int, int] = {}
    for person, leader in zip(people[named].tolist(), leaders, strict=True):
        small, large = sorted((root[first.setdefault(person, leader)], root[leader]), key=lambda one: len(members[one]))
        if small != large and forbidden[large].isdisjoint(members[small]):
            root |= dict.fromkeys(members[small], large)
            members[large] += members.pop(small)
            forbidden[large] |= forbidden.pop(small)

    unused = int(people.max()) + 1
    label_of_person = np.arange(unused)
    label_of_person[list(first)] = [unused + root[leader] for leader in first.values()]
    labels = label_of_person[people]
    labels[named] = [unused + root[leader] for leader in leaders]
    return labels
