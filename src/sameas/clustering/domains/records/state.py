"""A state of records holds their cells and their model, so that the next run resamples only what has changed."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.columns.kinds.kind import Trait
from sameas.clustering.constraints.given import Links
from sameas.clustering.constraints.labels import Given
from sameas.clustering.domains.records.found import FoundRecords
from sameas.clustering.domains.records.sampling import Sampled
from sameas.clustering.model.file import model_as_json, model_from_json
from sameas.clustering.model.weights import Model
from sameas.clustering.rows import Rows, is_filled, places_of
from sameas.clustering.state.ledger import Identities, text_hashes
from sameas.clustering.state.stored import Revision, Stored
from sameas.formats.arrays import single_chunk, string_table, to_numpy
from sameas.formats.tables.formulas import unguarded

_INPUT_PREFIX = "input."
_GROWTH_TO_RELEARN = 2


@dataclass(frozen=True)
class Start:
    """What the last run found, by today's rows."""

    model: Model
    learnt_from: int
    """How many rows the model was made for."""
    clusters: np.ndarray
    """Negative for a row that is new or has changed."""
    confidence: np.ndarray
    touched: np.ndarray
    """bool: the rows that are new or have changed, and those of any cluster that has lost a row."""

    @classmethod
    def of(cls, stored: Stored, revision: Revision) -> "Start":
        clusters = np.where(revision.is_changed, -1, revision.earlier(stored.clusters, -1))
        shrunk = stored.clusters[stored.absent(revision.stored_row[clusters >= 0])]
        confidence = revision.earlier(to_numpy(stored.table["confidence"]), 1)
        touched = (clusters < 0) | np.isin(clusters, shrunk)
        return cls(_model_of(stored), stored.manifest["learnt_from"], clusters, confidence, touched)

    def revised(self, sampled: Sampled) -> tuple[np.ndarray, np.ndarray]:
        """Each row's label and confidence: the new ones where it was sampled, and otherwise the old."""
        is_new, unused = sampled.labels >= 0, self.clusters.max(initial=0) + 1
        labels = np.where(is_new, unused + sampled.labels, self.clusters)
        return labels, np.where(is_new, sampled.confidence, self.confidence)


def stored(found: FoundRecords, links: Links, fingerprint: str, learnt_from: int, source_column: str | None) -> Stored:
    given = {"must_link": links.must_link, "cannot_link": links.cannot_link}
    manifest = {
        "id_column": found.rows.id_column,
        "learnt_from": learnt_from,
        "settings": fingerprint,
        "source_column": source_column,
        "strictness": found.settings.strictness,
        "links": {name: [list(row) for row in pairs.rows()] for name, pairs in given.items() if pairs},
        "model": model_as_json(found.fitted.model),
    }
    return Stored(found.rows.table, manifest)


def stored_table(own: dict[str, pa.Array], inputs: pa.Table) -> pa.Table:
    """The layout of a `Stored`. `own` has at least each row's file, id, cluster and confidence."""
    table = pa.table(own)
    for field, column in zip(inputs.schema, inputs.columns, strict=True):
        table = table.append_column(field.with_name(_INPUT_PREFIX + field.name), column)
    return table


def rows_of(stored: Stored) -> Rows:
    table = stored.table
    inputs = table.select([name for name in table.column_names if name.startswith(_INPUT_PREFIX)])
    inputs = inputs.rename_columns([name.removeprefix(_INPUT_PREFIX) for name in inputs.column_names])
    return Rows(
        inputs.replace_schema_metadata(),
        single_chunk(table["file"]),
        single_chunk(table["id"]),
        stored.manifest["id_column"],
    )


def _model_of(stored: Stored) -> Model:
    return model_from_json(stored.manifest["model"], stored.name)


def _pairs_of(stored: Stored, name: str) -> Given | None:
    if not (columns := list(zip(*stored.manifest["links"].get(name, ()), strict=True))):
        return None
    return Given(f"the state's {name} pairs", string_table([f"column {n}" for n in range(len(columns))], columns))


def compare(rows: Rows, stored: Stored, evidence: list[str]) -> Revision:
    """`evidence` are the columns in which a change matters."""
    old_rows, model = rows_of(stored), _model_of(stored)
    stored_row = _stored_row_of(rows, old_rows)
    now, before = identities_of(rows, model), identities_of(old_rows, model)
    is_replaced = _differ(rows, old_rows, stored_row, list(now.cells))
    edited = np.flatnonzero(is_replaced)
    is_replaced[edited] = now.take(edited).are_unlike(before.take(stored_row[edited]))
    links = Links(_pairs_of(stored, "must_link"), _pairs_of(stored, "cannot_link"))
    return Revision(stored_row, _differ(rows, old_rows, stored_row, evidence), is_replaced, links, before.take)


def absent_rows(rows: Rows, stored: Stored) -> Rows:
    old_rows = rows_of(stored)
    return old_rows.take(stored.absent(_stored_row_of(rows, old_rows)))


def why_start_again(rows: Rows, stored: Stored, fingerprint: str, is_learnt: bool) -> str | None:
    """Why the stored clusters are no start for these rows, if they are not."""
    model = _model_of(stored)
    if fingerprint != stored.manifest["settings"]:
        return "the model, constraints or options have changed"
    if _filled_columns(rows) != _filled_columns(rows_of(stored)):
        return "the columns have changed"
    if is_learnt and len(rows) > _GROWTH_TO_RELEARN * stored.manifest["learnt_from"]:
        return "the table has more than doubled since its model was learnt"
    if is_learnt and model.entity is None:
        return "its model is from an earlier version of sameas"
    return None if model.fields else "the earlier rows had nothing to learn from"


def _filled_columns(rows: Rows) -> set[str]:
    return {name for name in rows.columns if is_filled(rows.text(name)).any()}


def identities_of(rows: Rows, model: Model) -> Identities:
    """A row's id, and the cells that few entities share; or all of its evidence if it has no such cells."""
    telling = [spec for spec in model.fields if spec.kind.traits & (Trait.OWN | Trait.FEW | Trait.NAMING)]
    cells = {columns[0]: rows.text(*columns) for columns, _ in telling or model.fields}
    return Identities(text_hashes(rows.ids), cells)


def _stored_row_of(rows: Rows, stored: Rows) -> np.ndarray:
    """[rows]: where each row is among the stored ones, or -1.

    An id is enough, so that a file can be renamed, unless ids repeat across files. They also do if most of what
    another file says of the same ids is different.
    """
    by_file = places_of(rows.qualified_ids, stored.qualified_ids)
    if rows.ids_repeat_across_files or stored.ids_repeat_across_files:
        return by_file
    by_id = places_of(unguarded(rows.ids), unguarded(stored.ids))
    moved = np.flatnonzero(by_id != by_file)
    now, before = rows.take(moved), stored.take(by_id[moved])
    same = compared = 0
    for column in set(now.columns) - {rows.id_column}:
        filled = is_filled(now.text(column)) | is_filled(before.text(column))
        same += int(np.count_nonzero(filled & to_numpy(pc.equal(now.text(column), before.text(column)))))
        compared += int(filled.sum())
    return by_id if 2 * same >= compared else by_file


def _differ(rows: Rows, stored: Rows, stored_row: np.ndarray, columns: list[str]) -> np.ndarray:
    """bool [rows]: whether a stored row has changed in one of the columns."""
    known, changed = np.flatnonzero(stored_row >= 0), np.zeros(len(rows), bool)
    now, before = rows.take(known), stored.take(stored_row[known])
    for column in columns:
        changed[known] |= to_numpy(pc.not_equal(now.text(column), before.text(column)))
    return changed
