"""An audit in two calls: one draws the questions, and one reads the answers."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from sameas.clustering.audit.estimates import Quality, estimate_quality
from sameas.clustering.audit.questionnaire import questionnaire, read_answers
from sameas.clustering.audit.sample import QUESTIONS, STRATA, Population
from sameas.clustering.constraints.given import Links
from sameas.clustering.constraints.labels import Given, as_given
from sameas.clustering.domains.records.clusterer import Clusterer
from sameas.clustering.domains.records.domain import RecordOptions
from sameas.clustering.rows import Rows, is_filled
from sameas.errors import SameasError
from sameas.formats.arrays import sorted_distinct
from sameas.formats.tables.io import like
from sameas.runtime.progress import notes


def audit(tables: Any = None, *, answers: Any = None, questions: int = QUESTIONS, **options: Any) -> Any:
    """Measure a clustering without gold labels.

    With `tables`, gives a table of pairs in whose column `match` to write yes or no. The clusters are those of the
    column `cluster`; without one, the rows are clustered first. The options are those of `Clusterer`.

    With that table or its path as `answers`, gives a dict. Its `precision` and `recall` each have an `estimate` and
    a 95% interval from `low` to `high`, or are None while answers are too few. `limits` says what they cannot show.
    """
    if (tables is None) == (answers is None):
        raise SameasError("Give either the rows to draw questions from, or the answers.")
    if answers is None:
        return draw_questionnaire(tables, Clusterer(**options).options, questions)
    return as_dict(estimate_quality(read_answers(as_given(answers, "answers"))))


def as_dict(quality: Quality) -> dict[str, Any]:
    shares = {name: share and share._asdict() for name, share in zip(quality._fields, quality[:2], strict=False)}
    return quality._asdict() | shares | {"limits": quality.limits()}


def draw_questionnaire(tables: Any, options: RecordOptions, count: int) -> Any:
    if count < 2 * STRATA:
        raise SameasError(f"An audit needs at least {2 * STRATA} questions, not {count}. Ask for more.")
    domain = options.domain(tables)
    if Given("", domain.rows.table).is_audit:
        raise SameasError(f"{domain.rows.described}: these are an audit's questions. Give them as --answers.")
    if column := _latest(domain.rows, "cluster"):
        results = [name for name in (column, _latest(domain.rows, "confidence")) if name]
        rows = _named_as_before(domain.rows)
        domain = replace(domain, rows=rows, options=replace(options, ignore=[*options.ignore, *results]))
    fitted = domain.fit(domain.encode(Links().constraints(domain)))
    if column:
        notes.info("Auditing the clusters in the column %r.", column)
        texts = pc.utf8_trim_whitespace(domain.rows.text(column))
        clusters = np.where(is_filled(texts), sorted_distinct(texts)[1], len(texts) + np.arange(len(texts)))
    else:
        notes.info("There is no column 'cluster', so the rows are clustered first.")
        clusters = domain.sample(fitted, domain.block(fitted)).labels
    drawn = Population(fitted, clusters).draw(count, options.settings.seed)
    shown = [name for name in domain.rows.columns if name != domain.rows.id_column and not _is_result(name)]
    return like(domain.original, questionnaire(drawn, domain.rows, shown))


def _plain(name: str) -> str:
    return re.sub("^(sameas_)+", "", name.strip().casefold())


def _is_result(name: str) -> bool:
    return _plain(name) in ("cluster", "confidence")


def _latest(rows: Rows, name: str) -> str | None:
    """The column that the last run added under this name, which had a prefix if the name was taken."""
    return max((column for column in rows.table.column_names if _plain(column) == name), key=len, default=None)


def _named_as_before(rows: Rows) -> Rows:
    """In the output for several files, rows get back the names FILE:ID by which labels know them."""
    files = _latest(rows, "file")
    return replace(rows, files=rows.text(files)) if files and len(pc.unique(rows.ids)) < len(rows) else rows
