"""How common each word and value is in the whole table, so that every task scores a pair as one machine would."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sameas.clustering.blocking.neighbours import AFFIX, affix_lengths
from sameas.clustering.columns.fields import Field
from sameas.clustering.domains.records.encoding.encoder import first_values
from sameas.clustering.domains.records.encoding.records import Counts, Records, count
from sameas.runtime.hashing import looked_up, mixed
from sameas.runtime.text_hashing import salted, span_hashes, text_hashes

TALLY = pa.schema({"term": pa.int64(), "times": pa.int64()})

_VALUE, _ENTRY, _WORD, _BEGINNING, _ENDING, _FILLED = range(6)


@dataclass(frozen=True)
class Terms:
    """The values, words and affixes of some records, as hashes that are the same in every task."""

    fields: list[Field]
    records: Records

    @cached_property
    def first_value(self) -> np.ndarray:
        return first_values(self.fields)

    @cached_property
    def field_of_value(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.fields)), np.diff(self.first_value))

    @cached_property
    def counts(self) -> Counts:
        return count(self.records, self.first_value)

    @cached_property
    def values(self) -> np.ndarray:
        hashes = np.concatenate([np.zeros(0, np.int64), *(text_hashes(field.values) for field in self.fields)])
        return mixed(salted(hashes, _VALUE), self.field_of_value)

    @cached_property
    def words(self) -> np.ndarray:
        start = self.records.words.start
        return salted(span_hashes(self.records.words.letters, start[:-1], start[1:]), _WORD)

    @cached_property
    def entries(self) -> np.ndarray:
        field_of_entry = np.repeat(self.field_of_value, np.diff(self.records.value_start))
        return mixed(salted(self.words, _ENTRY)[self.records.entry_word], field_of_entry)

    @cached_property
    def filled(self) -> np.ndarray:
        return salted(np.arange(len(self.fields)), _FILLED)

    @cached_property
    def affixes(self) -> tuple[np.ndarray, np.ndarray]:
        """The long words, and [long words, 2] their beginnings and endings. One of the two survives a typo."""
        letters, start = self.records.words.letters, self.records.words.start
        lengths = np.diff(start)
        long = np.flatnonzero(lengths > AFFIX)
        size = affix_lengths(lengths[long])
        beginnings = salted(span_hashes(letters, start[long], start[long] + size), _BEGINNING)
        endings = salted(span_hashes(letters, start[long + 1] - size, start[long + 1]), _ENDING)
        return long, np.column_stack([beginnings, endings])

    def tally(self) -> pa.Table:
        """TALLY: these records' counts, to be summed over all pieces of the table."""
        entries, first = np.unique(self.entries, return_index=True)
        long, affixes = self.affixes
        counts = self.counts
        terms = [self.values, entries, self.words, self.filled, affixes.ravel()]
        times = [counts.values, counts.entries[first], counts.words, counts.filled, counts.words[long].repeat(2)]
        return pa.table({"term": np.concatenate(terms), "times": np.concatenate(times).astype(np.int64)})


class Frequencies(NamedTuple):
    """The commonest terms. Any other is taken to occur only where a task sees it."""

    terms: np.ndarray  # int64, ascending
    times: np.ndarray  # int64
    records: int
    complete: bool
    """Whether every term that occurs twice is listed."""
    usual_row_rarity: float | None = None

    def of(self, terms: np.ndarray) -> np.ndarray:
        """The count of each term, or 0 if it is not listed."""
        return looked_up(self.terms, self.times, terms)

    def counts(self, fields: list[Field], records: Records) -> Counts:
        """The whole table's counts of what these records hold."""
        terms = Terms(fields, records)
        own = terms.counts
        return Counts(
            values=np.maximum(self.of(terms.values), own.values),
            entries=np.maximum(self.of(terms.entries), own.entries),
            words=np.maximum(self.of(terms.words), own.words),
            filled=np.maximum(self.of(terms.filled), own.filled),
            rows=self.records,
            usual_row_rarity=self.usual_row_rarity,
        )
