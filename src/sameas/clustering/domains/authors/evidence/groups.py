"""Groups of mentions, each with the pooled evidence of its mentions. The sampler's items are groups."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sameas.clustering.domains.authors.encoding.lists import lists_of
from sameas.clustering.domains.authors.encoding.mentions import APART, SOURCE
from sameas.clustering.domains.authors.encoding.name_keys import block_of
from sameas.clustering.domains.authors.evidence import tokens
from sameas.clustering.domains.authors.evidence.circles import read_notes
from sameas.clustering.domains.authors.evidence.spellings import Spellings, read_spellings
from sameas.clustering.domains.authors.evidence.statistics import TEXTS, Statistics, text_tokens
from sameas.clustering.domains.authors.evidence.tokens import KIND_COUNT, Postings
from sameas.clustering.domains.authors.evidence.topics import DIMENSIONS, summed, unit
from sameas.formats.arrays import Column, encoded, to_numpy
from sameas.inference.mcmc.partition import Conflicts
from sameas.runtime.factorizing import factorized
from sameas.runtime.hashing import mixed
from sameas.runtime.ragged import Lists, distinct, opens_run

# The columns of `Groups.totals`, after a token weight for each kind.
SIZE, DATED, YEARS, SQUARED_YEARS = range(KIND_COUNT, KIND_COUNT + 4)
EPOCH = 2000  # years are counted from here, to keep their squares exact in single precision
_TYPICAL_IDF = 10.0


@dataclass(frozen=True)
class Mentions:
    """The facts that stay with single mentions. Each array has an entry for each mention."""

    spellings: Spellings
    name: np.ndarray
    block: np.ndarray
    """Numbered from 0, in order."""
    orcid: np.ndarray
    shared_paper: np.ndarray
    """Not 0, and equal, for authors of one paper."""
    source: np.ndarray
    """Not 0, and equal, for mentions that the user keeps apart. No number is also a `shared_paper`."""
    apart: Lists
    """A negative number for each cannot-link pair that the mention is in."""


@dataclass(frozen=True)
class Groups:
    mentions: Mentions
    of_mention: np.ndarray
    postings: Postings
    totals: np.ndarray  # float32 [groups, columns]
    topics: np.ndarray  # float32 [groups, 2 * DIMENSIONS]: the sums of unit vectors for titles, then for venues

    def __len__(self) -> int:
        return len(self.totals)

    def merged(self, labels: np.ndarray) -> "Groups":
        """Each group joins the one that its label names. Labels run from 0 without gaps."""
        count, old = int(labels.max(initial=-1)) + 1, np.arange(len(self))
        postings = tokens.regrouped(self.postings, labels, count)
        totals, topics = (summed(count, labels, values, old) for values in (self.totals, self.topics))
        return Groups(self.mentions, labels[self.of_mention], postings, totals, topics)

    def of_any_mention(self, values: np.ndarray) -> np.ndarray:
        """For values that the mentions of a group share, or leave at 0."""
        found = np.zeros(len(self), values.dtype)
        given = np.flatnonzero(values)
        found[self.of_mention[given]] = values[given]
        return found

    def names(self) -> Lists:
        """Each group's names, the most detailed first."""
        name, detail = self.mentions.name, self.mentions.spellings.detail
        keys = distinct(self.of_mention.astype(np.int64) << 36 | (255 - detail[name]) << 28 | name)
        return Lists.from_owners(keys >> 36, keys & (1 << 28) - 1, len(self))

    def conflicts(self) -> Conflicts:
        tags = np.append(self.mentions.shared_paper, self.mentions.source)
        given = np.flatnonzero(tags)
        owners = self.of_mention[np.append(given % max(1, len(self.of_mention)), self.mentions.apart.owners)]
        order = np.argsort(owners, kind="stable")
        return Conflicts(
            *Lists.from_owners(owners[order], np.append(tags[given], self.mentions.apart.values)[order], len(self))
        )


def single_mentions(table: pa.Table, statistics: Statistics, notes: Column | None, fits: Lists | None) -> Groups:
    """A group for each row. The rows are in order of block and name. Unshared tokens are not dropped yet."""
    count, block_key = len(table), to_numpy(table["block"])
    name, texts = encoded(table["name"])
    keys = np.zeros(len(texts), np.int64)
    keys[name] = to_numpy(table["name_key"])
    block, paper = np.cumsum(opens_run(block_key)) - 1, to_numpy(table["paper"])
    block_paper = factorized(mixed(block, paper))[0]
    source = np.zeros(count, np.int64)
    if SOURCE in table.column_names:
        source += (encoded(table[SOURCE])[0] + count + 1) * (to_numpy(table[SOURCE]) != 0)
    apart = Lists(np.zeros(count + 1, np.int64), np.zeros(0, np.int64))
    if APART in table.column_names:
        apart = lists_of(table[APART])
    mentions = Mentions(
        spellings=read_spellings(texts, keys, statistics.rarity, fits),
        name=name.astype(np.int64),
        block=block,
        orcid=to_numpy(table["orcid"]),
        shared_paper=(block_paper + 1) * ((np.bincount(block_paper)[block_paper] > 1) & (paper != 0)),
        source=source,
        apart=Lists(apart.start, -1 - apart.values),
    )

    coauthors = lists_of(table["coauthors"])
    lists = {tokens.COAUTHOR: coauthors, tokens.COAUTHOR_BLOCK: Lists(coauthors.start, block_of(coauthors.values))}
    if notes is not None:
        lists[tokens.RESOLVED], lists[tokens.CIRCLE] = read_notes(notes, block_key)
    lists |= {tokens.WORD + place: text_tokens(table, column) for place, column in enumerate(TEXTS)}

    totals, topics = np.zeros((count, SQUARED_YEARS + 1), np.float32), np.zeros((2, count, DIMENSIONS), np.float32)
    parts = []
    for kind, held in lists.items():
        owners, (codes, values) = held.owners, factorized(held.values)
        idf = _idf(kind, values, statistics)
        weight = ((idf / _TYPICAL_IDF) ** 2).astype(np.float32)
        totals[:, kind] = np.bincount(owners, weight[codes], count)
        counts = held.values == coauthors.values if kind == tokens.COAUTHOR_BLOCK else np.ones(len(codes), bool)
        parts.append(Postings(*tokens.post(kind, owners, codes, counts, weight, block)))
        if kind in (tokens.WORD, tokens.VENUE, tokens.VENUE_WORD) and len(statistics.topics):
            rows = statistics.topic_rows(values)
            vectors = statistics.topics[rows] * (idf * (rows >= 0)).astype(np.float32)[:, None]
            topics[int(kind != tokens.WORD)] += summed(count, owners, vectors, codes)
    year = to_numpy(table["year"])
    totals[:, SIZE], totals[:, DATED], totals[:, YEARS] = 1, year != 0, (year - EPOCH) * (year != 0)
    totals[:, SQUARED_YEARS] = totals[:, YEARS] ** 2
    return Groups(
        mentions, np.arange(count), tokens.concatenated(parts), totals, np.hstack([unit(part) for part in topics])
    )


def _idf(kind: int, values: np.ndarray, statistics: Statistics) -> np.ndarray:
    if kind == tokens.RESOLVED:
        return np.full(len(values), _TYPICAL_IDF)
    return statistics.idf(values) if kind >= tokens.WORD else statistics.rarity.idf(values)
