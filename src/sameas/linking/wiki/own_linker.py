"""Training a linker on a wiki's own links."""

import gc
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from sameas.formats.documents.io import Document
from sameas.kb.building.indexing import DRAFT, shrink_draft
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.kb.sources.options import Options
from sameas.kb.store.folder import MODEL
from sameas.kb.store.snapshot import Snapshot
from sameas.kb.workspace import Step, Workspace
from sameas.linking.linker import linker_with
from sameas.linking.model.storage import load_model, save_model
from sameas.linking.model.weights import Model
from sameas.linking.training.counted import train_counted
from sameas.linking.training.labels import count_labels
from sameas.linking.wiki import held_out
from sameas.linking.wiki.prose import like_prose
from sameas.linking.wiki.report import compare
from sameas.runtime.progress import notes, task

_LEAST_PAGES, _LEAST_LINKS = 20, 200
_OWN_BYTES = 900 << 20
"""The memory in use before training: libraries, the draft, the pages, and on a first run the compiler."""

_NIL_SHARE = 0.3
"""The share of NIL mentions assumed for users' texts. A wiki seldom links to what it lacks, so its own is too low."""

_NAMES = {"in_kb": "links", "ambiguous": "ambiguous links", "nil": "names that the KB lacks"}


def train_own_linker(indexed: Callable[[], Snapshot], workspace: Workspace, options: Options) -> dict[str, Any] | None:
    """Write a model for the KB, and return how it did on pages that it never saw. None if it cannot learn."""
    if not workspace.is_done("linker"):
        trained = _train(indexed, workspace, options.seed)
        gc.collect()  # Windows cannot delete files that are still mapped
        shrink_draft(workspace)
        workspace.run("linker", partial(_keep, trained))
    shutil.rmtree(workspace.folder / DRAFT, ignore_errors=True)
    workspace.discard("sample_pages", f"{DRAFT}_*")
    if not (facts := workspace.facts("linker")):
        notes.info(
            "The wiki has too few links between its pages to train on, so the KB links with the built-in weights."
        )
        return None
    built, model = indexed(), load_model(workspace.step_folder("linker") / MODEL)
    memory = count_labels(built.segment, [], held_out.red_links(workspace, with_held=True))
    save_model(replace(model, memory=memory), built.folder / MODEL)
    results = [
        f"\n  {_NAMES[kind]} ({score['mentions']:,}): {score['accuracy']:.1%}; "
        f"the commonest sense gets {score['commonest_sense']:.1%}"
        for kind, score in facts["held_out"].items()
        if kind in _NAMES
    ]
    notes.info(
        f"Trained a linker on the wiki's links. Its accuracy on {facts['held_out_pages']:,} held-out pages:"
        + "".join(results)
    )
    return facts


def _train(indexed: Callable[[], Snapshot], workspace: Workspace, seed: int) -> tuple[Model, dict[str, Any]] | None:
    pages = held_out.pages(workspace)
    if not (pages["testing"] and _is_enough(pages["learning"])):
        return None
    kb = held_out.kb_without_them(workspace, indexed)
    learning, testing = _in_kb(kb, pages["learning"]), _in_kb(kb, pages["testing"])
    if not _is_enough(learning):
        return None
    documents, unknown = like_prose(learning, kb), held_out.red_links(workspace, with_held=False)
    # Training has three stages, and the memory that one frees is seldom returned to the system.
    room = min(workspace.memory // 6, (workspace.memory - _OWN_BYTES) // 3)
    model = train_counted(kb, documents, pages["cues"], unknown, _NIL_SHARE, room, seed)
    with task("Testing on held-out pages"):
        scores = compare(linker_with(kb, model), testing)
    return model, {"training_pages": len(learning), "held_out_pages": len(testing), "held_out": scores}


def _keep(trained: tuple[Model, dict[str, Any]] | None, step: Step) -> None:
    if trained:
        model, step.facts = trained
        save_model(replace(model, memory=None, training=model.training | step.facts), step.folder / MODEL)


def _is_enough(pages: list[Document]) -> bool:
    links = sum(mention["entity"] is not None for page in pages for mention in page["mentions"])
    return len(pages) >= _LEAST_PAGES and links >= _LEAST_LINKS


def _in_kb(kb: KnowledgeBase, documents: list[Document]) -> list[Document]:
    """With NIL for each entity that the KB lacks."""
    return [
        page | {"mentions": [m if m["entity"] in kb else m | {"entity": None} for m in page["mentions"]]}
        for page in documents
    ]
