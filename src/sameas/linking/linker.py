"""The linker, as users see it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any

from sameas.errors import SameasError
from sameas.formats.documents.io import Document, checked
from sameas.kb.knowledge_base import KnowledgeBase
from sameas.linking.answers import Answer
from sameas.linking.assembly import assemble
from sameas.linking.mentions import Mentions, Span
from sameas.linking.model.storage import load_model, parse_model, save_model
from sameas.linking.model.weights import Model, built_in
from sameas.views.links import Linked

Source = str | os.PathLike[str]
CLUSTER_KEYS = ("cluster", "cluster_name", "cluster_confidence")
_DOCUMENTS_AT_ONCE = 32


class Linker:
    """Says which entity of a knowledge base each name in a text means. Threads may share one.

    Args:
        kb: a `KnowledgeBase` or the path of one. By default, the built-in gazetteer.
        model: the path of a trained model. By default the KB's own, if it has one, or else the built-in weights,
            which "built-in" also names.
        coherence: "attention", "star", "single-link" or "none".
        nil_threshold: answer NIL when its probability exceeds this. At 1, only names without candidates are NIL.
        alias_source: answer only with entities that this source of the KB's aliases gives for the name.
        candidates: how many to list for each mention.
        mentions: how to find them where none are given: "rules", "spacy:PIPELINE", or "auto", which is the model's
            tagger if it has one and else the rules.
    """

    def __init__(
        self,
        kb: KnowledgeBase | Source | None = None,
        model: Source | None = None,
        *,
        coherence: str = "attention",
        nil_threshold: float = 0.5,
        alias_source: str | None = None,
        candidates: int = 5,
        mentions: str = "auto",
    ) -> None:
        self.kb = kb if isinstance(kb, KnowledgeBase) else KnowledgeBase(kb)
        chosen = _chosen_model(self.kb, model)
        self.pipeline = assemble(self.kb, chosen, coherence, nil_threshold, alias_source, candidates, mentions)

    @classmethod
    def train(
        cls,
        documents: Source | Iterable[Document],
        kb: KnowledgeBase | Source | None = None,
        *,
        dev: Source | Iterable[Document] | None = None,
        scorer: str = "linear",
        features: str = "rich",
        seed: int = 0,
        threads: int | None = None,
    ) -> "Linker":
        """Learn from documents whose mentions have an `entity`, given as dicts or as a JSON Lines file.

        `scorer` is "linear" or "boosted"; `features` is "rich" or "paper". Settings are chosen on `dev`, or without it
        on a part of `documents`.
        """
        from sameas.linking.training.trainer import train

        kb = kb if isinstance(kb, KnowledgeBase) else KnowledgeBase(kb)
        return linker_with(kb, train(kb, documents, dev, scorer, features, seed, threads))

    def save(self, path: Source) -> None:
        """Write the model, without the KB."""
        save_model(self.pipeline.model, path)

    def link(self, document: str | Document, spans: Sequence[Span] | None = None) -> Linked:
        """A copy of the document with an answer in each of its `mentions`, which are found if none are given."""
        document = {"text": document} if isinstance(document, str) else document
        if spans is not None and isinstance(document, dict):
            document = document | {"mentions": _as_mentions(spans)}
        return self._link([checked(document, "The input", labels=False)])[0]

    def link_all(self, documents: Iterable[str | Document]) -> Iterator[Linked]:
        """`link` each in turn, reading them as they are needed. Those of a list are linked a few at a time."""
        if isinstance(documents, str | dict):
            raise SameasError("link_all takes many documents. For one, call link.")
        if hasattr(documents, "columns"):
            raise SameasError("link_all takes texts or documents. For a table, call link_table.")
        given = ({"text": document} if isinstance(document, str) else document for document in documents)
        valid = (checked(one, f"Item {number}", labels=False) for number, one in enumerate(given, 1))
        at_once = _DOCUMENTS_AT_ONCE if isinstance(documents, Sequence) else 1
        return (linked for some in iter(lambda: list(islice(valid, at_once)), []) for linked in self._link(some))

    def link_table(
        self,
        table: Any,
        text_column: str | Sequence[str] = "text",
        *,
        id: str | None = None,
        column: str | None = None,
        context: str | Sequence[str] | None = None,
    ) -> Any:
        """Link a column of a pandas, Polars or Arrow table. The result is the same kind of table.

        For a `text_column`, it has one row for each mention. `id` is the column that identifies a row, if it is neither
        called id nor a first one like `ticket_id`.

        For a `column` whose cells are names, it has every row, with `entity`, `entity_name`, `description` and
        `confidence`. `context` are the other columns that may inform the answer; by default, all.
        """
        from sameas.formats.tables.frames import as_arrow, like, with_columns
        from sameas.linking.inputs.columns import check_arguments, choose_context, link_column, wanted_columns
        from sameas.linking.inputs.tables import mention_table, table_documents

        check_arguments(column, context, text_column != "text" or id is not None)
        if column is not None:
            cells = as_arrow(table, str(column))
            wanted = wanted_columns(cells.column_names, column, context, "The table")
            chosen = choose_context(self.pipeline, cells.select(wanted), context is not None)
            return with_columns(table, link_column(self.pipeline, cells, chosen, self.link_all))
        columns = list(map(str, text_column)) if isinstance(text_column, list | tuple) else str(text_column)
        documents = table_documents(as_arrow(table), columns, "The table", id)
        return like(table, mention_table(self.link_all(documents)))

    def _link(self, documents: list[Document]) -> list[Linked]:
        given = [
            (document["text"], Mentions([(m["start"], m["end"]) for m in document["mentions"]]))
            for document in documents
            if "mentions" in document
        ]
        answers = iter(self.pipeline.link_all(given))
        found = iter(self.pipeline.find_and_link_all([one["text"] for one in documents if "mentions" not in one]))
        return [self._linked(one, next(answers if "mentions" in one else found)) for one in documents]

    def _linked(self, document: Document, answers: dict[Span, Answer]) -> Linked:
        mentions = document["mentions"] if "mentions" in document else _as_mentions(sorted(answers))
        linked = [mention | answers[mention["start"], mention["end"]] for mention in mentions]
        for mention, key in product(linked, CLUSTER_KEYS):  # a gold `cluster` must not pass for an answer
            mention.pop(key, None)
        return Linked(document | {"mentions": linked}, self.kb)


def linker_with(kb: KnowledgeBase, model: Model, **options: Any) -> Linker:
    """For a model in memory. `Linker` takes one, but does not say so, since the class is not public."""
    return Linker(kb, model, **options)  # type: ignore[arg-type]


def _chosen_model(kb: KnowledgeBase, model: Source | Model | None) -> Model:
    if isinstance(model, Model):
        return model
    if model is None:
        return parse_model(kb.snapshot.model, kb.snapshot.folder) if kb.snapshot.model else built_in()
    return built_in() if str(model) == "built-in" and not Path(model).exists() else load_model(model)


def _as_mentions(spans: Sequence[Span]) -> list[dict[str, Any]]:
    try:
        return [{"start": start, "end": end} for start, end in spans]
    except (TypeError, ValueError):
        raise SameasError("Give spans as a list of (start, end) pairs, such as [(0, 9)].") from None
