"""An open review, in its own process: it clusters, answers the page, and saves each decision as it is made."""

import logging
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from sameas.clustering.constraints.decisions import Decision, Decisions, steps
from sameas.errors import SameasError
from sameas.formats.encodings import decode
from sameas.runtime.progress import displayed_by, notes, task
from sameas.server.messages import Refusal
from sameas.server.review import showing
from sameas.server.review.audit import Audit
from sameas.server.review.carrying import Import, earlier_review, own_decisions
from sameas.server.review.clusters import ReviewedClusters
from sameas.server.review.columns import columns
from sameas.server.review.downloads import download
from sameas.server.review.folder import Folder, Options, Run, Tuning
from sameas.server.review.stage import Stage
from sameas.server.review.tables import Tables
from sameas.text.messages import counted


class Session:
    def __init__(self, folder: Folder, stage: Stage, threads: int | None) -> None:
        self._folder, self._stage, self._threads = folder, stage, threads
        self._undone: list[list[Decision]] = []
        self._outcome: str | None = None

    def open(self, options: Options | None) -> None:
        """Resume the review. `options` come with an upload, and those that were set replace the stored ones."""
        folder = self._folder
        self._lock = folder.lock()
        run = Run(options=options) if options and not folder.run_file.exists() else folder.load_run()
        if options and (tuned := run.options.model_copy(update=options.tuning)) != run.options:
            run = Run(options=tuned, obeyed=run.obeyed)
        with self._reporting(run.options) as self._reading_notes, task("Reading"):
            self._tables = Tables(folder, run.options, self._threads)
            self._decisions = own_decisions(folder, self._tables)
        self._audit = Audit(folder.audit_file, self._decisions.digest)
        with self._reporting(run.options):
            is_new = not folder.decisions_file.exists()
            self._earlier = earlier_review(folder, run.options, self._decisions, self._tables) if is_new else None
        self._cluster(run)

    def run_again(self, retrain: bool, tuning: Tuning | None = None) -> None:
        """Cluster with every decision as a constraint; and with `retrain`, as a label too."""
        options, before = self._run.options.model_copy(update=dict(tuning or {})), self._clusters.numbers
        if retrain:
            if not self._decisions.made:
                raise SameasError("There are no decisions to learn from. Review some clusters first.")
            with self._reporting(options):
                self._tables.train(options, self._decisions, self._folder.model_file)
        self._cluster(Run(options=options, obeyed=len(self._decisions.made), is_trained=retrain))
        self._outcome = f"The run changed the clusters of {counted(_changed(before, self._clusters.numbers), 'row')}."

    def repeat_run(self) -> None:
        self._cluster(self._run)

    def catch_up(self) -> None:
        """Run again if answers about pairs contradict the clusters."""
        if not self._clusters.fits:
            self._cluster(self._run.model_copy(update={"obeyed": len(self._decisions.made)}))

    def check_decisions(self, content: bytes) -> dict[str, Any]:
        """How many decisions of a file would be added."""
        return self._import(content).described()

    def add_decisions(self, content: bytes) -> None:
        """Add those decisions of another review that fit, and run again. If that fails, nothing changes."""
        given = self._import(content)
        if not given.new:
            raise SameasError("The file holds no new decisions about these rows.")
        self._add(given, self._run)

    def carry_on(self) -> None:
        """Take the decisions and options of the earlier review."""
        if not self._earlier:
            raise SameasError("There is no earlier review of this table.")
        present, tuning = set(self._tables.rows.columns), self._earlier.options.tuning
        for option, column_of in (("ignore", str), ("kind", lambda text: text.rpartition("=")[0])):
            tuning[option] = [text for text in tuning.get(option, []) if column_of(text) in present]
        options = self._run.options.model_copy(update=tuning | self._run.options.tuning)
        given = self._earlier.decisions
        # Decisions that were made here meanwhile are the later ones.
        self._add(given, Run(options=options), [*given.fitting, *self._decisions.made])

    def summary(self) -> dict[str, Any]:
        made, outcome, self._outcome = self._decisions.made, self._outcome, None
        return {
            "revision": self._revision,
            "options": self._run.options.model_dump(),
            **showing.totals(self._clusters),
            "id_column": self._tables.id_column,
            "decisions": steps(made),
            "undone": len(self._undone),
            "obeyed": steps(made[: self._run.obeyed]),
            "trained": self._run.is_trained,
            "behind": not self._clusters.fits,
            "earlier": self._earlier and self._earlier.described(),
            "outcome": outcome,
            "warnings": list(dict.fromkeys(self._reading_notes + self._run_notes)),
        }

    def columns(self) -> dict[str, Any]:
        return columns(self._clusters.run.found, self._run.options, self._tables.id_column)

    def listing(self, show: str, search: str, offset: int, limit: int) -> dict[str, Any]:
        return showing.listing(self._clusters, show, search, offset, limit)

    def detail(self, row: int, also: list[int]) -> dict[str, Any]:
        self._check_rows(row, *also)
        return {"revision": self._revision} | showing.detail(self._clusters, row, also)

    def evidence(self, first: int, second: int) -> dict[str, Any]:
        self._check_rows(first, second)
        return showing.evidence(self._clusters, first, second)

    def decide(
        self, revision: str, action: str, row: int, chosen: list[int], then: Sequence[tuple[str, int, list[int]]] = ()
    ) -> dict[str, Any]:
        """`then` are further actions, each on the outcome of the last. All are kept or none, and one undo ends all."""
        self._check_revision(revision)
        made = list(self._decisions.made)
        try:
            for place, (verb, own, others) in enumerate([(action, row, chosen), *then]):
                self._check_rows(own, *others)
                made.append(self._clusters.decision(verb, own, others)._replace(continues=place > 0))
                self._clusters.apply(made[-1])
            self._save(made)
        except BaseException:
            self._clusters.replay(self._decisions.made, self._run.obeyed)
            raise
        self._undone = []
        return self.summary()

    def undo(self, revision: str) -> dict[str, Any]:
        """The answer names a `row` that the decision was about. If the run had obeyed it, that run is `stale`."""
        self._check_revision(revision)
        if not (made := self._decisions.made):
            raise Refusal(409, "There is no decision to undo.")
        kept = max((place for place, decision in enumerate(made) if not decision.continues), default=0)
        if is_stale := kept < self._run.obeyed:
            self._run.obeyed = kept
            self._folder.save_run(self._run)
        self._save(made[:kept])
        self._undone.append(made[kept:])
        return self._replayed(made[-1], is_stale)

    def redo(self, revision: str) -> dict[str, Any]:
        """As `undo`. The run is `stale` if it lacks the clusters that the decision was made on."""
        self._check_revision(revision)
        if not self._undone:
            raise Refusal(409, "There is no decision to redo.")
        self._save([*self._decisions.made, *self._undone[-1]])
        return self._replayed(self._undone.pop()[-1], is_stale=False)

    def audit(self, anew: bool = False) -> dict[str, Any]:
        if anew or self._audit.questions is None:
            self.catch_up()
            with self._reporting(self._run.options):
                self._audit.draw(self._clusters, seed=len(self._decisions.made))
            self._folder.make_private()
            self._revision = secrets.token_hex(8)
        return self.summary() | {"audit": self._audit.shown(self._clusters, self._decisions.made)}

    def answer(self, revision: str, question: int, is_same: bool | None) -> dict[str, Any]:
        """None skips the question."""
        self._check_revision(revision)
        if question >= len(questions := self._audit.questions or []):
            raise Refusal(404, "The audit has no such question.")
        if is_same is None:
            self._audit.skipped.add(question)
        else:
            decision = self._clusters.answer(questions[question].first, questions[question].second, is_same)
            self._save([*self._decisions.made, decision])
            self._clusters.apply(decision)
            self._undone = []
        return self.audit()

    def download(self, name: str) -> bytes:
        if name == "decisions.json":
            return self._decisions.encoded()
        if name.startswith("matched") and self._run.options.rows_are != "match":
            raise SameasError("This review does not match two tables.")
        self.catch_up()
        with self._reporting(self._run.options):
            return download(name, self._clusters, self._tables)

    def _replayed(self, last: Decision, is_stale: bool) -> dict[str, Any]:
        self._clusters.replay(self._decisions.made, self._run.obeyed)
        row = self._clusters.rows.find(last.names[0], "A decision")
        is_stale |= not self._clusters.fits and last.action != "answer"  # answers wait for the audit's end
        return self.summary() | {"action": last.action, "row": row, "stale": is_stale}

    def _import(self, content: bytes) -> Import:
        return Import.of(Decisions.parse(decode(content, "The file"), "The file"), self._decisions, self._tables)

    def _add(self, given: Import, run: Run, made: list[Decision] | None = None) -> None:
        made = made or [*self._decisions.made, *given.new]
        self._cluster(run.model_copy(update={"obeyed": len(made)}), made)
        self._earlier, self._undone = None, []
        if given.new:
            self._outcome = f"Added {steps(given.new):,} of {counted(steps(given.theirs.made), 'decision')}."

    def _cluster(self, run: Run, made: list[Decision] | None = None) -> None:
        """`made` replaces the decisions, once a run has obeyed it."""
        rows, made = self._tables.rows, made or self._decisions.made
        run = run.model_copy(update={"obeyed": min(run.obeyed, len(made)), "rows": len(rows), "columns": rows.columns})
        with self._reporting(run.options) as warnings:
            model = self._folder.model_file if run.is_trained else None
            result = self._tables.cluster(run.options, model, self._decisions.holding(made[: run.obeyed], rows))
            clusters = ReviewedClusters(result, made, run.obeyed)
            if not clusters.fits:  # other options, or another version of sameas, gave other clusters
                self._cluster(run.model_copy(update={"obeyed": len(made)}), made)
                return
            with task("Preparing the review"):  # compiles now what the first click would wait for
                showing.detail(clusters, 0, [])
                showing.evidence(clusters, 0, 0)
            if made is not self._decisions.made:
                self._save(made)
            self._folder.save_run(run)
        self._run, self._clusters, self._run_notes, self._revision = run, clusters, warnings, secrets.token_hex(8)

    def _save(self, made: list[Decision]) -> None:
        """On disk first, so that the page never shows a decision that a restart would lose."""
        decisions = self._decisions.holding(made, self._tables.rows)
        with self._reporting(self._run.options):
            decisions.save(self._folder.decisions_file)
        self._folder.make_private()
        self._decisions, self._revision = decisions, secrets.token_hex(8)

    def _check_revision(self, revision: str) -> None:
        if revision != self._revision:
            raise Refusal(409, "The review has changed since this was shown, perhaps in another tab. Look again.")

    def _check_rows(self, *rows: int) -> None:
        for row in rows:
            if not 0 <= row < len(self._tables.rows):
                raise Refusal(404, f"There is no row {row}. The table has {len(self._tables.rows):,}, counted from 0.")

    @contextmanager
    def _reporting(self, options: Options) -> Iterator[list[str]]:
        """Shows the stages, gathers warnings, and keeps the server's paths out of messages."""
        warnings: list[str] = []
        for_the_page = self._folder.for_the_page

        class Gather(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                warnings.append(for_the_page(record.getMessage(), options))

        notes.setLevel(logging.WARNING)
        notes.addHandler(handler := Gather())
        try:
            with displayed_by(self._stage.display):
                yield warnings
        except SameasError as error:
            error.args = (for_the_page(error, options),)
            raise
        finally:
            notes.removeHandler(handler)


def _changed(before: np.ndarray, after: np.ndarray) -> int:
    """How many rows now share a cluster with other rows than they did."""
    _, both, shared = np.unique(before.astype(np.int64) << 32 | after, return_inverse=True, return_counts=True)
    return int((shared[both] < np.maximum(np.bincount(before)[before], np.bincount(after)[after])).sum())
