"""What one run leaves for the next: its rows, clusters and model, in one file that is replaced atomically."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.columns.kinds.kind import Trait
from sameas.clustering.model.file import model_as_json, model_from_json
from sameas.clustering.model.weights import Model
from sameas.clustering.rows import Rows, is_filled
from sameas.clustering.state.folder import locked, read_state, write_state
from sameas.clustering.state.ledger import Identities, text_hashes
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, single_chunk, string_scalar, to_numpy
from sameas.formats.storage.files import StrPath
from sameas.formats.storage.versions import STATE, Document
from sameas.formats.tables.formulas import unguarded

_INPUT_PREFIX = "input."


@dataclass(frozen=True)
class State:
    rows: Rows
    clusters: np.ndarray  # int64 [rows]
    confidence: np.ndarray  # float64 [rows]
    next_cluster: int
    """Ids are never used twice, even after their cluster has gone."""
    model: Model
    learnt_from: int
    """How many rows the model was made for."""
    settings: str
    """A hash of whatever else decided the clusters. If it changes, every row is resampled."""
    links: dict[str, list[list[str]]]
    """The must-link and cannot-link pairs of ids, which hold until others are given."""


@contextmanager
def holding(folder: StrPath) -> Iterator[State | None]:
    """The stored state, if there is one. No other run can use the folder until the block ends."""
    with locked(folder):
        stored = read_state(folder, STATE)
        yield stored and _state_of(*stored, folder)


def save(state: State, folder: StrPath) -> None:
    rows = state.rows
    columns = {"file": rows.files, "id": rows.ids}
    columns |= {"cluster": from_numpy(state.clusters), "confidence": from_numpy(state.confidence)}
    columns |= {_INPUT_PREFIX + name: rows.table[name] for name in rows.table.column_names}
    manifest = {
        "id_column": rows.id_column,
        "next_cluster": state.next_cluster,
        "learnt_from": state.learnt_from,
        "settings": state.settings,
        "links": state.links,
        "model": model_as_json(state.model),
    }
    write_state(folder, STATE, pa.table(columns), manifest)


def _state_of(table: pa.Table, manifest: Document, folder: StrPath) -> State:
    inputs = {name[len(_INPUT_PREFIX) :]: table[name] for name in table.column_names if name.startswith(_INPUT_PREFIX)}
    return State(
        rows=Rows(pa.table(inputs), single_chunk(table["file"]), single_chunk(table["id"]), manifest["id_column"]),
        clusters=to_numpy(table["cluster"]),
        confidence=to_numpy(table["confidence"]),
        next_cluster=manifest["next_cluster"],
        model=model_from_json(manifest["model"], str(folder)),
        learnt_from=manifest["learnt_from"],
        settings=manifest["settings"],
        links=manifest["links"],
    )


def require_ids(rows: Rows) -> None:
    """Rows are known from run to run by their ids, so each needs its own."""
    need = "A state knows rows by their ids"
    if rows.id_column is None:
        raise SameasError(f"{rows.described}: there is no column 'id'. {need}: add one, or name it with --id.")
    for row in np.flatnonzero(~is_filled(rows.text(rows.id_column)))[:1]:
        file = rows.files[row].as_py()
        number = rows.files[: row + 1].to_pylist().count(file)
        raise SameasError(f"{file}, data row {number}: there is no {rows.id_column!r}. {need}: fill it in.")
    keys = _qualified(rows)
    for row in np.flatnonzero(_places(keys, keys) != np.arange(len(rows)))[:1]:
        file, row_id = rows.files[row].as_py(), rows.ids[row].as_py()
        raise SameasError(f"{file}: several rows have the id {row_id!r}. {need}: name unique ones with --id.")


def identities_of(rows: Rows, model: Model) -> Identities:
    """A row's id, and the cells that few entities share; or all of its evidence if it has no such cells."""
    telling = [spec for spec in model.fields if spec.kind.traits & (Trait.OWN | Trait.FEW | Trait.NAMING)]
    cells = {columns[0]: rows.text(*columns) for columns, _ in telling or model.fields}
    return Identities(text_hashes(rows.ids), cells)


def stored_row_of(rows: Rows, stored: Rows) -> np.ndarray:
    """[rows]: where each row is among the stored ones, or -1.

    An id is enough, so that a file can be renamed, unless ids repeat across files. They also do if most of what
    another file says of the same ids is different.
    """
    by_file = _places(_qualified(rows), _qualified(stored))
    if rows.ids_repeat_across_files or stored.ids_repeat_across_files:
        return by_file
    by_id = _places(unguarded(rows.ids), unguarded(stored.ids))
    moved = np.flatnonzero(by_id != by_file)
    now, before = rows.take(moved), stored.take(by_id[moved])
    same = compared = 0
    for column in set(now.columns) - {rows.id_column}:
        filled = is_filled(now.text(column)) | is_filled(before.text(column))
        same += int(np.count_nonzero(filled & to_numpy(pc.equal(now.text(column), before.text(column)))))
        compared += int(filled.sum())
    return by_id if 2 * same >= compared else by_file


def differ(rows: Rows, stored: Rows, stored_row: np.ndarray, columns: list[str]) -> np.ndarray:
    """bool [rows]: whether a row is new, or has changed in one of the columns."""
    changed = stored_row < 0
    now, before = rows.take(np.flatnonzero(~changed)), stored.take(stored_row[~changed])
    for column in columns:
        changed[stored_row >= 0] |= to_numpy(pc.not_equal(now.text(column), before.text(column)))
    return changed


def _qualified(rows: Rows) -> pa.Array:
    return pc.binary_join_element_wise(rows.files, unguarded(rows.ids), string_scalar("\0"))


def _places(wanted: pa.Array, among: pa.Array) -> np.ndarray:
    found = pc.index_in(wanted, among)
    places = np.full(len(wanted), -1)
    places[to_numpy(found.is_valid())] = to_numpy(found.drop_null())
    return places
