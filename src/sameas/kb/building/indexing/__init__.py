"""From a workspace's tables to a KB's arrays. DuckDB joins and sorts; the rows then stream through in short runs."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sameas.kb.building.indexing import edges, entities, names, words
from sameas.kb.building.indexing.draft import Draft
from sameas.kb.building.workspace import Workspace

_STAGES = (
    entities.number,
    entities.describe,
    edges.number,
    edges.connect,
    entities.rate,
    names.fold_aliases,
    names.number_keys,
    names.post,
    names.spell,
    words.of_names,
    words.of_neighbours,
    words.of_texts,
    words.find_mentions,
    edges.connect_mentions,
)


def index(tables: Workspace, folder: Path, replaced: Mapping[str, str] | None = None) -> tuple[Path, dict[str, Any]]:
    """The folder of the arrays, inside `folder`, and what the manifest says of them. It goes on from where it was.

    `replaced` has queries that stand in for tables.
    """
    draft = Draft(tables, replace(tables, folder=folder, kind="index", rank=0), replaced or {})
    if not draft.folder.exists():
        shutil.rmtree(folder, ignore_errors=True)
        draft.folder.mkdir(parents=True)
    shutil.rmtree(folder / "scratch", ignore_errors=True)
    with draft.ready() as draft:
        for stage in _STAGES:
            name = f"{stage.__module__.rpartition('.')[2]}.{stage.__name__}"
            if not draft.work.is_done(name):
                with draft.work.step(name) as step:
                    stage(draft, step)
            draft.facts.update(draft.work.facts(name))
    facts = dict(draft.facts)
    counts = {name: facts.pop(name) for name in ("entities", "aliases", "links", "relations", "texts", "text_mentions")}
    return draft.folder, {"counts": counts} | facts
