"""Training a linker on a wiki's own links."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from sameas.formats.documents.io import Document
from sameas.kb.building.indexing import draft_kb
from sameas.kb.knowledge_base import KnowledgeBase, kb_of
from sameas.kb.sources.mediawiki.tables import write_counts
from sameas.kb.sources.options import Options
from sameas.kb.store.snapshot import Snapshot
from sameas.kb.workspace import Workspace
from sameas.linking.linker import linker_with
from sameas.linking.model.storage import save_model
from sameas.linking.training.counted import train_counted
from sameas.linking.training.labels import count_labels
from sameas.linking.wiki.held_out import Split
from sameas.linking.wiki.prose import like_prose
from sameas.linking.wiki.report import compare
from sameas.runtime.progress import notes, task
from sameas.text.words import fold

_LEAST_PAGES, _LEAST_LINKS = 20, 200
_OWN_BYTES = 900 << 20
"""The memory in use before training: libraries, the draft, the pages, and on a first run the compiler."""

_NIL_SHARE = 0.3
"""The share of NIL mentions assumed for users' texts. A wiki seldom links to what it lacks, so its own is too low."""

_NAMES = {"in_kb": "links", "ambiguous": "ambiguous links", "nil": "names that the KB lacks"}


def train_own_linker(
    built: Snapshot, workspace: Workspace, options: Options, model_path: Path
) -> dict[str, Any] | None:
    """Write a model for the `built` KB, and return how it did on pages that it never saw. None if it cannot learn."""
    if not workspace.parts("wiki_articles"):
        return None
    kb = kb_of(built)
    with workspace.connect() as database:
        split = Split.of(database, options.seed)
        learning, testing = (_in_kb(kb, documents) for documents in split.documents(database))
    labels = [mention["entity"] for page in learning for mention in page["mentions"]]
    if len(learning) < _LEAST_PAGES or len(labels) - labels.count(None) < _LEAST_LINKS or not testing:
        notes.info(
            "The wiki has too few links between its pages to train on, so the KB links with the built-in weights."
        )
        return None

    draft = _draft(workspace, split)
    with workspace.connect() as database:
        counted = split.ambiguous_links(database)
        unknown, unknown_to_draft = (_by_key(split.red_links(database, in_draft)) for in_draft in (False, True))
    learning, testing = _in_kb(draft, learning), _in_kb(draft, testing)
    documents = like_prose(learning, draft)
    # Training has three stages, and the memory that one frees is seldom returned to the system.
    room = min(workspace.memory // 6, (workspace.memory - _OWN_BYTES) // 3)
    model = train_counted(draft, documents, counted, unknown_to_draft, _NIL_SHARE, room, options.seed)
    with task("Testing on held-out pages"):
        scores = compare(linker_with(draft, model), testing)
    facts = {"training_pages": len(learning), "held_out_pages": len(testing), "held_out": scores}
    save_model(
        replace(model, memory=count_labels(kb.snapshot.segment, [], unknown), training=model.training | facts),
        model_path,
    )
    results = [
        f"\n  {_NAMES[kind]} ({score['mentions']:,}): {score['accuracy']:.1%}; "
        f"the commonest sense gets {score['commonest_sense']:.1%}"
        for kind, score in scores.items()
        if kind in _NAMES
    ]
    notes.info(
        f"Trained a linker on the wiki's links. Its accuracy on {len(testing):,} held-out pages:{''.join(results)}"
    )
    return facts


def _draft(workspace: Workspace, split: Split) -> KnowledgeBase:
    """Indexing reads each table several times, so they are counted first."""
    queries = split.draft_queries()
    with task("Counting without the held-out pages", len(queries)) as advance:
        for table, query in queries.items():
            write_counts(workspace, f"draft_{table}", query)
            advance(1)
    return kb_of(draft_kb(workspace, **{table: f"FROM draft_{table}" for table in queries}))


def _in_kb(kb: KnowledgeBase, documents: list[Document]) -> list[Document]:
    """With NIL for each entity that the KB lacks."""
    return [
        page | {"mentions": [m if m["entity"] in kb else m | {"entity": None} for m in page["mentions"]]}
        for page in documents
    ]


def _by_key(names: list[tuple[str, int]]) -> dict[str, int]:
    counts = Counter[str]()
    for name, count in names:
        counts[fold(name)] += count
    return dict(sorted(counts.items()))
