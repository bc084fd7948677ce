"""A build from start to end: read the sources, index them, train a linker, publish."""

import gc
import hashlib
import shutil
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.kb.building.fingerprint import BUILDING, code_fingerprint
from sameas.kb.building.indexing import index
from sameas.kb.building.inputs import Inputs, workspace_of
from sameas.kb.building.replacing import Recipe, check_nothing_lost
from sameas.kb.building.workspace import Workspace
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.kb.sources import Options
from sameas.kb.sources.tables.checks import check_references, check_repeats
from sameas.kb.store import folder, segment
from sameas.kb.store.overlay import Overlay
from sameas.kb.store.segment import Segment
from sameas.kb.store.snapshot import Snapshot
from sameas.runtime.progress import notes, task

# Training stands above the KB, so it plugs in by name.
_TRAINER = "sameas.linking.wiki"
_WORTH_KEEPING = 16 << 20


def build(
    inputs: Inputs,
    path: Path,
    options: Options,
    memory: int,
    threads: int,
    train: bool,
    recipe: Recipe | None = None,
    former: Snapshot | None = None,
) -> None:
    """Only the `sole_writer` may call this. The work is done inside `path`, and kept there if the build is stopped.

    `former` is the KB in `path`, if it may be replaced only by one that loses nothing of it.
    """
    workspace = Workspace(path / folder.BUILD, memory, threads)
    _prepare(workspace.folder, f"{inputs.fingerprint()} {options!a} {code_fingerprint(*BUILDING)}")
    try:
        inputs.extract(workspace, options)
        if inputs.tables:
            with task("Checking the tables"), workspace.connect() as database:
                if not database.execute("FROM entities LIMIT 1").fetchall():
                    raise _no_entities(inputs, options)
                check_repeats(database)
                check_references(database)
        if former:
            check_nothing_lost(path, former, workspace)
        arrays, facts = index(workspace, workspace.folder / "index")
        if not facts["counts"]["entities"] and (inputs.tables or inputs.files):
            raise _no_entities(inputs, options)
        facts |= {"skipped": workspace.skipped()[0], "updates": 0, "linker": None} | (recipe.facts if recipe else {})
        (arrays / folder.MODEL).unlink(missing_ok=True)
        if train and "mediawiki" in inputs.files:
            facts["linker"] = _train(arrays, facts, workspace_of("mediawiki", workspace), options)
            gc.collect()  # Windows moves no folder whose files are still mapped
        with task("Writing the KB"):
            folder.publish(path, facts, base=arrays, overlay=None)
    except (SameasError, OSError):
        if sum(file.stat().st_size for file in workspace.folder.rglob("*") if file.is_file()) < _WORTH_KEEPING:
            _discard(workspace.folder)
        raise
    _discard(workspace.folder)


def _discard(work: Path) -> None:
    """The mark goes first, or a kill on the way would leave steps that seem finished and lack some of their rows."""
    with suppress(OSError):
        for mark in work.glob("plan-*"):
            mark.unlink()
        shutil.rmtree(work, ignore_errors=True)


def _prepare(work: Path, plan: str) -> None:
    """Keep what an earlier build of the same plan finished."""
    mark = work / f"plan-{hashlib.sha256(plan.encode()).hexdigest()[:24]}"
    if mark.exists():
        notes.info("Going on from where this build was stopped.")
        shutil.rmtree(work / "scratch", ignore_errors=True)
        return
    if work.exists():
        notes.info("Starting afresh: the unfinished build here had other sources or options.")
        _discard(work)
    work.mkdir()
    mark.touch()


def _no_entities(inputs: Inputs, options: Options) -> SameasError:
    if options.types or options.languages:
        return SameasError(f"{inputs.names()}: there are no entities of these types and languages. Ask for others.")
    return SameasError(f"{inputs.names()}: there are no entities. Give a table with the columns id and name.")


def _train(arrays: Path, facts: dict[str, Any], workspace: Workspace, options: Options) -> dict[str, Any] | None:
    return import_module(_TRAINER).train_own_linker(_opened(arrays, facts), workspace, options, arrays / folder.MODEL)


def draft_kb(workspace: Workspace, **replaced: str) -> KnowledgeBase:
    """A KB that lasts as long as the build, with queries in the place of some tables. They may read the originals."""
    return _opened(*index(workspace, workspace.scratch(), replaced))


def _opened(arrays: Path, facts: dict[str, Any]) -> KnowledgeBase:
    base = segment.load(Segment, arrays)
    return KnowledgeBase(Snapshot(arrays, facts, Overlay(base, {}), base))
