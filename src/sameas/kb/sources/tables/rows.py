"""From the cells of a user's table to checked rows of the KB's tables."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, string_array, string_scalar, to_numpy
from sameas.kb.sources.options import Options
from sameas.kb.sources.tables.catalogues import PRODUCT_COLUMNS, product_aliases
from sameas.kb.sources.tables.cells import Cells
from sameas.kb.workspace import FEATURE, Step
from sameas.runtime.progress import notes

# The columns that each kind of table needs. A table is of the first kind that it fits.
REQUIRED = {
    "aliases": ("alias", "id"),
    "entities": ("id", "name"),
    "relations": ("source", "relation", "target"),
    "links": ("source", "target"),
}
_ENTITY_TEXTS = ("name", "type", "description", "text", "wikidata")
_ENTITY_COLUMNS = ("id", *_ENTITY_TEXTS, "aliases", "popularity")
_OPTIONAL = {"aliases": ("count", "source"), "relations": (), "links": ("count",)}
_REMOVE, _KEEP = ("remove", "delete"), ("", "add", "change", "update")

Rows = tuple[np.ndarray, dict[str, pa.Array]]
"""Rows of one of the KB's tables: the row of the user's table that gave each, and their columns."""


def write_rows(cells: Cells, kind: str, step: Step, options: Options) -> None:
    removals = _removals(cells) if options.updating else None
    found = _entity_tables(cells, options) if kind == "entities" else {kind: _other_table(cells, kind)}
    for name, (rows, columns) in found.items():
        columns["place"] = string_array([cells.name]).take(from_numpy(np.zeros_like(rows)))
        columns["data_row"] = from_numpy(rows + cells.rows_before + 1)
        table = pa.Table.from_arrays(list(columns.values()), list(columns))
        if removals is not None:
            step.write(f"removed_{name}", table.filter(from_numpy(removals[rows])))
            table = table.filter(from_numpy(~removals[rows]))
        step.write(name, table)


def _removals(cells: Cells) -> np.ndarray:
    """Which rows of an update remove something. This uses up the column `action`."""
    actions = [cell.lower() for cell in cells.texts("action").to_pylist()]
    for row, action in enumerate(actions):
        if action not in (*_REMOVE, *_KEEP):
            raise SameasError(
                f"{cells.place(row)}: the action {action!r} is not known. Write add or remove, or rename the column."
            )
    cells.columns.pop("action", None)
    return np.array([action in _REMOVE for action in actions], bool)


def _other_table(cells: Cells, kind: str) -> Rows:
    """Aliases, links or relations."""
    known = REQUIRED[kind] + _OPTIONAL[kind]
    if unused := [repr(name) for name in cells.columns if name not in known and cells.is_unreported(f"column {name}")]:
        notes.info(f"{cells.name}: not used: {', '.join(unused)}. Columns of {kind} are {', '.join(known)}.")
    if kind == "aliases":
        rows, aliases = cells.names("alias")
        sources, default = cells.texts("source"), string_scalar(Path(cells.name).name.partition(".")[0] or "aliases")
        sources = pc.if_else(pc.equal(sources, string_scalar("")), default, sources)
        columns = {"id": cells.texts("id"), "count": cells.amounts("count"), "source": sources}
        return rows, {"alias": aliases} | {name: column.take(from_numpy(rows)) for name, column in columns.items()}
    value = {"count": cells.amounts("count")} if kind == "links" else {"relation": cells.required("relation")}
    return np.arange(cells.rows), {"source": cells.texts("source"), "target": cells.texts("target")} | value


def _entity_tables(cells: Cells, options: Options) -> dict[str, Rows]:
    """A table of entities also gives their aliases, and the ids that `options.types` leaves out."""
    ids = cells.required("id")
    columns = {"id": ids, "popularity": cells.amounts("popularity")}
    columns |= {name: cells.texts(name) for name in _ENTITY_TEXTS if name in cells.columns}
    if not options.updating:
        cells.required("name")
    for name in sorted(cells.columns.keys() - {*_ENTITY_COLUMNS, *PRODUCT_COLUMNS}):
        columns[FEATURE + name] = _feature(cells, name)
    found = {"entities": (np.arange(cells.rows), columns)}
    if cells.columns.keys() & {"aliases", *PRODUCT_COLUMNS}:
        found["aliases"] = _entity_aliases(cells, ids)
    if options.types and "type" in cells.columns:
        wanted = string_array([name.lower() for name in options.types])
        others = np.flatnonzero(~to_numpy(pc.is_in(pc.utf8_lower(columns["type"]), wanted)))
        found["dropped"] = others, {"id": ids.take(from_numpy(others))}
    return found


def _feature(cells: Cells, name: str) -> pa.Array:
    values, wrong = cells.numbers(name)
    if wrong is not None:
        # Infinity rules the column out, since it becomes a feature only if it is finite in every part of every table.
        values = np.full(cells.rows, np.inf)
        if cells.is_unreported(f"column {name}"):
            notes.info(
                f"The column {name!r} is not used: a KB has no such column, and {cells.place(wrong)} is no number."
            )
    return from_numpy(values, ~np.isnan(values))


def _entity_aliases(cells: Cells, ids: pa.Array) -> Rows:
    rows, listed = cells.names("aliases", "|") if "aliases" in cells.columns else (np.zeros(0, int), string_array([]))
    derived = sorted(product_aliases(cells))
    rows = np.append(rows, [row for row, _, _ in derived]).astype(int)
    names = [listed.cast(pa.string()), string_array([name for _, name, _ in derived]).cast(pa.string())]
    sources = string_array(["aliases"] * len(listed) + [source for _, _, source in derived])
    return rows, {"alias": pa.concat_arrays(names), "source": sources, "id": ids.take(from_numpy(rows))}
