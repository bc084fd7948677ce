"""Choosing the columns that are evidence, and reading each as its kind."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sameas.clustering.columns.entities import Entity, in_context, infer_entity, why_irrelevant, without_bystanders
from sameas.clustering.columns.fields import Column, Field
from sameas.clustering.columns.kinds.general import IGNORED
from sameas.clustering.columns.kinds.kind import Kind, Trait
from sameas.clustering.columns.layouts import joined_columns
from sameas.clustering.columns.pairing import files_with, in_one_file_only, paired_columns
from sameas.clustering.columns.recognition import recognise
from sameas.clustering.rows import Rows
from sameas.runtime.parallel import ordered_map
from sameas.runtime.progress import task


class FieldSpec(NamedTuple):
    columns: tuple[str, ...]
    kind: Kind


@dataclass(frozen=True)
class Selection:
    fields: list[Field]
    ignored: dict[str, str]
    """The other columns, and why."""
    entity: Entity


def select_fields(
    rows: Rows,
    left_out: Collection[str],
    given: Mapping[str, Kind],
    entity: Entity | None,
    across_files: bool,
    threads: int | None,
) -> Selection:
    """The kinds that are not `given`, and the entity unless it is, are worked out.

    across_files: rows meet only those of other files, so what one file alone has would just dilute the rest.
    """
    evidence = [name for name in rows.columns if name not in left_out]
    joined = joined_columns(rows, evidence, given)
    groups = joined + paired_columns(rows, [name for name in evidence if name not in rows.read_by(joined)], not joined)
    with task("Reading columns"):
        columns = list(ordered_map(lambda names: Column(names, rows.text(*names)), groups, threads))
        samples = [column.sample for column in columns]
        fixed = [next((given[name] for name in names if name in given), None) for names in groups]
        kinds = [kind or recognise(each.sample, each.names[0]) for kind, each in zip(fixed, columns, strict=True)]
        if entity is None:
            kinds = [kind or found for kind, found in zip(fixed, without_bystanders(kinds, samples), strict=True)]
        shown = infer_entity(kinds, samples)
        rows_are_events = shown is Entity.EVENT and entity is not None
        if shown is Entity.EVENT and across_files:
            # Orders that are matched to a list of customers are people, so what one file alone has is set aside.
            kept = [at for at, names in enumerate(groups) if len(files_with(rows, *names)) > 1]
            kept = sorted({*kept, *(at for at, kind in enumerate(kinds) if Trait.NAMING in kind.traits)})
            shown = infer_entity([kinds[at] for at in kept], [samples[at] for at in kept])
        entity = entity or shown
        kinds = [kind or found for kind, found in zip(fixed, in_context(kinds, samples, entity), strict=True)]

        def read(place: int) -> Field | str:
            if fixed[place] is IGNORED:
                return "as asked"
            if why := why_irrelevant(kinds[place], entity, rows_are_events and not fixed[place]):
                return why
            field = columns[place].read_as(kinds[place])
            if across_files and len(field.values) and in_one_file_only(rows, field, groups):
                return "in one file only"
            return field if len(field.values) else "empty"

        found = list(ordered_map(read, range(len(groups)), threads))
    ignored = {names[0]: why for names, why in zip(groups, found, strict=True) if isinstance(why, str)}
    return Selection([field for field in found if isinstance(field, Field)], ignored, entity)


def read_fields(rows: Rows, specs: Sequence[FieldSpec], threads: int | None) -> list[Field]:
    """The fields that a model names."""

    def read(spec: FieldSpec) -> Field:
        present = [name for name in spec.columns if rows.read_by([[name]]) <= set(rows.columns)]
        names = tuple(present or [rows.column_name(spec.columns[0], "for the model to compare")])
        return Column(names, rows.text(*names)).read_as(spec.kind)

    with task("Reading columns"):
        return list(ordered_map(read, specs, threads))
