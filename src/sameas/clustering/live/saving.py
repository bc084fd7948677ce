"""Writing a batch run's outcome into the database: only what differs from what the run read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.live import cells
from sameas.clustering.live.database import Database
from sameas.clustering.live.feed import Feed, Step
from sameas.clustering.live.index import Index, digests_of
from sameas.clustering.live.neighbourhood import MOST_SEARCHED, Neighbourhood
from sameas.clustering.live.overrides import Overrides
from sameas.clustering.live.reading import sources_of
from sameas.clustering.live.setup import Setup
from sameas.clustering.live.table import UNPLACED, Contents, Table, checksum_of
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


def save_rows(
    database: Database, outcome: Outcome, entering: Entering, overrides: Overrides, is_first: bool, reads_anew: bool
) -> None:
    """reads_anew: the fields have changed, so every stored record is out of date."""
    table, index, feed = Table(database), Index(database, entering.fields), Feed(database)
    rows, clusters, confidence = entering.rows, outcome.clusters, outcome.found.confidence
    read, absent = _as_read(outcome, is_first)
    checksums = np.fromiter(map(checksum_of, entering.cells), np.int64, len(rows))
    is_edited = (checksums != read["checksum"]) | (read["row"] == 0)
    is_held, standing = overrides.at_end(database, rows, checksums, ~is_edited)
    meanwhile = feed.read(overrides.position)
    gone = database.all("SELECT row, record, cluster FROM rows WHERE row IN ?", np.setdiff1d(absent, standing).tolist())
    table.take_out([row for row, _, _ in gone])

    is_unindexed = ~is_held & ((digests_of(entering.records) != read["digest"]) | (read["row"] == 0))
    if starts_again := reads_anew or is_unindexed.sum() + len(gone) > _SHARE_TO_INDEX_AGAIN * len(rows):
        index.clear()
        database.all("UPDATE rows SET record = 0 WHERE row IN ?", standing)
        is_unindexed = ~is_held
    records = read["record"].copy()
    records[is_unindexed] = index.enter(entering.records.filter(from_numpy(is_unindexed)).to_pylist())

    # A row keeps the cluster that a live change has just given it, unless this run has moved it too.
    query = "SELECT row, cluster FROM rows WHERE row IN (SELECT row FROM events WHERE number > ?) ORDER BY row"
    moved = np.array(database.all(query, overrides.position), np.int64).reshape(-1, 2)
    before = np.where(
        np.isin(read["row"], moved[:, 0]), looked_up(moved[:, 0], moved[:, 1], read["row"]), read["cluster"]
    )
    after = np.where(clusters == read["cluster"], before, clusters)

    def of(chosen: np.ndarray, *columns: Any) -> list[list[Any]]:
        return [
            each[chosen].tolist() if isinstance(each, np.ndarray) else each.filter(from_numpy(chosen)).to_pylist()
            for each in columns
        ]

    numbers, is_put = read["row"].copy(), is_edited & ~is_held
    texts = [entering.cells[at] for at in np.flatnonzero(is_put).tolist()]
    files, ids, *others = of(is_put, rows.files, rows.ids, records, entering.sources, after, confidence)
    numbers[is_put] = table.put(numbers[is_put].tolist(), Contents(files, ids, texts, *others))
    differs = (records != read["record"]) | (entering.sources != read["source"]) | (after != before)
    differs |= (confidence != read["confidence"]) | read["is_renamed"]
    changed = of(differs & ~is_edited & ~is_held, rows.files, records, entering.sources, after, confidence, numbers)
    query = "UPDATE rows SET file = ?, record = ?, source = ?, cluster = ?, confidence = ? WHERE row = ?"
    database.each(query, zip(*changed, strict=True))
    _save_links(database, outcome, numbers)
    if not starts_again:
        index.leave([*(record for _, record, _ in gone), *read["record"][is_unindexed].tolist()])
    if is_first:
        return

    steps = [Step(row, cluster, UNPLACED) for row, _, cluster in gone]
    steps += map(Step, *of(~is_held & (is_edited | (after != before)), numbers, before, after, is_edited))
    feed.write(steps, outcome.changes)
    if not (standing or meanwhile or is_held.any()):
        return
    around = Neighbourhood(database, Setup(database))
    if starts_again:
        _read_again(around, standing)
    _report(rows, is_held, len(overrides.unseen), str(database.path.parent))
    withheld = np.flatnonzero(is_held & (read["row"] == 0))
    outcome.ledger.retire(outcome.identities.take(withheld), clusters[withheld])

    # This run and the live changes have not seen each other's rows. Resampling around either side brings them together.
    theirs = [at for event in meanwhile for at in event.before + event.after] + clusters[is_held].tolist()
    ours = [at for step in steps for at in (step.before, step.after)]
    touched = min(sorted({*table.members(theirs), *standing}), table.members(ours), key=len)
    for start, stop in spans(len(touched) if entering.fields else 0, MOST_SEARCHED):
        around.settle(touched[start:stop])


def _as_read(outcome: Outcome, is_first: bool) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """What was stored for each of the run's rows, with row 0 if nothing; and the numbers of the other stored rows."""
    stored, revision, count = outcome.stored, outcome.revision, len(outcome.clusters)
    if is_first or not (stored and revision):
        read = dict.fromkeys([*SNAPSHOT, "confidence"], np.zeros(count, np.int64))
        return read | {"is_renamed": np.zeros(count, bool)}, np.zeros(0, np.int64)
    is_kept = revision.is_known & ~revision.is_replaced
    read = {name: revision.earlier(to_numpy(stored.table[name]), 0) * is_kept for name in (*SNAPSHOT, "confidence")}
    read["cluster"][~is_kept] = UNPLACED
    files = stored.table["file"].take(from_numpy(revision.stored_row[is_kept]))
    read["is_renamed"] = np.zeros(count, bool)
    read["is_renamed"][is_kept] = to_numpy(pc.not_equal(files, outcome.found.rows.files.filter(from_numpy(is_kept))))
    return read, np.setdiff1d(to_numpy(stored.table["row"]), read["row"])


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
