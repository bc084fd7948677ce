"""`sameas.evaluate`: tell documents from tables, and score either."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.evaluation.alignment import align
from sameas.evaluation.annotations import Annotations, read_annotations
from sameas.evaluation.bootstrap import difference, interval
from sameas.evaluation.causes import CLUSTER_CAUSES, LINK_CAUSES, link_errors, report_unsure_causes
from sameas.evaluation.links import link_measures, link_totals
from sameas.evaluation.measures import Scoring
from sameas.evaluation.rows import score_rows
from sameas.formats.corpora.options import CorpusOptions
from sameas.formats.corpora.reading import read_documents
from sameas.formats.corpora.recognition import corpus_kind
from sameas.formats.detection import JSON_SUFFIXES, as_ascii
from sameas.formats.storage.files import display_name, format_suffix, is_stream, read_bytes
from sameas.formats.tables.databases.places import DatabaseTable, located
from sameas.formats.tables.io import ReadOptions, as_arrow, read_table


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _holds_documents(source: Any) -> bool | None:
    """Whether a source holds documents rather than a table. None for an empty file, or a pipe."""
    if not _is_path(source):
        return not (hasattr(source, "__arrow_c_stream__") or hasattr(source, "columns"))
    if isinstance(source, DatabaseTable):
        return False
    if is_stream(source):
        return None
    if corpus_kind(head := read_bytes(source, 1 << 20)):
        return True
    if not (head := as_ascii(head).lstrip()):
        return None
    is_json = head.startswith(b"{") or format_suffix(source) in JSON_SUFFIXES
    return is_json and (b'"mentions"' in head or b'cluster"' not in head)


def _score_documents(sources: list[Any], names: list[str], encoding: str | None) -> list[Scoring]:
    def side(number: int) -> Annotations:
        source, others = sources[number], sources[:number] + sources[number + 1 :]
        options = CorpusOptions(texts=False, not_links=tuple(map(Path, filter(_is_path, others))), encoding=encoding)
        return read_annotations(read_documents(source, options) if _is_path(source) else source, names[number])

    gold, scorings = side(0), []
    for number in range(1, len(sources)):
        outcomes = align(gold, side(number))
        report_unsure_causes(outcomes, names[number])
        measures = link_measures(outcomes)
        causes = LINK_CAUSES + CLUSTER_CAUSES * bool(measures["nil_b_cubed"].counts.size)
        scorings.append(Scoring(link_totals(outcomes), measures, causes, link_errors(outcomes)))
    return scorings


def _score(sources: list[Any], id_column: str | None, options: ReadOptions | None) -> list[Scoring]:
    """Score each source against the first, which is the gold."""
    sources = list(map(located, sources))
    roles = zip(sources, ("gold", "predicted", "against"), strict=False)
    names = [display_name(source) if _is_path(source) else role for source, role in roles]
    if names.count(display_name("-")) > 1:
        raise SameasError("Only one of the files can be -, for standard input. Save the others as files.")
    kinds = [_holds_documents(source) for source in sources]
    if True in kinds and False in kinds:
        raise SameasError(
            f"{names[kinds.index(True)]} holds documents, but {names[kinds.index(False)]} is a table. Give two tables "
            "with the columns id and cluster, or two files of documents: JSON Lines, NIF, AIDA, or with tabs and no "
            "header, TAC links or neleval."
        )
    if True in kinds:
        return _score_documents(sources, names, options.encoding if options else None)
    gold, *tables = (
        read_table(source, options) if _is_path(source) else as_arrow(source, id_column or "id") for source in sources
    )
    return [score_rows(gold, table, (names[0], name), id_column) for table, name in zip(tables, names[1:], strict=True)]


def _report(scoring: Scoring, list_errors: bool, resamples: int, seed: int) -> dict[str, Any]:
    order = {cause: rank for rank, cause in enumerate(scoring.causes)}
    errors = sorted(scoring.errors, key=lambda error: order[error["cause"]]) if list_errors else scoring.errors
    counts = Counter(error["cause"] for error in errors)
    return {
        **scoring.totals,
        **{name: measure.value() for name, measure in scoring.measures.items()},
        "intervals": {name: interval(measure, resamples, seed) for name, measure in scoring.measures.items()},
        "causes": {cause: counts[cause] for cause in scoring.causes},
        **({"errors": errors} if list_errors else {}),
    }


def evaluate(
    gold: Any,
    predicted: Any,
    *,
    against: Any = None,
    errors: bool = False,
    resamples: int = 2000,
    seed: int = 0,
    id: str | None = None,
    read_options: ReadOptions | None = None,
) -> dict[str, Any]:
    """Score predictions against gold labels, which may cover only some rows or mentions.

    All are tables (paths, or pandas, Polars or Arrow tables with `id` and `cluster`), or all are documents (paths, or
    iterables of dicts). Tables give `b_cubed` and `pairwise`, each with `precision`, `recall` and `f1`. Documents give
    `in_kb_accuracy`, `overall_accuracy`, `end_to_end`, `nil`, `b_cubed_plus` and more. Scores are between 0 and 1, or
    None where there is nothing to score. `intervals` has their 95% intervals, and `causes` counts the errors.

    Args:
        against: a second system's predictions. The result gains its scores as `against`, and `differences`.
        errors: also list each error, as `errors`.
        resamples: how many times to resample, for intervals and p-values; 0 for neither.
        id: the column that identifies a row, if it is not called "id".
        read_options: how to read the files, if they are misread.
    """
    if resamples < 0:
        raise SameasError(f"The number of resamples cannot be {resamples}. Give 0 to go without intervals.")
    first, *others = _score([gold, predicted] if against is None else [gold, predicted, against], id, read_options)
    report = _report(first, errors, resamples, seed)
    for second in others:
        report["against"] = _report(second, False, resamples, seed)
        report["differences"] = {
            name: difference(measure, second.measures[name], resamples, seed)
            for name, measure in first.measures.items()
            if report[name] is not None and report["against"][name] is not None
        }
    return report
