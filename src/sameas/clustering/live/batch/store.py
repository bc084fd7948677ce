"""A batch run's side of the database: it reads all rows at its start, and saves what it has changed at its end.

Live changes go on meanwhile. A run never undoes one that its input does not know of yet: it clusters and writes the
input as it is, and leaves those rows in the state as they are.
"""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from sameas.clustering.domains.records.state import stored_table
from sameas.clustering.live.batch.overrides import Overrides
from sameas.clustering.live.batch.saving import SNAPSHOT, Entering, Saving
from sameas.clustering.live.reading import records_of, sources_of
from sameas.clustering.live.storage import cells
from sameas.clustering.live.storage.database import Database
from sameas.clustering.live.storage.feed import Feed
from sameas.clustering.live.storage.table import checksum_of
from sameas.clustering.rows import Rows
from sameas.clustering.state.folder import DATABASE_FILE, damaged, supersede_table
from sameas.clustering.state.ledger import Ledger
from sameas.clustering.state.store import Outcome, Store
from sameas.clustering.state.stored import Stored
from sameas.formats.arrays import from_numpy, single_chunk, string_array, to_numpy
from sameas.formats.storage.files import StrPath
from sameas.formats.storage.versions import STATE, Document
from sameas.runtime.hashing import looked_up
from sameas.runtime.progress import task

_ROWS_A_BATCH = 50_000


def has_database(folder: StrPath) -> bool:
    if not Path(folder, DATABASE_FILE).exists():
        return False
    with closing(Database(folder)) as database, database.reading():
        return not database.is_blank


class RecordStore(Store):
    """Until it has a database, it reads the Parquet file of version 1."""

    def __init__(self, folder: StrPath) -> None:
        super().__init__(folder, STATE)
        self._database = Database(folder) if has_database(folder) else None
        self._overrides = Overrides()
        self._departed = 0
        """The last entry of that table which this run has put in its ledger."""

    def close(self) -> None:
        if self._database:
            self._database.close()

    def read(self, rows: Rows, add: bool) -> Stored | None:
        if not (database := self._database):
            return super().read(rows, add)
        with database.reading(), task("Reading the state"):
            manifest = database.manifest()
            if database.value("PRAGMA integrity_check(rows)") != "ok":
                raise damaged(database.path, "its rows do not match their indexes")
            by_file = manifest["ids_repeat"] or rows.ids_repeat_across_files
            self._overrides = Overrides.at_start(database, Feed(database).position, rows, by_file, add)
            return Stored(self._stored_table(database, manifest), manifest, str(self.folder))

    @contextmanager
    def ledger(self, stored: Stored | None) -> Iterator[Ledger]:
        """Live changes wait for the block, so that they take no id that this run gives."""
        if not (database := self._database):
            with super().ledger(stored) as ledger:
                yield ledger
            return
        with database.writing():
            ledger = Ledger(self.folder, database.value("SELECT next_cluster FROM counters"))
            departed = dict(database.all("SELECT number, entry FROM departed ORDER BY number"))
            self._departed = max(departed, default=0)
            ledger.enter(list(map(json.loads, departed.values())))
            yield ledger
            database.all("UPDATE counters SET next_cluster = ?", ledger.next_cluster)

    def save(self, outcome: Outcome) -> None:
        found: Any = outcome.found
        rows, problem = found.rows, found.fitted.problem
        manifest = STATE.header | outcome.kept.manifest
        manifest |= {"schema": cells.schema_as_text(rows.table.schema), "rows": len(rows), "files": rows.file_names}
        manifest["ids_repeat"] = rows.ids_repeat_across_files
        manifest["usual_row_rarity"] = float(np.median(problem.records.row_rarity)) if len(rows) else 0.0
        self._database = database = self._database or Database(self.folder)
        with task("Saving the state"):
            records, sources = records_of(problem.fields, len(rows)), sources_of(rows, manifest["source_column"])
            entering = Entering(rows, cells.as_json(rows.table), records, sources, len(problem.fields))
            with database.writing():
                reads_anew = database.is_blank or _reading(database.manifest()) != _reading(manifest)
                database.start_run(manifest)
                database.all("UPDATE counters SET next_cluster = max(next_cluster, ?)", outcome.ledger.next_cluster)
                database.all("DELETE FROM departed WHERE number <= ?", self._departed)
                Saving(database, outcome, entering, self._overrides).save(reads_anew)
            supersede_table(self.folder)
            database.tidy()

    def _stored_table(self, database: Database, manifest: Document) -> pa.Table:
        schema, parts = cells.schema_from_text(manifest["schema"]), []
        query = f"SELECT {', '.join(SNAPSHOT)}, confidence, file, id, cells FROM rows JOIN texts USING (text) "
        for batch in chain([[]], database.batches(f"{query} JOIN records USING (record) ORDER BY row", _ROWS_A_BATCH)):
            shown = [row for row in batch if row[0] not in self._overrides.unseen]
            *numbers, confidence, files, ids, texts = zip(*shown, strict=True) if shown else [()] * (len(SNAPSHOT) + 4)
            snapshot = dict(zip(SNAPSHOT, numbers, strict=True))
            if (
                not all(isinstance(text, str) for text in texts)
                or tuple(map(checksum_of, texts)) != snapshot["checksum"]
            ):
                raise damaged(database.path, "a row does not match its checksum")
            own = {name: from_numpy(np.array(values, np.int64)) for name, values in snapshot.items()}
            own |= {
                "confidence": from_numpy(np.array(confidence, float)),
                "file": string_array(files),
                "id": string_array(ids),
            }
            parts.append((pa.table(own), cells.parsed_table(texts, schema)))
        own, inputs = map(pa.concat_tables, zip(*parts, strict=True))
        if len(own) + len(self._overrides.unseen) != database.value("SELECT count(*) FROM rows"):
            raise damaged(database.path, "a row has lost its cells")
        # In the order of the last run, and then the rows that were added live.
        last = np.frombuffer(database.value("SELECT row_order FROM about"), "<i8")
        place = looked_up(np.sort(last), np.argsort(last), to_numpy(own["row"]), len(last))
        order = from_numpy(np.argsort(place, kind="stable"))
        own, inputs = own.take(order), cells.with_types(inputs.take(order), schema)
        return stored_table({name: single_chunk(own[name]) for name in own.column_names}, inputs)


def _reading(manifest: Document) -> list[Any]:
    """All that decides a row's record and its source."""
    return [manifest["source_column"], *((field["columns"], field["kind"]) for field in manifest["model"]["fields"])]
