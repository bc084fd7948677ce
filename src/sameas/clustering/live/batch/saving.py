"""Writing a batch run's outcome into the database: only what differs from what the run read."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.live.batch.overrides import Overrides
from sameas.clustering.live.neighbourhood import MOST_SEARCHED, Neighbourhood
from sameas.clustering.live.reading import sources_of
from sameas.clustering.live.setup import Setup
from sameas.clustering.live.storage import cells
from sameas.clustering.live.storage.database import Database
from sameas.clustering.live.storage.feed import Event, Feed, Step
from sameas.clustering.live.storage.index import Index, digests_of
from sameas.clustering.live.storage.table import UNPLACED, Contents, Table, checksum_of
from sameas.clustering.rows import Rows
from sameas.clustering.state.store import Outcome
from sameas.formats.arrays import from_numpy, to_numpy
from sameas.runtime.hashing import looked_up
from sameas.runtime.parallel import spans
from sameas.runtime.progress import notes
from sameas.text.messages import counted, some_of

SNAPSHOT = ("row", "checksum", "record", "digest", "source", "cluster")
"""The numbers that a run reads of each stored row."""

_SHARE_TO_INDEX_AGAIN = 0.15


class Entering(NamedTuple):
    """The run's rows, as the database holds rows."""

    rows: Rows
    cells: Sequence[str]
    records: pa.Array
    sources: np.ndarray
    fields: int


class Saving:
    """Within one transaction. Arrays have a value for each of the run's rows."""

    def __init__(self, database: Database, outcome: Outcome, entering: Entering, overrides: Overrides) -> None:
        self._database, self._outcome, self._entering, self._overrides = database, outcome, entering, overrides
        self._table, self._index, self._feed = Table(database), Index(database, entering.fields), Feed(database)
        self._read, absent = _as_read(outcome)
        checksums = np.fromiter(map(checksum_of, entering.cells), np.int64, len(entering.rows))
        self._is_new = self._read["row"] == 0
        self._is_edited = ~self._is_new & (checksums != self._read["checksum"])
        is_as_stored = ~self._is_new & ~self._is_edited
        self._is_held, self._standing = overrides.at_end(database, entering.rows, checksums, is_as_stored)
        self._gone = self._table.where("row IN ?", np.setdiff1d(absent, self._standing).tolist())

    def save(self, reads_anew: bool) -> None:
        """reads_anew: the fields have changed, so every stored record is out of date."""
        read, is_saved, meanwhile = self._read, ~self._is_held, self._feed.read(self._overrides.position)
        is_unindexed = is_saved & (self._is_new | (digests_of(self._entering.records) != read["digest"]))
        if reads_anew := reads_anew or is_unindexed.sum() + len(self._gone) > _SHARE_TO_INDEX_AGAIN * len(is_saved):
            self._index.clear()
            self._database.all("UPDATE rows SET record = 0 WHERE row IN ?", self._standing)
            is_unindexed = is_saved
        records = read["record"].copy()
        records[is_unindexed] = self._index.enter(*_chosen(is_unindexed, self._entering.records))

        before, after = self._clusters()
        numbers = self._write_rows(records, after, is_moved=after != before)
        self._database.all("UPDATE about SET row_order = ?", numbers.astype("<i8").tobytes())
        _save_links(self._database, self._outcome, numbers)
        if not reads_anew:
            self._index.leave([row.record for row in self._gone] + read["record"][is_unindexed].tolist())
        if self._outcome.stored is None:
            return
        steps = [Step(row.number, row.cluster, UNPLACED) for row in self._gone]
        is_news = is_saved & (self._is_edited | (after != before))
        steps += map(Step, *_chosen(is_news, numbers, before, after, self._is_edited))
        self._feed.write(steps, self._outcome.changes)
        if self._standing or meanwhile or self._is_held.any():
            self._reconcile(steps, meanwhile, reads_anew)

    def _clusters(self) -> tuple[np.ndarray, np.ndarray]:
        """Before and after. A row keeps the cluster that a live change has just given it, unless the run moved it."""
        query = "SELECT row, cluster FROM rows WHERE row IN (SELECT row FROM events WHERE number > ?) ORDER BY row"
        rows, now = np.array(self._database.all(query, self._overrides.position), np.int64).reshape(-1, 2).T
        numbers, read, found = self._read["row"], self._read["cluster"], self._outcome.clusters
        before = np.where(np.isin(numbers, rows), looked_up(rows, now, numbers), read)
        return before, np.where(found == read, before, found)

    def _write_rows(self, records: np.ndarray, clusters: np.ndarray, is_moved: np.ndarray) -> np.ndarray:
        """Gives each row's number."""
        read, (rows, texts, _, sources, _), confidence = self._read, self._entering, self._outcome.found.confidence
        self._table.take_out([row.number for row in self._gone])
        numbers, is_put = read["row"].copy(), (self._is_new | self._is_edited) & ~self._is_held
        files, ids, *others = _chosen(is_put, rows.files, rows.ids, records, sources, clusters, confidence)
        contents = Contents(files, ids, list(compress(texts, is_put.tolist())), *others)
        numbers[is_put] = self._table.put(numbers[is_put].tolist(), contents)

        differs = is_moved | read["is_renamed"] | (confidence != read["confidence"])
        differs |= (records != read["record"]) | (sources != read["source"])
        changed = _chosen(
            differs & ~is_put & ~self._is_held, rows.files, records, sources, clusters, confidence, numbers
        )
        query = "UPDATE rows SET file = ?, record = ?, source = ?, cluster = ?, confidence = ? WHERE row = ?"
        self._database.each(query, zip(*changed, strict=True))
        return numbers

    def _reconcile(self, steps: list[Step], meanwhile: list[Event], reads_anew: bool) -> None:
        """The run and the live changes have not seen each other's rows. Resampling around either side joins them."""
        outcome, around = self._outcome, Neighbourhood(self._database, Setup(self._database))
        _report(self._entering.rows, self._is_held, len(self._overrides.unseen), str(self._database.path.parent))
        if reads_anew:
            _read_again(around, self._standing)
        withheld = np.flatnonzero(self._is_held & self._is_new)
        outcome.ledger.retire(outcome.identities.take(withheld), outcome.clusters[withheld])

        theirs = [at for event in meanwhile for at in event.before + event.after]
        theirs += outcome.clusters[self._is_held].tolist()
        ours = [at for step in steps for at in (step.before, step.after)]
        touched = min(sorted({*self._table.members(theirs), *self._standing}), self._table.members(ours), key=len)
        for start, stop in spans(len(touched) if self._entering.fields else 0, MOST_SEARCHED):
            around.settle(touched[start:stop])


