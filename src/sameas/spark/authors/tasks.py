"""What executors do with a piece of the author mentions."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark import Broadcast

from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domain import Domain
from sameas.clustering.domains.authors.encoding.columns import Columns
from sameas.clustering.domains.authors.encoding.lists import flattened
from sameas.clustering.domains.authors.encoding.mentions import MENTION_SCHEMA, describe_rows
from sameas.clustering.domains.authors.evidence.rarity import Counts
from sameas.clustering.domains.authors.evidence.statistics import Statistics, one_row_a_paper
from sameas.clustering.domains.authors.sampling.passes import PaperNotes, Passes
from sameas.clustering.domains.authors.sampling.rounds import AuthorSettings
from sameas.clustering.pipeline import find_clusters
from sameas.formats.arrays import from_numpy, to_numpy
from sameas.spark.inputs import Header
from sameas.spark.reconciling import assignments, named_by_least

DESCRIBED = MENTION_SCHEMA.append(pa.field("row", pa.int64()))
TALLY = pa.schema({"key": pa.int64(), "kind": pa.int64(), "times": pa.int64()})
PAPERS, NAMES, TOKENS = range(3)
"""The kinds of a tally's keys."""
NOTES = pa.schema({"paper": pa.int64(), "note": pa.list_(pa.int64())})


def describe(header: Header, columns: Columns, piece: pa.Table) -> pa.Table:
    table = header.rows(piece).table
    if columns.authors and pa.types.is_list((listed := piece[header.cell(columns.authors)]).type):
        table = table.set_column(table.column_names.index(columns.authors), columns.authors, listed)
    return describe_rows(table, columns).append_column("row", piece["row"])


def tally(piece: pa.Table) -> pa.Table:
    own = Statistics.fit(piece, with_topics=False)
    kinds = (Counts(np.zeros(1, np.int64), np.array([own.papers])), own.names, own.tokens)
    keys, times = map(np.concatenate, zip(*kinds, strict=True))
    return pa.table({"key": keys, "kind": np.arange(3).repeat([len(one.keys) for one in kinds]), "times": times})


def papers_of(piece: pa.Table) -> pa.Table:
    return piece.take(from_numpy(one_row_a_paper(piece)))


@dataclass(frozen=True)
class _Pass(Domain[pa.Table]):
    """One pass over a piece. Unlike one machine, Spark must shuffle the coauthors' notes between the two passes."""

    piece: pa.Table
    statistics: Statistics
    settings: AuthorSettings

    @classmethod
    def run(cls, statistics: Broadcast, settings: AuthorSettings, piece: pa.Table) -> pa.Table:
        return find_clusters(cls(piece, statistics.value, settings), Constraints.none(len(piece)))

    def encode(self, constraints: Constraints) -> pa.Table:
        return self.piece.select([name for name in self.piece.column_names if name != "notes"])

    def fit(self, encoded: pa.Table) -> Passes:
        return Passes(encoded, self.statistics, self.settings)

    def block(self, fitted: Passes) -> list[np.ndarray]:
        return fitted.partitions(np.arange(len(self.piece)))


class FirstPass(_Pass):
    def sample(self, fitted: Passes, candidates: list[np.ndarray]) -> pa.Table:
        notes = fitted.first_pass(candidates)
        return notes.table()


class SecondPass(_Pass):
    def sample(self, fitted: Passes, candidates: list[np.ndarray]) -> pa.Table:
        papers, rows = np.unique(to_numpy(self.piece["paper"]), return_index=True)
        start, notes = flattened(self.piece["notes"].take(from_numpy(rows)))
        person, confidence = fitted.second_pass(candidates, PaperNotes(papers.repeat(np.diff(start)), notes))
        # A person with an ORCID keeps its hash as their cluster, which is the same in every task.
        has_orcid = np.isin(person, person[to_numpy(self.piece["orcid"]) != 0])
        clusters = np.where(has_orcid, person, named_by_least(to_numpy(self.piece["item"]), person))
        return assignments(self.piece, clusters, confidence.round(3))
