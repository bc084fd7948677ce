"""Two passes over the partitions. The first resolves coauthors, and the second clusters afresh with that evidence.

The first pass leaves a "note" on each author of a paper, which `evidence.circles` describes.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from sameas.clustering.domains.authors.encoding.lists import lists_of
from sameas.clustering.domains.authors.evidence.statistics import Statistics
from sameas.clustering.domains.authors.sampling.checkpoint import Checkpoint
from sameas.clustering.domains.authors.sampling.partition import cluster_partition
from sameas.clustering.domains.authors.sampling.rounds import AuthorSettings
from sameas.formats.arrays import from_numpy, single_chunk, string_bytes, to_numpy
from sameas.inference.mcmc.report import Report
from sameas.runtime.fingerprint import source_fingerprint
from sameas.runtime.hashing import mixed, spans_of
from sameas.runtime.memory import release_memory
from sameas.runtime.parallel import both, ordered_map
from sameas.runtime.progress import Advance, task
from sameas.runtime.ragged import Lists, gather, grouped, starts

PARTITION_MENTIONS = 25_000


def _unreported(amount: float) -> None:
    pass


class PaperNotes:
    """The first pass's notes, each with the paper that it is about."""

    def __init__(self, papers: np.ndarray, notes: pa.Array) -> None:
        self._order = np.argsort(papers).astype(np.int32)
        self._papers, self._notes = papers[self._order], notes

    def table(self) -> pa.Table:
        return pa.table({"paper": from_numpy(self._papers), "note": self._notes.take(from_numpy(self._order))})

    def of(self, papers: np.ndarray) -> pa.Array:
        """For each of these papers, a list of the notes on its authors."""
        edges = spans_of(self._papers, papers)
        places = gather(edges.ravel(), 2 * np.arange(len(papers)))[1]
        offsets = from_numpy(starts(edges[:, 1] - edges[:, 0]).astype(np.int32))
        return pa.ListArray.from_arrays(offsets, self._notes.take(from_numpy(self._order[places])))


@dataclass
class Passes:
    mentions: pa.Table
    """MENTION_SCHEMA, each column in one chunk."""
    statistics: Statistics
    settings: AuthorSettings
    checkpoint: Checkpoint | None = None
    reports: list[Report] = field(default_factory=list)
    """The sampler's, for the partitions that were not taken from the checkpoint."""
    _fits: dict[bytes, list[Lists]] = field(default_factory=dict)
    """What the first pass leaves for the second, by a hash of the partition's rows."""

    def run(self, partitions: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, PaperNotes | None]:
        """Both passes: each mention's person and confidence, and the notes."""
        if self.checkpoint:
            fingerprint, _ = both(self._fingerprint, lambda: self.statistics.rarity, self.settings.threads)
            self.checkpoint.begin(fingerprint)
        with task("Telling authors apart", len(self.mentions) * (1.6 if self._has_coauthors else 1)) as advance:
            notes = self.resolve_coauthors(partitions, lambda done: advance(0.6 * done))
            return *self.second_pass(partitions, notes, advance), notes

    def blocks_of(self, chosen: np.ndarray) -> tuple[np.ndarray, PaperNotes | None]:
        """The rows of the blocks that hold a chosen mention, and the notes that their second pass needs."""
        block, paper = (to_numpy(self.mentions[column]) for column in ("block", "paper"))
        rows = np.flatnonzero(np.isin(block, block[chosen]))
        around = np.flatnonzero(np.isin(block, block[np.isin(paper, paper[rows]) & (paper != 0)]))
        with task("Resolving coauthors", len(around)) as advance:
            return rows, self.resolve_coauthors(self.partitions(around), advance)

    def resolve_coauthors(self, partitions: list[np.ndarray], advance: Advance) -> PaperNotes | None:
        """The first pass, unless no two rows share a paper and it would tell nothing."""
        return self.first_pass(partitions, advance) if self._has_coauthors and partitions else None

    def first_pass(self, partitions: list[np.ndarray], advance: Advance = _unreported) -> PaperNotes:
        papers, notes, paper = [], [], to_numpy(self.mentions["paper"])
        for rows, result in self._pass(1, partitions, None):
            given = result["note"].is_valid()
            papers.append(paper[rows[to_numpy(given)]])
            notes.append(single_chunk(result["note"].filter(given)))
            advance(len(rows))
        notes = [pa.concat_arrays(notes)]
        release_memory()
        return PaperNotes(np.concatenate(papers), notes.pop())

    def second_pass(
        self, partitions: list[np.ndarray], notes: PaperNotes | None, advance: Advance = _unreported
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each mention's person, as a hash, and its confidence."""
        person, confidence = np.zeros(len(self.mentions), np.int64), np.ones(len(self.mentions))
        for rows, result in self._pass(2, partitions, notes):
            person[rows], confidence[rows] = to_numpy(result["person"]), to_numpy(result["confidence"])
            advance(len(rows))
        return person, confidence

    def partitions(self, rows: np.ndarray) -> list[np.ndarray]:
        """Sets of whole blocks, chosen by hash so that they depend on neither the order of rows nor the threads."""
        count = len(rows) // PARTITION_MENTIONS + 1
        start, order = grouped(mixed(to_numpy(self.mentions["block"])[rows]) % count, count)
        return [part for part in np.split(rows[order], start[1:-1]) if len(part)]

    def _pass(
        self, number: int, partitions: list[np.ndarray], notes: PaperNotes | None
    ) -> Iterator[tuple[np.ndarray, pa.Table]]:
        """Each partition's rows, and its result."""

        def work(job: tuple[int, np.ndarray]) -> tuple[np.ndarray, pa.Table]:
            partition, rows = job
            mentions = self.mentions.take(from_numpy(rows))
            saved = self.checkpoint.load(number, partition) if self.checkpoint else None
            if saved is not None:
                return rows, saved
            given = notes.of(to_numpy(mentions["paper"])) if notes else None
            fits = self._fits.setdefault(hashlib.sha256(rows.tobytes()).digest(), [])
            result = cluster_partition(mentions, self.statistics, self.settings, given, number == 2, self.reports, fits)
            if self.checkpoint:
                self.checkpoint.save(number, partition, result)
            return rows, result

        _ = self.statistics.rarity  # computed here, or each thread would compute it
        yield from ordered_map(work, enumerate(partitions), self.settings.threads)
        release_memory()

    @cached_property
    def _has_coauthors(self) -> bool:
        paper = to_numpy(self.mentions["paper"])
        ordered = np.sort(paper[paper != 0])
        return bool((ordered[1:] == ordered[:-1]).any())

    def _fingerprint(self) -> str:
        """A hash of the code, the settings and all mentions in order."""
        digest = hashlib.sha256(f"{source_fingerprint(__name__)} {self.settings}".encode())
        for column in self.mentions.columns:
            if pa.types.is_list(column.type):
                arrays = [*lists_of(column)]
            elif pa.types.is_string(column.type):
                arrays = [*string_bytes(single_chunk(column))]
            else:
                arrays = [to_numpy(column)]
            for array in arrays:
                digest.update(array.data)
        return digest.hexdigest()
