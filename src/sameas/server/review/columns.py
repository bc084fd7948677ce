"""The Columns panel: what a row was taken for, and what each column holds and weighs."""

from typing import Any

from sameas.clustering.columns.entities import Entity
from sameas.clustering.columns.kinds.general import IGNORED
from sameas.clustering.columns.kinds.registry import KINDS
from sameas.clustering.comparisons.levels import SAME
from sameas.clustering.domains.records.found import FoundRecords
from sameas.clustering.results.found import Found
from sameas.clustering.rows import is_filled
from sameas.server.review.folder import Options
from sameas.views.differences import shortened

_ROWS_FOR_EXAMPLE = 1000


def columns(found: Found, options: Options, id_column: str | None) -> dict[str, Any]:
    rows, (entity, _, ignored) = found.rows, found.described()
    model = found.fitted.model if isinstance(found, FoundRecords) else None
    lines: list[dict[str, Any]] = [
        {"columns": [name for name in rows.columns if name in rows.read_by([names])]} for names in found.columns
    ]
    for line, (_, kind), weights in zip(lines, model.fields, model.weights, strict=False) if model else ():
        different = min(weights[list(kind.comparison.numbers("different"))], default=0)
        line |= {"kind": kind.name, "same": float(weights[SAME]), "different": float(different)}

    used = rows.read_by(found.columns)
    for name in rows.columns:
        if name not in used and name != rows.id_column and name not in rows.earlier_results:
            why = "keeps rows apart" if name == options.distinct_within else ignored.get(name, "")
            # What follows a semicolon is advice for the command line.
            lines.append({"columns": [name], "unused": "names the rows" if name == id_column else why.split(";")[0]})
    for line in lines:
        texts = rows.text(*line["columns"])[:_ROWS_FOR_EXAMPLE]
        line["example"] = shortened(texts[int(is_filled(texts).argmax())].as_py())
    return {
        "entity": entity,
        "columns": lines,
        "entities": [each.value for each in Entity] if model else [],
        "kinds": sorted(KINDS.keys() - {IGNORED.name}) if model else [],
    }
