"""From a workspace's tables to a KB's arrays. DuckDB joins and sorts; the rows then stream through in chunks."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sameas.kb.building.indexing import edges, entities, names, words
from sameas.kb.building.indexing.draft import Draft
from sameas.kb.store.overlay import Overlay
from sameas.kb.store.segment import Segment, load
from sameas.kb.store.snapshot import Snapshot
from sameas.kb.workspace import Workspace

_STAGES = (
    entities.assign_numbers,
    entities.merge_rows,
    edges.resolve_ids,
    edges.write_stated_graph,
    entities.write_popularity,
    names.fold_aliases,
    names.number_keys,
    names.write_postings,
    names.index_spellings,
    words.weigh_names,
    words.weigh_neighbours,
    words.weigh_texts,
    words.find_mentions,
    edges.add_mentions_to_graph,
)


def index(tables: Workspace, folder: Path, replaced: Mapping[str, str] | None = None) -> tuple[Path, dict[str, Any]]:
    """Write the arrays, and return their folder, inside `folder`, and the facts for the manifest.

    Stages that were finished before are skipped. `replaced` has queries to read in the place of some tables.
    """
    draft = Draft(tables, replace(tables, folder=folder, kind="index", rank=0), replaced or {})
    if not draft.folder.exists():
        shutil.rmtree(folder, ignore_errors=True)
        draft.folder.mkdir(parents=True)
    shutil.rmtree(folder / "scratch", ignore_errors=True)
    with draft.sharing_a_connection() as draft:
        for stage in _STAGES:
            name = f"{stage.__module__.rpartition('.')[2]}.{stage.__name__}"
            draft.facts.update(draft.work.run(name, partial(stage, draft)))
    facts = dict(draft.facts)
    counts = {name: facts.pop(name) for name in ("entities", "aliases", "links", "relations", "texts", "text_mentions")}
    return draft.folder, {"counts": counts} | facts


def open_index(arrays: Path, facts: dict[str, Any]) -> Snapshot:
    """What `index` made, as a KB that can be used before it is published."""
    base = load(Segment, arrays)
    return Snapshot(arrays, facts, Overlay(base, {}), base)


def draft_kb(workspace: Workspace, **replaced: str) -> Snapshot:
    """A KB that lasts as long as the build, with queries in the place of some tables. They may read the originals."""
    return open_index(*index(workspace, workspace.scratch(), replaced))