def _chosen(is_chosen: np.ndarray, *columns: np.ndarray | pa.Array) -> list[list[Any]]:
    return [
        each[is_chosen].tolist() if isinstance(each, np.ndarray) else each.filter(from_numpy(is_chosen)).to_pylist()
        for each in columns
    ]


def _as_read(outcome: Outcome) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """What was stored for each of the run's rows, with row 0 if nothing; and the numbers of the other stored rows."""
    stored, revision, count = outcome.stored, outcome.revision, len(outcome.clusters)
    read = dict.fromkeys([*SNAPSHOT, "confidence"], np.zeros(count, np.int64))
    read |= {"cluster": np.full(count, UNPLACED), "is_renamed": np.zeros(count, bool)}
    if not (stored and revision):
        return read, np.zeros(0, np.int64)
    is_kept = revision.is_known & ~revision.is_replaced
    for name in read.keys() & stored.table.column_names:  # version 1 has only the cluster and the confidence
        read[name] = np.where(is_kept, revision.earlier(to_numpy(stored.table[name]), 0), read[name])
    files = stored.table["file"].take(from_numpy(revision.stored_row[is_kept]))
    read["is_renamed"][is_kept] = to_numpy(pc.not_equal(files, outcome.found.rows.files.filter(from_numpy(is_kept))))
    numbers = to_numpy(stored.table["row"]) if "row" in stored.table.column_names else read["row"]
    return read, np.setdiff1d(numbers, read["row"])


def _save_links(database: Database, outcome: Outcome, numbers: np.ndarray) -> None:
    constraints = outcome.found.constraints
    database.all("DELETE FROM links")
    for is_same, pairs in enumerate((constraints.cannot_link, constraints.must_link)):
        database.each(f"INSERT OR REPLACE INTO links VALUES (?, ?, {is_same})", numbers[pairs].tolist())


def _read_again(around: Neighbourhood, numbers: list[int]) -> None:
    """Index rows that the run did not have, by its fields."""
    stored, setup = Table(around.database).where("row IN ?", numbers), around.setup
    rows = setup.rows(
        [cells.from_json(row.cells) for row in stored], [row.file for row in stored], [row.id for row in stored]
    )
    found = around.index.enter(setup.records(rows)), sources_of(rows, setup.source_column).tolist(), numbers
    around.database.each("UPDATE rows SET record = ?, source = ? WHERE row = ?", zip(*found, strict=True))


def _report(rows: Rows, is_held: np.ndarray, unseen: int, state: str) -> None:
    if unseen:
        notes.info(f"{state}: keeping {counted(unseen, 'row')} added live, which {rows.described} does not have yet.")
    if is_held.any():
        ids = rows.ids.filter(from_numpy(is_held)).to_pylist()
        notes.warning(
            f"{state}: {rows.described} is out of date about {counted(len(ids), 'row')} changed or removed live: "
            f"{some_of(ids)}. The output follows the input, and the state keeps the live changes."
        )
