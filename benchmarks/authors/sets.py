"""The labelled authors: two tables, DBLP's namesakes, and DBLP's rare names with some cut to initials."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.clustering.tables import sets as record_sets
from sameas.clustering.domains.authors.encoding.mentions import describe_papers, describe_rows
from sameas.clustering.domains.authors.evidence.statistics import Statistics
from sameas.clustering.domains.authors.sampling.passes import AuthorSettings, Passes
from sameas.evaluation.clusters import b_cubed, b_cubed_by_row
from sameas.formats.bibliographies.papers import read_papers
from sameas.formats.tables.io import read_table

TABLES = ("authors_aminer", "authors_han")

_BLOCKS_SAMPLED = 100  # one in so many
_MOST_NAMESAKES = 0.05
_FEWEST_MENTIONS = 3


@dataclass(frozen=True)
class Gold:
    person: np.ndarray
    """[mentions] -1 where unlabelled."""
    half: np.ndarray
    """[mentions] by a hash of the name: weights and settings were chosen on half 0 alone."""

    @classmethod
    def of(cls, count, rows, people, names):
        person, half = np.full(count, -1), np.full(count, -1)
        person[rows] = np.unique(people, return_inverse=True)[1]
        half[rows] = [crc32(name.encode()) >> 8 & 1 for name in names]
        return cls(person, half)

    def take(self, rows):
        return Gold(self.person[rows], self.half[rows])

    def scores(self, predicted):
        """B³ of each half, and of both."""
        chosen = (self.half == 0, self.half == 1, self.half >= 0)
        return [b_cubed(self.person[rows], predicted[rows]) for rows in chosen]

    def line(self, name, predicted):
        development, held_out, both = self.scores(predicted)
        return (
            f"{name:16} {(self.half >= 0).sum():7,} mentions  B³ F1 {both.f1:.3f} (precision {both.precision:.3f}, "
            f"recall {both.recall:.3f})  development {development.f1:.3f}  held out {held_out.f1:.3f}"
        )

    def calibration(self, predicted, confidence):
        """For each band of confidence in the held-out half: its share of mentions, mean confidence and real overlap."""
        rows = self.half == 1
        precision, recall = b_cubed_by_row(self.person[rows], predicted[rows])
        overlap, band = 2 * precision * recall / (precision + recall), np.digitize(confidence[rows], [0.5, 0.7, 0.9])
        bands = [band == number for number in np.unique(band)]
        return "  confidence against overlap: " + "; ".join(
            f"{one.mean():.0%} at {confidence[rows][one].mean():.2f} against {overlap[one].mean():.2f}" for one in bands
        )


def passes_of(mentions, threads=None):
    mentions = mentions.combine_chunks()
    return Passes(mentions, Statistics.fit(mentions), AuthorSettings(threads=threads))


def load_table(data: Path, name: str):
    """The table, its mentions and its gold."""
    loaded = record_sets.load(data, name)
    count = len(loaded.gold)
    gold = Gold.of(count, np.arange(count), loaded.gold, loaded.table["name"].to_pylist())
    return loaded.table, describe_rows(loaded.table), gold


def dblp_files(data: Path):
    return sorted((data / "dblp").glob("part-*.bib.bz2"))


def dblp_papers(data: Path):
    batches = [batch for _, batch in read_papers(dblp_files(data))]
    return pa.Table.from_batches(batches).select(["key", "title", "venue", "year", "authors"])


def described(papers):
    return pa.concat_tables(describe_papers(papers.slice(start, 250_000)) for start in range(0, len(papers), 250_000))


def namesake_gold(data: Path, papers):
    labels = read_table(data / "dblp" / "gold.csv")
    keys, positions = zip(*(label.split("#") for label in labels["id"].to_pylist()), strict=True)
    start = np.append(0, pc.list_value_length(papers["authors"]).to_numpy().cumsum())
    rows = start[pc.index_in(pa.array(keys), papers["key"].combine_chunks()).to_numpy()] + np.array(positions, int) - 1
    people = labels["cluster"].to_pylist()
    return Gold.of(start[-1], rows, people, [person.rsplit(" ", 1)[0] for person in people])


def with_initials(papers):
    """The papers with a third of some rare names' mentions cut to initials, and those names as gold.

    A name is rare if its first and last words, paired at random over all distinct names, would meet under 0.05 times.
    All such names with 3 mentions or more are taken from a hundredth of the blocks, so that they compete.
    """
    lists = papers["authors"].combine_chunks()
    coded = lists.flatten().dictionary_encode()
    names, numbers = coded.dictionary.to_pylist(), coded.indices.to_numpy().copy()
    firsts, lasts = (
        Counter(name.partition(" ")[0] for name in names),
        Counter(name.rpartition(" ")[2] for name in names),
    )
    short, halves = {}, {}
    for number in np.flatnonzero(np.bincount(numbers) >= _FEWEST_MENTIONS).tolist():
        *given, last = names[number].split()
        if not given or "." in given[0] or len(given[0]) < 2 or "." in last or last.isupper():
            continue
        block, rare = f"{given[0][0]} {last}", firsts[given[0]] * lasts[last] / len(names) < _MOST_NAMESAKES
        if rare and crc32(block[::-1].encode()) % _BLOCKS_SAMPLED == 0:
            short[number] = " ".join([*(word if word.islower() else f"{word[0]}." for word in given), last])
            halves[number] = block
    rows = np.flatnonzero(np.isin(numbers, list(short)))
    gold = Gold.of(len(numbers), rows, numbers[rows], [halves[number] for number in numbers[rows].tolist()])
    cut = rows[np.random.default_rng(0).permutation(len(rows))[: len(rows) // 3]]
    numbers[cut] = len(names) + np.searchsorted(list(short), numbers[cut])
    authors = pa.concat_arrays([coded.dictionary, pa.array(short.values(), pa.string())]).take(numbers)
    column = papers.column_names.index("authors")
    return papers.set_column(column, "authors", pa.ListArray.from_arrays(lists.offsets, authors)), gold


def load_dblp(data: Path):
    """All of DBLP with some rare names cut to initials, ready to cluster; the namesakes' gold; and the rare names'."""
    papers = dblp_papers(data)
    namesakes = namesake_gold(data, papers)
    papers, rare = with_initials(papers)
    return passes_of(described(papers)), namesakes, rare
