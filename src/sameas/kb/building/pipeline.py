"""A build from start to end: read the sources, train a linker, index them, publish."""

import gc
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.kb import TRAINERS
from sameas.kb.building.indexing import index, open_index, was_taken
from sameas.kb.building.inputs import Inputs, workspace_of
from sameas.kb.building.meanings import fingerprint, write_meanings
from sameas.kb.building.replacing import Recipe, check_nothing_lost
from sameas.kb.building.resuming import resumable
from sameas.kb.sources.options import Options
from sameas.kb.sources.tables.checks import check_references, check_repeats
from sameas.kb.store import folder
from sameas.kb.store.snapshot import Snapshot
from sameas.kb.workspace import Workspace
from sameas.runtime.progress import task
from sameas.text.encoder import Encoder


def build(
    inputs: Inputs,
    path: Path,
    options: Options,
    memory: int,
    threads: int,
    recipe: Recipe | None = None,
    former: Snapshot | None = None,
    encoder: Encoder | None = None,
) -> None:
    """The caller holds the `write_lock`. The work is done inside `path`, and kept there if the build is stopped.

    `former` is the KB now in `path`, if the new one must keep all that it holds.
    """
    workspace = Workspace(path / folder.BUILD, memory, threads)
    plan, indexing = f"{inputs.fingerprint()} {options!a}{fingerprint(encoder)}", workspace.folder / "index"
    with resumable(workspace.folder, plan, is_spent=was_taken(indexing)):
        inputs.extract(workspace, options)
        if inputs.tables:
            workspace.run("tables checked", lambda step: _check_tables(inputs, workspace, options))
        if former:
            workspace.run("nothing lost", lambda step: check_nothing_lost(path, former, workspace))
        indexed = cache(partial(index, workspace, indexing))
        linker = _train_linker(inputs, workspace, options, lambda: open_index(*indexed())) if options.train else None
        arrays, facts = indexed()
        if inputs.names() and not facts["counts"]["entities"]:
            raise _no_entities(inputs, options)
        facts |= {"skipped": workspace.skipped()[0], "updates": 0, "linker": linker} | (recipe.facts if recipe else {})
        if encoder:
            write_meanings(encoder, arrays, workspace)
            facts["encoder"] = encoder.name
        with task("Writing the KB"):
            folder.publish(path, facts, base=arrays, overlay=None)


def _check_tables(inputs: Inputs, workspace: Workspace, options: Options) -> None:
    with task("Checking the tables"), workspace.connect() as database:
        if not database.execute("FROM entities LIMIT 1").fetchall():
            raise _no_entities(inputs, options)
        check_repeats(database)
        check_references(database)


def _train_linker(
    inputs: Inputs, workspace: Workspace, options: Options, indexed: Callable[[], Snapshot]
) -> dict[str, Any] | None:
    """What the manifest says of the linker, or None if no source can train one."""
    for kind, trainer in TRAINERS.items():
        if kind in inputs.files:
            report = trainer(indexed, workspace_of(kind, workspace), options)
            gc.collect()  # Windows cannot move a folder whose files are still mapped
            return report
    return None


def _no_entities(inputs: Inputs, options: Options) -> SameasError:
    if options.types or options.languages:
        return SameasError(f"{inputs.names()}: there are no entities of these types and languages. Ask for others.")
    return SameasError(f"{inputs.names()}: there are no entities. Give a table with the columns id and name.")
