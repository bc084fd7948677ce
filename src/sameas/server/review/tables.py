"""A review's tables: reading them, naming their rows, and taking them through the pipeline."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.columns.fields import Column
from sameas.clustering.columns.kinds.events import EVENT_NUMBER
from sameas.clustering.columns.kinds.general import RUNNING_NUMBER
from sameas.clustering.columns.recognition import recognise
from sameas.clustering.constraints.decisions import Decisions
from sameas.clustering.constraints.fingerprints import named_by
from sameas.clustering.constraints.given import Links
from sameas.clustering.domains.authors.clusterer import AuthorClusterer
from sameas.clustering.domains.records.clusterer import Clusterer
from sameas.clustering.model.file import save_model
from sameas.clustering.model.teaching import train_on_review
from sameas.clustering.pipeline import clustering
from sameas.clustering.results.result import Result
from sameas.clustering.rows import Rows, gather_rows, is_filled
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy, to_numpy
from sameas.formats.detection import Format, file_format
from sameas.formats.tables.io import read_file, text_column, with_columns
from sameas.formats.tables.layout import free_name
from sameas.runtime.progress import notes
from sameas.server.review.folder import Folder, Options
from sameas.server.review.matches import matches_as_clusters

_SENTENCE = r"( \p{Ll}+){2}.* \pL*\p{Ll}{3}[.!?]$"


class Tables:
    def __init__(self, folder: Folder, options: Options, threads: int | None) -> None:
        self._threads, self._id = threads, options.id
        self.named: dict[str, Any] = folder.table_files(options)
        """Tables by name. Authors are read from their files, as the command reads them."""
        if options.rows_are == "authors":
            rows = AuthorClusterer(id=options.id).options.domain(self.named, options.reading).rows
            if not len(rows):
                raise SameasError(f"{rows.described}: there are no authors to tell apart.")
        else:
            self.named = {name: _read(name, path, options) for name, path in self.named.items()}
            rows = gather_rows(self.named, options.id)
        if not _are_ids(rows):
            rows = self._numbered(rows)
        self.id_column = rows.id_column or (None if options.rows_are == "authors" else _likely_id(rows))
        self.rows = named_by(rows, self.id_column)

    def cluster(self, options: Options, model: Path | None, decisions: Decisions) -> Result:
        chosen, links = self._clusterer(options, model).options, Links(decisions=decisions if decisions.made else None)
        if options.rows_are == "match":
            return matches_as_clusters(chosen, self.named, self.rows, links)
        if options.rows_are == "authors":
            domain = chosen.domain(self.named, options.reading)
        else:
            domain = replace(chosen.domain(self.named), rows=self.rows)
        with clustering(domain, links) as result:
            return result

    def train(self, options: Options, decisions: Decisions, model: Path) -> None:
        if options.rows_are == "authors":
            self._clusterer(options, None).fit(self.named, decisions, read_options=options.reading).save(model)
        else:
            obeying: Any = self.cluster(options, None, decisions)
            labels = decisions.as_labels(self.rows)
            save_model(train_on_review(obeying.found.fitted, self.rows, labels, obeying.clusters), model)

    def _clusterer(self, options: Options, model: Path | None) -> Any:
        shared = options.model_dump(include={"ignore", "distinct_within", "strictness"})
        shared |= {"id": self._id, "threads": self._threads}
        if options.rows_are == "authors":
            return AuthorClusterer(model, **shared)
        return Clusterer(model, **shared) if model else Clusterer(entity=options.entity, kind=options.kind, **shared)

    def _numbered(self, rows: Rows) -> Rows:
        """Decisions name rows, so tables whose ids repeat or are missing get a column of numbers."""
        if self._id:
            raise SameasError(f"{rows.described}: some ids in {self._id!r} repeat or are empty. Name another column.")
        self._id = free_name("row", rows.table.column_names)
        notes.warning(
            f"Some ids repeat or are empty, so rows are named by their numbers, in a new column {self._id!r}."
        )
        for name, table in self.named.items():
            if not isinstance(table, pa.Table):
                table = rows.table.filter(pc.equal(rows.files, name))
            self.named[name] = with_columns(table, {self._id: from_numpy(np.arange(1, len(table) + 1))})
        return gather_rows(self.named, self._id)


def _read(name: str, path: Path, options: Options) -> pa.Table:
    table = read_file(path, options.reading)
    is_said_to_be_table = path.suffix or options.separator or options.header_row is not None
    if not is_said_to_be_table and file_format(path) is Format.DELIMITED and _is_running_text(table):
        raise SameasError(
            f"{name}: this is text, not a table. To find the names in it, use Link. If it is a table, give --separator."
        )
    if not len(table):
        raise SameasError(f"{name}: there are no rows, only one line, which was taken for the column names.")
    return table


def _is_running_text(table: pa.Table) -> bool:
    """Whether most lines are sentences, or lack the commas that were taken for separators."""
    first, *others = map(text_column, table.columns)
    sentences = to_numpy(pc.match_substring_regex(first, _SENTENCE)).sum()
    return 2 * sentences > len(table) or 2 * sum(is_filled(texts).sum() for texts in others) < len(others) * len(table)


def _are_ids(rows: Rows) -> bool:
    return bool(is_filled(rows.ids).all()) and len(pc.unique(rows.qualified_ids)) == len(rows)


def _likely_id(rows: Rows) -> str | None:
    """The first column that gives each row a code of its own, such as "Customer ID". It only names the rows."""
    first_file = pc.equal(rows.files, rows.files[0])
    for name in rows.columns:
        if name in rows.earlier_results or not _are_ids(named := named_by(rows, name)):
            continue
        if recognise(Column((name,), named.ids.filter(first_file)).sample, name) in (RUNNING_NUMBER, EVENT_NUMBER):
            return name
    return None
