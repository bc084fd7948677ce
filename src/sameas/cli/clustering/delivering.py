"""What `sameas cluster` does with a result: files, a view and a summary."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from sameas.cli.clustering import authors_view, cluster_view
from sameas.cli.clustering.outputs import Outputs
from sameas.cli.options.table_files import TableFiles
from sameas.cli.terminal import say, wants_readable_view
from sameas.clustering.domains.records.result import Clustering
from sameas.clustering.results.result import Result
from sameas.formats.storage.files import atomic_output
from sameas.formats.tables.io import write_table, write_together
from sameas.runtime.progress import task


def deliver(result: Result, files: TableFiles, outputs: Outputs, explain: tuple[str, str] | None, quiet: bool) -> None:
    explanation = result.explain(*explain) if explain else None
    wants_rows = not (outputs.rows or outputs.bibliography or explain)
    is_shown = wants_rows and wants_readable_view()
    if not quiet:
        cluster_view.say_columns(result.found)
    tables = {outputs.rows: result.table} if outputs.rows else {}
    if outputs.merged:
        tables[outputs.merged] = result.merged(**outputs.merging)
    if outputs.doubtful:
        tables[outputs.doubtful] = result.doubtful()
    if wants_rows and not is_shown:
        write_table(result.table, None, outputs.guard_formulas)
    with task("Writing"):
        write_together(tables, outputs.guard_formulas)
    _write_others(result, files, outputs)
    if explanation:
        cluster_view.show_explanation(explanation)
    elif is_shown:
        _view(result).show_clusters(result)


def say_summary(result: Result, outputs: Outputs) -> None:
    if in_doubt := _view(result).say_totals(result):
        say(in_doubt + ("" if outputs.doubtful else " --doubtful FILE lists them; --explain ID ID gives reasons."))
    if result.update:
        cluster_view.say_update(result.update)
    if outputs.paths:
        say(f"Wrote {', '.join(map(str, outputs.paths))}.")


def _view(result: Result) -> Any:
    return cluster_view if isinstance(result, Clustering) else authors_view


def _write_others(result: Result, files: TableFiles, outputs: Outputs) -> None:
    if outputs.bibliography:
        from sameas.cli.clustering.bibliography import write_bibliography

        write_bibliography(result, files, outputs.bibliography, outputs.key_map, outputs.guard_formulas)
    if outputs.summary:
        result.save_html(outputs.summary)
    if outputs.model:
        result.save_model(outputs.model)
    if outputs.report:
        with atomic_output(outputs.report) as stream:
            stream.write(json.dumps(_report(result), indent=2, ensure_ascii=False).encode() + b"\n")


def _report(result: Any) -> dict[str, Any]:
    rows, clusters, sampler = len(result.clusters), len(np.unique(result.clusters)), asdict(result.report)
    if isinstance(result, Clustering):
        model, sampler["trace"] = result.found.fitted.model, result.report.trace.tolist()
        columns = [{"columns": columns, "kind": kind.name} for columns, kind in model.fields]
        about: dict[str, Any] = {"rows": rows, "clusters": clusters, "entity": model.entity, "columns": columns}
        about["ignored"] = result.found.fitted.ignored
    else:
        del sampler["trace"]  # those of different rounds do not add up
        about = {"mentions": rows, "people": clusters, "columns": result.found.collection.columns.used}
    return about | {"update": result.update and asdict(result.update), "sampler": sampler}
