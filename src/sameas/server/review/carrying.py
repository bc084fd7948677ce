"""Decisions that were made before: this review's own, those of a file, and those of an earlier version of the table."""

import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from operator import eq
from typing import Any

from sameas.clustering.constraints.decisions import Decision, Decisions, steps
from sameas.errors import SameasError
from sameas.server.messages import Refusal
from sameas.server.review.folder import Folder, Options, stored_reviews
from sameas.server.review.tables import Tables

_REVIEWS_SEARCHED = 20


def own_decisions(folder: Folder, tables: Tables) -> Decisions:
    """Those in the folder, in the names that the rows now have. A file of version 1 gains its fingerprints."""
    ours = Decisions.about(tables.rows, tables.id_column)
    if not folder.decisions_file.exists():
        return ours
    stored = replace(Decisions.of(folder.decisions_file), name="The decisions")
    if (stored.digest, stored.id_column, stored.columns) == (ours.digest, ours.id_column, ours.columns):
        return stored
    if not stored.fingerprints and stored.rows == ours.rows:  # it is the same file, even if it now reads differently
        stored = replace(stored, digest=ours.digest)
    ours = ours.holding(stored.within(tables.rows), tables.rows)
    if not (kept := folder.decisions_file.with_suffix(".before.json")).exists():
        shutil.copy(folder.decisions_file, kept)
    ours.save(folder.decisions_file)
    return ours


@dataclass(frozen=True)
class Import:
    """What another review's decisions come to here."""

    theirs: Decisions
    fitting: list[Decision]
    new: list[Decision]

    @classmethod
    def of(cls, theirs: Decisions, ours: Decisions, tables: Tables) -> "Import":
        fitting = theirs.renamed(theirs.find(tables.rows), tables.rows)
        known = sum(1 for _ in takewhile(bool, map(eq, ours.made, fitting)))
        return cls(theirs, fitting, fitting[known:])

    def described(self) -> dict[str, Any]:
        return {
            "of": steps(self.theirs.made),
            "fit": steps(self.fitting),
            "new": steps(self.new),
            "by_id_alone": not self.theirs.fingerprints and self.theirs.id_column is not None,
        }


@dataclass(frozen=True)
class Earlier:
    options: Options
    decisions: Import

    def described(self) -> dict[str, Any]:
        return {"name": self.options.title, "has_options": bool(self.options.tuning)} | self.decisions.described()


def earlier_review(folder: Folder, options: Options, ours: Decisions, tables: Tables) -> Earlier | None:
    """The latest other review that most of whose decisions fit; or else one that set options for these columns."""
    by_options = None
    for other in [each for each in stored_reviews(folder.path.parent) if each != folder][:_REVIEWS_SEARCHED]:
        with suppress(Refusal, SameasError, OSError):
            run = other.load_run()
            if run.options.rows_are != options.rows_are:
                continue
            theirs = Decisions.of(other.decisions_file) if other.decisions_file.exists() else ours
            if theirs.made and not theirs.fingerprints:
                old = Tables(other, run.options, 1)
                theirs = Decisions.about(old.rows, old.id_column).holding(theirs.within(old.rows), old.rows)
            found = Earlier(run.options, Import.of(theirs, ours, tables))
            if theirs.made and 2 * len(found.decisions.fitting) >= len(theirs.made):
                return found
            if run.columns == tables.rows.columns and run.options.tuning and not options.tuning:
                by_options = by_options or Earlier(run.options, Import(ours, [], []))
    return by_options
