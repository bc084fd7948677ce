"""Clustering unknown names, as Python users see it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sameas.errors import SameasError
from sameas.formats.documents.io import Document, checked
from sameas.formats.storage.files import StrPath, check_folder
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.nil.clusters import by_sampler, by_string


@dataclass(frozen=True, repr=False)
class NilClusters:
    """The groups of unknown names, as answers and as new entities."""

    documents: list[Document]
    """Copies, with `cluster`, `cluster_name` and `cluster_confidence` on every NIL mention."""

    def __repr__(self) -> str:
        ids = [one["cluster"] for document in self.documents for one in document["mentions"] if one["entity"] is None]
        return f"<NilClusters: {len(ids):,} mentions in {len(set(ids)):,} clusters>"

    def tables(self, *, min_documents: int = 1) -> dict[str, Any]:
        """The Arrow tables "entities", "aliases" and "relations", of the clusters that so many documents name."""
        from sameas.nil.promotion import NewEntities

        entities = NewEntities(min_documents)
        for document in self.documents:
            entities.add(document)
        return entities.tables()

    def save(self, path: StrPath, *, min_documents: int = 1, verbatim: bool = False) -> None:
        """Write `tables` as CSV files in a new folder. With `verbatim`, no cell is guarded against spreadsheets."""
        from sameas.nil.promotion import TABLE_FILES, write_tables

        check_folder(path, TABLE_FILES)
        write_tables(self.tables(min_documents=min_documents), path, guard_formulas=not verbatim)


def cluster_nil(
    documents: Iterable[Document],
    kb: KnowledgeBase | StrPath | None = None,
    *,
    rule: str = "sampler",
    seed: int = 0,
    threads: int | None = None,
) -> NilClusters:
    """Cluster the NIL mentions of linked documents, such as those of `Linker.link_all`.

    Args:
        documents: each mention needs `start`, `end` and `entity`, and may have a tagger's `type`.
        kb: the KB that they were linked against, so that no cluster gets the id of one of its entities.
        rule: "sampler", or "string" for one cluster for each spelling.
    """
    if rule not in ("sampler", "string"):
        raise SameasError(f"There is no rule {rule!r}. Choose sampler or string.")
    if isinstance(documents, str | dict):
        raise SameasError("cluster_nil takes many linked documents: cluster_nil(linker.link_all(texts)).")
    if kb is not None and not isinstance(kb, KnowledgeBase):
        kb = KnowledgeBase(kb)
    linked = [_linked(document, f"Item {number}") for number, document in enumerate(documents, 1)]
    taken = () if kb is None else kb
    return NilClusters(
        list(by_sampler(linked, taken, seed, threads) if rule == "sampler" else by_string(linked, taken))
    )


def _linked(document: Any, place: str) -> Document:
    document = checked({"text": document} if isinstance(document, str) else document, place)
    if "mentions" not in document or any("entity" not in mention for mention in document["mentions"]):
        raise SameasError(f"{place} has not been linked. Link it first: cluster_nil(linker.link_all(texts)).")
    text = document["text"]
    return document | {"mentions": [one | {"text": text[one["start"] : one["end"]]} for one in document["mentions"]]}
