"""An open review, in its own process: it clusters, answers the page, and saves each decision as it is made."""

import logging
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sameas.clustering.constraints.decisions import Decision, Decisions
from sameas.clustering.constraints.given import Links
from sameas.clustering.domains.authors.clusterer import AuthorClusterer
from sameas.clustering.domains.records.clusterer import Clusterer
from sameas.clustering.pipeline import clustering
from sameas.clustering.rows import gather_rows, is_filled
from sameas.errors import SameasError
from sameas.formats.arrays import from_numpy
from sameas.formats.encodings import decode
from sameas.formats.tables.io import with_columns, write_table
from sameas.formats.tables.layout import free_name
from sameas.runtime.progress import displayed_by, notes, task
from sameas.server.messages import Refusal
from sameas.server.review import showing
from sameas.server.review.clusters import ReviewedClusters
from sameas.server.review.folder import Folder, Options, Run
from sameas.server.review.stage import Stage


class Session:
    def __init__(self, folder: Folder, stage: Stage, threads: int | None) -> None:
        self._folder, self._stage, self._threads = folder, stage, threads

    def open(self, options: Options | None) -> None:
        """Resume the review. `options` come with an upload, and replace the stored ones."""
        folder = self._folder
        self._lock = folder.lock()
        run = Run(options=options) if options and not folder.run_file.exists() else folder.load_run()
        if options and options.model_dump(exclude={"name"}) != run.options.model_dump(exclude={"name"}):
            run = Run(options=options, obeyed=run.obeyed)
        with self._reporting(run.options) as self._reading_notes:
            with task("Reading"):
                self._table, self._id = _with_ids(_rows_to_review(folder, run.options), run.options)
            if folder.decisions_file.exists():
                self._decisions = replace(Decisions.of(folder.decisions_file), name="The decisions")
            else:
                self._decisions = Decisions.about(gather_rows({run.options.name: self._table}, self._id))
        self._cluster(run)

    def run_again(self, retrain: bool) -> None:
        """Cluster with every decision as a constraint; and with `retrain`, as a label too."""
        options = self._run.options
        if retrain:
            if not self._decisions.made:
                raise SameasError("There are no decisions to learn from. Review some clusters first.")
            with self._reporting(options):
                self._clusterer(options, None).fit({options.name: self._table}, self._decisions).save(
                    self._folder.model_file
                )
        self._cluster(Run(options=options, obeyed=len(self._decisions.made), is_trained=retrain))

    def repeat_run(self) -> None:
        self._cluster(self._run)

    def add_decisions(self, content: bytes) -> None:
        """Add the decisions of another review, and run again. If that fails, nothing changes."""
        name, ours = "The file", self._decisions
        theirs = Decisions.parse(decode(content, name), name)
        if self._id != self._run.options.id and theirs.digest != ours.digest:
            raise SameasError(
                "This table's ids repeat or are empty, so it can take only decisions that were made on the same rows."
            )
        with self._reporting(self._run.options) as warnings:
            given = theirs.within(self._clusters.rows)
        known = sum(1 for _ in takewhile(bool, map(eq, ours.made, given)))
        if known == len(given):
            raise SameasError(f"{name} holds no new decisions about these rows.")
        made = [*ours.made, *given[known:]]
        self._cluster(self._run.model_copy(update={"obeyed": len(made)}), made)
        self._run_notes += warnings

    def summary(self) -> dict[str, Any]:
        entity, compared, ignored = self._clusters.run.found.described()
        return {
            "revision": self._revision,
            "options": self._run.options.model_dump(),
            **showing.totals(self._clusters),
            "decisions": len(self._decisions.made),
            "obeyed": self._run.obeyed,
            "trained": self._run.is_trained,
            "entity": entity,
            "compared": compared,
            "ignored": [f"{name} ({why})" for name, why in ignored.items()],
            "warnings": self._reading_notes + self._run_notes,
        }

    def listing(self, show: str, search: str, offset: int, limit: int) -> dict[str, Any]:
        return showing.listing(self._clusters, show, search, offset, limit)

    def detail(self, row: int, also: list[int]) -> dict[str, Any]:
        self._check_rows(row, *also)
        return {"revision": self._revision} | showing.detail(self._clusters, row, also)

    def evidence(self, first: int, second: int) -> dict[str, Any]:
        self._check_rows(first, second)
        return showing.evidence(self._clusters, first, second)

    def decide(self, revision: str, action: str, row: int, chosen: list[int]) -> dict[str, Any]:
        self._check_revision(revision)
        self._check_rows(row, *chosen)
        decision = self._clusters.decision(action, row, chosen)
        self._save([*self._decisions.made, decision])
        self._clusters.apply(decision)
        return self.summary()

    def undo(self, revision: str) -> dict[str, Any]:
        """The answer names a `row` that the decision was about. If the run had obeyed it, that run is `stale`."""
        self._check_revision(revision)
        if not self._decisions.made:
            raise Refusal(409, "There is no decision to undo.")
        *kept, last = self._decisions.made
        if is_stale := len(kept) < self._run.obeyed:
            self._run.obeyed = len(kept)
            self._folder.save_run(self._run)
        self._save(kept)
        self._clusters.replay(kept, self._run.obeyed)
        row = self._clusters.rows.find(last.same[0], "A decision")
        return self.summary() | {"undone": last.action, "row": row, "stale": is_stale}

    def download(self, name: str) -> bytes:
        """`name` is one of those that the route allows."""
        if name == "decisions.json":
            return self._decisions.encoded()
        result, is_reviewed = self._clusters.result()
        with tempfile.TemporaryDirectory() as scratch, self._reporting(self._run.options):
            path = Path(scratch) / name
            try:
                if name == "model.json":
                    result.save_model(path)
                elif name == "summary.html":
                    result.save_html(path)
                elif path.stem == "merged":
                    write_table(result.merged(), path)
                else:
                    flags = {self._clusters.rows.free_name("reviewed"): from_numpy(is_reviewed)}
                    write_table(with_columns(result.table, flags), path)
            except SameasError as error:
                raise SameasError(str(error).replace(str(path), name)) from None
            return path.read_bytes()

    def _cluster(self, run: Run, made: list[Decision] | None = None) -> None:
        """`made` replaces the decisions, once a run has obeyed it."""
        made = made or self._decisions.made
        run = run.model_copy(update={"obeyed": min(run.obeyed, len(made)), "rows": len(self._table)})
        with self._reporting(run.options) as warnings:
            clusterer = self._clusterer(run.options, self._folder.model_file if run.is_trained else None)
            obeyed = replace(self._decisions, made=made[: run.obeyed])
            domain = clusterer.options.domain({run.options.name: self._table})
            with clustering(domain, Links(decisions=obeyed if obeyed.made else None)) as result:
                clusters = ReviewedClusters(result, made, run.obeyed)
            if not clusters.fits:  # other options, or another version of sameas, gave other clusters
                self._cluster(run.model_copy(update={"obeyed": len(made)}), made)
                return
            if len(self._table):
                with task("Preparing the review"):  # compiles now what the first click would wait for
                    showing.detail(clusters, 0, [])
                    showing.evidence(clusters, 0, 0)
            if made is not self._decisions.made:
                self._save(made)
            self._folder.save_run(run)
        self._run, self._clusters, self._run_notes, self._revision = run, clusters, warnings, secrets.token_hex(8)

    def _clusterer(self, options: Options, model: Path | None) -> Any:
        return (AuthorClusterer if options.rows_are == "authors" else Clusterer)(
            model,
            id=self._id,
            ignore=options.ignore,
            distinct_within=options.distinct_within,
            strictness=options.strictness,
            threads=self._threads,
        )

    def _save(self, made: list[Decision]) -> None:
        """On disk first, so that the page never shows a decision that a restart would lose."""
        decisions = replace(self._decisions, made=made)
        with self._reporting(self._run.options):
            decisions.save(self._folder.decisions_file)
        self._folder.make_private()
        self._decisions, self._revision = decisions, secrets.token_hex(8)

    def _check_revision(self, revision: str) -> None:
        if revision != self._revision:
            raise Refusal(409, "The review has changed since this was shown, perhaps in another tab. Look again.")

    def _check_rows(self, *rows: int) -> None:
        for row in rows:
            if not 0 <= row < len(self._table):
                raise Refusal(404, f"There is no row {row}. The table has {len(self._table):,}, counted from 0.")

    @contextmanager
    def _reporting(self, options: Options) -> Iterator[list[str]]:
        """Shows the stages, gathers warnings, and keeps the server's paths out of messages."""
        warnings: list[str] = []
        without_paths = self._folder.without_paths

        class Gather(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                warnings.append(without_paths(record.getMessage(), options))

        notes.setLevel(logging.WARNING)
        notes.addHandler(handler := Gather())
        try:
            with displayed_by(self._stage.display):
                yield warnings
        except SameasError as error:
            error.args = (without_paths(error, options),)
            raise
        finally:
            notes.removeHandler(handler)


def _rows_to_review(folder: Folder, options: Options) -> pa.Table:
    """For authors, papers become a row for each of their authors."""
    if options.rows_are == "records":
        return folder.read_table(options)
    sources = {options.name: folder.table_file(options)}
    return AuthorClusterer(id=options.id).options.domain(sources, options.reading).rows.table


def _with_ids(table: pa.Table, options: Options) -> tuple[pa.Table, str | None]:
    """Decisions name rows by id, so a table whose ids repeat or are missing gets a column of numbers."""
    rows = gather_rows({options.name: table}, options.id)
    if is_filled(rows.ids).all() and len(pc.unique(rows.ids)) == len(rows):
        return table, options.id
    if options.id:
        raise SameasError(f"{options.name}: some ids in {options.id!r} repeat or are empty. Name another column.")
    name = free_name("row", table.column_names)
    notes.warning(f"Some ids repeat or are empty, so rows are named by their numbers, in a new column {name!r}.")
    return with_columns(table, {name: from_numpy(np.arange(1, len(table) + 1))}), name
