"""The pages that a wiki's build set aside for training, and a KB that has not seen them."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from sameas.formats.documents.io import Document
from sameas.kb.building.indexing import draft_kb
from sameas.kb.knowledge_base import KnowledgeBase, kb_of
from sameas.kb.store.snapshot import Snapshot
from sameas.kb.updating import hiding
from sameas.kb.workspace import Workspace
from sameas.text.words import fold


def pages(workspace: Workspace) -> dict[str, list[Document]]:
    """Those for "learning", "testing" and "cues". A label is an id, which the KB may lack, or None."""
    found: dict[str, list[Document]] = {"learning": [], "testing": [], "cues": []}
    with workspace.connect() as database:
        for use, *page in database.sql("SELECT use, id, text, links FROM sample_pages ORDER BY md5(id)").fetchall():
            found[use].append(_document(*page))
    return found


def _document(id: str, text: str, links: list[dict[str, Any]]) -> Document:
    encoded, mentions, byte, start = text.encode(), [], 0, 0
    for link in links:
        byte, start = link["start"], start + len(encoded[byte : link["start"]].decode())
        mentions.append({"start": start, "end": start + len(link["anchor"]), "entity": link["entity"]})
    return {"id": id, "text": text, "mentions": mentions}


def red_links(workspace: Workspace, with_held: bool) -> dict[str, int]:
    """The commonest keys of links to pages that nobody has written, each with the number of its pages."""
    counts, query = Counter[str](), f"SELECT anchor, pages FROM sample_red_links WHERE with_held = {with_held}"
    with workspace.connect() as database:
        for name, count in database.sql(query).fetchall():
            counts[fold(name)] += count
    return dict(sorted(counts.items()))


def kb_without_them(workspace: Workspace, indexed: Callable[[], Snapshot]) -> KnowledgeBase:
    """A small wiki has a draft for this. A large one's KB has not counted their links, and the rest is hidden."""
    if workspace.facts("roles")["has_draft"]:
        return kb_of(draft_kb(workspace))
    built = indexed()
    with workspace.connect() as database:
        hidden, held = (database.sql(f"FROM {table}").fetchall() for table in ("draft_dropped", "sample_held"))
    return kb_of(hiding(built, [id for (id,) in hidden], [id for (id,) in held]))
