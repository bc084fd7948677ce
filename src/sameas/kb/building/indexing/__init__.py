"""From a workspace's tables to a KB's arrays. DuckDB joins and sorts; the rows then stream through in chunks."""

import shutil
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sameas.kb.building.indexing import edges, entities, names, words
from sameas.kb.building.indexing.draft import Draft
from sameas.kb.store.bags import Strings
from sameas.kb.store.left_out import load_left_out
from sameas.kb.store.overlay import Overlay
from sameas.kb.store.segment import Segment, load
from sameas.kb.store.snapshot import Snapshot
from sameas.kb.store.vocabulary import Vocabulary
from sameas.kb.workspace import Workspace

# Each stage, with the tables that no later one reads. The largest are spent while the arrays are still small.
_STAGES = {
    entities.assign_numbers: "",
    words.sort_counted_words: "given_words",
    entities.merge_rows: "given_entities",
    words.count_words: "own_runs",
    words.weigh_texts: "own_uses",
    edges.resolve_ids: "given_links given_mentions",
    edges.write_stated_graph: "",
    entities.write_popularity: "",
    names.fold_aliases: "given_aliases given_occurrences given_left_out own_ids",
    names.number_keys: "",
    names.write_left_out: "own_left_out",
    names.write_postings: "own_folded own_counted own_keys",
    names.index_spellings: "",
    words.weigh_names: "",
    words.weigh_neighbours: "",
    words.find_mentions: "own_texts",
    edges.add_mentions_to_graph: "own_edges",
}
DRAFT = "draft"


def index(tables: Workspace, folder: Path, prefix: str = "") -> tuple[Path, dict[str, Any]]:
    """Write the arrays, and return their folder, inside `folder`, and the facts for the manifest.

    Stages that were finished before are skipped. `prefix` is as for `Draft`.
    """
    draft = Draft(tables, replace(tables, folder=folder, kind="index", rank=0), prefix)
    if not draft.folder.exists():
        shutil.rmtree(folder, ignore_errors=True)
        draft.folder.mkdir(parents=True)
    shutil.rmtree(folder / "scratch", ignore_errors=True)
    with draft.sharing_a_connection() as draft:
        for stage, spent in _STAGES.items():
            name = f"{stage.__module__.rpartition('.')[2]}.{stage.__name__}"
            draft.facts.update(draft.work.run(name, partial(stage, draft)))
            for whose, _, table in (name.partition("_") for name in spent.split()):
                draft.work.discard(table) if whose == "own" else tables.discard(prefix + table)
            if prefix and stage is words.weigh_texts:  # only updates and people read these, and never a draft's
                draft.save("text_vocabulary", Vocabulary.total([]))
                draft.save("description", Strings.of([""] * draft.facts["entities"]))
    facts = dict(draft.facts)
    counts = {name: facts.pop(name) for name in ("entities", "aliases", "links", "relations", "texts", "text_mentions")}
    return draft.folder, {"counts": counts} | facts


def was_taken(folder: Path) -> bool:
    """Whether the arrays that `index` made in `folder` have been moved away. Their tables are spent by then."""
    return (folder / "steps").exists() and not (folder / "arrays").exists()


def open_index(arrays: Path, facts: dict[str, Any]) -> Snapshot:
    """What `index` made, as a KB that can be used before it is published."""
    base = load(Segment, arrays)
    return Snapshot(arrays, facts, Overlay(base, {}), base, left_out=load_left_out(arrays, facts))


def draft_kb(workspace: Workspace) -> Snapshot:
    """A KB to train on, for which the workspace's source gives `draft_aliases` and so on in the place of its tables."""
    return open_index(*index(workspace, workspace.folder / DRAFT, f"{DRAFT}_"))


def shrink_draft(workspace: Workspace) -> None:
    """Make room for the model. Of a draft, a resumed build can make only the spelling index again."""
    for step in workspace.folder.glob(f"{DRAFT}/steps/*.names.index_spellings"):
        step.rename(workspace.scratch() / "undone")
    for path in workspace.folder.glob(f"{DRAFT}/arrays/names.spellings.*"):
        with suppress(OSError):
            path.unlink()
