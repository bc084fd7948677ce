"""The stored inverted index: the distinct records, how many of them have each term, and which."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sameas.clustering.columns.fields import Field
from sameas.clustering.domains.records.encoding.encoder import first_values
from sameas.clustering.domains.records.encoding.records import Counts, Records, count
from sameas.clustering.live.storage.database import Database
from sameas.clustering.live.storage.terms import (
    BITS,
    RECORDS_A_BATCH,
    terms_of,
    terms_of_records,
    total_terms,
    weights_of,
)
from sameas.formats.arrays import string_array
from sameas.runtime.parallel import spans
from sameas.runtime.ragged import distinct, opens_run
from sameas.runtime.text_hashing import text_hashes

LONGEST_LIST = 2048
"""A term that more records have is only counted. That bounds the cost of a search and of a change."""

_POSTINGS_READ = 4096
_SHORTLIST = 3  # times the neighbours wanted
_POSTINGS_A_SORT = 2_000_000
_POSTING = np.dtype("<i4")
_ERASED = 1 << 62  # takes as many bytes as the digest that it overwrites
_ADD = f"""INSERT INTO terms VALUES (?, ?, ?) ON CONFLICT (term) DO UPDATE
    SET count = count + excluded.count, postings =
    CASE WHEN count + excluded.count > {LONGEST_LIST} THEN x'' ELSE CAST(postings || excluded.postings AS BLOB) END"""


def digests_of(records: Sequence[str] | pa.Array) -> np.ndarray:
    return text_hashes(records if isinstance(records, pa.Array) else string_array(records))


@dataclass(frozen=True)
class Index:
    """Rows with the same standard forms are one record, and count once, as in a batch run."""

    database: Database
    fields: int

    def clear(self) -> None:
        self.database.all("DELETE FROM records")
        self.database.all("DELETE FROM terms")

    def enter(self, records: Sequence[str]) -> list[int]:
        """Each record's number. Those that are new are indexed."""
        digests, first, place = np.unique(digests_of(records), return_index=True, return_inverse=True)
        known = dict(self.database.all("SELECT digest, record FROM records WHERE digest IN ?", digests.tolist()))
        numbers = np.array([known.get(digest, 0) for digest in digests.tolist()], np.int64)
        new = np.flatnonzero(numbers == 0)
        numbers[new] = fresh = self.database.take_numbers("next_record", len(new))
        forms = [records[at] for at in first[new].tolist()]
        self.database.each(
            "INSERT INTO records VALUES (?, ?, ?)", zip(fresh, digests[new].tolist(), forms, strict=True)
        )
        for terms, start, postings in self._lists(forms, numbers[new]):
            counts, packed = np.diff(start), bytearray(postings.astype(_POSTING))
            first = start[:-1] * _POSTING.itemsize
            stop = first + counts * _POSTING.itemsize * ((weights_of(terms) > 0) & (counts <= LONGEST_LIST))
            lists = map(packed.__getitem__, map(slice, first.tolist(), stop.tolist()))
            self.database.each(_ADD, zip(terms.tolist(), counts.tolist(), lists, strict=True))
        return numbers[place].tolist()

    def leave(self, records: list[int]) -> None:
        """Erase those of these records that no row has any more."""
        unused = "NOT EXISTS (SELECT 1 FROM rows WHERE rows.record = records.record)"
        gone = dict(self.database.all(f"SELECT record, forms FROM records WHERE record IN ? AND {unused}", records))
        if not gone:
            return
        is_gone = np.zeros(max(gone) + 2, bool)
        is_gone[list(gone)] = True
        for terms, start, _ in self._lists(list(gone.values()), np.array(list(gone))):
            fewer, left = dict(zip(terms.tolist(), np.diff(start).tolist(), strict=True)), []
            for term, had, packed in self.database.all("SELECT * FROM terms WHERE term IN ?", list(fewer)):
                if had > fewer[term]:
                    postings = np.frombuffer(packed, _POSTING)
                    left.append((had - fewer.pop(term), postings[~is_gone.take(postings, mode="clip")].tobytes(), term))
            self.database.each("UPDATE terms SET count = ?, postings = ? WHERE term = ?", left)
            self.database.all("DELETE FROM terms WHERE term IN ?", list(fewer))
        self.database.erase("records", list(gone), "forms")
        self.database.all("UPDATE records SET digest = ? WHERE record IN ?", _ERASED, list(gone))

    def numbers(self, record: str) -> list[int]:
        """The record's number, if it is stored."""
        return self.database.column("SELECT record FROM records WHERE digest = ?", int(digests_of([record])[0]))

    def size(self) -> int:
        """The number of records."""
        total = int(total_terms(self.fields)[-1])
        return sum(self.database.column("SELECT count FROM terms WHERE term = ?", total))

    def terms(self, record: str) -> np.ndarray:
        return terms_of_records([record], self.fields)[0]

    def nearest(self, terms: np.ndarray, source: int, wanted: int) -> list[int]:
        """The records that share most of these terms by IDF, best first. Those of only this source are left out."""
        keys, total = terms[weights_of(terms) > 0].tolist(), int(total_terms(self.fields)[-1])
        stored = self.database.all("SELECT count, term, postings FROM terms WHERE term IN ?", [total, *keys])
        records, read, lists = max(stored, default=[0])[0], 0, []
        for each in sorted(stored):
            if each[2] and read < _POSTINGS_READ:
                lists.append(each)
                read += each[0]
        if not lists:
            return []
        counts, listed, packed = zip(*lists, strict=True)
        weights = np.log1p(records / np.array(counts)) * weights_of(np.array(listed))
        # Sorting each posting with its list's number is quicker than an argsort.
        owners = np.arange(len(packed)).repeat([len(each) // _POSTING.itemsize for each in packed])
        postings = np.sort(np.frombuffer(b"".join(packed), _POSTING).astype(np.int64) << 32 | owners)
        start = np.flatnonzero(opens_run(postings >> 32))
        shared = np.add.reduceat(weights[postings & 0xFFFFFFFF], start)
        most = min(_SHORTLIST * wanted * (4 if source else 1), len(shared))
        best = np.argpartition(-shared, most - 1)[:most]
        shared_by = dict(zip((postings[start[best]] >> 32).tolist(), shared[best].tolist(), strict=True))
        query = "SELECT record, length(forms) FROM records WHERE record IN ?"
        other = " AND EXISTS (SELECT 1 FROM rows WHERE rows.record = records.record AND source != ?)"
        found = (
            self.database.all(query + other, list(shared_by), source)
            if source
            else self.database.all(query, list(shared_by))
        )
        # A long record shares terms by chance, so this is a cosine, with its length for its norm.
        return [record for record, _ in sorted(found, key=lambda each: -shared_by[each[0]] / each[1] ** 0.5)[:wanted]]

    def counts(self, fields: list[Field], records: Records, usual: float, further: Mapping[int, int]) -> Counts:
        """The whole table's counts of what these records hold. `further` counts a record that is not stored."""
        first_value, totals = first_values(fields), total_terms(self.fields)
        values = [value for field in fields for value in field.values.to_pylist()]
        terms = terms_of(values, np.arange(len(fields)).repeat(np.diff(first_value)))
        words = np.zeros(len(records.words.sort), np.int64)
        words[records.entry_word] = terms.words
        wanted = np.concatenate([terms.values, terms.entries, words, totals])
        stored = dict(self.database.all("SELECT term, count FROM terms WHERE term IN ?", distinct(wanted).tolist()))
        stored |= {term: stored.get(term, 0) + more for term, more in further.items()}
        found = np.array([stored.get(term, 0) for term in wanted.tolist()])
        *of_terms, rows = np.split(found, np.cumsum([len(terms.values), len(terms.entries), len(words), len(fields)]))
        # The index lacks the codes that a record spells in pieces, so some counts among these records are higher.
        own = count(records, first_value)
        of_values, of_entries, of_words, filled = (np.maximum(*both) for both in zip(of_terms, own[:4], strict=True))
        return Counts(of_values, of_entries, of_words, filled, int(rows[0]), usual)

    def _lists(self, records: Sequence[str], numbers: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """The records' terms in order, a part at a time: the terms, where each one's list starts, and the lists."""
        batches = []
        for start, stop in spans(len(records), RECORDS_A_BATCH):
            terms, places = terms_of_records(records[start:stop], self.fields)
            batches.append((terms, numbers[start + places].astype(_POSTING)))
        parts = -(-sum(len(terms) for terms, _ in batches) // _POSTINGS_A_SORT)
        for part in range(parts):
            bounds = [((part + side) << BITS) // parts for side in (0, 1)]
            cuts = [slice(*np.searchsorted(terms, bounds)) for terms, _ in batches]
            terms, postings = (
                np.concatenate([batch[side][cut] for batch, cut in zip(batches, cuts, strict=True)]) for side in (0, 1)
            )
            order = np.argsort(terms, kind="stable")
            first = np.flatnonzero(opens_run(terms := terms[order]))
            yield terms[first], np.append(first, len(terms)), postings[order]
