"""The public face of a live state: one row at a time."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec

from sameas.clustering.domains.records.state import identities_of
from sameas.clustering.live.batch.overrides import ABSENT, ANY, override
from sameas.clustering.live.migration import prepare
from sameas.clustering.live.neighbourhood import Neighbourhood
from sameas.clustering.live.reading import sources_of
from sameas.clustering.live.searching import Match, search
from sameas.clustering.live.setup import Setup
from sameas.clustering.live.storage import cells
from sameas.clustering.live.storage.database import Database
from sameas.clustering.live.storage.feed import Event, Feed, Step
from sameas.clustering.live.storage.table import UNPLACED, Contents, Row, Table
from sameas.clustering.rows import Rows
from sameas.clustering.state.ids import Change
from sameas.clustering.state.ledger import Ledger, entry_of, text_hashes
from sameas.errors import SameasError
from sameas.formats.storage.files import StrPath
from sameas.formats.tables.cells import cell_text
from sameas.inference.settings import require_count
from sameas.text.messages import some_of

_COLONS_IN_AN_ID = 8


@dataclass(frozen=True)
class Placement:
    """Where a row stands in a state."""

    id: str
    """The row's own."""
    cluster: int
    """The id of its cluster."""
    confidence: float
    """The expected overlap of that cluster with its true one, from 0 to 1."""
    changes: list[Change]
    """The merges and splits that adding it caused."""


