"""Rows of any table, as the pipeline takes them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from sameas.clustering.columns.entities import Entity
from sameas.clustering.columns.fields import Field
from sameas.clustering.columns.kinds.general import KEY
from sameas.clustering.columns.kinds.kind import Kind
from sameas.clustering.columns.selection import read_fields, select_fields
from sameas.clustering.constraints.given import Links
from sameas.clustering.constraints.links import Constraints
from sameas.clustering.domain import TableDomain
from sameas.clustering.domains.records import state
from sameas.clustering.domains.records.found import FoundRecords
from sameas.clustering.domains.records.problem import MOST_HELD, Problem
from sameas.clustering.domains.records.reference import learn_to_match
from sameas.clustering.domains.records.result import Clustering
from sameas.clustering.domains.records.sampling import candidates_around, sample_clusters
from sameas.clustering.domains.records.stages import Candidates, Encoded, Fitted
from sameas.clustering.model.file import model_as_json
from sameas.clustering.model.learning import learn
from sameas.clustering.model.prior import Prior
from sameas.clustering.model.weights import Model
from sameas.clustering.rows import Rows, gather_rows, named_tables
from sameas.clustering.settings import Settings
from sameas.clustering.state.ledger import Identities
from sameas.clustering.state.store import Store
from sameas.clustering.state.stored import Revision, Stored
from sameas.formats.arrays import sorted_distinct
from sameas.formats.storage.files import StrPath
from sameas.formats.storage.versions import STATE
from sameas.formats.tables.io import as_arrow
from sameas.formats.tables.layout import find_column
from sameas.runtime.progress import notes
from sameas.text.encoder import Encoder


@dataclass(frozen=True)
class RecordOptions:
    """Those of `Clusterer`."""

    settings: Settings = Settings()
    model: Model | None = None
    id: str | None = None
    ignore: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    entity: Entity | None = None
    distinct_within: str | None = None
    encoder: Encoder | None = None
    prior: Prior | None = None
    """In place of the built-in one, for measuring with a prior that has not seen the table."""

    def domain(self, tables: Any) -> "RecordDomain":
        named = named_tables(tables)
        rows = gather_rows({name: as_arrow(table, self.id or "id") for name, table in named.items()}, self.id)
        return RecordDomain(rows, self, next(iter(named.values())), rows_are_original=len(named) == 1)


@dataclass(eq=False)
class RecordDomain(TableDomain[Clustering]):
    rows: Rows
    options: RecordOptions
    original: Any = None
    rows_are_original: bool = False
    start: state.Start | None = None
    """What the last run found, if only the rows that have changed since are to be clustered."""
    listed_from: int | None = None
    """The first row of the reference list, if the rows before it are matched to one."""

    noun, how_to_keep, state_format, result = "row", "Pass --add to keep them", STATE, Clustering

    def __post_init__(self) -> None:
        rows, options = self.rows, self.options
        if options.distinct_within:
            self.source_column = rows.column_name(options.distinct_within, "to keep rows apart by")
        ignored = [rows.column_name(name, "to ignore") for name in options.ignore]
        named = (*ignored, rows.id_column, find_column(rows.columns, "id"), self.source_column)
        self.left_out = {part for name in named if name for part in rows.parts_of(name)} | rows.earlier_results
        """The columns that are no evidence."""
        self.kinds = {rows.column_name(name, f"to read as {kind}"): kind for name, kind in options.kinds.items()}
        self.kinds |= {rows.column_name(name, "to use as a key"): KEY for name in options.keys}

    def __len__(self) -> int:
        return len(self.rows)

    def encode(self, constraints: Constraints) -> Encoded:
        rows = self.rows
        by_file = len(rows.file_names) > 1 and np.array_equal(constraints.source, sorted_distinct(rows.files)[1])
        fields, about, ignored = self.read_columns(rows, by_file)
        problem = Problem(fields, constraints, self.options.settings.threads)
        return Encoded(problem, about, ignored)

    def read_columns(self, rows: Rows, across_files: bool) -> tuple[list[Field], Model | Entity, dict[str, str]]:
        """The fields, the model or else what a row is, and the ignored columns. On Spark, `rows` are a sample."""
        threads = self.options.settings.threads
        if (model := self.start.model if self.start else self.options.model) is None:
            selection = select_fields(rows, self.left_out, self.kinds, self.options.entity, across_files, threads)
            return selection.fields, selection.entity, selection.ignored
        model = model.without(self.left_out)
        fields = read_fields(rows, model.fields, threads)
        used = {*self.left_out, *rows.read_by(field.columns for field in fields)}
        return fields, model, {name: "not in the model" for name in rows.columns if name not in used}

    def fit(self, encoded: Encoded) -> Fitted:
        problem, model, ignored = encoded
        neighbours = None
        if not isinstance(model, Model) and problem.count > MOST_HELD and self.listed_from is None:
            model = learn(problem.observed_in_sample(model, MOST_HELD // 2), self.options.prior)
        if not isinstance(model, Model):
            observed = problem.observed(model)
            prior, neighbours = self.options.prior, observed.pairs
            if self.listed_from is None:
                model = learn(observed, prior)
            else:
                model = learn_to_match(problem, observed, prior, np.arange(len(self.rows)) >= self.listed_from)
        fitted = Fitted(problem, model, model.scorer(self.options.settings.strictness), ignored, neighbours)
        if self.options.encoder is None:
            return fitted
        from sameas.clustering.domains.records.meanings import with_meanings

        return with_meanings(fitted, self.options.encoder)

    def block(self, fitted: Fitted) -> Candidates:
        if self.start:
            return candidates_around(fitted, self.start.clusters, self.start.touched)
        return Candidates(fitted.problem.plausible_pairs(fitted.scorer, fitted.neighbours))

    def sample(self, fitted: Fitted, candidates: Candidates) -> FoundRecords:
        settings, fitted = self.options.settings, replace(fitted, neighbours=None)
        sampled = sample_clusters(fitted, candidates, settings)
        labels, confidence = self.start.revised(sampled) if self.start else (sampled.labels, sampled.confidence)
        return FoundRecords(
            labels, confidence, self.rows, self.original, self.rows_are_original, fitted, sampled, settings
        )

    def store(self, folder: StrPath) -> Store:
        from sameas.clustering.live.batch.store import RecordStore  # most runs have no state

        return RecordStore(folder)

    def compare(self, stored: Stored) -> Revision:
        evidence = [name for name in self.rows.columns if name not in self.left_out]
        return state.compare(self.rows, stored, [*evidence, *filter(None, [self.source_column])])

    def with_rows_of(self, stored: Stored) -> Self:
        return replace(self, rows=state.absent_rows(self.rows, stored) + self.rows, rows_are_original=False)

    def resumed(self, stored: Stored, revision: Revision, links: Links) -> Self:
        if why := state.why_start_again(self.rows, stored, self.fingerprint(links), self.options.model is None):
            notes.info("Resampling every row, because %s. Cluster ids are kept.", why)
            return self
        return replace(self, start=state.Start.of(stored, revision))

    def identities(self, found: Any) -> Identities:
        return state.identities_of(self.rows, found.fitted.model)

    def to_store(self, found: Any, links: Links) -> Stored:
        learnt_from = self.start.learnt_from if self.start else len(self.rows)
        return state.stored(found, links, self.fingerprint(links), learnt_from, self.source_column)

    def fingerprint(self, links: Links) -> str:
        """Of all that decides the clusters, apart from the rows and the seed. States hold it, so it must not change."""
        options = self.options
        choices = [
            options.model and model_as_json(options.model),
            sorted(self.left_out),
            self.source_column,
            options.keys,
            [given and sorted(given.rows()) for given in (links.must_link, links.cannot_link)],
            *sorted(f"{name}={kind}" for name, kind in options.kinds.items()),
            *filter(None, [options.entity, options.encoder and options.encoder.name]),
        ]
        return hashlib.sha256(json.dumps([*choices, float(options.settings.strictness)]).encode()).hexdigest()
