"""What a user asked to have clustered, and how."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sameas.clustering.columns.entities import Entity
from sameas.clustering.columns.kinds.general import KEY
from sameas.clustering.columns.kinds.kind import Kind
from sameas.clustering.constraints.labels import Given, read_links
from sameas.clustering.constraints.links import Constraints, constrain
from sameas.clustering.domains.records.sampling import Settings
from sameas.clustering.model.file import model_as_json
from sameas.clustering.model.prior import Prior
from sameas.clustering.model.weights import Model
from sameas.clustering.rows import Rows
from sameas.formats.tables.layout import find_column


@dataclass(frozen=True)
class Job:
    rows: Rows
    original: Any
    """The first table as the user gave it."""
    model: Model | None
    ignore: list[str]
    keys: list[str]
    kinds: Mapping[str, Kind]
    entity: Entity | None
    distinct_within: str | None
    must_link: Given | None
    cannot_link: Given | None
    settings: Settings
    prior: Prior | None = None
    """In place of the built-in one."""

    @property
    def source_column(self) -> str | None:
        return self.distinct_within and self.rows.column_name(self.distinct_within, "to keep rows apart by")

    @property
    def given_kinds(self) -> dict[str, Kind]:
        kinds = {self.rows.column_name(name, f"to read as {kind}"): kind for name, kind in self.kinds.items()}
        return kinds | {self.rows.column_name(name, "to use as a key"): KEY for name in self.keys}

    @property
    def left_out(self) -> set[str]:
        ignored = [self.rows.column_name(name, "to ignore") for name in self.ignore]
        named = (*ignored, self.rows.id_column, find_column(self.rows.columns, "id"), self.source_column)
        return {part for name in named if name for part in self.rows.parts_of(name)} | _earlier_results(self.rows)

    def constraints(self) -> Constraints:
        links = read_links(self.must_link, self.rows, True), read_links(self.cannot_link, self.rows, False)
        return constrain(self.rows, self.source_column, *links)

    def fingerprint(self) -> str:
        """Of all that decides the clusters, apart from the rows and the seed."""
        links = [given and sorted(given.rows()) for given in (self.must_link, self.cannot_link)]
        choices = [
            self.model and model_as_json(self.model),
            sorted(self.left_out),
            self.source_column,
            self.keys,
            links,
            *sorted(f"{name}={kind}" for name, kind in self.kinds.items()),
            *filter(None, [self.entity]),
        ]
        return hashlib.sha256(json.dumps([*choices, float(self.settings.strictness)]).encode()).hexdigest()


def _earlier_results(rows: Rows) -> set[str]:
    """The columns that sameas added, if the input is its own output."""
    names = {name: re.sub("^(sameas_)+", "", name) for name in rows.columns}
    if not {"cluster", "confidence"} <= set(names.values()):
        return set()
    added = ("cluster", "confidence", "alternative", "alternative_probability", "file", "id")
    return {name for name, plain in names.items() if plain in added}