class Resolver:
    """Searches and changes a state that `cluster --state` made, a row at a time.

    A row is a dict of some of the table's columns. Each change is on disk when its call returns. Threads may share a
    resolver, and processes and batch runs may share its state.

    state: the state's folder.
    """

    def __init__(self, state: StrPath) -> None:
        prepare(state)
        self._folder = Path(state).resolve()
        self._name = str(state)
        # Two connections, so that searches go on while a change waits for a batch run to save.
        self._reader, self._writer = Database(state), Database(state)
        self._setups: dict[Database, Setup] = {}
        self._ledger: tuple[int, Ledger] | None = None
        with self._using(self._reader):
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the database. Nothing is lost if this is never called."""
        self._reader.close()
        self._writer.close()

    def search(self, row: Mapping[str, Any], *, limit: int = 5) -> list[Match]:
        """The clusters that the row belongs to with a probability of 0.01 or more, the likeliest first.

        The row needs no id, and is not stored.
        """
        require_count("limit", limit, 1)
        with self._using(self._reader) as around:
            return search(around, *self._read(around.setup, row), limit)

    def add(self, row: Mapping[str, Any]) -> Placement:
        """Store a row, in place of any that has its id, and resample the clusters that it touches."""
        with self._using(self._writer) as around:
            setup, table = around.setup, Table(self._writer)
            given, new = self._read(setup, row)
            row_id, file, text = new.ids[0].as_py(), new.files[0].as_py(), msgspec.json.encode(given).decode()
            if not row_id or (setup.ids_repeat and not file):
                lacking = setup.file_column if row_id else setup.id_column
                raise SameasError(f"{self._name}: the row has no {lacking!r}. The state knows rows by it: fill it in.")
            old = next((each for each in table.called(row_id) if each.file == file or not setup.ids_repeat), None)
            if old and file and old.file != file and old.file in setup.files:
                raise SameasError(
                    f"{self._name}: the id {row_id!r} is that of a row of {old.file}, not of {file}. "
                    "Name that file to change the row, or give this one another id."
                )
            if old and not file:
                new = setup.rows([given], [file := old.file], [row_id])
            if old and (old.cells, old.file) == (text, file):
                return Placement(old.id, old.cluster, old.confidence, [])
            replaced, changes = old.checksum if old else ABSENT, []
            if old:
                self._writer.empty_log_afterwards()
                if _are_unlike(setup, old, new):
                    changes = self._take_out(around, old)
                    old = None
            records, sources = around.index.enter(setup.records(new)), sources_of(new, setup.source_column).tolist()
            cluster = old.cluster if old else UNPLACED
            contents = Contents([file], [row_id], [text], records, sources, [cluster], [1.0])
            (number,) = table.put([old.number if old else 0], contents)
            if old:
                around.index.leave([old.record])
            changes += around.settle(table.members([cluster]), number, UNPLACED if old else self._reclaim(setup, new))
            (stored,) = table.where("row = ?", number)
            override(self._writer, stored.key, file, replaced)
            return Placement(row_id, stored.cluster, stored.confidence, changes)

    def remove(self, id: object) -> list[Change]:
        """Erase a row from the state's files. Gives the splits and merges that this causes."""
        with self._using(self._writer) as around:
            if not (old := self._find(self._writer, id)):
                raise SameasError(f"{self._name}: no row has the id {cell_text(id)!r}, so nothing was removed.")
            self._writer.empty_log_afterwards()
            changes = self._take_out(around, old)
            override(self._writer, old.key, old.file, old.checksum, ANY)
            return changes

    def find(self, id: object) -> Placement | None:
        """Where a stored row stands now, or None if there is no such row."""
        with self._using(self._reader):
            row = self._find(self._reader, id)
        return row and Placement(row.id, row.cluster, row.confidence, [])

    def successor(self, cluster: int) -> int | None:
        """The id that a cluster goes by now: its own, or that of the one it merged into. None if its rows are gone."""
        with self._using(self._reader):
            return Feed(self._reader).successor(_number("cluster", cluster))

    def rows(self, cluster: int) -> list[dict[str, Any]]:
        """The rows of a cluster or of its successor, with their cells as text."""
        with self._using(self._reader) as around:
            now = Feed(self._reader).successor(_number("cluster", cluster))
            return [around.setup.values(row) for row in Table(self._reader).where("cluster = ?", now)]

    def changes(self, after: int = 0, *, limit: int = 1000) -> list[Event]:
        """The feed of changes since the first run, live or batch: the events that follow the number `after`."""
        with self._using(self._reader):
            return Feed(self._reader).read(_number("after", after), _number("limit", limit, 1))

    @contextmanager
    def _using(self, database: Database) -> Iterator[Neighbourhood]:
        """A transaction, with the model of the latest batch run."""
        with database.writing() if database is self._writer else database.reading():
            run = database.value("SELECT run FROM counters")
            setup = next((setup for setup in list(self._setups.values()) if setup.run == run), None) or Setup(database)
            self._setups[database] = setup
            yield Neighbourhood(database, setup)

    def _read(self, setup: Setup, row: Mapping[str, Any]) -> tuple[cells.Cells, Rows]:
        if not setup.model.fields:
            raise SameasError(f"{self._name}: its rows had nothing to compare. Run `sameas cluster` on some that do.")
        if not isinstance(row, Mapping):
            raise SameasError(
                f"A row is a dict of columns and their values, not {type(row).__name__} {repr(row)[:60]}."
            )
        named = {setup.column_called(str(name)): value for name, value in row.items()}
        if None in named:
            unknown = [name for name in row if setup.column_called(str(name)) is None]
            raise SameasError(
                f"{self._name}: there is no column {some_of(unknown)}, only {some_of(setup.schema.names, 20)}. "
                "Rename it, or leave it out."
            )
        given = cells.from_values({name: value for name, value in named.items() if name}, setup.schema)
        file = cell_text(named.get(setup.file_column)) or (setup.files[0] if len(setup.files) == 1 else "")
        return given, setup.rows([given], [file], [given.get(setup.id_column, "").strip()])

    def _find(self, database: Database, name: object) -> Row | None:
        """By its id, or by FILE:ID."""
        table, text = Table(database), cell_text(name).strip()
        found = table.called(text)
        parts = text.rsplit(":", _COLONS_IN_AN_ID + 1)
        for at in () if found else range(1, len(parts)):
            found += [row for row in table.called(":".join(parts[at:])) if row.file == ":".join(parts[:at])]
        if len(found) > 1:
            example = f"{found[0].file}:{text}"
            raise SameasError(
                f"{self._name}: several rows have the id {text!r}. Write it as FILE:ID, such as {example!r}."
            )
        return found[0] if found else None

    def _take_out(self, around: Neighbourhood, row: Row) -> list[Change]:
        table, setup = Table(self._writer), around.setup
        entry = entry_of(identities_of(_as_rows(setup, row), setup.model), row.cluster)
        self._writer.all("INSERT INTO departed VALUES (NULL, ?, ?)", entry["key"], json.dumps(entry))
        table.take_out([row.number])
        around.index.leave([row.record])
        Feed(self._writer).write([Step(row.number, row.cluster, UNPLACED)])
        return around.settle(table.members([row.cluster])) if setup.model.fields else []

    def _reclaim(self, setup: Setup, row: Rows) -> int:
        """The cluster id that a returning row had, unless that id leads to other rows now."""
        if not self._ledger or self._ledger[0] != setup.run:
            self._ledger = setup.run, Ledger(self._folder, 1)
        key = int(text_hashes(row.ids)[0])
        departed = self._writer.column("SELECT entry FROM departed WHERE key = ? ORDER BY number", key)
        if not (ledger := self._ledger[1].under(key, list(map(json.loads, departed)))):
            return UNPLACED
        cluster = int(ledger.reclaim(identities_of(row, setup.model))[0])
        return UNPLACED if Feed(self._writer).successor(cluster) else cluster


def _as_rows(setup: Setup, row: Row) -> Rows:
    return setup.rows([cells.from_json(row.cells)], [row.file], [row.id])


def _are_unlike(setup: Setup, old: Row, new: Rows) -> bool:
    """Whether a row has changed so much that its id must now be another entity's."""
    before, now = (identities_of(rows, setup.model) for rows in (_as_rows(setup, old), new))
    if any(text.equals(before.cells[name]) and text[0].as_py().isalnum() for name, text in now.cells.items()):
        return False  # the usual case, and much quicker to see
    return bool(now.are_unlike(before)[0])


def _number(name: str, value: int, least: int = 0) -> int:
    require_count(name, value, least)
    return min(int(value), 2**63 - 1)
