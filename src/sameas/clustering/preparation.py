"""From rows to a problem and its model."""

from dataclasses import dataclass, replace

import numpy as np

from sameas.clustering.columns import infer_fields, model_fields
from sameas.clustering.constraints import Constraints
from sameas.clustering.fields import Field, sorted_distinct
from sameas.clustering.job import Job
from sameas.clustering.kinds import Kind
from sameas.clustering.learning import learn
from sameas.clustering.model import Model
from sameas.clustering.pairs import Pairs
from sameas.clustering.problem import Problem
from sameas.clustering.rows import Rows
from sameas.clustering.starting_model import starting_model
from sameas.formats.layout import counted
from sameas.progress import notes

_NEARLY_UNIQUE = 0.9


@dataclass(frozen=True)
class Prepared:
    """Rows that are ready to be sampled, and the model to score them with."""

    rows: Rows
    problem: Problem
    model: Model
    learnt_share: float | None
    """How much of the model was learnt from these rows. None if it was given."""
    columns: list[tuple[str, ...]]
    """For each of the model's fields."""
    ignored: dict[str, str]
    """The other columns, and why."""


def prepare(job: Job, constraints: Constraints, model: Model | None) -> tuple[Prepared, Pairs | None]:
    """With no model, one is learnt; the neighbouring pairs that this took are returned so as not to be found twice."""
    rows, left_out, threads = job.rows, job.left_out, job.settings.threads
    pairs = learnt_share = None
    if model is None:
        inferred = infer_fields(rows, left_out, job.key_columns, _sources_are_files(rows, constraints), threads)
        fields = [field for field in inferred if len(field.values)]
        ignored = {field.columns[0]: field.why_ignored or "empty" for field in inferred if not len(field.values)}
        problem = Problem(fields, constraints, threads)
        pairs = problem.neighbouring_pairs()
        model, learnt_share = learn(starting_model(fields, problem.records), pairs, problem.sources)
        _warn_of_row_numbers(fields, model, pairs)
    else:
        model = model.without(left_out)
        fields = model_fields(rows, model, threads)
        used = {*left_out, *(column for field in fields for column in field.columns)}
        ignored = {name: "not in the model" for name in rows.columns if name not in used}
        problem = Problem(fields, constraints, threads)
    return Prepared(rows, problem, model, learnt_share, [field.columns for field in fields], ignored), pairs


def _sources_are_files(rows: Rows, constraints: Constraints) -> bool:
    return len(rows.file_names) > 1 and np.array_equal(constraints.source, sorted_distinct(rows.files)[1])


def _warn_of_row_numbers(fields: list[Field], model: Model, pairs: Pairs) -> None:
    """Account numbers that were taken for model numbers would otherwise hide every duplicate, and nobody would know."""
    for place, field in enumerate(fields):
        if field.kind is Kind.IDENTIFIER and len(field.values) > _NEARLY_UNIQUE * len(field.value_of_row):
            weights = model.weights * (np.arange(len(model.weights)) != place)[:, None]
            rules = tuple(rule for rule in model.rules if all(each.field != place for each in rule.conditions))
            matched = pairs.scores(model.scorer()) > 0
            held = int((~matched & (pairs.scores(replace(model, weights=weights, rules=rules).scorer()) > 0)).sum())
            if held > matched.sum():
                notes.warning(
                    'only column "%s" keeps %s of rows apart. If it just numbers the rows, pass it to --ignore.',
                    field.columns[0],
                    counted(held, "pair"),
                )
