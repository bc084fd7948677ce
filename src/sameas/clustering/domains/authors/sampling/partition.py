"""Clustering one partition: the mentions of some whole blocks. The same on a thread and on a Spark executor."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.domains.authors.encoding.lists import list_hashes, lists_of
from sameas.clustering.domains.authors.encoding.mentions import APART, MENTION_SCHEMA, SOURCE
from sameas.clustering.domains.authors.evidence.circles import write_notes
from sameas.clustering.domains.authors.evidence.groups import Groups, single_mentions
from sameas.clustering.domains.authors.evidence.statistics import Statistics
from sameas.clustering.domains.authors.sampling.rounds import (
    AuthorSettings,
    merge_in_rounds,
    sample_confidence,
)
from sameas.formats.arrays import Column, encoded, from_numpy, to_numpy
from sameas.inference.mcmc.report import Report
from sameas.runtime.factorizing import factorized
from sameas.runtime.hashing import mixed
from sameas.runtime.progress import silently
from sameas.runtime.ragged import Lists, occurrence

START = "start"
"""An optional column of mentions, int64. Rows of a block that share a number begin as one group."""
RESULT_SCHEMA = pa.schema({"person": pa.int64(), "confidence": pa.float64(), "note": pa.list_(pa.int64())})


@dataclass(frozen=True)
class Arranged:
    """A partition sorted by its content, so that the order of the input cannot affect the result."""

    order: np.ndarray
    """The input row at each position."""
    mentions: pa.Table
    identity: np.ndarray
    """A hash that no other mention has."""
    is_first_copy: np.ndarray
    """False for the further copies of a mention, as when two files list one paper."""
    groups: Groups
    """The groups to begin with: single mentions, except that copies and mentions with one ORCID are joined."""


def arrange(
    mentions: pa.Table, statistics: Statistics, notes: Column | None = None, fits: Lists | None = None
) -> Arranged:
    """Sort a partition, and form its first groups."""
    has_sources = SOURCE in mentions.column_names
    table = mentions.select(MENTION_SCHEMA.names + [SOURCE] * has_sources + [APART] * (APART in mentions.column_names))
    numbers, texts = encoded(table["name"])
    name = to_numpy(pc.rank(texts)).astype(np.int64)[numbers]
    block, key, paper, namesake, orcid, year, venue = (
        to_numpy(table[column]) for column in ("block", "name_key", "paper", "namesake", "orcid", "year", "venue")
    )
    content = mixed(key, paper, namesake, orcid, year, venue, list_hashes(lists_of(table["affiliation"])))
    if has_sources:
        content = mixed(content, to_numpy(table[SOURCE]))
    order = np.lexsort((content, name, block))
    table, identity = table.take(from_numpy(order)), mixed(content[order], occurrence(content[order]))
    groups = single_mentions(table, statistics, None if notes is None else notes.take(from_numpy(order)), fits)

    copy = np.where((paper != 0) & (key != 0), mixed(paper, name, namesake), np.arange(len(name)))[order]
    if has_sources:  # two rows of one source are never copies
        source = to_numpy(table[SOURCE])
        copy = mixed(copy, occurrence(mixed(copy, source)) * (source != 0))
    labels = factorized(copy)[0]
    is_first_copy = occurrence(labels) == 0
    # Copies share the ORCID of any one of them, or the highest if they disagree.
    known = np.zeros(len(labels), np.int64)
    np.maximum.at(known, labels, orcid[order])
    known = np.where(known[labels] != 0, mixed(block[order], known[labels]), copy)
    if START in mentions.column_names:
        given = mixed(block, to_numpy(mentions[START]))[order]
        known = given[np.unique(known, return_index=True)[1]][np.unique(known, return_inverse=True)[1]]
    return Arranged(order, table, identity, is_first_copy, groups.merged(factorized(known)[0]))


def cluster_partition(
    mentions: pa.Table,
    statistics: Statistics,
    settings: AuthorSettings | None = None,
    notes: Column | None = None,
    final: bool = True,
    reports: list[Report] | None = None,
    fits: list[Lists] | None = None,
) -> pa.Table:
    """RESULT_SCHEMA for each row of MENTION_SCHEMA. `person` is a hash, unique across partitions.

    notes: for each row, the first pass's notes on all authors of its paper, in any order.
    final: true for the second pass, which gives `confidence`. The first gives each row's `note` instead.
    reports: where to append the sampler's reports.
    fits: where the first pass leaves the compatible names, for the second pass over the same mentions to take.
    """
    if not len(mentions):
        return RESULT_SCHEMA.empty_table()
    settings = settings or AuthorSettings()
    arranged = arrange(mentions, statistics, notes, fits.pop() if fits else None)
    if fits is not None and not final:
        fits.append(arranged.groups.mentions.spellings.fits)
    with silently():
        merged = merge_in_rounds(arranged.groups, settings)
        confidence = np.ones(len(mentions))
        if final:
            confidence, report = sample_confidence(merged, settings)
            merged.reports.append(replace(report, converged=True))  # it only samples, so no search was cut short
    if reports is not None:
        reports += merged.reports

    people, labels = merged.people, merged.people.of_mention
    person = np.full(len(people), np.iinfo(np.int64).max)
    np.minimum.at(person, labels, arranged.identity)
    orcid = people.of_any_mention(people.mentions.orcid)
    person = np.where(orcid != 0, mixed(orcid), person)[labels]  # so one ORCID is one person across blocks
    note = (
        pa.nulls(len(person), RESULT_SCHEMA.field("note").type)
        if final
        else write_notes(arranged.mentions, labels, person, arranged.is_first_copy, statistics.rarity)
    )
    result = pa.Table.from_arrays([from_numpy(person), from_numpy(confidence), note], schema=RESULT_SCHEMA)
    return result.take(from_numpy(np.argsort(arranged.order)))
