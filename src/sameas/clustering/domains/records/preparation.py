"""From rows to a problem and its model."""

from dataclasses import dataclass

import numpy as np

from sameas.clustering.columns.selection import Selection, read_fields, select_fields
from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domains.records.pairs import Pairs
from sameas.clustering.domains.records.problem import Problem
from sameas.clustering.job import Job
from sameas.clustering.model.learning import learn
from sameas.clustering.model.weights import Model
from sameas.clustering.rows import Rows
from sameas.formats.arrays import sorted_distinct


@dataclass(frozen=True)
class Prepared:
    """Rows that are ready to be sampled, and the model to score them with."""

    rows: Rows
    problem: Problem
    model: Model
    ignored: dict[str, str]
    """The columns that are no field of the model, and why."""

    @property
    def columns(self) -> list[tuple[str, ...]]:
        """For each of the model's fields, those that the rows have."""
        return [spec.columns for spec in self.problem.specs]


def prepare(job: Job, constraints: Constraints, model: Model | None) -> tuple[Prepared, Pairs | None]:
    """With no model, one is learnt; the neighbouring pairs that this took are returned so as not to be found twice."""
    rows, left_out, threads = job.rows, job.left_out, job.settings.threads
    if model is None:
        selection = select(job, constraints)
        problem = Problem(selection.fields, constraints, threads)
        table = problem.observed(selection.entity)
        return Prepared(rows, problem, learn(table, job.prior), selection.ignored), table.pairs
    model = model.without(left_out)
    fields = read_fields(rows, model.fields, threads)
    used = {*left_out, *(column for field in fields for column in field.columns)}
    ignored = {name: "not in the model" for name in rows.columns if name not in used}
    return Prepared(rows, Problem(fields, constraints, threads), model, ignored), None


def select(job: Job, constraints: Constraints) -> Selection:
    rows = job.rows
    across_files = len(rows.file_names) > 1 and np.array_equal(constraints.source, sorted_distinct(rows.files)[1])
    return select_fields(rows, job.left_out, job.given_kinds, job.entity, across_files, job.settings.threads)
