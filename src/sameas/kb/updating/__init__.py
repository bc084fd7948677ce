"""Changing a KB without building it again: a new overlay from the old one and the changes."""

import copy
import dataclasses
import shutil
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sameas.errors import SameasError
from sameas.formats.options import ReadOptions
from sameas.kb.building.inputs import Inputs
from sameas.kb.building.replacing import check_copy
from sameas.kb.sources.options import Options, several
from sameas.kb.store import checksums, folder
from sameas.kb.store.meanings import ADDED, Meanings, quantised
from sameas.kb.store.overlay import Overlay
from sameas.kb.store.snapshot import Snapshot
from sameas.kb.updating import edges, entities, names, words
from sameas.kb.updating.changes import Changes, read_changes, without_dangling_rows
from sameas.kb.updating.edit import Edit
from sameas.kb.workspace import Workspace
from sameas.runtime.parallel import thread_count
from sameas.runtime.progress import task


def update(
    source: Path,
    target: Path,
    sources: Sequence[Any] = (),
    remove: str | Iterable[str] = (),
    languages: str | Iterable[str] = (),
    read_options: ReadOptions | None = None,
    replace: bool = False,
) -> dict[str, int]:
    """Write the KB in `source`, as changed, to `target`, which may be the same folder. Returns how much changed."""
    options = Options(several(languages), reading=read_options or ReadOptions(), updating=True)
    in_place = target.exists() and source.exists() and target.samefile(source)
    with folder.write_lock(target):
        work = target / folder.UPDATE
        shutil.rmtree(work, ignore_errors=True)
        (work / "overlay").mkdir(parents=True)
        try:
            workspace = Workspace(work, threads=thread_count(None))
            changes = read_changes(Inputs.of(sources), several(remove), workspace, options)
            # Opened under the lock, so that no other writer's update is lost.
            stored = folder.open_folder(source)
            edit = Edit(Overlay(stored.overlay.base, stored.overlay.parts), copy.deepcopy(stored.manifest), Counter())
            if any(vars(changes).values()):
                with task("Updating the KB"):
                    _apply(edit, without_dangling_rows(changes, edit.kb.ids, sources))
                    if stored.meanings:
                        _encode_new_keys(edit, stored.meanings)
                edit.facts["updates"] += 1
            elif in_place:
                return {}
            edit.overlay.save(work / "overlay")
            layers = {"overlay": work / "overlay" if edit.overlay.parts else None}
            if not in_place and not replace:
                files = stored.manifest["files"] | {"overlay": checksums.listing(work / "overlay")}
                check_copy(target, edit.facts | {"files": files})
            if not in_place:
                layers["base"] = _copy_base(stored, work / "base")
            folder.publish(target, edit.facts, **layers)
        finally:
            shutil.rmtree(work, ignore_errors=True)
    return {what: int(count) for what, count in edit.done.items() if count}


def hiding(stored: Snapshot, ids: Sequence[str], textless: Sequence[str]) -> Snapshot:
    """A view of a KB without updates, in which no name leads to the `ids`, and the `textless` have no words."""
    before, overlay = stored.segment, Overlay(stored.segment, {})
    gone, bare = (np.array([before.ids[id] for id in some if id in before.ids], np.int64) for some in (ids, textless))
    edit, nothing = Edit(overlay, copy.deepcopy(stored.manifest), Counter()), np.zeros(0, np.int64)
    names.change(edit, Changes(*([] for _ in Changes.__annotations__)), before, gone, nothing, nothing)
    overlay.set_keys("ids", [], frozenset(gone.tolist()))
    for bags in ("text_words", "text_odds"):
        overlay.clear_rows(f"{bags}.first", bare)
    return dataclasses.replace(stored, overlay=overlay, segment=overlay.segment())


def _copy_base(stored: Snapshot, target: Path) -> Path:
    target.mkdir()
    with task("Copying the KB"):
        for name in stored.manifest["files"]["base"]:
            shutil.copyfile(stored.folder / stored.manifest["base"] / name, target / name)
        if checksums.listing(target) != stored.manifest["files"]["base"]:
            raise SameasError(f"{stored.folder}: this KB is damaged. `sameas kb check` says where.")
    return target


def _encode_new_keys(edit: Edit, meanings: Meanings) -> None:
    """A key keeps its number for good, so one that is removed keeps its vector too."""
    if new := edit.overlay.keys("names.keys").added_keys()[len(meanings.added) :]:
        edit.overlay.parts[ADDED] = np.concatenate([meanings.added, quantised(meanings.encoder.encode(new, None))])


def _apply(edit: Edit, changes: Changes) -> None:
    before = edit.kb
    gone, changed = entities.change(edit, changes)
    ends = edges.change(edit, changes, before, gone)
    rated = entities.fill_popularity(edit, changed, ends)
    names.change(edit, changes, before, gone, changed, rated)
    words.change(edit, changes, before, gone, changed, np.union1d(ends, changed))
