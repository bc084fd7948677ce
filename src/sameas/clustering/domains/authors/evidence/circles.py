"""Resolved coauthors: for each author of a paper, the person that the first pass found, and their main coauthors.

A note is a list: the author's name key, their person, and the name keys of those coauthors, who are their "circle".
"""

import numpy as np
import pyarrow as pa

from sameas.clustering.domains.authors.encoding.lists import flattened, list_column, lists_of
from sameas.clustering.domains.authors.encoding.mentions import MOST_COAUTHORS
from sameas.clustering.domains.authors.encoding.name_keys import block_of
from sameas.clustering.domains.authors.evidence.rarity import Counts, NameRarity
from sameas.formats.arrays import Column, to_numpy
from sameas.runtime.ragged import Lists, gather, ranks, starts

_CIRCLE = 8


def write_notes(
    mentions: pa.Table, labels: np.ndarray, person: np.ndarray, is_first_copy: np.ndarray, rarity: NameRarity
) -> pa.Array:
    coauthors = lists_of(mentions["coauthors"])
    names, numbers = np.unique(coauthors.values, return_inverse=True)
    pairs, counts = Counts.of(labels[coauthors.owners].astype(np.int64) << 32 | numbers)
    owner, name = pairs >> 32, pairs & 0xFFFFFFFF
    weight = (np.sqrt(counts) * rarity.idf(names)[name]).astype(np.float32)
    order = np.argsort((owner << 32) - weight.view(np.int32), kind="stable")  # positive floats sort as their bits do
    several = np.bincount(labels) > 1  # one paper's authors are known without a note
    order = order[(ranks(owner[order]) < _CIRCLE) & several[owner[order]]]
    circles = Lists.from_owners(owner[order], names[name[order]], len(several))

    # Every author of a paper gets every note, so the longest lists would cost the square of their length.
    has_note = is_first_copy & (coauthors.lengths > 0) & (coauthors.lengths < MOST_COAUTHORS - 10)
    has_note &= (to_numpy(mentions["paper"]) != 0) & (to_numpy(mentions["block"]) != 0)
    circle = circles.take(labels[has_note])
    start = starts(has_note * (2 + circles.lengths[labels]))
    values, first = np.empty(start[-1], np.int64), start[:-1][has_note]
    values[first], values[first + 1] = to_numpy(mentions["name_key"])[has_note], person[has_note]
    values[np.arange(len(circle.values)) + 2 * (circle.owners + 1)] = circle.values
    return list_column(Lists(start, values), has_note)


def read_notes(notes: Column, block: np.ndarray) -> tuple[Lists, Lists]:
    """For each mention: its coauthors as people, and the names of them and their circles."""
    of_mentions, flat = flattened(notes)
    start, values = lists_of(flat)
    mention = np.repeat(np.arange(len(block)), np.diff(of_mentions))
    others = np.flatnonzero(np.diff(start) > 0)
    others = others[block_of(values[start[others]]) != block[mention[others]]]
    # Notes may come in any order, so sort each mention's by the hash that names their person.
    others = others[np.argsort(mention[others] << 36 | values[start[others] + 1] >> 28 & 2**36 - 1)]
    note, places = gather(start, others)
    names, owners = values[places], mention[others][note]
    kept = (places != start[others][note] + 1) & (block_of(names) != block[owners])
    people = Lists.from_owners(mention[others], values[start[others] + 1], len(block))
    return people, Lists.from_owners(owners[kept], names[kept], len(block))
