"""A whole collection's counts of names and words, and its topics. Partitions share nothing else."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from sameas.clustering.domains.authors.encoding.lists import lists_of
from sameas.clustering.domains.authors.evidence.rarity import Counts, NameRarity
from sameas.clustering.domains.authors.evidence.topics import DIMENSIONS, learn_topics
from sameas.formats.arrays import from_numpy, to_numpy
from sameas.runtime.hashing import looked_up, mixed
from sameas.runtime.parallel import both
from sameas.runtime.ragged import Lists, opens_run

TEXTS = ("words", "venue", "venue_words", "affiliation")
"""The columns that hold tokens of text."""

_SMOOTHING_PAPERS = 500  # added to the total, or every word of a short bibliography would seem common
TOPIC_PAPERS = 400_000
_FEWEST_TOPIC_PAPERS = 1_000
_TOPIC_TOKENS = 40_000
_ROWS_AT_ONCE = 250_000
_NO_TOPICS = np.zeros(0, np.int64), np.zeros((0, DIMENSIONS), np.float32)


def text_tokens(mentions: pa.Table, column: str) -> Lists:
    """Each row's codes, marked with the column."""
    if column == "venue":
        venues = to_numpy(mentions[column])
        lists = Lists.from_owners(np.flatnonzero(venues), venues[venues != 0], len(venues))
    else:
        lists = lists_of(mentions[column])
    return Lists(lists.start, lists.values.astype(np.int64) | TEXTS.index(column) << 32)


@dataclass(frozen=True)
class Statistics:
    papers: int
    names: Counts
    tokens: Counts
    topic_tokens: np.ndarray  # sorted
    topics: np.ndarray  # float32 [topic tokens, DIMENSIONS]

    @classmethod
    def fit(cls, mentions: pa.Table, with_topics: bool = True, threads: int | None = 1) -> "Statistics":
        """From rows of MENTION_SCHEMA: all, or a sample. Each paper counts once."""
        rows = one_row_a_paper(mentions)
        sample = rows[: TOPIC_PAPERS * with_topics]
        counts, topics = both(partial(_counts, mentions, rows), partial(_topics, mentions, sample), threads)
        return cls(len(rows), *counts, *topics)

    @cached_property
    def rarity(self) -> NameRarity:
        return NameRarity(self.names)

    def idf(self, tokens: np.ndarray) -> np.ndarray:
        """Minus the log of the share of papers that have each token."""
        return np.log(np.maximum((self.papers + _SMOOTHING_PAPERS) / (self.tokens.at(tokens) + 1), 1.5))

    def topic_rows(self, tokens: np.ndarray) -> np.ndarray:
        """Each token's row in `topics`, or -1."""
        return looked_up(self.topic_tokens, np.arange(len(self.topic_tokens)), tokens, -1)


def one_row_a_paper(mentions: pa.Table) -> np.ndarray:
    """In order of the papers' hashes, so that the first rows are a random sample."""
    paper, name = to_numpy(mentions["paper"]), to_numpy(mentions["name_key"])
    order = np.argsort(paper)
    opens = opens_run(paper[order]) | (paper[order] == 0)
    rank = mixed(name, to_numpy(mentions["namesake"]))[order]
    group = np.cumsum(opens) - 1
    least = np.flatnonzero(rank == np.minimum.reduceat(rank, np.flatnonzero(opens))[group]) if len(rank) else group
    return order[least[opens_run(group[least])]]


def _pieces(mentions: pa.Table, rows: np.ndarray) -> list[pa.Table]:
    """The rows, taken slice by slice: `take` on the whole table would first copy it."""
    chosen = np.zeros(len(mentions), bool)
    chosen[rows] = True
    wanted = mentions.select(["paper", "name_key", "coauthors", *TEXTS])
    return [
        wanted.slice(start, _ROWS_AT_ONCE).filter(from_numpy(chosen[start : start + _ROWS_AT_ONCE]))
        for start in range(0, len(mentions), _ROWS_AT_ONCE)
    ]


def _counts(mentions: pa.Table, rows: np.ndarray) -> tuple[Counts, Counts]:
    names, tokens = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for papers in _pieces(mentions, rows):
        names += [to_numpy(papers["name_key"]), lists_of(papers["coauthors"]).values]
        tokens += [text_tokens(papers, column).values for column in TEXTS]
    return Counts.of(np.concatenate(names)), Counts.of(np.concatenate(tokens))


def _topics(mentions: pa.Table, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sample = sample[to_numpy(mentions["paper"])[sample] != 0]
    if len(sample) < _FEWEST_TOPIC_PAPERS:
        return _NO_TOPICS
    papers = pa.concat_tables(_pieces(mentions, sample))
    papers = papers.take(from_numpy(np.argsort(to_numpy(papers["paper"]))))
    lists = [text_tokens(papers, column) for column in TEXTS[:3]]
    token_paper, tokens = np.concatenate([one.owners for one in lists]), np.concatenate([one.values for one in lists])
    keys, counts = Counts.of(tokens)
    commonest = np.argsort(-counts, kind="stable")[:_TOPIC_TOKENS]
    vocabulary = np.sort(keys[commonest[counts[commonest] >= 3]])
    if len(vocabulary) < 4 * DIMENSIONS:
        return _NO_TOPICS
    rows = looked_up(vocabulary, np.arange(len(vocabulary)), tokens, -1)
    coauthors = lists_of(papers["coauthors"])
    author_paper = np.append(np.arange(len(papers)), coauthors.owners)
    authors = np.unique(np.append(to_numpy(papers["name_key"]), coauthors.values), return_inverse=True)[1]
    return vocabulary, learn_topics(len(papers), token_paper[rows >= 0], rows[rows >= 0], author_paper, authors)
